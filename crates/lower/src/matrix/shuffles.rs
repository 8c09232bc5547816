//! A matrix product by shuffles: each lane gathers the rows and columns of its own results.

use super::relayout::{Piece, join, piece, relayout};
use anywarp_ir::*;

pub fn multiply(b: &Builder, product: MatrixProduct, operands: &[Value]) -> Values {
    let ([left, right, starts], sums, [.., depth]) =
        (product.split(operands), product.c.layout(), product.size());
    // `own` turns a digit of the sums into the factor's. Gives a row of elements for each slot of the sums.
    let gather = |fragment: Fragment, words: &[Value], own: fn(Digit) -> Digit| -> Vec<Vec<Value>> {
        let row_digit = |&digit: &Digit| Some(own(digit)).filter(|digit| matches!(digit, Digit::Row(_)));
        let rows: Vec<Digit> = sums.slots.iter().filter_map(row_digit).collect();
        let gathered = Layout {
            slots: [&Digit::run(Digit::Column, 0..depth.ilog2())[..], &rows].concat(),
            lanes: sums.lanes.iter().map(|digit| row_digit(digit).unwrap_or(Digit::Copy)).collect(),
        };
        let bits = fragment.element.bits();
        let words = relayout(b, bits, words, &fragment.layout(), &gathered);
        let elements: Vec<Value> = (0..depth << rows.len())
            .map(|slot| unpack(b, fragment.element, piece(&words, bits, slot)))
            .collect();
        let slots: Vec<Digit> = sums.slots.iter().copied().map(own).collect();
        let row = |slot| {
            elements[(depth * index_of(&rows, cell_at(&slots, slot))) as usize..][..depth as usize].to_vec()
        };
        (0..1 << slots.len()).map(row).collect()
    };
    let (rows, columns) =
        (gather(product.a, left, |digit| digit), gather(product.b, right, Digit::transposed));
    let (element, bits) = (product.c.element, product.c.element.bits());
    let sum = |(slot, (row, column)): (u32, (Vec<Value>, Vec<Value>))| {
        let start = unpack(b, element, piece(starts, bits, slot));
        (accumulate(b, product, start, row.into_iter().zip(column)), 0)
    };
    let results: Vec<Piece> = (0..).zip(rows.into_iter().zip(columns)).map(sum).collect();
    results.chunks(32 / bits as usize).map(|pieces| join(b, bits, pieces)).collect()
}

/// One element, as an `f32` or an `i32`.
pub fn unpack(b: &Builder, element: MatrixElement, (word, bit): Piece) -> Value {
    match element {
        MatrixElement::F16 => b.resize(Type::F32, b.bitcast(Type::F16, b.shr(word, bit))),
        MatrixElement::BF16 => b.bitcast(Type::F32, b.shl(b.shr(word, bit), 16)),
        MatrixElement::F32 => b.bitcast(Type::F32, word),
        _ => b.field(
            word,
            bit,
            element.bits(),
            if element.is_signed() { Signedness::Signed } else { Signedness::Unsigned },
        ),
    }
}

/// The bits of `start` plus the products of `terms`.
fn accumulate(
    b: &Builder,
    product: MatrixProduct,
    start: Value,
    terms: impl Iterator<Item = (Value, Value)>,
) -> Value {
    let element = product.c.element;
    if [product.a.element, product.b.element] == [MatrixElement::F16; 2] && element == MatrixElement::F32 {
        return sum_of_halves(b, start, terms);
    }
    if element.is_float() {
        let sum = terms.fold(start, |sum, (x, y)| b.fma(FloatMode::IEEE, x, y, sum));
        return b.bits_of(b.resize(if element == MatrixElement::F16 { Type::F16 } else { Type::F32 }, sum));
    }
    let dot = terms.fold(b.word(0), |sum, (x, y)| b.add(sum, b.mul(x, y)));
    if element == MatrixElement::SaturatingS32 { saturating_sum(b, start, dot) } else { b.add(start, dot) }
}

/// A product of halves is 0 or so large that it absorbs any number near the denormals. So the least normal number
/// stands in for a denormal `start`, which spares a device that flushes them the emulation of each step.
fn sum_of_halves(b: &Builder, start: Value, terms: impl Iterator<Item = (Value, Value)>) -> Value {
    let flushed = b.flush(start);
    let is_denormal = b.ne(b.bits_of(flushed), b.bits_of(start));
    let stand_in = b.select(is_denormal, b.float(Type::F32, f32::MIN_POSITIVE.into()), flushed);
    let sum = b.bits_of(terms.fold(stand_in, |sum, (x, y)| b.fma(FloatMode::IEEE, x, y, sum)));
    b.select(b.eq(sum, b.bits_of(stand_in)), b.bits_of(start), sum)
}

pub fn saturating_sum(b: &Builder, x: Value, y: Value) -> Value {
    b.low(b.smax(b.smin(b.add(b.sign_extend(x), b.sign_extend(y)), i32::MAX), i32::MIN))
}
