//! A box of bytes in a buffer or in the program's own memory, and copies between two.

use crate::buffer::indices;
use crate::check::Work;
use crate::trace::{self, Activity};
use crate::{Buffer, Error, ErrorKind, HostMemory, Result};
use anywarp_check::{Class, Span};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub enum Memory {
    Buffer(Arc<Buffer>),
    Host(HostMemory),
    /// Packed bytes that are only read.
    Owned(Arc<[u8]>),
}

/// A box that is known to lie in its memory.
#[derive(Clone)]
pub struct Region {
    pub memory: Memory,
    pub start: u64,
    /// From row to row, and from slice to slice.
    pub steps: [u64; 2],
    /// In bytes, rows and slices. None is 0.
    pub size: [u64; 3],
}

/// The offsets of a box's first byte and past its last.
pub fn span(position: [u64; 3], size: [u64; 3], [pitch, slice]: [u64; 2]) -> Option<Range<u64>> {
    let offset =
        |[x, y, z]: [u64; 3]| z.checked_mul(slice)?.checked_add(y.checked_mul(pitch)?)?.checked_add(x);
    let start = offset(position)?;
    Some(start..start.checked_add(offset([size[0], size[1] - 1, size[2] - 1])?)?)
}

pub fn fits(position: u64, size: u64, room: u64) -> bool {
    position.checked_add(size).is_some_and(|end| end <= room)
}

impl Region {
    /// A box without gaps at the start of `memory`.
    pub fn packed(memory: Memory, size: [u64; 3]) -> Region {
        Region { memory, start: 0, steps: [size[0], size[0] * size[1]], size }
    }

    fn buffer(&self) -> Option<&Buffer> {
        if let Memory::Buffer(buffer) = &self.memory { Some(buffer) } else { None }
    }

    /// Where kernels find its first byte.
    pub(crate) fn address(&self) -> Option<u64> {
        Some(self.buffer()?.address() + self.start)
    }

    pub(crate) fn on_gpu(&self) -> Option<&anywarp_vulkan::Buffer> {
        self.buffer()?.on_gpu()
    }

    /// A quicker and coarser [`Region::overlaps`].
    pub(crate) fn may_overlap(&self, other: &Region) -> bool {
        let extent = |region: &Region| {
            Some(region.address()?..region.address()? + span([0; 3], region.size, region.steps)?.end)
        };
        extent(self).zip(extent(other)).is_some_and(|(own, others)| anywarp_ir::overlap(&own, &others))
    }

    pub fn bytes(&self) -> u64 {
        self.size.iter().product()
    }

    /// All its bytes as one range, if they have no gaps.
    pub(crate) fn whole(&self) -> Option<Range<u64>> {
        let bytes = self.bytes();
        (span([0; 3], self.size, self.steps)?.end == bytes).then_some(self.start..self.start + bytes)
    }

    fn each_row(&self) -> Vec<Range<u64>> {
        let ([width, height, depth], [pitch, slice]) = (self.size, self.steps);
        let starts = (0..depth).flat_map(|z| (0..height).map(move |y| self.start + z * slice + y * pitch));
        starts.map(|start| start..start + width).collect()
    }

    fn rows(&self) -> Vec<Range<u64>> {
        self.whole().map_or_else(|| self.each_row(), |whole| vec![whole])
    }

    /// Whether the two have a byte of a buffer in common.
    pub fn overlaps(&self, other: &Region) -> bool {
        let (Memory::Buffer(own), Memory::Buffer(others)) = (&self.memory, &other.memory) else {
            return false;
        };
        let meets = |rows: Vec<Range<u64>>| {
            let next = |row: &Range<u64>| rows.get(rows.partition_point(|own| own.end <= row.start));
            other.rows().iter().any(|row| next(row).is_some_and(|own| own.start < row.end))
        };
        Arc::ptr_eq(own, others) && meets(self.rows())
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut data = vec![0; self.bytes() as usize];
        match &self.memory {
            Memory::Buffer(buffer) => buffer.gather(&self.rows(), &mut data)?,
            Memory::Owned(bytes) => data.copy_from_slice(bytes),
            Memory::Host(memory) => memory.read(|all| {
                let rows = self.rows();
                data.chunks_mut(indices(&rows[0]).len())
                    .zip(&rows)
                    .for_each(|(to, row)| to.copy_from_slice(&all[indices(row)]));
            }),
        }
        Ok(data)
    }

