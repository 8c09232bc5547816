//! Adds machine instructions. A pure one is computed once, and outside all loops that it does not depend on.
//!
//! The gangs of a workgroup and the workgroups of a launch count as the two outermost loops. Selection freely asks
//! for values that it may not need, since dead code is removed afterwards.

use super::bounds::Bounds;
use crate::file::{Words, each_lane};
use crate::native::isa::{Class, Isa, Length, Shape};
use crate::native::machine::*;
use anywarp_ir::{Denormals, PrimaryMap, SecondaryMap};
use iced_x86::Mnemonic;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Computation = (Operation, Regs);

/// The body of a loop or the arm of a branch, while it is being filled.
#[derive(Default)]
struct Scope {
    items: Vec<Item>,
    is_loop: bool,
    /// What is forgotten when it closes.
    computations: Vec<Computation>,
}

const STAGES: [Stage; 3] = [Stage::Launch, Stage::Workgroup, Stage::Gang];

/// A change of representation, which is never made to undo another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Change {
    Splat(Width),
    Complement,
    Negate(Width),
    ToPairs,
    ToWords,
    Join,
}

pub struct Builder {
    pub machine: Machine,
    scopes: Vec<Scope>,
    /// The scope that defines each register.
    depths: SecondaryMap<Reg, u32>,
    bounds: SecondaryMap<Reg, Bounds>,
    computed: FxHashMap<Computation, Regs>,
    fixed: FxHashMap<(Class, Home), Reg>,
    constant_numbers: FxHashMap<Words, u32>,
    /// What a change would give, where its operands were made from that.
    pub originals: FxHashMap<(Change, [Reg; 2]), [Reg; 2]>,
    /// The tests that truths come from, which a branch repeats.
    pub tests: FxHashMap<Reg, (Test, Regs)>,
}

impl Builder {
    pub fn new(isa: Isa) -> Self {
        let machine = Machine {
            isa,
            regs: PrimaryMap::new(),
            items: Vec::new(),
            constants: Vec::new(),
            arguments: Vec::new(),
            sites: Vec::new(),
            steps: Vec::new(),
            windows: 0,
            copy_bytes: 0,
        };
        let scope = |stage| Scope { items: vec![Item::Enter(stage)], is_loop: true, ..Scope::default() };
        Builder {
            machine,
            scopes: STAGES.map(scope).into(),
            depths: SecondaryMap::new(),
            bounds: SecondaryMap::with_default(Bounds::unknown(Width::Wide)),
            computed: FxHashMap::default(),
            fixed: FxHashMap::default(),
            constant_numbers: FxHashMap::default(),
            originals: FxHashMap::default(),
            tests: FxHashMap::default(),
        }
    }

    pub fn finish(self) -> Machine {
        Machine { items: self.scopes.into_iter().flat_map(|scope| scope.items).collect(), ..self.machine }
    }

    pub fn isa(&self) -> Isa {
        self.machine.isa
    }

    pub fn lanes(&self) -> usize {
        self.isa().lanes()
    }

    pub fn open(&mut self, is_loop: bool) {
        self.scopes.push(Scope { is_loop, ..Scope::default() });
    }

    pub fn close(&mut self) -> Vec<Item> {
        let scope = self.scopes.pop().unwrap_or_default();
        for computation in &scope.computations {
            self.computed.remove(computation);
        }
        scope.items
    }

    fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    /// Whether `reg` was defined in the scope that has just closed.
    pub fn is_from_closed_scope(&self, reg: Reg) -> bool {
        self.depths[reg] as usize > self.depth()
    }

    pub fn push(&mut self, items: impl IntoIterator<Item = Item>) {
        let depth = self.depth();
        self.scopes[depth].items.extend(items);
    }

    fn reg_at(&mut self, depth: usize, class: Class) -> Reg {
        let stage = STAGES[depth.min(STAGES.len() - 1)];
        let reg = self.machine.regs.push((class, Home::Slot(stage)));
        self.depths[reg] = depth as u32;
        reg
    }

    pub fn new_reg(&mut self, class: Class) -> Reg {
        self.reg_at(self.depth(), class)
    }

    /// The register of a value that no instruction computes.
    pub fn fixed(&mut self, class: Class, home: Home) -> Reg {
        let reg = *self.fixed.entry((class, home)).or_insert_with(|| self.machine.regs.push((class, home)));
        self.depths[reg] = match home {
            Home::FirstThread => Stage::Gang,
            Home::GroupId(_) => Stage::Workgroup,
            _ => Stage::Launch,
        } as u32;
        reg
    }

    pub fn immediate(&mut self, number: u64) -> Reg {
        let reg = self.fixed(Class::Scalar, Home::Immediate(number));
        self.bounded(reg, Bounds::exactly(number))
    }

    pub fn as_immediate(&self, reg: Reg) -> Option<u64> {
        if let Home::Immediate(number) = self.machine.home(reg) { Some(number) } else { None }
    }

