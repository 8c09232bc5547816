//! A renderer's bindings, and accesses to those that are buffers.

use super::Emitter;
use super::writer::{FLOAT, Key, Shape, WORD, ids};
use anywarp_graphics::{Binding, ResourceKind, Usage};
use anywarp_ir::*;
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op as Spv, StorageClass, Word};

/// A uniform buffer is an array of vectors of four floats.
const VECTOR_BYTES: u32 = 16;

impl Emitter<'_> {
    pub(super) fn binding(&self, id: BindingId) -> &Binding {
        &self.interface.bindings.unwrap_or_default().0[usize::from(id)]
    }

    /// Declares a binding whose elements have type `element`.
    pub(super) fn descriptor(&self, id: BindingId, class: StorageClass, element: Word) -> Word {
        let (w, binding) = (self.w, self.binding(id));
        let variable =
            w.global(class, if binding.count > 1 { w.array(element, binding.count) } else { element });
        w.name(variable, &self.interface.bindings.unwrap_or_default().1[usize::from(id)]);
        if let Some(slot) = binding.slot {
            w.decorate(variable, Decoration::DescriptorSet, Some(Operand::LiteralBit32(slot.set)));
            w.decorate(variable, Decoration::Binding, Some(Operand::LiteralBit32(slot.binding)));
        }
        variable
    }

    /// The decorations that say how a storage buffer or image is used.
    pub(super) fn storage_decorations(&self, id: BindingId) -> impl Iterator<Item = Decoration> {
        let Usage { is_read, is_written, is_coherent, .. } = self.binding(id).usage;
        let wanted = [
            (!is_written, Decoration::NonWritable),
            (!is_read && is_written, Decoration::NonReadable),
            (is_coherent, Decoration::Coherent),
        ];
        wanted.into_iter().filter_map(|(is_wanted, decoration)| is_wanted.then_some(decoration))
    }

    /// Whether lanes may choose different elements of a binding's array, and `needs` has been declared.
    /// The first capability is for any index that is not a constant, and the second for such a one.
    pub(super) fn varies(&self, id: BindingId, element: Value, needs: [Capability; 2]) -> bool {
        if self.binding(id).count == 1 || self.function.is_literal(element) {
            return false;
        }
        let varies = self.uniformity.as_ref().is_none_or(|uniformity| !uniformity.is_uniform(element));
        self.w.extension("SPV_EXT_descriptor_indexing");
        self.w.capability(needs[0]);
        if varies {
            [Capability::ShaderNonUniform, needs[1]]
                .into_iter()
                .for_each(|capability| self.w.capability(capability));
        }
        varies
    }

    pub(super) fn marked(&self, id: Word, varies: bool) -> Word {
        if varies {
            self.w.decorate(id, Decoration::NonUniform, None);
        }
        id
    }

    /// A pointer to `path` in one element of a buffer's binding.
    fn within(
        &self,
        id: BindingId,
        (variable, class): (Word, StorageClass),
        element: Value,
        path: &[Word],
        pointee: Word,
    ) -> Word {
        use Capability::*;
        let (w, is_array) = (self.w, self.binding(id).count > 1);
        let needs = match class {
            StorageClass::Uniform => {
                [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing]
            }
            _ => [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing],
        };
        let chain: Vec<Word> = [variable]
            .into_iter()
            .chain(is_array.then(|| self.id(element)))
            .chain(path.iter().copied())
            .collect();
        self.marked(
            w.expression(Spv::AccessChain, w.pointer(class, pointee), ids(&chain)),
            self.varies(id, element, needs),
        )
    }

    /// `offset >> shift`.
    fn index(&self, offset: Value, shift: u32) -> Word {
        match self.function.as_constant(offset) {
            Some(offset) => self.w.word(offset as u32 >> shift),
            None => self.w.op(Spv::ShiftRightLogical, WORD, &[self.id(offset), self.w.word(shift)]),
        }
    }

    fn load_uniform(&self, id: BindingId, element: Value, offset: Value) -> Word {
        let (w, binding) = (self.w, self.binding(id));
        let declared = |class, declare: &dyn Fn() -> Word| {
            (w.once(Key::Binding(id, FLOAT), || self.descriptor(id, class, declare())), class)
        };
        let pointer = match binding.kind {
            ResourceKind::Data => {
                let table = w.once(Key::Binding(id, WORD), || w.table(&binding.data));
                let pointer = self.within(
                    id,
                    (table, StorageClass::Private),
                    element,
                    &[self.index(offset, 2)],
                    w.ty(WORD),
                );
                return w.cast(w.op(Spv::Load, WORD, &[pointer]), WORD, FLOAT);
            }
            ResourceKind::PushConstants => {
                let block = declared(StorageClass::PushConstant, &|| {
                    w.array_block(FLOAT, Some(binding.declared_bytes() / 4))
                });
                self.within(id, block, element, &[w.word(0), self.index(offset, 2)], w.ty(FLOAT))
            }
            _ => {
                let block = declared(StorageClass::Uniform, &|| {
                    w.array_block(Shape::Floats(4), Some(binding.bytes / VECTOR_BYTES))
                });
                let known = self.function.known(offset);
                let component = match (known.certain ^ known.possible) & 12 {
                    0 => w.word(known.certain as u32 >> 2 & 3),
                    _ => w.op(Spv::BitwiseAnd, WORD, &[self.index(offset, 2), w.word(3)]),
                };
                self.within(
                    id,
                    block,
                    element,
                    &[w.word(0), self.index(offset, VECTOR_BYTES.ilog2()), component],
                    w.ty(FLOAT),
                )
            }
        };
        w.op(Spv::Load, FLOAT, &[pointer])
    }

    /// A storage buffer as an array of `shape`, and the type of its block.
    fn storage(&self, id: BindingId, shape: Shape) -> ((Word, StorageClass), Word) {
        let (w, class) = (self.w, StorageClass::StorageBuffer);
        let block = w.once(Key::Block(id, shape), || {
            let block = w.array_block(shape, None);
            let volatile = self.binding(id).usage.is_coherent.then_some(Decoration::Volatile);
            self.storage_decorations(id)
                .chain(volatile)
                .for_each(|decoration| w.decorate_member(block, decoration));
            block
        });
        ((w.once(Key::Binding(id, shape), || self.descriptor(id, class, block)), class), block)
    }

    /// `None` for an operation of another family.
    pub(super) fn buffer(&self, inst: &Instruction, operands: &[Word]) -> Option<Vec<Word>> {
        let (w, id, element) = (self.w, inst.op.binding()?, inst.operands[0]);
        let pointer = |shape: Shape| {
            let path = [w.word(0), self.index(inst.operands[1], shape.bytes().ilog2())];
            self.within(id, self.storage(id, shape).0, element, &path, w.ty(shape))
        };
        Some(vec![match inst.op {
            Op::LoadUniform(_) => self.load_uniform(id, element, inst.operands[1]),
            Op::BufferLoad(_) => w.op(Spv::Load, WORD, &[pointer(WORD)]),
            Op::BufferStore(_) => {
                w.statement(Spv::Store, ids(&[pointer(WORD), operands[2]]));
                return Some(Vec::new());
            }
            Op::BufferAtomic(atomic) => {
                let shape = self.shape_of(inst.results[0]);
                self.update(
                    atomic.update,
                    shape,
                    [pointer(shape), self.scope(Scope::Device)],
                    operands[2],
                    operands[3],
                )
            }
            Op::BufferBytes(_) => {
                let (buffer, block) = self.storage(id, WORD);
                let whole = if self.binding(id).count > 1 {
                    self.within(id, buffer, element, &[], block)
                } else {
                    buffer.0
                };
                let words = w.expression(
                    Spv::ArrayLength,
                    w.ty(WORD),
                    vec![Operand::IdRef(whole), Operand::LiteralBit32(0)],
                );
                w.op(Spv::ShiftLeftLogical, WORD, &[words, w.word(2)])
            }
            _ => return None,
        }])
    }
}
