//! The order in which the passes run.

use crate::alignment::prove_alignment;
use crate::calls::*;
use crate::checkpoint::{checkpoint, run_on_module};
use crate::copied_branches::merge_copied_branches;
use crate::dead_code::remove_dead_code;
use crate::denormal_tests::drop_denormal_tests;
use crate::exchange::order_exchanges;
use crate::generic::resolve_generic_accesses;
use crate::hidden_arguments::{fold_hidden_arguments, fold_textures, read_banks_directly};
use crate::idioms::{recover_atomics, recover_functions};
use crate::isolate::isolate_doomed_lanes;
use crate::lane_reads::forward_lanes;
use crate::locals::{promote_locals, promote_variables_in_memory, remove_void_stores};
use crate::narrow_addresses::{narrow_addresses, narrow_values};
use crate::ordering::{relax_accesses, relax_barriers};
use crate::partial_groups::allow_partial_groups;
use crate::recover_types::{pair_params, retype};
use crate::rewrite::remove_ops;
use crate::saturation::drop_needless_saturation;
use crate::thread_exits::thread_exits;
use crate::traps::{lower_halts, lower_traps};
use crate::uniform::{fold_uniform, reread_shuffled};
use crate::unmask::unmask;
use crate::workgroup::{drop_idle_padding, flatten_workgroup};
use crate::{clean_up, compact, promote_variables, run_passes, trap_overruns};
use anywarp_ir::*;

/// Inlines, and undoes the vendor compiler's lowering. Needs no launch and no device.
pub fn optimize(module: impl Into<Module>) -> Result<Module> {
    let mut module = module.into();
    let keeps_alarms = module.kernel.convention.keeps_alarms;
    for function in module.all_mut() {
        if !keeps_alarms {
            remove_ops(function, |op| matches!(op, Op::Alarm(_)));
        }
        run_passes!(function; promote_variables(), remove_dead_code(), resolve_generic_accesses());
        if function.convention.has_variables_in_memory {
            run_passes!(function; narrow_addresses(), remove_dead_code(), narrow_values());
        }
        run_passes!(function; compact(), clean_up());
    }
    if module.has_op(Op::is_call) {
        inline(&mut module)?;
    }
    remove_unreachable_functions(&mut module);
    let kernel = &mut module.kernel;
    run_passes!(kernel; lower_halts());
    if !kernel.convention.hidden_arguments.is_empty() {
        run_passes!(kernel; read_banks_directly(), clean_up());
    }
    if kernel.convention.has_variables_in_memory && kernel.local_bytes > 0 {
        run_passes!(kernel; promote_variables_in_memory());
    }
    if checks_stack(&module) || module.has_op(|op| matches!(op, Op::Trap(_))) {
        module.kernel.convention.allow_traps();
    }
    module.share_header();
    for function in module.all_mut() {
        // Masks hide what `recover` looks for, and the first one depends on the workgroup.
        if function.convention.masks_lanes {
            run_passes!(function; merge_copied_branches());
        } else {
            recover(function)?;
        }
        run_passes!(function; compact());
    }
    Ok(module)
}

fn inline(module: &mut Module) -> Result<()> {
    run_on_module(module, "promote_indirect_calls", promote_indirect_calls)?;
    remove_unreachable_functions(module);
    run_on_module(module, "prune_signatures", prune_signatures)?;
    run_on_module(module, "inline_calls", inline_calls)?;
    remove_unreachable_functions(module);
    for function in module.all_mut() {
        run_passes!(function; clean_up());
    }
    run_on_module(module, "prune_signatures", prune_signatures)
}

fn recover(function: &mut Function) -> Result<()> {
    run_passes!(function; thread_exits()?, pair_params(), clean_up(), retype(), clean_up());
    run_passes!(function; recover_atomics(), recover_functions(), drop_denormal_tests(), drop_needless_saturation(), clean_up());
    Ok(())
}

/// The stack of calls lies after the guest's local memory, and no stray access may reach it.
fn checks_stack(module: &Module) -> bool {
    module.kernel.convention.has_unbounded_stack || !module.functions.is_empty()
}

