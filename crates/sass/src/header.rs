//! The shader program header, as NVIDIA's open `clc797sph.h` lays it out, and the attribute addresses that its maps follow.
//! Maxwell's version 3 is the start of version 4.

use crate::Family;
use anywarp_ir::*;
use std::ops::Range;

const VERSION: Range<usize> = 5..10;
const STAGE: Range<usize> = 10..14;
const SEPARATE_TARGETS: usize = 14;
const PASSTHROUGH: usize = 24;
const LOCAL_BYTES: Range<usize> = 32..56;
const PATCH_WORDS: Range<usize> = 56..64;
const THREADS: Range<usize> = 88..96;
const TOPOLOGY: Range<usize> = 120..124;
const MAX_VERTICES: Range<usize> = 128..140;
/// These have a bit for each word of the attributes.
const INPUT_MAP: usize = 160;
const OUTPUT_MAP: usize = 400;
const MAPPED_WORDS: u32 = 240;
/// A pixel shader's has two bits for each generic word.
const INTERPOLATION_MAP: usize = 192;
const COLOUR_MAP: usize = 576;
const WRITES_SAMPLE_MASK: usize = 608;
const WRITES_DEPTH: usize = 609;
const INTERLOCK: usize = 610;

pub const BYTES: usize = 128;
pub const TARGETS: u32 = 8;
pub const PATCH_START: u32 = 0x20;
pub const GENERIC_START: u32 = 0x80;
pub const DISTANCES: Range<u32> = 0x2c0..0x2e0;

pub struct Header {
    bytes: [u8; BYTES],
    pub stage: Stage,
}

pub fn size(family: Family) -> usize {
    if family == Family::Maxwell { 0x50 } else { BYTES }
}

impl Header {
    pub fn new(bytes: &[u8], family: Family) -> Result<Self> {
        let mut header = Header { bytes: [0; BYTES], stage: Stage::Compute };
        header.bytes[..bytes.len()].copy_from_slice(bytes);
        let (version, expected) = (header.field(VERSION), if family == Family::Maxwell { 3 } else { 4 });
        if version != expected {
            return Err(Error::malformed(format!(
                "the shader's header has version {version}, not {expected}; is this compute code, or is `arch` wrong or missing?"
            )));
        }
        header.stage = match header.field(STAGE) {
            stage @ 1..=5 => Stage::ALL[stage as usize],
            stage => {
                return Err(Error::malformed(format!("the shader's header names the unknown stage {stage}")));
            }
        };
        match header.stage {
            Stage::Geometry if header.flag(PASSTHROUGH) => {
                Err(Error::unsupported("the geometry shader is a pass-through one"))
            }
            Stage::Pixel if header.flag(INTERLOCK) => {
                Err(Error::unsupported("the pixel shader has an interlock"))
            }
            _ => Ok(header),
        }
    }

    fn flag(&self, bit: usize) -> bool {
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }

    fn field(&self, bits: Range<usize>) -> u32 {
        bits.rev().fold(0, |value, bit| value << 1 | u32::from(self.flag(bit)))
    }

    pub fn local_bytes(&self) -> u32 {
        self.field(LOCAL_BYTES)
    }

    /// A hull shader's, tessellation levels included.
    pub fn patch_bytes(&self) -> u32 {
        4 * self.field(PATCH_WORDS)
    }

    /// The addresses of the attributes that a stage before the pixel one reads or writes.
    pub fn mapped(&self, is_output: bool) -> impl Iterator<Item = u32> {
        let map = if is_output { OUTPUT_MAP } else { INPUT_MAP };
        (0..MAPPED_WORDS).filter(move |&word| self.flag(map + word as usize)).map(|word| 4 * word)
    }

    /// Of a pixel shader's generic word.
    pub fn interpolation(&self, index: u32) -> Option<Interpolation> {
        let first = INTERPOLATION_MAP + 2 * index as usize;
        [None, Some(Interpolation::Flat), Some(Interpolation::Perspective), Some(Interpolation::Linear)]
            [self.field(first..first + 2) as usize]
    }

