//! Refuses the kinds of `BSYNC`, pop and `WARPSYNC` at which the IR would not bring the lanes together.
//!
//! The IR joins lanes that reach a block on the same trip of each loop around it. If some path from
//! the `BSSY` or the push goes around such a loop, lanes may arrive on different trips. No compiler is known to
//! emit that.
//!
//! Nor can the IR wake the idle lanes of a quad, as `BMOV.PQUAD` does.

use crate::decode::modifier::WHOLE_QUADS;
use crate::decode::{Instruction, Opcode};
use crate::flow::Routine;
use anywarp_ir::analysis::{Cfg, Loops, Node, Region, Uniformity};
use anywarp_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// `homes` has the block of the instruction at each offset.
pub fn check_loops(function: &Function, routine: &Routine, homes: &BTreeMap<u32, Block>) -> Result<()> {
    let observes_lanes = |inst: &Instruction| {
        use Opcode::*;
        matches!(inst.opcode(), Shfl | Vote | Voteu | Match | Redux | Hmma | Imma | Ldsm | Movm | Call)
    };
    if !routine.instructions.values().any(observes_lanes) {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg)?;
    // Walks back from where lanes set out to meet in `meeting`, as far as the blocks in which they were last together.
    let check = |sync: &Instruction, meeting: Block, were_together: &dyn Fn(Block) -> bool| {
        let home = homes[&sync.offset];
        let (mut pending, mut seen) = (vec![home], BTreeSet::from([home]));
        while let Some(block) = pending.pop() {
            for &from in cfg.predecessors[block].iter().filter(|_| !were_together(block)) {
                if loops.repeated_by(from, block).is_some_and(|index| loops.contains(index, meeting)) {
                    return Err(Error::unsupported(format!(
                        "`{sync}` at {:#x}: lanes can reach it on different trips of a loop that it lies in",
                        sync.offset
                    )));
                }
                pending.extend(seen.insert(from).then_some(from));
            }
        }
        Ok(())
    };
    for (pop, pushes) in &routine.pushes {
        for push in pushes {
            check(&routine.instructions[pop], homes[&routine.targets[push]], &|block| {
                pushes.iter().any(|push| homes[push] == block)
            })?;
        }
    }
    let mut starts = SecondaryMap::<Block, Vec<&Instruction>>::new();
    let with_opcode = |opcode| routine.instructions.values().filter(move |inst| inst.opcode() == opcode);
    with_opcode(Opcode::Bssy).for_each(|start| starts[homes[&start.offset]].push(start));
    for sync in with_opcode(Opcode::Bsync) {
        let home = homes[&sync.offset];
        // A barrier may be moved to another register on the way, but its target still follows the `BSYNC`.
        let opens = |start: &Instruction| {
            start.operands[0] == sync.operands[0] || start.target() == Some(sync.next_offset().into())
        };
        check(sync, home, &|block| {
            starts[block].iter().any(|start| opens(start) && (block != home || start.offset < sync.offset))
        })?;
    }
    Ok(())
}

type Instructions<'r> = BTreeMap<u32, &'r Instruction>;

pub fn check_branches(module: &Module, routines: &[Routine]) -> Result<()> {
    let all = || routines.iter().flat_map(|routine| routine.instructions.values());
    let syncs =
        all().filter(|inst| inst.opcode() == Opcode::Warpsync && module.kernel.stage == Stage::Compute);
    let syncs: Instructions = syncs.map(|inst| (inst.offset, inst)).collect();
    let (mut widened, mut widening) = (Instructions::new(), None);
    for inst in all() {
        if inst.opcode() == Opcode::BmovToActive {
            widening = inst.has(WHOLE_QUADS).then_some(inst);
        }
        widened.extend(widening.map(|widening| (inst.offset, widening)));
    }
    if syncs.len() < 2 && widened.is_empty() {
        return Ok(());
    }
    for function in anywarp_opt::optimize(module.clone())?.all_mut() {
        let body = anywarp_opt::structure(function)?;
        let uniformity = Uniformity::new(function, &body, Scope::Warp);
        check_warp_syncs(function, &body, &uniformity, &syncs)?;
        check_whole_quads(function, &body, &uniformity, &widened)?;
    }
    Ok(())
}

/// Lanes can meet at two different `WARPSYNC`s with one mask, and the IR runs one arm after the other.
fn check_warp_syncs(
    function: &Function,
    body: &Region,
    uniformity: &Uniformity,
    all: &Instructions,
) -> Result<()> {
    let syncs_in = |region: &Region| -> Vec<&Instruction> {
        let insts = region.blocks().into_iter().flat_map(|block| function.block_instructions(block));
        let syncs = insts.filter(|inst| matches!(inst.op, Op::WarpSync(_)));
        syncs.filter_map(|inst| all.get(&inst.origin?).copied()).collect()
    };
    let mut pending = vec![body];
    while let Some(region) = pending.pop() {
        for (before, node, _) in region.constructs() {
            pending.extend(node.regions());
            let splits = function.blocks[before]
                .terminator
                .condition()
                .is_some_and(|condition| !uniformity.is_uniform(condition));
            let (Node::If([then, otherwise]), true) = (node, splits) else { continue };
            let others = syncs_in(otherwise);
            if let Some(sync) = syncs_in(then)
                .into_iter()
                .find(|sync| others.iter().any(|other| other.operands == sync.operands))
            {
                let problem = "lanes may wait for it at another `WARPSYNC`, in the other arm of a branch";
                return Err(Error::unsupported(format!("`{sync}` at {:#x}: {problem}", sync.offset))
                    .with_cause(problem));
            }
        }
    }
    Ok(())
}

/// From a `BMOV.PQUAD` to the next `BMOV` to the active lanes, code reads all lanes of its quad. That is only right
/// where no lane can have branched away. `widened` has that `BMOV` for each such instruction.
fn check_whole_quads(
    function: &Function,
    body: &Region,
    uniformity: &Uniformity,
    widened: &Instructions,
) -> Result<()> {
    let reads_quad =
        |op| op == Op::Shuffle || matches!(op, Op::Texture(access) if access.lookup.needs_derivatives());
    let divergent = body.blocks().into_iter().filter(|&block| !uniformity.is_convergent(block));
    let mut readers =
        divergent.flat_map(|block| function.block_instructions(block)).filter(|inst| reads_quad(inst.op));
    let Some(widening) = readers.find_map(|inst| widened.get(&inst.origin?)) else { return Ok(()) };
    let problem = "it may wake lanes of a quad that have branched away, which Vulkan cannot";
    Err(Error::unsupported(format!("`{widening}` at {:#x}: {problem}", widening.offset)).with_cause(problem))
}
