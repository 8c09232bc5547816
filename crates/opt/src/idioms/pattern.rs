//! Takes 32-bit values apart, whichever way round their operands and conditions were written.

use anywarp_ir::*;

const IEEE: FloatMode = FloatMode::IEEE;

/// A value with the casts between `f32` and `i32` left out.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    function: &'a Function,
    pub value: Value,
}

impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<'a> Number<'a> {
    pub fn new(function: &'a Function, value: Value) -> Self {
        let value = function.resolve(value);
        let cast =
            [Type::F32, Type::I32].into_iter().find_map(|to| function.operands_of(Op::Bitcast(to), value));
        match cast {
            Some([source]) if function.type_of(source).bits() == 32 => Number::new(function, source),
            _ => Number { function, value },
        }
    }

    pub fn bits(self) -> Option<u32> {
        let is_word = self.function.type_of(self.value).bits() == 32;
        self.function.as_constant(self.value).filter(|_| is_word).map(|bits| bits as u32)
    }

    pub fn constant(self) -> Option<f32> {
        self.bits().map(f32::from_bits)
    }

    pub fn operands<const N: usize>(self, op: Op) -> Option<[Self; N]> {
        Some(self.function.operands_of(op, self.value)?.map(|operand| Number::new(self.function, operand)))
    }

    pub fn operand(self, op: Op) -> Option<Self> {
        self.operands(op).map(|[only]| only)
    }

    /// What `find` makes of the two operands, in either order.
    pub fn commuted<T>(self, op: Op, find: impl Fn(Self, Self) -> Option<T>) -> Option<T> {
        let [x, y] = self.operands(op)?;
        find(x, y).or_else(|| find(y, x))
    }

    /// The other operand, beside one with these bits.
    pub fn beside(self, op: Op, bits: u32) -> Option<Self> {
        self.commuted(op, |x, y| (y.bits() == Some(bits)).then_some(x))
    }

    /// The other factor and the term of a fused multiply-add with `factor`.
    pub fn fused_with(self, factor: Self) -> Option<[Self; 2]> {
        let [x, y, term] = self.operands(Op::Fma(IEEE))?;
        if x == factor { Some([y, term]) } else { (y == factor).then_some([x, term]) }
    }

    /// `[x, y, then, otherwise]` if it is `then` where `x` has this relation to `y`.
    pub fn chosen_by(self, relation: Relation) -> Option<[Self; 4]> {
        let [condition, then, otherwise] = self.operands(Op::Select)?;
        let comparing =
            |relation| condition.operands(Op::Compare(Comparison { relation, denormals: Denormals::Keep }));
        let holding = |relation: Relation| {
            comparing(relation).or_else(|| comparing(relation.swapped()).map(|[y, x]| [x, y]))
        };
        let direct = holding(relation).map(|[x, y]| [x, y, then, otherwise]);
        direct.or_else(|| holding(relation.negated()).map(|[x, y]| [x, y, otherwise, then]))
    }
}

pub fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
