//! Integer arithmetic.

use super::*;
use crate::opcode::Opcode;
use anywarp_ir::{Signedness, Signs};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Half {
    Low,
    High,
    Whole,
}

const HALVES: [(&str, Half); 3] = [("lo", Half::Low), ("hi", Half::High), ("wide", Half::Whole)];

/// An `i64` within the range of `ty`, which has fewer bits.
pub fn clamped(b: &Builder, ty: Ty, wide: Value) -> Value {
    let [least, greatest] = ty.range().map(|bound| bound as u64);
    b.smin(b.smax(wide, least), greatest)
}

fn magnitude(b: &Builder, x: Value) -> Value {
    b.smax(x, b.sub(0, x))
}

/// It rounds toward zero.
fn quotient(b: &Builder, sign: Signedness, x: Value, y: Value) -> Value {
    if sign == Signedness::Unsigned {
        return b.udiv(x, y);
    }
    let unsigned = b.udiv(magnitude(b, x), magnitude(b, y));
    b.select(b.slt(b.xor(x, y), 0), b.sub(0, unsigned), unsigned)
}

pub fn least(b: &Builder, sign: Signedness, x: Value, y: Value) -> Value {
    if sign == Signedness::Signed { b.smin(x, y) } else { b.umin(x, y) }
}

pub fn greatest(b: &Builder, sign: Signedness, x: Value, y: Value) -> Value {
    if sign == Signedness::Signed { b.smax(x, y) } else { b.umax(x, y) }
}

impl Lifter<'_, '_> {
    /// Gives its type too.
    fn product(&self, ty: Ty) -> Result<(Ty, Value)> {
        let (b, [x, y]) = (self.b, self.sources(ty)?);
        let double = Ty::new(ty.kind, 2 * ty.bits);
        Ok(match (self.choice(&HALVES)?, ty.bits) {
            (Half::Low, _) => (ty, b.mul(x, y)),
            (Half::High, 16) => (ty, b.shr(b.mul(x, y), 16)),
            (Half::High, _) => (ty, b.mul_high(ty.sign(), x, y)),
            (Half::Whole, 64) => return Err(undefined_for_type()),
            (Half::Whole, _) => {
                let [x, y] = [x, y].map(|factor| resized(b, factor, double.container(), ty.sign()));
                (double, b.mul(x, y))
            }
        })
    }

    /// As on the hardware, a difference adds the complement, so that the flag is clear after a borrow.
    fn sum(&self, ty: Ty, x: Value, y: Value, subtracts: bool, takes_carry: bool) -> Result<()> {
        let (b, gives_carry) = (self.b, self.has("cc"));
        let plain = |x, y| if subtracts { b.sub(x, y) } else { b.add(x, y) };
        if ty == S32 && !takes_carry && !gives_carry && self.has("sat") {
            return self.put(ty, b.low(clamped(b, ty, plain(b.sign_extend(x), b.sign_extend(y)))));
        }
        if !takes_carry && !gives_carry {
            return self.put(ty, plain(x, y));
        }
        require_type(ty.bits >= 32)?;
        let carry = if takes_carry { b.get(self.frame.carry) } else { b.boolean(subtracts) };
        let partial = b.add(x, if subtracts { b.not(y) } else { y });
        let total = b.add(partial, resized(b, b.bit(carry), ty.container(), Signedness::Unsigned));
        if gives_carry {
            self.assign(self.frame.carry, b.or(b.ult(partial, x), b.ult(total, partial)));
        }
        self.put(ty, total)
    }

    pub fn integer_arithmetic(&self, opcode: Opcode, ty: Ty) -> Result<()> {
        use Opcode::*;
        let (b, sign, x) = (self.b, ty.sign(), self.get(1, ty)?);
        let y = || self.get(2, ty);
        match opcode {
            Add | Addc | Sub | Subc => {
                self.sum(ty, x, y()?, matches!(opcode, Sub | Subc), matches!(opcode, Addc | Subc))
            }
            Mul => self.product(ty).and_then(|(ty, product)| self.put(ty, product)),
            Mad | Madc => {
                let (ty, product) = self.product(ty)?;
                self.sum(ty, product, self.get(3, ty)?, false, opcode == Madc)
            }
            Div => self.put(ty, quotient(b, sign, x, y()?)),
            Rem => self.put(ty, b.sub(x, b.mul(quotient(b, sign, x, y()?), y()?))),
            Abs => self.put(ty, magnitude(b, x)),
            Neg => self.put(ty, b.sub(0, x)),
            Min => self.put(ty, least(b, sign, x, y()?)),
            Max => self.put(ty, greatest(b, sign, x, y()?)),
            _ => Err(undefined_for_type()),
        }
    }

    pub fn multiply_24_bits(&self, adds: bool) -> Result<()> {
        let (b, ty) = (self.b, self.word_ty()?);
        let factors = self.sources(ty)?.map(|word| b.field(word, 0, 24, ty.sign()));
        let product = if self.choice(&HALVES[..2])? == Half::Low {
            b.mul(factors[0], factors[1])
        } else {
            let [x, y]: [Value; 2] = factors.map(|factor| resized(b, factor, Type::I64, ty.sign()));
            b.low(b.shr(b.mul(x, y), 16))
        };
        if adds { self.sum(ty, product, self.get(3, ty)?, false, false) } else { self.put(ty, product) }
    }

    pub fn sum_of_differences(&self) -> Result<()> {
        let (b, ty) = (self.b, self.integer_ty()?);
        let [x, y, sum] = self.sources(ty)?;
        self.put(ty, b.add(sum, b.sub(greatest(b, ty.sign(), x, y), least(b, ty.sign(), x, y))))
    }

    fn factor_signs(&self) -> Result<Signs> {
        Ok(Signs { left: self.word_ty()?.sign(), right: self.word_ty()?.sign() })
    }

    pub fn dot_of_bytes(&self) -> Result<()> {
        let [x, y, sum] = self.sources(U32)?;
        self.put(U32, self.b.add(self.b.dot(self.factor_signs()?, x, y), sum))
    }

    pub fn dot_of_halves(&self) -> Result<()> {
        let (b, signs, [x, y, sum]) = (self.b, self.factor_signs()?, self.sources(U32)?);
        let first = self.choice(&[("lo", 0), ("hi", 16)])?;
        let product = |index: u32| {
            b.mul(b.field(x, 16 * index, 16, signs.left), b.field(y, first + 8 * index, 8, signs.right))
        };
        self.put(U32, b.add(b.add(product(0), product(1)), sum))
    }
}
