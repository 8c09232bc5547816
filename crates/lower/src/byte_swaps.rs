//! Hides swaps of two bytes. NVIDIA's driver 580 recognises one, and then leaves its result undefined.

use anywarp_ir::*;
use anywarp_opt::rewrite_values;

/// As deep as such an expression goes.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Zero,
    /// A word, and the number of its byte.
    Of(Value, u32),
}

/// Where byte `index` of `word` comes from, as far back as it is only moved.
fn source(function: &Function, word: Value, index: u32, depth: u32) -> Byte {
    if index > 3 || function.known(word).possible >> (8 * index) & 0xff == 0 {
        return Byte::Zero;
    }
    let traced = function.producer(word).filter(|_| depth > 0).and_then(|inst| {
        let from = |operand: usize, index| {
            source(function, function.resolve(inst.operands[operand]), index, depth - 1)
        };
        match (
            inst.op,
            inst.operands.get(1).and_then(|&operand| function.as_constant(operand)).map(|bits| bits as u32),
        ) {
            (Op::Shl, Some(count @ (8 | 16 | 24))) => Some(from(0, index.wrapping_sub(count / 8))),
            (Op::Shr | Op::Sar, Some(count @ (8 | 16 | 24))) if index + count / 8 < 4 => {
                Some(from(0, index + count / 8))
            }
            (Op::And, Some(mask)) if mask >> (8 * index) & 0xff == 0xff => Some(from(0, index)),
            (Op::Or | Op::Xor, _) | (Op::Add, None) => match [0, 1].map(|operand| from(operand, index)) {
                [Byte::Zero, other] | [other, Byte::Zero]
                    if inst.op != Op::Add || is_disjoint(function, inst) =>
                {
                    Some(other)
                }
                _ => None,
            },
            _ => None,
        }
    });
    traced.unwrap_or(Byte::Of(word, index))
}

fn is_disjoint(function: &Function, inst: &Instruction) -> bool {
    function.known(inst.operands[0]).possible & function.known(inst.operands[1]).possible == 0
}

/// Makes the two low bytes of such a word by a multiplication.
pub fn hide_byte_swaps(function: &mut Function) {
    let joins = |op| matches!(op, Op::Or | Op::Xor | Op::Add);
    // A part of a longer swap is safe, and the driver makes one instruction of the whole.
    let mut uses = function.use_counts();
    function
        .instructions()
        .filter(|inst| inst.op == Op::Or)
        .flat_map(|inst| &inst.operands)
        .for_each(|&part| uses[part] -= 1);
    rewrite_values(function, |b, inst| {
        let word = *inst
            .results
            .first()
            .filter(|&&word| joins(inst.op) && b.type_of(word) == Type::I32 && uses[word] > 0)?;
        let [Byte::Of(whole, upper), Byte::Of(same, lower)] = [0, 1].map(|index| {
            let function = b.function();
            source(&function, word, index, MAX_DEPTH)
        }) else {
            return None;
        };
        (whole == same && upper == lower + 1).then(|| {
            let doubled = b.mul(b.field(whole, 8 * lower, 16, Signedness::Unsigned), 0x1_0001);
            b.or(
                b.and(b.apply(inst.op, &inst.operands), !0xffff),
                b.field(doubled, 8, 16, Signedness::Unsigned),
            )
        })
    });
}
