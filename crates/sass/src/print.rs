//! Instructions as text.

use crate::decode::{Bank, File, Instruction, Kind, Operand, Register, decode, word_at};
use crate::{Binary, INSTRUCTION_BYTES};
use std::fmt::{Display, Formatter, Result};

impl Binary {
    /// One line for each whole word. Words that cannot be reached may be anything, and are shown as they are.
    pub fn disassemble(&self) -> anywarp_ir::Result<String> {
        self.explore()?;
        let offsets = (0..self.code.len() as u32).step_by(INSTRUCTION_BYTES as usize);
        Ok(offsets
            .filter_map(|offset| Some(format!("{offset:04x}:  {}\n", self.describe(offset)?)))
            .collect())
    }

    /// The text of the instruction at `offset`.
    pub fn describe(&self, offset: u32) -> Option<String> {
        let word = word_at(&self.code, offset)?;
        let decoded = decode(word, offset, self.setup.family);
        Some(decoded.map_or_else(|_| format!(".unknown {word:032x}"), |instruction| instruction.to_string()))
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if !self.guard.is_true() {
            write!(f, "@{} ", self.guard)?;
        }
        write!(f, "{}{}", if self.is_uniform { "U" } else { "" }, self.row.mnemonic)?;
        self.row
            .modifiers
            .iter()
            .filter_map(|modifier| modifier.suffix(self.word))
            .try_for_each(|suffix| f.write_str(suffix))?;
        let present = self.operands.iter().filter(|operand| operand.kind != Kind::Absent);
        present
            .enumerate()
            .try_for_each(|(index, operand)| write!(f, "{} {operand}", if index == 0 { "" } else { "," }))
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (prefix, sink) = match self.file {
            File::General => ("R", "Z"),
            File::Uniform => ("UR", "Z"),
            File::Predicate => ("P", "T"),
            File::UniformPredicate => ("UP", "T"),
            File::Barrier => ("B", ""),
        };
        if self.is_sink() { write!(f, "{prefix}{sink}") } else { write!(f, "{prefix}{}", self.index) }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.negate {
            let is_predicate = matches!(
                self.kind,
                Kind::Register(Register { file: File::Predicate | File::UniformPredicate, .. })
            );
            f.write_str(if is_predicate { "!" } else { "-" })?;
        }
        let bar = if self.absolute { "|" } else { "" };
        write!(f, "{bar}{}{bar}", self.kind)?;
        match self.halves {
            [0, 1] => Ok(()),
            _ if self.negate_low => f.write_str(".H0_NH1"),
            [low, high] => write!(f, ".H{high}_H{low}"),
        }
    }
}

fn displaced(base: Option<String>, offset: i64) -> String {
    let sign = if offset < 0 { "-" } else { "+" };
    match base {
        Some(base) if offset == 0 => base,
        Some(base) => format!("{base}{sign}{:#x}", offset.abs()),
        None => format!("{}{:#x}", sign.trim_matches('+'), offset.abs()),
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match *self {
            Kind::Register(register) => register.fmt(f),
            Kind::Immediate(bits) => write!(f, "{bits:#x}"),
            Kind::Constant { bank, index, offset } => {
                let place = displaced(index.map(|index| index.to_string()), offset.into());
                match bank {
                    Bank::Bound(bank) => write!(f, "c[{bank:#x}][{place}]"),
                    Bank::Bindless(handle) => write!(f, "cx[{handle}][{place}]"),
                }
            }
            Kind::Address { base, is_narrow, scale, uniform, offset } => {
                let scale = if scale == 1 { String::new() } else { format!(".X{scale}") };
                let uniform = uniform.map(|uniform| format!("+{uniform}")).unwrap_or_default();
                let sum = format!("{base}{}{scale}{uniform}", if is_narrow { ".U32" } else { "" });
                write!(f, "[{}]", displaced(Some(sum), offset.into()))
            }
            Kind::Attribute { index, offset } => {
                write!(f, "a[{}]", displaced(index.map(|index| index.to_string()), offset.into()))
            }
            Kind::Target(offset) => f.write_str(&displaced(None, offset)),
            Kind::Special(name) => f.write_str(name),
            Kind::Absent => Ok(()),
        }
    }
}
