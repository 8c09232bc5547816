//! Votes, shuffles and reductions, and the special registers that tell a thread where it is.

use super::{Lifter, WARP_WIDTH};
use crate::decode::modifier::*;
use crate::decode::{Kind, Opcode};
use anywarp_ir::*;

/// Where `SHFL`'s last operand has the mask of the lane bits that select a segment. The clamp is below.
const SEGMENT_MASK_BIT: u32 = 8;

impl Lifter<'_, '_> {
    fn ballot(&self, condition: impl Operand) -> Value {
        self.b.and(self.b.ballot(condition), self.companions())
    }

    pub fn in_first_lane(&self, value: Value) -> Value {
        let (b, active) = (self.b, self.ballot(true));
        b.shuffle(value, b.highest_bit(b.and(active, b.sub(0, active))))
    }

    pub fn vote(&self) -> Result<()> {
        let (b, condition) = (self.b, self.predicate(2)?);
        let ayes = self.ballot(condition);
        let (none, all) = (b.eq(ayes, 0), b.eq(self.ballot(b.not(condition)), 0));
        self.write(0, ayes)?;
        self.write(
            1,
            match self.inst.choice()? {
                VoteOp::All => all,
                VoteOp::Any => b.not(none),
                VoteOp::Equal => b.or(all, none),
            },
        )
    }

    /// As the PTX manual defines `shfl.sync`. A lane whose source is out of range reads itself.
    pub fn shuffle(&self) -> Result<()> {
        let (b, limits) = (self.b, self.word(4)?);
        let lane_bits = |word, first| b.field(word, first, WARP_WIDTH.ilog2(), Signedness::Unsigned);
        let (lane, step, segment_mask) =
            (b.lane(), lane_bits(self.word(3)?, 0), lane_bits(limits, SEGMENT_MASK_BIT));
        let in_segment = |offset| b.or(b.and(lane, segment_mask), b.and(offset, b.not(segment_mask)));
        let (mode, bound) = (self.inst.choice()?, in_segment(lane_bits(limits, 0)));
        let source = match mode {
            ShuffleMode::Index => in_segment(step),
            ShuffleMode::Up => b.sub(lane, step),
            ShuffleMode::Down => b.add(lane, step),
            ShuffleMode::Butterfly => b.xor(lane, step),
        };
        let is_in_range = if mode == ShuffleMode::Up { b.sle(bound, source) } else { b.sle(source, bound) };
        self.write(1, b.shuffle(self.word(2)?, b.select(is_in_range, source, lane)))?;
        self.write(0, is_in_range)
    }

    pub fn match_lanes(&self) -> Result<()> {
        let (b, words) = (self.b, self.words(2, if self.inst.has(MATCH_64) { 2 } else { 1 })?);
        if self.inst.has(MATCH_ANY) {
            if !self.discards(0) {
                return Err(Error::unsupported("`.ANY` has no predicate result"));
            }
            let bits =
                words.iter().flat_map(|&word| (0..32).map(move |bit| b.ne(b.and(word, 1u32 << bit), 0)));
            return self.write(1, bits.fold(self.ballot(true), |same, bit| b.and(same, b.agree(bit))));
        }
        let differs = words
            .iter()
            .fold(b.boolean(false), |differs, &word| b.or(differs, b.ne(word, self.in_first_lane(word))));
        let all_equal = b.eq(self.ballot(differs), 0);
        self.write(1, b.select(all_equal, self.ballot(true), 0))?;
        self.write(0, all_equal)
    }

    pub fn reduce(&self) -> Result<()> {
        let reduction = match (self.inst.choice()?, self.inst.has(SIGNED)) {
            (ReduceOp::And, _) => Reduction::And,
            (ReduceOp::Or, _) => Reduction::Or,
            (ReduceOp::Xor, _) => Reduction::Xor,
            (ReduceOp::Sum, _) => Reduction::Add,
            (ReduceOp::Min, false) => Reduction::UMin,
            (ReduceOp::Max, false) => Reduction::UMax,
            (ReduceOp::Min, true) => Reduction::SMin,
            (ReduceOp::Max, true) => Reduction::SMax,
        };
        self.write(0, self.b.reduce(reduction, self.word(1)?, self.companions()))
    }

    pub fn special_register(&self) -> Result<()> {
        use SpecialRegister::*;
        let (b, Kind::Special(register)) = (self.b, self.operand(1).kind) else {
            return Err(Error::bug("no special register"));
        };
        if self.inst.opcode() == Opcode::S2ur && !self.inst.guard.is_true() {
            return Err(Error::unsupported("no open source says which kind of predicate guards this"));
        }
        if self.inst.has(PAIR) {
            return if register == ClockLow {
                self.write(0, b.clock())
            } else {
                Err(Error::unsupported("only the clock has 64 bits"))
            };
        }
        if self.stage() != Stage::Compute
            && matches!(register, Thread | ThreadX | ThreadY | ThreadZ | GroupX | GroupY | GroupZ)
        {
            return Err(Error::unsupported(format!("a {} shader has no workgroup", self.stage())));
        }
        let invocation =
            || self.header(&[Stage::Hull, Stage::Geometry]).map(|_| b.input(Varying::InvocationId.at(0), 0));
        self.write(
            0,
            match register {
                // A hull shader finds another invocation's outputs by its lane, so each patch is a warp here.
                Lane if self.stage() == Stage::Hull => invocation()?,
                Lane => b.lane(),
                InvocationId => invocation()?,
                InvocationInfo | PrimitiveType => self.vertex_count(register)?,
                IsHelper => self.is_helper()?,
                FragmentSize => self.fragment_size()?,
                // The origin is always the upper left corner.
                YDirection => b.word(1f32.to_bits()),
                Thread => {
                    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| b.local_id(axis));
                    b.or(x, b.or(b.shl(y, 16), b.shl(z, 26)))
                }
                ThreadX => b.local_id(Axis::X),
                ThreadY => b.local_id(Axis::Y),
                ThreadZ => b.local_id(Axis::Z),
                GroupX => b.group_id(Axis::X),
                GroupY => b.group_id(Axis::Y),
                GroupZ => b.group_id(Axis::Z),
                EqualMask => b.shl(1, b.lane()),
                LessMask => b.not(b.shl(-1, b.lane())),
                LessEqualMask => b.not(b.shl(-2, b.lane())),
                GreaterMask => b.shl(-2, b.lane()),
                GreaterEqualMask => b.shl(-1, b.lane()),
                ClockLow => b.low(b.clock()),
                ClockHigh => b.high(b.clock()),
            },
        )
    }
}
