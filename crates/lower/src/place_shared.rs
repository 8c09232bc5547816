//! Keeps shared memory in a buffer, for a kernel that needs more than its device has.
//!
//! ```text
//! store.shared %address, %x    becomes    store.global (buffer + size * workgroup + %address), %x
//! barrier.shared                          barrier.all
//! ```

use crate::Parameter;
use crate::bind_constants::{group_in_dispatch, parameter};
use anywarp_ir::*;
use anywarp_opt::rewrite;

/// How many parameters [`move_shared_to_global`] adds.
pub const SHARED_PARAMETERS: usize = 4;
/// The widest access.
const SLACK_BYTES: u32 = 16;

/// Gives each workgroup of a dispatch its own part of a buffer, and returns the size of a part. An address past the end, which
/// a guest's hardware forgives, stays within the part.
pub fn move_shared_to_global(function: &mut Function, parameters: &mut Vec<Parameter>) -> u64 {
    let bytes = std::mem::take(&mut function.shared_bytes).next_multiple_of(SLACK_BYTES);
    let part = u64::from(bytes + 2 * SLACK_BYTES);
    rewrite(function, |b, inst| {
        if let Op::Barrier(memory) | Op::WarpSync(memory) = &mut inst.op {
            *memory = Ordered::All;
        }
        if inst.op.space() == Some(Space::Shared) {
            let [low, high] =
                [false, true].map(|is_high| parameter(b, parameters, Parameter::SharedMemory { is_high }));
            let start =
                b.add(b.pack(low, high), b.mul(b.zero_extend(group_in_dispatch(b, parameters)), part));
            inst.operands[0] = b.add(start, b.zero_extend(b.umin(inst.operands[0], bytes)));
            inst.op = inst.op.in_space(Space::Global);
        }
        None
    });
    part
}
