//! Tests what a Vulkan device claims, against the evaluator, and remembers the answer on disk.

mod floats;
mod matrices;

use crate::cache::{BUILD, CacheEntry};
use crate::gpu_kernel::GpuKernel;
use anywarp_ir::*;
use anywarp_lower::{Exactness, FloatSupport};
use anywarp_spirv::{MatrixType, Profile, Shader};
use anywarp_vulkan::{Buffer, Gpu};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub fn profile(gpu: &Arc<Gpu>) -> Result<Profile> {
    let claimed = gpu.claimed_profile();
    let entry = CacheEntry::new(
        "probes",
        &[BUILD, &gpu.adapter.identity, &format!("{claimed:?}")].map(str::as_bytes),
    );
    CacheEntry::get_or_make(entry, || measure(gpu, claimed))
}

fn measure(gpu: &Arc<Gpu>, claimed: Profile) -> Result<Profile> {
    let mut profile = claimed.clone();
    profile.truncates_loops = !counts_far(gpu, &claimed)?;
    let [with_barriers, without] = [true, false]
        .map(|subgroup_barriers| working_sizes(gpu, &Profile { subgroup_barriers, ..claimed.clone() }));
    let (with_barriers, without) = (with_barriers?, without?);
    profile.subgroup_barriers = with_barriers.len() >= without.len();
    profile.subgroup_sizes = if profile.subgroup_barriers { with_barriers } else { without };
    // A driver that gets its own lanes wrong is not asked to compile more than it must: one crashes on wide floats.
    let is_sound = !profile.subgroup_sizes.is_empty() || claimed.subgroup_sizes.is_empty();
    profile.floats =
        floats::measure(gpu, &claimed, |ty| is_sound || matches!(ty, Type::Bool | Type::I32 | Type::F32))?;
    for (sum, ty) in profile.memory.global_float_add.iter_mut().zip([Type::F32, Type::F64]) {
        if sum.take().is_some() && is_sound {
            *sum = floats::atomic_denormals(gpu, &claimed, ty)?;
        }
    }
    profile.dot_products = claimed.dot_products && dots_work(gpu, &claimed)?;
    profile.matrix_units = matrices::working_units(gpu, &profile);
    Ok(profile)
}

/// What a user should know of the difference between a device's claims and its probe.
pub fn remarks(gpu: &Gpu, found: &Profile) -> Vec<String> {
    let claimed = gpu.claimed_profile();
    let failed = claimed.subgroup_sizes.iter().filter(|size| !found.subgroup_sizes.contains(size));
    let mut remarks: Vec<String> = failed
        .map(|size| format!("subgroups of {size} lanes gave wrong results, and are not used"))
        .collect();
    if found.subgroup_sizes.is_empty() {
        remarks.push("kernels that work across lanes are refused".to_owned());
    }
    if found.truncates_loops {
        remarks.push("the driver ends long loops early, so kernels with loops are refused".to_owned());
    }
    let is_used = |[a, _, c]: &[MatrixType; 3]| {
        let mut products = found.matrix_units.iter().map(|unit| unit.product);
        products.any(|product| (product.a.element, product.c.element) == (a.element, c.element))
    };
    let unused = gpu.claimed_products().into_iter().filter(|types| !is_used(types));
    let unused: BTreeSet<String> =
        unused.map(|[a, _, c]| format!("{} into {}", a.element, c.element)).collect();
    if !unused.is_empty() {
        remarks.push(format!(
            "matrix units that failed the probe, and are not used: {}",
            Vec::from_iter(unused).join(", ")
        ));
    }
    let is_emulated = |&form: &Form| found.floats.quirks(form).values && !claimed.floats.quirks(form).values;
    let family = |(op, t): Form| match op {
        Op::Special(function) => function.to_string(),
        _ => format!("{t} {}", op.to_string().split('.').next().unwrap_or_default()),
    };
    let emulated: BTreeSet<String> =
        FloatSupport::candidates().into_iter().filter(is_emulated).map(family).collect();
    if !emulated.is_empty() {
        remarks
            .push(format!("not shown to be exact, and so emulated: {}", Vec::from_iter(emulated).join(", ")));
    }
    remarks
}

