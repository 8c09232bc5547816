//! Float arithmetic and comparisons. An `f16` instruction works on both halves of its words.

use super::Lifter;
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
    fn each_element(
        &self,
        ty: Type,
        first: usize,
        count: usize,
        compute: impl Fn(&[Value]) -> Value,
    ) -> Result<Values> {
        let sources = |half| {
            (first..first + count).map(|index| self.float(index, ty, half)).collect::<Result<Values>>()
        };
        (0..if ty == Type::F16 { 2 } else { 1 }).map(|half| Ok(compute(&sources(half)?))).collect()
    }

    pub fn join_halves(&self, low: Value, high: Value) -> Value {
        self.b.or(self.b.bits_of(low), self.b.shl(self.b.bits_of(high), 16))
    }

    fn write_elements(&self, elements: &[Value]) -> Result<()> {
        self.write(0, if let [low, high] = *elements { self.join_halves(low, high) } else { elements[0] })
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
            let result = b.apply(op(self.mode()), &sources);
            if self.inst.has(SAT) { b.saturate(self.denormals(), result) } else { result }
        })?)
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

    fn comparisons(&self, ty: Type, first: usize) -> Result<Values> {
        let relation = Relation::from_set(self.inst.choice::<FloatCompare>()? as u8);
        self.each_element(ty, first, 2, |sources| {
            self.b.apply(Op::Compare(Comparison { relation, denormals: self.denormals() }), sources)
        })
    }

    /// Combines a comparison with the predicate in operand `index`.
    fn combined(&self, outcome: Value, index: usize) -> Result<Value> {
        let op = match (self.inst.option(), self.inst.option()) {
            (Some(Combine::Or), _) | (_, Some(HalfCombine::Or)) => Op::Or,
            (Some(Combine::Xor), _) | (_, Some(HalfCombine::Xor)) => Op::Xor,
            _ => Op::And,
        };
        Ok(self.b.apply(op, &[outcome, self.predicate(index)?]))
    }

    /// The ending of every `SETP`.
    pub fn write_outcomes(&self, [first, second]: [Value; 2]) -> Result<()> {
        let [first, second] = [self.combined(first, 4)?, self.combined(second, 4)?];
        self.write(0, first)?;
        self.write(1, second)
    }

    pub fn float_set(&self, ty: Type) -> Result<()> {
        let truth = if ty == Type::F32 || self.inst.has(BOOL_FLOAT) { ty.float_bits(1.0) } else { ty.mask() };
        let element = |outcome| Ok(self.b.select(self.combined(outcome, 3)?, self.b.constant(ty, truth), 0));
        self.write_elements(&self.comparisons(ty, 1)?.into_iter().map(element).collect::<Result<Values>>()?)
    }

    pub fn float_set_predicate(&self, ty: Type) -> Result<()> {
        let outcome = match self.comparisons(ty, 2)?[..] {
            [low, high] if self.inst.has(H_AND) => self.b.and(low, high),
            [low, high] => return self.write_outcomes([low, high]),
            ref outcomes => outcomes[0],
        };
        self.write_outcomes([outcome, self.b.not(outcome)])
    }

    /// Each lane of a quad adds or subtracts as its two bits of the pattern say. Derivatives end in this.
    pub fn swizzled_add(&self) -> Result<()> {
        const NEGATE_FIRST: u32 = 1;
        const NEGATE_SECOND: u32 = 2;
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
        self.write(0, b.fadd(self.mode(), term(1, NEGATE_FIRST)?, term(2, NEGATE_SECOND)?))
    }

    pub fn special_function(&self) -> Result<()> {
        let function = match self.inst.choice()? {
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
        self.write(0, b.resize(ty, b.special(function, b.resize(Type::F32, self.float(1, ty, 0)?))))
    }
}
