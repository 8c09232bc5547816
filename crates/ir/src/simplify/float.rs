//! Identities of bit casts, signs, scaling and flushing. Arithmetic is never rearranged.

use crate::*;

pub fn simplify(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    if let Op::Compare(Comparison { relation: relation @ (Relation::Never | Relation::Always), .. }) = op {
        return Some(b.boolean(relation == Relation::Always));
    }
    match (op, operands) {
        (Op::Scale, &[x, power]) => return Some(b.fmul(FloatMode::IEEE, x, factor(b, b.type_of(x), power)?)),
        (Op::FMin(denormals) | Op::FMax(denormals), &[x, y]) => {
            // A compiler quietens an operand in this way, and here all NaNs are alike.
            let quietened =
                |value| b.operands_of(Op::FMax(denormals), value).filter(|[one, other]| one == other);
            let plain = [x, y].map(|value| quietened(value).map_or(value, |[source, _]| source));
            return (plain != [x, y]).then(|| b.apply(op, &plain));
        }
        _ => {}
    }
    let &[x] = operands else { return None };
    let ty = b.type_of(x);
    if op == Op::Bitcast(ty) {
        return Some(x);
    }
    if let Op::Bitcast(to) = op
        && ty != Type::F16
        && b.function().definition(x) == Definition::Unspecified
    {
        return Some(b.unspecified(to));
    }
    let (inner, sources) = b.producer(x)?;
    match (op, inner) {
        (Op::Bitcast(_), Op::Bitcast(Type::F16)) => Some(b.and(sources[0], Type::F16.mask())),
        (Op::Bitcast(to), Op::Bitcast(_)) => (b.type_of(sources[0]) == to).then_some(sources[0]),
        // As float instructions, these could flush a denormal or change a NaN.
        (Op::Bitcast(_), Op::FNeg) => Some(b.xor(b.bits_of(sources[0]), ty.sign_bit())),
        (Op::Bitcast(_), Op::FAbs) => Some(b.and(b.bits_of(sources[0]), ty.sign_bit() - 1)),
        (Op::Bitcast(Type::F16), Op::And | Op::Or) => {
            let low_half = b.and(x, Type::F16.mask());
            let source = b
                .with_constant(Op::And, low_half)
                .filter(|&(_, mask)| mask == Type::F16.mask())
                .map_or(low_half, |(source, _)| source);
            sources.contains(&source).then(|| b.bitcast(Type::F16, source))
        }
        (Op::FNeg, Op::FNeg) => Some(sources[0]),
        (Op::FAbs, Op::FNeg | Op::FAbs) => Some(b.fabs(sources[0])),
        (Op::Flush, Op::FNeg | Op::FAbs) => Some(b.apply(inner, &[b.flush(sources[0])])),
        (Op::Flush, Op::Flush | Op::FromInt(_) | Op::Round(_)) => Some(x),
        _ => None,
    }
}

/// Two to a power that is a constant or a choice of two, if that is a normal number.
fn factor(b: &Builder, ty: Type, power: Value) -> Option<Value> {
    let of_constant = |power| {
        let exponent = b.as_constant(power)? as i32;
        (exponent.unsigned_abs() < ty.exponent_bias() as u32).then(|| b.float(ty, 2f64.powi(exponent)))
    };
    match b.operands_of(Op::Select, power) {
        Some([condition, then, otherwise]) => {
            Some(b.select(condition, of_constant(then)?, of_constant(otherwise)?))
        }
        None => of_constant(power),
    }
}
