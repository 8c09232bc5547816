//! Memory that kernels reach by its address.

use crate::device::Backend;
use crate::guard::Registration;
use crate::{Device, Error, ErrorKind, Result};
use std::ops::Range;
use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Memory on a device, freed when dropped. A kernel is given its [`Buffer::address`].
pub struct Buffer {
    memory: Memory,
    size: u64,
    _registration: Option<Registration>,
}

enum Memory {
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
        let Backend::Vulkan(gpu, _) = self.backend() else { return self.alloc(size) };
        self.alloc_on_gpu(size, &next_label(), |size| anywarp_vulkan::Buffer::shared_with_host(gpu, size))
    }

    pub(crate) fn alloc_labelled(&self, size: u64, label: &str) -> Result<Buffer> {
        match self.backend() {
            Backend::Cpu(heap) => {
                Ok(Buffer { memory: Memory::Cpu(heap.allocate(size, label)?), size, _registration: None })
            }
            Backend::Vulkan(gpu, _) => {
                self.alloc_on_gpu(size, label, |size| anywarp_vulkan::Buffer::new(gpu, size))
            }
        }
    }

    fn alloc_on_gpu(
        &self,
        size: u64,
        label: &str,
        make: impl Fn(u64) -> anywarp_ir::Result<anywarp_vulkan::Buffer>,
    ) -> Result<Buffer> {
        let Some(guard) = self.guard() else {
            return Ok(Buffer { memory: Memory::Vulkan(make(size)?.into()), size, _registration: None });
        };
        let registration = guard.allocate(size, label, make)?;
        Ok(Buffer {
            memory: Memory::Vulkan(registration.buffer.clone()),
            size,
            _registration: Some(registration),
        })
    }
}

fn indices(range: &Range<u64>) -> Range<usize> {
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
            Memory::Cpu(buffer) => buffer.with_contents(|contents| {
                buffer.heap().ledger().inspect(|ledger| ledger.write(buffer.address(), rows));
                for row in rows.iter().map(indices) {
                    contents[row.clone()].copy_from_slice(data.split_off(..row.len()).unwrap_or_default());
                }
            }),
            Memory::Vulkan(buffer) => buffer.write(rows, data)?,
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn gather(&self, rows: &[Range<u64>], mut data: &mut [u8]) -> Result<()> {
        self.check(rows, data.len())?;
        match &self.memory {
            Memory::Cpu(buffer) => buffer.with_contents(|contents| {
                for row in rows.iter().map(indices) {
                    data.split_off_mut(..row.len()).unwrap_or_default().copy_from_slice(&contents[row]);
                }
            }),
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
        match (&self.memory, &source.memory) {
            (Memory::Vulkan(to), Memory::Vulkan(from))
                if size > 0 && match_up && !may_overlap && Arc::ptr_eq(&to.gpu, &from.gpu) =>
            {
                Ok(to.copy_from(rows, from, source_rows)?)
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
            (Memory::Vulkan(buffer), [row]) if size > 0 && (row.start | row.end) % 4 == 0 => {
                Ok(buffer.fill(row.start, size as u64, u32::from_le_bytes(pattern))?)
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
