//! Fat binaries, and the messages for files that cannot run.

use anywarp::{ErrorKind, Module};
use anywarp_testing::bytes;

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

/// The body starts on line 5.
pub fn kernel_with(body: &str) -> String {
    format!("{HEADER}.entry k() {{\n{body}\n}}")
}

#[track_caller]
fn is_refused(file: impl AsRef<[u8]>, kind: ErrorKind, parts: &[&str]) {
    let error =
        Module::from_ptx(file.as_ref()).and_then(|module| module.inspect("k")).expect_err("it was taken");
    assert!(error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)), "{error:?}");
}

#[test]
fn a_mistake_has_its_line_and_column() {
    for (body, place, cause) in [
        ("  .reg .u32 x\n  mov.u32 x, 1;", "line 6, column 3", "`;`"),
        (".reg .u32 x; mov.u32 x, 1 + ;", "line 5, column 29", "`;`"),
        ("\tbra nowhere;", "line 5, column 2", "no label"),
        (".reg .u16 x; add.u32 x, x, x;", "line 5, column 14", "register"),
        (".reg .u32 x; mul.u32 x, x, x;", "line 5, column 14", "`.lo`"),
    ] {
        is_refused(kernel_with(body), ErrorKind::Malformed, &[place, cause]);
    }
}

#[test]
fn what_is_not_supported_is_named() {
    for (body, cause) in [
        ("wgmma.fence.sync.aligned;", "compile for sm_89"),
        (".reg .u32 x; mov.u32 x, %cluster_ctarank;", "Hopper"),
        (".reg .u32 x; add.u32.sideways x, x, x;", "`.sideways`"),
        (".reg .u32 x; vadd.u32.u32.u32 x.h1, x, x, x;", "disagree"),
        ("bar.arrive 1, 64;", "barrier"),
    ] {
        is_refused(kernel_with(body), ErrorKind::Unsupported, &["line 5", cause]);
    }
    let call = format!("{HEADER}.extern .func absent();\n.entry k() {{ call absent; }}");
    is_refused(call, ErrorKind::Unsupported, &["defines `absent`"]);
    is_refused(HEADER.replace("64", "32"), ErrorKind::Unsupported, &[".address_size 64"]);
}

#[test]
fn past_a_limit_comes_a_refusal() {
    is_refused(kernel_with(&"{".repeat(100_000)), ErrorKind::Limit, &["100"]);
    is_refused(
        kernel_with(&format!(".reg .u32 x; mov.u32 x, {}", "(".repeat(100_000))),
        ErrorKind::Limit,
        &["100"],
    );
    is_refused(kernel_with(".local .b8 large[1000000000];"), ErrorKind::Limit, &["bytes"]);
    is_refused(kernel_with(&" ".repeat(64 << 20)), ErrorKind::Limit, &["at most"]);
}

/// Each file is its kind, its generation, its flags and its contents as they are stored and as they were.
fn fat_binary(files: &[(u32, u32, u32, &[u8], usize)]) -> Vec<u8> {
    let stored = |&(kind, generation, flags, payload, length): &(u32, u32, u32, &[u8], usize)| {
        let (size, packed) = (payload.len() as u32, if flags == 0 { 0 } else { payload.len() as u32 });
        let header = [
            kind | 0x101 << 16,
            64,
            size,
            0,
            packed,
            0,
            0,
            generation,
            0,
            0,
            flags,
            0,
            0,
            0,
            length as u32,
            0,
        ];
        [bytes(&header), payload.to_vec()].concat()
    };
    let all: Vec<u8> = files.iter().flat_map(stored).collect();
    [bytes(&[0xba55_ed50, 0x10_0001, all.len() as u32, 0]), all].concat()
}

#[test]
fn a_fat_binary_gives_the_latest_ptx_that_is_supported() {
    const LZ4: u32 = 0x2000;
    let [old, wanted, new] = ["old", "wanted", "new"].map(|name| format!("{HEADER}.entry {name}() {{}}"));
    // A block of LZ4 may be one run of literal bytes.
    let packed = [&[0xf0, wanted.len() as u8 - 15], wanted.as_bytes()].concat();
    let machine_code = (2, 86, 0, &b"\x7fELF"[..], 0);
    let files = [
        machine_code,
        (1, 52, 0, old.as_bytes(), 0),
        (1, 80, LZ4, &packed, wanted.len()),
        (1, 90, 0, new.as_bytes(), 0),
    ];
    let whole = fat_binary(&files);
    assert_eq!(Module::from_ptx(&whole).unwrap().kernel_names(), ["wanted"]);
    is_refused(&whole[..whole.len() - 9], ErrorKind::Malformed, &["cut short"]);
    is_refused(
        fat_binary(&[machine_code]),
        ErrorKind::Unsupported,
        &["only machine code", "build it with PTX"],
    );
}
