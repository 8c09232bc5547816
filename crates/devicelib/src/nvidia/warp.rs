//! Work across the 32 lanes of a warp. In an 8 x 8 matrix of halves, quad `r` holds row `r`, two elements a lane.

use anywarp_ir::*;

/// Where a shuffle's limits have the mask of the lane bits that select a segment. The clamp is below.
const SEGMENT_MASK_BIT: u32 = 8;
const LANE_BITS: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShuffleKind {
    Index,
    Up,
    Down,
    Butterfly,
}

/// Also gives whether the source is in range. A lane whose source is not reads itself.
pub fn shuffle(b: &Builder, kind: ShuffleKind, value: Value, step: Value, limits: Value) -> (Value, Value) {
    let lane_bits = |word, first| b.field(word, first, LANE_BITS, Signedness::Unsigned);
    let (lane, step) = (b.lane(), lane_bits(step, 0));
    let segment_mask = lane_bits(limits, SEGMENT_MASK_BIT);
    let in_segment = |offset| b.or(b.and(lane, segment_mask), b.and(offset, b.not(segment_mask)));
    let bound = in_segment(lane_bits(limits, 0));
    let source = match kind {
        ShuffleKind::Index => in_segment(step),
        ShuffleKind::Up => b.sub(lane, step),
        ShuffleKind::Down => b.add(lane, step),
        ShuffleKind::Butterfly => b.xor(lane, step),
    };
    let is_in_range = if kind == ShuffleKind::Up { b.sle(bound, source) } else { b.sle(source, bound) };
    (b.shuffle(value, b.select(is_in_range, source, lane)), is_in_range)
}

/// `value` in the first of `lanes`, which are active.
pub fn in_first_lane(b: &Builder, value: Value, lanes: Value) -> Value {
    b.shuffle(value, b.highest_bit(b.and(lanes, b.sub(0, lanes))))
}

/// Those of `lanes` that have the same words as this one.
pub fn matching_lanes(b: &Builder, words: &[Value], lanes: Value) -> Value {
    let bits = words.iter().flat_map(|&word| (0..32).map(move |bit| b.ne(b.and(word, 1u32 << bit), 0)));
    bits.fold(lanes, |same, bit| b.and(same, b.agree(bit)))
}

/// Whether all of `lanes` have the same words.
pub fn all_match(b: &Builder, words: &[Value], lanes: Value) -> Value {
    let differences = words.iter().map(|&word| b.ne(word, in_first_lane(b, word, lanes)));
    let differs = differences.fold(b.boolean(false), |any, next| b.or(any, next));
    b.eq(b.and(b.ballot(differs), lanes), 0)
}

/// This lane's quad, and its place in the quad.
fn quad_position(b: &Builder) -> (Value, Value) {
    let lane = b.lane();
    (b.shr(lane, 2), b.and(lane, 3))
}

/// The lane's word of matrix `index`. In lanes `8 index` to `8 index + 7`, `rows` is the address of a row in shared memory.
pub fn load_matrix(b: &Builder, order: Order, rows: Value, index: u32, is_transposed: bool) -> Value {
    let (quad, place) = quad_position(b);
    let load = |size: Size, row, column| {
        let start = b.shuffle(rows, b.or(row, 8 * index));
        b.load(Access::new(Space::Shared, size, order), b.add(start, b.mul(column, size.bytes())))[0]
    };
    if !is_transposed {
        return load(Size::B4, quad, place);
    }
    let [low, high] = [0, 1].map(|half: u32| load(Size::B2, b.or(b.mul(place, 2), half), quad));
    b.or(low, b.shl(high, 16))
}

pub fn transpose_matrix(b: &Builder, word: Value) -> Value {
    let (quad, place) = quad_position(b);
    // Element (quad, column) comes from row `column`, where lane `quad / 2` has it.
    let [low, high] = [0, 1].map(|half: u32| {
        let source = b.or(b.or(b.mul(place, 8), 4 * half), b.shr(quad, 1));
        b.and(b.shr(b.shuffle(word, source), b.mul(b.and(quad, 1), 16)), 0xffff)
    });
    b.or(low, b.shl(high, 16))
}
