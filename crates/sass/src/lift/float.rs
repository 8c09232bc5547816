//! Float arithmetic and comparisons. An `f16` instruction works on both halves of its words.

use super::Lifter;
use crate::Family;
use crate::decode::modifier::*;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn denormals(&self) -> Denormals {
        if self.inst.has(FTZ) || self.inst.has(FMZ) { Denormals::Flush } else { Denormals::Keep }
    }

    pub fn mode(&self) -> FloatMode {
        let rounding = match self.inst.option() {
            None | Some(Round::Nearest) => Rounding::Nearest,
            Some(Round::Down) => Rounding::Down,
            Some(Round::Up) => Rounding::Up,
            Some(Round::Zero) => Rounding::Zero,
        };
        FloatMode { rounding, denormals: self.denormals() }
    }

    /// `compute` of `count` sources from operand `first` on: once, or once for each half.
    ///
    /// Beside an `f32` source or result, halves are widened. Ryujinx does so, and no open source says what the hardware does.
    fn each_element(
        &self,
        ty: Type,
        first: usize,
        count: usize,
        compute: impl Fn(&[Value]) -> Value,
    ) -> Result<Values> {
        let indices = first..first + count;
        let is_widened = indices.clone().any(|index| self.operand(index).is_f32)
            || self.inst.option() == Some(HalfResult::F32);
        let source = |index, half| {
            self.float(index, ty, half)
                .map(|value| if is_widened { self.converted(Type::F32, value) } else { value })
        };
        let sources = |half| indices.clone().map(|index| source(index, half)).collect::<Result<Values>>();
        (0..if ty == Type::F16 { 2 } else { 1 }).map(|half| Ok(compute(&sources(half)?))).collect()
    }

    fn converted(&self, to: Type, value: Value) -> Value {
        if self.b.type_of(value) == to {
            value
        } else {
            self.b.convert(Conversion { to, mode: self.mode() }, value)
        }
    }

    pub fn join_halves(&self, low: Value, high: Value) -> Value {
        self.b.or(self.b.bits_of(low), self.b.shl(self.b.bits_of(high), 16))
    }

    fn write_elements(&self, elements: &[Value]) -> Result<()> {
        let (&[low, high], false) = (elements, self.inst.option() == Some(HalfResult::F32)) else {
            return self.write(0, elements[0]);
        };
        let [low, high] = [low, high].map(|half| self.converted(Type::F16, half));
        let pair = match self.inst.option() {
            Some(HalfResult::MergeLow) => self.join_halves(low, self.float(0, Type::F16, 1)?),
            Some(HalfResult::MergeHigh) => self.join_halves(self.float(0, Type::F16, 0)?, high),
            _ => self.join_halves(low, high),
        };
        self.write(0, pair)
    }

    pub fn saturated(&self, result: Value) -> Value {
        if self.inst.has(SAT) { self.b.saturate(self.denormals(), result) } else { result }
    }

    pub fn arithmetic(&self, ty: Type, count: usize, op: fn(FloatMode) -> Op) -> Result<()> {
        let b = self.b;
        self.write_elements(&self.each_element(ty, 1, count, |sources| {
            let mut sources = Values::from_slice(sources);
            if self.inst.has(FMZ) {
                let is_zero = |factor| {
                    b.compare(Comparison { relation: Relation::Eq, denormals: Denormals::Flush }, factor, 0.0)
                };
                let vanishes = b.or(is_zero(sources[0]), is_zero(sources[1]));
                sources[..2].iter_mut().for_each(|factor| *factor = b.select(vanishes, 0.0, *factor));
            }
            // The first factor is scaled, as in Ryujinx. The order only matters at the ends of the range.
            if let Some(scale) = self.inst.option().filter(|&scale: &Scale| scale != Scale::One) {
                sources[0] = b.fmul(self.mode(), sources[0], 2f64.powi(scale as i32 - Scale::One as i32));
            }
            self.saturated(b.apply(op(self.mode()), &sources))
        })?)
    }

    pub fn select_by_float(&self) -> Result<()> {
        let takes_first = self.b.compare(self.comparison()?, self.float(3, Type::F32, 0)?, 0.0);
        self.write(0, self.b.select(takes_first, self.word(1)?, self.word(2)?))
    }

    pub fn float_select(&self) -> Result<()> {
        self.write(
            0,
            self.b.select(self.predicate(3)?, self.float(1, Type::F32, 0)?, self.float(2, Type::F32, 0)?),
        )
    }

    pub fn float_min_max(&self, ty: Type) -> Result<()> {
        let (b, is_min) = (self.b, self.predicate(3)?);
        let [min, max] = [Op::FMin, Op::FMax].map(|op| op(self.denormals()));
        self.write_elements(&self.each_element(ty, 1, 2, |sources| {
            b.select(is_min, b.apply(min, sources), b.apply(max, sources))
        })?)
    }

    fn comparison(&self) -> Result<Comparison> {
        let relation = Relation::from_set(self.inst.choice::<FloatCompare>()? as u8);
        Ok(Comparison { relation, denormals: self.denormals() })
    }

    fn comparisons(&self, ty: Type, first: usize) -> Result<Values> {
        let op = Op::Compare(self.comparison()?);
        self.each_element(ty, first, 2, |sources| self.b.apply(op, sources))
    }

    pub fn float_set(&self, ty: Type) -> Result<()> {
        self.write_truth(ty, &self.comparisons(ty, 1)?)
    }

    pub fn float_set_predicate(&self, ty: Type) -> Result<()> {
        match self.comparisons(ty, 2)?[..] {
            [low, high] if self.inst.has(H_AND) => self.write_outcome(self.b.and(low, high)),
            [low, high] => self.write_outcomes([low, high]),
            ref outcomes => self.write_outcome(outcomes[0]),
        }
    }

    /// Each lane of a quad adds or subtracts as its two bits of the pattern say. Derivatives end in this.
    pub fn swizzled_add(&self) -> Result<()> {
        // NAK's encoders put the lanes in opposite orders, which for the patterns below is the same as swapping these.
        let [negates_first, negates_second] =
            if self.inst.family == Family::Maxwell { [2, 1] } else { [1, 2] };
        let (b, pattern) = (self.b, self.immediate(3));
        // The open sources disagree on the order of the lanes and of the two bits. Both readings
        // give the same for a pattern that is its own mirror image, as those of derivatives are.
        if (pattern as u8).reverse_bits() != pattern as u8
            || (0..4).any(|lane| pattern >> (2 * lane) & 3 == 3)
        {
            return Err(Error::unsupported("this pattern's meaning is not documented"));
        }
        let choice = b.shr(pattern, b.shl(b.and(b.lane(), 3), 1));
        let term = |index, flag: u32| {
            self.float(index, Type::F32, 0).map(|x| b.select(b.ne(b.and(choice, flag), 0), b.fneg(x), x))
        };
        self.write(0, b.fadd(self.mode(), term(1, negates_first)?, term(2, negates_second)?))
    }

    /// Only `MUFU` reads the result, so it need not have the hardware's format. A sine takes its angle in turns.
    pub fn reduce_range(&self) -> Result<()> {
        let (x, mode) =
            (self.float(1, Type::F32, 0)?, FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE });
        self.write(
            0,
            if self.inst.has(FOR_EXP2) { x } else { self.b.fmul(mode, x, 1.0 / std::f64::consts::TAU) },
        )
    }

    /// The high word of an `f64`'s reciprocal, or of its root's, from its high word.
    fn high_reciprocal(&self, takes_root: bool) -> Result<()> {
        let b = self.b;
        let x = b.bitcast(Type::F64, b.pack(0, b.bits_of(self.float(1, Type::F32, 0)?)));
        let divisor = if takes_root { b.apply(Op::Sqrt, &[x]) } else { x };
        self.write(0, b.high(b.bits_of(b.apply(Op::FDiv, &[b.float(Type::F64, 1.0), divisor]))))
    }

    pub fn special_function(&self) -> Result<()> {
        let function = match self.inst.choice()? {
            Mufu::HighReciprocal => return self.high_reciprocal(false),
            Mufu::HighReciprocalSqrt => return self.high_reciprocal(true),
            Mufu::Cos => SpecialFunction::Cos,
            Mufu::Sin => SpecialFunction::Sin,
            Mufu::Exp2 => SpecialFunction::Exp2,
            Mufu::Log2 => SpecialFunction::Log2,
            Mufu::Reciprocal => SpecialFunction::Reciprocal,
            Mufu::ReciprocalSqrt => SpecialFunction::ReciprocalSqrt,
            Mufu::Sqrt => SpecialFunction::Sqrt,
            Mufu::Tanh => SpecialFunction::Tanh,
        };
        let (b, ty) = (self.b, if self.inst.has(MUFU_F16) { Type::F16 } else { Type::F32 });
        let result = b.special(function, b.resize(Type::F32, self.float(1, ty, 0)?));
        self.write(0, b.resize(ty, self.saturated(result)))
    }
}
