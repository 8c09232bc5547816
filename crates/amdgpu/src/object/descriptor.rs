//! The 64 bytes that tell the hardware how to start a kernel.

use crate::decode::Bits;
use anywarp_ir::{Error, Result};

pub const BYTES: usize = 64;

/// What the first scalar registers can hold, in their order and by their bit in the descriptor.
#[derive(Clone, Copy)]
pub enum UserValue {
    PrivateSegmentBuffer,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    PrivateBytes,
}

pub struct Descriptor {
    pub shared_bytes: u32,
    pub local_bytes: u32,
    pub has_dynamic_stack: bool,
    pub entry: u32,
    pub wave_size: u32,
    pub vector_registers: u32,
    /// The first value of the MODE register.
    pub mode: u32,
    pub user_values: Vec<UserValue>,
    /// The first scalar register after them.
    pub user_registers: u32,
    pub has_group_id: [bool; 3],
    pub has_group_info: bool,
    /// How many axes of the thread's id are packed into v0.
    pub thread_axes: usize,
}

impl Descriptor {
    pub fn new(bytes: &[u8; BYTES], address: u64) -> Result<Self> {
        use UserValue::*;
        let word = |offset: usize| Bits(u32::from_le_bytes(bytes.as_chunks().0[offset / 4]).into());
        let (resources, launch, properties) = (word(48), word(52), word(56));
        if resources.flag(26) {
            return Err(Error::unsupported("it clamps f16 overflows, which is not supported"));
        }
        if properties.field(16, 7) != 0 {
            return Err(Error::malformed("it preloads arguments, which RDNA3 cannot"));
        }
        let entry = address.wrapping_add((word(20).0 << 32 | word(16).0) as u64);
        let is_narrow = properties.flag(10);
        let all =
            [PrivateSegmentBuffer, DispatchPacket, Queue, Arguments, DispatchId, FlatScratch, PrivateBytes];
        Ok(Descriptor {
            shared_bytes: word(0).field(0, 32),
            local_bytes: word(4).field(0, 32),
            has_dynamic_stack: properties.flag(11),
            entry: entry.try_into().map_err(|_| Error::malformed("its entry point lies outside the code"))?,
            wave_size: if is_narrow { 32 } else { 64 },
            vector_registers: ((resources.field(0, 6) + 1) * if is_narrow { 8 } else { 4 }).min(256),
            mode: resources.field(12, 8) | resources.field(21, 1) << 8 | resources.field(23, 1) << 9,
            user_values: all.into_iter().filter(|&value| properties.flag(value as u32)).collect(),
            user_registers: launch.field(1, 5),
            has_group_id: [7, 8, 9].map(|bit| launch.flag(bit)),
            has_group_info: launch.flag(10),
            thread_axes: launch.field(11, 2) as usize + 1,
        })
    }
}