    pub fn write(&self, data: &[u8]) -> Result<()> {
        let rows = self.rows();
        match &self.memory {
            Memory::Buffer(buffer) => buffer.scatter(&rows, data)?,
            Memory::Owned(_) => {
                return Err(Error::new(ErrorKind::Bug, "a copy of the host's data was written to"));
            }
            Memory::Host(memory) => memory.write(|all| {
                data.chunks(indices(&rows[0]).len())
                    .zip(&rows)
                    .for_each(|(from, row)| all[indices(row)].copy_from_slice(from));
            }),
        }
        Ok(())
    }

    /// Like [`Region::write`], but in the program's memory it leaves alone the bytes that are the same in `old`.
    pub fn write_changes(&self, old: &[u8], new: &[u8]) -> Result<()> {
        let Memory::Host(memory) = &self.memory else { return self.write(new) };
        let rows = self.rows();
        let length = indices(&rows[0]).len();
        memory.write(|all| {
            for (row, (old, new)) in rows.iter().zip(old.chunks(length).zip(new.chunks(length))) {
                for (place, (old, new)) in all[indices(row)].iter_mut().zip(old.iter().zip(new)) {
                    if old != new {
                        *place = *new;
                    }
                }
            }
        });
        Ok(())
    }

    /// Tells a check of a transfer that accesses each of these boxes.
    fn announce(work: &'static str, accesses: &[(&Region, Class)]) {
        let watched =
            accesses.iter().filter_map(|&(region, class)| Some((region.buffer()?.watched()?, region, class)));
        let footprint = watched.clone().map(|(own, region, class)| {
            let start = own.allocation.address;
            let span = |row: Range<u64>| Span { bytes: start + row.start..start + row.end, class, site: 0 };
            (&own.allocation, region.rows().into_iter().map(span).collect())
        });
        if let Some((own, ..)) = watched.clone().next() {
            own.checker.follow(Work::Transfer(work), footprint);
        }
    }

    /// A row's size is a multiple of the pattern's own period.
    pub fn fill(&self, pattern: &[u8]) -> Result<()> {
        Region::announce("fill", &[(self, Class::Write)]);
        let bytes = self.bytes() as usize;
        trace::timing(Activity::Transfer { bytes: self.bytes() }, "fill", || match &self.memory {
            Memory::Buffer(buffer) if 4usize.is_multiple_of(pattern.len()) => {
                buffer.fill(&self.rows(), std::array::from_fn(|index| pattern[index % pattern.len()]))
            }
            _ => self.write(&pattern.repeat(bytes.div_ceil(pattern.len()))[..bytes]),
        })
    }

    pub fn copy_from(&self, source: &Region) -> Result<()> {
        Region::announce("copy", &[(self, Class::Write), (source, Class::Read)]);
        let name = match (self.buffer(), source.buffer()) {
            (Some(_), Some(_)) => "copy on the device",
            (Some(_), None) => "copy to the device",
            (None, Some(_)) => "copy to the host",
            (None, None) => "copy on the host",
        };
        trace::timing(Activity::Transfer { bytes: self.bytes() }, name, || self.move_bytes(source))
    }

    fn move_bytes(&self, source: &Region) -> Result<()> {
        match ((&self.memory, self.whole()), (&source.memory, source.whole())) {
            ((Memory::Buffer(to), Some(whole)), (Memory::Buffer(from), Some(all))) => {
                to.copy_from(&[whole], from, &[all])
            }
            ((Memory::Buffer(to), _), (Memory::Buffer(from), _)) => {
                to.copy_from(&self.each_row(), from, &source.each_row())
            }
            ((Memory::Buffer(_), _), (Memory::Host(from), Some(whole))) => {
                from.read(|all| self.write(&all[indices(&whole)]))
            }
            ((Memory::Host(to), Some(whole)), (Memory::Buffer(from), _)) => {
                to.write(|all| from.gather(&source.rows(), &mut all[indices(&whole)]))
            }
            (_, (Memory::Owned(bytes), _)) => self.write(bytes),
            _ => self.write(&source.to_vec()?),
        }
    }
}
