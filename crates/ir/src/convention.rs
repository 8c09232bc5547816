//! What a guest's runtime gives a kernel beside its arguments, and what it demands of a launch.

use crate::attribute::{Attribute, Words};
use crate::{Access, Axis, Builder, Order, Size, Space, Value};

/// A flag in the word at [`Supplied::TrapAddress`]. No offset is that large.
pub const TRAP_STACK_OVERFLOW: u32 = 1 << 31;

/// A number that the runtime puts into a constant bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Supplied {
    Number(u32),
    /// The size of the workgroup.
    Threads(Axis),
    /// The size of the grid, in workgroups and in threads.
    Groups(Axis),
    GridThreads(Axis),
    /// Threads from this index on only pad the last warp.
    FirstPadding,
    /// The launch's shared memory, and the whole of it.
    ExtraShared,
    AllShared,
    /// The address of a copy of this bank in global memory.
    BankAddress(u32),
    /// The address of the module's variables.
    DataAddress,
    /// The address of a word of zeros. A kernel that gives up stores 1 plus the offset of the instruction there,
    /// with [`TRAP_STACK_OVERFLOW`] if that is why.
    TrapAddress,
    /// The address of the buffer of host calls, such as `printf`.
    HostCalls,
    /// The address of the texture objects that handles name.
    TextureTable,
    /// The address of the table of allocations that guarded accesses are tested against.
    GuardTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Supply {
    pub bank: u32,
    pub offset: u32,
    /// At most 8.
    pub bytes: u32,
    pub value: Supplied,
}

/// The default asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// The function keeps its own mask of active lanes, so every warp must have all its lanes.
    pub masks_lanes: bool,
    /// The guest is a portable language, and not machine code. Its variables may still be in local memory, it
    /// orders nothing within a warp unasked, and its grid has no limits of a vendor's.
    pub is_portable: bool,
    pub supplies: Vec<Supply>,
    /// The arguments are extended with zeros to this size.
    pub argument_bytes: u32,
    /// The offsets of the arguments that may be addresses, and are worth compiling for the alignment of.
    pub pointers: Vec<u32>,
    /// Whether those that point to texture objects are worth compiling for the modes of.
    pub has_images: bool,
    pub required_workgroup: Option<[u32; 3]>,
    pub max_threads: Option<u32>,
    pub max_shared_bytes: Option<u32>,
    /// The origins of the loads and stores that the guest calls atomic. Only a checker tells them from coherent ones.
    pub atomic_origins: Vec<u32>,
}

/// What a kernel is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub workgroup: [u32; 3],
    pub extra_shared_bytes: u32,
    /// How many low bits are zero in each of [`Convention::pointers`]. Nothing is known of any beyond these.
    pub alignments: Vec<u32>,
    /// The arguments that point to texture objects, by their offsets.
    pub textures: Vec<(u32, KnownWords)>,
}

/// The bits of a run of words that a kernel may take as constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KnownWords {
    pub mask: Vec<u32>,
    pub bits: Vec<u32>,
}

impl Shape {
    pub fn new(workgroup: [u32; 3]) -> Self {
        Shape { workgroup, extra_shared_bytes: 0, alignments: Vec::new(), textures: Vec::new() }
    }
}

impl Supply {
    /// The [`Space::Constant`](crate::Space) address of its first byte.
    pub fn address(self) -> u64 {
        u64::from(self.bank) << 32 | u64::from(self.offset)
    }
}

impl Builder<'_> {
    /// Reads an address that the runtime supplies.
    pub fn supplied(&self, supply: Supply) -> Value {
        let word = Access::new(Space::Constant, Size::B4, Order::ReadOnly);
        self.join(
            &self.unguarded(|| {
                self.in_pieces(word, 8, self.constant(crate::Type::I64, supply.address()), &[])
            }),
        )
    }
}

impl Supplied {
    /// Its value, if that follows from the shape. `shared_bytes` is the kernel's own.
    pub fn known(self, shape: &Shape, warp_width: u32, shared_bytes: u32) -> Option<u32> {
        let threads: u32 = shape.workgroup.iter().product();
        Some(match self {
            Supplied::Number(number) => number,
            Supplied::Threads(axis) => shape.workgroup[axis as usize],
            Supplied::FirstPadding if threads.is_multiple_of(warp_width) => u32::MAX,
            Supplied::FirstPadding => threads,
            Supplied::ExtraShared => shape.extra_shared_bytes,
            Supplied::AllShared => shared_bytes.saturating_add(shape.extra_shared_bytes),
            _ => return None,
        })
    }

    pub fn is_address(self) -> bool {
        matches!(
            self,
            Supplied::BankAddress(_)
                | Supplied::DataAddress
                | Supplied::TrapAddress
                | Supplied::HostCalls
                | Supplied::TextureTable
                | Supplied::GuardTable
        )
    }
}

macro_rules! spellings {
    ($($variant:ident $(($field:ident))? = $word:literal),*) => {
        impl Attribute for Supplied {
            fn print(&self, out: &mut String) {
                match self {$(
                    Supplied::$variant $(($field))? => {
                        out.push_str($word);
                        $($field.print(out);)?
                    }
                )*}
            }

            fn parse(words: &mut Words) -> Option<Self> {
                Some(match words.next()? {
                    $($word => Supplied::$variant $(({ let $field = Attribute::parse(words)?; $field }))?,)*
                    _ => return None,
                })
            }
        }
    };
}

spellings! {
    Number(number) = "number", Threads(axis) = "threads", Groups(axis) = "groups", GridThreads(axis) = "grid_threads",
    FirstPadding = "first_padding", ExtraShared = "extra_shared", AllShared = "all_shared",
    BankAddress(bank) = "bank_address", DataAddress = "data_address", TrapAddress = "trap_address",
    HostCalls = "host_calls", TextureTable = "texture_table", GuardTable = "guard_table"
}
