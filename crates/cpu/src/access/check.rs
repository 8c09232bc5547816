//! Checks one lane's access. Every fault is found and reported here.

use super::*;
use crate::file::{File, Row};
use crate::lanes::Lane;
use crate::program::{Context, Outcome, Step};

/// Memory that may be accessed: guest addresses `start..start + length` are the bytes at `host`. Unless it
/// is a constant bank, which is only read, `host` is aligned as `start` is.
pub struct Extent {
    pub host: *mut u8,
    pub start: u64,
    pub length: u64,
    /// How far each lane's memory is from the previous lane's.
    pub lane_stride: u32,
}

impl Extent {
    /// The extent that holds all of an access, and the offset in it.
    #[inline(always)]
    pub fn find(step: &Step, context: &mut Context, address: u64, bytes: u32) -> Option<(Extent, u64)> {
        let surroundings = &mut *context.surroundings;
        let program = surroundings.program;
        let from_zero = |memory: &mut [u128], length: u32, lane_stride| Extent {
            host: memory.as_mut_ptr().cast(),
            start: 0,
            length: length.into(),
            lane_stride,
        };
        let extent = match space(step) {
            // Only instructions that a pass added, which have no origin, may reach what it added.
            Space::Shared => from_zero(
                &mut surroundings.shared,
                if step.origin.is_some() { program.shared_bytes } else { program.all_shared_bytes },
                0,
            ),
            Space::Local => from_zero(context.local, program.local_bytes, program.local_stride() as u32),
            Space::Constant => {
                let bank =
                    surroundings.dispatch.banks.get((address >> 32) as usize).filter(|_| !writes(step))?;
                let (host, start) = (bank.as_ptr().cast_mut(), address >> 32 << 32);
                Extent { host, start, length: bank.len() as u64, lane_stride: 0 }
            }
            Space::Global => {
                let allocations = surroundings.allocations;
                let after = allocations.partition_point(|allocation| allocation.address <= address);
                let &Allocation { address: start, size: length, .. } = allocations[..after].last()?;
                Extent {
                    host: std::ptr::with_exposed_provenance_mut(start as usize),
                    start,
                    length,
                    lane_stride: 0,
                }
            }
        };
        let offset = address - extent.start;
        (offset <= extent.length.checked_sub(bytes.into())?).then_some((extent, offset))
    }
}

#[inline(always)]
fn space(step: &Step) -> Space {
    step.op.space().unwrap_or(Space::Global)
}

#[inline(always)]
fn writes(step: &Step) -> bool {
    !matches!(step.op, Op::Load(_))
}

/// The bits that must be zero in the address of an access of `bytes`.
#[inline(always)]
pub fn alignment_mask(step: &Step, bytes: u32) -> u32 {
    if step.op.is_unaligned() { 0 } else { bytes - 1 }
}

/// A lane's position and address, as [`Addressing`] defines them.
#[inline(always)]
pub fn address(file: File, step: &Step, row: Row, lane: usize) -> (u32, u64) {
    let Addressing { shift, scale, sign, .. } = step.addressing;
    let (uniform, own) =
        (|input| file.uniform(step.inputs[input]), |input| file.word(step.inputs[input], row, lane));
    let position = own(INDEX).wrapping_shl(shift).wrapping_add(uniform(BIAS));
    let extended = if sign == Signedness::Signed { position as i32 as u64 } else { position.into() };
    let base = u64::from_words(uniform(BASE_LOW), uniform(BASE_HIGH).wrapping_add(own(INDEX_HIGH)));
    (position, base.wrapping_add(extended.wrapping_mul(scale.into())))
}

/// Where a lane makes its access. What a load sees past the end of a constant bank is put in `spare`.
#[inline(always)]
pub fn locate(
    (file, step, context): (File, &Step, &mut Context),
    (row, lane): (Row, usize),
    bytes: u32,
    spare: &mut [u8; 16],
) -> Outcome<*mut u8> {
    let ((_, address), lane) = (address(file, step, row, lane), row.first_lane() + lane);
    if address as u32 & alignment_mask(step, bytes) == 0 {
        if let Some((extent, offset)) = Extent::find(step, context, address, bytes) {
            return Ok(extent.host.wrapping_add(offset as usize + lane * extent.lane_stride as usize));
        }
        if space(step) == Space::Constant && !writes(step) {
            context.surroundings.dispatch.read_constant(address, spare);
            return Ok(spare.as_mut_ptr());
        }
    }
    Err(fault(step, context, lane, address, bytes))
}

#[cold]
fn fault(step: &Step, context: &Context, lane: usize, address: u64, bytes: u32) -> Box<Error> {
    let (surroundings, space) = (&context.surroundings, space(step));
    let program = surroundings.program;
    let fault = Fault {
        space,
        address,
        bytes,
        is_write: writes(step),
        is_misaligned: address as u32 & alignment_mask(step, bytes) != 0,
        thread: position(u64::from(context.first_thread) + lane as u64, program.workgroup),
        group: surroundings.group,
        origin: step.origin,
    };
    let capacity = if space == Space::Shared { program.shared_bytes } else { program.local_bytes };
    Box::new(fault.report(capacity, surroundings.allocations.iter()))
}
