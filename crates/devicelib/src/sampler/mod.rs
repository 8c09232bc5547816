//! Images in global memory, read and written by ordinary IR, so that every device gives the same values.
//!
//! The code is general, and reads each mode from a descriptor. Where those bits become constants, the
//! passes fold it down to what that mode needs.

mod descriptor;
mod filter;
mod format;
mod image;
pub mod srgb;

pub use descriptor::*;
pub use filter::{Lod, Request, Sampler, cube_face};
pub use format::{Kind, TexelCodec, format_code};
pub use image::Image;

use anywarp_ir::*;

const EXACT: FloatMode = FloatMode::IEEE;

/// Four channels, as the bits of floats or integers.
pub type Texel = [Value; 4];

fn float(b: &Builder, bits: Value) -> Value {
    b.bitcast(Type::F32, bits)
}

fn to_float(b: &Builder, number: Value) -> Value {
    b.from_int(IntConversion { to: Type::F32, sign: Signedness::Signed, rounding: Rounding::Nearest }, number)
}

fn truncate(b: &Builder, number: Value) -> Value {
    b.to_int(Truncation { to: Type::I32, sign: Signedness::Signed }, number)
}

fn floor(b: &Builder, number: Value) -> Value {
    b.round(FloatMode { rounding: Rounding::Down, ..EXACT }, number)
}

/// Runs `body` for each index below `count`, which is at least 1. The loop folds away if that is a constant 1.
fn repeat<const N: usize>(
    b: &Builder,
    count: Value,
    start: [Value; N],
    body: impl FnOnce(Value, [Value; N]) -> [Value; N],
) -> [Value; N] {
    let (each, done) = (b.new_block(), b.new_block());
    let edge = |index, state: [Value; N]| Edge::new(each, [index].into_iter().chain(state));
    b.jump(edge(b.word(0), start));
    b.switch_to(each);
    let index = b.add_param(each, Type::I32);
    let state = body(index, start.map(|value| b.add_param(each, b.type_of(value))));
    let next = b.add(index, 1);
    b.branch(b.and(b.ne(count, 1), b.ult(next, count)), edge(next, state), done);
    b.switch_to(done);
    state
}

/// What `change` makes of `values` if `condition` holds, behind a branch.
fn changed_if<const N: usize>(
    b: &Builder,
    condition: Value,
    values: [Value; N],
    change: impl FnOnce() -> [Value; N],
) -> [Value; N] {
    let results = b.choose(condition, || Values::from_slice(&change()), || Values::from_slice(&values));
    std::array::from_fn(|index| results[index])
}
