//! Loads, stores and atomics. Each access of each active lane is checked before it is made.
//!
//! A step's inputs are its guard, the two halves of its address, and then its data.
//!
//! Workgroups on other threads may access the same global memory. Where the guest races, so do the
//! plain copies here; the bytes that they give are data to the guest, and no check depends on them
//! staying the same.
#![allow(unsafe_code)]

use crate::lanes::{CHUNK, Lane, Words, bit_mask, each_lane, vectorised};
use crate::program::{Batch, Effect, Step, Surroundings};
use crate::warp::combine;
use anywarp_ir::*;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

const GUARD: usize = 0;
const ADDRESS_LOW: usize = 1;
const ADDRESS_HIGH: usize = 2;
const DATA: usize = 3;

/// `t` is the operation's type parameter.
pub fn effect(op: Op, t: Type) -> Effect {
    macro_rules! sized {
        ($function:ident, $size:expr) => {
            [$function::<1>, $function::<2>, $function::<4>, $function::<8>, $function::<16>][$size as usize]
        };
    }
    match op {
        Op::Load(Access { space: Space::Constant, .. }) => load_constant,
        Op::Load(access) => sized!(load, access.size),
        Op::Store(access) => sized!(store, access.size),
        _ if t == Type::I64 => atomic::<8>,
        _ => atomic::<4>,
    }
}

/// Memory that may be accessed: guest addresses `start..start + length` are the bytes at `host`,
/// and `host` is aligned as `start` is.
#[derive(Clone, Copy)]
struct Window {
    host: *mut u8,
    start: u64,
    length: u32,
    /// How far each lane's memory is from the previous lane's.
    lane_stride: usize,
}

/// The operands of one chunk's accesses.
struct Request {
    chunk: usize,
    guard: Words,
    active: u32,
    low: Words,
    high: Words,
}

impl Request {
    #[inline(always)]
    fn new(batch: &Batch, step: &Step, chunk: usize) -> Self {
        let [guard, low, high] = [step.inputs[GUARD], step.inputs[ADDRESS_LOW], step.inputs[ADDRESS_HIGH]];
        let guard = guard.read(&batch.file, chunk);
        Request {
            chunk,
            guard,
            active: bit_mask(&guard),
            low: low.read(&batch.file, chunk),
            high: high.read(&batch.file, chunk),
        }
    }

    #[inline(always)]
    fn address(&self, lane: usize) -> u64 {
        u64::from_words(self.low[lane], self.high[lane])
    }

    #[inline(always)]
    fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let rest = std::iter::successors(Some(self.active), |&rest| Some(rest & rest.wrapping_sub(1)));
        rest.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }
}

/// Checked places for a chunk's active lanes. Each has room for the access, and is aligned if it must be.
enum Places {
    /// All lanes are active, and each follows the previous one.
    Run(*mut u8),
    /// An inactive lane has an active one's offset.
    Within(*mut u8, Words),
    /// An inactive lane has a null pointer.
    Scattered([*mut u8; CHUNK]),
}

impl Places {
    #[inline(always)]
    fn of<const BYTES: usize>(&self, lane: usize) -> *mut u8 {
        match self {
            Places::Run(first) => first.wrapping_add(lane * BYTES),
            Places::Within(host, offsets) => host.wrapping_add(offsets[lane] as usize),
            Places::Scattered(pointers) => pointers[lane],
        }
    }
}

#[inline(always)]
fn window(batch: &mut Batch, step: &Step, surroundings: &mut Surroundings, address: u64) -> Option<Window> {
    let program = surroundings.program;
    let from_zero = |memory: &mut [u128], length, lane_stride| {
        Some(Window { host: memory.as_mut_ptr().cast(), start: 0, length, lane_stride })
    };
    match step.op.space()? {
        // Only instructions that a pass added, which have no origin, may reach what it added.
        Space::Shared => from_zero(
            &mut surroundings.shared,
            if step.origin.is_some() { program.shared_bytes } else { program.all_shared_bytes },
            0,
        ),
        Space::Local => from_zero(&mut batch.local, program.local_bytes, program.local_stride()),
        Space::Constant => None,
        Space::Global => {
            let allocations = surroundings.allocations;
            let allocation = allocations
                [..allocations.partition_point(|allocation| allocation.address <= address)]
                .last()?;
            // Offsets are 32 bits wide, so a window shows at most 4 GiB of a larger allocation.
            let start = allocation.address.max(address.saturating_sub(1 << 31) & !15);
            let length =
                (allocation.address + allocation.size).checked_sub(start)?.min(u32::MAX.into()) as u32;
            Some(Window {
                host: std::ptr::with_exposed_provenance_mut(start as usize),
                start,
                length,
                lane_stride: 0,
            })
        }
    }
}

