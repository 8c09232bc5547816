//! The form of a table of encodings, which gives each instruction its number and the types of its operands.
//!
//! A group is a signature, `RESULTS = SOURCES`, and its instructions as `NUMBER:NAME`. In a signature:
//!
//! | Word | Operand |
//! |---|---|
//! | `f32`, `i16`, `b128`, … | Of that type; with `p` in front, two 16-bit numbers in a word |
//! | `T`, `S` | Of the first and of the last type in the instruction's name; with `p` a pair, and with `2` twice as wide |
//! | `m` | A mask of lanes. The short encodings imply VCC |
//! | `k`, `imm` | The literal that follows, of type `T`; the 16-bit immediate |
//! | `sgpr` | A vector instruction's scalar result |
//! | `acc` | A matrix of sums |
//! | `short` | No operand: the instruction has no VOP3 form |
//! | `unaddressed` | No operand: an access has no vector address register |

use super::operand::{Class, Data};
use crate::opcode::{Opcode, Operands};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Scratch,
    Global,
    Buffer,
    Image,
}

impl Format {
    /// Whether the scalar unit runs it, which its memory instructions do not count for.
    pub fn is_scalar(self) -> bool {
        matches!(self, Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp)
    }
}

pub type Group = (&'static str, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Data(Data),
    Mask,
    Literal(Data),
    Immediate,
    Scalar,
    Accumulator,
}

#[derive(Debug)]
pub struct Row {
    pub format: Format,
    pub name: String,
    pub opcode: Opcode,
    /// The first type in the name, which is that of the result.
    pub result_data: Data,
    /// The last type in the name.
    pub data: Data,
    pub results: Vec<Slot>,
    pub sources: Vec<Slot>,
    pub is_short_only: bool,
    pub has_address: bool,
}

fn data(word: &str) -> Option<Data> {
    let (letters, bits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
    let class = match letters {
        "b" | "u" | "iu" => Class::Unsigned,
        "i" => Class::Signed,
        "f" => Class::Float,
        "bf" => Class::Bf16,
        _ => return None,
    };
    Some(Data { class, bits: bits.parse().ok()?, is_pair: false })
}

impl Row {
    pub fn new(format: Format, name: &str, signature: &str) -> Row {
        let types: Vec<Data> = name.split('_').filter_map(data).collect();
        let [first, last] = [types.first(), types.last()].map(|data| data.copied().unwrap_or(Data::WORD));
        let named = |word: &str| match word {
            "T" => first,
            "S" => last,
            _ => data(word).expect("a signature names types"),
        };
        let slot = |word: &str| match word {
            "m" => Slot::Mask,
            "k" => Slot::Literal(first),
            "imm" => Slot::Immediate,
            "sgpr" => Slot::Scalar,
            "acc" => Slot::Accumulator,
            _ if let Some(half) = word.strip_prefix('p') => Slot::Data(Data { is_pair: true, ..named(half) }),
            _ if let Some(half) = word.strip_prefix('2') => {
                Slot::Data(Data::words(2 * named(half).registers()))
            }
            _ => Slot::Data(named(word)),
        };
        let is_operand = |word: &&str| !matches!(*word, "short" | "unaddressed");
        let slots = |words: &str| words.split_whitespace().filter(is_operand).map(slot).collect::<Vec<_>>();
        let (results, sources) = signature.split_once('=').unwrap_or_default();
        let (results, sources) = (slots(results), slots(sources));
        let operands = Operands {
            has_floats: types.iter().any(|data| data.is_float()),
            starts_with_float: matches!(sources.first(), Some(Slot::Data(data)) if data.is_float()),
            has_carry: results.len() == 2,
        };
        let stem = name.split('_').filter(|word| data(word).is_none()).collect::<Vec<_>>().join("_");
        let prefix = match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp | Format::Smem => "s",
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => "v",
            Format::Vopd => "v_dual",
            Format::Ds => "ds",
            Format::Flat => "flat",
            Format::Scratch => "scratch",
            Format::Global => "global",
            Format::Buffer => "buffer",
            Format::Image => "image",
        };
        Row {
            format,
            name: format!("{prefix}_{name}"),
            opcode: Opcode::new(format, &stem, operands)
                .unwrap_or_else(|| panic!("`{prefix}_{name}` has no opcode")),
            result_data: first,
            data: last,
            results,
            sources,
            is_short_only: signature.ends_with("short"),
            has_address: !signature.ends_with("unaddressed"),
        }
    }
}
