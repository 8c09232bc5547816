//! Loads, stores and atomics. Each access of each active lane is checked before it is made.
//!
//! [`check`] does that lane by lane, and defines the outcome. [`window`] is a shortcut for lanes that are
//! plainly in bounds.
//!
//! Workgroups on other threads may access the same global memory. Where the guest races, so do the plain
//! copies here, and an inactive lane may load bytes that nothing uses. Such bytes are data to the guest, and
//! no check depends on them staying the same.
#![allow(unsafe_code)]

mod atomic;
mod check;
mod load;
mod store;
mod survey;
mod window;

pub use survey::{SURVEY, WIDE_SURVEY};
#[cfg(target_arch = "x86_64")]
pub use {
    atomic::Update,
    check::{Extent, at_address},
};

use crate::file::{Bits, ROW, Row};
use crate::vectors::Primitive;
use anywarp_ir::*;

// A step's inputs.
const GUARD: usize = 0;
const BASE_LOW: usize = 1;
const BASE_HIGH: usize = 2;
const BIAS: usize = 3;
const SURVEYED: usize = 4;
const INDEX: usize = 5;
pub const INDEX_HIGH: usize = 6;
const DATA: usize = 7;

/// Makes accesses that have been checked.
///
/// # Safety
/// In each method, every place has room for the access and is aligned if it must be. Its lane is active, unless
/// the visitor only reads or is blending.
trait Visitor<const BYTES: usize> {
    const ONLY_READS: bool = false;

    /// `lane` counts from the start of the batch.
    unsafe fn lane(&self, lane: usize, place: *mut u8);

    /// Whether it may be asked to [`Visitor::blend`].
    #[inline(always)]
    fn blends(&self) -> bool {
        false
    }

    /// `place` counts lanes from the start of the row.
    #[inline(always)]
    unsafe fn row(&self, row: Row, place: impl Fn(usize) -> *mut u8) {
        for lane in 0..ROW {
            // SAFETY: the places are the same.
            unsafe { self.lane(row.first_lane() + lane, place(lane)) }
        }
    }

    /// Makes the accesses of the `active` lanes of a run, and writes back what it finds in the others' places.
    #[inline(always)]
    unsafe fn blend(&self, _row: Row, _active: Bits, _first: *mut u8) {
        unreachable!("the visitor does not blend");
    }

    /// A row in which each lane follows the previous one.
    #[inline(always)]
    unsafe fn run(&self, row: Row, first: *mut u8) {
        // SAFETY: the places are the same.
        unsafe { self.row(row, |lane| first.wrapping_add(lane * BYTES)) }
    }

    /// A row whose lanes have one place.
    #[inline(always)]
    unsafe fn same(&self, row: Row, place: *mut u8) {
        // SAFETY: the places are the same.
        unsafe { self.row(row, |_| place) }
    }
}

/// How many places are worked out before the first of them is written.
///
/// A processor that must not speculate past stores, as in many virtual machines, holds back each load until it
/// knows all earlier stores' addresses. One lane's index would then wait for the previous lane's.
const AHEAD: usize = 8;

/// Gives `visit` each number below `count`, which is a multiple of [`AHEAD`], with its place.
#[inline(always)]
fn look_ahead(count: usize, place: impl Fn(usize) -> *mut u8, visit: impl Fn(usize, *mut u8)) {
    for group in 0..count / AHEAD {
        let (first, mut places) = (group * AHEAD, [std::ptr::null_mut(); AHEAD]);
        for (index, slot) in places.iter_mut().enumerate() {
            *slot = place(first + index);
        }
        for (index, place) in places.into_iter().enumerate() {
            visit(first + index, place);
        }
    }
}

/// The size of an access. `t` is the operation's type parameter.
pub fn size(op: Op, t: Type) -> Size {
    match op {
        Op::Load(access) | Op::Store(access) => access.size,
        _ => Size::of(t),
    }
}

pub fn primitive(op: Op, t: Type, is_uniform: bool) -> Primitive {
    macro_rules! sized {
        ($module:ident::$work:ident) => {
            match size(op, t) {
                Size::B1 => Primitive::of::<$module::$work<1>>(),
                Size::B2 => Primitive::of::<$module::$work<2>>(),
                Size::B4 => Primitive::of::<$module::$work<4>>(),
                Size::B8 => Primitive::of::<$module::$work<8>>(),
                Size::B16 => Primitive::of::<$module::$work<16>>(),
            }
        };
    }
    match op {
        Op::Load(_) if is_uniform => sized!(load::UniformLoad),
        Op::Load(_) => sized!(load::Load),
        Op::Store(_) => sized!(store::Store),
        _ => atomic::primitive(op, t),
    }
}

/// Whether each lane must make a single access, since another workgroup may be using these 8 bytes as a flag
/// and a value together.
#[inline(always)]
pub fn is_indivisible<const BYTES: usize>(op: Op) -> bool {
    let (Op::Load(access) | Op::Store(access)) = op else { return false };
    BYTES == 8 && access.space == Space::Global && access.order == Order::Coherent && !access.unaligned
}
