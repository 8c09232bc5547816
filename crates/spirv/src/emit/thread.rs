//! A thread's inputs, and operations across its subgroup.

use super::Emitter;
use super::writer::{Key, Shape, WORD, ids};
use anywarp_ir::*;
use rspirv::dr::Operand;
use rspirv::spirv::{self, BuiltIn, Capability, Decoration, Op as Spv, StorageClass, Word};

impl Emitter<'_> {
    /// `None` for an operation of another family.
    pub(super) fn thread(&self, inst: &Instruction, operands: &[Word]) -> Option<Word> {
        let (w, shape) = (self.w, self.shape_of(*inst.results.first()?));
        let subgroup = || w.word(spirv::Scope::Subgroup as u32);
        let across = |capability, op, shape, operands: &[Word]| {
            w.capability(capability);
            w.op(op, shape, &[&[subgroup()], operands].concat())
        };
        Some(match inst.op {
            Op::LocalId(axis) => {
                w.extract(WORD, self.built_in(BuiltIn::LocalInvocationId, Shape::Words(3)), axis as u32)
            }
            Op::GroupId(axis) => {
                w.extract(WORD, self.built_in(BuiltIn::WorkgroupId, Shape::Words(3)), axis as u32)
            }
            Op::LocalIndex => self.local_index(),
            Op::Parameter(index) => self.parameter(index)?,
            Op::Clock => {
                w.extension("SPV_KHR_shader_clock");
                across(Capability::ShaderClockKHR, Spv::ReadClockKHR, shape, &[])
            }
            Op::Ballot => {
                let words = across(
                    Capability::GroupNonUniformBallot,
                    Spv::GroupNonUniformBallot,
                    Shape::Words(4),
                    operands,
                );
                if self.function.stage != Stage::Compute {
                    let warp =
                        w.op(Spv::ShiftRightLogical, WORD, &[self.local_index(), w.word(u32::BITS.ilog2())]);
                    return Some(w.op(Spv::VectorExtractDynamic, WORD, &[words, warp]));
                }
                let low = w.extract(WORD, words, 0);
                if shape == WORD { low } else { self.pack(low, w.extract(WORD, words, 1)) }
            }
            Op::AnyLane => across(Capability::GroupNonUniformVote, Spv::GroupNonUniformAny, shape, operands),
            Op::Shuffle => {
                let mut lane = self.modulo(inst.operands[1], self.function.warp_width);
                if self.function.stage != Stage::Compute {
                    let first = w.op(
                        Spv::BitwiseAnd,
                        WORD,
                        &[self.local_index(), w.word(!(self.function.warp_width - 1))],
                    );
                    lane = w.op(Spv::BitwiseOr, WORD, &[first, lane]);
                }
                across(
                    Capability::GroupNonUniformShuffle,
                    Spv::GroupNonUniformShuffle,
                    shape,
                    &[operands[0], lane],
                )
            }
            _ => return None,
        })
    }

    fn built_in(&self, which: BuiltIn, shape: Shape) -> Word {
        let w = self.w;
        let variable = w.once(Key::BuiltIn(which), || {
            let variable = w.global(StorageClass::Input, w.ty(shape));
            w.decorate(variable, Decoration::BuiltIn, Some(Operand::BuiltIn(which)));
            if self.function.stage == Stage::Pixel {
                w.decorate(variable, Decoration::Flat, None);
            }
            variable
        });
        w.op(Spv::Load, shape, &[variable])
    }

    /// The lane's number if the grid is empty, which a driver does not rule out.
    pub(super) fn seemingly_divergent_zero(&self) -> Word {
        let w = self.w;
        w.capability(Capability::GroupNonUniform);
        let groups = w.extract(WORD, self.built_in(BuiltIn::NumWorkgroups, Shape::Words(3)), 0);
        let is_empty = w.op(Spv::IEqual, Shape::Bool, &[groups, w.word(0)]);
        w.op(
            Spv::Select,
            WORD,
            &[is_empty, self.built_in(BuiltIn::SubgroupLocalInvocationId, WORD), w.word(0)],
        )
    }

    /// Vulkan does not say which invocations form a subgroup, so where that matters the subgroups
    /// decide which thread each invocation is. A graphics stage has warps of 32 in subgroups of any size.
    fn local_index(&self) -> Word {
        let w = self.w;
        if self.function.stage != Stage::Compute {
            w.capability(Capability::GroupNonUniform);
            return self.built_in(BuiltIn::SubgroupLocalInvocationId, WORD);
        }
        let Some(size) = self.interface.subgroup_size else {
            return self.built_in(BuiltIn::LocalInvocationIndex, WORD);
        };
        w.capability(Capability::GroupNonUniform);
        let first = w.op(Spv::IMul, WORD, &[self.built_in(BuiltIn::SubgroupId, WORD), w.word(size)]);
        w.op(Spv::BitwiseOr, WORD, &[first, self.built_in(BuiltIn::SubgroupLocalInvocationId, WORD)])
    }

    fn parameter(&self, index: u32) -> Option<Word> {
        let (w, class, count) = (self.w, StorageClass::PushConstant, self.interface.parameter_words as u32);
        (index < count).then(|| {
            let block = w.once(Key::Array(class, WORD), || w.global(class, w.array_block(WORD, Some(count))));
            w.op(
                Spv::Load,
                WORD,
                &[w.expression(
                    Spv::AccessChain,
                    w.pointer(class, w.ty(WORD)),
                    ids(&[block, w.word(0), w.word(index)]),
                )],
            )
        })
    }
}
