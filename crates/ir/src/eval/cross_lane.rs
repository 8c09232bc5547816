//! The operations whose results depend on other lanes.

use super::evaluate;
use super::lane::{Bits, UNSPECIFIED};
use crate::*;
use smallvec::smallvec;

/// The results in lane `number`, given the operands of all active lanes.
pub fn across_lanes(op: Op, function: &Function, number: u32, own: &[u64], all: &[(u32, Bits)]) -> Bits {
    let lanes_where =
        |bit: u64| all.iter().filter(|(_, other)| other[0] == bit).map(|(lane, _)| 1 << lane).sum::<u64>();
    let operand_in = |lane: u32, index: usize| {
        all.iter().find(|other| other.0 == lane).map_or(UNSPECIFIED, |other| other.1[index])
    };
    smallvec![match op {
        Op::Ballot => lanes_where(1),
        Op::Agree => !lanes_where(own[0] ^ 1),
        Op::Shuffle => operand_in(own[1] as u32 % function.warp_width, 0),
        Op::Reduce(reduction) => {
            let members = all.iter().filter(|(lane, _)| own[1] >> lane & 1 == 1).map(|(_, other)| other[0]);
            let combine =
                |a, b| evaluate(reduction.op(), Type::I32, &[a, b], function.nans).unwrap_or(UNSPECIFIED);
            members.fold(reduction.identity(Type::I32), combine)
        }
        Op::MatrixMultiply(product) => return multiply(product, function.nans, number, operand_in),
        _ => (lanes_where(1) != 0).into(),
    }]
}

/// Float sums run in `f32` along K, with one rounding a term; integer sums are exact until the end.
fn multiply(product: MatrixProduct, nans: Nans, number: u32, operand_in: impl Fn(u32, usize) -> u64) -> Bits {
    let ([a, b, c], [.., depth]) = (product.fragments(), product.size());
    let reader = |fragment: Fragment, first_word: usize| {
        let (layout, bits, operand_in) = (fragment.layout(), fragment.element.bits(), &operand_in);
        move |cell| {
            let (slot, lane) = layout.locate(cell, number);
            let word = operand_in(lane, first_word + (slot * bits / 32) as usize);
            let (top_aligned, spare) = (word >> (slot * bits % 32) << (64 - bits), 64 - bits);
            if fragment.element.is_signed() {
                top_aligned as i64 >> spare
            } else {
                (top_aligned >> spare) as i64
            }
        }
    };
    let (left, right, starts) = (reader(a, 0), reader(b, a.words()), reader(c, a.words() + b.words()));
    let float = |element, bits: i64| match element {
        MatrixElement::F16 => Type::F16.float_value(bits as u16 as u64) as f32,
        _ => f32::from_bits((bits as u32) << (32 - element.bits())),
    };
    let (sums, width) = (c.layout(), c.element.bits());
    let mut words: Bits = smallvec![0; c.words()];
    for slot in 0..1 << sums.slots.len() {
        let [row, column] = sums.cell(slot, number);
        let (start, terms) =
            (starts([row, column]), (0..depth).map(|k| (left([row, k]), right([column, k]))));
        let bits = if product.is_float() {
            let sum = terms.fold(float(c.element, start), |sum, (x, y)| {
                float(a.element, x).mul_add(float(b.element, y), sum)
            });
            let ty = if c.element == MatrixElement::F16 { Type::F16 } else { Type::F32 };
            super::float::settle_nan(ty, ty.float_bits(sum.into()), nans)
        } else {
            let sum = start + terms.map(|(x, y)| x * y).sum::<i64>();
            let saturates = c.element == MatrixElement::SaturatingS32;
            (if saturates { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum }) as u64
        };
        words[(slot * width / 32) as usize] |= bits << (slot * width % 32);
    }
    words
}
