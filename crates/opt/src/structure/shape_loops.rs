//! Gives the function one exit, and each loop one header, one edge back and one edge out.
//! Blocks have no parameters here.

use anywarp_ir::analysis::{Cfg, Dominators, Loops};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

pub struct Shape {
    /// Runs on each trip, and has the only edge out.
    pub test: Block,
    /// Which of the test's edges stays in the loop.
    pub stay: usize,
    /// Has the only edge back.
    pub latch: Block,
}

/// An edge, as its source and its index there.
type Slot = (Block, usize);

/// Gives each loop's shape by its header.
pub fn shape_loops(function: &mut Function) -> Result<FxHashMap<Block, Shape>> {
    let exit = function.new_block();
    for block in Cfg::reachable(function) {
        if matches!(function.blocks[block].terminator, Terminator::Exit) {
            function.blocks[block].terminator = Terminator::Jump(exit.into());
        }
    }
    let mut cfg = Cfg::new(function);
    let mut loops = Loops::new(function, &cfg)?;
    if loops.loops.iter().any(|found| found.headers.len() > 1) {
        for headers in loops.loops.iter().map(|found| &found.headers).filter(|headers| headers.len() > 1) {
            let into = |header| {
                cfg.distinct_predecessors(header)
                    .flat_map(|from| slots(function, from, move |to| to == header))
                    .collect::<Vec<_>>()
            };
            let edges: Vec<Slot> = headers.iter().copied().flat_map(into).collect();
            funnel(function, &edges);
        }
        cfg = Cfg::new(function);
        loops = Loops::new(function, &cfg)?;
    }

    let dominators = Dominators::new(&cfg);
    let mut shapes = FxHashMap::default();
    // Outer loops first: the blocks that they add lie outside the inner ones, as `loops` says of them.
    for (index, found) in loops.loops.iter().enumerate() {
        let header = found.headers[0];
        let edges_where = |wanted: &dyn Fn(Block) -> bool| -> Vec<Slot> {
            loops.blocks(index).iter().flat_map(|&from| slots(function, from, wanted)).collect()
        };
        let (back, out) = (edges_where(&|to| to == header), edges_where(&|to| !loops.contains(index, to)));
        let latch = function.new_block();
        function.blocks[latch].terminator = Terminator::Jump(header.into());
        back.iter().for_each(|&slot| *target(function, slot) = latch);
        let runs_each_trip = |block| {
            loops.innermost[block] == Some(index)
                && back.iter().all(|&(from, _)| dominators.dominates(block, from))
        };
        let (test, stay) = match out[..] {
            [(test, side)] if runs_each_trip(test) => (test, 1 - side),
            [] => {
                let test = function.new_block();
                let b = Builder::new(function, test);
                b.branch(b.boolean(true), latch, exit);
                back.iter().for_each(|&slot| *target(function, slot) = test);
                (test, 0)
            }
            _ => (funnel(function, &[back, out].concat()), 0),
        };
        shapes.insert(header, Shape { test, stay, latch });
    }
    Ok(shapes)
}

fn slots(function: &Function, from: Block, wanted: impl Fn(Block) -> bool) -> impl Iterator<Item = Slot> {
    function
        .successors(from)
        .enumerate()
        .filter(move |&(_, to)| wanted(to))
        .map(move |(side, _)| (from, side))
}

fn target(function: &mut Function, (from, side): Slot) -> &mut Block {
    &mut function.blocks[from].terminator.edges_mut()[side].target
}

/// Leads edges with two or more targets through one new block, whose first edge goes to the first one's target.
fn funnel(function: &mut Function, edges: &[Slot]) -> Block {
    let mut targets: Vec<Block> = Vec::new();
    let mut numbers = FxHashMap::default();
    for &slot in edges {
        let to = *target(function, slot);
        numbers.entry(to).or_insert_with(|| {
            targets.push(to);
            targets.len() as u32 - 1
        });
    }
    let choice = function.variables.push(if targets.len() == 2 { Type::Bool } else { Type::I32 });
    let meeting = dispatch(function, choice, &targets);
    for &slot in edges {
        let own_block = function.new_block();
        let number = numbers[&std::mem::replace(target(function, slot), own_block)];
        let b = Builder::new(function, own_block);
        if targets.len() == 2 {
            b.set(choice, number == 0)
        } else {
            b.set(choice, number)
        }
        b.jump(meeting);
    }
    meeting
}

/// Builds a block that goes on to `targets[choice]`. A boolean choice is true for the first.
pub fn dispatch(function: &mut Function, choice: Variable, targets: &[Block]) -> Block {
    let b = Builder::new(function, function.entry);
    let mut rest = targets[targets.len() - 1];
    for (number, &target) in targets.iter().enumerate().rev().skip(1) {
        b.switch_to(b.new_block());
        let chosen = b.get(choice);
        b.branch(
            if b.type_of(chosen) == Type::Bool { chosen } else { b.eq(chosen, number as u32) },
            target,
            rest,
        );
        rest = b.block();
    }
    rest
}
