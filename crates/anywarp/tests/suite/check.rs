//! The `check` device, on planted bugs and on sound kernels.

use anywarp::FindingKind::{self, *};
use anywarp::{Buffer, Capture, Device, ErrorKind, Finding, Launch, Module, Result, Severity};
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{count_from, fixture, fixtures};
use std::collections::HashMap;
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
    for (module, [store, load, place]) in compiled().iter().zip([
        ["ds_store_b32", "ds_load_b32", "0x1fc"],
        ["OpStore", "OpLoad", "offset 508 of `tile` (512 bytes)"],
    ]) {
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
        let unwritten = findings_in(module, "shared_uninitialised").remove(0);
        assert_eq!(unwritten.summary, format!("read of uninitialised shared memory at {place}"));
    }
}

#[test]
fn a_store_that_may_be_atomic_is_only_noted() {
    let [module, _] = compiled();
    assert_eq!(findings_in(&module, "store_race")[0].severity, Severity::Note);
    assert_eq!(findings_in(&module, "global_race")[0].severity, Severity::Error);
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
    let partial: Vec<Finding> = findings.try_iter().collect();
    assert_eq!(kinds(&partial), [Uninitialised], "{module:?}");
    assert_eq!(partial[0].severity, Severity::Note, "{}", partial[0]);

    let unwritten = device.alloc_unwritten(512).unwrap();
    data.write(0, &unwritten.address().to_le_bytes()).unwrap();
    run(&device, &data).unwrap();
    let whole = findings.try_recv().unwrap();
    assert_eq!((whole.kind, whole.severity), (Uninitialised, Severity::Error), "{whole}");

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
fn unoptimised_code_with_narrow_locals_is_sound() {
    let (case, (device, findings)) = (fixture("random/rdna3/seed-0003"), checking());
    let module = Module::load(case.join("O0-wave32.hsaco")).unwrap();
    module.replay(&device, "program", &Capture::open(&case).unwrap(), 0).unwrap();
    assert_eq!(kinds(&findings.try_iter().collect::<Vec<_>>()), []);
}

/// In straight code, two threads' accesses to a byte race if one writes and no barrier lies between them,
/// unless they are two instructions of one warp.
#[test]
fn random_accesses_race_exactly_if_the_definition_says_so() {
    const THREADS: u32 = 64;
    let mut verdicts = [0; 2];
    for seed in 0..count_from("ANYWARP_TEST_SEEDS", 400) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (is_shared, stride) = (rng.bool(), 4 << rng.u32(..2));
        // The record's inputs are not used, so they are not loaded.
        let (mut body, mut has_race) = (vec![mov(RESULT, 0)], false);
        // For each byte since the last barrier: the instruction, the thread, and whether it writes.
        let mut accesses = HashMap::<u32, Vec<(u32, u32, bool)>>::new();
        for step in 0..rng.u32(2..7) {
            if rng.u32(..4) == 0 {
                body.push(bar());
                accesses.clear();
            }
            let ((width, bytes), writes) =
                (rng.choice([(U8, 1), (U16, 2), (B32, 4)]).unwrap(), rng.u32(..3) == 0);
            let (partner, kept) =
                (rng.choice([0, 0, 0, 5, 32]).unwrap(), rng.choice([63, 63, 63, 63, 63, 62, 31]).unwrap());
            let start = 256 * rng.u32(..2) + bytes * rng.u32(..4 / bytes);
            // In global memory, it is a word of a thread's record.
            let (stride, start) = if is_shared { (stride, start) } else { (64, 8 + start % 256) };
            body.extend([
                xor(0, THREAD, partner),
                and(0, 0, kept),
                mad(0, 0, stride, RZ),
                add_immediate(0, 0, start as i32),
            ]);
            body.extend(match (is_shared, writes) {
                (true, true) => vec![sts(width, 0, THREAD)],
                (true, false) => vec![lds(width, 4, 0)],
                (false, _) => {
                    let access = if writes { stg(width, 0, THREAD) } else { ldg(width, 4, 0) };
                    vec![mov_constant(2, 0, 0), add(0, 0, 2), mov_constant(1, 0, 4), access]
                }
            });
            body.extend((!writes).then(|| add(RESULT, RESULT, 4)));
            for (thread, byte) in (0..THREADS).flat_map(|thread| (0..bytes).map(move |byte| (thread, byte))) {
                let earlier =
                    accesses.entry(((thread ^ partner) & kept) * stride + start + byte).or_default();
                has_race |= earlier.iter().any(|&(other_step, other, wrote)| {
                    other != thread && (writes || wrote) && (other / 32 != thread / 32 || other_step == step)
                });
                earlier.push((step, thread, writes));
            }
        }
        let findings = findings_in_sass(&body, THREADS as usize);
        assert_eq!(kinds(&findings).contains(&Race), has_race, "seed {seed}: {findings:#?}");
        verdicts[usize::from(has_race)] += 1;
    }
    assert!(!verdicts.contains(&0));
}

#[test]
fn the_corpus_has_no_finding_and_keeps_its_results() {
    let others = ["corpus/hip/kernels.hsaco", "corpus/opencl/kernels.spv"]
        .map(|path| Module::load(fixture(path)).unwrap());
    let mut from_others = 0;
    for case in fixtures("corpus/sm86") {
        let (name, (device, findings)) = (case.file_name().unwrap().to_str().unwrap().to_owned(), checking());
        let kernel = Module::load(case.join("shader.json")).unwrap().kernel(&device, "main").unwrap();
        let replay = Capture::open(&case).unwrap().replay(&kernel, 0).unwrap();
        assert_eq!(crate::cases::difference(&case, &replay.allocations[&2]), None, "{name}");
        for module in others.iter().filter(|module| module.kernel_names().contains(&&*name)) {
            crate::cases::run_timed_kernel(&device, module, &name);
            from_others += 1;
        }
        assert_eq!(findings.try_iter().next().map(|finding| finding.to_string()), None, "{name}");
    }
    assert_eq!(from_others, 23);
}
