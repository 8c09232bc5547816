//! Gives values real registers, in one pass over the code.
//!
//! When registers run out, the value whose next use is furthest away leaves. It is not stored there. A value that
//! is ever read back is stored once, where it is defined, which in SSA form is right on every path. Most
//! instructions then take it straight from memory.
//!
//! Where control flow joins, `joins` decides what the registers hold, and each edge gets the moves that lead to that.

mod holdings;
mod joins;
mod liveness;
mod moves;
mod slots;

pub use moves::Move;
pub use slots::Slots;

use super::isa::{self, Class, Shape};
use super::machine::*;
use super::site;
use anywarp_ir::SecondaryMap;
use holdings::Holdings;
use iced_x86::Mnemonic;
use liveness::Liveness;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Class, u8),
    Home(Reg),
    /// Room in memory for one value.
    Spare,
}

pub type Places = SmallVec<[Place; 4]>;

/// The position of the item that a label stands for.
pub type Target = u32;

pub enum Placed {
    Instruction {
        operation: Operation,
        results: Places,
        operands: Places,
    },
    /// Stores a value that has just been defined, if it is spilled at all.
    Save(Reg, u8),
    Move(Move),
    /// The moves on an edge that ends at the target, and a jump there.
    Edge(Vec<Move>, Option<Target>),
    Label(Target),
    JumpUnless(Test, Places, Target),
    /// Jumps back to the top of a loop.
    Repeat(Target),
    Enter(Stage),
    Barrier,
}

pub struct Allocated {
    pub code: Vec<Placed>,
    pub is_spilled: SecondaryMap<Reg, bool>,
    pub slots: Slots,
}

/// Where an operand may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    Register,
    /// In memory, if no other operand is.
    Memory,
    Anywhere,
}

struct Allocator<'a> {
    machine: &'a Machine,
    liveness: &'a Liveness,
    holdings: Holdings,
    position: u32,
    code: Vec<Placed>,
    is_spilled: SecondaryMap<Reg, bool>,
    /// The register of each loop's phi at the top of the loop, if it has one.
    phi_registers: SecondaryMap<Reg, Option<u8>>,
    open: Vec<joins::Construct>,
}

pub fn allocate(machine: &Machine) -> Allocated {
    let liveness = &Liveness::new(machine);
    let mut allocator = Allocator {
        machine,
        liveness,
        holdings: Holdings::empty(machine.isa),
        position: 0,
        code: Vec::new(),
        is_spilled: SecondaryMap::new(),
        phi_registers: SecondaryMap::new(),
        open: Vec::new(),
    };
    for (item, position) in machine.items.iter().zip(0..) {
        allocator.position = position;
        allocator.item(item);
    }
    let slots = slots::assign(machine, liveness, &allocator.is_spilled);
    Allocated { code: allocator.code, is_spilled: allocator.is_spilled, slots }
}

fn freedom(operation: Operation, index: usize) -> Freedom {
    match operation {
        Operation::Plain { code, .. }
            if isa::accepts(code.op_code().op_kind(index as u32 + 1), Shape::Memory) =>
        {
            Freedom::Memory
        }
        Operation::Fma(_) => Freedom::Memory,
        Operation::Blend if index == 1 => Freedom::Memory,
        Operation::Plain { .. } | Operation::Blend => Freedom::Register,
        Operation::Test(test) | Operation::Choose(test)
            if test.comparands == Comparands::Lanes && index == 0 =>
        {
            Freedom::Register
        }
        Operation::Access(_) if site::DATA.contains(&index) => Freedom::Register,
        _ => Freedom::Anywhere,
    }
}

/// The sums and products of floats commute but for which NaN they give, which is unspecified.
fn is_commutative(operation: Operation) -> bool {
    use Mnemonic::*;
    let Operation::Plain { code, .. } = operation else { return false };
    matches!(
        code.mnemonic(),
        Vpaddd
            | Vpaddq
            | Vpmulld
            | Vpmaddwd
            | Vpmuludq
            | Vpand
            | Vpandd
            | Vpor
            | Vpord
            | Vpxor
            | Vpxord
            | Vpminsd
            | Vpminud
            | Vpmaxsd
            | Vpmaxud
            | Vpcmpeqd
            | Vaddps
            | Vaddpd
            | Vmulps
            | Vmulpd
    )
}

