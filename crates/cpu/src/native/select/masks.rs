//! Truths. A uniform one is a scalar, and any other a mask.

use super::bounds::Bounds;
use super::builder::{Builder, Change, Vector};
use crate::native::isa::{Class, Isa};
use crate::native::machine::{Arithmetic, Comparands, Condition, Operation, Reg, Test, Width};
use iced_x86::Mnemonic::{self, *};

impl Builder {
    pub fn is_scalar(&self, reg: Reg) -> bool {
        self.machine.class(reg) == Class::Scalar
    }

    fn has_mask_registers(&self) -> bool {
        self.isa() == Isa::Avx512
    }

    /// The truth that holds in the lanes whose bits are set.
    pub fn constant_truth(&mut self, bits: u32) -> Reg {
        match bits {
            0 => self.immediate(0),
            _ if bits == self.isa().all_lanes() => self.immediate(1),
            _ => self.constant_mask(bits),
        }
    }

    fn constant_mask(&mut self, bits: u32) -> Reg {
        if self.has_mask_registers() {
            self.constant_in(Class::Mask, |lane| if lane == 0 { bits } else { 0 })
        } else {
            self.constant(|lane| (bits >> lane & 1).wrapping_neg())
        }
    }

    pub fn as_constant_truth(&self, truth: Reg) -> Option<u32> {
        match self.machine.class(truth) {
            Class::Scalar => Some(self.as_immediate(truth)? as u32 * self.isa().all_lanes()),
            Class::Mask => Some(self.as_constant(truth)?[0]),
            Class::Vector => {
                Some(self.as_constant(truth)?.iter().rfold(0, |bits, word| bits << 1 | word >> 31))
            }
        }
    }

    pub fn mask(&mut self, truth: Reg) -> Reg {
        if !self.is_scalar(truth) {
            return truth;
        }
        if let Some(bits) = self.as_constant_truth(truth) {
            return self.constant_mask(bits);
        }
        let zero = self.immediate(0);
        let bits = self.scalar(Arithmetic::Sub, Width::Word, zero, truth);
        if self.has_mask_registers() {
            self.instruction(Vector::new(Kmovw).giving(Class::Mask), &[bits])
        } else {
            self.splat(Width::Word, bits)
        }
    }

    /// A vector with all bits set in the lanes of `mask`.
    pub fn spread(&mut self, mask: Reg) -> Reg {
        if self.has_mask_registers() { self.vector(Vpmovm2d, &[mask]) } else { mask }
    }

    /// Undoes [`Builder::spread`].
    pub fn narrow(&mut self, spread: Reg) -> Reg {
        if self.has_mask_registers() {
            self.instruction(Vector::new(Vpmovd2m).giving(Class::Mask), &[spread])
        } else {
            spread
        }
    }

    /// Runs a comparison of words.
    pub fn compare(&mut self, comparison: Vector, x: Reg, y: Reg) -> Reg {
        self.instruction(comparison.giving(self.isa().mask_class()), &[x, y])
    }

    /// Runs a comparison, and gives a vector with all bits set where it holds.
    pub fn compare_spread(&mut self, comparison: Vector, width: Width, x: Reg, y: Reg) -> Reg {
        let mask = self.compare(comparison, x, y);
        if self.has_mask_registers() { self.vector(width.pick(Vpmovm2d, Vpmovm2q), &[mask]) } else { mask }
    }

    /// A word with a bit for each lane.
    pub fn lane_bits(&mut self, truth: Reg) -> Reg {
        if let Some(bits) = self.as_constant_truth(truth) {
            return self.immediate(bits.into());
        }
        let mask = self.mask(truth);
        let mnemonic = if self.has_mask_registers() { Kmovw } else { Vmovmskps };
        let bits = self.instruction(Vector::new(mnemonic).giving(Class::Scalar), &[mask]);
        self.bounded(bits, Bounds::at_most(self.isa().all_lanes().into()))
    }

    /// A scalar truth.
    pub fn any_lane(&mut self, truth: Reg) -> Reg {
        if self.is_scalar(truth) {
            return truth;
        }
        self.test(Test { comparands: Comparands::Lanes, condition: Condition::NotEqual }, &[truth])
    }

