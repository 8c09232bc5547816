//! Drops memory ordering that the kernel cannot observe.
//!
//! Compilers mark every writable access coherent, and a coherent load misses the first cache.

use crate::analysis::{Cfg, polls};
use crate::*;

pub fn relax_ordering(function: &mut Function) -> Result<()> {
    let uses = function.use_counts();
    let communicates = function.instructions().any(|inst| {
        inst.op == Op::Fence(Scope::Device)
            || inst.op.is_atomic() && inst.op.space() == Some(Space::Global) && uses[inst.results[0]] > 0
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
