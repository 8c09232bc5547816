//! What is sure of a register's value, in active and inactive lanes alike.
//!
//! Accesses go unchecked on the strength of this. So it follows from the instructions that are really run, and
//! never from the IR's known bits, which say nothing of lanes that only pad a workgroup.

use crate::native::machine::{Arithmetic, Width};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// The bits that can be set.
    pub possible: u64,
    pub most: u64,
}

fn above(zeros: u32) -> u64 {
    u64::MAX.checked_shl(zeros).unwrap_or(0)
}

impl Bounds {
    pub fn new(possible: u64, most: u64) -> Self {
        let possible = possible & !above(u64::BITS - most.leading_zeros());
        Bounds { possible, most: most.min(possible) & above(possible.trailing_zeros()) }
    }

    pub fn unknown(width: Width) -> Self {
        Self::at_most(width.mask())
    }

    pub fn at_most(most: u64) -> Self {
        Self::new(u64::MAX, most)
    }

    pub fn exactly(number: u64) -> Self {
        Self::new(number, number)
    }

    /// Any multiple of two to this power.
    pub fn aligned(zeros: u32, width: Width) -> Self {
        Self::new(above(zeros), width.mask())
    }

    /// The low bits that are clear.
    pub fn zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    pub fn either(self, other: Self) -> Self {
        Self::new(self.possible | other.possible, self.most.max(other.most))
    }

    pub fn both(self, other: Self) -> Self {
        Self::new(self.possible & other.possible, self.most.min(other.most))
    }

    pub fn is_apart_from(self, other: Self) -> bool {
        self.possible & other.possible == 0
    }

    /// `constant` is the second operand, if that is known.
    pub fn of(arithmetic: Arithmetic, width: Width, [x, y]: [Self; 2], constant: Option<u64>) -> Self {
        let or_any = |most: Option<u64>| most.unwrap_or(u64::MAX).min(width.mask());
        let sum = or_any(x.most.checked_add(y.most));
        let count = constant.map(|count| count as u32 % width.bits());
        match (arithmetic, count) {
            (Arithmetic::Add, _) if x.is_apart_from(y) => Self::new(x.possible | y.possible, sum),
            (Arithmetic::Add, _) => Self::new(above(x.zeros().min(y.zeros())), sum),
            (Arithmetic::Sub, _) => Self::aligned(x.zeros().min(y.zeros()), width),
            (Arithmetic::Mul, _) => {
                Self::new(above(x.zeros() + y.zeros()), or_any(x.most.checked_mul(y.most)))
            }
            (Arithmetic::And, _) => x.both(y),
            (Arithmetic::Or | Arithmetic::Xor, _) => Self::new(x.possible | y.possible, sum),
            (Arithmetic::Shl, Some(count)) => {
                Self::new(x.possible << count, or_any(x.most.checked_mul(1 << count)))
            }
            (Arithmetic::Shl, None) => Self::aligned(x.zeros(), width),
            (Arithmetic::Sar, _) if x.most > width.mask() >> 1 => Self::unknown(width),
            (Arithmetic::Shr | Arithmetic::Sar, Some(count)) => {
                Self::new(x.possible >> count, x.most >> count)
            }
            (Arithmetic::Shr | Arithmetic::Sar, None) => Self::at_most(x.most),
            (Arithmetic::Divide, _) => Self::at_most(x.most / constant.unwrap_or(1).max(1)),
        }
    }

    pub fn plus(self, other: Self, width: Width) -> Self {
        Self::of(Arithmetic::Add, width, [self, other], None)
    }
}
