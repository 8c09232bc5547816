//! Stands in for `native` on processors that it has no code for.

use crate::denormals::FloatUnit;
use crate::program::{Outcome, Surroundings};
use crate::tier::Source;
use anywarp_ir::{Error, Result};

pub enum Native {}

impl Native {
    pub fn compile(_: Source) -> Result<Native> {
        Err(Error::unsupported("native code needs an x86-64 processor"))
    }
}

pub struct Group<'a>(&'a Native);

impl<'a> Group<'a> {
    pub fn new(native: &'a Native, _: &Surroundings) -> Self {
        Group(native)
    }

    pub fn restart(&mut self, _: &Surroundings) {
        match *self.0 {}
    }

    pub fn take_turn(&mut self, _: &mut Surroundings, _: &mut FloatUnit) -> Outcome<bool> {
        match *self.0 {}
    }
}
