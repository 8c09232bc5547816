//! What the device says about itself, as attributes and in both layouts of `hipDeviceProp_t`.

use crate::abi::Dialect;
use crate::context::Context;
use crate::target::{PREFERRED, Processor};
use crate::texture::ALIGNMENT;
use anywarp::DeviceKind;
use anywarp_runtime::{MAX_BUFFER_TEXELS, MAX_SIDE, MAX_SLICES};

pub const WAVE: u32 = 32;
pub const MAX_THREADS: u32 = 1024;
pub const THREADS_PER_UNIT: u32 = 2048;
/// For a GPU whose driver does not tell how many it has. These are a gfx1101's.
const GPU_UNITS: u32 = 60;
/// The CPU engine's clock counts nanoseconds. A GPU's counts its own cycles.
const CLOCK_KHZ: u64 = 1_000_000;
/// Atomics of all sizes, doubles, votes, shuffles, system fences, surfaces and 3D grids.
const ARCH_FEATURES: u64 = 0xf7ff;
const NAME_BYTES: usize = 256;
/// The attribute that differs between processors.
const MINOR_VERSION: u32 = 61;

/// The most that a block can have, as on a Radeon or on an sm_86.
pub fn most_shared_bytes() -> u32 {
    if crate::host::is_cuda() { 99 << 10 } else { 64 << 10 }
}

/// A number or several, with where they are found. `NONE` stands for a place that it lacks.
struct Property {
    /// `hipDeviceAttribute_t`: the first of as many as `attributes`.
    attribute: u32,
    attributes: usize,
    /// In ROCm 5's structure and in ROCm 6's.
    offsets: [u32; 2],
    bytes: usize,
    values: Vec<u64>,
}

const NONE: u32 = u32::MAX;

fn ints(attribute: u32, attributes: usize, offsets: [u32; 2], values: &[u32]) -> Property {
    Property {
        attribute,
        attributes,
        offsets,
        bytes: 4,
        values: values.iter().map(|&value| value.into()).collect(),
    }
}

fn int(attribute: u32, offsets: [u32; 2], value: impl Into<u64>) -> Property {
    Property { attribute, attributes: 1, offsets, bytes: 4, values: vec![value.into()] }
}

fn size(attribute: u32, offsets: [u32; 2], value: impl Into<u64>) -> Property {
    Property { bytes: 8, ..int(attribute, offsets, value) }
}

impl Context {
    pub fn name(&self) -> String {
        format!("anywarp on {}", self.device.info().description)
    }

    pub fn units(&self) -> u32 {
        let cores = || std::thread::available_parallelism().map_or(1, |count| count.get() as u32);
        if self.device.info().kind == DeviceKind::Gpu {
            self.known_units().unwrap_or(GPU_UNITS)
        } else {
            cores()
        }
    }

    fn known_units(&self) -> Option<u32> {
        anywarp_runtime::gpu(&self.device)?.units()
    }

    /// Whether one block on each unit is sure to run at once.
    pub fn can_cooperate(&self) -> bool {
        self.device.info().kind == DeviceKind::Cpu || self.known_units().is_some()
    }

    pub fn shared_bytes(&self) -> u32 {
        let most = most_shared_bytes();
        anywarp_runtime::profile(&self.device).map_or(most, |profile| profile.max_shared_bytes.min(most))
    }