/// Fixes the workgroup's size and shared memory, turns calls into jumps, and makes explicit the ordering that the kernel
/// relies on. After this, [`Function::needs_warp`] is final.
pub fn specialize(mut module: Module, shape: &Shape) -> Result<Function> {
    let own_shared_bytes = module.kernel.shared_bytes;
    module.kernel.workgroup = Some(shape.workgroup);
    module.kernel.shared_bytes = own_shared_bytes.saturating_add(shape.extra_shared_bytes);
    module.kernel.convention.alignments = shape.alignments.clone();
    module.share_header();
    verify(&module.kernel)?;
    let threads = module.kernel.threads();
    if shape.has_partial_groups {
        run_passes!(&mut module.kernel; allow_partial_groups()?);
    }
    for function in module.all_mut() {
        fold_shape(function, shape, own_shared_bytes)?;
    }
    let mut calls_together = module.kernel.convention.masks_lanes;
    if module.kernel.convention.masks_lanes {
        forward_spills(&mut module)?;
        calls_together = !isolate_doomed_lanes(&mut module)?;
        unmask_module(&mut module, shape, own_shared_bytes)?;
    }
    // Folding may have removed calls, or made their targets known.
    promote_indirect_calls(&mut module);
    remove_unreachable_functions(&mut module);

    let checks_stack = checks_stack(&module);
    for function in module.all_mut() {
        run_passes!(function; prove_alignment());
        if checks_stack {
            let bytes = function.local_bytes;
            run_passes!(function; remove_void_stores(), trap_overruns(Space::Local, bytes, TrapReason::StackOverflow));
        }
    }
    let has_calls = !module.functions.is_empty();
    // That pass structures, which would nest the dispatcher before `converge_barriers` adds its own.
    for function in module.all_mut().filter(|_| has_calls) {
        run_passes!(function; fold_uniform()?, clean_up());
    }
    let mut kernel = flatten_calls(module, calls_together)?;
    checkpoint(&kernel, "flatten_calls")?;
    run_passes!(&mut kernel; lower_halts(), lower_traps()?);
    run_passes!(&mut kernel; relax_accesses()?);
    if !has_calls {
        run_passes!(&mut kernel; fold_uniform()?);
    }
    order_memory(&mut kernel, threads)?;
    Ok(kernel)
}

fn fold_shape(function: &mut Function, shape: &Shape, own_shared_bytes: u32) -> Result<()> {
    let width = function.warp_width;
    if function.convention.masks_lanes && !function.threads().is_multiple_of(width) {
        run_passes!(function; flatten_workgroup(width));
    }
    run_passes!(function; fold_hidden_arguments(shape, own_shared_bytes), clean_up());
    if !shape.textures.is_empty() {
        run_passes!(function; fold_textures(shape), clean_up());
    }
    Ok(())
}

fn forward_spills(module: &mut Module) -> Result<()> {
    for function in module.all_mut() {
        run_passes!(function; forward_lanes());
        let bytes = function.local_bytes;
        if function.is_kernel() && bytes > 0 {
            run_passes!(function; clean_up(), promote_locals(bytes), clean_up());
        }
    }
    Ok(())
}

fn unmask_module(module: &mut Module, shape: &Shape, own_shared_bytes: u32) -> Result<()> {
    // A masked write keeps the register's old value alive across calls, and a live result keeps its mask.
    let rounds = if module.functions.is_empty() { 1 } else { 2 };
    for _ in 0..rounds {
        for function in module.all_mut() {
            run_passes!(function; unmask()?);
        }
        run_on_module(module, "prune_signatures", prune_signatures)?;
    }
    for function in module.all_mut() {
        run_passes!(function; read_banks_directly(), fold_hidden_arguments(shape, own_shared_bytes), recover()?);
    }
    Ok(())
}

/// `threads` does not count those that pad the last warp.
fn order_memory(kernel: &mut Function, threads: u32) -> Result<()> {
    run_passes!(kernel; clean_up());
    // Kernels that use subgroups were often written for hardware that keeps one in order.
    if !kernel.convention.has_independent_lanes || kernel.needs_warp() {
        run_passes!(kernel; order_exchanges(), reread_shuffled()?);
    }
    run_passes!(kernel; relax_barriers(), drop_idle_padding(threads), compact());
    Ok(())
}
