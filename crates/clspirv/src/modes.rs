//! Execution modes and decorations that would change results, and that the lifter does not follow.

use crate::Module;
use crate::binary::{Id, Instruction};
use crate::module::located;
use anywarp_ir::{Error, Result};
use rspirv::spirv::{Decoration, ExecutionMode, Op};

/// Whether a kernel with this mode gives the results that it asks for.
fn is_kept(mode: ExecutionMode) -> bool {
    use ExecutionMode::*;
    let is_read = matches!(
        mode,
        LocalSize | LocalSizeId | LocalSizeHint | LocalSizeHintId | SubgroupSize | VecTypeHint
    );
    let is_always_so =
        matches!(mode, ContractionOff | DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE);
    let only_permits = matches!(mode, FPFastMathDefault | NoGlobalOffsetINTEL | MaxWorkgroupSizeINTEL);
    // A destructor runs as its program is released, when nothing can read the program's variables any more.
    is_read || is_always_so || only_permits || mode == Finalizer
}

impl Module {
    fn modes(&self, function: Id) -> impl Iterator<Item = Instruction<'_>> {
        self.notes(function).filter(|note| matches!(note.op, Op::ExecutionMode | Op::ExecutionModeId))
    }

    /// The operands of a kernel's mode.
    pub(crate) fn mode(&self, function: Id, mode: ExecutionMode) -> Option<Instruction<'_>> {
        let found = self.modes(function).find(|note| note.operands.first() == Some(&(mode as u32)));
        found.map(|note| note.without_first(1))
    }

    pub(crate) fn check_modes(&self, function: Id) -> Result<()> {
        for note in self.modes(function) {
            let mode = note.named(0, ExecutionMode::from_u32)?;
            if !is_kept(mode) {
                return Err(Error::unsupported(format!("the execution mode {mode:?} is not supported")));
            }
        }
        Ok(())
    }

    /// Without its constructor, a variable would be 0 in every kernel of the module.
    pub(crate) fn refuse_constructors(&self) -> Result<()> {
        let is_initializer =
            |inst: &Instruction| inst.operands.get(1) == Some(&(ExecutionMode::Initializer as u32));
        match self.all(Op::ExecutionMode).find(is_initializer) {
            Some(inst) => Err(located(inst)(Error::unsupported(
                "a program-scope variable needs a constructor to run, which is not supported",
            ))),
            None => Ok(()),
        }
    }

    /// Only conversions follow a rounding mode.
    pub(crate) fn refuse_rounding(&self, inst: Instruction) -> Result<()> {
        let is_conversion = matches!(
            inst.op,
            Op::FConvert | Op::ConvertFToS | Op::ConvertFToU | Op::ConvertSToF | Op::ConvertUToF
        );
        let asked = self.decoration(inst.result, Decoration::FPRoundingMode).map(|mode| mode.operands);
        let is_directed = asked.is_some_and(|mode| mode != [rspirv::spirv::FPRoundingMode::RTE as u32]);
        let is_float = || self.ty(inst.ty).and_then(|ty| ty.element()).is_ok_and(|slot| slot.ty().is_float());
        if is_directed && !is_conversion && is_float() {
            return Err(Error::unsupported("float arithmetic only rounds to the nearest number"));
        }
        Ok(())
    }
}
