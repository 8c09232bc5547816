//! The call graph.

use anywarp_ir::*;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

pub struct CallGraph {
    /// Each function after those that it calls, as far as recursion allows.
    pub bottom_up: Vec<FunctionId>,
    pub is_recursive: SecondaryMap<FunctionId, bool>,
    pub is_reachable: SecondaryMap<FunctionId, bool>,
    /// Whether the kernel can get to an indirect call.
    pub has_indirect_calls: bool,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let mut graph = DiGraph::<Option<FunctionId>, ()>::new();
        let nodes: PrimaryMap<FunctionId, NodeIndex> =
            module.functions.keys().map(|id| graph.add_node(Some(id))).collect();
        let kernel = graph.add_node(None);
        // All indirect calls go through this node, so that the edges do not multiply.
        let indirect = graph.add_node(None);
        let callers = std::iter::once(kernel).chain(nodes.values().copied());
        for (caller, function) in callers.zip(module.all()) {
            for inst in function.instructions().filter(|inst| inst.op.is_call()) {
                let callee = if let Op::Call(id) = inst.op { nodes[id] } else { indirect };
                graph.add_edge(caller, callee, ());
            }
            if function.address.is_some() {
                graph.add_edge(indirect, caller, ());
            }
        }

        let mut this = CallGraph {
            bottom_up: Vec::new(),
            is_recursive: SecondaryMap::new(),
            is_reachable: SecondaryMap::new(),
            has_indirect_calls: false,
        };
        for component in kosaraju_scc(&graph) {
            let is_cycle = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            for id in component.into_iter().filter_map(|node| graph[node]) {
                this.bottom_up.push(id);
                this.is_recursive[id] = is_cycle;
            }
        }
        for node in Dfs::new(&graph, kernel).iter(&graph) {
            this.has_indirect_calls |= node == indirect;
            if let Some(id) = graph[node] {
                this.is_reachable[id] = true;
            }
        }
        this
    }
}

/// Renumbers the functions that stay. Without an indirect call, they also lose their addresses.
pub fn remove_unreachable_functions(module: &mut Module) {
    let graph = CallGraph::new(module);
    let mut new_ids = SecondaryMap::<FunctionId, Option<FunctionId>>::new();
    for (id, mut function) in std::mem::take(&mut module.functions) {
        if !graph.has_indirect_calls {
            function.address = None;
        }
        if graph.is_reachable[id] {
            new_ids[id] = Some(module.functions.push(function));
        }
    }
    for function in module.all_mut() {
        for (_, call) in function.calls() {
            if let Op::Call(id) = &mut function.insts[call].op {
                *id = new_ids[*id].unwrap_or(*id);
            }
        }
    }
}
