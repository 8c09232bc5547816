//! Finds the operations that an `f32` denormal can neither come out of nor change the result of.
//!
//! Most arithmetic on pixels, on converted integers and in polynomials is of this kind. It runs on the device's own
//! instructions, whatever those do with denormals.

use super::form_of;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::FxHashSet;

/// The exponents of the least normal `f32`, and of the least denormal.
const LEAST_NORMAL: i32 = -126;
const LEAST_DENORMAL: i32 = -149;
const FRACTION_BITS: i32 = 23;
/// Beside a term of this exponent or more, a denormal times a factor up to [`MOST_FACTOR`] is lost in rounding.
const LEAST_TERM: i32 = -60;
const MOST_FACTOR: f64 = (1u64 << 30) as f64;

/// What holds for a value wherever it is finite and not zero.
#[derive(Clone, Copy, PartialEq)]
struct Bounds {
    /// Its magnitude is at least two to this power.
    floor: i32,
    /// It is a multiple of two to this power.
    grain: i32,
}

impl Default for Bounds {
    fn default() -> Self {
        Bounds::multiple_of(LEAST_DENORMAL)
    }
}

impl Bounds {
    fn new(floor: i32, grain: i32) -> Self {
        let grain = grain.max(floor - FRACTION_BITS).clamp(LEAST_DENORMAL, -LEAST_DENORMAL);
        Bounds { floor: floor.clamp(grain, -LEAST_DENORMAL), grain }
    }

    fn multiple_of(grain: i32) -> Self {
        Bounds::new(grain, grain)
    }

    fn at_least(floor: i32) -> Self {
        Bounds::new(floor, LEAST_DENORMAL)
    }

    fn of(number: f32) -> Self {
        if number == 0.0 || !number.is_finite() {
            return Bounds::multiple_of(-LEAST_DENORMAL);
        }
        // As an `f64`, it is normal.
        let bits = f64::from(number.abs()).to_bits();
        let floor = (bits >> Type::F64.fraction_bits()) as i32 - Type::F64.exponent_bias();
        let unused = (bits | Type::F64.least_normal()).trailing_zeros();
        Bounds::new(floor, floor - (Type::F64.fraction_bits() - unused) as i32)
    }

    /// What holds for a value that is one of the two.
    fn or(self, other: Bounds) -> Self {
        Bounds::new(self.floor.min(other.floor), self.grain.min(other.grain))
    }

    /// What holds for a value that meets both.
    fn and(self, other: Bounds) -> Self {
        Bounds::new(self.floor.max(other.floor), self.grain.max(other.grain))
    }

    fn is_normal(self) -> bool {
        self.floor >= LEAST_NORMAL
    }
}

struct Magnitudes<'a> {
    function: &'a Function,
    bounds: SecondaryMap<Value, Bounds>,
}

/// The results of the operations for which it matters what the device does with `f32` denormals.
pub fn exposed_to_denormals(function: &Function) -> FxHashSet<Value> {
    let cfg = Cfg::new(function);
    let mut this = Magnitudes { function, bounds: SecondaryMap::new() };
    let mut exposed = FxHashSet::default();
    for &block in &cfg.order {
        // What comes around a loop has not been seen yet, and so counts as any number.
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let arguments = cfg.arguments(function, block, index).map(|argument| this.of(argument));
            this.bounds[param] = arguments.reduce(Bounds::or).unwrap_or_default();
        }
        for inst in function.block_instructions(block) {
            let &[result] = &inst.results[..] else { continue };
            if function.type_of(result) == Type::F32 {
                this.bounds[result] = this.of_result(inst);
            }
            if form_of(function, inst).is_some_and(|form| !this.is_clear(form, inst)) {
                exposed.insert(result);
            }
        }
    }
    exposed
}

