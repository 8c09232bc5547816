//! Maxwell's condition code. An instruction with `.CC` sets its four flags, and a condition tests them.

use super::Lifter;
use crate::decode::modifier::*;
use crate::decode::{File, Opcode, Register};
use anywarp_ir::*;

const FLAGS: Register = Register { file: File::Flag, index: 0 };

pub struct Flags {
    pub zero: Value,
    sign: Value,
    pub carry: Value,
    overflow: Value,
}

impl Lifter<'_, '_> {
    pub fn flags(&self) -> Result<Flags> {
        let all = self.read_registers(FLAGS, 4)?;
        Ok(Flags { zero: all[0], sign: all[1], carry: all[2], overflow: all[3] })
    }

    /// `of_sum` has the carry and the overflow. With `.X`, the result is the high part of a wider one.
    pub fn set_flags(&self, result: Value, of_sum: Option<[Value; 2]>) -> Result<()> {
        let b = self.b;
        let [mut zero, sign] = if b.type_of(result).is_float() {
            let beside_zero = |set| {
                let comparison =
                    Comparison { relation: Relation::from_set(set as u8), denormals: Denormals::Keep };
                b.compare(comparison, result, 0.0)
            };
            [FloatCompare::Equ, FloatCompare::Ltu].map(beside_zero)
        } else {
            [b.eq(result, 0), b.slt(result, 0)]
        };
        if self.inst.has(EXTENDED) {
            zero = b.and(zero, self.flags()?.zero);
        }
        let [carry, overflow] = of_sum.unwrap_or_else(|| [b.ne(b.undocumented(), 0), b.boolean(false)]);
        self.write_registers(FLAGS, &[zero, sign, carry, overflow])
    }

    pub fn holds(&self, condition: Condition) -> Result<Value> {
        use Condition::*;
        let b = self.b;
        if matches!(condition, Never | Always) {
            return Ok(b.boolean(condition == Always));
        }
        let Flags { zero, sign, carry, overflow } = self.flags()?;
        let is_nan = b.and(sign, zero);
        let below = b.xor(sign, overflow);
        let less = b.xor(b.and(sign, b.not(zero)), overflow);
        let at_most = b.xor(sign, b.or(zero, overflow));
        let equal = b.and(zero, b.not(sign));
        let higher = b.and(carry, b.not(zero));
        // Each condition is one of these tests or its opposite.
        let (test, its_condition) = match condition {
            Lt | Geu => (less, Lt),
            Eq | Neu => (equal, Eq),
            Le | Gtu => (at_most, Le),
            Leu | Gt => (b.or(below, zero), Leu),
            Equ | Ne => (zero, Equ),
            Ltu | Ge => (below, Ltu),
            Nan | Num => (is_nan, Nan),
            Overflow | NoOverflow => (overflow, Overflow),
            HigherOrSame | Lower => (carry, HigherOrSame),
            Sign | NoSign => (sign, Sign),
            Higher | LowerOrSame => (higher, Higher),
            AtMostZero | AboveZero => (b.or(sign, zero), AtMostZero),
            // A culled vertex may finish its work, since nothing reads it.
            Culled if self.inst.opcode() == Opcode::Exit => (b.boolean(false), Culled),
            Culled | Never | Always => {
                return Err(Error::unsupported("Vulkan does not say which vertices are culled"));
            }
        };
        Ok(if condition == its_condition { test } else { b.not(test) })
    }
}
