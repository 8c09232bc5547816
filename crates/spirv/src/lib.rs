//! The back end for Vulkan: lowers a kernel for a [`Profile`] and writes it as SPIR-V.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.

mod emit;
mod metal;
mod parse;
mod profile;
mod requirements;
mod shader;

pub use emit::{MatrixType, SURVEYED_SLOTS, layout_survey};
pub use metal::{MetalInput, respell_for_metal};
pub use profile::{FloatModes, Profile, uses_type};
pub use requirements::Requirements;
pub use shader::{BoundShader, Precision, translate_bound};

use anywarp_ir::*;
use anywarp_lower::*;
use anywarp_opt::*;

/// A compute shader whose entry point is `main`. It has no descriptors.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Shader {
    pub words: Vec<u32>,
    /// What its push constants hold, one word each.
    pub parameters: Vec<Parameter>,
    pub preamble: Preamble,
    /// Invocations in a workgroup.
    pub threads: u32,
    /// The size of the full subgroups that it must run in, if it matters.
    pub subgroup_size: Option<u32>,
    /// The bytes of [`Parameter::LocalMemory`] that each workgroup of a dispatch needs.
    pub local_bytes: u64,
    /// The same for [`Parameter::SharedMemory`].
    pub shared_bytes: u64,
    /// Whether it may wait for global memory to change.
    pub polls: bool,
}

/// `function` has been through [`specialize`].
pub fn translate(mut function: Function, profile: &Profile, exactness: Exactness) -> Result<Shader> {
    let (function, exact) = (&mut function, exactness == Exactness::Exact);
    let polls = analysis::polls(function, Space::Global)?;
    if profile.is_worth_tuning {
        run_passes!(function; unroll_loops(), clean_up());
        run_passes!(function; regroup_loads());
    }
    let subgroup_size = lower_warps(function, profile, exact)?;
    let has_large_locals = function.local_bytes > profile.max_local_bytes;
    let has_floats = function.instructions().any(|inst| inst.op.denormals().is_some());
    // A shader for any device computes its own zero, and spares its user a push constant.
    let needs_zero = has_floats && !profile.is_portable();
    let has_large_shared = function.shared_bytes > profile.max_shared_bytes;
    let reserved = usize::from(needs_zero)
        + usize::from(has_large_locals) * LOCAL_PARAMETERS
        + usize::from(has_large_shared) * SHARED_PARAMETERS;
    let capacity = profile.max_parameter_words.saturating_sub(reserved);
    let mut parameters = Vec::new();
    // The arguments themselves need the most room, since any that do not fit are read from memory.
    let preamble = precompute(function, &mut parameters, if profile.has_preamble { capacity / 3 } else { 0 });
    run_passes!(function; bind_constants(&mut parameters, capacity));
    let shared_bytes = if has_large_shared { move_shared_to_global(function, &mut parameters) } else { 0 };
    let zero = if needs_zero { OpaqueZero::Parameter(parameters.len() as u32) } else { OpaqueZero::Computed };
    parameters.extend(needs_zero.then_some(Parameter::ZERO));
    // A device's own sum has its own NaNs.
    let memory =
        if exact { MemorySupport { global_float_add: [None; 2], ..profile.memory } } else { profile.memory };
    run_passes!(function; legalize_memory(memory), unguard_locals());
    let local_bytes = if has_large_locals { move_locals_to_global(function, &mut parameters) } else { 0 };
    // A driver would only inline the routines, so they are for a shader that is stored.
    let options =
        FloatOptions { exactness, zero: has_floats.then_some(zero), allows_routines: profile.is_portable() };
    let floats = legalize_floats(function, &profile.floats, options)?;
    checkpoint(function, "legalize_floats")?;
    let body = finish_lowering(function, profile)?;
    let interface = emit::Interface {
        parameter_words: parameters.len(),
        subgroup_size,
        f32_denormals: Some(floats.request),
        may_contract: false,
        bindings: None,
    };
    Ok(Shader {
        words: emit::emit(function, &body, &floats.routines, profile, interface)?,
        parameters,
        preamble,
        threads: function.threads(),
        subgroup_size,
        local_bytes,
        shared_bytes,
        polls,
    })
}

fn finish_lowering(function: &mut Function, profile: &Profile) -> Result<analysis::Region> {
    if !profile.dot_products {
        run_passes!(function; expand_dots());
    }
    run_passes!(function; compact(), clean_up());
    if profile.is_worth_tuning {
        run_passes!(function; shape_wide_integers(), clean_up());
    }
    profile.check(function)?;
    finish_for_drivers(function)
}

/// Gives the size of the subgroups that the kernel then needs, if it matters.
fn lower_warps(function: &mut Function, profile: &Profile, exact: bool) -> Result<Option<u32>> {
    let has_stray_barriers = converge_barriers(function)?;
    checkpoint(function, "converge_barriers")?;
    let subgroup = choose_subgroup(function, profile, has_stray_barriers)?;
    if let Some(subgroup) = subgroup {
        // A unit sums floats in an order of its own.
        let units = profile.matrix_units.iter().copied().filter(|unit| !(exact && unit.product.is_float()));
        let needs_fences = profile.is_portable() && (has_stray_barriers || has_uneven_syncs(function)?);
        run_passes!(function; map_warps(subgroup, &units.collect::<Vec<_>>())?);
        if needs_fences {
            run_passes!(function; syncs_to_fences());
        }
    } else if function
        .workgroup
        .is_some_and(|size| size.iter().zip(profile.max_workgroup_size).any(|(&size, most)| size > most))
    {
        run_passes!(function; flatten_workgroup(1));
    }
    run_passes!(function; compact(), clean_up());
    Ok(subgroup.map(|subgroup| subgroup.size))
}

/// `None` if the kernel can run as it is, whatever the subgroups.
fn choose_subgroup(
    function: &mut Function,
    profile: &Profile,
    has_stray_barriers: bool,
) -> Result<Option<Subgroup>> {
    let subgroup = profile.subgroup_for(function.warp_width, function.threads());
    if !function.needs_warp() {
        let Some(host) = subgroup.as_ref().ok().filter(|_| has_stray_barriers) else { return Ok(None) };
        function.warp_width = host.size;
    }
    // NVIDIA's driver 580 does not always bring a subgroup together at the barrier that replaces
    // stray ones. Under masks its lanes never part.
    subgroup.map(|subgroup| {
        Some(Subgroup { reconverges: subgroup.reconverges && !has_stray_barriers, ..subgroup })
    })
}
