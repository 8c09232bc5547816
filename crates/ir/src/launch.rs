//! What a launch gives a kernel, and how a bad access is reported. The evaluator and the CPU engine share both.

use crate::{Error, ErrorKind, Label, Result, Space};
use std::ops::Range;
use std::time::Instant;

/// The most threads in a workgroup.
pub const MAX_THREADS: u32 = 1024;
/// The most shared memory of a workgroup.
pub const MAX_SHARED_BYTES: u32 = 256 << 10;
/// The most local memory of a thread.
pub const MAX_LOCAL_BYTES: u32 = 512 << 10;
pub const CONSTANT_BANKS: u32 = 32;
pub const MAX_BANK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// The constant banks, from bank 0.
    pub banks: &'a [Vec<u8>],
    pub deadline: Option<Instant>,
    /// How much less shared memory the launch has than the kernel was compiled for.
    pub absent_shared_bytes: u32,
}

impl<'a> Dispatch<'a> {
    pub fn new(grid: [u32; 3], banks: &'a [Vec<u8>]) -> Self {
        Dispatch { grid, banks, deadline: None, absent_shared_bytes: 0 }
    }

    /// Fills `out` from a [`Space::Constant`] address.
    pub fn read_constant(&self, address: u64, out: &mut [u8]) {
        let bank = self.banks.get((address >> 32) as usize);
        let rest = bank.and_then(|bank| bank.get(address as u32 as usize..)).unwrap_or_default();
        let present = rest.len().min(out.len());
        out[..present].copy_from_slice(&rest[..present]);
        out[present..].fill(0);
    }

    pub fn constant_word(&self, address: u64) -> u32 {
        let mut bytes = [0; 4];
        self.read_constant(address, &mut bytes);
        u32::from_le_bytes(bytes)
    }

    pub fn groups(&self) -> u128 {
        self.grid.iter().map(|&count| u128::from(count)).product()
    }

    pub fn check_deadline(&self) -> Result<()> {
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Error::timeout()),
            _ => Ok(()),
        }
    }
}

/// The position of item `index` in a box of `size`, x fastest.
pub fn position(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// Whether each begins before the other ends.
#[inline]
pub fn overlap<T: Ord>(a: &Range<T>, b: &Range<T>) -> bool {
    a.start < b.end && b.start < a.end
}

/// A range of global memory that kernels may access.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub address: u64,
    pub size: u64,
    pub label: Label,
}

impl Allocation {
    /// The offset of an access that lies wholly inside.
    pub fn offset_of(&self, address: u64, bytes: u64) -> Option<u64> {
        address.checked_sub(self.address).filter(|&offset| bytes <= self.size && offset <= self.size - bytes)
    }
}

/// An access that is misaligned or out of bounds.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub space: Space,
    pub address: u64,
    pub bytes: u32,
    pub is_write: bool,
    pub is_misaligned: bool,
    pub thread: [u32; 3],
    pub group: [u32; 3],
    pub origin: Option<u32>,
}

/// What a report needs of a [`Fault`] beside its message.
#[derive(Clone, Debug)]
pub struct FaultDetails {
    pub fault: Fault,
    pub nearest: Option<Allocation>,
}

impl Fault {
    /// `capacity` is the size of the shared or local memory that was accessed.
    pub fn report<'a>(self, capacity: u32, allocations: impl Iterator<Item = &'a Allocation>) -> Error {
        let Fault { space, address, bytes, thread: [x, y, z], group: [gx, gy, gz], .. } = self;
        let problem = if self.is_misaligned { "misaligned" } else { "out-of-bounds" };
        let verb = if self.is_write { "write" } else { "read" };
        let is_global = matches!(space, Space::Global | Space::Generic);
        let nearest = if is_global { nearest(address, allocations) } else { None };
        let context = match space {
            Space::Global | Space::Generic => beside(address, nearest),
            Space::Shared => format!("the workgroup has {capacity} bytes of shared memory"),
            Space::Local => format!("the thread has {capacity} bytes of local memory"),
            Space::Constant => format!("that is offset {:#x} of bank {}", address as u32, address >> 32),
        };
        let message = format!(
            "{problem} {bytes}-byte {verb} at {space} address {address:#x} by thread ({x}, {y}, {z}) of workgroup \
             ({gx}, {gy}, {gz}); {context}"
        );
        let details = FaultDetails { fault: self, nearest: nearest.cloned() };
        Error { details: Some(details.into()), ..Error::new(ErrorKind::Fault, message).at(self.origin) }
    }
}

fn nearest<'a>(address: u64, allocations: impl Iterator<Item = &'a Allocation>) -> Option<&'a Allocation> {
    let distance =
        |a: &Allocation| a.address.saturating_sub(address).max(address.saturating_sub(a.address + a.size));
    allocations.min_by_key(|allocation| distance(allocation))
}

fn beside(address: u64, nearest: Option<&Allocation>) -> String {
    let Some(allocation) = nearest else {
        return "nothing is allocated".to_owned();
    };
    let Allocation { address: start, size, label } = allocation;
    let place = match address.checked_sub(*start) {
        None => format!("{} bytes before its start", start - address),
        Some(offset) if offset < *size => format!("at its offset {offset}"),
        Some(offset) => format!("{} bytes past its end", offset - size),
    };
    format!("the nearest allocation is {label} ({size} bytes at {start:#x}), and the access is {place}")
}

/// The 64 bits that stand for a constant bank which lies in global memory.
pub struct BankHandle;

impl BankHandle {
    /// The address is in this many low bits, and the size in the rest.
    pub const ADDRESS_BITS: u32 = 45;
    /// Both count in units of this many bytes.
    pub const UNIT: u32 = 16;

    /// `None` if the handle cannot hold these numbers.
    pub fn pack(address: u64, bytes: u32) -> Option<u64> {
        let units = |number: u64, bits: u32| {
            Some(number / u64::from(Self::UNIT))
                .filter(|units| number.is_multiple_of(Self::UNIT.into()) && units >> bits == 0)
        };
        Some(
            units(address, Self::ADDRESS_BITS)?
                | units(bytes.into(), 64 - Self::ADDRESS_BITS)? << Self::ADDRESS_BITS,
        )
    }
}

/// A word of a constant bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub bank: u32,
    pub offset: u32,
}

impl Place {
    /// From an address in the constant space.
    pub fn at(address: u64) -> Self {
        Place { bank: (address >> 32) as u32, offset: address as u32 }
    }
}
