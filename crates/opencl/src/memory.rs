//! Buffers and images, and boxes of bytes in them.

use crate::abi::*;
use crate::constants::*;
use crate::device::{Context, require_same};
use crate::format::ImageFormat;
use crate::mapping::MappedCopy;
use crate::object::{Kind, Ref, Shared};
use anywarp::{Buffer, Image, Texture};
use anywarp_driver::host;
use anywarp_runtime::region::{self, Region, fits, span};
use std::sync::{Arc, Mutex};

/// Of a sub-buffer's start. No type needs more.
pub const ALIGNMENT: u64 = 128;

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    pub context: Shared<Context>,
    pub flags: u64,
    pub properties: Properties,
    pub buffer: Arc<Buffer>,
    pub offset: u64,
    pub size: u64,
    pub parent: Option<Shared<Memory>>,
    /// The program's copy under [`CL_MEM_USE_HOST_PTR`].
    pub host: Option<View>,
    pub picture: Option<Picture>,
    /// The pointer of each open mapping, with its copy if it is one.
    pub mappings: Mutex<Vec<(Address, Option<Arc<MappedCopy>>)>>,
    /// Stands in for a buffer that this process cannot address. All objects in that buffer share it.
    pub staging: Arc<Mutex<Vec<u8>>>,
}

pub struct Picture {
    pub ty: u32,
    pub format: ImageFormat,
    pub image: Image,
    pub texture: Texture,
}

/// The program's memory, with the bytes from row to row and from slice to slice.
#[derive(Clone, Copy)]
pub struct View {
    pub address: Address,
    pub steps: [u64; 2],
}

/// A box, in bytes, rows and slices.
#[derive(Clone, Copy)]
pub struct Block {
    pub origin: [u64; 3],
    pub size: [u64; 3],
}

/// What the host is about to do with an object.
#[derive(Clone, Copy)]
pub enum Use {
    Reading,
    Writing,
}

impl Kind for Memory {
    const INVALID: i32 = CL_INVALID_MEM_OBJECT;
}

pub fn check_flags(flags: u64, host: Address) -> Result {
    let groups = [
        KERNEL_ACCESS,
        HOST_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    ];
    let is_consistent = groups.into_iter().all(|group| (flags & group).count_ones() <= 1);
    require(is_consistent && flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0, CL_INVALID_VALUE)?;
    require((host != 0) == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0), CL_INVALID_HOST_PTR)
}

impl Block {
    pub fn line(offset: u64, size: u64) -> Self {
        Block { origin: [offset, 0, 0], size: [size, 1, 1] }
    }

    /// Its bytes from the first to the last, which must be within `room`.
    pub fn within(self, steps: [u64; 2], room: u64) -> Result<std::ops::Range<u64>> {
        require(!self.size.contains(&0), CL_INVALID_VALUE)?;
        Ok(span(self.origin, self.size, steps).filter(|span| span.end <= room).ok_or(CL_INVALID_VALUE)?)
    }

    /// The steps for pitches of which 0 stands for no padding.
    pub fn steps(self, row: u64, slice: u64) -> Result<[u64; 2]> {
        let row = if row == 0 { self.size[0] } else { row };
        let least = row.checked_mul(self.size[1]).ok_or(CL_INVALID_VALUE)?;
        require(row >= self.size[0] && (slice == 0 || slice >= least), CL_INVALID_VALUE)?;
        Ok([row, slice.max(least)])
    }
}

impl View {
    pub fn region(self, block: Block) -> Result<Region> {
        let span = block.within(self.steps, u64::MAX)?;
        let memory = region::Memory::Host(host::memory(self.address, span.end)?);
        Ok(Region { memory, start: span.start, steps: self.steps, size: block.size })
    }
}

impl Picture {
    pub fn texel_bytes(&self) -> u64 {
        self.image.format().bytes().into()
    }

    /// The layers of lines count as slices here, and as rows in OpenCL.
    pub fn block(&self, origin: [u64; 3], size: [u64; 3]) -> Result<Block> {
        let [origin, size] = [origin, size]
            .map(|[x, y, z]| if self.ty == CL_MEM_OBJECT_IMAGE1D_ARRAY { [x, z, y] } else { [x, y, z] });
        let room = self.image.extent().size();
        require(
            (0..3).all(|axis| size[axis] > 0 && fits(origin[axis], size[axis], room[axis].into())),
            CL_INVALID_VALUE,
        )?;
        let [origin, size] = [origin, size].map(|[x, y, z]| [x * self.texel_bytes(), y, z]);
        Ok(Block { origin, size })
    }

