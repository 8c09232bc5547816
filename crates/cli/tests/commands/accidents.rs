//! Endless input, slips of the hand, a full disk, signals and a lost GPU.
#![cfg(target_os = "linux")]

use crate::case::Case;
use crate::{anywarp, command, finish};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const REPLAY: [&str; 6] = ["replay", "shader.json", "main", ".", "out", "0"];

fn with_old_results() -> Case {
    let case = Case::new("saxpy");
    std::fs::create_dir(case.path("out")).unwrap();
    case.write("out/alloc-0.bin", "old");
    case
}

fn files_in_out(case: &Case) -> usize {
    case.path("out").read_dir().unwrap().count()
}

#[test]
fn a_huge_file_is_refused_unread() {
    for (name, cause) in [
        ("code.bin", "more than 67108992 bytes"),
        ("manifest.txt", "more than 1073741824 bytes"),
        ("args.bin", "more than 65536 bytes"),
        ("alloc-1.bin", "holds 1099511627776 bytes, not 8192"),
    ] {
        let case = Case::new("saxpy");
        std::fs::File::options().write(true).open(case.path(name)).unwrap().set_len(1 << 40).unwrap();
        case.replay(&[]).failed(1, cause);
    }
    anywarp(&[&"jobs", &"/dev/zero", &"/dev/null"]).failed(1, "more than 67108864 bytes");
}

#[test]
fn a_file_too_large_for_its_format_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    // Reading one would take more memory than the command is given.
    let refuse = |name: &str, start: &[u8], arguments: &str, cause: &str| {
        let mut file = std::fs::File::create(folder.path().join(name)).unwrap();
        file.write_all(start).and_then(|()| file.set_len(1 << 30)).unwrap();
        let mut limited = Command::new("sh");
        limited.args([
            "-c",
            &format!(r#"ulimit -d 400000; exec "$0" {arguments}"#),
            env!("CARGO_BIN_EXE_anywarp"),
        ]);
        finish(limited.current_dir(folder.path()).env("ANYWARP_DEVICE", "cpu")).failed(1, cause);
    };
    refuse("big.spv", &0x0723_0203u32.to_le_bytes(), "inspect big.spv", "more than 268435456 bytes");
    let job = r#"{"key": "k", "stage": "cs", "arch": "sm86", "code": "big.bin"}"#;
    std::fs::write(folder.path().join("k.json"), job).unwrap();
    refuse("big.bin", &[], "inspect k.json", "more than 67108992 bytes");
    std::fs::write(folder.path().join("g.graph"), "input x: f32[?]\noutput y = x").unwrap();
    let header = b"\x93NUMPY\x01\x00\x3a\x00{'descr': '<f4', 'fortran_order': False, 'shape': (4,), }\n";
    refuse("big.npy", header, "graph g.graph --input x=big.npy --output y=y.npy", "more than 84 bytes");
}

#[test]
fn a_mistyped_record_is_refused_and_an_unknown_one_noted() {
    for typed in ["pointr 1800", "Pointer 1800", "ptr 1800"] {
        let case = Case::new("saxpy");
        case.edit("manifest.txt", "pointer 1800", typed);
        case.refused(&[], 1, "did you mean `pointer`?");
    }
    let case = Case::new("saxpy");
    case.edit("manifest.txt", "args", "recorded yesterday\nargs");
    assert!(case.replay(&[&"0"]).err.contains("the unknown record `recorded` is ignored"));
    case.assert_replayed();
}

#[test]
fn a_disk_that_fills_leaves_the_old_results() {
    let case = with_old_results();
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"ulimit -f 4; exec "$@" --device cpu"#, "sh", env!("CARGO_BIN_EXE_anywarp")])
        .args(REPLAY);
    finish(limited.current_dir(case.path(""))).failed(1, "cannot write out/alloc-0.bin: File too large");
    assert_eq!((files_in_out(&case), case.read("out/alloc-0.bin")), (1, b"old".to_vec()));

    std::os::unix::fs::symlink("/dev/full", case.path("out/alloc-2.bin")).unwrap();
    finish(command(&[]).args(REPLAY).current_dir(case.path(""))).failed(1, "No space left on device");
    assert_eq!((files_in_out(&case), case.read("out/alloc-0.bin")), (2, b"old".to_vec()));
}

#[test]
fn a_signal_amid_the_writes_leaves_the_old_results() {
    [libc::SIGINT, libc::SIGHUP, libc::SIGTERM].into_iter().for_each(interrupt_the_writes);
}

fn interrupt_the_writes(signal: i32) {
    // The last result goes to a pipe that nothing reads, so the command waits with the other two unfinished.
    let case = with_old_results();
    assert!(Command::new("mkfifo").arg(case.path("out/alloc-2.bin")).status().unwrap().success());
    let child = command(&[]).args(REPLAY).current_dir(case.path("")).stderr(Stdio::piped()).spawn().unwrap();
    let start = Instant::now();
    while files_in_out(&case) < 4 && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(signal));
    assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted"));
    assert_eq!((files_in_out(&case), case.read("out/alloc-0.bin")), (2, b"old".to_vec()));
}

#[test]
fn a_link_stays_and_its_target_is_replaced() {
    let case = with_old_results();
    std::os::unix::fs::symlink("../elsewhere", case.path("out/alloc-2.bin")).unwrap();
    case.write("elsewhere", "old");
    finish(command(&[]).args(REPLAY).current_dir(case.path(""))).succeeded();
    assert!(case.path("out/alloc-2.bin").is_symlink() && case.read("elsewhere").len() == 8192);
}

#[test]
fn a_gpu_that_is_lost_at_any_point_leaves_the_old_results() {
    let (Some(_device), case) = (anywarp_testing::vulkan(), with_old_results()) else { return };
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let loader = maps.split_whitespace().find(|word| word.contains("/libvulkan.so")).unwrap();
    let stand_in = Path::new(env!("CARGO_BIN_EXE_anywarp")).with_file_name("examples/liblosing_vulkan.so");
    std::os::unix::fs::symlink(stand_in, case.path("libvulkan.so.1")).unwrap();
    let search =
        format!("{}:{}", case.path("").display(), std::env::var("LD_LIBRARY_PATH").unwrap_or_default());
    let replay = |waits: u32| {
        let mut command = command(&[]);
        command
            .args(REPLAY)
            .current_dir(case.path(""))
            .env("LD_LIBRARY_PATH", &search)
            .env("REAL_LOADER", loader);
        finish(command.env("ANYWARP_DEVICE", "vulkan").env("GOOD_WAITS", waits.to_string()))
    };
    for waits in 0..100 {
        let outcome = replay(waits);
        if waits > 0 && outcome.status == Some(0) {
            return;
        }
        outcome.failed(1, "DEVICE_LOST");
        assert_eq!((files_in_out(&case), case.read("out/alloc-0.bin")), (1, b"old".to_vec()));
    }
    panic!("the replay never got to its end");
}
