//! Into and out of SSA form.
//!
//! A pass that rewires control flow turns parameters into variables, moves edges freely, and then
//! calls [`demote_stranded`] and [`promote_variables`].

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use smallvec::SmallVec;
use std::collections::BinaryHeap;

/// Replaces all variables by values and block parameters (Cytron et al., pruned).
pub fn promote_variables(function: &mut Function) {
    if function.variables.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let merged = place_params(function, &cfg, &dominators);

    let mut current = SecondaryMap::<Variable, Option<Value>>::new();
    // What to restore on leaving each block's subtree.
    let mut undo: Vec<(Block, Variable, Option<Value>)> = Vec::new();
    for &block in &dominators.preorder {
        while let Some((_, variable, old)) = undo.pop_if(|(owner, ..)| !dominators.dominates(*owner, block)) {
            current[variable] = old;
        }
        for &(variable, param) in &merged[block] {
            undo.push((block, variable, current[variable].replace(param)));
        }
        let read = |function: &mut Function, value: Option<Value>, variable| {
            value.unwrap_or_else(|| function.unspecified(function.variables[variable]))
        };
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&mut inst| {
            match function.insts[inst].op {
                Op::Get(variable) => {
                    let value = read(function, current[variable], variable);
                    function.replace(function.insts[inst].results[0], value);
                }
                Op::Set(variable) => {
                    undo.push((block, variable, current[variable].replace(function.insts[inst].operands[0])))
                }
                _ => return true,
            }
            false
        });
        function.blocks[block].insts = insts;
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            edge.args.extend(
                merged[edge.target].iter().map(|&(variable, _)| read(function, current[variable], variable)),
            );
        }
        function.blocks[block].terminator = terminator;
    }
    function.variables.clear();
    function.resolve_aliases();
}

/// Gives each join a parameter for each variable that is live there, and may differ between its predecessors.
fn place_params(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
) -> SecondaryMap<Block, Vec<(Variable, Value)>> {
    let mut set_in = SecondaryMap::<Variable, SmallVec<[Block; 2]>>::new();
    // The blocks that read each variable before they set it.
    let mut read_in = SecondaryMap::<Variable, SmallVec<[Block; 2]>>::new();
    for &block in &cfg.order {
        for inst in function.block_instructions(block) {
            match inst.op {
                Op::Get(variable) | Op::Set(variable) if set_in[variable].last() == Some(&block) => {}
                Op::Get(variable) if read_in[variable].last() != Some(&block) => {
                    read_in[variable].push(block)
                }
                Op::Set(variable) => set_in[variable].push(block),
                _ => {}
            }
        }
    }
    let frontiers = dominators.frontiers(cfg);
    let mut merged = SecondaryMap::<Block, Vec<(Variable, Value)>>::new();
    let mut liveness = Liveness::new(cfg);
    let crossing: Vec<Variable> =
        function.variables.keys().filter(|&variable| !read_in[variable].is_empty()).collect();
    for batch in crossing.chunks(u64::BITS as usize) {
        liveness.solve(batch.iter().map(|&variable| (&read_in[variable][..], &set_in[variable][..])));
        for (bit, &variable) in batch.iter().enumerate() {
            while let Some(block) = set_in[variable].pop() {
                for &join in frontiers[block].iter().filter(|&&join| liveness.live_in[join] >> bit & 1 == 1) {
                    if merged[join].last().is_none_or(|(last, _)| *last != variable) {
                        merged[join].push((variable, function.add_param(join, function.variables[variable])));
                        set_in[variable].push(join);
                    }
                }
            }
        }
    }
    merged
}

/// Where each of up to 64 variables is live, as a bit for each. Only the blocks where one is live are visited.
struct Liveness<'a> {
    cfg: &'a Cfg,
    /// In [`Cfg::order`].
    positions: SecondaryMap<Block, u32>,
    live_in: SecondaryMap<Block, u64>,
    set: SecondaryMap<Block, u64>,
    /// The blocks that have a bit in either.
    touched: Vec<Block>,
}

impl<'a> Liveness<'a> {
    fn new(cfg: &'a Cfg) -> Self {
        let mut positions = SecondaryMap::new();
        cfg.order.iter().zip(0..).for_each(|(&block, position)| positions[block] = position);
        Liveness {
            cfg,
            positions,
            live_in: SecondaryMap::new(),
            set: SecondaryMap::new(),
            touched: Vec::new(),
        }
    }

