//! Reserved addresses, which memory is mapped into piece by piece.
#![cfg(target_os = "linux")]

use crate::buffer::Memory;
use crate::device::Backend;
use crate::{Buffer, Device, Error, ErrorKind, Result};
use std::ops::Range;
use std::sync::Arc;

/// Sizes and offsets are multiples of this. It is a multiple of every known device's page.
pub const PAGE_BYTES: u64 = 2 << 20;

/// Memory on a device that has no address.
pub enum Pages {
    Cpu(anywarp_cpu::Pages),
    Vulkan(anywarp_vulkan::Pages),
}

pub struct Reservation {
    /// Covers all of it, mapped or not.
    pub buffer: Arc<Buffer>,
    on_cpu: Option<anywarp_cpu::Reservation>,
}

impl Device {
    #[doc(hidden)]
    pub fn can_reserve(&self) -> bool {
        match self.backend() {
            Backend::Cpu(_) => true,
            Backend::Vulkan(gpu, _) => gpu.can_reserve() && self.guard().is_none(),
        }
    }

    fn check_can_reserve(&self) -> Result<()> {
        let problem = || format!("the device `{}` cannot map memory at reserved addresses", self.info().name);
        if self.can_reserve() { Ok(()) } else { Err(Error::new(ErrorKind::Unsupported, problem())) }
    }
}

impl Pages {
    pub fn new(device: &Device, size: u64) -> Result<Self> {
        device.check_can_reserve()?;
        Ok(match device.backend() {
            Backend::Cpu(_) => Pages::Cpu(anywarp_cpu::Pages::new(size)?),
            Backend::Vulkan(gpu, _) => Pages::Vulkan(anywarp_vulkan::Pages::new(gpu, size)?),
        })
    }
}

impl Reservation {
    /// A GPU chooses the address by itself, so there `alignment` is only checked.
    pub fn new(device: &Device, size: u64, alignment: u64) -> Result<Self> {
        device.check_can_reserve()?;
        let (memory, on_cpu) = match device.backend() {
            Backend::Cpu(heap) => {
                let (reservation, buffer) =
                    anywarp_cpu::Reservation::new(heap, size, alignment.max(PAGE_BYTES))?;
                (Memory::Cpu(buffer), Some(reservation))
            }
            Backend::Vulkan(gpu, _) => {
                (Memory::Vulkan(anywarp_vulkan::Buffer::reserved(gpu, size)?.into()), None)
            }
        };
        let buffer = Buffer::of(memory, size);
        if !buffer.address().is_multiple_of(alignment.max(1)) {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("the device gave no address that is aligned to {alignment}"),
            ));
        }
        Ok(Reservation { buffer: buffer.into(), on_cpu })
    }

    /// Puts the start of `pages` behind a range, or takes away what is there. The caller holds the pages meanwhile.
    pub fn bind(&self, range: Range<u64>, pages: Option<&Pages>) -> Result<()> {
        Ok(match (&self.on_cpu, self.buffer.on_gpu(), pages) {
            (Some(reservation), _, Some(Pages::Cpu(pages))) => reservation.bind(range, Some(pages)),
            (Some(reservation), _, None) => reservation.bind(range, None),
            (_, Some(buffer), Some(Pages::Vulkan(pages))) => buffer.bind(range, Some(pages)),
            (_, Some(buffer), None) => buffer.bind(range, None),
            _ => Err(anywarp_ir::Error::bug("the pages are another device's")),
        }?)
    }
}
