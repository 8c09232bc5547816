//! Operations on floats, one vector at a time. Each gives what the interpreter's kernel in `alu` gives.

use super::bounds::Bounds;
use super::builder::{Builder, Change, Vector};
use crate::alu::FLUSHING;
use crate::native::isa::{CHUNK_LANES, Class, Isa};
use crate::native::machine::{Fma, Operation, Reg, Width};
use anywarp_ir::*;
use iced_x86::Mnemonic::{self, *};

/// Builds operations on `f32` or `f64`.
pub struct Floats<'a> {
    pub b: &'a mut Builder,
    pub width: Width,
    /// What the processor must be doing with denormals, if that matters.
    pub denormals: Option<Denormals>,
}

/// The immediate of `vcmpps`.
fn predicate(relation: Relation) -> u8 {
    // In the order of the relations. All are the forms that raise nothing on a quiet NaN.
    [0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07, 0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f]
        [relation as usize]
}

/// The immediate of `vroundps`, with exceptions suppressed.
fn rounding_control(rounding: Rounding) -> u8 {
    8 | match rounding {
        Rounding::Nearest => 0,
        Rounding::Down => 1,
        Rounding::Up => 2,
        Rounding::Zero => 3,
    }
}

impl Floats<'_> {
    fn ty(&self) -> Type {
        self.width.pick(Type::F32, Type::F64)
    }

    fn bits(&mut self, bits: u64) -> Reg {
        match self.width {
            Width::Word => self.b.repeated(bits as u32),
            Width::Wide => self.b.repeated_wide(bits),
        }
    }

    fn number(&mut self, number: f64) -> Reg {
        self.bits(self.ty().float_bits(number))
    }

    /// The number in each lane, if there is one.
    fn as_number(&self, x: Reg) -> Option<f64> {
        let words = self.b.as_constant(x)?;
        let period = self.width.pick(1, 2);
        let repeats = (0..self.b.lanes()).all(|lane| words[lane] == words[lane % period]);
        let bits = (u64::from(words[1]) << 32 | u64::from(words[0])) & self.width.mask();
        repeats.then(|| self.ty().float_value(bits))
    }

    fn instruction(&self, single: Mnemonic, double: Mnemonic) -> Vector {
        Vector { denormals: self.denormals, ..Vector::new(self.width.pick(single, double)) }
    }

    fn apply(&mut self, single: Mnemonic, double: Mnemonic, operands: &[Reg]) -> Reg {
        self.b.instruction(self.instruction(single, double), operands)
    }

    fn on_bits(&mut self, mnemonic: Mnemonic, x: Reg, bits: u64) -> Reg {
        let y = self.bits(bits);
        self.b.vector(mnemonic, &[x, y])
    }

    pub fn comparison(&self, relation: Relation) -> Vector {
        self.instruction(Vcmpps, Vcmppd).with(predicate(relation))
    }

    /// A vector with all bits set where the relation holds.
    fn holds(&mut self, relation: Relation, x: Reg, y: Reg) -> Reg {
        self.b.compare_spread(self.comparison(relation), self.width, x, y)
    }

    fn unless_nan(&mut self, x: Reg, otherwise: Reg) -> Reg {
        let is_nan = match self.width {
            Width::Word => self.b.compare(self.comparison(Relation::Unordered), x, x),
            Width::Wide => {
                let spread = self.holds(Relation::Unordered, x, x);
                self.b.narrow(spread)
            }
        };
        self.b.blend(is_nan, otherwise, x)
    }

    /// `None` if the operation is left to the interpreter's step.
    pub fn operation(&mut self, op: Op, operands: &[Reg]) -> Option<Reg> {
        let sign = self.ty().sign_bit();
        Some(match (op, operands) {
            (Op::FAdd(FloatMode::IEEE), &[x, y]) => self.add(x, y),
            (Op::FMul(FloatMode::IEEE), _) => self.apply(Vmulps, Vmulpd, operands),
            (Op::Fma(FloatMode::IEEE), &[x, y, z]) => self.fma(x, y, z),
            (Op::FAdd(FLUSHING), &[x, y]) => {
                let sum = self.add(x, y);
                self.flush(sum)
            }
            (Op::FMul(FLUSHING) | Op::Fma(FLUSHING), _) => self.flush_product(op, operands)?,
            (Op::FDiv, _) => self.apply(Vdivps, Vdivpd, operands),
            (Op::Sqrt | Op::Special(SpecialFunction::Sqrt), _) => self.apply(Vsqrtps, Vsqrtpd, operands),
            (Op::Special(SpecialFunction::Reciprocal), &[x]) => self.reciprocal(x),
            (Op::Special(SpecialFunction::ReciprocalSqrt), _) => {
                let root = self.apply(Vsqrtps, Vsqrtpd, operands);
                self.reciprocal(root)
            }
            (Op::FNeg, &[x]) => {
                let negated = self.on_bits(Vpxor, x, sign);
                self.b.originals.insert((Change::Negate(self.width), [negated; 2]), [x; 2]);
                negated
            }
            (Op::FAbs, &[x]) => self.on_bits(Vpand, x, sign - 1),
            (Op::FMin(_) | Op::FMax(_), &[x, y]) => self.extreme(matches!(op, Op::FMin(_)), x, y),
            (Op::Saturate(_), &[x]) => self.clamp(x, 0.0, 1.0),
            (Op::Flush, &[x]) => self.flush(x),
            (Op::Round(mode), &[x]) => self.round(mode.rounding, x),
            _ => return None,
        })
    }

    /// The operand without its negation, and whether it had one.
    fn unnegated(&self, x: Reg) -> (Reg, bool) {
        let original = self.b.originals.get(&(Change::Negate(self.width), [x; 2]));
        original.map_or((x, false), |&[original, _]| (original, true))
    }

    fn add(&mut self, x: Reg, y: Reg) -> Reg {
        match (self.unnegated(x), self.unnegated(y)) {
            (_, (subtrahend, true)) => self.apply(Vsubps, Vsubpd, &[x, subtrahend]),
            ((subtrahend, true), _) => self.apply(Vsubps, Vsubpd, &[y, subtrahend]),
            _ => self.apply(Vaddps, Vaddpd, &[x, y]),
        }
    }

    fn fma(&mut self, x: Reg, y: Reg, z: Reg) -> Reg {
        let [(x, negates_x), (y, negates_y), (z, negates_addend)] =
            [x, y, z].map(|term| self.unnegated(term));
        let fma = Fma {
            width: self.width,
            negates_product: negates_x != negates_y,
            negates_addend,
            denormals: self.denormals,
        };
        self.b.pure(Operation::Fma(fma), Class::Vector, &[x, y, z])
    }

    fn reciprocal(&mut self, x: Reg) -> Reg {
        let one = self.number(1.0);
        self.apply(Vdivps, Vdivpd, &[one, x])
    }

    fn round(&mut self, rounding: Rounding, x: Reg) -> Reg {
        self.b.instruction(self.instruction(Vroundps, Vroundpd).with(rounding_control(rounding)), &[x])
    }

    /// A NaN gives `least`.
    fn clamp(&mut self, x: Reg, least: f64, most: f64) -> Reg {
        let [least, most] = [least, most].map(|bound| self.number(bound));
        let raised = self.apply(Vmaxps, Vmaxpd, &[x, least]);
        self.apply(Vminps, Vminpd, &[raised, most])
    }

    /// The processor's instruction gives its second operand if either is a NaN, or if both are zeros.
    fn extreme(&mut self, is_minimum: bool, x: Reg, y: Reg) -> Reg {
        let (single, double) = if is_minimum { (Vminps, Vminpd) } else { (Vmaxps, Vmaxpd) };
        let wins_ties =
            |number: f64| !number.is_nan() && (number != 0.0 || number.is_sign_negative() == is_minimum);
        for (first, second) in [(x, y), (y, x)] {
            if self.as_number(second).is_some_and(wins_ties) {
                return self.apply(single, double, &[first, second]);
            }
        }
        if x == y {
            return x;
        }
        // Once a number has replaced a NaN, the two orders differ only in the sign of a zero.
        let x = self.unless_nan(x, y);
        let y = self.unless_nan(y, x);
        let orders = [[x, y], [y, x]].map(|operands| self.apply(single, double, &operands));
        self.b.vector(if is_minimum { Vpor } else { Vpand }, &orders)
    }

    /// Leaves only the sign of `x` where the magnitude of `witness` has lesser bits than `limit`.
    fn zero_below(&mut self, x: Reg, witness: Reg, limit: u64) -> Reg {
        let magnitude = self.on_bits(Vpand, witness, self.ty().sign_bit() - 1);
        let limit = self.bits(limit);
        let is_greater = Vector::new(self.width.pick(Vpcmpgtd, Vpcmpgtq));
        let is_tiny = self.b.compare_spread(is_greater, self.width, limit, magnitude);
        let cleared = self.b.vector_with(self.width.pick(Vpsrld, Vpsrlq), &[is_tiny], 1);
        self.b.vector(Vpandn, &[cleared, x])
    }

    fn flush(&mut self, x: Reg) -> Reg {
        self.zero_below(x, x, self.ty().least_normal())
    }

    /// Tininess shows in the result of the doubled operands, which has its full precision.
    fn flush_product(&mut self, op: Op, operands: &[Reg]) -> Option<Reg> {
        let mut doubled = operands.to_vec();
        for &index in op.scaling_operands(self.ty()) {
            doubled[index] = self.add(operands[index], operands[index]);
        }
        let result = self.operation(op.keeping_denormals(), operands)?;
        let witness = self.operation(op.keeping_denormals(), &doubled)?;
        Some(self.zero_below(result, witness, 2 * self.ty().least_normal()))
    }

    pub fn single_of_word(&mut self, sign: Signedness, x: Reg) -> Reg {
        if sign == Signedness::Signed || self.b.bounds(x, Width::Word).most <= i32::MAX as u64 {
            return self.b.vector(Vcvtdq2ps, &[x]);
        }
        if self.b.isa() == Isa::Avx512 {
            return self.b.vector(Vcvtudq2ps, &[x]);
        }
        // Both halves convert exactly, and their sum rounds once.
        let halves = [self.b.vector_with(Vpsrld, &[x], 16), self.b.vector_by(Vpand, x, 0xffff)];
        let [high, low] = halves.map(|half| self.b.vector(Vcvtdq2ps, &[half]));
        let weight = self.number(65536.0);
        self.fma(high, weight, low)
    }

    pub fn doubles_of_word(&mut self, sign: Signedness, x: Reg) -> [Reg; 2] {
        if sign == Signedness::Unsigned {
            return self.b.as_doubles(x, 0.0);
        }
        let raised = self.b.vector_by(Vpxor, x, 1 << 31);
        self.b.as_doubles(raised, i32::MIN.into())
    }

    /// The processor's conversion gives `i32::MIN` for all that is out of range.
    pub fn single_to_word(&mut self, sign: Signedness, x: Reg) -> Reg {
        let [zero, half_range, range] = [0.0, 2f64.powi(31), 2f64.powi(32)].map(|number| self.number(number));
        if sign == Signedness::Signed {
            let truncated = self.b.vector(Vcvttps2dq, &[x]);
            let (is_above, is_number) =
                (self.holds(Relation::Ge, x, half_range), self.holds(Relation::Ordered, x, x));
            let clamped = self.b.vector(Vpxor, &[truncated, is_above]);
            return self.b.vector(Vpand, &[clamped, is_number]);
        }
        let x = self.apply(Vmaxps, Vmaxpd, &[x, zero]);
        let lowered = self.apply(Vsubps, Vsubpd, &[x, half_range]);
        let [small, excess] = [x, lowered].map(|number| self.b.vector(Vcvttps2dq, &[number]));
        let is_large = self.b.vector_with(Vpsrad, &[small], 31);
        let excess = self.b.vector(Vpand, &[excess, is_large]);
        let inside = self.b.vector(Vpor, &[small, excess]);
        let is_above = self.holds(Relation::Ge, x, range);
        self.b.vector(Vpor, &[inside, is_above])
    }

    pub fn doubles_to_word(&mut self, sign: Signedness, pairs: [Reg; 2]) -> Reg {
        let (least, most) = match sign {
            Signedness::Signed => (i32::MIN.into(), i32::MAX.into()),
            Signedness::Unsigned => (0.0, u32::MAX.into()),
        };
        let wholes = pairs.map(|x| {
            let is_number = self.holds(Relation::Ordered, x, x);
            let number = self.b.vector(Vpand, &[x, is_number]);
            let clamped = self.clamp(number, least, most);
            self.round(Rounding::Zero, clamped)
        });
        self.b.whole_doubles_to_words(wholes)
    }

    /// Which lane is at `place`, if the first pair's lanes come before the second's.
    fn lane_in_pairs(lanes: usize, place: usize) -> usize {
        let (pair, within) = (place / (lanes / 2), place % (lanes / 2));
        within / 2 * CHUNK_LANES + 2 * pair + within % 2
    }

    pub fn widen_singles(&mut self, x: Reg) -> [Reg; 2] {
        let lanes = self.b.lanes();
        let low = self.b.permute(x, |place| Self::lane_in_pairs(lanes, place));
        let extract = if self.b.isa() == Isa::Avx512 { Vextracti64x4 } else { Vextracti128 };
        let high = self.b.vector_with(extract, &[low], 1);
        [low, high].map(|singles| self.apply(Vcvtps2pd, Vcvtps2pd, &[singles]))
    }

    pub fn narrow_doubles(&mut self, pairs: [Reg; 2]) -> Reg {
        let lanes = self.b.lanes();
        let halves = pairs.map(|doubles| self.apply(Vcvtpd2ps, Vcvtpd2ps, &[doubles]));
        let insert = if self.b.isa() == Isa::Avx512 { Vinserti64x4 } else { Vinserti128 };
        let joined = self.b.vector_with(insert, &halves, 1);
        self.b.permute(joined, |lane| {
            (0..lanes).find(|&place| Self::lane_in_pairs(lanes, place) == lane).unwrap_or(0)
        })
    }

    /// Neither this nor its inverse heeds the processor's treatment of denormals.
    pub fn widen_halves(&mut self, x: Reg) -> Reg {
        let packed = if self.b.isa() == Isa::Avx512 {
            self.b.vector(Vpmovdw, &[x])
        } else {
            let upper = self.b.vector_with(Vextracti128, &[x], 1);
            self.b.vector(Vpackusdw, &[x, upper])
        };
        self.b.vector(Vcvtph2ps, &[packed])
    }

    pub fn narrow_to_halves(&mut self, x: Reg) -> Reg {
        const TO_NEAREST: u8 = 0;
        let packed = self.b.vector_with(Vcvtps2ph, &[x], TO_NEAREST);
        let words = self.b.vector(Vpmovzxwd, &[packed]);
        self.b.bounded(words, Bounds::at_most(0xffff))
    }
}
