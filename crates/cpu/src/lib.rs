//! The CPU engine: exact, checked, and in need of nothing installed.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! A kernel starts in an interpreter. It is predicated, so that a *batch* of up to 256 lanes shares one program
//! counter, and then lowered to steps. A step is a loop over the batch that the compiler vectorises. A workgroup's
//! batches take turns at barriers, and workgroups are spread over the cores. A kernel that has enough work is then
//! compiled to `native` code. See `docs/cpu.md`.

mod access;
mod addressing;
mod alu;
mod batch;
mod denormals;
mod file;
mod fused;
mod halves;
mod heap;
mod lanes;
mod lower;
#[cfg_attr(not(target_arch = "x86_64"), path = "native_absent.rs")]
mod native;
mod program;
mod reservation;
mod schedule;
mod tier;
mod vectors;
mod warp;
mod watch;

pub use heap::{Buffer, Heap};
pub use program::Program;
#[cfg(target_os = "linux")]
pub use reservation::{Pages, Reservation};
pub use tier::Tier;
pub use vectors::InstructionSet;

use anywarp_ir::analysis::polls;
use anywarp_ir::*;
use anywarp_lower::*;
use anywarp_opt::*;
use file::{MAX_ROWS, ROW, Rows};
use std::sync::LazyLock;
use tier::{Promotion, Source};

const MIN_BATCH: u32 = 2 * ROW as u32;
const MAX_BATCH: u32 = (MAX_ROWS * ROW) as u32;

static FLOATS: LazyLock<FloatSupport> = LazyLock::new(|| {
    let mut support = FloatSupport::default();
    support.fixed_request = Some(Denormals::Keep);
    let divisions = [Type::F32, Type::F64].into_iter().flat_map(|t| [(Op::FDiv, t), (Op::Sqrt, t)]);
    let forms = FloatSupport::candidates().into_iter().chain(divisions);
    for form @ (op, _) in forms.filter(|&(op, t)| alu::primitive(op, t).is_some()) {
        let denormal_operands = op != op.keeping_denormals();
        // The special functions are plain divisions and roots, which flush only if the processor does.
        let f32_denormals = [matches!(op, Op::Special(_)); 2];
        support.insert(form, Quirks { values: false, f32_denormals, denormal_operands, nan_bits: true });
    }
    support
});

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub set: InstructionSet,
    pub tier: Tier,
    /// The most that [`Dispatch::absent_shared_bytes`] may be.
    pub optional_shared_bytes: u32,
}

impl Options {
    /// Those that the environment's variables choose.
    pub fn chosen() -> Result<Options> {
        Ok(Options { set: InstructionSet::chosen()?, tier: Tier::chosen()?, optional_shared_bytes: 0 })
    }
}

/// The passes that both tiers run, for `width` lanes that share a program counter.
fn legalize(function: &mut Function, width: u32) -> Result<()> {
    run_passes!(function; flatten_workgroup(width), clean_up());
    legalize_floats(function, &FLOATS, Exactness::Exact.into())?;
    run_passes!(function; clean_up());
    Ok(())
}

/// `function` has been through [`specialize`].
pub fn compile(
    mut function: Function,
    Options { set, tier, optional_shared_bytes }: Options,
) -> Result<Program> {
    let function = &mut function;
    let (threads, workgroup) = (function.threads(), function.workgroup.unwrap_or([1; 3]));
    // A warp that waits for another must be able to let it run, so each is a batch of its own.
    let takes_turns = polls(function, Space::Global)? || polls(function, Space::Shared)?;
    let narrowest = function.warp_width.max(MIN_BATCH);
    let width = if takes_turns {
        narrowest
    } else {
        threads.div_ceil(threads.div_ceil(MAX_BATCH)).next_multiple_of(narrowest)
    };
    let shared_bytes = function.shared_bytes;
    let may_compile = tier == Tier::Native || tier == Tier::Adaptive && set.has_native_code();
    let original = may_compile.then(|| function.clone());
    run_passes!(function; converge_barriers()?, expand_cross_lane(true), expand_dots());
    let sure_shared_bytes = shared_bytes.saturating_sub(optional_shared_bytes);
    let all_shared_bytes = function.shared_bytes;
    let source = |function| Source { function, set, takes_turns, sure_shared_bytes, all_shared_bytes };
    let promotion = match original.map(source) {
        Some(source) if tier == Tier::Native => Promotion::at_once(source)?,
        Some(source) => Promotion::when_it_pays(source, function.instructions().count()),
        None => Promotion::never(),
    };
    legalize(function, width)?;
    run_passes!(function; predicate(Scope::Workgroup, threads)?, clean_up());
    let body = structure(function)?;
    let (steps, start, storage) = lower::lower(function, &body, Rows::of_width(width), set)?;
    Ok(Program {
        steps,
        start,
        storage,
        width,
        batches: function.threads() / width,
        takes_turns,
        workgroup,
        warp_width: function.warp_width,
        shared_bytes,
        all_shared_bytes,
        forgives_shared_loads: function.convention.forgives_shared_loads,
        local_bytes: function.local_bytes,
        nans: function.nans,
        optional_shared_bytes,
        promotion,
    })
}

/// Names the vector instructions in use, and the number of threads.
pub fn description() -> String {
    let instructions =
        InstructionSet::chosen().map_or_else(|error| error.message, |set| set.name().to_owned());
    format!("CPU engine ({instructions}, {} threads)", *schedule::THREADS)
}