/// The bits that must be zero in the address of an access of `bytes`.
#[inline(always)]
fn alignment_mask(step: &Step, bytes: u32) -> u32 {
    if step.op.is_unaligned() { 0 } else { bytes - 1 }
}

/// Some lane must be active.
#[inline(always)]
fn locate<const BYTES: usize>(
    batch: &mut Batch,
    step: &Step,
    surroundings: &mut Surroundings,
    request: &Request,
) -> Result<Places> {
    let leader = request.active.trailing_zeros() as usize;
    if let Some(Window { host, start, length, lane_stride: 0 }) =
        window(batch, step, surroundings, request.address(leader))
        && let Some(last) = length.checked_sub(BYTES as u32)
    {
        let (start_low, start_high) = start.to_words();
        let first = request.low[leader].wrapping_sub(start_low);
        let (mut outside, mut gaps, misaligned) = (0, 0, alignment_mask(step, BYTES as u32));
        let offsets = each_lane(
            #[inline(always)]
            |lane| {
                let (low, is_active) = (request.low[lane], request.guard[lane]);
                let offset = low.wrapping_sub(start_low);
                let wrong_high = request.high[lane] ^ start_high.wrapping_add((low < start_low).into());
                outside |= is_active & (wrong_high | u32::from(offset > last) | (offset & misaligned));
                gaps |= offset ^ first.wrapping_add((lane * BYTES) as u32);
                offset & is_active | first & !is_active
            },
        );
        if outside == 0 {
            let is_run = gaps == 0 && request.active == u32::MAX && first <= offsets[CHUNK - 1];
            return Ok(if is_run {
                Places::Run(host.wrapping_add(first as usize))
            } else {
                Places::Within(host, offsets)
            });
        }
    }
    locate_each(batch, step, surroundings, request, BYTES as u32)
}

#[inline(never)]
fn locate_each(
    batch: &mut Batch,
    step: &Step,
    surroundings: &mut Surroundings,
    request: &Request,
    bytes: u32,
) -> Result<Places> {
    let mut pointers = [std::ptr::null_mut(); CHUNK];
    for lane in request.active_lanes() {
        let address = request.address(lane);
        let found = window(batch, step, surroundings, address).and_then(|window| {
            let offset = address.checked_sub(window.start)?;
            let fits = address as u32 & alignment_mask(step, bytes) == 0
                && offset <= window.length.checked_sub(bytes)?.into();
            fits.then(|| {
                window
                    .host
                    .wrapping_add(offset as usize + (request.chunk * CHUNK + lane) * window.lane_stride)
            })
        });
        pointers[lane] = found.ok_or_else(|| fault(batch, step, surroundings, request, lane, bytes))?;
    }
    Ok(Places::Scattered(pointers))
}

#[cold]
fn fault(
    batch: &Batch,
    step: &Step,
    surroundings: &Surroundings,
    request: &Request,
    lane: usize,
    bytes: u32,
) -> Error {
    let (program, space) = (surroundings.program, step.op.space().unwrap_or(Space::Global));
    let thread =
        position(u64::from(batch.first_thread) + (request.chunk * CHUNK + lane) as u64, program.workgroup);
    let fault = Fault {
        space,
        address: request.address(lane),
        bytes,
        is_write: step.op.writes(space),
        is_misaligned: request.low[lane] & alignment_mask(step, bytes) != 0,
        thread,
        group: surroundings.group,
        origin: step.origin,
    };
    fault.report(
        if space == Space::Shared { program.shared_bytes } else { program.local_bytes },
        surroundings.allocations.iter(),
    )
}

