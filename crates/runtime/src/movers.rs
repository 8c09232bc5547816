//! Records copies and fills among the launches of a Vulkan device.
//!
//! A GPU's copy engine is built for its bus, and moves its own memory several times slower than a kernel does. Going from a
//! kernel to it and back also costs more than a small copy. So most transfers are kernels.

use crate::gpu_kernel::{Dispatches, GpuKernel};
use crate::region::Region;
use anywarp_ir::*;
use anywarp_lower::Exactness;
use anywarp_spirv::Profile;
use anywarp_vulkan::{CopyRegion, Gpu, Recording};
use std::sync::{Arc, OnceLock};

const THREADS: u32 = 256;
const ELEMENTS: [Size; 3] = [Size::B16, Size::B4, Size::B1];
/// A larger copy to or from the host's memory goes to the copy engine.
const MAX_HOST_BYTES: u64 = 64 << 10;
/// A kernel numbers its elements in 32 bits.
const MAX_ELEMENTS: u64 = 1 << 31;

/// The words of a kernel's arguments: two boxes, each an address and two steps, and then the rest.
const TARGET: usize = 0;
const SOURCE: usize = 6;
const WIDTH: usize = 12;
const HEIGHT: usize = 13;
const COUNT: usize = 14;
const PATTERN: usize = 15;

pub enum Source {
    Region(Region),
    /// A row's size is a multiple of the pattern's own period.
    Pattern([u8; 4]),
}

pub struct Transfer {
    pub to: Region,
    pub from: Source,
}

/// A device's kernels that fill and that copy, for each size of element.
#[derive(Default)]
pub struct Movers([[OnceLock<Result<GpuKernel>>; ELEMENTS.len()]; 2]);

fn mover(element: Size, copies: bool) -> Function {
    let mut function = Function::new(if copies { "copy" } else { "fill" }, 32);
    let entry = function.entry;
    let b = &Builder::new(&mut function, entry);
    let word =
        |index: usize| b.load(Access::new(Space::Constant, Size::B4, Order::ReadOnly), 4 * index as u64)[0];
    let wide = |index: usize| b.pack(word(index), word(index + 1));
    let index = b.add(b.mul(b.group_id(Axis::X), THREADS), b.local_index());
    let row = b.udiv(index, word(WIDTH));
    let z = b.udiv(row, word(HEIGHT));
    let x = b.sub(index, b.mul(row, word(WIDTH)));
    let y = b.sub(row, b.mul(z, word(HEIGHT)));
    let place = |first: usize| {
        let steps = [b.constant(Type::I64, element.bytes().into()), wide(first + 2), wide(first + 4)];
        let parts = [x, y, z].into_iter().zip(steps);
        parts.fold(wide(first), |sum, (position, step)| b.add(sum, b.mul(b.zero_extend(position), step)))
    };
    let access = Access::new(Space::Global, element, Order::Plain);
    b.guarded(b.ult(index, word(COUNT)), || {
        let data = match element {
            _ if copies => b.load(access, place(SOURCE)),
            Size::B1 => Values::from_slice(&[b.shr(word(PATTERN), b.shl(b.and(x, 3), 3))]),
            _ => std::iter::repeat_n(word(PATTERN), element.words()).collect(),
        };
        b.store(access, place(TARGET), &data[..]);
    });
    function
}

impl Movers {
    fn get(&self, gpu: &Arc<Gpu>, profile: &Profile, element: usize, copies: bool) -> Result<&GpuKernel> {
        let compile = || {
            let module = anywarp_opt::optimize(mover(ELEMENTS[element], copies))?;
            let function = anywarp_opt::specialize(module, &Shape::new([THREADS, 1, 1]))?;
            GpuKernel::new(gpu, anywarp_spirv::translate(function, profile, Exactness::Guest)?)
        };
        self.0[usize::from(copies)][element].get_or_init(compile).as_ref().map_err(Clone::clone)
    }
}

