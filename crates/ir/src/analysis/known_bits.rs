//! The bits of an integer that are the same whenever it is computed.

use crate::{Function, Op, Size, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits that are always set. This is also the least value.
    pub certain: u64,
    /// The bits that can be set. This is also the greatest value.
    pub possible: u64,
}

/// The bits that a number no greater than `bound` can have.
fn up_to(bound: u128, ty: Type) -> u64 {
    u128::MAX.checked_shr(bound.leading_zeros()).unwrap_or(0).min(ty.mask().into()) as u64
}

fn above(zeros: u32) -> u64 {
    u64::MAX.checked_shl(zeros).unwrap_or(0)
}

impl KnownBits {
    pub fn exactly(bits: u64) -> Self {
        KnownBits { certain: bits, possible: bits }
    }

    pub fn unknown(ty: Type) -> Self {
        Self::within(ty.mask())
    }

    fn within(possible: u64) -> Self {
        KnownBits { certain: 0, possible }
    }

    pub fn constant(self) -> Option<u64> {
        (self.certain == self.possible).then_some(self.certain)
    }

    fn map(self, map: impl Fn(u64) -> u64) -> Self {
        KnownBits { certain: map(self.certain), possible: map(self.possible) }
    }

    fn combine(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        KnownBits {
            certain: combine(self.certain, other.certain),
            possible: combine(self.possible, other.possible),
        }
    }

    /// What is known of the result, of type `ty`, of `op`.
    pub fn of(function: &Function, op: Op, operands: &[Value], ty: Type) -> Self {
        let known = |index: usize| function.values[operands[index]].known;
        let most = |index: usize| u128::from(known(index).possible);
        let zeros = |index: usize| known(index).possible.trailing_zeros();
        let count = || known(1).constant().map(|count| count as u32 % ty.bits());
        let result = match op {
            Op::And => known(0).combine(known(1), |a, b| a & b),
            Op::Or => known(0).combine(known(1), |a, b| a | b),
            Op::Add if most(0) & most(1) == 0 => known(0).combine(known(1), |a, b| a | b),
            Op::Xor => {
                let (a, b) = (known(0), known(1));
                let certain = a.certain & !b.possible | b.certain & !a.possible;
                KnownBits { certain, possible: (a.possible | b.possible) & !(a.certain & b.certain) }
            }
            Op::Not => KnownBits { certain: !known(0).possible, possible: !known(0).certain },
            Op::Add => {
                let (a, b) = (known(0), known(1));
                let open = above((a.certain ^ a.possible | b.certain ^ b.possible).trailing_zeros());
                let certain = a.certain.wrapping_add(b.certain) & !open;
                // The sum has the leading bits in which its least and its greatest value agree.
                let least = u128::from(a.certain) + u128::from(b.certain);
                let leading = !up_to(least ^ (most(0) + most(1)), ty);
                let certain = certain | least as u64 & leading;
                KnownBits { certain, possible: open & !leading | certain }
            }
            Op::Sub => Self::within(above(zeros(0).min(zeros(1)))),
            Op::Mul => Self::within(up_to(most(0) * most(1), ty) & above(zeros(0) + zeros(1))),
            Op::Shl => {
                count().map_or(Self::within(above(zeros(0))), |count| known(0).map(|bits| bits << count))
            }
            Op::Shr => {
                count().map_or(Self::within(up_to(most(0), ty)), |count| known(0).map(|bits| bits >> count))
            }
            Op::Sar => count()
                .map_or(Self::unknown(ty), |count| known(0).map(|bits| (ty.signed(bits) >> count) as u64)),
            Op::UDiv => Self::within(up_to(most(0) / u128::from(known(1).certain.max(1)), ty)),
            Op::UMin => Self::within(up_to(most(0).min(most(1)), ty)),
            Op::Select => KnownBits {
                certain: known(1).certain & known(2).certain,
                possible: known(1).possible | known(2).possible,
            },
            Op::Pack => known(0).combine(known(1), |low, high| high << 32 | low),
            Op::Low => known(0),
            Op::High => known(0).map(|bits| bits >> 32),
            Op::SignExtend => known(0).map(|bits| Type::I32.signed(bits) as u64),
            Op::Bitcast(_) if !ty.is_float() => Self::unknown(function.type_of(operands[0])),
            Op::UMax | Op::SMax | Op::SMin if (most(0) | most(1)) >> (ty.bits() - 1) == 0 => {
                Self::within(known(0).possible | known(1).possible)
            }
            Op::CountBits => Self::within(63),
            Op::LocalIndex => Self::within(up_to((function.threads() - 1).into(), ty)),
            Op::LocalId(axis) => {
                let size = function.workgroup.map_or(function.threads(), |size| size[axis as usize]);
                Self::within(up_to((size - 1).into(), ty))
            }
            Op::Load(access) if access.size < Size::B4 => Self::within(!above(8 * access.size.bytes())),
            Op::Ballot => Self::within(!above(function.warp_width)),
            _ => Self::unknown(ty),
        };
        result.map(|bits| bits & ty.mask())
    }
}
