//! The state that the hardware starts a wave in.

use super::Context;
use crate::convention::*;
use crate::decode::EXEC;
use crate::object::{Descriptor, UserValue};
use anywarp_ir::*;

/// Each axis of the thread's id has this many bits of v0.
const ID_BITS: u32 = 10;

fn packet_word(b: &Builder, offset: u32) -> Value {
    b.load(
        Access::new(Space::Constant, Size::B4, Order::ReadOnly),
        u64::from(PACKET_BANK) << 32 | u64::from(offset),
    )[0]
}

pub fn packet_address(b: &Builder, offset: u32) -> Value {
    b.pack(packet_word(b, offset), packet_word(b, offset + 4))
}

impl Context<'_, '_> {
    pub fn start_wave(&self, descriptor: &Descriptor) {
        let (b, r) = (self.b, &self.registers);
        let zeros = |count| vec![b.word(0); count];
        // RDNA3 finds scratch memory by itself, and nothing here has a queue.
        let user = descriptor.user_values.iter().flat_map(|value| match value {
            UserValue::DispatchPacket => b.split(packet_address(b, PACKET_ADDRESS)).to_vec(),
            UserValue::Arguments => b.split(packet_address(b, ARGUMENTS_ADDRESS)).to_vec(),
            UserValue::PrivateBytes => vec![b.word(local_bytes(descriptor))],
            UserValue::PrivateSegmentBuffer => zeros(4),
            UserValue::Queue | UserValue::DispatchId | UserValue::FlatScratch => zeros(2),
        });
        (0..descriptor.user_registers).zip(user).for_each(|(register, word)| r.set_word(register, word));

        let ids = Axis::ALL
            .iter()
            .zip(descriptor.has_group_id)
            .filter(|(_, is_wanted)| *is_wanted)
            .map(|(&axis, _)| b.group_id(axis));
        let system = ids.chain(descriptor.has_group_info.then(|| self.group_info()));
        (descriptor.user_registers..).zip(system).for_each(|(register, word)| r.set_word(register, word));

        let axes = Axis::ALL.iter().take(descriptor.thread_axes);
        r.set_whole_vector(
            0,
            axes.fold(b.word(0), |id, &axis| b.or(id, b.shl(b.local_id(axis), ID_BITS * axis as u32))),
        );
        r.set_mask(EXEC, b.ult(b.local_index(), packet_word(b, FIRST_PADDING)));
    }

    /// Whether this is the first wave in bit 31, its number from bit 20, and the number of waves from bit 0.
    fn group_info(&self) -> Value {
        let (b, wave_size) = (self.b, self.registers.wave_size);
        let size = |axis: u32| {
            b.field(packet_word(b, GROUP_SIZE + axis / 2 * 4), axis % 2 * 16, 16, Signedness::Unsigned)
        };
        let waves = b.shr(b.add(b.mul(b.mul(size(0), size(1)), size(2)), wave_size - 1), wave_size.ilog2());
        let wave = b.shr(b.local_index(), wave_size.ilog2());
        b.or(b.or(b.select(b.eq(wave, 0), 1u32 << 31, 0), b.shl(wave, 20)), waves)
    }
}
