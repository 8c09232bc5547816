//! Recording some of a program's launches, and using a capture that holds its module.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::case::Case;
use crate::exec::exec;
use crate::{anywarp, finish};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use tempfile::TempDir;

/// The program launches `halve` twice, and then `between_levels`.
fn record(flags: &[&dyn AsRef<OsStr>]) -> (TempDir, Vec<String>, String) {
    let folder = tempfile::tempdir().unwrap();
    let outcome = finish(
        exec(&[&[&"--capture" as _, &folder.path() as _], flags].concat(), "hip/program").arg("textures"),
    );
    assert_eq!(outcome.status, Some(0), "{}", outcome.err);
    let mut names: Vec<String> = folder
        .path()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    (folder, names, outcome.err)
}

#[test]
fn a_filter_takes_kernels_by_name_and_their_launches_by_number() {
    assert_eq!(record(&[&"--capture-kernel", &"bet*level"]).1, ["0000-between_levels"]);
    assert_eq!(record(&[&"--capture-launches", &"0,2-"]).1, ["0000-halve", "0002-between_levels"]);
    assert_eq!(record(&[&"--capture-kernel", &"halve", &"--capture-launches", &"1-5"]).1, ["0001-halve"]);
    assert!(record(&[&"--capture-kernel", &"absent"]).2.contains("no launch was recorded"));
    anywarp(&[&"exec", &"--capture", &"x", &"--capture-launches", &"5-2", &"true"]).failed(2, "such as `3`");
}

#[test]
fn equal_files_are_stored_once_and_each_capture_stays_whole() {
    let (folder, names, _) = record(&[]);
    let module = |name: &String| folder.path().join(name).join("module.hsaco").metadata().unwrap().ino();
    assert!(names.iter().all(|name| module(name) == module(&names[0])));
    fs::remove_dir_all(folder.path().join(&names[0])).unwrap();

    let (capture, out) = (folder.path().join(&names[1]), folder.path().join("out"));
    assert!(anywarp(&[&"replay", &capture]).succeeded().starts_with("halve: median "));
    anywarp(&[&"replay", &capture, &"-o", &out]).succeeded();
    anywarp(&[&"diff", &capture]).succeeded();
    let result = capture.join("after/alloc-1.bin");
    assert_eq!(fs::read(out.join("alloc-1.bin")).unwrap(), fs::read(&result).unwrap());
    let changed: Vec<u8> = fs::read(&result).unwrap().into_iter().map(|byte| !byte).collect();
    fs::remove_file(&result).and_then(|()| fs::write(&result, changed)).unwrap();
    assert_eq!(anywarp(&[&"diff", &capture]).status, Some(4));

    fs::remove_file(capture.join("module.hsaco")).unwrap();
    anywarp(&[&"replay", &capture]).failed(1, "does not hold its module, so give MODULE KERNEL CAPTURE_DIR");
}

#[test]
fn a_job_beside_a_capture_is_its_module() {
    let case = Case::new("scan");
    anywarp(&[&"replay", &case.path(""), &"-o", &case.path("out/deep")]).succeeded();
    case.assert_replayed();
}