    /// A bit for each channel that is written.
    pub fn channels(&self, target: u32) -> u32 {
        let first = COLOUR_MAP + 4 * target as usize;
        self.field(first..first + 4)
    }

    /// Whether every target gets colour 0, as NVIDIA's description of the header says for a clear `MrtEnable`.
    pub fn broadcasts_colour(&self) -> bool {
        !self.flag(SEPARATE_TARGETS) && self.channels(0) != 0
    }

    pub fn writes_sample_mask(&self) -> bool {
        self.flag(WRITES_SAMPLE_MASK)
    }

    pub fn writes_depth(&self) -> bool {
        self.flag(WRITES_DEPTH)
    }

    /// Adds the header's own modes to a job's.
    pub fn modes(&self, mut modes: StageModes) -> Result<StageModes> {
        let threads = self.field(THREADS);
        if matches!(self.stage, Stage::Hull | Stage::Geometry) && !(1..=32).contains(&threads) {
            return Err(Error::malformed(format!(
                "the shader's header asks for {threads} threads a primitive, not 1 to 32"
            )));
        }
        match self.stage {
            Stage::Hull => modes.output_vertices = threads,
            Stage::Domain if modes.domain.is_none() => {
                return Err(Error::unsupported("a domain shader needs `tessellation.domain` in its job"));
            }
            Stage::Geometry if modes.input_primitive.is_none() => {
                return Err(Error::unsupported("a geometry shader needs `geometry.input` in its job"));
            }
            Stage::Geometry => {
                (modes.invocations, modes.output_vertices) = (threads, self.field(MAX_VERTICES).max(1));
                modes.output_primitive = Some(match self.field(TOPOLOGY) {
                    1 => OutputPrimitive::Points,
                    6 => OutputPrimitive::LineStrip,
                    7 => OutputPrimitive::TriangleStrip,
                    other => {
                        return Err(Error::malformed(format!(
                            "the shader's header names the unknown topology {other}"
                        )));
                    }
                });
            }
            Stage::Pixel => {
                for (location, mode) in (0..).zip(&mut modes.interpolation) {
                    let mut used = (0..4).filter_map(|word| self.interpolation(4 * location + word));
                    *mode = used.next();
                    if used.any(|other| Some(other) != *mode) {
                        return Err(Error::unsupported(format!(
                            "the words of input location {location} are interpolated in different ways"
                        )));
                    }
                }
            }
            _ => {}
        }
        Ok(modes)
    }
}

/// The word at an attribute address, in the space of a patch or of a vertex.
pub fn port(address: u32, is_patch: bool, first_cull_distance: Option<u32>) -> Option<Port> {
    use Varying::*;
    let first_cull = DISTANCES.start + 4 * first_cull_distance.unwrap_or(8).min(8);
    let layout: &[(u32, u32, Varying)] = if is_patch {
        &[(0, 4, TessOuter), (0x10, 2, TessInner), (PATCH_START, 4 * LOCATIONS as u32, Patch)]
    } else {
        &[
            (0x60, 1, PrimitiveId),
            (0x64, 1, Layer),
            (0x68, 1, Viewport),
            (0x6c, 1, PointSize),
            (0x70, 4, Position),
            (GENERIC_START, 4 * LOCATIONS as u32, Generic),
            (DISTANCES.start, (first_cull - DISTANCES.start) / 4, ClipDistance),
            (first_cull, (DISTANCES.end - first_cull) / 4, CullDistance),
            (0x2e0, 2, PointCoord),
            (0x2f0, 2, TessCoord),
            (0x2f8, 1, InstanceIndex),
            (0x2fc, 1, VertexIndex),
            (0x3a8, 3, LinearBarycentric),
            (0x3b4, 3, Barycentric),
            (0x3fc, 1, FrontFacing),
        ]
    };
    let found = layout.iter().find(|&&(start, words, _)| (start..start + 4 * words).contains(&address));
    found.filter(|_| address.is_multiple_of(4)).map(|&(start, _, varying)| varying.at((address - start) / 4))
}
