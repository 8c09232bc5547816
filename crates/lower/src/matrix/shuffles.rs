//! A matrix product by shuffles: each lane gathers the rows and columns of its own results.

use super::relayout::{Piece, join, piece, relayout};
use anywarp_ir::*;

/// A or B, or a part of one along K.
struct Factor {
    element: MatrixElement,
    layout: Layout,
    words: Values,
}

impl Factor {
    fn new(fragment: Fragment, words: &[Value]) -> Self {
        Factor { element: fragment.element, layout: fragment.layout(), words: words.into() }
    }

    /// Whether this bit of K chooses among a lane's words.
    fn selects_word(&self, bit: u32) -> bool {
        let within_word = (32 / self.element.bits()).ilog2() as usize;
        self.layout.slots.iter().skip(within_word).any(|&digit| digit == Digit::Column(bit))
    }

    /// The elements whose K, without its `low_bits`, is `part`. Each higher bit [selects a word](Self::selects_word).
    fn part(&self, b: &Builder, low_bits: u32, parts: u32, part: Value) -> Factor {
        let mut layout = self.layout.clone();
        layout.slots.retain(|&digit| !matches!(digit, Digit::Column(bit) if bit >= low_bits));
        let per_word = 32 / self.element.bits();
        let word = |index: u32| {
            let cell = cell_at(&layout.slots, index * per_word);
            let slot_in = |part: u32| index_of(&self.layout.slots, merge_cells(cell, [0, part << low_bits]));
            let choices: Values =
                (0..parts).map(|part| self.words[(slot_in(part) / per_word) as usize]).collect();
            b.pick(part, &choices)
        };
        let words = (0..self.words.len() as u32 / parts).map(word).collect();
        Factor { element: self.element, layout, words }
    }

    /// A row of elements for each slot of `sums`. `own` turns a digit of the sums into this factor's.
    fn gather(&self, b: &Builder, sums: &Layout, own: fn(Digit) -> Digit) -> Vec<Vec<Value>> {
        let [_, depth] = self.layout.size();
        let row_digit = |&digit: &Digit| Some(own(digit)).filter(|digit| matches!(digit, Digit::Row(_)));
        let rows: Vec<Digit> = sums.slots.iter().filter_map(row_digit).collect();
        let gathered = Layout {
            slots: [&Digit::run(Digit::Column, 0..depth.ilog2())[..], &rows].concat(),
            lanes: sums.lanes.iter().map(|digit| row_digit(digit).unwrap_or(Digit::Copy)).collect(),
        };
        let bits = self.element.bits();
        let words = relayout(b, bits, &self.words, &self.layout, &gathered);
        let element = |slot| unpack(b, self.element, piece(&words, bits, slot));
        let elements: Vec<Value> = (0..depth << rows.len()).map(element).collect();
        let slots: Vec<Digit> = sums.slots.iter().copied().map(own).collect();
        let row = |slot| {
            let first = depth * index_of(&rows, cell_at(&slots, slot));
            elements[first as usize..][..depth as usize].to_vec()
        };
        (0..1 << slots.len()).map(row).collect()
    }
}

/// With `as_loop`, the code goes along K in a loop, which is slower but several times shorter.
pub fn multiply(b: &Builder, product: MatrixProduct, operands: &[Value], as_loop: bool) -> Values {
    let [left, right, starts] = product.split(operands);
    let factors = [Factor::new(product.a, left), Factor::new(product.b, right)];
    let layout = product.c.layout();
    let bits = product.c.element.bits();
    let start = |slot| unpack(b, product.c.element, piece(starts, bits, slot));
    let starts: Vec<Value> = (0..1 << layout.slots.len()).map(start).collect();
    let firsts: Vec<Value> = starts.iter().map(|&start| first_sum(b, product, start)).collect();

    let [.., depth] = product.size();
    let can_loop = |&bit: &u32| as_loop && factors.iter().all(|factor| factor.selects_word(bit));
    let totals = match (0..depth.ilog2()).rev().take_while(can_loop).last() {
        Some(low_bits) => add_products_in_loop(b, &layout, &factors, &firsts, low_bits),
        None => add_products(b, &layout, &factors, &firsts),
    };
    let result = |slot: usize| (finish_sum(b, product, starts[slot], firsts[slot], totals[slot]), 0);
    let results: Vec<Piece> = (0..totals.len()).map(result).collect();
    results.chunks(32 / bits as usize).map(|pieces| join(b, bits, pieces)).collect()
}