    /// Each variable comes as the blocks that read it before they set it, and those that set it.
    fn solve<'b>(&mut self, variables: impl Iterator<Item = (&'b [Block], &'b [Block])>) {
        for block in self.touched.drain(..) {
            self.live_in[block] = 0;
            self.set[block] = 0;
        }
        // The latest block goes first, so that most are visited once.
        let mut pending = BinaryHeap::new();
        for (bit, (readers, setters)) in variables.enumerate() {
            readers.iter().for_each(|&block| self.live_in[block] |= 1 << bit);
            setters.iter().for_each(|&block| self.set[block] |= 1 << bit);
            self.touched.extend(readers.iter().chain(setters));
            pending.extend(readers.iter().map(|&block| self.positions[block]));
        }
        while let Some(position) = pending.pop() {
            let block = self.cfg.order[position as usize];
            for &from in &self.cfg.predecessors[block] {
                let gained = self.live_in[block] & !self.set[from] & !self.live_in[from];
                if gained != 0 {
                    self.live_in[from] |= gained;
                    self.touched.push(from);
                    pending.push(self.positions[from]);
                }
            }
        }
    }
}

/// Turns every block parameter into a variable that is set on the way in.
pub fn demote_params(function: &mut Function) {
    let blocks = Cfg::reachable(function);
    let mut homes = SecondaryMap::<Value, Option<Variable>>::new();
    for &block in &blocks {
        for param in function.blocks[block].params.clone() {
            homes[param] = Some(function.variables.push(function.type_of(param)));
        }
    }
    for &block in &blocks {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let is_branch = terminator.condition().is_some();
        for edge in terminator.edges_mut().iter_mut().filter(|edge| !edge.args.is_empty()) {
            let params = function.blocks[edge.target].params.clone();
            let b = Builder::new(function, block);
            if is_branch {
                b.switch_to(b.new_block());
                b.jump(std::mem::replace(&mut edge.target, b.block()));
            }
            // All arguments are read before any parameter changes.
            let args: Vec<Value> =
                edge.args.drain(..).map(|arg| homes[arg].map_or(arg, |variable| b.get(variable))).collect();
            params
                .into_iter()
                .filter_map(|param| homes[param])
                .zip(args)
                .for_each(|(variable, arg)| b.set(variable, arg));
        }
        function.blocks[block].terminator = terminator;
    }
    for block in blocks {
        function.blocks[block].params.clear();
        load_on_entry(function, block, |value| homes[value]);
    }
}

/// Routes through a variable each result that no longer dominates its uses.
pub fn demote_stranded(function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut defined_in = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &cfg.order {
        function.definitions(block).for_each(|value| defined_in[value] = Some(block));
    }
    let is_stranded =
        |value: Value, block| defined_in[value].is_some_and(|home| !dominators.dominates(home, block));
    let mut homes = SecondaryMap::<Value, Option<Variable>>::new();
    for &block in &cfg.order {
        for value in function.uses(block).filter(|&value| is_stranded(value, block)).collect::<Vec<_>>() {
            if let (None, Some(home)) = (homes[value], defined_in[value]) {
                let variable = function.variables.push(function.type_of(value));
                Builder::new(function, home).set(variable, value);
                homes[value] = Some(variable);
            }
        }
    }
    for &block in &cfg.order {
        load_on_entry(function, block, |value| homes[value].filter(|_| is_stranded(value, block)));
    }
}

/// Makes `block` read, as it starts, each value that it uses and that has a variable as its home.
fn load_on_entry(function: &mut Function, block: Block, home: impl Fn(Value) -> Option<Variable>) {
    let mut reads = Vec::new();
    function.map_uses(block, |function, value| {
        let Some(variable) = home(value) else { return value };
        let read = function.new_inst(Op::Get(variable), Values::new(), None, None);
        reads.push(read);
        function.insts[read].results[0]
    });
    function.blocks[block].insts.insert_many(0, reads);
}

/// Resets each variable where its accesses begin, so that it is not carried around outer loops.
///
/// Flags start as false. Any other variable must be set before it is read on each path that can
/// really be taken from there.
pub fn confine_variables(function: &mut Function, flags: &[Variable]) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut starts = SecondaryMap::<Variable, Option<Block>>::new();
    for &block in &cfg.order {
        for inst in function.block_instructions(block) {
            if let Op::Get(variable) | Op::Set(variable) = inst.op {
                // Climbing from the start, which only rises, keeps this linear.
                let mut start = starts[variable].unwrap_or(block);
                while !dominators.dominates(start, block) {
                    start = dominators.parent(start);
                }
                starts[variable] = Some(start);
            }
        }
    }
    for (variable, start) in starts.iter().filter_map(|(variable, start)| Some((variable, (*start)?))) {
        let ty = function.variables[variable];
        let initial = if flags.binary_search(&variable).is_ok() {
            function.constant(ty, 0)
        } else {
            function.unspecified(ty)
        };
        let reset = function.new_inst(Op::Set(variable), Values::from_slice(&[initial]), None, None);
        function.blocks[start].insts.insert(0, reset);
    }
}