impl Magnitudes<'_> {
    fn constant(&self, value: Value) -> Option<f32> {
        let bits = self.function.as_constant(value)?;
        (self.function.type_of(value) == Type::F32).then(|| f32::from_bits(bits as u32))
    }

    fn of(&self, value: Value) -> Bounds {
        self.constant(value).map_or(self.bounds[value], Bounds::of)
    }

    /// The exponent of a constant beside which denormals are lost in rounding.
    fn large_term(&self, value: Value) -> Option<i32> {
        let number = self.constant(value).filter(|number| number.is_normal())?;
        Some(Bounds::of(number).floor).filter(|&exponent| exponent >= LEAST_TERM)
    }

    /// Before any flushing, which can only raise the bounds.
    fn of_result(&self, inst: &Instruction) -> Bounds {
        let of = |index: usize| self.of(inst.operands[index]);
        // A sum only comes near zero if its other term is about as large as this one. That has `bits` bits.
        let beside = |index: usize, bits: i32| {
            self.large_term(inst.operands[index])
                .map_or(Bounds::default(), |exponent| Bounds::at_least(exponent - bits))
        };
        let precision = FRACTION_BITS + 1;
        match inst.op {
            Op::FromInt(_) | Op::Round(_) => Bounds::multiple_of(0),
            Op::Convert(_) if self.function.type_of(inst.operands[0]) == Type::F16 => {
                Bounds::of(Type::F16.float_value(1) as f32)
            }
            Op::FNeg | Op::FAbs => of(0),
            Op::Flush => of(0).and(Bounds::at_least(LEAST_NORMAL)),
            Op::Select => of(1).or(of(2)),
            Op::FMin(_) | Op::FMax(_) => {
                self.normal_limit(inst).map_or(of(0).or(of(1)), |limit| Bounds::at_least(limit.floor))
            }
            Op::Saturate(_) => of(0).or(Bounds::of(1.0)),
            Op::FAdd(_) => Bounds::multiple_of(of(0).grain.min(of(1).grain))
                .and(beside(0, precision))
                .and(beside(1, precision)),
            Op::FMul(_) => Bounds::new(of(0).floor + of(1).floor, of(0).grain + of(1).grain),
            Op::Fma(_) => {
                let grain = of(0).grain + of(1).grain;
                // The sum is the term itself, or else the term only cancels a product that it is about as large as.
                let floor = of(2).floor.min(grain - precision);
                Bounds::new(floor, grain.min(of(2).grain)).and(beside(2, 2 * precision + 1))
            }
            Op::Special(SpecialFunction::Sqrt | SpecialFunction::ReciprocalSqrt) => {
                Bounds::at_least(LEAST_NORMAL / 2 - 2)
            }
            Op::Special(SpecialFunction::Reciprocal | SpecialFunction::Exp2) => {
                Bounds::at_least(LEAST_NORMAL)
            }
            _ => Bounds::default(),
        }
    }

    /// The constant of a minimum or maximum, if it lies between the denormals and every result.
    fn normal_limit(&self, inst: &Instruction) -> Option<Bounds> {
        let is_maximum = matches!(inst.op, Op::FMax(_));
        let mut constants = inst.operands.iter().filter_map(|&operand| self.constant(operand));
        constants.find(|limit| limit.is_normal() && limit.is_sign_positive() == is_maximum).map(Bounds::of)
    }

    /// Whether `value` is at most [`MOST_FACTOR`] wherever `tiny` is a denormal, as a polynomial in `tiny` is.
    fn is_modest(&self, mut value: Value, tiny: Value) -> bool {
        let is_small =
            |value| self.constant(value).is_some_and(|number| f64::from(number.abs()) <= MOST_FACTOR);
        while value != tiny && !is_small(value) {
            match self.function.operands_of(Op::Fma(FloatMode::IEEE), value) {
                Some([x, y, term]) if is_small(term) && (x == tiny || y == tiny) => {
                    value = if x == tiny { y } else { x }
                }
                _ => return false,
            }
        }
        true
    }

    /// Asked once the result has its bounds.
    fn is_clear(&self, (op, t): Form, inst: &Instruction) -> bool {
        let operands = &inst.operands[..];
        if t != Type::F32 {
            return !(t == Type::F64 && op.result_type(t) == Type::F32);
        }
        let is_normal = |&value: &Value| self.of(value).is_normal();
        let are_normal = operands.iter().all(is_normal);
        let is_large = |&value: &Value| self.large_term(value).is_some();
        let rounds_to_zero = |mode: FloatMode| matches!(mode.rounding, Rounding::Nearest | Rounding::Zero);
        match op {
            Op::ToInt(_) | Op::Special(SpecialFunction::Sin | SpecialFunction::Cos) => true,
            Op::Special(SpecialFunction::Reciprocal | SpecialFunction::Exp2) => false,
            Op::Round(mode) | Op::Convert(Conversion { to: Type::F16, mode }) if rounds_to_zero(mode) => true,
            Op::Compare(Comparison { relation: Relation::Ordered | Relation::Unordered, .. }) => true,
            Op::Compare(_) => {
                let is_far = |&value: &Value| {
                    self.constant(value).is_some_and(|number| number.abs() >= f32::MIN_POSITIVE)
                };
                are_normal || operands.iter().any(is_far)
            }
            Op::FMin(_) | Op::FMax(_) => are_normal || self.normal_limit(inst).is_some(),
            Op::FAdd(mode) if mode.rounding == Rounding::Nearest && operands.iter().any(is_large) => true,
            Op::Fma(mode) if mode.rounding == Rounding::Nearest && is_large(&operands[2]) => {
                let is_harmless = |factor, other| is_normal(&factor) || self.is_modest(other, factor);
                is_harmless(operands[0], operands[1]) && is_harmless(operands[1], operands[0])
            }
            Op::FAdd(_) | Op::FMul(_) | Op::Fma(_) | Op::MulAdd | Op::FDiv => {
                are_normal && is_normal(&inst.results[0])
            }
            _ => are_normal,
        }
    }
}
