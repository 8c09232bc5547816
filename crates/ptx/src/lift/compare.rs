//! Comparisons and selections.

use super::*;
use anywarp_devicelib::math::Real;
use anywarp_ir::{Comparison, Op, Relation};

#[rustfmt::skip]
const FLOAT_RELATIONS: [(&str, Relation); 14] = [
    ("eq", Relation::Eq), ("ne", Relation::Ne), ("lt", Relation::Lt), ("le", Relation::Le), ("gt", Relation::Gt), ("ge", Relation::Ge),
    ("equ", Relation::UEq), ("neu", Relation::UNe), ("ltu", Relation::ULt), ("leu", Relation::ULe), ("gtu", Relation::UGt),
    ("geu", Relation::UGe), ("num", Relation::Ordered), ("nan", Relation::Unordered),
];
const UNSIGNED_RELATIONS: [(&str, Relation); 4] =
    [("lo", Relation::Lt), ("ls", Relation::Le), ("hi", Relation::Gt), ("hs", Relation::Ge)];

impl Lifter<'_, '_> {
    /// Takes the instruction's relation, and gives what tests it on two integers.
    pub fn integer_relation(&self, is_signed: bool) -> Result<impl Fn(Value, Value) -> Value> {
        let (b, unsigned) = (self.b, self.option(&UNSIGNED_RELATIONS));
        let relation = unsigned.map_or_else(|| self.choice(&FLOAT_RELATIONS[..6]), Ok)?;
        let [less, at_most] =
            if is_signed && unsigned.is_none() { [Op::SLt, Op::SLe] } else { [Op::ULt, Op::ULe] };
        Ok(move |x, y| match relation {
            Relation::Eq => b.eq(x, y),
            Relation::Lt => b.apply(less, &[x, y]),
            Relation::Le => b.apply(at_most, &[x, y]),
            Relation::Gt => b.apply(less, &[y, x]),
            Relation::Ge => b.apply(at_most, &[y, x]),
            _ => b.ne(x, y),
        })
    }

    /// One outcome for each element.
    fn comparisons(&self, ty: Ty) -> Result<Values> {
        if ty.is_integer() {
            let [x, y] = self.sources(ty)?;
            return Ok(Values::from_slice(&[self.integer_relation(ty.kind == Kind::Signed)?(x, y)]));
        }
        let comparison = Comparison { relation: self.choice(&FLOAT_RELATIONS)?, denormals: self.denormals() };
        Ok(self.float_sources(ty)?.into_iter().map(|[x, y]| self.b.compare(comparison, x, y)).collect())
    }

    /// Joins each outcome with the last operand, if the instruction says how.
    fn combined(&self, outcomes: Values) -> Result<Values> {
        let Some(op) = self.option(&[("and", Op::And), ("or", Op::Or), ("xor", Op::Xor)]) else {
            return Ok(outcomes);
        };
        let other = self.get(3, PRED)?;
        Ok(outcomes.into_iter().map(|outcome| self.b.apply(op, &[outcome, other])).collect())
    }

    pub fn set_predicate(&self) -> Result<()> {
        let mut outcomes = self.comparisons(self.ty()?)?;
        if let [only] = outcomes[..] {
            outcomes.push(self.b.not(only));
        }
        let mut results = self.result_pair()?.into_iter().zip(self.combined(outcomes)?);
        results.try_for_each(|(result, outcome)| self.write(result, PRED, outcome))
    }

    pub fn set(&self) -> Result<()> {
        let (b, to) = (self.b, self.ty()?);
        let outcomes = self.combined(self.comparisons(self.ty()?)?)?;
        require_type([16, 32].contains(&to.width()))?;
        let truth = match to.kind {
            Kind::Float => to.float().float_bits(1.0),
            Kind::Bf16 => Type::F32.float_bits(1.0) >> 16,
            _ => u32::MAX.into(),
        };
        let elements: Values =
            outcomes.into_iter().map(|outcome| b.select(outcome, b.word(truth as u32), 0)).collect();
        self.put(to, packed(b, to.width() / elements.len() as u32, &elements)[0])
    }

    pub fn select(&self) -> Result<()> {
        let ty = self.ty()?;
        let [then, otherwise] = self.sources(ty)?;
        self.put(ty, self.b.select(self.get(3, PRED)?, then, otherwise))
    }

    pub fn select_by_sign(&self) -> Result<()> {
        let (b, ty, test_ty) = (self.b, self.ty()?, self.ty()?);
        let ([then, otherwise], tested) = (self.sources(ty)?, self.get(3, test_ty)?);
        let is_positive = match test_ty {
            S32 => b.sle(0, tested),
            F32 => b.compare(
                Comparison { relation: Relation::Ge, denormals: self.denormals() },
                b.bitcast(Type::F32, tested),
                0.0,
            ),
            _ => return Err(undefined_for_type()),
        };
        self.put(ty, b.select(is_positive, then, otherwise))
    }

    pub fn classify(&self) -> Result<()> {
        let (b, ty) = (self.b, self.ty()?);
        require_type(ty == F32 || ty == F64)?;
        let x = Real::new(b, b.bitcast(ty.float(), self.get(1, ty)?));
        let is_denormal = b.ult(b.sub(x.magnitude(), 1), ty.float().least_normal() - 1);
        let classes = [
            ("finite", x.is_finite()),
            ("infinite", x.is_infinite()),
            ("number", b.not(x.is_nan())),
            ("notanumber", x.is_nan()),
            // The manual counts zeros as normal.
            ("normal", b.and(x.is_finite(), b.not(is_denormal))),
            ("subnormal", is_denormal),
        ];
        self.put(PRED, self.choice(&classes)?)
    }
}