    fn properties(&self, processor: Processor) -> Vec<Property> {
        let [major, minor] = processor.version();
        let (shared, is_cpu) = (self.shared_bytes(), self.device.info().kind == DeviceKind::Cpu);
        let (side, layers, most) = (MAX_SIDE, MAX_SLICES, i32::MAX as u32);
        let shares_atomics = self.shares_atomics_with_host();
        vec![
            int(2, [NONE, 600], 1u32),                        // AsyncEngineCount
            int(3, [388, 400], true),                         // CanMapHostMemory
            int(4, [NONE, 684], is_cpu),                      // CanUseHostPointerForRegisteredMem
            int(5, [308, 348], CLOCK_KHZ),                    // ClockRate
            int(8, [360, 576], true),                         // ConcurrentKernels
            int(9, [780, 676], shares_atomics),               // ConcurrentManagedAccess
            int(10, [656, 688], self.can_cooperate()),        // CooperativeLaunch
            int(12, [NONE, 384], true),                       // DeviceOverlap
            int(13, [776, 708], true),                        // DirectManagedMemAccessFromHost
            int(15, [NONE, 664], shares_atomics),             // HostNativeAtomicSupported
            int(16, [652, 396], is_cpu),                      // Integrated
            int(19, [340, 616], 4u32 << 20),                  // L2CacheSize
            int(23, [328, 360], major),                       // ComputeCapabilityMajor
            int(24, [772, 652], true),                        // ManagedMemory
            int(25, [NONE, 712], THREADS_PER_UNIT / WAVE),    // MaxBlocksPerMultiProcessor
            ints(26, 3, [284, 324], &[MAX_THREADS; 3]),       // MaxBlockDim
            ints(29, 3, [296, 336], &[most, 0xffff, 0xffff]), // MaxGridDim
            int(32, [NONE, 512], side),                       // MaxSurface1D
            ints(33, 1, [NONE, 536], &[side, layers]),        // MaxSurface1DLayered
            ints(34, 1, [NONE, 516], &[side, side]),          // MaxSurface2D
            ints(35, 1, [NONE, 544], &[side, side, layers]),  // MaxSurface2DLayered
            ints(36, 1, [NONE, 524], &[side, side, layers]),  // MaxSurface3D
            int(37, [NONE, 556], side),                       // MaxSurfaceCubemap
            ints(38, 1, [NONE, 560], &[side, layers]),        // MaxSurfaceCubemapLayered
            int(39, [668, 408], side),                        // MaxTexture1DWidth
            ints(40, 1, [NONE, 484], &[side, layers]),        // MaxTexture1DLayered
            int(41, [664, 416], MAX_BUFFER_TEXELS),           // MaxTexture1DLinear
            int(42, [NONE, 412], side),                       // MaxTexture1DMipmap
            ints(43, 2, [672, 420], &[side, side]),           // MaxTexture2D
            ints(45, 1, [NONE, 448], &[side, side]),          // MaxTexture2DGather
            ints(46, 1, [NONE, 492], &[side, side, layers]),  // MaxTexture2DLayered
            ints(47, 1, [NONE, 436], &[side, side, side]),    // MaxTexture2DLinear
            ints(48, 1, [NONE, 428], &[side, side]),          // MaxTexture2DMipmap
            ints(49, 3, [680, 456], &[side, side, layers]),   // MaxTexture3D
            ints(52, 1, [NONE, 468], &[side, side, layers]),  // MaxTexture3DAlt
            int(53, [NONE, 480], side),                       // MaxTextureCubemap
            ints(54, 1, [NONE, 504], &[side, layers]),        // MaxTextureCubemapLayered
            int(55, [NONE; 2], MAX_THREADS),                  // MaxThreadsDim
            int(56, [280, 320], MAX_THREADS),                 // MaxThreadsPerBlock
            int(57, [344, 624], THREADS_PER_UNIT),            // MaxThreadsPerMultiProcessor
            size(58, [712, 312], most),                       // MaxPitch
            int(59, [316, 612], 256u32),                      // MemoryBusWidth
            int(60, [312, 608], CLOCK_KHZ),                   // MemoryClockRate
            int(MINOR_VERSION, [332, 364], minor),            // ComputeCapabilityMinor
            int(63, [336, 388], self.units()),                // MultiprocessorCount
            int(71, [272, 304], 1u32 << 16),                  // MaxRegistersPerBlock
            int(72, [NONE, 648], 1u32 << 16),                 // MaxRegistersPerMultiprocessor
            size(74, [264, 296], shared),                     // MaxSharedMemoryPerBlock
            size(75, [NONE, 696], shared),                    // SharedMemPerBlockOptin
            size(76, [NONE, 640], shared),                    // SharedMemPerMultiprocessor
            size(79, [NONE, 568], ALIGNMENT),                 // SurfaceAlignment
            size(81, [720, 368], ALIGNMENT),                  // TextureAlignment
            size(82, [728, 376], ALIGNMENT),                  // TexturePitchAlignment
            size(83, [320, 352], most),                       // TotalConstantMemory
            size(84, [256, 288], self.total_bytes()),         // TotalGlobalMem
            int(85, [NONE, 604], true),                       // UnifiedAddressing
            int(87, [276, 308], WAVE),                        // WarpSize
            int(88, [NONE, 744], true),                       // MemoryPoolsSupported
            int(89, [NONE; 2], self.device.can_reserve()),    // VirtualMemoryManagementSupported
            int(90, [NONE, 728], true),                       // HostRegisterSupported
            int(10000, [352, 1424], CLOCK_KHZ),               // ClockInstructionRate
            size(10002, [376, 1416], shared),                 // MaxSharedMemoryPerMultiprocessor
            int(10013, [NONE; 2], true),                      // CanUseStreamWaitValue
            int(10014, [NONE; 2], true),                      // ImageSupport
            int(10015, [NONE; 2], self.units()),              // PhysicalMultiProcessorCount
            int(10017, [NONE; 2], CLOCK_KHZ),                 // WallClockRate
            int(NONE, [356, 1428], ARCH_FEATURES),
            int(NONE, [392, NONE], processor.number()), // gcnArch
        ]
    }

    /// One that exists and is not listed is 0.
    pub fn attribute(&self, attribute: u32) -> Option<i32> {
        let value = |property: &Property| {
            property.values[..property.attributes]
                .get(attribute.checked_sub(property.attribute)? as usize)
                .copied()
        };
        let exists = matches!(attribute, 0..=91 | 10000..=10020);
        let processor = if attribute == MINOR_VERSION { self.target.name() } else { PREFERRED };
        let properties = self.properties(processor);
        exists.then(|| properties.iter().find_map(value).unwrap_or(0).try_into().unwrap_or(i32::MAX))
    }

    pub fn property_block(&self, dialect: Dialect) -> Vec<u8> {
        let (bytes, processor_offset) = if dialect == Dialect::Rocm5 { (792, 396) } else { (1472, 1160) };
        let processor = if dialect == Dialect::Cuda { PREFERRED } else { self.target.name() };
        let mut block = vec![0; bytes];
        let mut put = |offset: usize, bytes: &[u8]| block[offset..][..bytes.len()].copy_from_slice(bytes);
        put(0, &self.name().bytes().take(NAME_BYTES - 1).collect::<Vec<_>>());
        put(processor_offset, processor.0.as_bytes());
        for Property { offsets, bytes, values, .. } in self.properties(processor) {
            let offset = offsets[usize::from(dialect != Dialect::Rocm5)];
            for (index, value) in values.iter().enumerate().filter(|_| offset != NONE) {
                put(offset as usize + index * bytes, &value.to_le_bytes()[..bytes]);
            }
        }
        block
    }
}
