//! Computes an address in shared or local memory in 32 bits, where the guest has it in 64.
//!
//! ```text
//! load.shared (low (add (pack %base, 0), 8))    becomes    load.shared (add %base, 8)
//! ```

use crate::rewrite;
use anywarp_ir::*;

pub fn narrow_addresses(function: &mut Function) {
    rewrite(function, |b, inst| {
        if matches!(inst.op.space(), Some(Space::Shared | Space::Local)) {
            let [wide] = b.operands_of(Op::Low, inst.operands[0])?;
            inst.operands[0] = b.low_word(wide);
        }
        None
    });
}
