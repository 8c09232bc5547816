//! Hands a kernel's notes to the checker, and its answers back.
#![allow(unsafe_code)]

use crate::file::{File, MAX_ROWS, ROW, Row, Words};
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Primitive, primitive};
use anywarp_check::{Answers, GroupWatch, Interest, LANES, Lanes, Storing};
use anywarp_ir::{Allocation, Op, Space};
use std::cell::Cell;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

// A step's inputs. Only a store's note has data, and the guard comes last.
const APPLIES: usize = 0;
const ADDRESS_LOW: usize = 1;
const ADDRESS_HIGH: usize = 2;
const DATA: usize = 3;
const DATA_WORDS: usize = 4;

pub struct Watching<'a> {
    pub group: GroupWatch<'a>,
    lanes: Lanes,
    /// To the last note, for each [`LANES`] of the batch. The first answer to a store says where it has been made.
    answers: [Answers; MAX_ROWS * ROW / LANES],
}

impl<'a> Watching<'a> {
    pub fn new(group: GroupWatch<'a>) -> Self {
        Watching { group, lanes: Lanes::default(), answers: Default::default() }
    }
}

pub fn primitive(op: Op) -> Primitive {
    match op {
        Op::Answer(_) => primitive!(|file, step, context| answer(file, step, context)),
        Op::Alarm(_) => primitive!(|file, step, context| alarm(file, step, context)?),
        _ => primitive!(|file, step, context| note(file, step, context)?),
    }
}

#[inline(always)]
fn answer(file: File, step: &Step, context: &Context) {
    let (Op::Answer(index), Some(watch)) = (step.op, &context.surroundings.watch) else { return };
    file.set_lanes(step.outputs[0], watch.answers.map(|answers| answers[index as usize]));
}

#[inline(always)]
fn alarm(file: File, step: &Step, context: &mut Context) -> Outcome {
    if file.lanes(step.inputs[APPLIES], step.rows).is_empty() { Ok(()) } else { note(file, step, context) }
}

#[inline(always)]
fn note(file: File, step: &Step, context: &mut Context) -> Outcome {
    let allocations = context.surroundings.allocations;
    let (Op::Note(site) | Op::NoteStore(site) | Op::Alarm(site), Some(watch)) =
        (step.op, &mut context.surroundings.watch)
    else {
        return Ok(());
    };
    let is_store = matches!(step.op, Op::NoteStore(_));
    let guard = if is_store { DATA + DATA_WORDS } else { DATA };
    let interest = watch.group.interest(site);
    if interest == Interest::None {
        watch.answers = Default::default();
        return Ok(());
    }
    let [together, applies] = [guard, APPLIES].map(|input| file.lanes(step.inputs[input], step.rows));
    let store = Store {
        file,
        step,
        first_thread: context.first_thread,
        shared: context.shared,
        allocations,
        made: 0.into(),
    };
    if is_store {
        watch.group.begin_store();
    }
    for ((first, together), (_, applies)) in together.words().zip(applies.words()) {
        let (lanes, first_thread) = (&mut watch.lanes, context.first_thread + first as u32);
        let together = together & watch.group.real_lanes(first_thread);
        if together == 0 {
            continue;
        }
        if interest == Interest::Meeting {
            watch.group.meet(first_thread, together);
            continue;
        }
        (lanes.first_thread, lanes.together, lanes.active) = (first_thread, together, applies & together);
        if interest == Interest::Addresses && lanes.active != 0 {
            for (input, words) in [(ADDRESS_LOW, &mut lanes.low), (ADDRESS_HIGH, &mut lanes.high)] {
                for (index, row) in words.as_chunks_mut::<ROW>().0.iter_mut().enumerate() {
                    *row = file.read(step.inputs[input], Row::of_lane(first + index * ROW));
                }
            }
            lanes.measure();
        }
        let mut answers = watch.group.note(site, lanes, is_store.then_some(&store))?;
        answers[0] |= store.made.take();
        watch.answers[first / LANES] = answers;
    }
    Ok(())
}

struct Store<'a> {
    file: File<'a>,
    step: &'a Step,
    first_thread: u32,
    shared: &'a [u128],
    allocations: &'a [Allocation],
    /// The lanes that [`Storing::store_now`] has served, among those that are being noted.
    made: Cell<u64>,
}

impl Store<'_> {
    #[inline(always)]
    fn word(&self, input: usize, thread: u32) -> u32 {
        self.file.word(self.step.inputs[input], (thread - self.first_thread) as usize)
    }

    /// Where this process has these bytes of global memory, if they lie in one allocation.
    #[inline(always)]
    fn place(&self, address: u64, bytes: u64) -> Option<*mut u8> {
        let after = self.allocations.partition_point(|allocation| allocation.address <= address);
        self.allocations[..after].last()?.offset_of(address, bytes)?;
        Some(with_exposed_provenance_mut(address as usize))
    }

    #[inline(always)]
    fn store_each<const BYTES: usize>(&self, threads: Range<u32>, address: u64) {
        let Some(place) = self.place(address, (threads.len() * BYTES) as u64) else { return };
        let lane = (threads.start - self.first_thread) as usize;
        let whole_rows = if BYTES == 4 && lane.is_multiple_of(ROW) { threads.len() / ROW } else { 0 };
        for row in 0..whole_rows {
            let words = self.file.read(self.step.inputs[DATA], Row::of_lane(lane + row * ROW));
            // SAFETY: the place has been checked.
            unsafe { place.cast::<Words>().add(row).write_unaligned(words) };
        }
        for (index, thread) in threads.clone().enumerate().skip(whole_rows * ROW) {
            let bytes: [u8; BYTES] =
                std::array::from_fn(|at| self.word(DATA + at / 4, thread).to_le_bytes()[at % 4]);
            // SAFETY: the place has been checked.
            unsafe { place.cast::<[u8; BYTES]>().add(index).write(bytes) };
        }
        self.made.set(self.made.get() | u64::MAX >> (LANES - threads.len()) << (lane % LANES));
    }
}

impl Storing for Store<'_> {
    fn new_byte(&self, thread: u32, address: u64) -> Option<u8> {
        let offset = (address as u32).wrapping_sub(self.word(ADDRESS_LOW, thread)) as usize;
        (offset < 4 * DATA_WORDS).then(|| self.word(DATA + offset / 4, thread).to_le_bytes()[offset % 4])
    }

    fn old_byte(&self, space: Space, address: u64) -> Option<u8> {
        if space == Space::Shared {
            let (index, within) =
                (address as usize / size_of::<u128>(), address as usize % size_of::<u128>());
            return Some(self.shared.get(index)?.to_ne_bytes()[within]);
        }
        // SAFETY: the place has been checked.
        self.place(address, 1).map(|place| unsafe { place.read() })
    }

    fn store_now(&self, threads: Range<u32>, address: u64, each: u32) {
        match each {
            _ if threads.is_empty() => {}
            1 => self.store_each::<1>(threads, address),
            2 => self.store_each::<2>(threads, address),
            4 => self.store_each::<4>(threads, address),
            8 => self.store_each::<8>(threads, address),
            _ => self.store_each::<16>(threads, address),
        }
    }
}
