//! What schedules need to know of a device.

use anywarp_cpu::InstructionSet;
use anywarp_ir::{MatrixElement, MatrixProduct};
use anywarp_runtime::{Device, profile};
use std::cmp::Reverse;

/// Threads in a workgroup of any kernel but a product.
pub const THREADS: i64 = 256;
/// A reduction of no more elements than this is unrolled where it is used.
pub const MOST_UNROLLED: i64 = 64;
/// An axis no longer than this is taken for a pixel's channels, which one thread handles together.
pub const MOST_CHANNELS: i64 = 4;

#[derive(Clone, Copy, Debug)]
pub enum Processor {
    /// With the lanes of a vector, and the number of vector registers.
    Cpu {
        lanes: i64,
        registers: i64,
    },
    Gpu,
    /// A driver that runs on the CPU, and is slow to compile long kernels.
    EmulatedGpu,
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub processor: Processor,
    /// Its product of `f16` matrices with `f32` sums.
    pub matrix_unit: Option<MatrixProduct>,
    /// The lanes that a reduction combines by shuffles. With 1, it uses shared memory alone.
    pub warp: i64,
    /// The most rows and columns of pixels for one thread.
    pub tile: [i64; 2],
    /// Tiles shrink to leave this many threads.
    pub least_threads: i64,
    /// A long reduction is split to give about this many.
    pub reducing_threads: i64,
    /// The fewest elements that a thread of a split reduction is given.
    pub least_serial: i64,
    /// A fast path leaves out what happens in no more than one row, and one column, in this many.
    /// One lane on the slow path holds up a warp, and a warp spans many columns.
    pub rarities: [i64; 2],
    /// Aligned loads are widened to this many bytes.
    pub load_bytes: i64,
    /// Whether it has an instruction for correctly rounded quotients.
    pub divides: bool,
    /// How many operations could be done in the time to move a byte, and to start a kernel.
    pub byte_cost: f64,
    pub launch_cost: f64,
}

impl Target {
    pub fn of(device: &Device) -> Self {
        let info = device.info();
        let Some(profile) = profile(device) else {
            let is_wide = InstructionSet::chosen().is_ok_and(|set| set.name() == "AVX-512");
            // Neighbouring lanes must touch neighbouring pixels, so a tile is a column.
            return Target {
                processor: if is_wide {
                    Processor::Cpu { lanes: 16, registers: 32 }
                } else {
                    Processor::Cpu { lanes: 8, registers: 16 }
                },
                matrix_unit: None,
                warp: 32,
                tile: [8, 1],
                least_threads: 4 * THREADS,
                reducing_threads: 1 << 14,
                least_serial: 32,
                rarities: [32, 256],
                load_bytes: 4,
                divides: true,
                byte_cost: 5.0,
                launch_cost: 2e5,
            };
        };
        let wanted = [MatrixElement::F16, MatrixElement::F16, MatrixElement::F32];
        let units = profile.matrix_units.iter().map(|unit| unit.product);
        let units = units.filter(|unit| unit.fragments().map(|fragment| fragment.element) == wanted);
        Target {
            processor: if profile.is_worth_tuning { Processor::Gpu } else { Processor::EmulatedGpu },
            matrix_unit: units
                .min_by_key(|unit| (Reverse(unit.size()[2]), unit.size()[1]))
                .filter(|_| !device.is_exact()),
            warp: info.subgroup_sizes.iter().max().map_or(1, |&size| size.min(32).into()),
            tile: [4, 4],
            least_threads: 1 << 15,
            reducing_threads: 1 << 20,
            least_serial: 32,
            rarities: [32, 256],
            load_bytes: 16,
            divides: false,
            byte_cost: 10.0,
            launch_cost: 5e7,
        }
    }

    pub fn in_miniature(self) -> Self {
        Target { least_threads: 1, least_serial: 2, rarities: [3, 3], launch_cost: 0.0, ..self }
    }
}