/// Runs a kernel whose one argument is the address of `memory`, and gives what it leaves there.
fn run(
    gpu: &Arc<Gpu>,
    profile: &Profile,
    function: Function,
    groups: u32,
    memory: Vec<u8>,
) -> Result<Vec<u8>> {
    run_shader(gpu, anywarp_spirv::translate(function, profile, Exactness::FastDenormals)?, groups, memory)
}

fn run_shader(gpu: &Arc<Gpu>, shader: Shader, groups: u32, mut memory: Vec<u8>) -> Result<Vec<u8>> {
    let buffer = Buffer::new(gpu, memory.len() as u64)?;
    let whole = 0..memory.len() as u64;
    buffer.write(std::slice::from_ref(&whole), &memory)?;
    GpuKernel::new(gpu, shader)?.run(&Dispatch {
        grid: [groups, 1, 1],
        banks: &[buffer.address().to_le_bytes().to_vec()],
        deadline: Some(Instant::now() + TIME_LIMIT),
        absent_shared_bytes: 0,
    })?;
    buffer.read(std::slice::from_ref(&whole), &mut memory)?;
    Ok(memory)
}

fn working_sizes(gpu: &Arc<Gpu>, profile: &Profile) -> Result<Vec<u32>> {
    let works = |&size: &u32| {
        lanes_work(gpu, &Profile { subgroup_sizes: vec![size], ..profile.clone() }, size)
            .map(|works| works.then_some(size))
    };
    profile.subgroup_sizes.iter().filter_map(|size| works(size).transpose()).collect()
}

fn lanes_work(gpu: &Arc<Gpu>, profile: &Profile, size: u32) -> Result<bool> {
    let mask = Type::lane_mask(size);
    let widen = if mask == Type::I64 { "or %ballot, 0:i64" } else { "pack %ballot, 0:i32" };
    let function = text::parse(
        &include_str!("lanes.ir")
            .replace("WIDTH", &size.to_string())
            .replace("MASK", mask.name())
            .replace("WIDEN", widen),
    )?
    .kernel;
    let mut input = vec![0; 16 * function.threads() as usize];
    fastrand::Rng::with_seed(size.into()).fill(&mut input);
    Ok(evaluate(&function, 1, input.clone())? == run(gpu, profile, function, 1, input)?)
}

/// What [`run`] should give.
fn evaluate(function: &Function, groups: u32, input: Vec<u8>) -> Result<Vec<u8>> {
    let mut memory = eval::Memory::default();
    let banks = [memory.allocate(input).to_le_bytes().to_vec()];
    eval::run(function, &Dispatch::new([groups, 1, 1], &banks), &mut memory)?;
    Ok(memory.into_contents().concat())
}

fn dots_work(gpu: &Arc<Gpu>, profile: &Profile) -> Result<bool> {
    let table =
        eval::FormTable::new(Signs::all().map(|signs| (Op::Dot(signs), Type::I32)).collect(), 1024, 0);
    let function = table.function(Nans::Unspecified);
    let expected = evaluate(&function, table.groups(), table.memory())?;
    Ok(run(gpu, profile, function, table.groups(), table.memory())? == expected)
}

fn counts_far(gpu: &Arc<Gpu>, profile: &Profile) -> Result<bool> {
    const TRIPS: u32 = 200_000;
    let expected = (0..TRIPS).fold(0u32, |state, trip| state.wrapping_mul(5) ^ trip);
    Ok(run(gpu, profile, text::parse(include_str!("long_loop.ir"))?.kernel, 1, TRIPS.to_le_bytes().to_vec())?
        == expected.to_le_bytes())
}
