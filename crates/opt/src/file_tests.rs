//! Runs each pass by itself on the file of its name in `tests/passes`.
//!
//! The kernel must leave the same memory on the evaluator afterwards. The file's comments say what its text then `; has:` and
//! `; lacks:`, and `; counts: 2 mul` says how often. [`PROLOGUE`] is put at the start of each kernel.

use crate::*;
use anywarp_ir::*;
use std::path::Path;

/// Gives each thread a `%word` at a `%place` of its own.
const PROLOGUE: &str = "entry:
  %base_low: i32, %base_high: i32 = load.constant.b64.readonly 0:i64
  %base: i64 = pack %base_low, %base_high
  %thread: i32 = local_index
  %offset: i32 = shl %thread, 2:i32
  %wide_offset: i64 = pack %offset, 0:i32
  %place: i64 = add %base, %wide_offset
  %word: i32 = load.global.b32 %place";
const THREADS: u32 = 8;

fn run(pass: &str, module: &mut Module) {
    let kernel = &mut module.kernel;
    let shape = Shape::new(kernel.workgroup.unwrap());
    let local_bytes = kernel.local_bytes;
    match pass {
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
        "order_exchanges" => exchange::order_exchanges(kernel),
        "pair_params" => recover_types::pair_params(kernel),
        "promote_indirect_calls" => calls::promote_indirect_calls(module),
        "promote_locals" => promote_locals(kernel, local_bytes),
        "promote_variables" => promote_variables(kernel),
        "promote_variables_in_memory" => locals::promote_variables_in_memory(kernel),
        "prove_alignment" => alignment::prove_alignment(kernel, &shape),
        "prune_signatures" => calls::prune_signatures(module),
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

/// The bank holds the address of the words, and then the size of the workgroup.
fn evaluate(module: &Module) -> Vec<u8> {
    let mut memory = eval::Memory::default();
    let words = (0..THREADS).flat_map(|thread| (3 * thread + 1).to_le_bytes());
    let address = memory.allocate(words.collect());
    let banks = [[address, THREADS.into()].map(u64::to_le_bytes).concat()];
    eval::run_module(module, &Dispatch::new([1; 3], &banks), &mut memory).unwrap();
    memory.into_contents().remove(0)
}

/// The directives of `source` that `text` does not meet.
fn unmet<'a>(source: &'a str, text: &str) -> Vec<&'a str> {
    let is_met = |line: &str| match line.split_once(": ") {
        Some(("; has", part)) => text.contains(part),
        Some(("; lacks", part)) => !text.contains(part),
        Some(("; counts", rest)) => {
            let (count, part) = rest.split_once(' ').unwrap();
            text.matches(part).count() == count.parse().unwrap()
        }
        _ => true,
    };
    source.lines().filter(|line| !is_met(line)).collect()
}

#[test]
fn each_pass_does_its_job_and_keeps_the_result() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/passes");
    let mut failures = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let pass = path.file_stem().unwrap().to_str().unwrap();
        let source = std::fs::read_to_string(&path).unwrap();
        let parsed = text::parse(&source.replacen("entry:", PROLOGUE, 1));
        let original = parsed.unwrap_or_else(|error| panic!("{pass}: {error}"));
        assert!(!unmet(&source, &original.to_string()).is_empty(), "{pass} has nothing to do");

        let mut module = original.clone();
        run(pass, &mut module);
        verify_module(&module).unwrap_or_else(|error| panic!("{pass}: {error}"));
        assert_eq!(evaluate(&module), evaluate(&original), "{pass}:\n{module}");

        module
            .all_mut()
            .filter(|function| function.variables.is_empty())
            .for_each(dead_code::remove_dead_code);
        let unmet = unmet(&source, &module.to_string());
        if !unmet.is_empty() {
            failures.push(format!("{pass} fails {unmet:?}:\n{module}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
