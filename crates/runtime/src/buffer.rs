//! Memory that kernels reach by its address.

use crate::check::Watched;
use crate::device::Backend;
use crate::guard::Registration;
use crate::{Device, Error, ErrorKind, HostMemory, Result};
use anywarp_ir::{Allocation, Label};
use anywarp_vulkan::{CopyRegion, Engine, Recording};
use std::ops::Range;
use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The CPU engine's fills copy this much at a time.
const FILL_BYTES: usize = 16 << 10;
/// Programs expect pinned and managed memory to start a page.
const HOST_PAGE_BYTES: usize = 4096;

/// Memory on a device, freed when dropped. A kernel is given its [`Buffer::address`].
pub struct Buffer {
    memory: Memory,
    size: u64,
    _registration: Option<Registration>,
    watched: Option<Box<Watched>>,
}

pub(crate) enum Memory {
    Cpu(anywarp_cpu::Buffer),
    Vulkan(Arc<anywarp_vulkan::Buffer>),
}

fn next_label() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("buffer {}", COUNT.fetch_add(1, Relaxed))
}

impl Device {
    /// Allocates `size` bytes of zeros.
    pub fn alloc(&self, size: u64) -> Result<Buffer> {
        self.alloc_labelled(size, &next_label())
    }

    /// Like [`Device::alloc`], for an interface that promises no zeros. A check reports reads of them.
    #[doc(hidden)]
    pub fn alloc_unwritten(&self, size: u64) -> Result<Buffer> {
        let buffer = self.alloc(size)?;
        if let Some(ledger) = self.ledger() {
            ledger.leave_unwritten(buffer.address(), size);
        }
        Ok(buffer)
    }

    /// Only the `check` device has one.
    pub(crate) fn ledger(&self) -> Option<&anywarp_check::Ledger> {
        crate::cpu_heap(self)?.ledger()
    }

    /// Allocates a copy of `data`.
    pub fn upload(&self, data: &[u8]) -> Result<Buffer> {
        let buffer = self.alloc(data.len() as u64)?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    /// Like [`Device::alloc`], and its address is also where this process finds it.
    #[doc(hidden)]
    pub fn alloc_shared_with_host(&self, size: u64) -> Result<Buffer> {
        let label = self.label(&next_label());
        match self.backend() {
            Backend::Cpu(heap) => {
                Ok(self.on_cpu(heap.allocate_aligned(size, HOST_PAGE_BYTES, label.clone())?, size, label))
            }
            Backend::Vulkan(gpu, _) => {
                self.alloc_on_gpu(size, label, |size| anywarp_vulkan::Buffer::shared_with_host(gpu, size))
            }
        }
    }

    /// Lets kernels reach memory of this process. On a GPU its address may be another.
    #[doc(hidden)]
    pub fn import(&self, memory: HostMemory) -> Result<Buffer> {
        let label = self.label("registered memory");
        let imported = match self.backend() {
            Backend::Cpu(heap) => {
                return Ok(self.on_cpu(memory.import_to_cpu(heap, label.clone()), memory.size(), label));
            }
            Backend::Vulkan(..) if self.guard().is_some() => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    "accesses to the program's own memory cannot be guarded",
                ));
            }
            Backend::Vulkan(gpu, _) => Memory::Vulkan(memory.import_to_gpu(gpu)?.into()),
        };
        Ok(Buffer::of(imported, memory.size()))
    }

    /// Memory for data on its way between the host and a queue, on a device that records copies.
    pub(crate) fn staging(&self, size: u64) -> Result<Option<Buffer>> {
        let (Backend::Vulkan(gpu, _), true) = (self.backend(), self.records_transfers()) else {
            return Ok(None);
        };
        Ok(Some(Buffer::of(Memory::Vulkan(anywarp_vulkan::Buffer::staging(gpu, size)?.into()), size)))
    }

    /// Whether copies and fills may share submissions with launches.
    pub(crate) fn records_transfers(&self) -> bool {
        self.guard().is_none() && !crate::trace::is_tracing()
    }

    fn label(&self, name: &str) -> Label {
        Label { made_at: self.checker().call_stack(), ..name.into() }
    }

    fn on_cpu(&self, buffer: anywarp_cpu::Buffer, size: u64, label: Label) -> Buffer {
        let allocation = Allocation { address: buffer.address(), size, label };
        let watched = self.ledger().map(|_| Watched { checker: self.checker().clone(), allocation }.into());
        Buffer { watched, ..Buffer::of(Memory::Cpu(buffer), size) }
    }

    pub(crate) fn alloc_labelled(&self, size: u64, name: &str) -> Result<Buffer> {
        let label = self.label(name);
        match self.backend() {
            Backend::Cpu(heap) => Ok(self.on_cpu(heap.allocate(size, label.clone())?, size, label)),
            Backend::Vulkan(gpu, _) => {
                self.alloc_on_gpu(size, label, |size| anywarp_vulkan::Buffer::new(gpu, size))
            }
        }
    }

    fn alloc_on_gpu(
        &self,
        size: u64,
        label: Label,
        make: impl Fn(u64) -> anywarp_ir::Result<anywarp_vulkan::Buffer>,
    ) -> Result<Buffer> {
        let Some(guard) = self.guard() else {
            return Ok(Buffer::of(Memory::Vulkan(make(size)?.into()), size));
        };
        let registration = guard.allocate(size, label, make)?;
        Ok(Buffer {
            memory: Memory::Vulkan(registration.buffer.clone()),
            size,
            _registration: Some(registration),
            watched: None,
        })
    }
}