impl Allocator<'_> {
    fn item(&mut self, item: &Item) {
        match item {
            Item::Instruction(instruction) => self.instruction(instruction),
            &Item::Enter(stage) => self.forget_all(Placed::Enter(stage)),
            Item::Barrier => self.forget_all(Placed::Barrier),
            Item::If(test, operands) => self.open_if(*test, operands),
            Item::Else => self.switch_arms(),
            Item::EndIf(phis) => self.close_if(phis),
            Item::Loop(phis) => self.open_loop(phis),
            Item::BreakUnless(test, operands) => self.break_unless(*test, operands),
            Item::EndLoop => self.close_loop(),
        }
    }

    fn forget_all(&mut self, placed: Placed) {
        self.holdings = Holdings::empty(self.machine.isa);
        self.code.push(placed);
    }

    fn register_of(&self, reg: Reg) -> Option<u8> {
        self.holdings.find(self.machine.class(reg), reg)
    }

    fn home(&mut self, reg: Reg) -> Place {
        self.is_spilled[reg] = matches!(self.machine.home(reg), Home::Slot(_));
        Place::Home(self.liveness.slot_owner(reg))
    }

    /// If `reg` becomes a loop's phi, the register that the phi has at the top of the loop, if any.
    fn destiny(&self, reg: Reg) -> Option<Option<u8>> {
        self.liveness.lives[reg].becomes.map(|phi| self.phi_registers[phi])
    }

    /// A value whose next use is a store on the back edge may as well be stored now.
    fn urge_to_evict(&self, reg: Reg) -> u32 {
        let next_use = self.liveness.next_use(reg, self.position);
        let is_for_back_edge = matches!(self.machine.items[next_use as usize], Item::EndLoop);
        if is_for_back_edge && self.destiny(reg) == Some(None) { u32::MAX } else { next_use }
    }

    /// Puts `reg` in a register, and evicts a value that is not `pinned` if need be.
    fn take_register(&mut self, reg: Reg, wanted: &[u8], pinned: impl Fn(Reg) -> bool) -> u8 {
        let class = self.machine.class(reg);
        let number = self.holdings.choose(class, wanted.iter().copied()).unwrap_or_else(|| {
            let candidates = self.holdings.iter(class).filter(|&(_, held)| !pinned(held));
            let victim = candidates.max_by_key(|&(_, held)| self.urge_to_evict(held));
            victim.expect("no instruction has more operands than there are registers").0
        });
        self.holdings.put(class, number, reg);
        number
    }

    fn place_operands(&mut self, operation: Operation, operands: &[Reg]) -> Places {
        let mut has_memory = false;
        let mut needs_register = |(index, &reg): (usize, &Reg)| {
            let is_immediate = matches!(self.machine.home(reg), Home::Immediate(_));
            match freedom(operation, index) {
                _ if self.register_of(reg).is_some() => true,
                Freedom::Anywhere => false,
                // An access has the immediate 0 for the data that it lacks.
                Freedom::Register => !(is_immediate && matches!(operation, Operation::Access(_))),
                Freedom::Memory => {
                    let has_no_address = is_immediate || self.machine.home(reg) == Home::Undefined;
                    has_no_address || std::mem::replace(&mut has_memory, true)
                }
            }
        };
        // The last operand has the first claim to be in memory.
        let wanted = operands.iter().enumerate().rev().filter(|&operand| needs_register(operand));
        let in_registers: Regs = wanted.map(|(_, &reg)| reg).collect();
        for &reg in &in_registers {
            if self.register_of(reg).is_none() {
                let (class, from) = (self.machine.class(reg), self.home(reg));
                let number = self.take_register(reg, &[], |held| in_registers.contains(&held));
                self.code.push(Placed::Move(Move { class, to: Place::Register(class, number), from }));
            }
        }
        let place = |&reg: &Reg| match self.register_of(reg) {
            Some(number) => Place::Register(self.machine.class(reg), number),
            None => self.home(reg),
        };
        operands.iter().map(place).collect()
    }

    fn release_dead(&mut self, regs: &[Reg]) {
        for &reg in regs.iter().filter(|&&reg| !self.liveness.is_live_after(reg, self.position)) {
            self.register_of(reg)
                .into_iter()
                .for_each(|number| self.holdings.release(self.machine.class(reg), number));
        }
    }

    /// The registers that would save a move: that of the phi which `result` becomes, and those of its operands.
    fn wanted_registers(&self, result: Reg, operation: Operation, operands: &[Place]) -> SmallVec<[u8; 8]> {
        let number = |place: &Place| match *place {
            Place::Register(class, number) if class == self.machine.class(result) => Some(number),
            _ => None,
        };
        let mut numbers: SmallVec<[u8; 8]> = operands.iter().filter_map(number).collect();
        // A fused multiply-add overwrites an operand, and a sum of products is best left in place.
        if matches!(operation, Operation::Fma(_)) {
            numbers.reverse();
        }
        self.destiny(result).flatten().into_iter().chain(numbers).collect()
    }

    fn instruction(&mut self, &Instruction { operation, ref results, ref operands }: &Instruction) {
        let mut operands = operands.clone();
        if is_commutative(operation) && self.register_of(operands[0]).is_none() {
            operands.swap(0, 1);
        }
        let operand_places = self.place_operands(operation, &operands);
        // An access writes its results while it still needs its operands.
        let keeps_operands = matches!(operation, Operation::Access(_));
        if !keeps_operands {
            self.release_dead(&operands);
        }
        let mut result_places = Places::new();
        for &result in results {
            let class = self.machine.class(result);
            let wanted = self.wanted_registers(result, operation, &operand_places);
            let pinned = |held| results.contains(&held) || keeps_operands && operands.contains(&held);
            result_places.push(Place::Register(class, self.take_register(result, &wanted, pinned)));
        }
        self.code.push(Placed::Instruction { operation, results: result_places, operands: operand_places });
        self.save(results);
        self.release_dead(&operands);
        self.release_dead(results);
    }

    fn save(&mut self, regs: &[Reg]) {
        for &reg in regs {
            self.code.extend(self.register_of(reg).map(|number| Placed::Save(reg, number)));
        }
    }
}
