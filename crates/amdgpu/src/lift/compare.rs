//! Comparisons and tests of a float's class.

use super::Lifter;
use super::arithmetic::less;
use crate::decode::EXEC;
use crate::opcode::Compare;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn scalar_compare(self, compare: Compare) -> Result<()> {
        let sources = self.sources()?;
        self.r.set_scc(self.comparison(compare, sources[0], sources[1])?);
        Ok(())
    }

    /// An inactive lane's bit is 0.
    pub fn vector_compare(self, compare: Compare) -> Result<()> {
        let b = self.b;
        let (sources, is_enabled) = self.vector_sources()?;
        let is_active = b.and(self.r.exec(), is_enabled);
        let bit = b.and(is_active, self.comparison(compare, sources[0], sources[1])?);
        match self.inst.results.first() {
            Some(&result) => self.write_mask(result, bit),
            None => self.r.set_mask(EXEC, bit),
        }
        Ok(())
    }

    fn comparison(self, compare: Compare, x: Value, y: Value) -> Result<Value> {
        let (b, data) = (self.b, self.inst.row.data);
        let relation = match compare {
            Compare::Relation(relation) => relation,
            Compare::Class => return Ok(self.is_in_classes(x, y)),
            Compare::BitIsClear => return Ok(b.eq(b.and(b.shr(x, y), 1), 0)),
            Compare::BitIsSet => return Ok(b.ne(b.and(b.shr(x, y), 1), 0)),
        };
        if data.is_float() {
            return Ok(b.compare(
                Comparison { relation, denormals: self.mode.get().of(data.ty())?.denormals },
                x,
                y,
            ));
        }
        let less = |x, y| less(b, x, y, data.sign());
        Ok(match relation {
            Relation::Lt => less(x, y),
            Relation::Le => b.not(less(y, x)),
            Relation::Gt => less(y, x),
            Relation::Ge => b.not(less(x, y)),
            Relation::Eq => b.eq(x, y),
            Relation::Ne => b.ne(x, y),
            _ => b.boolean(relation == Relation::Always),
        })
    }

    /// From bit 0: signalling and quiet NaN, then from negative infinity through the zeros to positive infinity.
    pub fn is_in_classes(self, x: Value, classes: Value) -> Value {
        let (b, ty) = (self.b, self.b.type_of(x));
        let bits = b.bits_of(x);
        let (magnitude, is_negative) = (b.and(bits, ty.sign_bit() - 1), b.ult(ty.sign_bit() - 1, bits));
        let quiet = ty.infinity() | (ty.least_normal() / 2);
        let ranges = [
            (0, 1, [5, 6]),
            (1, ty.least_normal(), [4, 7]),
            (ty.least_normal(), ty.infinity(), [3, 8]),
            (ty.infinity(), ty.infinity() + 1, [2, 9]),
            (ty.infinity() + 1, quiet, [0, 0]),
            (quiet, ty.sign_bit(), [1, 1]),
        ];
        ranges.into_iter().fold(b.boolean(false), |found, (start, end, by_sign)| {
            let [negative, positive] = by_sign.map(|bit| b.ne(b.and(classes, 1u32 << bit), 0));
            b.or(
                found,
                b.and(b.select(is_negative, negative, positive), b.ult(b.sub(magnitude, start), end - start)),
            )
        })
    }
}
