//! Finds where lanes of one warp pass data through memory with no barrier, and puts a
//! [`Op::WarpSync`] there.
//!
//! Guest hardware keeps a converged warp's accesses in order, so compilers leave out the barrier of
//! a one-warp group or a subgroup. What remains of it is a fence on its own, or nothing at all.

use anywarp_ir::analysis::{Cfg, Footprints};
use anywarp_ir::*;
use rustc_hash::FxHashSet;

/// A shared memory access since the last barrier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Touch {
    address: Value,
    bytes: u32,
    kind: Kind,
    /// Made on an earlier trip of a loop, when `address` may have been another number.
    is_stale: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Read,
    Write,
    Atomic,
}

/// Past this many accesses between barriers, any further one counts as conflicting with them.
const MAX_TOUCHES: usize = 256;

#[derive(Clone, Default)]
struct Touches {
    list: Vec<Touch>,
    /// The kinds of access that did not fit.
    lost: [bool; 3],
}

impl Touches {
    fn add(&mut self, touch: Touch) -> bool {
        if self.list.len() == MAX_TOUCHES {
            return !std::mem::replace(&mut self.lost[touch.kind as usize], true);
        }
        let is_new = !self.list.contains(&touch);
        self.list.extend(is_new.then_some(touch));
        is_new
    }
}

pub fn order_exchanges(function: &mut Function) {
    let cfg = Cfg::new(function);
    cfg.order.iter().for_each(|&block| resolve_fences(function, block));
    let incoming = touches_on_entry(function, &cfg);
    let written = function
        .instructions()
        .filter(|inst| inst.op.writes(Space::Shared))
        .map(|inst| inst.operands[0])
        .collect();
    let mut judge = Judge { function, footprints: Footprints::new(function), written, is_strict: false };
    let finds_exchange =
        cfg.order.iter().any(|&block| !judge.sync_points(block, &incoming[block]).is_empty());
    if !finds_exchange && !function.instructions().any(|inst| matches!(inst.op, Op::WarpSync(_))) {
        return;
    }
    judge.is_strict = true;
    let points: Vec<Vec<usize>> =
        cfg.order.iter().map(|&block| judge.sync_points(block, &incoming[block])).collect();
    for (&block, points) in cfg.order.iter().zip(points) {
        for index in points.into_iter().rev() {
            let origin =
                function.blocks[block].insts.get(index).and_then(|&inst| function.insts[inst].origin);
            let sync = function.new_inst(Op::WarpSync(Ordered::Shared), Values::new(), None, origin);
            function.blocks[block].insts.insert(index, sync);
        }
    }
}

/// A fence is redundant after an equal one, and a workgroup fence next to a barrier. A fence on its own also syncs the warp.
fn resolve_fences(function: &mut Function, block: Block) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let shares_memory = |&inst: &Inst| {
        let op = function.insts[inst].op;
        matches!(op.space(), Some(Space::Global | Space::Shared)) || op.image_access().is_some()
    };
    let runs: Vec<&[Inst]> = insts.split_inclusive(shares_memory).collect();
    for run in runs {
        let has_barrier = run.iter().any(|&inst| matches!(function.insts[inst].op, Op::Barrier(_)));
        let mut previous = None;
        for &id in run {
            let Instruction { op, guard, origin, .. } = function.insts[id];
            if op.has_side_effect()
                && previous.replace((op, guard)) == Some((op, guard))
                && matches!(op, Op::Fence(_) | Op::SoloFence(_))
            {
                continue;
            }
            if let Op::Fence(scope) = op {
                if !has_barrier {
                    let sync = function.new_inst(Op::WarpSync(Ordered::All), Values::new(), guard, origin);
                    function.blocks[block].insts.push(sync);
                }
                let is_covered = has_barrier || function.threads() <= function.warp_width;
                if scope == Scope::Warp || scope == Scope::Workgroup && is_covered {
                    continue;
                }
            }
            if let Op::SoloFence(scope) = op {
                function.insts[id].op = Op::Fence(scope);
            }
            function.blocks[block].insts.push(id);
        }
    }
}

fn touch(function: &Function, inst: &Instruction) -> Option<Touch> {
    let (kind, size) = match inst.op {
        op if op.space() != Some(Space::Shared) => return None,
        Op::Load(access) => (Kind::Read, access.size),
        Op::Store(access) => (Kind::Write, access.size),
        _ => (Kind::Atomic, Size::of(function.type_of(inst.operands[1]))),
    };
    Some(Touch { address: inst.operands[0], bytes: size.bytes(), kind, is_stale: false })
}

fn synchronises(inst: &Instruction) -> bool {
    inst.op.effect() == Effect::Sync && inst.guard.is_none()
}