/// `sums` are those of each slot of `layout`.
fn add_products(b: &Builder, layout: &Layout, [left, right]: &[Factor; 2], sums: &[Value]) -> Vec<Value> {
    let rows = left.gather(b, layout, |digit| digit);
    let columns = right.gather(b, layout, Digit::transposed);
    let add = |sum, (&x, &y): (&Value, &Value)| {
        if left.element.is_float() { b.fma(FloatMode::IEEE, x, y, sum) } else { b.add(sum, b.mul(x, y)) }
    };
    let total = |slot: usize| rows[slot].iter().zip(&columns[slot]).fold(sums[slot], add);
    (0..sums.len()).map(total).collect()
}

/// Each trip takes the `low_bits` of K.
fn add_products_in_loop(
    b: &Builder,
    layout: &Layout,
    factors: &[Factor; 2],
    sums: &[Value],
    low_bits: u32,
) -> Vec<Value> {
    let [_, depth] = factors[0].layout.size();
    let trips = depth >> low_bits;
    let (body, done) = (b.new_block(), b.new_block());
    b.jump(Edge::new(body, [&[b.word(0)], sums].concat()));
    b.switch_to(body);
    let trip = b.add_param(body, Type::I32);
    let so_far: Vec<Value> = sums.iter().map(|&sum| b.add_param(body, b.type_of(sum))).collect();
    let parts = factors.each_ref().map(|factor| factor.part(b, low_bits, trips, trip));
    let totals = add_products(b, layout, &parts, &so_far);
    let next = b.add(trip, 1);
    b.branch(b.ult(next, trips), Edge::new(body, [&[next], &totals[..]].concat()), done);
    b.switch_to(done);
    totals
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

fn sums_halves(product: MatrixProduct) -> bool {
    use MatrixElement::{F16, F32};
    [product.a.element, product.b.element, product.c.element] == [F16, F16, F32]
}

/// What the products are added to, in place of `start`.
///
/// A product of halves is 0 or so large that it absorbs any number near the denormals. So the least normal number stands in for
/// a denormal `start`, which spares a device that flushes them the emulation of each step.
fn first_sum(b: &Builder, product: MatrixProduct, start: Value) -> Value {
    if !sums_halves(product) {
        return if product.is_float() { start } else { b.word(0) };
    }
    let flushed = b.flush(start);
    let is_denormal = b.ne(b.bits_of(flushed), b.bits_of(start));
    b.select(is_denormal, b.float(Type::F32, f32::MIN_POSITIVE.into()), flushed)
}

/// The bits of the result, if the products brought [`first_sum`] to `total`.
fn finish_sum(b: &Builder, product: MatrixProduct, start: Value, first: Value, total: Value) -> Value {
    let bits = b.bits_of(total);
    match product.c.element {
        _ if sums_halves(product) => b.select(b.eq(bits, b.bits_of(first)), b.bits_of(start), bits),
        MatrixElement::F16 => b.bits_of(b.resize(Type::F16, total)),
        MatrixElement::SaturatingS32 => saturating_sum(b, start, total),
        element if element.is_float() => bits,
        _ => b.add(start, total),
    }
}

pub fn saturating_sum(b: &Builder, x: Value, y: Value) -> Value {
    b.low(b.smax(b.smin(b.add(b.sign_extend(x), b.sign_extend(y)), i32::MAX), i32::MIN))
}
