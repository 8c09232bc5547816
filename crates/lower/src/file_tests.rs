//! Runs each pass on its file in `tests/passes/lower`.

use crate::guard_table::*;
use crate::*;
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use anywarp_testing::passes::{Setting, THREADS, check_passes};

/// The evaluator has no parameters, so they become constants. Any address among them is that of `buffer`.
fn supply(kernel: &mut Function, setting: &mut Setting, parameters: &[Parameter], buffer: Vec<u8>) {
    supply_computed(kernel, setting, parameters, buffer, &[]);
}

fn supply_computed(
    kernel: &mut Function,
    setting: &mut Setting,
    parameters: &[Parameter],
    buffer: Vec<u8>,
    computed: &[u64],
) {
    let address = setting.memory.allocate(buffer);
    let word = |parameter| match parameter {
        Parameter::Constant(offset) => {
            u32::from_le_bytes(*setting.banks[0][offset as usize..].first_chunk().unwrap())
        }
        Parameter::FirstGroup(_) => 0,
        Parameter::Groups(_) => 1,
        Parameter::Computed { step, is_high } => {
            (computed[step as usize] >> (32 * u32::from(is_high))) as u32
        }
        Parameter::BankTable { is_high }
        | Parameter::LocalMemory { is_high }
        | Parameter::SharedMemory { is_high } => (address >> (32 * u32::from(is_high))) as u32,
    };
    rewrite_values(kernel, |b, inst| {
        let Op::Parameter(index) = inst.op else { return None };
        Some(b.word(word(parameters[index as usize])))
    });
}

fn move_to_global(
    kernel: &mut Function,
    setting: &mut Setting,
    pass: fn(&mut Function, &mut Vec<Parameter>) -> u64,
) {
    let mut parameters = Vec::new();
    let bytes = pass(kernel, &mut parameters);
    supply(kernel, setting, &parameters, vec![0; bytes as usize]);
}

/// A table in which only the threads' words are allocated.
fn supply_guard_table(setting: &mut Setting) {
    let leaf = TABLE_BYTES.next_multiple_of(LEAF_ENTRY_BYTES);
    let index = |shift: u32| (setting.address >> shift) as u32 % (1 << INDEX_BITS);
    let mut table = vec![0; (leaf + LEAF_BYTES) as usize];
    let mut put =
        |offset: u32, value: u64| table[offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
    put(DIRECTORY + index(PAGE_BITS + INDEX_BITS) * DIRECTORY_ENTRY_BYTES, leaf.into());
    let entry = leaf + index(PAGE_BITS) * LEAF_ENTRY_BYTES;
    put(entry, setting.address);
    put(entry + 8, 4 * u64::from(THREADS));

    setting.banks.resize(GUARD_TABLE.bank as usize + 1, Vec::new());
    let bank = &mut setting.banks[GUARD_TABLE.bank as usize];
    bank.resize(GUARD_TABLE.offset as usize, 0);
    bank.extend(setting.memory.allocate(table).to_le_bytes());
}

fn map_to_subgroups(kernel: &mut Function, size: u32) {
    let host = Subgroup { size, reconverges: true, max_repeated: u32::MAX, max_shared_bytes: 0 };
    map_warps(kernel, host, &[]).unwrap();
}

fn run(pass: &str, module: &mut Module, setting: &mut Setting) {
    let kernel = &mut module.kernel;
    match pass {
        "bind_constants" => {
            let mut parameters = Vec::new();
            bind_constants(kernel, &mut parameters, 8);
            supply(kernel, setting, &parameters, bank_table(&setting.banks));
        }
        "converge_barriers" => _ = converge_barriers(kernel).unwrap(),
        "expand_cross_lane" => expand_cross_lane(kernel, false),
        "expand_dots" => expand_dots(kernel),
        "guard_accesses" => {
            guard_accesses(kernel).unwrap();
            supply_guard_table(setting);
        }
        "hide_byte_swaps" => byte_swaps::hide_byte_swaps(kernel),
        "hide_half_round_trips" => half_round_trips::hide_half_round_trips(kernel),
        "legalize_floats" => {
            _ = legalize_floats(kernel, &FloatSupport::lacking(|_| true), FloatOptions::default()).unwrap();
        }
        "legalize_memory" => legalize_memory(kernel, MemorySupport::default()),
        "lower_products" => lower_products(kernel, &[]).unwrap(),
        "lower_unaligned" => unaligned::lower_unaligned(kernel),
        "move_locals_to_global" => move_to_global(kernel, setting, move_locals_to_global),
        "move_shared_to_global" => move_to_global(kernel, setting, move_shared_to_global),
        "precompute" => {
            let mut parameters = Vec::new();
            let computed =
                precompute(kernel, &mut parameters, 8).evaluate(&Dispatch::new([1; 3], &setting.banks));
            supply_computed(kernel, setting, &parameters, Vec::new(), &computed);
        }
        "regroup_loads" => {
            (kernel.convention.pointers, kernel.convention.alignments) = (vec![0], vec![4]);
            regroup_loads(kernel);
        }
        "shape_wide_integers" => shape_wide_integers(kernel),
        "unroll_loops" => unroll_loops(kernel),
        "predicate" => predicate(kernel, Scope::Warp, THREADS).unwrap(),
        "simplify_staying" => {
            simplify_staying(kernel).unwrap();
            anywarp_opt::clean_up(kernel);
        }
        "share_subgroup" => map_to_subgroups(kernel, 16),
        "stack_lanes" => map_to_subgroups(kernel, 4),
        "syncs_to_fences" => syncs_to_fences(kernel),
        "unguard_locals" => unguard_locals(kernel),
        _ => panic!("no pass is named {pass}"),
    }
}

#[test]
fn each_pass_does_its_job_and_keeps_the_result() {
    check_passes("lower", run);
}