/// Runs `access` on each chunk that has an active lane.
#[inline(always)]
fn each_chunk<const BYTES: usize>(
    batch: &mut Batch,
    step: &Step,
    surroundings: &mut Surroundings,
    mut access: impl FnMut(&mut Batch, &Request, Places),
) -> Result<()> {
    vectorised(
        batch.arch,
        #[inline(always)]
        || {
            for chunk in 0..step.chunks {
                let request = Request::new(batch, step, chunk);
                if request.active != 0 {
                    let places = locate::<BYTES>(batch, step, surroundings, &request)?;
                    access(batch, &request, places);
                }
            }
            Ok(())
        },
    )
}

/// # Safety
/// `place` comes from [`Places`] for this size, and is not null.
#[inline(always)]
unsafe fn read<const BYTES: usize>(place: *mut u8) -> [u32; 4] {
    // SAFETY: `locate` has checked the bounds.
    unsafe {
        match BYTES {
            1 => [place.read().into(), 0, 0, 0],
            2 => [place.cast::<u16>().read_unaligned().into(), 0, 0, 0],
            4 => [place.cast::<u32>().read_unaligned(), 0, 0, 0],
            8 => {
                let whole = place.cast::<u64>();
                // One access, since another workgroup may be writing this flag and value together.
                let bits = if whole.is_aligned() {
                    AtomicU64::from_ptr(whole).load(Relaxed)
                } else {
                    whole.read_unaligned()
                };
                let (low, high) = bits.to_words();
                [low, high, 0, 0]
            }
            _ => place.cast::<[u32; 4]>().read_unaligned(),
        }
    }
}

/// # Safety
/// As for [`read`].
#[inline(always)]
unsafe fn write<const BYTES: usize>(place: *mut u8, words: [u32; 4]) {
    let pair = u64::from_words(words[0], words[1]);
    // SAFETY: `locate` has checked the bounds.
    unsafe {
        match BYTES {
            1 => place.write(words[0] as u8),
            2 => place.cast::<u16>().write_unaligned(words[0] as u16),
            4 => place.cast::<u32>().write_unaligned(words[0]),
            8 if place.cast::<u64>().is_aligned() => AtomicU64::from_ptr(place.cast()).store(pair, Relaxed),
            8 => place.cast::<u64>().write_unaligned(pair),
            _ => place.cast::<[u32; 4]>().write_unaligned(words),
        }
    }
}

fn load<const BYTES: usize>(batch: &mut Batch, step: &Step, surroundings: &mut Surroundings) -> Result<()> {
    let is_uniform = step.outputs[0].stride == 0;
    each_chunk::<BYTES>(
        batch,
        step,
        surroundings,
        #[inline(always)]
        |batch, request, places| {
            let mut loaded = [[0; CHUNK]; 4];
            let mut put = |lane: usize, words: [u32; 4]| {
                (0..BYTES.div_ceil(4)).for_each(|word| loaded[word][lane] = words[word])
            };
            // SAFETY: only `Scattered` has null places, and only for inactive lanes. A uniform load has none of those.
            unsafe {
                match places {
                    _ if is_uniform => {
                        let words = read::<BYTES>(places.of::<BYTES>(0));
                        (0..CHUNK).for_each(|lane| put(lane, words));
                    }
                    Places::Run(first) => {
                        (0..CHUNK).for_each(|lane| put(lane, read::<BYTES>(first.add(lane * BYTES))))
                    }
                    Places::Within(host, offsets) => {
                        (0..CHUNK).for_each(|lane| put(lane, read::<BYTES>(host.add(offsets[lane] as usize))))
                    }
                    Places::Scattered(pointers) => {
                        request.active_lanes().for_each(|lane| put(lane, read::<BYTES>(pointers[lane])))
                    }
                }
            }
            (0..BYTES.div_ceil(4))
                .for_each(|word| step.outputs[word].write(&mut batch.file, request.chunk, loaded[word]));
        },
    )
}

