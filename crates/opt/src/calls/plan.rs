//! The inliner's cost model.
//!
//! Inlining gives the fastest code, since a call hides constants and costs a trip through the dispatcher of `flatten`. It
//! also multiplies code, and a driver's time can grow with the square of that. So all is inlined if the module stays within
//! a budget. Otherwise the functions whose copies would add the most stay calls, until it does.

use super::graph::CallGraph;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::FxHashSet;

/// How much a module may grow by, in the units of [`weight`].
const GROWTH_BUDGET: u64 = 20_000;
/// A function that weighs no more than a call is always inlined.
const CALL_WEIGHT: u64 = 40;
const BLOCK_WEIGHT: u64 = 2;
/// The inliner recurses for each level.
const MAX_INLINE_DEPTH: u32 = 64;

/// What an instruction adds to a driver's work, once it is inlined.
fn weight(function: &Function, inst: &Instruction) -> u64 {
    let has_constant = inst.operands.iter().any(|&operand| function.is_literal(operand));
    match (inst.op, inst.op.space()) {
        // These serve a stack frame, which mostly folds away when its address becomes known.
        (Op::Trap(_), _) | (_, Some(Space::Local)) => 0,
        (Op::Add, _) if has_constant => 0,
        (_, Some(Space::Global | Space::Shared)) => 8,
        _ => 1,
    }
}

/// Whether all calls to it from one function can share a copy: it never returns, and a warp makes calls as a whole, so that
/// no two of them meet.
pub fn is_shared_ending(function: &Function) -> bool {
    let returns = |block: Block| {
        let halts = function.block_instructions(block).any(|inst| inst.op == Op::Halt);
        matches!(function.blocks[block].terminator, Terminator::Return(_)) && !halts
    };
    function.convention.masks_lanes && !Cfg::reachable(function).into_iter().any(returns)
}

#[derive(Clone, Default)]
struct Summary {
    weight: u64,
    /// One for each copy that inlining would make.
    callees: Vec<FunctionId>,
}

impl Summary {
    fn of(function: &Function) -> Self {
        let mut summary =
            Summary { weight: BLOCK_WEIGHT * Cfg::reachable(function).len() as u64, callees: Vec::new() };
        for inst in function.instructions() {
            summary.weight += weight(function, inst);
            if let Op::Call(id) = inst.op {
                summary.callees.push(id);
            }
        }
        summary
    }
}

#[derive(Default)]
struct Plan {
    is_inlined: SecondaryMap<FunctionId, bool>,
    /// Of each function with all that is inlined into it.
    weights: SecondaryMap<FunctionId, u64>,
    depths: SecondaryMap<FunctionId, u32>,
    total_weight: u64,
}

impl Plan {
    fn weight_of(&self, summary: &Summary) -> u64 {
        let of_call = |&id: &FunctionId| if self.is_inlined[id] { self.weights[id] } else { CALL_WEIGHT };
        summary.callees.iter().map(of_call).fold(summary.weight, u64::saturating_add)
    }
}

struct Planner<'m> {
    module: &'m Module,
    graph: CallGraph,
    kernel: Summary,
    summaries: PrimaryMap<FunctionId, Summary>,
    /// How many copies inlining would leave of each function, if its callers had one each.
    copies: SecondaryMap<FunctionId, u64>,
}

impl Planner<'_> {
    /// Inlines each function whose further copies weigh at most `threshold`.
    fn plan(&self, threshold: u64) -> Plan {
        let mut plan = Plan::default();
        for &id in &self.graph.bottom_up {
            let summary = &self.summaries[id];
            let weight = plan.weight_of(summary);
            let inlined_callees = summary.callees.iter().filter(|&&callee| plan.is_inlined[callee]);
            let depth = 1 + inlined_callees.map(|&callee| plan.depths[callee]).max().unwrap_or(0);
            let growth = weight.saturating_mul(self.copies[id].saturating_sub(1));
            let pays = weight <= CALL_WEIGHT || growth <= threshold;
            plan.is_inlined[id] = pays && depth <= MAX_INLINE_DEPTH && !self.graph.is_recursive[id];
            plan.weights[id] = weight;
            plan.depths[id] = depth;
            if !plan.is_inlined[id] || self.module.functions[id].address.is_some() {
                plan.total_weight = plan.total_weight.saturating_add(weight);
            }
        }
        plan.total_weight = plan.total_weight.saturating_add(plan.weight_of(&self.kernel));
        plan
    }
}

/// Which functions to inline at all their direct calls. Every function of the module is reachable.
pub fn choose_inlined(module: &Module) -> SecondaryMap<FunctionId, bool> {
    let mut kernel = Summary::of(&module.kernel);
    let mut summaries: PrimaryMap<FunctionId, Summary> = module.functions.values().map(Summary::of).collect();
    let mut copies = SecondaryMap::new();
    let endings: PrimaryMap<FunctionId, bool> = module.functions.values().map(is_shared_ending).collect();
    for summary in summaries.values_mut().chain([&mut kernel]) {
        let mut seen = FxHashSet::default();
        summary.callees.retain(|&id| !endings[id] || seen.insert(id));
        summary.callees.iter().for_each(|&id| copies[id] += 1);
    }
    for (id, function) in &module.functions {
        copies[id] += u64::from(function.address.is_some());
    }
    let planner = Planner { module, graph: CallGraph::new(module), kernel, summaries, copies };
    let smallest = planner.plan(0);
    let budget = smallest.total_weight.saturating_add(GROWTH_BUDGET);
    let thresholds =
        std::iter::successors(Some(GROWTH_BUDGET), |&threshold| (threshold > 1).then_some(threshold / 2));
    let mut plans = thresholds.map(|threshold| planner.plan(threshold));
    plans.find(|plan| plan.total_weight <= budget).unwrap_or(smallest).is_inlined
}
