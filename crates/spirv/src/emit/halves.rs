//! Pairs of `f16` in a word, as vectors of two.
//!
//! The IR computes each half by itself. Where two halves are joined, and came from the same operations, those are written once more
//! on pairs. The driver then drops the single ones as dead code.

use super::Emitter;
use super::writer::{Shape, WORD};
use anywarp_ir::*;
use rspirv::dr::Operand;
use rspirv::spirv::{GlslStd450Op as Glsl, Op as Spv, Word};
use rustc_hash::FxHashMap;

const HALF: Shape = Shape::Float(16);
/// This bounds the recursion. Longer chains begin with single halves.
const MAX_DEPTH: u32 = 256;

/// The pairs that the current block has computed, by their halves.
pub type Pairs = FxHashMap<[Value; 2], Word>;

impl Emitter<'_> {
    /// `None` unless the instruction takes the high half of a word, or joins two halves.
    pub(super) fn halves(&self, inst: &Instruction) -> Option<Word> {
        let (w, function) = (self.w, self.function);
        if self.shape(Type::F16) != HALF || self.profile.avoids_packing {
            return None;
        }
        match (inst.op, &inst.operands[..]) {
            (Op::Bitcast(Type::F16), &[bits]) => {
                let (word, index) = self.place_of_half(bits);
                Some(w.extract(HALF, self.as_pair(word), index))
            }
            (Op::Or | Op::Add, &[x, y]) => {
                let half = |bits| {
                    function
                        .operands_of(Op::Bitcast(Type::I32), bits)
                        .filter(|&[half]| function.type_of(half) == Type::F16)
                };
                let high =
                    |bits| half(function.with_constant(Op::Shl, bits).filter(|&(_, count)| count == 16)?.0);
                let ([low], [high]) = half(x).zip(high(y)).or_else(|| half(y).zip(high(x)))?;
                Some(w.op(Spv::Bitcast, WORD, &[self.pair([low, high], MAX_DEPTH)]))
            }
            _ => None,
        }
    }

    /// A word, and which of its halves these bits are.
    fn place_of_half(&self, bits: Value) -> (Value, u32) {
        match self.function.with_constant(Op::Shr, bits) {
            Some((word, 16)) => (word, 1),
            _ => (bits, 0),
        }
    }

    fn as_pair(&self, word: Value) -> Word {
        self.w.op(Spv::Bitcast, Shape::HalfPair, &[self.id(word)])
    }

    fn pair(&self, halves: [Value; 2], depth: u32) -> Word {
        if let Some(&known) = self.pairs.borrow().get(&halves) {
            return known;
        }
        let construct =
            || self.w.op(Spv::CompositeConstruct, Shape::HalfPair, &halves.map(|half| self.id(half)));
        let pair = self.computed_pair(halves, depth).unwrap_or_else(construct);
        self.pairs.borrow_mut().insert(halves, pair);
        pair
    }

    fn computed_pair(&self, halves: [Value; 2], depth: u32) -> Option<Word> {
        let w = self.w;
        let [low, high] = [self.function.producer(halves[0])?, self.function.producer(halves[1])?];
        if low.op != high.op || depth == 0 {
            return None;
        }
        if low.op == Op::Bitcast(Type::F16) {
            let [(x, first), (y, second)] = [low, high].map(|inst| self.place_of_half(inst.operands[0]));
            let words = [x, y].map(|word| Operand::IdRef(self.as_pair(word)));
            let choices = [first, 2 + second].map(Operand::LiteralBit32);
            return Some(w.expression(Spv::VectorShuffle, w.ty(Shape::HalfPair), [words, choices].concat()));
        }
        // What another block computed would be computed again on each trip of a loop.
        if halves[0] == halves[1] || halves.iter().any(|&half| self.ids[half] < self.block_start) {
            return None;
        }
        let operands = || -> Vec<Word> {
            low.operands.iter().zip(&high.operands).map(|(&x, &y)| self.pair([x, y], depth - 1)).collect()
        };
        match low.op {
            Op::FAdd(_) => Some(self.precise(w.op(Spv::FAdd, Shape::HalfPair, &operands()))),
            Op::FMul(_) => Some(self.precise(w.op(Spv::FMul, Shape::HalfPair, &operands()))),
            Op::Fma(_) => Some(self.precise(w.glsl(Glsl::Fma, Shape::HalfPair, &operands()))),
            _ => None,
        }
    }
}
