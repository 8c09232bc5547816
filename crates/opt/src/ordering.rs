//! Drops memory ordering that the kernel cannot observe.
//!
//! Compilers mark every writable access coherent, and a coherent load misses the first cache. A
//! guest's barrier orders all memory, and on a host that costs more than one for shared memory.

use anywarp_ir::analysis::{Cfg, polls};
use anywarp_ir::*;

pub fn relax_accesses(function: &mut Function) -> Result<()> {
    let uses = function.use_counts();
    let communicates = function.instructions().any(|inst| {
        matches!(inst.op, Op::Fence(Scope::Device) | Op::SoloFence(Scope::Device))
            || (inst.op.is_atomic() && inst.op.space() == Some(Space::Global)
                || matches!(inst.op, Op::ImageAtomic(_)))
                && uses[inst.results[0]] > 0
    });
    let keeps_global = communicates || polls(function, Space::Global)?;
    let keeps_shared = polls(function, Space::Shared)?;
    for block in Cfg::reachable(function) {
        for &inst in &function.blocks[block].insts {
            if let Op::Load(access) | Op::Store(access) = &mut function.insts[inst].op {
                let keeps = access.space == Space::Global && keeps_global
                    || access.space == Space::Shared && keeps_shared;
                if access.order == Order::Coherent && !keeps {
                    access.order = Order::Plain;
                }
            }
        }
    }
    Ok(())
}

/// Lets a barrier order only shared memory if no global access can be outstanding when it is reached.
pub fn relax_barriers(function: &mut Function) {
    let (cfg, uses) = (Cfg::new(function), function.use_counts());
    let is_barrier = |function: &Function, inst: Inst| matches!(function.insts[inst].op, Op::Barrier(_));
    let mut outstanding = SecondaryMap::<Block, bool>::new();
    let mut needed = Vec::new();
    let mut pending = cfg.order.clone();
    while let Some(block) = pending.pop() {
        let mut is_outstanding = outstanding[block];
        for run in function.blocks[block].insts.split_inclusive(|&inst| is_barrier(function, inst)) {
            is_outstanding |= leaves_access_open(function, &uses, run);
            if let Some(&barrier) = run.last().filter(|&&inst| is_barrier(function, inst)) {
                needed.extend(std::mem::take(&mut is_outstanding).then_some(barrier));
            }
        }
        pending.extend(
            function
                .successors(block)
                .filter(|&next| is_outstanding && !std::mem::replace(&mut outstanding[next], true)),
        );
    }
    needed.sort();
    for inst in cfg
        .order
        .iter()
        .flat_map(|&block| &function.blocks[block].insts)
        .filter(|inst| needed.binary_search(inst).is_err())
    {
        if let Op::Barrier(memory) = &mut function.insts[*inst].op {
            *memory = Ordered::Shared;
        }
    }
}

/// A load is over by the end of a run of instructions if its value goes nowhere but into shared memory there.
fn leaves_access_open(function: &Function, uses: &SecondaryMap<Value, u32>, run: &[Inst]) -> bool {
    let mut spent_uses = rustc_hash::FxHashMap::<Value, u32>::default();
    run.iter().rev().map(|&inst| &function.insts[inst]).any(|inst| {
        let is_spent =
            inst.results.iter().all(|result| spent_uses.get(result).copied().unwrap_or(0) == uses[*result]);
        if inst.op.writes(Space::Shared) || is_spent && !inst.op.has_side_effect() {
            inst.uses().for_each(|value| *spent_uses.entry(value).or_default() += 1);
        }
        match inst.op {
            Op::Load(access) => access.space == Space::Global && access.order != Order::ReadOnly && !is_spent,
            op => op.writes(Space::Global) || op.image_access().is_some(),
        }
    })
}
