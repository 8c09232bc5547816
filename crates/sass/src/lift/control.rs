//! Branches and barriers.
//!
//! Lanes that part at a branch stay apart until a `BSYNC`, even where their paths meet sooner. The
//! IR joins lanes wherever paths meet. So each lane tracks its companions, the lanes that it has not
//! parted from, and votes count only those. A convergence barrier register holds such a mask. All
//! of this is dead code in a kernel that does not vote.

use super::Lifter;
use crate::decode::modifier::CLEAR;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// May include lanes that have exited.
    pub fn companions(&self) -> Value {
        self.b.get(self.kernel.companions)
    }

    pub fn jump(&self) -> Result<()> {
        if !self.inst.may_jump() {
            return Ok(());
        }
        let (b, taken) = (self.b, self.b.and(self.guard, self.predicate(0)?));
        b.set_guard(None);
        let target = match self.inst.target() {
            Some(target) => {
                b.set(self.kernel.companions, b.and(self.companions(), b.agree(taken)));
                self.kernel.blocks[&(target as u32)]
            }
            None => self.exit_block()?,
        };
        let next = b.new_block();
        if self.inst.may_continue() {
            b.branch(taken, target, next)
        } else {
            b.jump(target)
        }
        b.switch_to(next);
        Ok(())
    }

    fn exit_block(&self) -> Result<Block> {
        let (b, here, exit) = (self.b, self.b.block(), self.b.new_block());
        b.switch_to(exit);
        self.write_results()?;
        b.switch_to(here);
        Ok(exit)
    }

    pub fn sync_warp(&self) -> Result<()> {
        self.assign(self.kernel.companions, self.word(0)?);
        if self.stage() == Stage::Compute {
            self.b.warp_sync(Ordered::All);
        }
        Ok(())
    }

    /// Compilers widen the set to whole quads around derivatives, and then put it back. `reconvergence.rs`
    /// refuses code in which that may wake a lane.
    pub fn set_active_lanes(&self) -> Result<()> {
        self.assign(self.kernel.companions, self.word(0)?);
        Ok(())
    }

    pub fn rejoin(&self) -> Result<()> {
        if !self.inst.guard.is_true() {
            return Err(Error::unsupported("a guard would leave lanes waiting for ones that never come"));
        }
        self.assign(self.kernel.companions, self.b.or(self.companions(), self.word(0)?));
        Ok(())
    }

    /// The lanes that stay need no telling: a vote after their `BSYNC` counts only lanes that are there.
    pub fn leave_barrier(&self) -> Result<()> {
        self.write(1, self.b.select(self.predicate(0)?, 0, self.word(1)?))
    }

    pub fn save_barrier(&self) -> Result<()> {
        self.write(0, self.word(1)?)?;
        if self.inst.has(CLEAR) { self.write(1, self.b.word(0)) } else { Ok(()) }
    }

    pub fn workgroup_barrier(&self) -> Result<()> {
        let b = self.b;
        if self.stage() != Stage::Compute {
            // A patch is one warp, and `anywarp_graphics::specialize_stage` orders its outputs.
            return self.header(&[Stage::Hull]).map(|_| b.fence(Scope::Device));
        }
        b.set_guard(None);
        let (wait, next) = (b.new_block(), b.new_block());
        b.branch(self.guard, wait, next);
        b.switch_to(wait);
        b.barrier(Ordered::All);
        b.jump(next);
        b.switch_to(next);
        Ok(())
    }
}
