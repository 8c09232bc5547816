//! Finds the code that a kernel can reach. Nothing else is decoded.

mod addresses;
mod constants;
mod frame;
mod functions;
mod saves;

pub use frame::{FRAME_POINTER, FrameLayout, STACK_POINTER};

use crate::decode::{Instruction, Place, decode};
use crate::object::{CodeObject, Descriptor};
use crate::opcode::{Jump, Opcode};
use addresses::{Addresses, Sighting};
use anywarp_ir::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

/// The calling convention's register pair.
pub const RETURN_ADDRESS: Place = Place::Scalar(30);
/// Without a debugger, this trap does nothing.
const DEBUG_TRAP: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Onward,
    Jump(u32),
    Branch(u32),
    Call(u32),
    /// These two go to the address in their first source.
    JumpIndirect,
    CallIndirect,
    Exit,
    Trap,
}

pub struct Flow<'a> {
    object: &'a CodeObject,
    /// What fails to decode is an error only if lifting gets there: a call need not return.
    pub instructions: BTreeMap<u32, Result<Instruction>>,
    /// Where functions start.
    pub entries: BTreeSet<u32>,
    /// Those of them that may return.
    returning: BTreeSet<u32>,
    /// What is known at each address that control is transferred to.
    leaders: BTreeMap<u32, Addresses>,
    /// Where each indirect transfer seems to lead. The lifted code checks it.
    guesses: BTreeMap<u32, Option<u32>>,
    /// Whether each conditional branch is taken, if it seems to go only one way. The lifted code checks that as well.
    outcomes: BTreeMap<u32, Option<bool>>,
    sightings: BTreeMap<u32, Sighting>,
    /// Where the other indirect transfers may lead. The lifted code checks that too.
    pub pointed_to: BTreeSet<u32>,
}

pub fn branch_target(instruction: &Instruction, address: u32) -> Option<u32> {
    let is_relative =
        matches!(instruction.opcode(), Opcode::BranchIf(_) | Opcode::Jump(Jump::Branch | Jump::Call));
    is_relative.then(|| relative_target(instruction, address))
}

fn relative_target(instruction: &Instruction, address: u32) -> u32 {
    (address + 4).wrapping_add_signed(4 * i32::from(instruction.immediate() as i16))
}

/// For an indirect transfer.
pub fn is_return(instruction: &Instruction) -> bool {
    instruction.results.is_empty() && instruction.sources[0].place == RETURN_ADDRESS
}

pub fn transfer(instruction: &Instruction, address: u32) -> Transfer {
    let target = || relative_target(instruction, address);
    match instruction.opcode() {
        Opcode::BranchIf(_) => Transfer::Branch(target()),
        Opcode::Jump(jump) => match jump {
            Jump::Branch => Transfer::Jump(target()),
            Jump::Call => Transfer::Call(target()),
            Jump::SetPc => Transfer::JumpIndirect,
            Jump::SwapPc => Transfer::CallIndirect,
            Jump::End => Transfer::Exit,
            Jump::Trap if instruction.immediate() == DEBUG_TRAP => Transfer::Onward,
            Jump::Trap | Jump::Halt => Transfer::Trap,
        },
        _ => Transfer::Onward,
    }
}

/// Keeps what is found at `address` only while every path there finds the same.
fn agree<T: Copy + PartialEq>(findings: &mut BTreeMap<u32, Option<T>>, address: u32, found: Option<T>) {
    let kept = findings.entry(address).or_insert(found);
    if *kept != found {
        *kept = None;
    }
}

impl<'a> Flow<'a> {
    pub fn explore(object: &'a CodeObject, descriptor: &Descriptor) -> Result<Self> {
        let mut flow = Flow {
            object,
            instructions: BTreeMap::new(),
            entries: [descriptor.entry].into(),
            returning: BTreeSet::new(),
            leaders: BTreeMap::new(),
            guesses: BTreeMap::new(),
            outcomes: BTreeMap::new(),
            sightings: BTreeMap::new(),
            pointed_to: BTreeSet::new(),
        };
        let mut pending = BTreeSet::new();
        flow.reach(descriptor.entry, &Addresses::default(), &mut pending);
        while !pending.is_empty() {
            while let Some(start) = pending.pop_first() {
                flow.walk(start, descriptor.wave_size, &mut pending)?;
            }
            let known = flow.pointed_to.len();
            if flow.has_unknown_transfer() {
                flow.pointed_to.extend(flow.address_taken());
                if flow.pointed_to.is_empty() {
                    flow.pointed_to.extend(object.functions.keys());
                }
            }
            if flow.pointed_to.len() > known {
                pending.extend(flow.leaders.keys());
            }
        }
        flow.find_returning();
        Ok(flow)
    }

