//! The front end for NVIDIA's machine code (SASS): the 64-bit words of Maxwell, and the 128-bit ones of Turing to Ada.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! Encodings follow Mesa's encoders and Ryujinx's decoder. Meanings follow NAK's constant folders, Ryujinx and the PTX manual.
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

/// Far above any real kernel, and far below where offsets would overflow.
const MAX_CODE_BYTES: usize = 64 << 20;
/// The largest file of code, which may start with a header.
pub const MAX_FILE_BYTES: u64 = (MAX_CODE_BYTES + header::BYTES) as u64;

/// Ada's code is Ampere's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    Maxwell,
    Turing,
    #[default]
    Ampere,
}

/// A range of a bank that is read from another place instead, or that is refused.
#[derive(Clone, Debug)]
pub struct Move {
    pub bank: u32,
    pub range: Range<u32>,
    pub to: Option<Place>,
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
    pub moves: Vec<Move>,
    /// The bytes of bank 1, where jump tables lie.
    pub tables: Vec<u8>,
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
        let (header, code) = bytes.split_at_checked(header::size(setup.family)).ok_or_else(|| {
            Error::malformed(format!(
                "the code has {} bytes, too few for a graphics stage's header",
                bytes.len()
            ))
        })?;
        Ok(Binary { code: code.to_vec(), header: Some(Header::new(header, setup.family)?), setup })
    }

    pub fn instruction_count(&self) -> usize {
        self.offsets().count()
    }

    /// Of each whole word that may be an instruction.
    fn offsets(&self) -> impl Iterator<Item = u32> {
        let (family, step) = (self.setup.family, self.setup.family.instruction_bytes());
        let words = (0..self.code.len() as u32 / step).map(move |index| index * step);
        words.filter(move |&offset| family.first_instruction(offset) == offset)
    }

    /// The names in [`known_opcodes`] of the instructions that can be reached.
    pub fn mnemonics(&self) -> Result<BTreeSet<String>> {
        let routines = self.explore()?;
        Ok(routines
            .iter()
            .flat_map(|routine| routine.instructions.values())
            .map(decode::Instruction::name)
            .collect())
    }
}
