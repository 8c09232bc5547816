//! When a kernel becomes native code, and what it must still do then.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use anywarp_cpu::{Heap, InstructionSet, Options, Program, Tier, compile};
use anywarp_ir::*;
use anywarp_testing::{skip, words};
use std::sync::Arc;
use std::time::{Duration, Instant};

const THREADS: u32 = 64;
const WORD: Access = Access::new(Space::Global, Size::B4, Order::Plain);
const FLAG: Access = Access::new(Space::Global, Size::B4, Order::Coherent);

/// The instruction sets that have native code.
fn sets() -> Vec<InstructionSet> {
    let sets: Vec<_> = InstructionSet::available().into_iter().filter(|set| set.has_native_code()).collect();
    if sets.is_empty() {
        skip("native code needs AVX2");
    }
    sets
}

/// `body` gets the thread's number in the grid, and the address of its word.
fn program(set: InstructionSet, tier: Tier, body: impl FnOnce(&Builder, Value, Value)) -> Program {
    let mut function = Function::new("kernel", 32);
    function.workgroup = Some([THREADS, 1, 1]);
    let entry = function.entry;
    let b = &Builder::new(&mut function, entry);
    let buffer = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
    let thread = b.add(b.mul(b.group_id(Axis::X), THREADS), b.local_index());
    body(b, thread, b.add(buffer, b.zero_extend(b.shl(thread, 2))));
    b.terminate(Terminator::Exit);
    compile(function, Options { set, tier, optional_shared_bytes: 0 }).unwrap()
}

/// Gives each thread's word, which starts as 0.
fn launch(program: &Program, groups: u32, limit: Duration) -> Result<Vec<u32>> {
    let (heap, mut bytes) = (Arc::new(Heap::default()), vec![0; (4 * groups * THREADS) as usize]);
    let buffer = heap.allocate(bytes.len() as u64, "words".into())?;
    buffer.write(0, &bytes);
    let banks = [buffer.address().to_le_bytes().to_vec()];
    program.run(
        &heap,
        &Dispatch { deadline: Some(Instant::now() + limit), ..Dispatch::new([groups, 1, 1], &banks) },
    )?;
    buffer.read(0, &mut bytes);
    Ok(words(&bytes))
}

/// Each thread adds up the numbers below `trips`, and its own.
fn summing(set: InstructionSet, tier: Tier, trips: u32) -> Program {
    program(set, tier, |b, thread, place| {
        let step = |[number, sum]: [Value; 2]| [b.add(number, 1), b.add(sum, number)];
        let [_, sum] = b.repeat_while([b.word(0), thread], |[number, _]| b.ult(number, trips), step);
        b.store(WORD, place, b.add(sum, b.load(WORD, place)[0]));
    })
}

/// A workgroup that ran twice would add its sum twice.
fn assert_sums(program: &Program, groups: u32, trips: u32) {
    let total = (0..trips).fold(0, u32::wrapping_add);
    let expected: Vec<u32> = (0..groups * THREADS).map(|thread| thread.wrapping_add(total)).collect();
    assert_eq!(launch(program, groups, Duration::from_secs(600)).unwrap(), expected);
}

#[test]
fn a_kernel_is_compiled_once_its_launches_add_up() {
    for set in sets() {
        let program = summing(set, Tier::Adaptive, 100);
        assert_sums(&program, 2, 100);
        assert!(!program.is_native());
        (0..1000).for_each(|_| assert_sums(&program, 2, 100));
        assert!(program.is_native());
    }
}

#[test]
fn a_large_launch_changes_tier_as_it_runs() {
    for set in sets() {
        // In the second, the first workgroup is still running at the change.
        for (groups, trips) in [(5000, 100), (5, 100_000)] {
            let program = summing(set, Tier::Adaptive, trips);
            assert_sums(&program, groups, trips);
            assert!(program.is_native());
        }
    }
}

#[test]
fn a_timeout_ends_native_code() {
    for (set, has_barrier) in sets().into_iter().flat_map(|set| [(set, false), (set, true)]) {
        let endless = program(set, Tier::Native, |b, _, place| {
            let step = |[number]: [Value; 1]| {
                has_barrier.then(|| b.barrier(Ordered::All));
                b.store(WORD, place, number);
                [b.add(number, 2)]
            };
            b.repeat_while([b.word(0)], |[number]| b.ne(number, 1), step);
        });
        assert_eq!(launch(&endless, 3, Duration::from_millis(20)).unwrap_err().kind, ErrorKind::Timeout);
    }
}

/// Each warp waits for the next, which for every second one is in a workgroup that has yet to start.
#[test]
fn a_native_warp_can_wait_for_a_later_one() {
    const GROUPS: u32 = 6;
    let warps = GROUPS * THREADS / 32;
    for set in sets() {
        let chain = program(set, Tier::Native, |b, thread, place| {
            let wait = || {
                let read = |_| [b.load(FLAG, b.add(place, 4 * 32))[0]];
                Values::from_slice(&b.repeat_while([b.word(0)], |[seen]| b.eq(seen, 0), read))
            };
            let seen = b.choose(b.ult(thread, 32 * (warps - 1)), wait, || Values::from_slice(&[b.word(0)]));
            b.store(FLAG, place, b.add(seen[0], 1));
        });
        let expected: Vec<u32> = (0..GROUPS * THREADS).map(|thread| warps - thread / 32).collect();
        assert_eq!(launch(&chain, GROUPS, Duration::from_secs(600)).unwrap(), expected);
    }
}

#[test]
fn no_memory_is_both_writable_and_executable() {
    let programs: Vec<Program> = sets().into_iter().map(|set| summing(set, Tier::Native, 1)).collect();
    programs.iter().for_each(|program| assert_sums(program, 1, 1));
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mappings: Vec<Vec<&str>> = maps.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(!mappings.iter().any(|fields| fields[1].contains("wx")), "{maps}");
    let has_code_without_file = mappings.iter().any(|fields| fields[1].contains('x') && fields.len() == 5);
    assert_eq!(has_code_without_file, !programs.is_empty(), "{maps}");
}

/// Has the system refuse each `mprotect` of this thread that asks for execution, as a strict sandbox does.
#[allow(unsafe_code)]
fn deny_executable_memory() -> bool {
    use libc::*;
    let step = |code: u32, k: u32, skipped_if_false: u8| sock_filter {
        code: code as u16,
        jt: 0,
        jf: skipped_if_false,
        k,
    };
    let protection = std::mem::offset_of!(seccomp_data, args) as u32 + 2 * 8;
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, std::mem::offset_of!(seccomp_data, nr) as u32, 0),
        step(BPF_JMP | BPF_JEQ, SYS_mprotect as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, protection, 0),
        step(BPF_JMP | BPF_JSET, PROT_EXEC as u32, 1),
        step(BPF_RET, SECCOMP_RET_ERRNO | EACCES as u32, 0),
        step(BPF_RET, SECCOMP_RET_ALLOW, 0),
    ];
    let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the kernel only reads the filter, which outlives the call.
    unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0
    }
}

#[test]
fn the_interpreter_goes_on_where_executable_memory_is_denied() {
    let in_sandbox = || {
        if !deny_executable_memory() {
            return skip("this system has no seccomp filters");
        }
        for set in sets() {
            let program = summing(set, Tier::Adaptive, 100);
            assert_sums(&program, 5000, 100);
            assert!(!program.is_native());
        }
    };
    std::thread::spawn(in_sandbox).join().unwrap();
}
