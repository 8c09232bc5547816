//! Reads back a module that this crate emitted.

use anywarp_ir::{Error, Result};
use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{Instruction, Module, ModuleHeader};
use rspirv::spirv::Op;

pub fn parse(words: &[u32]) -> Result<Module> {
    let mut loader = Loader::default();
    rspirv::binary::parse_words(words, &mut loader)
        .map_err(|error| Error::bug(format!("the emitted module does not parse: {error}")))?;
    let mut module = loader.inner.module();
    module.execution_modes.extend(loader.modes);
    Ok(module)
}

/// rspirv's own loader does not know where an `OpExecutionModeId` belongs.
#[derive(Default)]
struct Loader {
    inner: rspirv::dr::Loader,
    modes: Vec<Instruction>,
}

impl Consumer for Loader {
    fn initialize(&mut self) -> ParseAction {
        self.inner.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.inner.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.inner.consume_header(header)
    }

    fn consume_instruction(&mut self, inst: Instruction) -> ParseAction {
        if inst.class.opcode != Op::ExecutionModeId {
            return self.inner.consume_instruction(inst);
        }
        self.modes.push(inst);
        ParseAction::Continue
    }
}

#[cfg(test)]
mod tests {
    use rspirv::binary::Assemble;
    use rspirv::dr::Operand;
    use rspirv::spirv::{ExecutionMode, Op};

    #[test]
    fn a_mode_with_ids_is_among_the_modes() {
        let operands = [
            Operand::IdRef(1),
            Operand::ExecutionMode(ExecutionMode::FPFastMathDefault),
            Operand::IdRef(2),
            Operand::IdRef(3),
        ];
        let mode = super::Instruction::new(Op::ExecutionModeId, None, None, operands.into());
        let mut module = rspirv::dr::Builder::new().module();
        module.execution_modes.push(mode.clone());
        assert_eq!(super::parse(&module.assemble()).unwrap().execution_modes, [mode]);
    }
}
