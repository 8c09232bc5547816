//! Local memory as a Vulkan device wants it. Both passes follow `legalize_memory`, so every access is one word.

use super::Parameter;
use super::bind_constants::{group_in_dispatch, parameter};
use anywarp_ir::*;
use anywarp_opt::rewrite;

/// How many parameters [`move_locals_to_global`] adds.
pub const LOCAL_PARAMETERS: usize = 4;

/// A guard would be a branch, and a driver's compile time can grow with the square of their number.
/// Only its own thread sees local memory, so a lane that is switched off accesses a spare word instead.
pub fn unguard_locals(function: &mut Function) {
    let spare = function.local_bytes.next_multiple_of(4);
    let mut bytes = function.local_bytes;
    rewrite(function, |b, inst| {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let guard = inst.guard.take_if(|_| access.space == Space::Local)?;
        b.set_guard(None);
        let address = inst.operands[0];
        // A fixed address stays fixed, so that the driver can keep its word in a register.
        if b.as_constant(address).is_none_or(|fixed| fixed >= spare.into()) {
            inst.operands[0] = b.select(guard, address, spare);
            bytes = spare + 4;
        } else if let Op::Store(_) = inst.op {
            inst.operands[1] = b.select(guard, inst.operands[1], b.load(access, address)[0]);
        }
        None
    });
    function.local_bytes = bytes;
}

/// Gives each workgroup of a dispatch its own part of a buffer, with its threads' words interleaved.
/// Returns the size of a part.
pub fn move_locals_to_global(function: &mut Function, parameters: &mut Vec<Parameter>) -> u64 {
    let (threads, bytes) =
        (function.threads(), std::mem::take(&mut function.local_bytes).next_multiple_of(4));
    let part = u64::from(threads) * u64::from(bytes);
    rewrite(function, |b, inst| {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        (access.space == Space::Local).then(|| {
            let [low, high] =
                [false, true].map(|is_high| parameter(b, parameters, Parameter::LocalMemory { is_high }));
            let group = group_in_dispatch(b, parameters);
            let own = b.add(b.mul(b.zero_extend(group), part), b.zero_extend(b.shl(b.local_index(), 2)));
            let word = b.mul(b.zero_extend(b.umin(inst.operands[0], bytes - 4)), threads);
            let global = Access::new(Space::Global, Size::B4, Order::Plain);
            b.in_pieces(global, 4, b.add(b.add(b.pack(low, high), own), word), &inst.operands[1..])
        })
    });
    part
}
