//! Finds and stops accesses past the end of shared or local memory, where the guest does not rule them out.

use crate::rewrite;
use anywarp_ir::*;

/// Of an address's expression, which bounds the recursion.
const MAX_DEPTH: u32 = 8;

pub fn access_bytes(function: &Function, inst: &Instruction) -> u32 {
    match inst.op {
        Op::Load(access) | Op::Store(access) => access.size.bytes(),
        _ => Size::of(function.type_of(inst.operands[1])).bytes(),
    }
}

/// The least and the greatest number that a word can be, taken as signed.
fn bounds(function: &Function, value: Value, depth: u32) -> [i64; 2] {
    let known = function.known(value);
    let by_bits = if (known.certain ^ known.possible) & Type::I32.sign_bit() == 0 {
        [known.certain, known.possible].map(|bits| Type::I32.signed(bits))
    } else {
        [i32::MIN.into(), i32::MAX.into()]
    };
    let Some(inst) = function.producer(value).filter(|_| depth > 0) else { return by_bits };
    let operand = |index: usize| bounds(function, inst.operands[index], depth - 1);
    let corners = |combine: fn(i64, i64) -> i64| {
        let ([x0, x1], [y0, y1]) = (operand(0), operand(1));
        let mut all = [combine(x0, y0), combine(x0, y1), combine(x1, y0), combine(x1, y1)];
        all.sort();
        [all[0], all[3]]
    };
    let by_operands = match inst.op {
        Op::Add => corners(|x, y| x + y),
        Op::Sub => corners(|x, y| x - y),
        Op::Mul => corners(|x, y| x * y),
        Op::Shl if function.known(inst.operands[1]).possible < 32 => corners(|x, count| x << count),
        Op::UMin if operand(1)[0] >= 0 => [0, operand(1)[1]],
        Op::And
            if let [least, greatest] = operand(0)
                && least >= 0 =>
        {
            [0, greatest]
        }
        Op::SMin => corners(i64::min),
        Op::SMax => corners(i64::max),
        Op::Select => {
            let (then, otherwise) = (operand(1), operand(2));
            [then[0].min(otherwise[0]), then[1].max(otherwise[1])]
        }
        _ => by_bits,
    };
    if by_operands.iter().any(|&bound| i32::try_from(bound).is_err()) {
        return by_bits;
    }
    [by_bits[0].max(by_operands[0]), by_bits[1].min(by_operands[1])]
}

/// A size that holds an access wherever its address is not negative, as no size would hold that.
pub fn access_end(function: &Function, inst: &Instruction) -> u32 {
    let [_, greatest] = bounds(function, inst.operands[0], MAX_DEPTH);
    greatest.max(0) as u32 + access_bytes(function, inst)
}

/// Drops each access that goes past the first `bytes` of `space`, and traps instead.
pub fn trap_overruns(function: &mut Function, space: Space, bytes: u32, reason: TrapReason) {
    rewrite(function, |b, inst| {
        if inst.op.space() != Some(space) {
            return None;
        }
        let address = inst.operands[0];
        let last_start = bytes.checked_sub(access_bytes(&b.function(), inst));
        let [least, greatest] = bounds(&b.function(), address, MAX_DEPTH);
        if least >= 0 && last_start.is_some_and(|last| greatest <= last.into()) {
            return None;
        }
        let fits = last_start.map_or(b.boolean(false), |last| b.ule(address, last));
        b.trap_if(b.not(fits), reason);
        inst.guard = Some(inst.guard.map_or(fits, |guard| b.and(guard, fits)));
        None
    });
}
