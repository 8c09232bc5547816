//! Accesses, atomics and barriers, in the memory model of the module.

use super::Emitter;
use super::writer::{Key, Shape, WORD, ids};
use anywarp_ir::*;
use rspirv::dr::Operand;
use rspirv::spirv::{
    self, Capability, Decoration, MemoryAccess, MemorySemantics, Op as Spv, StorageClass, Word,
};

/// What must be known of the whole function before the first access is written.
pub struct Plan {
    /// Shared memory is accessed at several sizes, through blocks that overlay each other.
    overlays_shared: bool,
    /// A barrier or fence orders global accesses, so they must take part in the memory model.
    orders_global: bool,
}

fn element(function: &Function, inst: &Instruction) -> Shape {
    match inst.op {
        Op::Load(access) | Op::Store(access) if access.size > Size::B4 => {
            Shape::Words(access.size.words() as u32)
        }
        Op::Load(access) | Op::Store(access) => Shape::Int(8 * access.size.bytes()),
        Op::AtomicFAdd(_) => Shape::Float(function.type_of(inst.results[0]).bits()),
        _ => Shape::Int(function.type_of(inst.results[0]).bits()),
    }
}

impl Plan {
    pub fn new(function: &Function) -> Self {
        let overlays =
            |inst: &Instruction| inst.op.space() == Some(Space::Shared) && element(function, inst) != WORD;
        let orders = |inst: &Instruction| {
            matches!(inst.op, Op::Fence(_) | Op::Barrier(Ordered::All) | Op::WarpSync(Ordered::All))
        };
        Plan {
            overlays_shared: function.instructions().any(overlays),
            orders_global: function.instructions().any(orders),
        }
    }
}

