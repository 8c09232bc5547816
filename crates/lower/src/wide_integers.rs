//! Writes arithmetic on 64 bits in the forms that a driver makes the fewest instructions of.
//!
//! | The guest's code | Becomes | Since |
//! |---|---|---|
//! | Two sums of words, with a carry between them | One sum | A driver does not find the carry in a comparison |
//! | A sum or a product of words, beside the same in 64 bits | The low half of that | It would compute both |
//! | A shift of two words, of which only the halves are used | Shifts of words | The halves of a rotation then meet |
//! | Parts of two words, joined by `or` | Their sum, or one shift | It only makes a funnel shift of those |

use anywarp_ir::*;
use anywarp_opt::{clean_up, rewrite_values};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn shape_wide_integers(function: &mut Function) {
    let mut uses = function.use_counts();
    let counted = uses.clone();
    let halves = function.instructions().filter(|inst| matches!(inst.op, Op::Low | Op::High));
    halves.for_each(|inst| uses[inst.operands[0]] -= 1);
    let known = function.values.next_key();
    rewrite_values(function, |b, inst| match (inst.op, &inst.operands[..]) {
        (Op::Add, &[x, y]) => with_carry(b, [x, y], |carry| counted[carry] == 1),
        (Op::Low | Op::High, &[wide]) if wide < known && uses[wide] == 0 => {
            Some(shifted_halves(b, wide)?[usize::from(inst.op == Op::High)])
        }
        _ => None,
    });
    clean_up(function);
    share_low_halves(function);
    rewrite_values(function, |b, inst| match (inst.op, &inst.operands[..]) {
        (Op::Or, &[x, y]) if b.type_of(x) == Type::I32 => funnel(b, x, y).or_else(|| funnel(b, y, x)),
        _ => None,
    });
}

/// The high half of a sum, if one of these terms is its carry and nothing else needs that.
fn with_carry(b: &Builder, terms: [Value; 2], is_alone: impl Fn(Value) -> bool) -> Option<Value> {
    let [x, y] = terms.into_iter().find_map(|term| {
        let [carry, ..] = b.operands_of::<3>(Op::Select, term).filter(|_| b.type_of(term) == Type::I32)?;
        b.operands_of(Op::Carry, carry).filter(|_| is_alone(carry))
    })?;
    // Packing the halves finds the whole.
    let whole = b.pack(b.add(x, y), b.add(terms[0], terms[1]));
    b.operands_of::<2>(Op::Add, whole).map(|_| b.high(whole))
}

/// The low and the high half of two packed words that are shifted by a constant.
fn shifted_halves(b: &Builder, wide: Value) -> Option<[Value; 2]> {
    let (op, (packed, count)) =
        [Op::Shl, Op::Shr].into_iter().find_map(|op| Some((op, b.with_constant(op, wide)?)))?;
    let [low, high] = b.operands_of(Op::Pack, packed)?;
    Some(match (op, count as u32 % 64) {
        (_, 0) => [low, high],
        (Op::Shl, count @ 32..) => [b.word(0), b.shl(low, count - 32)],
        (Op::Shl, count) => [b.shl(low, count), b.or(b.shl(high, count), b.shr(low, 32 - count))],
        (_, count @ 32..) => [b.shr(high, count - 32), b.word(0)],
        (_, count) => [b.or(b.shr(low, count), b.shl(high, 32 - count)), b.shr(high, count)],
    })
}

/// `lower | upper`, where those are what a right shift of two different words leaves of each.
fn funnel(b: &Builder, lower: Value, upper: Value) -> Option<Value> {
    let [low, right] = b.operands_of(Op::Shr, lower)?;
    let [high, left] = b.operands_of(Op::Shl, upper)?;
    if let (Some(right), Some(left)) = (b.as_constant(right), b.as_constant(left)) {
        return (low != high && right % 32 + left % 32 == 32).then(|| b.add(lower, upper));
    }
    let (high, 1) = b.with_constant(Op::Shl, high)? else { return None };
    (b.operands_of(Op::Not, left) == Some([right])).then(|| b.low(b.shr(b.pack(low, high), b.and(right, 31))))
}

fn share_low_halves(function: &mut Function) {
    let key = |op, [x, y]: [Value; 2]| (op, x.min(y), x.max(y));
    let word_of = |wide| Some(function.with_constant(Op::Pack, wide).filter(|&(_, high)| high == 0)?.0);
    let products = function.instructions().filter(|inst| inst.op == Op::Mul);
    let factors = products.filter_map(|inst| Some([word_of(inst.operands[0])?, word_of(inst.operands[1])?]));
    let wide_products: FxHashSet<_> = factors.map(|factors| key(Op::Mul, factors)).collect();
    rewrite_values(function, |b, inst| {
        let (Op::Mul, &[x, y]) = (inst.op, &inst.operands[..]) else { return None };
        wide_products
            .contains(&key(Op::Mul, [x, y]))
            .then(|| b.low(b.mul(b.zero_extend(x), b.zero_extend(y))))
    });
    clean_up(function);

    // Each term is named by the number that it is the low half of, if there is one.
    let name = |b: &Builder, value| {
        let word = b.operands_of(Op::Pack, value).map_or(value, |[low, _]| low);
        b.operands_of(Op::Low, word).map_or(word, |[wide]| wide)
    };
    let mut wide_sums = FxHashMap::default();
    rewrite_values(function, |b, inst| {
        let (Op::Add, &[x, y]) = (inst.op, &inst.operands[..]) else { return None };
        let terms = (b.block(), key(Op::Add, [name(b, x), name(b, y)]));
        if b.type_of(x) == Type::I64 {
            wide_sums.insert(terms, inst.results[0]);
            return None;
        }
        wide_sums.get(&terms).map(|&wide| b.low(wide))
    });
}
