//! One access, with each form of address, pattern of indices and mask, at and past the ends of its memory.

use super::{Case, argument, global_word, new_function, word_address};
use anywarp_ir::*;
use fastrand::Rng;

const LOCAL_BYTES: u32 = 32;
/// A thread's record: its index, its guard, and four words of data.
const RECORD_WORDS: u32 = 6;

/// For each thread, a number below `count`. They follow each other by `step` where they make a run.
fn elements(rng: &mut Rng, threads: u32, count: u32, step: u32) -> Vec<u32> {
    let (is_mixed, mut pattern, mut start) = (rng.bool(), rng.u8(..4), 0);
    let element = |thread| {
        if thread % 16 == 0 {
            pattern = if is_mixed { rng.u8(..4) } else { pattern };
            let last_start = count.saturating_sub(16 * step);
            start = rng.choice([0, last_start, rng.clone().u32(..=last_start)]).unwrap();
        }
        let start = start - start % step;
        match pattern {
            0 => start,
            1 => rng.u32(..count / step) * step,
            _ => (start + thread % 16 * step) % count,
        }
    };
    (0..threads).map(element).collect()
}

fn guards(rng: &mut Rng, threads: u32) -> Vec<bool> {
    let (pattern, limit) = (rng.u8(..6), rng.u32(..threads));
    let guard = |thread| match pattern {
        0 => rng.bool(),
        1 => rng.u8(..40) == 0,
        2 => thread < limit,
        3 => thread >= limit,
        _ => true,
    };
    (0..threads).map(guard).collect()
}

/// Calls `visit` with the offset of each word in `bytes` that is the thread's turn.
fn each_word(b: &Builder, bytes: u32, visit: impl Fn(Value)) {
    let threads = b.function().threads();
    for first in (0..bytes / 4).step_by(threads as usize) {
        let word = b.add(b.local_index(), first);
        b.guarded(b.ult(word, bytes / 4), || visit(word));
    }
    b.barrier(Ordered::All);
}

pub fn generate(mut rng: Rng) -> Case {
    let mut function = new_function(&mut rng);
    let (entry, threads) = (function.entry, function.threads());
    let space =
        rng.choice([Space::Global, Space::Global, Space::Shared, Space::Shared, Space::Local]).unwrap();
    let size = rng.choice([Size::B1, Size::B2, Size::B4, Size::B4, Size::B4, Size::B8, Size::B16]).unwrap();
    // The bytes from one index to the next.
    let stride = rng.choice([1, size.bytes(), size.bytes(), 3 * size.bytes(), 6 * size.bytes()]).unwrap();
    let bytes = if space == Space::Local { LOCAL_BYTES } else { 1536 };
    (function.shared_bytes, function.local_bytes) = (bytes, LOCAL_BYTES);

    let (count, step) = ((bytes / stride).max(1), size.bytes().div_ceil(stride));
    let (mut elements, guards) = (elements(&mut rng, threads, count, step), guards(&mut rng, threads));
    let stray = |rng: &mut Rng, element: u32| {
        let strays = [
            count,
            u32::MAX,
            step.wrapping_neg(),
            element.wrapping_add(1),
            element ^ 1 << 31,
            element ^ 1 << 30,
        ];
        rng.choice(strays).unwrap()
    };
    let idle_lanes_stray = rng.bool();
    for (element, _) in elements.iter_mut().zip(&guards).filter(|(_, guard)| idle_lanes_stray && !**guard) {
        *element = stray(&mut rng, *element);
    }
    if rng.u8(..2) == 0 {
        let thread = rng.usize(..elements.len());
        elements[thread] = stray(&mut rng, elements[thread]);
    }
    // Indices and positions wrap in the middle of the memory, or not at all.
    let [bias, displacement] =
        [(); 2].map(|()| rng.choice([0, 0, count / 2, (1 << 31) + count / 2]).unwrap());
    let displacement = if space == Space::Global && rng.u8(..4) == 0 { displacement } else { 0 };
    let mut records = Vec::new();
    for (element, guard) in elements.into_iter().zip(guards) {
        records.extend([element.wrapping_sub(bias).wrapping_sub(displacement), guard.into()]);
        records.extend([(); 4].map(|()| rng.u32(..)));
    }
    records.push(bias);

    let b = &Builder::new(&mut function, entry);
    let (table, memory) = (argument(b, 0), argument(b, 1));
    let field = |number| word_address(b, table, b.add(b.mul(b.local_index(), RECORD_WORDS), number));
    let [index, guard, data @ ..] =
        [0u32, 1, 2, 3, 4, 5].map(|number| b.load(global_word(), field(number))[0]);
    let position =
        b.add(index, b.load(global_word(), word_address(b, table, b.word(threads * RECORD_WORDS)))[0]);
    let address = if space == Space::Global {
        let is_signed = rng.bool();
        let widen = |value| if is_signed { b.sign_extend(value) } else { b.zero_extend(value) };
        let offset = match rng.u8(..3) {
            0 => widen(b.mul(position, stride)),
            1 => b.mul(widen(position), stride),
            // The high halves vary too.
            _ => b.mul(b.pack(position, b.xor(b.sar(position, 31), b.sub(guard, 1))), stride),
        };
        b.add(b.add(memory, b.constant(Type::I64, u64::from(displacement) * u64::from(stride))), offset)
    } else {
        b.mul(position, stride)
    };

    let (access, word) = (Access::new(space, size, Order::Plain), Access::new(space, Size::B4, Order::Plain));
    match space {
        Space::Shared => each_word(b, bytes, |number| {
            b.store(word, b.shl(number, 2), b.load(global_word(), word_address(b, memory, number))[0])
        }),
        Space::Local => (0..bytes / 4).for_each(|number| b.store(word, 4 * number, b.add(data[0], number))),
        _ => {}
    }
    b.guarded(b.ne(guard, 0), || {
        let results = match rng.u8(..5) {
            0 if size == Size::B4 && space != Space::Local => {
                let reduction = rng.choice([Reduction::Add, Reduction::Xor]).unwrap();
                Values::from_slice(&[b.atomic(AtomicReduction { space, reduction }, address, data[0])])
            }
            0..3 => return b.store(access, address, &data[..size.words()]),
            _ => b.load(access, address),
        };
        results
            .into_iter()
            .zip(2u32..)
            .for_each(|(result, number)| b.store(global_word(), field(number), result));
    });
    b.barrier(Ordered::All);
    match space {
        Space::Shared => each_word(b, bytes, |number| {
            b.store(global_word(), word_address(b, memory, number), b.load(word, b.shl(number, 2))[0])
        }),
        Space::Local => {
            let sum =
                (0..bytes / 4).fold(index, |sum, number| b.add(b.mul(sum, 3), b.load(word, 4 * number)[0]));
            b.store(global_word(), field(0), sum);
        }
        _ => {}
    }
    b.terminate(Terminator::Exit);
    Case { function, groups: 1, buffers: vec![records, (0..bytes / 4).map(|_| rng.u32(..)).collect()] }
}
