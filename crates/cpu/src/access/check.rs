//! Checks accesses one lane at a time. Every fault is found and reported here.

use super::*;
use crate::addressing::{Addressing, Widening};
use crate::file::File;
use crate::lanes::Lane;
use crate::program::{Context, Outcome, Step};

/// Memory that may be accessed: guest addresses `start..start + length` are the bytes at `host`. Unless it
/// is a constant bank, which is only read, `host` is aligned as `start` is.
pub struct Extent {
    pub host: *mut u8,
    pub start: u64,
    pub length: u64,
    /// How far each lane's memory is from the previous lane's.
    pub lane_stride: usize,
}

impl Extent {
    /// The extent that holds all of an access, and the offset in it.
    #[inline(always)]
    pub fn find(step: &Step, context: &mut Context, address: u64, bytes: usize) -> Option<(Extent, u64)> {
        let surroundings = &mut *context.surroundings;
        let program = surroundings.program;
        let shared_bytes = surroundings.shared_bytes();
        let from_zero = |memory: &mut [u128], length: u32, lane_stride| Extent {
            host: memory.as_mut_ptr().cast(),
            start: 0,
            length: length.into(),
            lane_stride,
        };
        let extent = match step.addressing.space {
            // Only instructions that a pass added, which have no origin, may reach what it added.
            Space::Shared => from_zero(
                context.shared,
                if step.origin.is_some() { shared_bytes } else { program.all_shared_bytes },
                0,
            ),
            Space::Local => from_zero(context.local, program.local_bytes, program.local_stride()),
            Space::Constant => {
                let bank =
                    surroundings.dispatch.banks.get((address >> 32) as usize).filter(|_| !writes(step))?;
                let (host, start) = (bank.as_ptr().cast_mut(), address >> 32 << 32);
                Extent { host, start, length: bank.len() as u64, lane_stride: 0 }
            }
            Space::Global | Space::Generic => {
                let allocations = surroundings.allocations;
                let after = allocations.partition_point(|allocation| allocation.address <= address);
                let &Allocation { address: start, size: length, .. } = allocations[..after].last()?;
                let host = std::ptr::with_exposed_provenance_mut(start as usize);
                Extent { host, start, length, lane_stride: 0 }
            }
        };
        let offset = address - extent.start;
        (offset <= extent.length.checked_sub(bytes as u64)?).then_some((extent, offset))
    }
}

#[inline(always)]
fn writes(step: &Step) -> bool {
    !matches!(step.op, Op::Load(_))
}

#[inline(always)]
pub fn is_aligned(step: &Step, address: u64) -> bool {
    address as u8 & step.addressing.misaligned == 0
}

/// A lane's position and address, as [`Addressing`] defines them.
#[inline(always)]
pub fn address(file: File, step: &Step, lane: usize) -> (u32, u64) {
    let Addressing { shift, scale, widening, .. } = step.addressing;
    let (uniform, own) =
        (|input| file.uniform(step.inputs[input]), |input| file.word(step.inputs[input], lane));
    let position = own(INDEX).wrapping_shl(shift.into()).wrapping_add(uniform(BIAS));
    let high = if widening == Widening::Sign { (position as i32 >> 31) as u32 } else { own(INDEX_HIGH) };
    let base = u64::from_words(uniform(BASE_LOW), uniform(BASE_HIGH));
    (position, base.wrapping_add(u64::from_words(position, high).wrapping_mul(scale.into())))
}

/// Checks one lane's access, and gives `access` its place.
#[inline(always)]
pub fn with_place(
    (file, step, context): (File, &Step, &mut Context),
    lane: usize,
    bytes: usize,
    access: impl FnOnce(*mut u8),
) -> Outcome {
    at_address(step, context, lane, address(file, step, lane).1, bytes, access)
}

/// [`with_place`], for a lane whose address is known.
#[inline(always)]
pub fn at_address(
    step: &Step,
    context: &mut Context,
    lane: usize,
    address: u64,
    bytes: usize,
    access: impl FnOnce(*mut u8),
) -> Outcome {
    let mut spare = std::mem::MaybeUninit::uninit();
    access(match Extent::find(step, context, address, bytes).filter(|_| is_aligned(step, address)) {
        Some((extent, offset)) => extent.host.wrapping_add(offset as usize + lane * extent.lane_stride),
        None => std::ptr::from_mut(spare.write(stray(step, context, lane, address, bytes)?)).cast(),
    });
    Ok(())
}

/// The plain path: checks and makes the access of each of `lanes` in turn.
#[inline(never)]
pub fn one_by_one<const BYTES: usize>(
    (file, step, context): (File, &Step, &mut Context),
    lanes: &mut dyn Iterator<Item = usize>,
    visitor: impl Visitor<BYTES>,
) -> Outcome {
    for lane in lanes {
        // SAFETY: the place has been checked.
        with_place((file, step, context), lane, BYTES, |place| unsafe { visitor.lane(lane, place) })?;
    }
    Ok(())
}

/// What a load sees past the end of a constant bank, or of shared memory where the guest allows that. Any other access that is in
/// no extent is a fault.
#[cold]
fn stray(step: &Step, context: &Context, lane: usize, address: u64, bytes: usize) -> Outcome<u128> {
    let (surroundings, space) = (&context.surroundings, step.addressing.space);
    if space == Space::Constant && !writes(step) && is_aligned(step, address) {
        let mut seen = [0; 16];
        surroundings.dispatch.read_constant(address, &mut seen);
        return Ok(u128::from_ne_bytes(seen));
    }
    let program = surroundings.program;
    if space == Space::Shared && program.forgives_shared_loads && !writes(step) && is_aligned(step, address) {
        return Ok(0);
    }
    let fault = Fault {
        space,
        address,
        bytes: bytes as u32,
        is_write: writes(step),
        is_misaligned: !is_aligned(step, address),
        thread: position(u64::from(context.first_thread) + lane as u64, program.workgroup),
        group: surroundings.group,
        origin: step.origin,
    };
    let capacity = if space == Space::Shared { surroundings.shared_bytes() } else { program.local_bytes };
    Err(Box::new(fault.report(capacity, surroundings.allocations.iter())))
}