    pub fn has_slices(&self) -> bool {
        [CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY].contains(&self.ty)
    }
}

impl Memory {
    pub fn new(context: Shared<Context>, flags: u64, buffer: Arc<Buffer>) -> Self {
        let (size, properties, mappings) = (buffer.size(), Properties(Vec::new()), Mutex::default());
        Memory {
            context,
            flags,
            properties,
            buffer,
            offset: 0,
            size,
            parent: None,
            host: None,
            picture: None,
            mappings,
            staging: Arc::default(),
        }
    }

    /// A part of `parent`, which may be allowed less than it.
    pub fn within(parent: Shared<Memory>, flags: u64, offset: u64, size: u64) -> Result<Self> {
        require(flags & PLACEMENT == 0, CL_INVALID_VALUE)?;
        check_flags(flags, 0)?;
        let inherit = |group: u64, loosest: u64, strictest: u64| match (flags & group, parent.flags & group) {
            (0, given) => Ok(given),
            (own, given) => {
                require(given & !loosest == 0 || [given, strictest].contains(&own), CL_INVALID_VALUE)
                    .map(|()| own)
            }
        };
        let flags = inherit(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?
            | inherit(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?
            | parent.flags & PLACEMENT;
        let (whole, host) = (Memory::new(parent.context.clone(), flags, parent.buffer.clone()), parent.host);
        let host = host.map(|view| View { address: view.address + offset, ..view });
        let staging = parent.staging.clone();
        Ok(Memory { offset: parent.offset + offset, size, host, staging, parent: Some(parent), ..whole })
    }

    /// A buffer of `context`.
    pub fn buffer(handle: Ref<Memory>, context: &Shared<Context>) -> Result<Shared<Memory>> {
        let memory = handle.get()?;
        require(memory.picture.is_none(), CL_INVALID_MEM_OBJECT)?;
        require_same(&memory.context, context).map(|()| memory)
    }

    /// An image of `context`, and a box of its texels.
    pub fn image(
        handle: Ref<Memory>,
        context: &Shared<Context>,
        origin: In<[u64; 3]>,
        size: In<[u64; 3]>,
    ) -> Result<(Shared<Memory>, Block)> {
        let memory = handle.get()?;
        let block = memory.picture()?.block(origin.get()?, size.get()?)?;
        require_same(&memory.context, context).map(|()| (memory, block))
    }

    pub fn picture(&self) -> Result<&Picture> {
        Ok(self.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?)
    }

    pub fn address(&self) -> Address {
        self.buffer.address() + self.offset
    }

    pub fn allow(&self, wanted: Use) -> Result {
        let other_only =
            if let Use::Reading = wanted { CL_MEM_HOST_WRITE_ONLY } else { CL_MEM_HOST_READ_ONLY };
        require(self.flags & (other_only | CL_MEM_HOST_NO_ACCESS) == 0, CL_INVALID_OPERATION)
    }

    /// Those of an image on the device.
    pub fn steps(&self) -> [u64; 2] {
        let of_image = |Picture { image, .. }: &Picture| {
            [image.pitch(), image.pitch() * u64::from(image.extent().size()[1])]
        };
        self.picture.as_ref().map_or([0; 2], of_image)
    }

    pub fn region(&self, block: Block) -> Result<Region> {
        self.region_with(block, self.steps())
    }

    pub fn region_with(&self, block: Block, steps: [u64; 2]) -> Result<Region> {
        let start = self.offset + block.within(steps, self.size)?.start;
        Ok(Region { memory: region::Memory::Buffer(self.buffer.clone()), start, steps, size: block.size })
    }

    pub fn all_bytes(&self) -> Result<Region> {
        self.region_with(Block::line(0, self.size), [0; 2])
    }

    /// Where it is mapped, and whether that is a copy.
    pub fn view(&self) -> (View, bool) {
        let address = match self.host {
            Some(view) => return (view, true),
            None if self.context.device.is_host() => self.address(),
            None => {
                let staging = &mut *lock(&self.staging);
                if staging.is_empty() {
                    *staging = vec![0; (self.buffer.size() + ALIGNMENT) as usize];
                }
                (staging.as_mut_ptr().expose_provenance() as Address).next_multiple_of(ALIGNMENT)
                    + self.offset
            }
        };
        (View { address, steps: self.steps() }, !self.context.device.is_host())
    }
}
