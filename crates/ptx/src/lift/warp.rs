//! Shuffles, votes and reductions among the lanes of a member mask.

use super::*;
use anywarp_devicelib::nvidia::{self, ShuffleKind};

#[derive(Clone, Copy)]
enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
}

impl Lifter<'_, '_> {
    /// The active lanes that operand `index` names. The others count as [missed](meeting).
    pub fn members(&self, index: usize) -> Result<Value> {
        let (b, named, active) = (self.b, self.get(index, U32)?, self.b.ballot(true));
        b.set(self.frame.missed, b.or(b.get(self.frame.missed), b.and(named, b.not(active))));
        self.frame.meetings.borrow_mut().push(b.block());
        Ok(b.and(named, active))
    }

    /// The forms from before sm_70 have no mask, and take all active lanes.
    fn members_if_synced(&self, index: usize) -> Result<Value> {
        if self.has("sync") { self.members(index) } else { Ok(self.b.ballot(true)) }
    }

    pub fn shuffle(&self) -> Result<()> {
        use ShuffleKind::*;
        let kind = self.choice(&[("idx", Index), ("up", Up), ("down", Down), ("bfly", Butterfly)])?;
        let (ty, [result, in_range]) = (self.word_ty()?, self.result_pair()?);
        let [value, step, limits] = self.sources(ty)?;
        self.members_if_synced(4)?;
        let (value, is_in_range) = nvidia::shuffle(self.b, kind, value, step, limits);
        self.write(result, ty, value)?;
        self.write(in_range, PRED, is_in_range)
    }

    pub fn vote(&self) -> Result<()> {
        let vote = self.choice(&[
            ("all", Vote::All),
            ("any", Vote::Any),
            ("uni", Vote::Uniform),
            ("ballot", Vote::Ballot),
        ])?;
        let (b, ty, members) = (self.b, self.ty()?, self.members_if_synced(2)?);
        require_type(if matches!(vote, Vote::Ballot) { ty.bits == 32 } else { ty == PRED })?;
        let ayes = b.and(b.ballot(self.get(1, PRED)?), members);
        let result = match vote {
            Vote::All => b.eq(ayes, members),
            Vote::Any => b.ne(ayes, 0),
            Vote::Uniform => b.or(b.eq(ayes, members), b.eq(ayes, 0)),
            Vote::Ballot => ayes,
        };
        self.put(ty, result)
    }

    pub fn match_lanes(&self) -> Result<()> {
        let (b, [result, all_equal]) = (self.b, self.result_pair()?);
        let (words, members) = (b.split(self.get(1, self.integer_ty()?)?), self.members_if_synced(2)?);
        if self.choice(&[("any", true), ("all", false)])? {
            return self.put(U32, nvidia::matching_lanes(b, &words, members));
        }
        let are_equal = nvidia::all_match(b, &words, members);
        self.write(result, U32, b.select(are_equal, members, 0))?;
        self.write(all_equal, PRED, are_equal)
    }

    pub fn reduce(&self) -> Result<()> {
        let ty = self.word_ty()?;
        let reduction = self.choice(&atomic::reductions(ty))?;
        self.put(ty, self.b.reduce(reduction, self.get(1, ty)?, self.members_if_synced(2)?))
    }
}
