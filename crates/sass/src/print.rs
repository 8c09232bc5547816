//! Instructions as text.

use crate::Binary;
use crate::decode::modifier::{Choice, Condition, SpecialRegister};
use crate::decode::{Bank, File, Instruction, Kind, Operand, Register};
use std::fmt::{Display, Formatter, Result};

impl Binary {
    /// One line for each whole word. Words that cannot be reached may be anything, and are shown as they are.
    pub fn disassemble(&self) -> anywarp_ir::Result<String> {
        self.explore()?;
        Ok(self
            .offsets()
            .filter_map(|offset| Some(format!("{offset:04x}:  {}\n", self.describe(offset)?)))
            .collect())
    }

    /// The text of the instruction at `offset`.
    pub fn describe(&self, offset: u32) -> Option<String> {
        let family = self.setup.family;
        let word = family.word_at(&self.code, offset)?;
        Some(match family.decode(word, offset) {
            Ok(instruction) => instruction.to_string(),
            Err(_) => format!(".unknown {}", family.hex(word)),
        })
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
        let present = self
            .operands
            .iter()
            .filter(|operand| !matches!(operand.kind, Kind::Absent | Kind::Condition(Condition::Always)));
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
            File::Flag => ("CC", ""),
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
            _ if self.is_f32 => f.write_str(".F32"),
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
            Kind::Special(which) => {
                f.write_str(SpecialRegister::BITS.suffix_of(which as u64).unwrap_or_default())
            }
            Kind::Condition(which) => {
                f.write_str(Condition::BITS.suffix_of(which as u64).unwrap_or_default())
            }
            Kind::Absent => Ok(()),
        }
    }
}
