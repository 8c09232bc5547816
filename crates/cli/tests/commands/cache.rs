//! The kernel cache, as separate processes meet it.

use crate::{command, finish};
use anywarp::DeviceKind;
use anywarp_testing::{fixture, vulkan};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Replays a case of the corpus on Vulkan, and checks its result.
fn replay(cache: &Path, case: &str, flags: &[&str], variables: &[(&str, &str)]) {
    let (case, out) = (fixture("corpus/sm86").join(case), tempfile::tempdir().unwrap());
    let mut replay =
        command(&[&"replay", &case.join("shader.json"), &"main", &case, &out.path(), &"--device", &"vulkan"]);
    finish(replay.args(flags).env("ANYWARP_CACHE_DIR", cache).envs(variables.iter().copied())).succeeded();
    assert!(
        fs::read(out.path().join("alloc-2.bin")).unwrap() == fs::read(case.join("expected.bin")).unwrap()
    );
}

/// Each with its inode, which changes whenever it is written.
fn kernels(cache: &Path) -> Vec<(PathBuf, u64)> {
    let shards = fs::read_dir(cache.join("kernels")).into_iter().flatten();
    let files = shards.flat_map(|shard| fs::read_dir(shard.unwrap().path()).unwrap()).map(Result::unwrap);
    let mut files: Vec<_> = files.map(|file| (file.path(), file.metadata().unwrap().ino())).collect();
    files.sort();
    files
}

#[test]
fn processes_share_a_kernel_by_its_code_options_and_device_and_mend_it() {
    let (Some(device), cache) = (vulkan(), tempfile::tempdir().unwrap()) else { return };
    let cache = cache.path();
    replay(cache, "scan", &[], &[]);
    let first = kernels(cache);
    assert_eq!(first.len(), 1);
    replay(cache, "scan", &[], &[]);
    assert_eq!(kernels(cache), first);

    let (path, whole) = (&first[0].0, fs::read(&first[0].0).unwrap());
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped, &whole[..whole.len() / 2]] {
        fs::write(path, damaged).unwrap();
        std::thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| replay(cache, "scan", &[], &[]))))
        });
        assert!(fs::read(path).unwrap() == whole && kernels(cache).len() == 1);
    }

    replay(cache, "scan", &["--exact"], &[]);
    replay(cache, "bitonic", &[], &[]);
    assert_eq!(kernels(cache).len(), 3);

    // Lavapipe is another device at each width.
    if device.info().kind == DeviceKind::SoftwareVulkan {
        let other = if device.info().subgroup_sizes == [4] { "256" } else { "128" };
        replay(cache, "scan", &[], &[("LP_NATIVE_VECTOR_WIDTH", other)]);
        assert_eq!(kernels(cache).len(), 4);
    }
}

#[test]
fn a_cache_that_is_off_or_cannot_be_written_only_costs_time() {
    let (Some(_), folder) = (vulkan(), tempfile::tempdir().unwrap()) else { return };
    replay(folder.path(), "scan", &[], &[("ANYWARP_CACHE_MIB", "0")]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let file = folder.path().join("not a folder");
    fs::write(&file, "").unwrap();
    replay(&file, "scan", &[], &[]);
}
