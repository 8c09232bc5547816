//! Helpers for anywarp's own tests.

pub mod asm;
pub mod coverage;
pub mod engine;
pub mod maxwell;
pub mod passes;
pub mod rdna;
pub mod readers;
pub mod scene;

pub use anywarp_vulkan::render;
pub use insta::assert_snapshot;

use anywarp_ir::{Denormals, Op, Type};
use anywarp_lower::{FloatSupport, MemorySupport, Quirks};
use anywarp_runtime::{Device, with_profile};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

/// Says that a check was left out. With `ANYWARP_NO_SKIPS` set, as in CI, that is a failure.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("ANYWARP_NO_SKIPS").is_none(), "a check would be skipped: {reason}");
    let line = format!("SKIPPED in {}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    // Not `eprintln!`, which the test harness hides. One write keeps other threads' text out of the line.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// A path under the repository's `tests` folder. Cargo runs a test in its package's folder.
pub fn fixture(path: &str) -> PathBuf {
    PathBuf::from("../../tests").join(path)
}

/// The entries of a folder of fixtures, in order.
pub fn fixtures(folder: &str) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        std::fs::read_dir(fixture(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    assert!(!entries.is_empty(), "{folder} is empty");
    entries
}

pub fn cpu() -> Device {
    Device::open("cpu").unwrap()
}

/// The best Vulkan device, or the one that `ANYWARP_TEST_VULKAN` names. Without one the caller's check is skipped.
pub fn vulkan() -> Option<Device> {
    static DEVICE: LazyLock<Result<Device, String>> =
        LazyLock::new(|| open_sound(&std::env::var("ANYWARP_TEST_VULKAN").unwrap_or("vulkan".to_owned())));
    DEVICE.clone().inspect_err(|reason| skip(reason)).ok()
}

/// [`vulkan`] with guarded launches.
pub fn guarded_vulkan() -> Option<Device> {
    vulkan().map(|_| Device::open("check:vulkan").unwrap())
}

/// Refuses a driver that fails the probe, since the tests need kernels with loops and with work across lanes.
fn open_sound(name: &str) -> Result<Device, String> {
    let device = Device::open(name).map_err(|error| error.to_string())?;
    device.on_notice(|_| {});
    let profile = anywarp_runtime::profile(&device).expect("a Vulkan device was named");
    if profile.truncates_loops || profile.subgroup_sizes.is_empty() {
        let info = device.info();
        return Err(format!("{} fails the probe: {}", info.description, info.remarks.join("; ")));
    }
    Ok(device)
}

/// The Vulkan device without its optional features, so that the fallbacks run. It keeps
/// 64-bit atomics, which have none.
pub fn plain_vulkan() -> Option<Device> {
    let device = with_profile(&vulkan()?, |profile| {
        (profile.maximal_reconvergence, profile.f16, profile.f64) = (false, None, None);
        (profile.memory, profile.max_parameter_words) = (MemorySupport::default(), 8);
        profile.floats.fixed_request = Some(Denormals::Flush);
        profile.floats.insert((Op::MulAdd, Type::F32), Quirks::ALL);
        for form @ (op, t) in FloatSupport::candidates() {
            let is_plain = |ty| !matches!(ty, Type::F16 | Type::F64);
            let is_missing = !is_plain(t) || !is_plain(op.result_type(t)) || matches!(op, Op::Special(_));
            let own = profile.floats.quirks(form);
            profile.floats.insert(
                form,
                if is_missing { Quirks::ALL } else { Quirks { f32_denormals: [true; 2], ..own } },
            );
        }
    });
    device.on_notice(|_| {});
    Some(device)
}

/// Only a model for a graph's schedule, with NVIDIA's matrix unit. Nothing can run on it.
pub fn like_a_gpu() -> Option<Device> {
    use anywarp_ir::MatrixElement::{F16, F32};
    let product = anywarp_ir::MatrixProduct::of_ptx(anywarp_ir::MatrixShape::M16N8K16, [F16, F16, F32])?;
    Some(with_profile(&vulkan()?, |profile| {
        (profile.is_worth_tuning, profile.matrix_units) =
            (true, vec![anywarp_lower::MatrixUnit { product, nan_bits: false }]);
    }))
}

/// The best Vulkan device, not yet open.
pub fn adapter() -> anywarp_ir::Result<anywarp_vulkan::Adapter> {
    let best = anywarp_vulkan::adapters()?.into_iter().min_by_key(|adapter| !adapter.is_hardware);
    best.ok_or_else(|| anywarp_ir::Error::unsupported("there is no Vulkan device"))
}

/// Lends the best Vulkan device as a renderer. Without one the check is skipped.
pub fn with_renderer(check: impl FnOnce(&mut render::Renderer)) {
    static RENDERER: LazyLock<anywarp_ir::Result<Mutex<render::Renderer>>> =
        LazyLock::new(|| render::Renderer::open(adapter()?).map(Mutex::new));
    if vulkan().is_none() {
        return;
    }
    match &*RENDERER {
        Ok(renderer) => check(&mut renderer.lock().unwrap_or_else(PoisonError::into_inner)),
        Err(error) => skip(&error.to_string()),
    }
}

/// The CPU engine and the Vulkan device.
pub fn devices() -> Vec<Device> {
    [Some(cpu()), vulkan()].into_iter().flatten().collect()
}

/// [`devices`] and [`plain_vulkan`], each with a name for messages.
pub fn all_devices() -> Vec<(&'static str, Device)> {
    let named = [("cpu", Some(cpu())), ("vulkan", vulkan()), ("plain vulkan", plain_vulkan())];
    named.into_iter().filter_map(|(name, device)| Some((name, device?))).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Checks modules with `spirv-val`, if it is installed.
pub struct Validator(bool);

impl Validator {
    pub fn find() -> Self {
        let exists = Command::new("spirv-val").arg("--version").output().is_ok();
        if !exists {
            skip("spirv-val is not installed");
        }
        Validator(exists)
    }

    pub fn check(&self, module: &[u32], name: &str) {
        if !self.0 {
            return;
        }
        let mut command = Command::new("spirv-val");
        let environment = if module[1] <= 0x1_0300 { "vulkan1.1" } else { "vulkan1.2" };
        command
            .args(["--target-env", environment])
            .args(needs_maintenance8(module).then_some("--allow-offset-texture-operand"))
            .arg("-")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(&bytes(module)).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

fn needs_maintenance8(module: &[u32]) -> bool {
    anywarp::Requirements::of(module, None).is_ok_and(|needs| needs.features.contains("maintenance8"))
}

/// A count that the environment variable `name` can raise for a longer run.
pub fn count_from(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |count| count.parse().unwrap())
}

/// The seeds of a random test: `ANYWARP_TEST_SEEDS` of them, from `ANYWARP_TEST_FIRST_SEED` on.
pub fn seeds(default_count: u64) -> std::ops::Range<u64> {
    let first = count_from("ANYWARP_TEST_FIRST_SEED", 0);
    first..first + count_from("ANYWARP_TEST_SEEDS", default_count)
}
