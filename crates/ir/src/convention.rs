//! What a guest's runtime gives a kernel beside its arguments, and what it demands of a launch.

use crate::attribute::{Attribute, Words};
use crate::{Access, Axis, Builder, CONSTANT_BANKS, Order, Size, Space, Value};

/// Flags in the word at [`HiddenValue::TrapAddress`]. No offset is that large.
pub const TRAP_STACK_OVERFLOW: u32 = 1 << 31;
pub const TRAP_ASSERTION: u32 = 1 << 30;

/// The whole message of a fault that [`TrapReason::Assertion`](crate::TrapReason) caused.
pub const ASSERTION_FAILED: &str = "an assertion failed";

pub const TRAP_BYTES: usize = 8;

/// The site of an [`Op::Alarm`](crate::Op) for a write outside an image. Its address holds x in its low half and y in its high half.
pub const DROPPED_WRITE: u32 = 0;

/// No guest has this bank. It gets what the runtime must give a kernel whose own convention has no place for that.
pub const RUNTIME_BANK: u32 = CONSTANT_BANKS - 1;

/// A number that the runtime puts into a constant bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum HiddenValue {
    Number(u32),
    /// The size of the workgroup.
    Threads(Axis),
    /// The size of the grid, in whole workgroups and in threads.
    Groups(Axis),
    GridThreads(Axis),
    /// The size of the partial workgroup at the grid's end, or 0.
    Remainder(Axis),
    /// Threads from this index on only pad the last warp.
    FirstPadding,
    /// The bytes of shared memory that the kernel declares, those that the launch adds, and both together.
    OwnShared,
    ExtraShared,
    AllShared,
    /// The address of a copy of this bank in global memory.
    BankAddress(u32),
    /// The address of the module's variables.
    DataAddress,
    /// The address of [`TRAP_BYTES`] zeros. A kernel that gives up stores 1 plus the offset of the instruction in the first word,
    /// with [`TRAP_STACK_OVERFLOW`] or [`TRAP_ASSERTION`] if that is why. The second word counts the threads that are on their way to a trap.
    TrapAddress,
    /// The address of the buffer of host calls, such as `printf`.
    HostCalls,
    /// The address of the texture objects that handles name.
    TextureTable,
    /// The address of the table of allocations that guarded accesses are tested against.
    GuardTable,
    /// The address of the memory that `malloc` hands out.
    Heap,
    /// For a cooperative launch, the address of the state of its barrier across workgroups. Otherwise 0.
    GridSync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct HiddenArgument {
    pub bank: u32,
    pub offset: u32,
    /// At most 8.
    pub bytes: u32,
    pub value: HiddenValue,
}

/// The default asks for nothing.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Convention {
    /// The function keeps its own mask of active lanes, so every warp must have all its lanes, and makes its calls as a whole.
    pub masks_lanes: bool,
    /// The guest's variables may still be in local memory, as an unoptimised language leaves them.
    pub has_variables_in_memory: bool,
    /// The guest promises no order between the accesses of a warp's lanes, unless the kernel works across lanes.
    pub has_independent_lanes: bool,
    /// Its grid has none of a vendor's limits.
    pub has_unlimited_grid: bool,
    /// [`Convention::atomic_origins`] has the atomic stores too. Machine code does not mark them.
    pub marks_atomic_stores: bool,
    /// Each of [`Convention::pointers`] is certain to be one.
    pub declares_pointers: bool,
    /// Local memory is a stack that the guest's compiler could not bound, so each access to it is checked.
    pub has_unbounded_stack: bool,
    /// A load past the end of shared memory gives zeros, and is no fault.
    pub forgives_shared_loads: bool,
    /// The spaces that no generic address lies in, since the guest never makes one there.
    pub unmapped_spaces: Vec<Space>,
    /// A checker will follow the kernel, so the front end's alarms stay.
    pub keeps_alarms: bool,
    /// Some atomic update must exclude the host's own too. AMD's code does not say.
    pub has_system_atomics: bool,
    pub hidden_arguments: Vec<HiddenArgument>,
    /// The arguments are extended with zeros to this size.
    pub argument_bytes: u32,
    /// The offsets of the arguments that may be addresses, and are worth compiling for the alignment of.
    pub pointers: Vec<u32>,
    /// [`Shape::alignments`], once the kernel is specialised.
    pub alignments: Vec<u32>,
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
    /// The most shared memory that a launch may add.
    pub extra_shared_bytes: u32,
    /// How many low bits are zero in each of [`Convention::pointers`]. Nothing is known of any beyond these.
    pub alignments: Vec<u32>,
    /// The arguments that point to texture objects, by their offsets.
    pub textures: Vec<(u32, KnownWords)>,
    /// Whether the grid may end in workgroups that have fewer threads.
    pub has_partial_groups: bool,
}

/// The bits of a run of words that a kernel may take as constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KnownWords {
    pub mask: Vec<u32>,
    pub bits: Vec<u32>,
}