    fn on_masks(&mut self, [on_vectors, on_registers]: [Mnemonic; 2], operands: &[Reg]) -> Reg {
        let mnemonic = if self.has_mask_registers() { on_registers } else { on_vectors };
        self.instruction(Vector::new(mnemonic).giving(self.isa().mask_class()), operands)
    }

    fn complement_of(&self, truth: Reg) -> Option<Reg> {
        self.originals.get(&(Change::Complement, [truth; 2])).map(|&[original, _]| original)
    }

    pub fn not(&mut self, truth: Reg) -> Reg {
        if let Some(bits) = self.as_constant_truth(truth) {
            return self.constant_truth(bits ^ self.isa().all_lanes());
        }
        if let Some(original) = self.complement_of(truth) {
            return original;
        }
        if self.is_scalar(truth) {
            let (test, operands) = self.test_of(truth);
            return self.test(test.negated(), &operands);
        }
        let complement = if self.has_mask_registers() {
            self.instruction(Vector::new(Knotw).giving(Class::Mask), &[truth])
        } else {
            self.vector_by(Vpxor, truth, u32::MAX)
        };
        self.originals.insert((Change::Complement, [complement; 2]), [truth; 2]);
        complement
    }

    /// `arithmetic` is one of `And`, `Or` and `Xor`.
    pub fn logic(&mut self, arithmetic: Arithmetic, x: Reg, y: Reg) -> Reg {
        for (constant, other) in [(x, y), (y, x)] {
            match (arithmetic, self.as_immediate(constant)) {
                (Arithmetic::And, Some(0)) | (Arithmetic::Or, Some(1)) => return constant,
                (Arithmetic::Xor, Some(1)) => return self.not(other),
                (_, Some(_)) => return other,
                (_, None) => {}
            }
        }
        if self.is_scalar(x) && self.is_scalar(y) {
            return self.scalar(arithmetic, Width::Word, x, y);
        }
        let [x, y] = [x, y].map(|truth| self.mask(truth));
        match (arithmetic, self.complement_of(x), self.complement_of(y)) {
            (Arithmetic::And, Some(excluded), _) => self.on_masks([Vpandn, Kandnw], &[excluded, y]),
            (Arithmetic::And, _, Some(excluded)) => self.on_masks([Vpandn, Kandnw], &[excluded, x]),
            (Arithmetic::Xor, Some(x), Some(y)) => self.on_masks([Vpxor, Kxorw], &[x, y]),
            (Arithmetic::And, ..) => self.on_masks([Vpand, Kandw], &[x, y]),
            (Arithmetic::Or, ..) => self.on_masks([Vpor, Korw], &[x, y]),
            _ => self.on_masks([Vpxor, Kxorw], &[x, y]),
        }
    }

    pub fn select_truth(&mut self, condition: Reg, then: Reg, otherwise: Reg) -> Reg {
        let opposite = self.not(condition);
        let first = self.logic(Arithmetic::And, condition, then);
        let second = self.logic(Arithmetic::And, opposite, otherwise);
        self.logic(Arithmetic::Or, first, second)
    }

    /// Chooses between the words of two vectors.
    pub fn blend(&mut self, truth: Reg, then: Reg, otherwise: Reg) -> Reg {
        if then == otherwise {
            return then;
        }
        let mask = self.mask(truth);
        if let Some(original) = self.complement_of(mask) {
            return self.blend(original, otherwise, then);
        }
        let bounds = [then, otherwise].map(|choice| self.bounds(choice, Width::Word));
        let result = match self.as_constant_truth(mask) {
            _ if self.has_mask_registers() => {
                self.pure(Operation::Blend, Class::Vector, &[otherwise, then, mask])
            }
            Some(bits) => self.vector_with(Vpblendd, &[otherwise, then], bits as u8),
            None if bounds[1].most == 0 => self.vector(Vpand, &[mask, then]),
            None if bounds[0].most == 0 => self.vector(Vpandn, &[mask, otherwise]),
            None => self.vector(Vblendvps, &[otherwise, then, mask]),
        };
        self.bounded(result, bounds[0].either(bounds[1]))
    }
}
