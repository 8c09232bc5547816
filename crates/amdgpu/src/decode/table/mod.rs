//! Every opcode, with the types of its operands.
//!
//! A group is a signature, `RESULTS = SOURCES`, and its instructions as `OPCODE:NAME`. In a signature:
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

mod memory;
mod scalar;
mod vector;

use super::operand::{Class, Data};
use std::collections::BTreeMap;
use std::sync::LazyLock;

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

type Group = (&'static str, &'static str);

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
    /// The name without its prefix and its types, such as `add_co` for `v_add_co_u32`.
    pub stem: String,
    /// The last type in the name.
    pub data: Data,
    pub results: Vec<Slot>,
    pub sources: Vec<Slot>,
    pub is_short_only: bool,
}

/// By opcode, they are the sets of outcomes that satisfy them: 1 less, 2 equal, 4 greater, 8 unordered.
pub const RELATIONS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];
pub const INTEGER_RELATIONS: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];

fn data(word: &str) -> Option<Data> {
    let (letters, bits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
    let class = match letters {
        "b" | "u" | "iu" => Class::Unsigned,
        "i" => Class::Signed,
        "f" => Class::Float,
        "bf" => Class::Brain,
        _ => return None,
    };
    Some(Data { class, bits: bits.parse().ok()?, is_pair: false })
}

impl Row {
    fn new(format: Format, name: &str, signature: &str) -> Row {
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
        let slots =
            |words: &str| words.split_whitespace().filter(|&word| word != "short").map(slot).collect();
        let (results, sources) = signature.split_once('=').unwrap_or_default();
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
            stem: name.split('_').filter(|word| data(word).is_none()).collect::<Vec<_>>().join("_"),
            data: last,
            results: slots(results),
            sources: slots(sources),
            is_short_only: signature.ends_with("short"),
        }
    }
}

pub static ROWS: LazyLock<BTreeMap<(Format, u32), Row>> = LazyLock::new(|| {
    let mut rows = BTreeMap::new();
    let mut add = |format, opcode, name: &str, signature| {
        let earlier = rows.insert((format, opcode), Row::new(format, name, signature));
        assert!(earlier.is_none(), "{name} has another's opcode");
    };
    for &(format, groups) in [scalar::TABLES, vector::TABLES, memory::TABLES].into_iter().flatten() {
        for &(signature, instructions) in groups {
            for (opcode, name) in instructions.split_whitespace().filter_map(|row| row.split_once(':')) {
                add(format, opcode.parse().expect("an opcode is a number"), name, signature);
            }
        }
    }
    for (opcode, name, signature) in vector::comparisons() {
        add(Format::Vopc, opcode, &name, signature);
    }
    rows
});
