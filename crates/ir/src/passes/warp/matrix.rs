//! A matrix product by shuffles: each lane gathers the rows and columns of its own results.

use crate::*;

pub fn multiply(b: &Builder, product: MatrixProduct, words: &[Value]) -> Values {
    let [left, right, sums] = product.fragments();
    let (left_words, rest) = words.split_at(left.words());
    let (right_words, sum_words) = rest.split_at(right.words());
    // Rows are located as for lane 0, then moved by the quads between. This lane's results lie in
    // the rows of its own quad, and in two columns chosen by its place in the quad.
    let gather = |fragment: Fragment, words: &[Value], first_lane: Value, row: u32| -> Vec<Value> {
        let element = |k| {
            let (lane, word, bit) = fragment.locate(row, k);
            unpack(b, fragment.element, b.shuffle(words[word], b.or(first_lane, lane)), bit)
        };
        (0..fragment.columns).map(element).collect()
    };
    let (own_quad, column_quad) = (b.and(b.local_index(), 0b11100), b.shl(b.and(b.local_index(), 3), 3));
    let columns = [0, 1].map(|column| gather(right, right_words, column_quad, column));

    let mut results: Values = sum_words.iter().map(|_| b.word(0)).collect();
    for row in (0..sums.rows).step_by(8) {
        let factors = gather(left, left_words, own_quad, row);
        for (column, others) in (0..).zip(&columns) {
            let (_, word, bit) = sums.locate(row, column);
            let start = unpack(b, sums.element, sum_words[word], bit);
            let terms = factors.iter().copied().zip(others.iter().copied());
            results[word] = b.or(results[word], b.shl(accumulate(b, product, start, terms), bit));
        }
    }
    results
}

/// One element, as an `f32` or an `i32`.
fn unpack(b: &Builder, element: MatrixElement, word: Value, bit: u32) -> Value {
    match element {
        MatrixElement::F16 => b.resize(Type::F32, b.bitcast(Type::F16, b.shr(word, bit))),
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
    if product.is_float() {
        let sum = terms.fold(start, |sum, (x, y)| b.fma(FloatMode::IEEE, x, y, sum));
        return b.bits_of(b.resize(if product.c == MatrixElement::F16 { Type::F16 } else { Type::F32 }, sum));
    }
    let dot = terms.fold(b.word(0), |sum, (x, y)| b.add(sum, b.mul(x, y)));
    if product.c == MatrixElement::SaturatingS32 {
        b.low(b.smax(b.smin(b.add(b.sign_extend(start), b.sign_extend(dot)), i32::MAX), i32::MIN))
    } else {
        b.add(start, dot)
    }
}
