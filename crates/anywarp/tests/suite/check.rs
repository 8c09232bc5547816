//! The `check` device, on planted bugs and on sound kernels.

use anywarp::FindingKind::{self, *};
use anywarp::{Buffer, Capture, Device, ErrorKind, Finding, Launch, Module, Result};
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{fixture, fixtures};
use std::sync::mpsc::{Receiver, channel};

fn checking() -> (Device, Receiver<Finding>) {
    let (device, (sender, findings)) = (Device::open("check").unwrap(), channel());
    device.on_finding(move |finding| _ = sender.send(finding.clone()));
    (device, findings)
}

fn kinds(findings: &[Finding]) -> Vec<FindingKind> {
    let mut kinds: Vec<FindingKind> = findings.iter().map(|finding| finding.kind).collect();
    kinds.dedup();
    kinds
}

fn compiled() -> [Module; 2] {
    ["check/bugs.hsaco", "check/bugs.spv"].map(|path| Module::load(fixture(path)).unwrap())
}

fn launch(device: &Device, module: &Module, name: &str, data: &Buffer) -> Result<()> {
    module
        .kernel(device, name)?
        .launch(&Launch::new([2, 1, 1], [128, 1, 1]).args(data.address().to_le_bytes()))
}

fn findings_in(module: &Module, name: &str) -> Vec<Finding> {
    let (device, findings) = checking();
    launch(&device, module, name, &device.alloc(4096).unwrap()).unwrap();
    findings.try_iter().collect()
}

fn findings_in_sass(body: &[Word], threads: usize) -> Vec<Finding> {
    let (device, findings) = checking();
    crate::records::run_with(&device, body, &vec![Vec::new(); threads], |launch, _| launch).unwrap();
    findings.try_iter().collect()
}

#[test]
fn compiled_kernels_have_the_bug_that_their_names_say() {
    for module in compiled() {
        for name in module.kernel_names() {
            let findings = match name {
                "follow" => continue,
                name => findings_in(&module, name),
            };
            let expected: &[FindingKind] = match name.rsplit('_').next().unwrap() {
                "sound" => &[],
                // One warp also gets there before the other has written.
                "race" if name == "shared_race" && kinds(&findings).len() == 2 => &[Race, Uninitialised],
                "race" => &[Race],
                "uninitialised" => &[Uninitialised],
                _ => &[Barrier],
            };
            assert_eq!(kinds(&findings), expected, "{name}: {findings:#?}");
        }
    }
}

#[test]
fn a_report_has_the_instructions_and_the_threads() {
    for (module, [store, load]) in
        compiled().iter().zip([["ds_store_b32", "ds_load_b32"], ["OpStore", "OpLoad"]])
    {
        let race = findings_in(module, "shared_race").remove(0);
        let [writer, reader] = &race.witnesses[..] else { panic!("{race}") };
        assert_eq!((&*writer.action, &*reader.action), ("writes", "reads"));
        assert_eq!((writer.workgroup, writer.thread[0] + reader.thread[0]), (reader.workgroup, 127));
        assert!(race.to_string().contains(store) && race.to_string().contains(load), "{race}");

        let bytes = findings_in(module, "bytes_race").remove(0);
        let mut threads: Vec<_> =
            bytes.witnesses.iter().map(|one| (one.workgroup[0], one.thread[0])).collect();
        threads.sort();
        assert!(threads == [(0, 127), (1, 0)] && bytes.summary.contains("offset 127 of"), "{bytes}");

        let barrier = findings_in(module, "early_barrier").remove(0);
        assert_eq!(barrier.summary, "barrier that only 64 of 128 threads reach");
        assert_eq!((barrier.witnesses[1].thread, &*barrier.witnesses[1].action), ([64, 0, 0], "has exited"));
        assert_eq!(findings_in(module, "local_uninitialised")[0].witnesses[0].thread, [5, 0, 0]);
    }
}

#[test]
fn a_site_is_reported_once() {
    let ((device, findings), [module, _]) = (checking(), compiled());
    (0..3).for_each(|_| launch(&device, &module, "bytes_race", &device.alloc(4096).unwrap()).unwrap());
    assert_eq!(findings.try_iter().count(), 1);
}

