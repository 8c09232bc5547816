//! What the registers hold after a branch, and at the top of a loop.

use super::holdings::{CLASSES, Holdings};
use super::moves::{Move, in_sequence};
use super::{Allocator, Place, Placed, Target};
use crate::file::ones;
use crate::native::isa::Class;
use crate::native::machine::*;
use rustc_hash::FxHashMap;

/// A longer loop starts each trip with nothing in registers. It gains little, and to look into it takes long.
const MAX_RESIDENT_LOOP: usize = 2000;

/// A branch or a loop that has begun and not ended.
pub struct Construct {
    start: Target,
    /// At the start of the second arm, and later at the end of the first. For a loop, at its top.
    holdings: Holdings,
    /// Where the first arm's edge goes in the code.
    edge: usize,
    at_exit: Option<Holdings>,
}

impl Allocator<'_> {
    fn forget_dead(&mut self) {
        let (liveness, position) = (self.liveness, self.position);
        self.holdings.retain(|_, reg| liveness.is_live_after(reg, position));
    }

    fn jump_unless(&mut self, test: Test, operands: &[Reg], target: Target) {
        let places = self.place_operands(Operation::Test(test), operands);
        self.code.push(Placed::JumpUnless(test, places, target));
        self.release_dead(operands);
    }

    fn begin(&mut self) {
        self.open.push(Construct {
            start: self.position,
            holdings: self.holdings.clone(),
            edge: 0,
            at_exit: None,
        });
    }

    /// The moves on an edge that gives each phi its source on `side`.
    fn edge(&mut self, from: &Holdings, to: &Holdings, phis: &[Phi], side: usize) -> Vec<Move> {
        let results: FxHashMap<Reg, Reg> = phis.iter().map(|phi| (phi.result, phi.sources[side])).collect();
        let held = CLASSES.into_iter().flat_map(|class| to.iter(class)).map(|(_, reg)| reg);
        let passing = held.filter(|reg| !results.contains_key(reg)).map(|reg| (reg, reg));
        let mut moves = Vec::new();
        for (destination, source) in passing.chain(phis.iter().map(|phi| (phi.result, phi.sources[side]))) {
            let class = self.machine.class(destination);
            let mut place = |holdings: &Holdings, reg| match holdings.find(class, reg) {
                Some(number) => Place::Register(class, number),
                None => self.home(reg),
            };
            let step = Move { class, to: place(to, destination), from: place(from, source) };
            moves.extend((self.machine.home(source) != Home::Undefined).then_some(step));
        }
        in_sequence(moves)
    }

    fn arrive(&mut self, label: Target, holdings: Holdings, phis: &[Phi]) {
        self.holdings = holdings;
        self.code.push(Placed::Label(label));
        self.save(&phis.iter().map(|phi| phi.result).collect::<Vec<_>>());
    }

    pub(super) fn open_if(&mut self, test: Test, operands: &[Reg]) {
        self.jump_unless(test, operands, self.position);
        self.begin();
    }

    pub(super) fn switch_arms(&mut self) {
        let Some(construct) = self.open.last_mut() else { return };
        std::mem::swap(&mut construct.holdings, &mut self.holdings);
        construct.edge = self.code.len();
        self.code.extend([Placed::Edge(Vec::new(), None), Placed::Label(construct.start)]);
        // What the first arm's edge passes on is dead here.
        self.forget_dead();
    }

    pub(super) fn close_if(&mut self, phis: &[Phi]) {
        let Some(Construct { holdings: then, edge, .. }) = self.open.pop() else { return };
        let otherwise = self.holdings.clone();
        let mut joined = then.clone();
        joined.retain(|class, reg| {
            self.liveness.is_live_after(reg, self.position) && otherwise.find(class, reg).is_some()
        });
        let registers = |phi: &Phi| {
            let class = self.machine.class(phi.result);
            [then.find(class, phi.sources[0]), otherwise.find(class, phi.sources[1])].into_iter().flatten()
        };
        // Phis that can stay where they are choose first.
        for may_move in [false, true] {
            for phi in phis.iter().filter(|phi| registers(phi).next().is_some()) {
                let class = self.machine.class(phi.result);
                let chosen =
                    joined.choose(class, registers(phi)).filter(|_| joined.find(class, phi.result).is_none());
                if let Some(number) =
                    chosen.filter(|&number| may_move || registers(phi).any(|own| own == number))
                {
                    joined.put(class, number, phi.result);
                }
            }
        }
        let (from_then, from_otherwise) =
            (self.edge(&then, &joined, phis, 0), self.edge(&otherwise, &joined, phis, 1));
        let falls_through = self.code.len() == edge + 2 && from_otherwise.is_empty();
        self.code[edge] = Placed::Edge(from_then, (!falls_through).then_some(self.position));
        self.code.push(Placed::Edge(from_otherwise, None));
        self.arrive(self.position, joined, phis);
    }

    /// The most registers of a class that the loop's own values need at once, other than those that it carries.
    /// A result that takes the place of one of `carried`, such as a sum with one more term, needs none of its own.
    fn pressure(&self, body: &[Item], class: Class, mut carried: Vec<Reg>) -> u32 {
        let (mut ends, mut most) = (Vec::new(), 0);
        for (item, position) in body.iter().zip(self.position + 1..) {
            let keeps_operands =
                matches!(item, Item::Instruction(Instruction { operation: Operation::Access(_), .. }));
            ends.retain(|&end| end > position || keeps_operands && end == position);
            let is_replaced =
                |reg: &&mut Reg| item.operands().contains(reg) && self.liveness.lives[**reg].end == position;
            if let Item::Instruction(Instruction { operation: Operation::Fma(_), results, .. }) = item
                && let Some(replaced) = carried.iter_mut().find(is_replaced)
            {
                *replaced = results[0];
                continue;
            }
            let lives = item
                .results()
                .filter(|&reg| self.machine.class(reg) == class)
                .map(|reg| &self.liveness.lives[reg]);
            ends.extend(lives.filter(|life| !life.shares_slot).map(|life| life.end));
            most = most.max(ends.len() as u32);
        }
        most
    }

    /// The values that are best in registers at the top of the loop: its phis, and then those from outside that it
    /// uses most.
    fn residents(&self, phis: &[Phi], body: &[Item]) -> Vec<Reg> {
        let (mut uses, mut depth) = (FxHashMap::<Reg, u32>::default(), 0);
        for item in body {
            depth += i32::from(matches!(item, Item::Loop(_))) - i32::from(matches!(item, Item::EndLoop));
            let is_from_outside = |reg: &&Reg| {
                self.liveness.lives[**reg].start < self.position
                    && !matches!(self.machine.home(**reg), Home::Immediate(_))
            };
            for &reg in item.operands().iter().filter(|_| depth == 0).filter(is_from_outside) {
                *uses.entry(reg).or_default() += 1;
            }
        }
        let mut invariants: Vec<Reg> = uses.keys().copied().collect();
        invariants.sort_unstable_by_key(|reg| (std::cmp::Reverse(uses[reg]), *reg));
        phis.iter().map(|phi| phi.result).chain(invariants).collect()
    }

    fn holdings_at_top(&self, phis: &[Phi]) -> Holdings {
        let mut top = Holdings::empty(self.machine.isa);
        let end = self.liveness.ends[self.position as usize];
        let body = &self.machine.items[self.position as usize + 1..end as usize];
        if body.len() > MAX_RESIDENT_LOOP || body.iter().any(|item| matches!(item, Item::Barrier)) {
            return top;
        }
        let residents = self.residents(phis, body);
        for class in CLASSES {
            let free = top.free(class).count_ones();
            let carried: Vec<Reg> =
                phis.iter().map(|phi| phi.result).filter(|&reg| self.machine.class(reg) == class).collect();
            let count = carried.len() as u32;
            let all_fit = count + self.pressure(body, class, carried) <= free;
            // One more is for operands that must be loaded.
            let room = free.saturating_sub(self.pressure(body, class, Vec::new()) + 1).max(if all_fit {
                count
            } else {
                0
            });
            let passing = self.holdings.iter(class).map(|(_, reg)| reg);
            let passing =
                passing.filter(|reg| self.liveness.is_live_after(*reg, end) && !residents.contains(reg));
            let wanted =
                residents.iter().copied().filter(|&reg| self.machine.class(reg) == class).chain(passing);
            let mut chosen: Vec<Reg> = wanted.take(room as usize).collect();
            // Those that are in registers keep them.
            chosen.sort_by_key(|&reg| self.register_of(reg).is_none());
            for reg in chosen {
                let source = phis.iter().find(|phi| phi.result == reg).map_or(reg, |phi| phi.sources[0]);
                let unused = ones(self.holdings.free(class).into()).map(|number| number as u8);
                let number = top.choose(class, self.register_of(source).into_iter().chain(unused));
                number.into_iter().for_each(|number| top.put(class, number, reg));
            }
        }
        top
    }

    pub(super) fn open_loop(&mut self, phis: &[Phi]) {
        let top = self.holdings_at_top(phis);
        for phi in phis {
            self.phi_registers[phi.result] = top.find(self.machine.class(phi.result), phi.result);
        }
        let moves = self.edge(&self.holdings.clone(), &top, phis, 0);
        self.code.push(Placed::Edge(moves, None));
        self.arrive(self.position, top, phis);
        self.begin();
    }

    pub(super) fn break_unless(&mut self, test: Test, operands: &[Reg]) {
        let Some(start) = self.open.last().map(|construct| construct.start) else { return };
        self.jump_unless(test, operands, self.liveness.ends[start as usize]);
        self.open
            .last_mut()
            .into_iter()
            .for_each(|construct| construct.at_exit = Some(self.holdings.clone()));
    }

    pub(super) fn close_loop(&mut self) {
        let Some(Construct { start, holdings: top, at_exit: Some(at_exit), .. }) = self.open.pop() else {
            return;
        };
        let bottom = std::mem::replace(&mut self.holdings, at_exit);
        let moves = self.edge(&bottom, &top, self.machine.items[start as usize].phis(), 1);
        self.code.extend([Placed::Edge(moves, None), Placed::Repeat(start), Placed::Label(self.position)]);
        self.forget_dead();
    }
}
