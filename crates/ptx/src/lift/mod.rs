//! Lifts a kernel and each function that it reaches, once.
//!
//! A register is a variable that holds its bits, extended with zeros. A function takes the top of the stack, the lanes that it has
//! [missed](meeting) and the words of its parameters. It gives back the second of those, and the words of its results.

mod atomic;
mod barrier;
mod bits;
mod compare;
mod control;
mod convert;
mod dispatch;
mod division;
mod float;
mod integer;
mod library;
mod link;
mod matrix;
mod meeting;
mod memory;
mod narrow_floats;
mod operands;
mod provenance;
mod routine;
mod special;
mod suffixes;
mod texture;
mod video;
mod warp;
mod wmma;

pub use library::intrinsics;
pub use link::lift;
pub use meeting::MEETING_CHECK;

use crate::syntax::{Instruction, Operand, Routine, StateSpace, Tree, VariableId};
use crate::types::*;
use anywarp_ir::{Builder, Error, Result, Type, Value, Values};
use link::Linker;
use routine::Frame;
use std::cell::Cell;
use suffixes::Suffixes;

const WARP_WIDTH: u32 = 32;

/// Lifts one instruction.
struct Lifter<'a, 'f> {
    b: &'a Builder<'f>,
    tree: &'a Tree,
    linker: &'a Linker<'a>,
    frame: &'a Frame<'a>,
    inst: &'a Instruction,
    suffixes: Suffixes<'a>,
    /// Whether the lane runs it, unless a branch has seen to that.
    guard: Option<Value>,
    /// How many of its operands have been looked at.
    operands_seen: Cell<usize>,
}

fn undefined_for_type() -> Error {
    Error::unsupported("this operation is not defined for this type")
}

/// Fails unless the instruction's type is one that it is defined for.
fn require_type(is_defined: bool) -> Result<()> {
    if is_defined { Ok(()) } else { Err(undefined_for_type()) }
}

/// An integer as an `i32` or an `i64`.
fn resized(b: &Builder, value: Value, to: Type, sign: anywarp_ir::Signedness) -> Value {
    match (b.type_of(value), to, sign) {
        (Type::I32, Type::I64, anywarp_ir::Signedness::Signed) => b.sign_extend(value),
        (Type::I32, Type::I64, _) => b.zero_extend(value),
        (Type::I64, Type::I32, _) => b.low_word(value),
        _ => value,
    }
}

/// The low bits that `ty` has, extended to its container as its sign says.
fn extended(b: &Builder, ty: Ty, value: Value) -> Value {
    if ty.kind != Kind::Predicate && ty.width() < 32 {
        b.field(value, 0, ty.width(), ty.sign())
    } else {
        value
    }
}

/// The words that hold `elements` of `width` bits each, from the lowest bit up.
fn packed(b: &Builder, width: u32, elements: &[Value]) -> Values {
    if width >= 32 {
        return elements.iter().flat_map(|&element| b.split(element)).collect();
    }
    let place = |(index, &element): (u32, &Value)| b.shl(b.and(element, (1u32 << width) - 1), index * width);
    let word = |part: &[Value]| (0..).zip(part).map(place).fold(b.word(0), |all, next| b.or(all, next));
    elements.chunks((32 / width) as usize).map(word).collect()
}

/// The first `count` elements in `words`, extended with zeros.
fn unpacked(b: &Builder, width: u32, count: usize, words: &[Value]) -> Values {
    let element = |index: usize| {
        let first = index * width as usize;
        match width {
            64 => b.join(&words[first / 32..][..2]),
            _ => b.field(words[first / 32], first as u32 % 32, width, anywarp_ir::Signedness::Unsigned),
        }
    };
    (0..count).map(element).collect()
}
