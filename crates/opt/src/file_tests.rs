//! Runs each pass on its file in `tests/passes/opt`.

use crate::*;
use anywarp_ir::*;
use anywarp_testing::passes::{THREADS, check_passes};

fn run(pass: &str, module: &mut Module) {
    let kernel = &mut module.kernel;
    let shape = Shape::new(kernel.workgroup.unwrap());
    let local_bytes = kernel.local_bytes;
    match pass {
        "allow_partial_groups" => partial_groups::allow_partial_groups(kernel).unwrap(),
        "drop_denormal_tests" => denormal_tests::drop_denormal_tests(kernel),
        "drop_idle_padding" => workgroup::drop_idle_padding(kernel, 3),
        "drop_needless_saturation" => saturation::drop_needless_saturation(kernel),
        "eliminate_common_subexpressions" => _ = cse::eliminate_common_subexpressions(kernel),
        "flatten_calls" => {
            kernel.convention.allow_traps();
            *module = calls::flatten_calls(module.clone(), false).unwrap().into();
        }
        "flatten_workgroup" => flatten_workgroup(kernel, THREADS),
        "fold" => _ = fold::fold(kernel),
        "fold_hidden_arguments" => hidden_arguments::fold_hidden_arguments(kernel, &shape, 0),
        "fold_uniform" => fold_uniform(kernel).unwrap(),
        "forward_lanes" => lane_reads::forward_lanes(kernel),
        "inline_calls" => calls::inline_calls(module),
        "isolate_doomed_lanes" => {
            kernel.convention.allow_traps();
            isolate::isolate_doomed_lanes(module).unwrap();
        }
        "lower_halts" => traps::lower_halts(kernel),
        "lower_traps" => {
            kernel.convention.allow_traps();
            lower_traps(kernel).unwrap();
        }
        "merge_blocks" => _ = merge_blocks::merge_blocks(kernel),
        "merge_copied_branches" => copied_branches::merge_copied_branches(kernel),
        "narrow_addresses" => narrow_addresses::narrow_addresses(kernel),
        "narrow_values" => {
            narrow_addresses::narrow_values(kernel);
            clean_up::clean_up(kernel);
        }
        "order_exchanges" => exchange::order_exchanges(kernel),
        "pair_params" => recover_types::pair_params(kernel),
        "promote_indirect_calls" => calls::promote_indirect_calls(module),
        "promote_locals" => promote_locals(kernel, local_bytes),
        "promote_variables" => promote_variables(kernel),
        "promote_variables_in_memory" => locals::promote_variables_in_memory(kernel),
        "prove_alignment" => alignment::prove_alignment(kernel),
        "prune_signatures" => calls::prune_signatures(module),
        "recover_atomics" => idioms::recover_atomics(kernel),
        "recover_functions" => idioms::recover_functions(kernel),
        "relax_accesses" => relax_accesses(kernel).unwrap(),
        "relax_barriers" => ordering::relax_barriers(kernel),
        "remove_dead_code" => dead_code::remove_dead_code(kernel),
        "remove_trivial" => _ = params::remove_trivial(kernel),
        "remove_unreachable_functions" => calls::remove_unreachable_functions(module),
        "reread_shuffled" => uniform::reread_shuffled(kernel).unwrap(),
        "resolve_generic_accesses" => generic::resolve_generic_accesses(kernel),
        "retype" => recover_types::retype(kernel),
        "structure" => _ = structure(kernel).unwrap(),
        "thread_exits" => thread_exits::thread_exits(kernel).unwrap(),
        "trap_overruns" => trap_overruns(kernel, Space::Local, local_bytes, TrapReason::Guest),
        "unmask" => unmask::unmask(kernel).unwrap(),
        _ => panic!("no pass is named {pass}"),
    }
}

#[test]
fn each_pass_does_its_job_and_keeps_the_result() {
    check_passes("opt", |pass, module, _| run(pass, module));
}
