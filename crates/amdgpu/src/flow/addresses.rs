//! Follows code addresses from `s_getpc` to the calls that use them, through copies and spills.
//!
//! It only guesses, and only the low word. A wrong guess fails the launch.

use super::constants::Constants;
use crate::decode::{Format, Instruction, Place};
use crate::object::CodeObject;
use crate::opcode::{
    self, Access, AccessKind, Alu, Integer as AluInteger, Jump, Lanes, Opcode, Part, ScalarInteger,
    ScalarMove,
};
use anywarp_ir::{Error, Result};
use std::collections::BTreeMap;

/// Forgetting an address only makes its call slower.
const MAX_KNOWN: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    Scalar(u32),
    Vector(u32),
    /// A register with the frame's address, if there is one, and an offset.
    Stack(Option<u32>, i32),
}

/// What one instruction does with an address.
#[derive(Clone, Copy)]
pub enum Sighting {
    Made(u32),
    /// It goes where it is not followed.
    Escaped(u32),
}

#[derive(Clone, Default)]
pub struct Addresses {
    /// The address in each home and lane.
    held: BTreeMap<(Home, i32), u32>,
    pub constants: Constants,
}

impl Addresses {
    pub fn of(&self, place: Place) -> Option<u32> {
        let Place::Scalar(register) = place else { return None };
        self.held.get(&(Home::Scalar(register), 0)).copied()
    }

    /// Keeps what `other` agrees with, and says whether anything was lost.
    pub fn meet(&mut self, other: &Addresses) -> bool {
        let before = self.held.len();
        self.held.retain(|key, address| other.held.get(key) == Some(address));
        self.constants.meet(&other.constants) | (self.held.len() < before)
    }

    fn put(&mut self, key: (Home, i32), address: Option<u32>) {
        self.held.remove(&key);
        self.held.extend(address.filter(|_| self.held.len() < MAX_KNOWN).map(|address| (key, address)));
    }

    fn copy(&mut self, from: Home, to: Home) {
        let lanes = |home| self.held.range((home, i32::MIN)..=(home, i32::MAX)).map(|(&(_, lane), _)| lane);
        for lane in lanes(from).chain(lanes(to)).collect::<Vec<_>>() {
            self.put((to, lane), self.held.get(&(from, lane)).copied());
        }
    }

    /// The address that a sum or a difference of an address and a constant gives.
    fn moved(&self, operation: ScalarInteger, x: Place, y: Place) -> Option<u32> {
        let parts = |address, distance| self.of(address).zip(self.constants.of(distance));
        match operation {
            ScalarInteger::Add => {
                parts(x, y).or(parts(y, x)).map(|(address, distance)| address.wrapping_add(distance))
            }
            ScalarInteger::Sub => parts(x, y).map(|(address, distance)| address.wrapping_sub(distance)),
            _ => None,
        }
    }

    /// `next` is the address of the instruction after this one.
    pub fn step(
        &mut self,
        instruction: &Instruction,
        next: u32,
        object: &CodeObject,
    ) -> Result<Option<Sighting>> {
        use Place::*;
        let places: Vec<Place> = instruction.operands().map(|operand| operand.place).collect();
        let stack = |frame| {
            Home::Stack(if let Scalar(register) = frame { Some(register) } else { None }, instruction.offset)
        };
        let (mut result, mut sighting) = (None, None);
        match (instruction.row.format, instruction.opcode(), &places[..]) {
            (_, Opcode::Scalar(opcode::Scalar::Move(ScalarMove::GetPc)), _) => result = Some(next),
            (_, Opcode::Scalar(opcode::Scalar::Move(ScalarMove::Move)), &[_, source]) => {
                result = self.of(source)
            }
            (_, Opcode::Scalar(opcode::Scalar::Integer(operation)), &[_, x, y])
                if let Some(address) = self.moved(operation, x, y) =>
            {
                result = Some(address);
                sighting = Some(Sighting::Made(address));
            }
            (_, Opcode::ScalarLoad, &[_, base, _]) => {
                let link = self
                    .of(base)
                    .and_then(|base| object.links.get(&base.wrapping_add_signed(instruction.offset)));
                result = link
                    .cloned()
                    .transpose()
                    .map_err(|name| Error::malformed(format!("it uses `{name}`, which is not defined")))?;
            }
            (_, Opcode::Vector(opcode::Vector::Lanes(Lanes::Read)), &[_, Vector(from), Integer(lane)]) => {
                result = self.held.get(&(Home::Vector(from), lane)).copied()
            }
            (
                _,
                Opcode::Vector(opcode::Vector::Lanes(Lanes::Write)),
                &[Vector(to), source, Integer(lane)],
            ) => self.put((Home::Vector(to), lane), self.of(source)),
            (Format::Vop1, Opcode::Alu(Alu::Integer(AluInteger::Move)), &[Vector(to), Vector(from)]) => {
                self.copy(Home::Vector(from), Home::Vector(to))
            }
            (
                Format::Scratch,
                Opcode::Access(Access { kind: AccessKind::Store(Part::Whole), .. }),
                &[Off, Vector(from), frame],
            ) => self.copy(Home::Vector(from), stack(frame)),
            (
                Format::Scratch,
                Opcode::Access(Access { kind: AccessKind::Load(Part::Whole), .. }),
                &[Vector(to), Off, frame],
            ) => self.copy(stack(frame), Home::Vector(to)),
            (_, Opcode::Jump(Jump::SetPc | Jump::SwapPc), _) => {}
            _ => {
                sighting =
                    instruction.sources.iter().find_map(|source| self.of(source.place)).map(Sighting::Escaped)
            }
        }
        for operand in &instruction.results {
            if let Scalar(first) = operand.place {
                (first..first + operand.data.registers())
                    .for_each(|register| self.put((Home::Scalar(register), 0), result.take()));
            }
        }
        self.constants.step(instruction);
        Ok(sighting)
    }
}
