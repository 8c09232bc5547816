//! Branches, calls and barriers.
//!
//! Lanes that part at a branch stay apart until a `BSYNC` or a pop, even where their paths meet sooner. The
//! IR joins lanes wherever paths meet. So each lane tracks its companions, the lanes that it has not
//! parted from, and votes count only those. A convergence barrier register holds such a mask. All
//! of this is dead code in a kernel that does not vote.

use super::Lifter;
use crate::decode::Opcode;
use crate::decode::modifier::CLEAR;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// May include lanes that have exited.
    pub fn companions(&self) -> Value {
        self.b.get(self.kernel.companions)
    }

    /// Runs `build` in a block of its own for the lanes that take the instruction. It must end that block.
    fn if_taken(&self, build: impl FnOnce(Block) -> Result<()>) -> Result<()> {
        if !self.inst.may_jump() {
            return Ok(());
        }
        let (b, is_taken) = (self.b, self.b.and(self.guard, self.predicate(0)?));
        b.set_guard(None);
        // Lanes that exit or call do not part from the others for good.
        if !matches!(self.inst.opcode(), Opcode::Exit | Opcode::Call) {
            self.part_by(is_taken);
        }
        let next = b.new_block();
        if self.inst.may_continue() {
            let taken = b.new_block();
            b.branch(is_taken, taken, next);
            b.switch_to(taken);
        }
        build(next)?;
        b.switch_to(next);
        Ok(())
    }

    fn part_by(&self, condition: Value) {
        self.b.set(self.kernel.companions, self.b.and(self.companions(), self.b.agree(condition)));
    }

    pub fn jump(&self) -> Result<()> {
        let (b, kernel) = (self.b, self.kernel);
        self.if_taken(|_| {
            match self.inst.opcode() {
                Opcode::Exit => self.write_results().map(|()| b.end_thread())?,
                Opcode::Ret if b.function().is_kernel() => {
                    return Err(Error::malformed("nothing has been called that it could return from"));
                }
                Opcode::Ret => b.terminate(Terminator::Return(Vec::new())),
                Opcode::Brx => self.jump_through_table()?,
                Opcode::Pop(_) => self.pop(),
                _ => b.jump(kernel.blocks[&kernel.routine.targets[&self.inst.offset]]),
            }
            Ok(())
        })
    }

    /// Goes on in the lanes where `condition` is false.
    pub fn leave_if(&self, condition: Value, target: u32) {
        let next = self.b.new_block();
        self.b.branch(condition, self.kernel.blocks[&target], next);
        self.b.switch_to(next);
    }

    fn jump_through_table(&self) -> Result<()> {
        let (b, chosen) = (self.b, self.word(1)?);
        for (&value, &target) in &self.kernel.routine.tables[&self.inst.offset] {
            let is_chosen = b.eq(chosen, value);
            self.part_by(is_chosen);
            self.leave_if(is_chosen, target);
        }
        b.trap(TrapReason::Guest);
        b.end_thread();
        Ok(())
    }

    /// A function returns to its caller, whatever address the code keeps for that, and its lanes go on together.
    pub fn call(&self) -> Result<()> {
        let (b, kernel) = (self.b, self.kernel);
        self.if_taken(|next| {
            let companions = self.companions();
            b.emit(Op::Call(kernel.callees[&kernel.routine.targets[&self.inst.offset]]), &[]);
            b.set(kernel.companions, companions);
            b.jump(next);
            Ok(())
        })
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
        if self.kernel.routine.has_break {
            self.forget_absent_lanes();
        }
        Ok(())
    }

    /// A lane that has left a loop is no companion of one that leaves on a later trip, though the IR lets their paths meet.
    pub fn forget_absent_lanes(&self) {
        self.b.set(self.kernel.companions, self.b.and(self.companions(), self.b.ballot(true)));
    }

    /// The lanes that stay learn of it at their `BSYNC`.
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
