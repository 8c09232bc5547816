//! Words into instructions. `rspirv` supplies the grammar; its parser panics on some bad input, and knows few widths.

use anywarp_ir::{Error, Result};
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::LazyLock;

const HEADER_WORDS: usize = 5;
pub const MAX_BYTES: usize = 256 << 20;

/// An id, and the number of the module that it counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub u32, pub u32);

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "%{}", self.0)
    }
}

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    /// In bytes from the start of the file.
    pub offset: u32,
    /// These two are id 0 where it has none.
    pub ty: Id,
    pub result: Id,
    pub operands: &'m [u32],
}

struct Place {
    op: Op,
    unit: u32,
    start: usize,
    operands: Range<usize>,
}

pub struct Binary {
    words: Vec<u32>,
    places: Vec<Place>,
}

pub fn grammar(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    static TABLE: LazyLock<FxHashMap<u32, &grammar::Instruction>> =
        LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|row| (row.opcode as u32, row)).collect());
    TABLE.get(&opcode).copied()
}

pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

impl Binary {
    pub fn read(bytes: &[u8]) -> Result<Binary> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::limit(format!("a SPIR-V module has at most {MAX_BYTES} bytes")));
        }
        let (true, (chunks, [])) = (is_spirv(bytes), bytes.as_chunks()) else {
            return Err(Error::malformed("this is not SPIR-V, which is whole words after a magic number"));
        };
        let decode =
            if chunks[0] == MAGIC_NUMBER.to_le_bytes() { u32::from_le_bytes } else { u32::from_be_bytes };
        let words: Vec<u32> = chunks.iter().copied().map(decode).collect();
        let (mut places, mut start, mut unit) = (Vec::new(), 0, 0);
        while let Some(&first) = words.get(start) {
            let at = |error: Error| error.within(format_args!("at {:#x}", 4 * start));
            // No instruction starts with the magic number.
            let end = start + if first == MAGIC_NUMBER { HEADER_WORDS } else { first as usize >> 16 };
            if end > words.len() {
                return Err(at(Error::malformed("the module is cut short")));
            }
            if first == MAGIC_NUMBER {
                let [_, minor, major, _] = words[start + 1].to_le_bytes();
                if major != 1 || minor > 6 {
                    return Err(Error::unsupported(format!(
                        "SPIR-V {major}.{minor} is not supported: 1.0 to 1.6 are"
                    )));
                }
                unit += 1;
            } else {
                let unknown = || at(Error::malformed(format!("there is no opcode {}", first as u16)));
                let row = grammar(first & 0xffff).ok_or_else(unknown)?;
                let leading = [OperandKind::IdResultType, OperandKind::IdResult];
                let operands =
                    start + 1 + row.operands.iter().filter(|operand| leading.contains(&operand.kind)).count()
                        ..end;
                if operands.start > end {
                    return Err(at(Error::malformed(format!("Op{} is too short", row.opname))));
                }
                places.push(Place { op: row.opcode, unit, start, operands });
            }
            start = end;
        }
        Ok(Binary { words, places })
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn at(&self, index: usize) -> Instruction<'_> {
        let Place { op, unit, start, operands } = &self.places[index];
        let (ty, result) = match self.words[start + 1..operands.start] {
            [ty, result] => (ty, result),
            [result] => (0, result),
            _ => (0, 0),
        };
        let (ty, result) = (Id(ty, *unit), Id(result, *unit));
        Instruction {
            op: *op,
            offset: 4 * *start as u32,
            ty,
            result,
            operands: &self.words[operands.clone()],
        }
    }

    pub fn range(&self, indices: Range<usize>) -> impl Iterator<Item = Instruction<'_>> + Clone {
        indices.map(|index| self.at(index))
    }

    pub fn index_of(&self, offset: u32) -> Option<usize> {
        self.places.binary_search_by_key(&(offset as usize), |place| 4 * place.start).ok()
    }

    pub fn at_offset(&self, offset: u32) -> Option<Instruction<'_>> {
        self.index_of(offset).map(|index| self.at(index))
    }
}

impl Instruction<'_> {
    pub fn word(self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| Error::malformed("an operand is missing"))
    }

    pub fn id(self, index: usize) -> Result<Id> {
        Ok(Id(self.word(index)?, self.result.1))
    }

    pub fn named<T>(self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        decode(word).ok_or_else(|| Error::malformed(format!("{word} means nothing as this operand")))
    }

    /// A literal of `words` words.
    pub fn number(self, index: usize, words: usize) -> Result<u64> {
        (index..index + words).try_rfold(0, |number, index| Ok(number << 32 | u64::from(self.word(index)?)))
    }

    /// Also gives the index after it.
    pub fn text(self, index: usize) -> (String, usize) {
        let all = self.operands.iter().skip(index).flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = all.take_while(|&byte| byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1)
    }

    pub fn without_first(self, count: usize) -> Self {
        Instruction { operands: self.operands.get(count..).unwrap_or_default(), ..self }
    }
}

pub enum SpecializationError {
    Missing,
    Size,
}

/// The module with another value for a specialisation constant.
pub fn set_specialization(
    bytes: &[u8],
    number: u32,
    value: &[u8],
) -> std::result::Result<Vec<u8>, SpecializationError> {
    let binary = Binary::read(bytes).map_err(|_| SpecializationError::Missing)?;
    let all = binary.range(0..binary.count());
    let defining = |id: Id| all.clone().find(|inst| inst.result == id);
    let is_it = |inst: &Instruction| {
        inst.op == Op::Decorate && inst.without_first(1).operands == [Decoration::SpecId as u32, number]
    };
    let constant = all.clone().find(is_it).and_then(|inst| defining(inst.id(0).ok()?));
    let is_open = |inst: &Instruction| {
        matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
    };
    let constant = constant.filter(is_open).ok_or(SpecializationError::Missing)?;
    let bits = defining(constant.ty).and_then(|ty| ty.word(0).ok()).unwrap_or(8);
    if value.len() != bits.div_ceil(8) as usize {
        return Err(SpecializationError::Size);
    }
    let (mut words, start) = (binary.words.clone(), constant.offset as usize / 4);
    if constant.op == Op::SpecConstant {
        for (word, bytes) in words[start + 3..][..constant.operands.len()].iter_mut().zip(value.chunks(4)) {
            *word = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        }
    } else {
        let op = if value == [0] { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
        words[start] = words[start] & !0xffff | op as u32;
    }
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}