/// Gives `follow` the address of memory that is unwritten, then written, then freed.
fn follow(module: &Module, run: impl Fn(&Device, &Buffer) -> Result<()>) {
    let (device, findings) = checking();
    let (data, target) = (device.alloc(8192).unwrap(), device.alloc_unwritten(512).unwrap());
    data.write(0, &target.address().to_le_bytes()).unwrap();
    target.write(0, &[1; 512]).unwrap();
    run(&device, &data).unwrap();
    assert_eq!(findings.try_iter().count(), 0, "{module:?}");

    let unwritten = device.alloc_unwritten(512).unwrap();
    unwritten.write(1, &[1; 511]).unwrap();
    data.write(0, &unwritten.address().to_le_bytes()).unwrap();
    run(&device, &data).unwrap();
    assert_eq!(kinds(&findings.try_iter().collect::<Vec<_>>()), [Uninitialised], "{module:?}");

    data.write(0, &target.address().to_le_bytes()).unwrap();
    drop(target);
    let _others: Vec<Buffer> = (0..8).map(|_| device.alloc(512).unwrap()).collect();
    assert_eq!(run(&device, &data).unwrap_err().kind(), ErrorKind::Fault);
    let freed = findings.try_recv().unwrap();
    assert!(freed.kind == UseAfterFree && freed.summary.contains("(512 bytes)"), "{freed}");
}

#[test]
fn unwritten_and_freed_allocations_are_found() {
    for module in compiled() {
        follow(&module, |device, data| launch(device, &module, "follow", data));
    }
    let module = crate::records::module(&[ldg(B32, RESULT, 0)]);
    follow(&module, |device, data| {
        module.kernel(device, "main")?.launch(&Launch::new([1; 3], [1; 3]).args(data.address().to_le_bytes()))
    });
}

/// Each thread writes its own word of shared memory, and then reads that of thread `own ^ partner`.
fn exchange(between: &[Word], partner: u32) -> Vec<Word> {
    [&[mad(0, THREAD, 4, RZ), sts(B32, 0, THREAD)], between, &[xor(1, 0, 4 * partner), lds(B32, RESULT, 1)]]
        .concat()
}

#[test]
fn sass_is_ordered_by_barriers_and_within_a_warp() {
    assert_eq!(kinds(&findings_in_sass(&exchange(&[], 31), 64)), []);
    assert_eq!(kinds(&findings_in_sass(&exchange(&[bar()], 32), 64)), []);
    let race = findings_in_sass(&exchange(&[], 32), 64);
    assert_eq!(kinds(&race), [Race]);
    assert!(["`STS", "`LDS"].iter().all(|name| race[0].to_string().contains(name)), "{}", race[0]);
    assert_eq!(kinds(&findings_in_sass(&exchange(&[bar()], 64), 64)), [Uninitialised]);
    // Lanes that write one word in one instruction have no order.
    assert_eq!(kinds(&findings_in_sass(&[sts(B32, RZ, THREAD)], 2)), [Race]);
}

#[test]
fn lanes_on_different_paths_have_no_order_until_they_meet() {
    let first_writes = [isetp(0, 1, THREAD, 1), bssy(0, 5), bra(3).unless(0), sts(B32, RZ, THREAD), bra(2)];
    let other = |word| [&first_writes[..], &[word, bsync(0), lds(B32, RESULT, RZ)]].concat();
    assert_eq!(kinds(&findings_in_sass(&other(mov(RESULT + 1, 1)), 2)), []);
    assert_eq!(kinds(&findings_in_sass(&other(sts(B32, RZ, THREAD)), 2)), [Race]);
}

#[test]
fn threads_at_different_barriers_are_found() {
    let findings = findings_in_sass(&[isetp(0, 1, THREAD, 32), bra(3).when(0), bar(), bra(2), bar()], 96);
    assert_eq!(kinds(&findings), [Barrier]);
    assert!(findings[0].witnesses.iter().all(|one| one.instruction.as_ref().unwrap().starts_with("BAR")));
}

#[test]
fn the_corpus_has_only_its_two_harmless_races_and_keeps_its_results() {
    let others = ["corpus/hip/kernels.hsaco", "corpus/opencl/kernels.spv"]
        .map(|path| Module::load(fixture(path)).unwrap());
    let (mut found, mut from_others) = (Vec::new(), 0);
    for case in fixtures("corpus/sm86") {
        let (name, (device, findings)) = (case.file_name().unwrap().to_str().unwrap().to_owned(), checking());
        let kernel = Module::load(case.join("shader.json")).unwrap().kernel(&device, "main").unwrap();
        let replay = Capture::open(&case).unwrap().replay(&kernel, 0).unwrap();
        assert_eq!(crate::cases::difference(&case, &replay.allocations[&2]), None, "{name}");
        for module in others.iter().filter(|module| module.kernel_names().contains(&&*name)) {
            crate::cases::run_timed_kernel(&device, module, &name);
            from_others += 1;
        }
        for finding in findings.try_iter() {
            assert!(finding.summary.ends_with("compare-and-swap loop"), "{name}: {finding}");
            found.push(name.clone());
        }
    }
    assert_eq!((found, from_others), (vec!["global_atomics".to_owned(), "shared_atomics".to_owned()], 23));
}
