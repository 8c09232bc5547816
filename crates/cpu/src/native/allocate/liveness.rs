//! Where each virtual register is needed, by positions in the list of items.
//!
//! A register is taken to be live from its definition to its last use, and to the end of any loop that uses it
//! without defining it.

use crate::native::machine::{Item, Machine, Reg};
use anywarp_ir::SecondaryMap;
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub struct Life {
    pub start: u32,
    pub end: u32,
    /// In order.
    pub uses: SmallVec<[u32; 4]>,
    /// The loop's phi that it becomes on the next trip.
    pub becomes: Option<Reg>,
    /// Whether it is spilled to that phi's slot, which it can be once the phi is dead. The back edge then has
    /// nothing to move.
    pub shares_slot: bool,
}

pub struct Liveness {
    pub lives: SecondaryMap<Reg, Life>,
    /// For an `Else` or a `Loop`, the position of the end of its construct.
    pub ends: Vec<u32>,
}

fn construct_ends(items: &[Item]) -> Vec<u32> {
    let (mut ends, mut open) = (vec![0; items.len()], Vec::new());
    for (position, item) in items.iter().enumerate() {
        match item {
            Item::Else | Item::Loop(_) => open.push(position),
            Item::EndIf(_) | Item::EndLoop => {
                open.pop().into_iter().for_each(|start| ends[start] = position as u32)
            }
            _ => {}
        }
    }
    ends
}

impl Liveness {
    pub fn new(machine: &Machine) -> Self {
        let items = &machine.items;
        let mut liveness = Liveness { lives: SecondaryMap::new(), ends: construct_ends(items) };
        let mut loops: Vec<u32> = Vec::new();
        for (item, position) in items.iter().zip(0u32..) {
            let (joining, side) = match item {
                Item::Else => (liveness.ends[position as usize], 0),
                Item::Loop(_) => (position, 0),
                Item::EndLoop => (loops.last().copied().unwrap_or(position), 1),
                _ => (position, 1),
            };
            let sources = items[joining as usize].phis().iter().map(|phi| phi.sources[side]);
            item.operands()
                .iter()
                .copied()
                .chain(sources)
                .for_each(|reg| liveness.add_use(reg, position, &loops));
            for result in item.results() {
                liveness.lives[result] = Life { start: position, end: position, ..Life::default() };
            }
            match item {
                Item::Loop(_) => loops.push(position),
                Item::EndLoop => drop(loops.pop()),
                _ => {}
            }
        }
        for (item, position) in items.iter().zip(0u32..).filter(|(item, _)| matches!(item, Item::Loop(_))) {
            for phi in item.phis() {
                let last_use = liveness.lives[phi.result].end;
                let next = &mut liveness.lives[phi.sources[1]];
                if next.start > position && next.becomes.is_none() {
                    (next.becomes, next.shares_slot) = (Some(phi.result), last_use <= next.start);
                }
            }
        }
        liveness
    }

    /// `loops` has the positions of those around the use, the outermost first.
    fn add_use(&mut self, reg: Reg, position: u32, loops: &[u32]) {
        let life = &mut self.lives[reg];
        let outermost = loops.get(loops.partition_point(|&start| start <= life.start));
        life.end = life.end.max(outermost.map_or(position, |&start| self.ends[start as usize]));
        life.uses.push(position);
    }

    pub fn is_live_after(&self, reg: Reg, position: u32) -> bool {
        self.lives[reg].end > position
    }

    pub fn next_use(&self, reg: Reg, position: u32) -> u32 {
        let life = &self.lives[reg];
        life.uses.get(life.uses.partition_point(|&used| used <= position)).copied().unwrap_or(life.end)
    }

    /// The register whose slot `reg` is spilled to.
    pub fn slot_owner(&self, reg: Reg) -> Reg {
        let life = &self.lives[reg];
        life.becomes.filter(|_| life.shares_slot).unwrap_or(reg)
    }
}
