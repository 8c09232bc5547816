//! Votes, shuffles and reductions, and the special registers that tell a thread where it is.

use super::Lifter;
use crate::decode::modifier::*;
use crate::decode::{Kind, Opcode};
use anywarp_devicelib::nvidia::{self, ShuffleKind};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    fn ballot(&self, condition: impl Operand) -> Value {
        self.b.and(self.b.ballot(condition), self.companions())
    }

    pub fn in_first_lane(&self, value: Value) -> Value {
        nvidia::in_first_lane(self.b, value, self.ballot(true))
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

    pub fn shuffle(&self) -> Result<()> {
        let kind = match self.inst.choice()? {
            ShuffleMode::Index => ShuffleKind::Index,
            ShuffleMode::Up => ShuffleKind::Up,
            ShuffleMode::Down => ShuffleKind::Down,
            ShuffleMode::Butterfly => ShuffleKind::Butterfly,
        };
        let (value, is_in_range) = nvidia::shuffle(self.b, kind, self.word(2)?, self.word(3)?, self.word(4)?);
        self.write(1, value)?;
        self.write(0, is_in_range)
    }

    pub fn match_lanes(&self) -> Result<()> {
        let (b, words) = (self.b, self.words(2, if self.inst.has(MATCH_64) { 2 } else { 1 })?);
        if self.inst.has(MATCH_ANY) {
            if !self.discards(0) {
                return Err(Error::unsupported("`.ANY` has no predicate result"));
            }
            return self.write(1, nvidia::matching_lanes(b, &words, self.ballot(true)));
        }
        let all_equal = nvidia::all_match(b, &words, self.ballot(true));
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