    /// `word` is asked for the lanes that a vector has, and the rest are 0.
    pub fn constant_in(&mut self, class: Class, word: impl Fn(usize) -> u32) -> Reg {
        let words = each_lane(|lane| if lane < self.lanes() { word(lane) } else { 0 });
        let number = *self.constant_numbers.entry(words).or_insert_with(|| {
            self.machine.constants.push(words);
            self.machine.constants.len() as u32 - 1
        });
        let reg = self.fixed(class, Home::Constant(number));
        let possible = words.into_iter().fold(0, |all, word| all | word);
        let most = words.into_iter().fold(0, u32::max);
        self.bounded(reg, Bounds::new(possible.into(), most.into()))
    }

    pub fn constant(&mut self, word: impl Fn(usize) -> u32) -> Reg {
        self.constant_in(Class::Vector, word)
    }

    pub fn repeated(&mut self, word: u32) -> Reg {
        self.constant(|_| word)
    }

    pub fn repeated_wide(&mut self, bits: u64) -> Reg {
        self.constant(|lane| (bits >> (32 * (lane % 2))) as u32)
    }

    pub fn as_constant(&self, reg: Reg) -> Option<Words> {
        let Home::Constant(number) = self.machine.home(reg) else { return None };
        Some(self.machine.constants[number as usize])
    }

    /// Of a vector, these bound each word.
    pub fn bounds(&self, reg: Reg, width: Width) -> Bounds {
        self.bounds[reg].both(Bounds::unknown(width))
    }

    pub fn bounded(&mut self, reg: Reg, bounds: Bounds) -> Reg {
        self.bounds[reg] = self.bounds[reg].both(bounds);
        reg
    }

    fn add_at(&mut self, depth: usize, operation: Operation, classes: &[Class], operands: &[Reg]) -> Regs {
        let results: Regs = classes.iter().map(|&class| self.reg_at(depth, class)).collect();
        let instruction = Instruction { operation, results: results.clone(), operands: operands.into() };
        self.scopes[depth].items.push(Item::Instruction(instruction));
        results
    }

    /// Adds an instruction that must run here, with results of these classes.
    pub fn effect(&mut self, operation: Operation, classes: &[Class], operands: &[Reg]) -> Regs {
        self.add_at(self.depth(), operation, classes, operands)
    }

    pub fn copy(&mut self, reg: Reg) -> Reg {
        let copy = self.effect(Operation::Copy, &[self.machine.class(reg)], &[reg])[0];
        self.bounded(copy, self.bounds[reg])
    }

    pub fn pure_results(&mut self, operation: Operation, classes: &[Class], operands: &[Reg]) -> Regs {
        let computation = (operation, Regs::from(operands));
        if let Some(results) = self.computed.get(&computation) {
            return results.clone();
        }
        let needed = operands.iter().map(|&operand| self.depths[operand] as usize).max().unwrap_or(0);
        let depth =
            (needed..self.depth()).find(|&outer| self.scopes[outer + 1].is_loop).unwrap_or(self.depth());
        let results = self.add_at(depth, operation, classes, operands);
        self.scopes[depth].computations.push(computation.clone());
        self.computed.insert(computation, results.clone());
        results
    }

    pub fn pure(&mut self, operation: Operation, class: Class, operands: &[Reg]) -> Reg {
        self.pure_results(operation, &[class], operands)[0]
    }

    pub fn instruction(&mut self, instruction: Vector, operands: &[Reg]) -> Reg {
        let Vector { mnemonic, length, class, immediate, denormals } = instruction;
        let classes = [class].into_iter().chain(operands.iter().map(|&operand| self.machine.class(operand)));
        let shapes: SmallVec<[Shape; 5]> =
            classes.map(Shape::Register).chain(immediate.map(|_| Shape::Immediate)).collect();
        let code = self.isa().encoding(mnemonic, length, &shapes);
        self.pure(Operation::Plain { code, immediate, denormals }, class, operands)
    }

    pub fn vector(&mut self, mnemonic: Mnemonic, operands: &[Reg]) -> Reg {
        self.instruction(Vector::new(mnemonic), operands)
    }

    pub fn vector_with(&mut self, mnemonic: Mnemonic, operands: &[Reg], immediate: u8) -> Reg {
        self.instruction(Vector::new(mnemonic).with(immediate), operands)
    }

    /// A vector instruction whose last operand is `word` in each lane.
    pub fn vector_by(&mut self, mnemonic: Mnemonic, x: Reg, word: u32) -> Reg {
        let y = self.repeated(word);
        self.vector(mnemonic, &[x, y])
    }
}

/// A vector or mask instruction, without its operands.
#[derive(Clone, Copy)]
pub struct Vector {
    pub mnemonic: Mnemonic,
    pub length: Length,
    /// Of the result.
    pub class: Class,
    pub immediate: Option<u8>,
    pub denormals: Option<Denormals>,
}

impl Vector {
    pub fn new(mnemonic: Mnemonic) -> Self {
        Vector { mnemonic, length: Length::Whole, class: Class::Vector, immediate: None, denormals: None }
    }

    pub fn with(self, immediate: u8) -> Self {
        Vector { immediate: Some(immediate), ..self }
    }

    pub fn giving(self, class: Class) -> Self {
        Vector { class, ..self }
    }
}