impl Transfer {
    pub fn regions(&self) -> impl Iterator<Item = &Region> + Clone {
        let source = if let Source::Region(region) = &self.from { Some(region) } else { None };
        std::iter::once(&self.to).chain(source)
    }

    fn is_contiguous(&self) -> bool {
        self.regions().all(|region| region.whole().is_some())
    }

    fn size(&self) -> [u64; 3] {
        if self.is_contiguous() { [self.to.bytes(), 1, 1] } else { self.to.size }
    }

    /// The index of the largest element that every row consists of.
    fn element(&self) -> usize {
        let size = self.size();
        let offsets = |region: &Region| {
            let steps =
                (0..2).filter(|&axis| size[axis + 1] > 1).fold(0, |bits, axis| bits | region.steps[axis]);
            region.address().unwrap_or(0) | steps
        };
        let bits = self.regions().map(offsets).fold(size[0], |all, bits| all | bits);
        ELEMENTS.iter().take_while(|element| !bits.is_multiple_of(element.bytes().into())).count()
    }

    pub fn is_recordable(&self) -> bool {
        let overlaps = matches!(&self.from, Source::Region(from) if from.may_overlap(&self.to));
        let elements = self.to.bytes() / u64::from(ELEMENTS[self.element()].bytes());
        self.regions().all(|region| region.on_gpu().is_some()) && !overlaps && elements <= MAX_ELEMENTS
    }

    pub fn run_on_host(&self) -> crate::Result<()> {
        match &self.from {
            Source::Region(from) => self.to.copy_from(from),
            Source::Pattern(pattern) => self.to.fill(pattern),
        }
    }

    /// Gives what must live until the commands have run.
    pub fn record(
        &self,
        recording: &mut Recording,
        profile: &Profile,
        movers: &Movers,
    ) -> Result<Option<Dispatches>> {
        let elsewhere = || Error::bug("a transfer on the host was recorded");
        let to = self.to.on_gpu().ok_or_else(elsewhere)?;
        let (element, bytes) = (self.element(), self.to.bytes());
        let is_in_words = ELEMENTS[element] != Size::B1;
        let crosses_bus = bytes > MAX_HOST_BYTES
            && self.regions().filter_map(Region::on_gpu).any(|buffer| buffer.is_mapped());
        let suits_engine =
            self.is_contiguous() && (!to.gpu.adapter.is_hardware || crosses_bus || !is_in_words);
        match &self.from {
            Source::Region(from) if suits_engine => {
                let region = CopyRegion { to: self.to.start, from: from.start, size: bytes };
                recording.copy(to, from.on_gpu().ok_or_else(elsewhere)?, [region]);
            }
            Source::Pattern(pattern) if suits_engine && is_in_words && self.to.start.is_multiple_of(4) => {
                recording.fill(to, self.to.start..self.to.start + bytes, u32::from_le_bytes(*pattern));
            }
            from => {
                let kernel = movers.get(&to.gpu, profile, element, matches!(from, Source::Region(_)))?;
                let element_bytes = u64::from(ELEMENTS[element].bytes());
                let grid = [(bytes / element_bytes).div_ceil(THREADS.into()) as u32, 1, 1];
                let dispatches = kernel.dispatches(&Dispatch::new(grid, &[self.arguments(element_bytes)]))?;
                kernel.record(recording, &dispatches, false);
                return Ok(Some(dispatches));
            }
        }
        Ok(None)
    }

    fn arguments(&self, element_bytes: u64) -> Vec<u8> {
        let boxes = self
            .regions()
            .flat_map(|region| [region.address().unwrap_or(0), region.steps[0], region.steps[1]]);
        let mut arguments: Vec<u8> = boxes.flat_map(u64::to_le_bytes).collect();
        arguments.resize(4 * WIDTH, 0);
        let [width, height, _] = self.size();
        let counts = [width / element_bytes, height, self.to.bytes() / element_bytes];
        arguments.extend(counts.into_iter().flat_map(|count| (count as u32).to_le_bytes()));
        arguments.extend(if let Source::Pattern(pattern) = self.from { pattern } else { [0; 4] });
        arguments
    }
}