fn note_written(buffer: &anywarp_cpu::Buffer, rows: &[Range<u64>]) {
    if let Some(ledger) = buffer.heap().ledger() {
        ledger.write(buffer.address(), rows);
    }
}

pub(crate) fn indices(range: &Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn extent(ranges: &[Range<u64>]) -> Range<u64> {
    ranges
        .iter()
        .cloned()
        .reduce(|all, range| all.start.min(range.start)..all.end.max(range.end))
        .unwrap_or_default()
}

impl Buffer {
    pub(crate) fn of(memory: Memory, size: u64) -> Buffer {
        Buffer { memory, size, _registration: None, watched: None }
    }

    pub(crate) fn watched(&self) -> Option<&Watched> {
        self.watched.as_deref()
    }

    pub(crate) fn on_gpu(&self) -> Option<&anywarp_vulkan::Buffer> {
        if let Memory::Vulkan(buffer) = &self.memory { Some(buffer) } else { None }
    }

    /// The 64-bit address that kernels on this buffer's device use for its first byte.
    pub fn address(&self) -> u64 {
        match &self.memory {
            Memory::Cpu(buffer) => buffer.address(),
            Memory::Vulkan(buffer) => buffer.address(),
        }
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    #[doc(hidden)]
    pub fn is_on(&self, device: &Device) -> bool {
        match (&self.memory, device.backend()) {
            (Memory::Cpu(buffer), Backend::Cpu(heap)) => Arc::ptr_eq(buffer.heap(), heap),
            (Memory::Vulkan(buffer), Backend::Vulkan(gpu, _)) => Arc::ptr_eq(&buffer.gpu, gpu),
            _ => false,
        }
    }

    #[doc(hidden)]
    pub fn range(&self, offset: u64, length: u64) -> Result<Range<u64>> {
        let end = offset.checked_add(length).filter(|&end| end <= self.size);
        let beyond = || {
            Error::new(
                ErrorKind::Malformed,
                format!("{length} bytes at offset {offset} do not fit a buffer of {}", self.size),
            )
        };
        Ok(offset..end.ok_or_else(beyond)?)
    }

    /// Checks ranges that are all empty or all not, and gives their total size.
    fn total(&self, ranges: &[Range<u64>]) -> Result<usize> {
        ranges
            .iter()
            .map(|range| Ok(indices(&self.range(range.start, range.end.wrapping_sub(range.start))?).len()))
            .sum()
    }

    fn check(&self, ranges: &[Range<u64>], length: usize) -> Result<()> {
        match self.total(ranges)? {
            total if total == length => Ok(()),
            total => Err(Error::new(
                ErrorKind::Malformed,
                format!("the data has {length} bytes, and its place {total}"),
            )),
        }
    }

    /// Copies `data` into the buffer, from byte `offset` on.
    pub fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        self.scatter(from_ref(&self.range(offset, data.len() as u64)?), data)
    }

    /// Fills `data` from the buffer, from byte `offset` on.
    pub fn read(&self, offset: u64, data: &mut [u8]) -> Result<()> {
        self.gather(from_ref(&self.range(offset, data.len() as u64)?), data)
    }

    /// The whole contents.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let (mut data, size) = (Vec::new(), self.size as usize);
        let no_room =
            |_| Error::new(ErrorKind::Limit, format!("there is no room for {size} bytes in host memory"));
        data.try_reserve_exact(size).map_err(no_room)?;
        data.resize(size, 0);
        self.read(0, &mut data)?;
        Ok(data)
    }

    /// Fills each of `rows` with the next part of `data`.
    #[doc(hidden)]
    pub fn scatter(&self, rows: &[Range<u64>], mut data: &[u8]) -> Result<()> {
        self.check(rows, data.len())?;
        match &self.memory {
            Memory::Cpu(buffer) => {
                note_written(buffer, rows);
                for row in rows {
                    buffer.write(row.start, data.split_off(..indices(row).len()).unwrap_or_default());
                }
            }
            Memory::Vulkan(buffer) => buffer.write(rows, data)?,
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn gather(&self, rows: &[Range<u64>], mut data: &mut [u8]) -> Result<()> {
        self.check(rows, data.len())?;
        match &self.memory {
            Memory::Cpu(buffer) => {
                for row in rows {
                    buffer.read(row.start, data.split_off_mut(..indices(row).len()).unwrap_or_default());
                }
            }
            Memory::Vulkan(buffer) => buffer.read(rows, data)?,
        }
        Ok(())
    }

    /// The two lists of rows may overlap.
    #[doc(hidden)]
    pub fn copy_from(&self, rows: &[Range<u64>], source: &Buffer, source_rows: &[Range<u64>]) -> Result<()> {
        let (size, [to, from]) = (source.total(source_rows)?, [rows, source_rows].map(extent));
        self.check(rows, size)?;
        let may_overlap = std::ptr::eq(self, source) && anywarp_ir::overlap(&to, &from);
        let match_up =
            rows.iter().map(|row| indices(row).len()).eq(source_rows.iter().map(|row| indices(row).len()));
        let is_direct = size > 0 && match_up && !may_overlap;
        let pairs = rows.iter().zip(source_rows);
        match (&self.memory, &source.memory) {
            (Memory::Cpu(to), Memory::Cpu(from)) if is_direct => {
                note_written(to, rows);
                pairs.for_each(|(row, source)| {
                    to.copy_from(row.start, from, source.start, indices(row).len())
                });
                Ok(())
            }
            (Memory::Vulkan(to), Memory::Vulkan(from)) if is_direct && Arc::ptr_eq(&to.gpu, &from.gpu) => {
                let region = |(row, source): (&Range<u64>, &Range<u64>)| CopyRegion {
                    to: row.start,
                    from: source.start,
                    size: row.end - row.start,
                };
                let mut recording = Recording::new(&to.gpu, Engine::Transfer)?;
                recording.copy(to, from, pairs.map(region));
                Ok(recording.run(None)?)
            }
            _ => {
                let mut data = vec![0; size];
                source.gather(source_rows, &mut data)?;
                self.scatter(rows, &data)
            }
        }
    }

    /// Repeats `pattern` in each row. A row's size is a multiple of the pattern's own period.
    #[doc(hidden)]
    pub fn fill(&self, rows: &[Range<u64>], pattern: [u8; 4]) -> Result<()> {
        let size = self.total(rows)?;
        match (&self.memory, rows) {
            (Memory::Vulkan(buffer), [row])
                if size > 0 && (buffer.address() | row.start | row.end) % 4 == 0 =>
            {
                let mut recording = Recording::new(&buffer.gpu, Engine::Transfer)?;
                recording.fill(buffer, row.clone(), u32::from_le_bytes(pattern));
                Ok(recording.run(None)?)
            }
            (Memory::Cpu(buffer), _) => {
                note_written(buffer, rows);
                let run = pattern.repeat(size.min(FILL_BYTES).div_ceil(4));
                for row in rows {
                    for start in row.clone().step_by(FILL_BYTES) {
                        buffer.write(start, &run[..run.len().min((row.end - start) as usize)]);
                    }
                }
                Ok(())
            }
            _ => self.scatter(rows, &pattern.repeat(size.div_ceil(4))[..size]),
        }
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Buffer({} bytes at {:#x})", self.size, self.address())
    }
}