impl Convention {
    /// Each flag, by its word in the text form.
    pub(crate) fn flags(&mut self) -> [(&'static str, &mut bool); 10] {
        [
            ("masks", &mut self.masks_lanes),
            ("variables_in_memory", &mut self.has_variables_in_memory),
            ("independent_lanes", &mut self.has_independent_lanes),
            ("unlimited_grid", &mut self.has_unlimited_grid),
            ("atomic_stores", &mut self.marks_atomic_stores),
            ("declared_pointers", &mut self.declares_pointers),
            ("unbounded_stack", &mut self.has_unbounded_stack),
            ("forgiven_shared_loads", &mut self.forgives_shared_loads),
            ("alarms", &mut self.keeps_alarms),
            ("system_atomics", &mut self.has_system_atomics),
        ]
    }

    /// The spaces other than global memory that a generic access can reach. Local memory has no atomics.
    pub fn mapped_spaces(&self, is_atomic: bool) -> impl Iterator<Item = Space> + use<> {
        let is_mapped = |space: Space| !self.unmapped_spaces.contains(&space);
        let shared = is_mapped(Space::Shared).then_some(Space::Shared);
        let local = (is_mapped(Space::Local) && !is_atomic).then_some(Space::Local);
        shared.into_iter().chain(local)
    }

    /// Where the runtime gives this value.
    pub fn find(&self, value: HiddenValue) -> Option<HiddenArgument> {
        self.hidden_arguments.iter().copied().find(|hidden| hidden.value == value)
    }

    /// Where the runtime gives the address that traps are reported to.
    pub fn trap_address(&self) -> Option<HiddenArgument> {
        self.find(HiddenValue::TrapAddress)
    }

    /// Asks for that address, unless the guest's runtime gives it already.
    pub fn allow_traps(&mut self) {
        if self.trap_address().is_none() {
            self.hidden_arguments.push(HiddenArgument {
                bank: RUNTIME_BANK,
                offset: 8,
                bytes: 8,
                value: HiddenValue::TrapAddress,
            });
        }
    }
}

impl Shape {
    pub fn new(workgroup: [u32; 3]) -> Self {
        Shape {
            workgroup,
            extra_shared_bytes: 0,
            alignments: Vec::new(),
            textures: Vec::new(),
            has_partial_groups: false,
        }
    }
}

impl HiddenArgument {
    /// The [`Space::Constant`](crate::Space) address of its first byte.
    pub fn address(self) -> u64 {
        u64::from(self.bank) << 32 | u64::from(self.offset)
    }
}

impl Builder<'_> {
    /// Reads an address that the runtime supplies.
    pub fn read_hidden(&self, hidden: HiddenArgument) -> Value {
        let word = Access::new(Space::Constant, Size::B4, Order::ReadOnly);
        self.join(
            &self.unguarded(|| {
                self.in_pieces(word, 8, self.constant(crate::Type::I64, hidden.address()), &[])
            }),
        )
    }
}

impl HiddenValue {
    /// Its value, if that follows from the shape. `shared_bytes` is the kernel's own.
    pub fn known(self, shape: &Shape, warp_width: u32, shared_bytes: u32) -> Option<u32> {
        let threads: u32 = shape.workgroup.iter().product();
        Some(match self {
            HiddenValue::Number(number) => number,
            HiddenValue::Threads(axis) => shape.workgroup[axis as usize],
            HiddenValue::Remainder(_) if !shape.has_partial_groups => 0,
            HiddenValue::FirstPadding if threads.is_multiple_of(warp_width) => u32::MAX,
            HiddenValue::FirstPadding => threads,
            HiddenValue::OwnShared => shared_bytes,
            HiddenValue::ExtraShared if shape.extra_shared_bytes == 0 => 0,
            HiddenValue::AllShared if shape.extra_shared_bytes == 0 => shared_bytes,
            _ => return None,
        })
    }

    /// Whether it is an address that is only supplied to a kernel that is seen to read it.
    pub fn is_address(self) -> bool {
        matches!(
            self,
            HiddenValue::BankAddress(_)
                | HiddenValue::DataAddress
                | HiddenValue::TrapAddress
                | HiddenValue::HostCalls
                | HiddenValue::TextureTable
                | HiddenValue::GuardTable
        )
    }
}

macro_rules! spellings {
    ($($variant:ident $(($field:ident))? = $word:literal),*) => {
        impl Attribute for HiddenValue {
            fn print(&self, out: &mut String) {
                match self {$(
                    HiddenValue::$variant $(($field))? => {
                        out.push_str($word);
                        $($field.print(out);)?
                    }
                )*}
            }

            fn parse(words: &mut Words) -> Option<Self> {
                Some(match words.next()? {
                    $($word => HiddenValue::$variant $(({ let $field = Attribute::parse(words)?; $field }))?,)*
                    _ => return None,
                })
            }
        }
    };
}

spellings! {
    Number(number) = "number", Threads(axis) = "threads", Groups(axis) = "groups", GridThreads(axis) = "grid_threads",
    FirstPadding = "first_padding", OwnShared = "own_shared", ExtraShared = "extra_shared", AllShared = "all_shared",
    BankAddress(bank) = "bank_address", DataAddress = "data_address", TrapAddress = "trap_address",
    HostCalls = "host_calls", TextureTable = "texture_table", GuardTable = "guard_table",
    Remainder(axis) = "remainder", Heap = "heap", GridSync = "grid_sync"
}
