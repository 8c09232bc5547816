//! The front end for NVIDIA's 128-bit machine code (SASS), as sm_75, sm_86 and sm_89 run it.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! Encodings follow Mesa's encoders, and meanings NAK's constant folders and the PTX manual.
//! Nothing here comes from NVIDIA's CUDA tools.

mod decode;
mod flow;
mod header;
mod lift;
mod print;

pub use decode::{Opcodes, known_opcodes};

use anywarp_ir::{Error, Place, Result, StageModes};
use header::Header;
use std::collections::BTreeSet;
use std::ops::Range;

const INSTRUCTION_BYTES: u32 = 16;
/// Far above any real kernel, and far below where offsets would overflow.
const MAX_CODE_BYTES: usize = 64 << 20;
/// The largest file of code, which may start with a header.
pub const MAX_FILE_BYTES: u64 = (MAX_CODE_BYTES + header::BYTES) as u64;

/// Ada's code is Ampere's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    Turing,
    #[default]
    Ampere,
}

/// What machine code does not say about itself.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub family: Family,
    /// A graphics stage's code follows a header, which says which stage it is.
    pub has_header: bool,
    /// The header's own are added to these.
    pub modes: StageModes,
    /// The hardware has eight distances; those from this one on cull instead of clipping.
    pub first_cull_distance: Option<u32>,
    /// How many locations of patch attributes a domain shader gets.
    pub patch_locations: Option<u32>,
    /// Where a task or mesh shader has its workgroup number, input, outputs and primitives in shared memory.
    pub stage_memory: Option<[u32; 4]>,
    /// Ranges of bank 0 that are read from another place instead, or that are refused.
    pub moves: Vec<(Range<u32>, Option<Place>)>,
}

/// One shader. Offsets count from its first instruction.
pub struct Binary {
    code: Vec<u8>,
    header: Option<Header>,
    setup: Setup,
}

impl Binary {
    pub fn new(bytes: &[u8], setup: Setup) -> Result<Self> {
        if !setup.has_header {
            return Ok(Binary { code: bytes.to_vec(), header: None, setup });
        }
        let (header, code) = bytes.split_first_chunk().ok_or_else(|| {
            Error::malformed(format!(
                "the code has {} bytes, too few for a graphics stage's header",
                bytes.len()
            ))
        })?;
        Ok(Binary { code: code.to_vec(), header: Some(Header::new(header)?), setup })
    }

    pub fn instruction_count(&self) -> usize {
        self.code.len() / INSTRUCTION_BYTES as usize
    }

    /// The names in [`known_opcodes`] of the instructions that can be reached.
    pub fn mnemonics(&self) -> Result<BTreeSet<String>> {
        Ok(self.explore()?.instructions.values().map(decode::Instruction::name).collect())
    }
}