    fn has_unknown_transfer(&self) -> bool {
        let unguessed = self.guesses.iter().filter(|(_, guess)| guess.is_none());
        unguessed.filter_map(|(&address, _)| self.instruction(address).ok()).any(|inst| !is_return(inst))
    }

    /// All functions but those whose address only goes into direct calls here.
    fn address_taken(&self) -> Vec<u32> {
        let mut spare_calls = BTreeMap::<u32, i64>::new();
        self.guesses.values().flatten().for_each(|&callee| *spare_calls.entry(callee).or_default() += 1);
        let stored = self
            .object
            .image
            .relocations
            .iter()
            .map(|relocation| Sighting::Escaped(relocation.target as u32));
        for sighting in self.sightings.values().copied().chain(stored) {
            match sighting {
                Sighting::Made(address) => spare_calls.entry(address).and_modify(|calls| *calls -= 1),
                Sighting::Escaped(address) => spare_calls.entry(address).and_modify(|calls| *calls = -1),
            };
        }
        let is_taken = |function: &u32| spare_calls.get(function).is_none_or(|&calls| calls < 0);
        self.object.functions.keys().copied().filter(is_taken).collect()
    }

    fn reach(&mut self, address: u32, known: &Addresses, pending: &mut BTreeSet<u32>) {
        let is_new = !self.leaders.contains_key(&address);
        if self.leaders.entry(address).or_insert_with(|| known.clone()).meet(known) || is_new {
            pending.insert(address);
        }
    }

    /// Goes on to the next transfer or leader.
    fn walk(&mut self, mut address: u32, wave_size: u32, pending: &mut BTreeSet<u32>) -> Result<()> {
        let mut known = self.leaders[&address].clone();
        loop {
            let code = self.object.code_from(address);
            let decoded = || {
                if code.is_empty() {
                    Err(Error::malformed("control leaves the code"))
                } else {
                    decode(code, wave_size)
                }
            };
            let Ok(instruction) = self.instructions.entry(address).or_insert_with(decoded).clone() else {
                return Ok(());
            };
            let (next, transfer) = (address + instruction.bytes, transfer(&instruction, address));
            if matches!(transfer, Transfer::JumpIndirect | Transfer::CallIndirect) {
                agree(&mut self.guesses, address, known.of(instruction.sources[0].place));
            }
            if let Transfer::Branch(_) = transfer {
                agree(&mut self.outcomes, address, known.constants.takes(&instruction));
            }
            self.sightings.extend(known.step(&instruction, next, self.object)?.map(|seen| (address, seen)));
            let (inside, called) = match transfer {
                Transfer::Onward if !self.is_leader(next) => {
                    address = next;
                    continue;
                }
                Transfer::Onward => (vec![next], vec![]),
                Transfer::Jump(target) => (vec![target], vec![]),
                Transfer::Branch(target) => match self.outcome(address) {
                    Some(is_taken) => (vec![if is_taken { target } else { next }], vec![]),
                    None => (vec![target, next], vec![]),
                },
                Transfer::Call(target) => (vec![next], vec![target]),
                Transfer::JumpIndirect => {
                    let is_long_branch =
                        |&target: &u32| self.guess(address).is_some() && !self.is_function(target);
                    self.targets(&instruction, address).into_iter().partition(is_long_branch)
                }
                Transfer::CallIndirect => (vec![next], self.targets(&instruction, address)),
                Transfer::Exit | Transfer::Trap => return Ok(()),
            };
            inside.into_iter().for_each(|target| self.reach(target, &known, pending));
            self.entries.extend(&called);
            called.into_iter().for_each(|target| self.reach(target, &Addresses::default(), pending));
            return Ok(());
        }
    }

    /// Where an indirect transfer may lead, other than back to a caller.
    fn targets(&self, instruction: &Instruction, address: u32) -> Vec<u32> {
        match self.guess(address) {
            Some(target) => vec![target],
            None if is_return(instruction) => Vec::new(),
            None => self.pointed_to.iter().copied().collect(),
        }
    }

    pub fn guess(&self, address: u32) -> Option<u32> {
        *self.guesses.get(&address)?
    }

    pub fn outcome(&self, address: u32) -> Option<bool> {
        *self.outcomes.get(&address)?
    }

    pub fn is_leader(&self, address: u32) -> bool {
        self.leaders.contains_key(&address)
    }

    pub fn instruction(&self, address: u32) -> Result<&Instruction> {
        let found = self
            .instructions
            .get(&address)
            .ok_or_else(|| Error::bug("lifting left the code that was explored"))?;
        found.as_ref().map_err(|error| error.clone().within(format_args!("at {address:#x}")))
    }

    pub fn decoded(&self) -> impl Iterator<Item = &Instruction> {
        self.instructions.values().flatten()
    }
}
