//! Instructions as text. Enumerations are shown by number.

use crate::Module;
use crate::binary::{Instruction, grammar};
use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::{Op, OpenclStd100Op};
use std::fmt::{Display, Formatter, Result};

impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Some(row) = grammar(self.op as u32) else { return Ok(()) };
        if self.result.0 != 0 {
            write!(f, "{} = ", self.result)?;
        }
        write!(f, "Op{}", row.opname)?;
        if self.ty.0 != 0 {
            write!(f, " {}", self.ty)?;
        }
        let listed = row
            .operands
            .iter()
            .filter(|operand| ![OperandKind::IdResultType, OperandKind::IdResult].contains(&operand.kind));
        let repeated = row.operands.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let (mut kinds, mut index) = (listed.map(|operand| operand.kind), 0);
        while let Some(&word) = self.operands.get(index) {
            index += 1;
            let function = OpenclStd100Op::from_u32(word).filter(|_| (self.op, index) == (Op::ExtInst, 2));
            if let Some(function) = function {
                kinds.next();
                write!(f, " {function:?}")?;
                continue;
            }
            match kinds.next().or(repeated.map(|operand| operand.kind)) {
                Some(OperandKind::LiteralString) => {
                    let text;
                    (text, index) = self.text(index - 1);
                    write!(f, " {text:?}")
                }
                Some(
                    OperandKind::IdRef
                    | OperandKind::IdScope
                    | OperandKind::IdMemorySemantics
                    | OperandKind::PairIdRefIdRef,
                ) => {
                    write!(f, " %{word}")
                }
                _ => write!(f, " {word}"),
            }?;
        }
        Ok(())
    }
}

impl Module {
    pub fn describe(&self, offset: u32) -> Option<String> {
        self.binary.at_offset(offset).map(|inst| inst.to_string())
    }

    /// The instructions of a kernel and of the functions that it calls.
    pub fn listing(&self, kernel: usize) -> Vec<String> {
        let bodies = self.reachable([self.kernels[kernel].function]);
        let all = bodies.into_iter().flat_map(|body| self.binary.range(body.all.clone()));
        all.map(|inst| format!("{:#08x}  {inst}", inst.offset)).collect()
    }
}
