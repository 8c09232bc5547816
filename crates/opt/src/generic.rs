//! Replaces an access at a generic address by one in each space that the address may lie in.
//!
//! ```text
//! load.generic %p    becomes    %g = load.global %p if (high %p) != shared aperture
//!                               %s = load.shared (low %p) if (high %p) == shared aperture
//!                               select ((high %p) == shared aperture), %s, %g
//! ```
//!
//! Where the address's high half becomes known, folding leaves one of them.

use crate::rewrite;
use anywarp_ir::*;

pub fn resolve_generic_accesses(function: &mut Function) {
    rewrite(function, |b, inst| {
        if inst.op.space() != Some(Space::Generic) {
            return None;
        }
        let address = inst.operands[0];
        let access = |space: Space, address: Value| {
            let operands: Values = [address].iter().chain(&inst.operands[1..]).copied().collect();
            let mut op = inst.op.in_space(space);
            if let Op::Load(access) | Op::Store(access) = &mut op {
                access.order = match space {
                    Space::Shared => Order::Coherent,
                    Space::Local => Order::Plain,
                    _ => access.order,
                };
            }
            b.emit(op, &operands)
        };
        let spaces = b.function().convention.mapped_spaces(inst.op.is_atomic());
        let tests: Vec<(Space, Value)> =
            spaces.filter_map(|space| Some((space, b.eq(b.high(address), space.aperture()?)))).collect();
        let is_global =
            tests.iter().fold(b.boolean(true), |rest, &(_, is_there)| b.and(rest, b.not(is_there)));
        let mut results = b.guarded(is_global, || access(Space::Global, address));
        for (space, is_there) in tests {
            let found = b.guarded(is_there, || access(space, b.low(address)));
            for (result, there) in results.iter_mut().zip(found) {
                *result = b.select(is_there, there, *result);
            }
        }
        Some(results)
    });
}