impl Emitter<'_> {
    /// `None` for an operation of another family.
    pub(super) fn memory(&self, inst: &Instruction, operands: &[Word]) -> Option<Vec<Word>> {
        let w = self.w;
        let Some(space) = inst.op.space() else { return self.synchronise(inst.op).map(|()| Vec::new()) };
        let shape = element(self.function, inst);
        let pointer = self.pointer(space, shape, inst)?;
        Some(match inst.op {
            Op::Load(access) => {
                let loaded = w.expression(
                    Spv::Load,
                    w.ty(shape),
                    self.with_access(&[pointer], access, MemoryAccess::MAKE_POINTER_VISIBLE),
                );
                match shape {
                    Shape::Words(count) => (0..count).map(|index| w.extract(WORD, loaded, index)).collect(),
                    WORD => vec![loaded],
                    _ => vec![w.op(Spv::UConvert, WORD, &[loaded])],
                }
            }
            Op::Store(access) => {
                let value = match shape {
                    Shape::Words(_) => w.op(Spv::CompositeConstruct, shape, &operands[1..]),
                    WORD => operands[1],
                    _ => w.op(Spv::UConvert, shape, &operands[1..]),
                };
                w.statement(
                    Spv::Store,
                    self.with_access(&[pointer, value], access, MemoryAccess::MAKE_POINTER_AVAILABLE),
                );
                Vec::new()
            }
            op => vec![self.atomic(op, shape, [pointer, self.reach(space)], &operands[1..])],
        })
    }

    /// The scope of all threads that can access `space`.
    fn reach(&self, space: Space) -> Word {
        self.scope(if space == Space::Global { Scope::Device } else { Scope::Workgroup })
    }

    pub(super) fn scope(&self, scope: Scope) -> Word {
        self.w.word(match scope {
            Scope::Warp => spirv::Scope::Subgroup,
            Scope::Workgroup => spirv::Scope::Workgroup,
            Scope::Device if self.w.is_bound => spirv::Scope::Device,
            Scope::Device => spirv::Scope::QueueFamily,
        } as u32)
    }

    fn with_access(&self, operands: &[Word], access: Access, publish: MemoryAccess) -> Vec<Operand> {
        let is_global = access.space == Space::Global;
        let is_shared = access.space == Space::Shared || is_global && access.order != Order::ReadOnly;
        let is_coherent = is_shared && access.order == Order::Coherent;
        let mut flags = MemoryAccess::NONE;
        flags.set(MemoryAccess::ALIGNED, is_global);
        let has_model = !self.w.is_bound;
        flags.set(
            MemoryAccess::NON_PRIVATE_POINTER,
            has_model && (is_coherent || is_shared && (!is_global || self.memory.orders_global)),
        );
        flags.set(MemoryAccess::VOLATILE, is_coherent);
        flags.set(publish, has_model && is_coherent);
        let mut operands = ids(operands);
        operands.push(Operand::MemoryAccess(flags));
        operands.extend(is_global.then_some(Operand::LiteralBit32(access.size.bytes())));
        operands.extend((has_model && is_coherent).then(|| Operand::IdScope(self.reach(access.space))));
        operands
    }

    fn pointer(&self, space: Space, element: Shape, inst: &Instruction) -> Option<Word> {
        let (w, address) = (self.w, inst.operands[0]);
        let (class, bytes) = match space {
            Space::Global => {
                if w.is_bound {
                    w.require("SPV_KHR_physical_storage_buffer", Capability::PhysicalStorageBufferAddresses);
                }
                match element {
                    Shape::Int(8) => w.capability(Capability::StorageBuffer8BitAccess),
                    Shape::Int(16) => w.capability(Capability::StorageBuffer16BitAccess),
                    _ => {}
                }
                return Some(w.expression(
                    Spv::ConvertUToPtr,
                    w.pointer(StorageClass::PhysicalStorageBuffer, w.ty(element)),
                    ids(&[self.global_address(inst)]),
                ));
            }
            Space::Shared => (StorageClass::Workgroup, self.function.shared_bytes),
            Space::Local => (StorageClass::Private, self.function.local_bytes),
            Space::Constant | Space::Generic => return None,
        };
        let length = bytes.div_ceil(element.bytes()).max(1);
        let index = self.scaled_down(address, element.bytes().ilog2(), 4);
        let chain = if space == Space::Shared && self.memory.overlays_shared {
            vec![w.once(Key::Array(class, element), || self.overlay(element, length)), w.word(0), index]
        } else {
            vec![
                w.once(Key::Array(class, element), || w.global(class, w.array(w.ty(element), length))),
                index,
            ]
        };
        Some(w.expression(Spv::AccessChain, w.pointer(class, w.ty(element)), ids(&chain)))
    }

    fn global_address(&self, inst: &Instruction) -> Word {
        let w = self.w;
        let address = match self.profile.address_bias {
            0 => self.id(inst.operands[0]),
            bias => w.op(
                Spv::IAdd,
                Shape::Int(64),
                &[self.id(inst.operands[0]), w.constant(Shape::Int(64), bias)],
            ),
        };
        let may_be_skipped = matches!(inst.op, Op::Load(_)) && (inst.guard.is_some() || self.nesting > 0);
        if !(may_be_skipped && self.profile.speculates_uniform_loads) || w.is_bound {
            return address;
        }
        let zero = w.op(Spv::UConvert, Shape::Int(64), &[self.seemingly_divergent_zero()]);
        w.op(Spv::IAdd, Shape::Int(64), &[address, zero])
    }

    fn overlay(&self, element: Shape, length: u32) -> Word {
        let w = self.w;
        w.extension("SPV_KHR_workgroup_memory_explicit_layout");
        w.capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
        match element {
            Shape::Int(8) => w.capability(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            Shape::Int(16) => w.capability(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            _ => {}
        }
        let variable = w.global(StorageClass::Workgroup, w.array_block(element, Some(length)));
        w.decorate(variable, Decoration::Aliased, None);
        variable
    }

    /// An aligned address divided by `2^shift`. Undoing the guest's own scaling, instead of shifting
    /// its result, lets the driver fold offsets into its instructions again.
    ///
    /// Addresses wrap at 32 bits and indices do not, so only what cannot have wrapped is taken apart.
    /// The whole address is small, and so a sum with one small term has another.
    fn scaled_down(&self, address: Value, shift: u32, depth: u32) -> Word {
        let (w, function) = (self.w, self.function);
        let is_aligned = |value| function.known(value).possible.trailing_zeros() >= shift;
        let magnitude = |value| match function.as_constant(value) {
            Some(constant) => u64::from((constant as i32).unsigned_abs()),
            None => function.known(value).possible,
        };
        let is_small = |magnitude: u64| magnitude < 1 << 28;
        let inner = |value| self.scaled_down(value, shift, depth - 1);
        if shift == 0 {
            return self.id(address);
        }
        if let Some(constant) = function.as_constant(address) {
            return w.word((constant as i32 >> shift) as u32);
        }
        if let Some((index, count)) = function
            .with_constant(Op::Shl, address)
            .filter(|&(_, count)| (shift..32).contains(&(count as u32)))
            .filter(|&(index, count)| is_small(magnitude(index) << count as u32))
        {
            return w.op(Spv::ShiftLeftLogical, WORD, &[self.id(index), w.word(count as u32 - shift)]);
        }
        match function.producer(address).filter(|_| depth > 0).map(|inst| (inst.op, &inst.operands[..])) {
            Some((Op::Add, &[x, y]))
                if is_aligned(x) && is_aligned(y) && is_small(magnitude(x).min(magnitude(y))) =>
            {
                w.op(Spv::IAdd, WORD, &[inner(x), inner(y)])
            }
            Some((Op::Mul, &[x, y])) if is_aligned(y) && is_small(magnitude(x) * magnitude(y)) => {
                w.op(Spv::IMul, WORD, &[self.id(x), inner(y)])
            }
            // A part of an address can be negative.
            _ => w.op(Spv::ShiftRightArithmetic, WORD, &[self.id(address), w.word(shift)]),
        }
    }

    fn atomic(&self, op: Op, shape: Shape, place @ [pointer, scope]: [Word; 2], values: &[Word]) -> Word {
        let update = match op {
            Op::AtomicFAdd(_) => {
                let w = self.w;
                let capability = match shape {
                    Shape::Float(64) => Capability::AtomicFloat64AddEXT,
                    _ => Capability::AtomicFloat32AddEXT,
                };
                w.require("SPV_EXT_shader_atomic_float_add", capability);
                let old = w.op(
                    Spv::AtomicFAddEXT,
                    shape,
                    &[pointer, scope, w.word(0), w.op(Spv::Bitcast, shape, values)],
                );
                return w.op(Spv::Bitcast, Shape::Int(8 * shape.bytes()), &[old]);
            }
            Op::Atomic(atomic) => atomic.reduction.into(),
            Op::CompareExchange(_) => Update::CompareExchange,
            _ => Update::Exchange,
        };
        self.update(update, shape, place, values[values.len() - 1], values[0])
    }

    pub(super) fn update(
        &self,
        update: Update,
        shape: Shape,
        [pointer, scope]: [Word; 2],
        value: Word,
        expected: Word,
    ) -> Word {
        let (w, relaxed) = (self.w, self.w.word(0));
        if shape == Shape::Int(64) {
            w.capability(Capability::Int64Atomics);
        }
        let op = match update {
            Update::CompareExchange => {
                return w.op(
                    Spv::AtomicCompareExchange,
                    shape,
                    &[pointer, scope, relaxed, relaxed, value, expected],
                );
            }
            Update::Exchange => Spv::AtomicExchange,
            Update::Add => Spv::AtomicIAdd,
            Update::And => Spv::AtomicAnd,
            Update::Or => Spv::AtomicOr,
            Update::Xor => Spv::AtomicXor,
            Update::UMin => Spv::AtomicUMin,
            Update::UMax => Spv::AtomicUMax,
            Update::SMin => Spv::AtomicSMin,
            Update::SMax => Spv::AtomicSMax,
        };
        w.op(op, shape, &[pointer, scope, relaxed, value])
    }

    fn synchronise(&self, op: Op) -> Option<()> {
        let (w, stage) = (self.w, self.function.stage);
        let (waits, scope, memory) = match op {
            // Such a barrier orders a hull shader's outputs by itself.
            Op::Barrier(_) if stage == Stage::Hull => {
                let operands =
                    [self.scope(Scope::Workgroup), w.word(spirv::Scope::Invocation as u32), w.word(0)];
                w.statement(Spv::ControlBarrier, ids(&operands));
                return Some(());
            }
            Op::Fence(scope) => (false, scope, Ordered::All),
            Op::Barrier(memory) => (true, Scope::Workgroup, memory),
            Op::WarpSync(memory) => (self.profile.subgroup_barriers, Scope::Warp, memory),
            _ => return None,
        };
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE;
        semantics.set(MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE, !w.is_bound);
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, stage == Stage::Compute);
        semantics.set(MemorySemantics::UNIFORM_MEMORY, memory == Ordered::All);
        semantics.set(MemorySemantics::IMAGE_MEMORY, memory == Ordered::All && w.is_bound);
        let (scope, semantics) = (self.scope(scope), w.word(semantics.bits()));
        if waits {
            w.statement(Spv::ControlBarrier, ids(&[scope, scope, semantics]))
        } else {
            w.statement(Spv::MemoryBarrier, ids(&[scope, semantics]))
        }
        Some(())
    }
}
