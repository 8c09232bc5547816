//! Which value each real register holds at one point of the code.

use crate::file::ones;
use crate::native::isa::{Class, Isa};
use crate::native::machine::Reg;

pub const CLASSES: [Class; 3] = [Class::Scalar, Class::Vector, Class::Mask];

#[derive(Clone)]
pub struct Holdings {
    isa: Isa,
    /// A bit for each register that holds a value.
    taken: [u32; 3],
    held: [[Reg; 32]; 3],
}

impl Holdings {
    pub fn empty(isa: Isa) -> Self {
        Holdings { isa, taken: [0; 3], held: [[Reg::from_u32(0); 32]; 3] }
    }

    /// Each register's number, with its value.
    pub fn iter(&self, class: Class) -> impl Iterator<Item = (u8, Reg)> + use<> {
        let held = self.held[class as usize];
        ones(self.taken[class as usize].into()).map(move |number| (number as u8, held[number]))
    }

    pub fn find(&self, class: Class, reg: Reg) -> Option<u8> {
        let held = &self.held[class as usize];
        ones(self.taken[class as usize].into()).find(|&number| held[number] == reg).map(|number| number as u8)
    }

    /// A bit for each free register.
    pub fn free(&self, class: Class) -> u32 {
        self.isa.allocatable(class) & !self.taken[class as usize]
    }

    /// The first of `wanted` that is free, or else any that is.
    pub fn choose(&self, class: Class, wanted: impl IntoIterator<Item = u8>) -> Option<u8> {
        let free = self.free(class);
        wanted
            .into_iter()
            .find(|number| free >> number & 1 != 0)
            .or((free != 0).then(|| free.trailing_zeros() as u8))
    }

    pub fn put(&mut self, class: Class, number: u8, reg: Reg) {
        self.taken[class as usize] |= 1 << number;
        self.held[class as usize][usize::from(number)] = reg;
    }

    pub fn release(&mut self, class: Class, number: u8) {
        self.taken[class as usize] &= !(1 << number);
    }

    pub fn retain(&mut self, keeps: impl Fn(Class, Reg) -> bool) {
        for class in CLASSES {
            self.iter(class)
                .filter(|&(_, reg)| !keeps(class, reg))
                .for_each(|(number, _)| self.release(class, number));
        }
    }
}
