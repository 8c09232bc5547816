//! A matrix product as products of a device's own size, types and layouts.

use super::relayout::{Piece, join, piece, relayout};
use super::shuffles::unpack;
use crate::MatrixUnit;
use anywarp_ir::*;

/// A product, and the unit that computes it. A unit that is too small takes it tile by tile, and one that is too
/// large computes copies.
#[derive(Clone, Copy)]
pub struct Tiling {
    product: MatrixProduct,
    unit: MatrixUnit,
}

/// How many products of the unit's type make up a factor of the guest's.
fn parts(guest: MatrixElement, unit: MatrixElement) -> Option<u32> {
    use MatrixElement::*;
    match (guest, unit) {
        (U4, U8 | S8) | (S4, S8) => Some(1),
        (U8, S8) => Some(3),
        _ => (guest == unit).then_some(1),
    }
}

impl Tiling {
    /// With the unit that has the least to compute.
    pub fn new(product: MatrixProduct, units: &[MatrixUnit], warp_width: u32) -> Option<Tiling> {
        let cost = |unit: MatrixProduct| {
            let (sizes, sums) = (product.size().into_iter().zip(unit.size()), product.c.element);
            let has_sums = unit.c.element == sums.wrapping();
            // A sum of 16 bits is only rounded once.
            let rounds_twice = sums == MatrixElement::F16 && unit.size()[2] < product.size()[2];
            let passes =
                parts(product.a.element, unit.a.element)? * parts(product.b.element, unit.b.element)?;
            let volume: u32 = sizes.map(|(wanted, own)| wanted.max(own)).product();
            let tiles = volume / unit.size().iter().product::<u32>();
            (has_sums && !rounds_twice && unit.is_valid(warp_width)).then_some((passes * volume, tiles))
        };
        let costs = units.iter().filter_map(|&unit| Some((cost(unit.product)?, unit)));
        costs.min_by_key(|(cost, _)| *cost).map(|(_, unit)| Tiling { product, unit })
    }

    /// Whether the unit is longer along K than the product.
    pub fn is_padded(self) -> bool {
        self.unit.product.size()[2] > self.product.size()[2]
    }

    /// The layouts of A, B and C in which the unit's tiles lie one after another.
    pub fn layouts(self) -> [Layout; 3] {
        std::array::from_fn(|index| {
            let mut tiled = self.unit.product.fragments()[index].layout();
            let ([rows, columns], [own_rows, own_columns]) = (
                self.product.fragments()[index].layout().size().map(u32::ilog2),
                tiled.size().map(u32::ilog2),
            );
            tiled.slots.extend(Digit::run(Digit::Column, own_columns..columns));
            tiled.slots.extend(Digit::run(Digit::Row, own_rows..rows));
            tiled
        })
    }

    /// The sums are in their tiled layout, and wrap.
    pub fn multiply(self, b: &Builder, factors: [&[Value]; 2], starts: &[Value]) -> Values {
        let unit = self.unit.product;
        let [rows, columns, steps] =
            std::array::from_fn(|axis| self.product.size()[axis].div_ceil(unit.size()[axis]) as usize);
        let [lefts, rights] = [0, 1].map(|side| self.factor(b, side, factors[side]));
        let mut sums = Values::new();
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let tile = |words: &[Value], fragment: Fragment, index: usize| -> Values {
                words[index * fragment.words()..][..fragment.words()].into()
            };
            let mut sum = tile(starts, unit.c, row * columns + column);
            for (left, right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
                for step in 0..steps {
                    let operands = [
                        tile(left, unit.a, row * steps + step),
                        tile(right, unit.b, column * steps + step),
                        sum,
                    ];
                    sum = b.matrix_multiply(unit, &operands.concat()[..]);
                }
            }
            sums.extend(sum);
        }
        if unit.is_float() && self.unit.nan_bits && b.function().nans == Nans::AllOnes {
            sums.iter_mut().for_each(|word| *word = with_settled_nans(b, unit.c.element, *word));
        }
        sums
    }

    /// Matrices of the unit's type that add up to A (0) or B (1), in its tiled layout.
    fn factor(self, b: &Builder, side: usize, words: &[Value]) -> Vec<Values> {
        let (guest, element) = (self.product.fragments()[side], self.unit.product.fragments()[side].element);
        let (bits, own_bits, tiled) = (element.bits(), guest.element.bits(), &self.layouts()[side]);
        let mut words = Values::from_slice(words);
        if own_bits < bits {
            let widened = |slot| (unpack(b, guest.element, piece(&words, own_bits, slot)), 0);
            let pieces: Vec<Piece> = (0..words.len() as u32 * 32 / own_bits).map(widened).collect();
            words = pieces.chunks(32 / bits as usize).map(|pieces| join(b, bits, pieces)).collect();
        }
        let mut parts = vec![relayout(b, bits, &words, &guest.layout(), tiled)];
        if (guest.element, element) == (MatrixElement::U8, MatrixElement::S8) {
            // x = (x - 128) + 64 + 64
            parts[0].iter_mut().for_each(|word| *word = b.xor(*word, 0x8080_8080u32));
            parts.resize(3, Values::from_elem(b.word(0x4040_4040), parts[0].len()));
        }
        // -0 times 0 leaves any sum as it is.
        let padding = if element.is_float() && side == 0 { 0x8000_8000 } else { 0 };
        parts.iter_mut().for_each(|words| self.pad(b, bits, words, tiled, padding));
        parts
    }

    /// Puts the bits of `padding` in the columns beyond the guest's.
    fn pad(self, b: &Builder, bits: u32, words: &mut [Value], tiled: &Layout, padding: u32) {
        let (beyond, per_word) = ([0, !(self.product.size()[2] - 1)], 32 / bits);
        let is_within = b.eq(b.and(b.local_index(), index_of(&tiled.lanes, beyond)), 0);
        for (first, word) in (0..).step_by(per_word as usize).zip(words) {
            let within = (0..per_word).filter(|slot| (first + slot) & index_of(&tiled.slots, beyond) == 0);
            let kept: u32 = within.map(|slot| u32::MAX >> (32 - bits) << (slot * bits)).sum();
            *word = b.select(is_within, b.or(b.and(*word, kept), padding & !kept), padding);
        }
    }
}

fn with_settled_nans(b: &Builder, element: MatrixElement, word: Value) -> Value {
    let ty = if element == MatrixElement::F16 { Type::F16 } else { Type::F32 };
    let settled = |first| {
        let (bits, ones) = (b.shr(word, first), ty.sign_bit() - 1);
        (b.select(b.ult(ty.infinity(), b.and(bits, ones)), ones, bits), 0)
    };
    join(b, ty.bits(), &(0..32).step_by(ty.bits() as usize).map(settled).collect::<Vec<Piece>>())
}
