//! Makes every barrier one that all threads of the workgroup reach together, as Vulkan demands.
//!
//! A guest's barrier only counts arrivals: threads may wait at different ones, or have exited. A
//! kernel that might do so becomes a loop in which each thread runs on to its next barrier or its
//! exit, and then meets the others.

use anywarp_ir::analysis::{Cfg, Uniformity};
use anywarp_ir::*;
use anywarp_opt::{demote_params, demote_stranded, promote_variables};
use anywarp_opt::{dispatch, structure};

/// Says whether the kernel had to be changed.
pub fn converge_barriers(function: &mut Function) -> Result<bool> {
    let is_barrier = |inst: &Instruction| matches!(inst.op, Op::Barrier(_));
    if !function.instructions().any(is_barrier) {
        return Ok(false);
    }
    let mut structured = function.clone();
    let body = structure(&mut structured)?;
    let uniformity = Uniformity::new(&structured, &body, Scope::Workgroup);
    if body
        .blocks()
        .into_iter()
        .all(|block| uniformity.is_convergent(block) || !structured.block_instructions(block).any(is_barrier))
    {
        return Ok(false);
    }

    demote_params(function);
    let (blocks, threads) = (Cfg::reachable(function), function.threads());
    let exit_count = function.shared_bytes.next_multiple_of(4);
    function.shared_bytes = exit_count + 4;
    let mut resume_points = vec![function.entry];
    let b = Builder::new(function, resume_points[0]);
    let [start, exit, meeting, end] = [(); 4].map(|()| b.new_block());
    let resume = b.new_variable(Type::I32);
    for block in blocks {
        let BlockData { insts, terminator, .. } = std::mem::take(&mut b.function_mut().blocks[block]);
        b.switch_to(block);
        for inst in insts {
            if is_barrier(&b.function().insts[inst]) {
                b.set(resume, resume_points.len() as u32);
                b.jump(meeting);
                b.switch_to(b.new_block());
                resume_points.push(b.block());
            } else {
                b.append(inst);
            }
        }
        b.terminate(if matches!(terminator, Terminator::Exit) {
            Terminator::Jump(exit.into())
        } else {
            terminator
        });
    }

    let word = Access::new(Space::Shared, Size::B4, Order::Plain);
    b.switch_to(exit);
    b.atomic(AtomicReduction { space: Space::Shared, reduction: Reduction::Add }, exit_count, 1);
    b.set(resume, resume_points.len() as u32);
    b.jump(meeting);
    resume_points.push(meeting);
    let next_round = dispatch(&mut b.function_mut(), resume, &resume_points);

    b.switch_to(start);
    b.guarded(b.eq(b.local_index(), 0), || b.store(word, exit_count, 0));
    b.barrier(Ordered::Shared);
    b.set(resume, 0);
    b.jump(next_round);

    b.switch_to(meeting);
    b.barrier(Ordered::All);
    let exited = b.load(word, exit_count)[0];
    b.barrier(Ordered::Shared);
    b.branch(b.eq(exited, threads), end, next_round);

    function.entry = start;
    demote_stranded(function);
    promote_variables(function);
    Ok(true)
}