fn touches_on_entry(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Touches> {
    let (mut block_position, mut value_position) =
        (SecondaryMap::<Block, usize>::new(), SecondaryMap::<Value, usize>::new());
    for (position, &block) in cfg.order.iter().enumerate() {
        block_position[block] = position;
        function.definitions(block).for_each(|value| value_position[value] = position);
    }
    let mut incoming = SecondaryMap::<Block, Touches>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            let mut touches = incoming[block].clone();
            for inst in function.block_instructions(block) {
                if synchronises(inst) {
                    touches = Touches::default();
                } else if let Some(touch) = touch(function, inst) {
                    touches.add(touch);
                }
            }
            for next in function.successors(block) {
                let goes_back = block_position[next] <= block_position[block];
                for &touch in &touches.list {
                    let is_redefined = goes_back && value_position[touch.address] >= block_position[next];
                    changed |=
                        incoming[next].add(Touch { is_stale: touch.is_stale || is_redefined, ..touch });
                }
                for (lost, now_lost) in incoming[next].lost.iter_mut().zip(touches.lost) {
                    changed |= now_lost && !std::mem::replace(lost, true);
                }
            }
        }
    }
    incoming
}

struct Judge<'f> {
    function: &'f Function,
    footprints: Footprints<'f>,
    /// The addresses that some instruction writes.
    written: FxHashSet<Value>,
    /// Whether the kernel is known to rely on order within a warp. If it is not, two lanes that write
    /// one address are taken to race, and so a lane to own an address that it writes.
    is_strict: bool,
}

impl Judge<'_> {
    /// The indices of the instructions that need a sync before them.
    fn sync_points(&self, block: Block, incoming: &Touches) -> Vec<usize> {
        let (mut touches, mut points) = (incoming.clone(), Vec::new());
        for (index, inst) in self.function.block_instructions(block).enumerate() {
            if synchronises(inst) {
                touches = Touches::default();
            } else if let Some(now) = touch(self.function, inst) {
                let mut lost = [Kind::Read, Kind::Write, Kind::Atomic]
                    .into_iter()
                    .filter(|&kind| touches.lost[kind as usize]);
                if lost.any(|kind| self.kinds_conflict(kind, now.kind))
                    || touches.list.iter().any(|earlier| self.conflict(earlier, &now))
                {
                    points.push(index);
                    touches = Touches::default();
                }
                touches.add(now);
            }
        }
        // A sync inside an arm leaves out the lanes that did not enter it.
        let data = &self.function.blocks[block];
        if self.is_strict && data.terminator.condition().is_some() && !touches.list.is_empty() {
            points.push(data.insts.len());
        }
        points
    }

    fn kinds_conflict(&self, earlier: Kind, now: Kind) -> bool {
        match (earlier, now) {
            (Kind::Read, Kind::Read) => false,
            (Kind::Write, Kind::Write) | (Kind::Atomic, Kind::Atomic) => self.is_strict,
            _ => true,
        }
    }

    fn conflict(&self, earlier: &Touch, now: &Touch) -> bool {
        let is_same_place = !earlier.is_stale && (earlier.address, earlier.bytes) == (now.address, now.bytes);
        let is_owned =
            !self.is_strict && earlier.kind == Kind::Read && self.written.contains(&earlier.address);
        self.kinds_conflict(earlier.kind, now.kind)
            && overlap(&self.extent(earlier), &self.extent(now))
            && !is_owned
            && !(is_same_place && self.differs_by_lane(now.address))
            && !(self.is_strict
                && self.footprints.are_apart([earlier, now].map(|touch| (touch.address, touch.bytes))))
    }

    /// The bytes that an access may reach.
    fn extent(&self, touch: &Touch) -> std::ops::Range<u64> {
        let (base, offset) = self.function.base_and_offset(touch.address);
        let known = self.function.values[base].known;
        let end = known.possible + offset + u64::from(touch.bytes);
        if end > u32::MAX.into() { 0..u64::MAX } else { known.certain + offset..end }
    }

    /// Whether no two lanes of a warp have the same `address`.
    fn differs_by_lane(&self, mut address: Value) -> bool {
        let function = self.function;
        let mut lost_bits = 0;
        loop {
            let Some(inst) = function.producer(address) else { return false };
            lost_bits +=
                match (inst.op, inst.operands.get(1).and_then(|&operand| function.as_constant(operand))) {
                    (Op::Add | Op::Xor, Some(_)) => 0,
                    (Op::Shl, Some(count)) => count % 32,
                    (Op::Mul, Some(factor)) => factor.trailing_zeros().into(),
                    (op, _) => {
                        let spans_warp = function.workgroup.is_some_and(|[x, ..]| x >= function.warp_width);
                        let is_distinct = op == Op::LocalIndex || op == Op::LocalId(Axis::X) && spans_warp;
                        return is_distinct && lost_bits + u64::from(MAX_THREADS.ilog2()) <= 32;
                    }
                };
            address = inst.operands[0];
        }
    }
}
