//! Puts back the barriers of a hull shader.
//!
//! A guest runs a patch's invocations in one warp, so its compiler drops them. They can only have
//! stood where all invocations run together, and there they go between accesses that may conflict.

use anywarp_ir::analysis::{Node, Region, Uniformity};
use anywarp_ir::*;
use anywarp_opt::structure;
use rustc_hash::FxHashSet;

/// Outputs since the last barrier, each with whether it was written.
type Touched = FxHashSet<(Port, bool)>;

pub fn order_outputs(function: &mut Function) -> Result<()> {
    if function.stage == Stage::Hull {
        let body = structure(function)?;
        let uniformity = Uniformity::new(function, &body, Scope::Workgroup);
        order_region(function, &uniformity, &body, &mut Touched::default());
    }
    Ok(())
}

fn touch(inst: &Instruction) -> Option<(Port, bool)> {
    match inst.op {
        Op::ReadOutput(port) => Some((port, false)),
        Op::Output(port) => Some((port, true)),
        _ => None,
    }
}

/// Each invocation writes a vertex of its own.
fn conflicts(touched: &Touched, (port, writes): (Port, bool)) -> bool {
    touched.contains(&(port, !writes))
        || writes && !port.varying.is_per_vertex() && touched.contains(&(port, true))
}

fn barrier(function: &mut Function, touched: &mut Touched) -> Inst {
    touched.clear();
    function.new_inst(Op::Barrier(Ordered::Shared), Values::new(), None, None)
}

fn order_block(function: &mut Function, block: Block, touched: &mut Touched) {
    for inst in std::mem::take(&mut function.blocks[block].insts) {
        if let Some(now) = touch(&function.insts[inst]) {
            let wait = conflicts(touched, now).then(|| barrier(function, touched));
            function.blocks[block].insts.extend(wait);
            touched.insert(now);
        }
        function.blocks[block].insts.push(inst);
    }
}

fn order_region(function: &mut Function, uniformity: &Uniformity, region: &Region, touched: &mut Touched) {
    order_block(function, region.first, touched);
    for (before, node, after) in region.constructs() {
        let blocks = node.regions().into_iter().flat_map(Region::blocks);
        let inside: Touched =
            blocks.flat_map(|block| function.block_instructions(block)).filter_map(touch).collect();
        if inside.iter().any(|&now| conflicts(touched, now)) {
            let wait = barrier(function, touched);
            function.blocks[before].insts.push(wait);
        }
        for inner in node.regions().into_iter().filter(|inner| uniformity.is_convergent(inner.first)) {
            let mut earlier = if let Node::Loop { .. } = node { inside.clone() } else { Touched::default() };
            order_region(function, uniformity, inner, &mut earlier);
        }
        touched.extend(inside);
        order_block(function, after, touched);
    }
}