fn store<const BYTES: usize>(batch: &mut Batch, step: &Step, surroundings: &mut Surroundings) -> Result<()> {
    each_chunk::<BYTES>(
        batch,
        step,
        surroundings,
        #[inline(always)]
        |batch, request, places| {
            let mut data = [[0; CHUNK]; 4];
            (0..BYTES.div_ceil(4))
                .for_each(|word| data[word] = step.inputs[DATA + word].read(&batch.file, request.chunk));
            let words = |lane: usize| [data[0][lane], data[1][lane], data[2][lane], data[3][lane]];
            // SAFETY: these are the places of active lanes.
            unsafe {
                match places {
                    Places::Run(first) => {
                        (0..CHUNK).for_each(|lane| write::<BYTES>(first.add(lane * BYTES), words(lane)))
                    }
                    _ => request
                        .active_lanes()
                        .for_each(|lane| write::<BYTES>(places.of::<BYTES>(lane), words(lane))),
                }
            }
        },
    )
}

fn atomic<const BYTES: usize>(batch: &mut Batch, step: &Step, surroundings: &mut Surroundings) -> Result<()> {
    let (ty, words, nans) =
        (if BYTES == 8 { Type::I64 } else { Type::I32 }, BYTES / 4, surroundings.program.nans);
    let is_contended = step.op.space() == Some(Space::Global);
    each_chunk::<BYTES>(
        batch,
        step,
        surroundings,
        #[inline(always)]
        |batch, request, places| {
            for lane in request.active_lanes() {
                let (place, lane) = (places.of::<BYTES>(lane), request.chunk * CHUNK + lane);
                let word = |index: usize| step.inputs[DATA + index].lane(&batch.file, lane);
                let operand = |index: usize| {
                    u64::from_words(word(index * words), word(index * words + words - 1)) & ty.mask()
                };
                let update = |old: u64| match step.op {
                    Op::Atomic(atomic) => Some(combine(atomic.reduction, ty, old, operand(0))),
                    Op::CompareExchange(_) => (old == operand(0)).then(|| operand(1)),
                    Op::AtomicFAdd(_) => eval::evaluate(
                        Op::FAdd(FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE }),
                        Type::F32,
                        &[old, operand(0)],
                        nans,
                    ),
                    _ => Some(operand(0)),
                };
                // SAFETY: this is the place of an active lane, and only this thread has the workgroup's shared memory.
                let old = unsafe {
                    if BYTES == 8 {
                        AtomicU64::from_ptr(place.cast())
                            .fetch_update(Relaxed, Relaxed, update)
                            .unwrap_or_else(|old| old)
                    } else if is_contended {
                        let update = |old: u32| update(old.into()).map(|new| new as u32);
                        AtomicU32::from_ptr(place.cast())
                            .fetch_update(Relaxed, Relaxed, update)
                            .unwrap_or_else(|old| old)
                            .into()
                    } else {
                        let old = place.cast::<u32>().read().into();
                        place.cast::<u32>().write(update(old).unwrap_or(old) as u32);
                        old
                    }
                };
                (0..words).for_each(|word| {
                    step.outputs[word].set_lane(&mut batch.file, lane, (old >> (32 * word)) as u32)
                });
            }
        },
    )
}

fn load_constant(batch: &mut Batch, step: &Step, surroundings: &mut Surroundings) -> Result<()> {
    let Op::Load(Access { size, .. }) = step.op else { return Ok(()) };
    let is_uniform = step.outputs[0].stride == 0;
    for chunk in 0..step.chunks {
        let request = Request::new(batch, step, chunk);
        for lane in request.active_lanes().take(if is_uniform { 1 } else { CHUNK }) {
            if !request.address(lane).is_multiple_of(size.bytes().into()) {
                return Err(fault(batch, step, surroundings, &request, lane, size.bytes()));
            }
            let mut bytes = [[0; 4]; 4];
            surroundings
                .dispatch
                .read_constant(request.address(lane), &mut bytes.as_flattened_mut()[..size.bytes() as usize]);
            for (output, word) in step.outputs.iter().zip(bytes.map(u32::from_le_bytes)).take(size.words()) {
                if is_uniform {
                    output.write(&mut batch.file, 0, [word; CHUNK])
                } else {
                    output.set_lane(&mut batch.file, chunk * CHUNK + lane, word)
                }
            }
        }
    }
    Ok(())
}
