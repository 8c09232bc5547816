//! Finds loads of neighbouring words, such as the members of a structure. Gathering four words for each lane costs
//! about as much as gathering one.

use anywarp_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Two or four loads, in the order of their addresses.
pub type Members = SmallVec<[Inst; 4]>;

/// For the first in program order of some such loads, all of them.
#[derive(Default)]
pub struct Neighbours(FxHashMap<Inst, Members>);

/// The loads that have all but their offset in common, each with that and its place in the block.
type Candidates = FxHashMap<(Op, Value, Option<Value>, bool), Vec<(u64, usize)>>;

impl Neighbours {
    pub fn new(function: &Function, insts: &[Inst], guards: &SecondaryMap<Inst, Option<Value>>) -> Self {
        let (mut neighbours, mut candidates) = (Neighbours::default(), Candidates::default());
        for (place, &id) in insts.iter().enumerate() {
            let inst = &function.insts[id];
            match inst.op {
                Op::Load(Access { order: Order::Coherent, .. }) => neighbours.add(insts, &mut candidates),
                Op::Load(Access { space: Space::Global | Space::Shared, size: Size::B4, .. }) => {
                    let (base, offset) = function.base_and_offset(inst.operands[0]);
                    let key = (inst.op, base, guards[id], inst.origin.is_some());
                    candidates.entry(key).or_default().push((offset, place));
                }
                op if op.has_side_effect() => neighbours.add(insts, &mut candidates),
                _ => {}
            }
        }
        neighbours.add(insts, &mut candidates);
        neighbours
    }

    fn add(&mut self, insts: &[Inst], candidates: &mut Candidates) {
        for (_, mut loads) in candidates.drain() {
            loads.sort_unstable();
            let mut rest = &loads[..];
            while let Some(&(first, _)) = rest.first() {
                let follows =
                    |&(index, &(offset, _)): &(usize, &(u64, usize))| offset - first == 4 * index as u64;
                let adjacent = rest.iter().take(4).enumerate().take_while(follows).count();
                let (members, later) = rest.split_at(1 << adjacent.ilog2());
                if let Some(leader) =
                    members.iter().map(|&(_, place)| place).min().filter(|_| members.len() > 1)
                {
                    self.0.insert(insts[leader], members.iter().map(|&(_, place)| insts[place]).collect());
                }
                rest = later;
            }
        }
    }

    pub fn led_by(&self, load: Inst) -> Option<&Members> {
        self.0.get(&load)
    }
}
