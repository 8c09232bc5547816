//! Decides which nodes are stored, and which of those one kernel computes together.
//!
//! Every other node is computed again wherever it is used. No decision here changes an element-wise result.

mod epilogue;

use crate::expand::Expansion;
use crate::node::{NodeId, Nodes, Primitive, Scalar};
use crate::operation::{Binary, Unary};
use crate::target::{MOST_UNROLLED, Target};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

/// Operations for one element. More would be slow to compile.
const MAX_OPERATIONS: f64 = 1024.0;
/// The emitter recurses once for each level.
pub const MAX_DEPTH: u32 = 96;
/// A short constant is left to be folded into its users' code, unless an element takes more operations than this.
const MOST_FOLDED_OPERATIONS: f64 = 12.0;
const MAX_SIBLINGS: usize = 8;
/// A thread's tile computes once what about this many of its elements repeat.
const SHARED_IN_TILE: f64 = 3.0;

/// The kernel that computes a stored node. Nodes with equal forms can share one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Map {
        shape: Vec<i64>,
    },
    Reduce {
        source: Vec<i64>,
        axes: Vec<usize>,
        shape: Vec<i64>,
    },
    /// The node is this product, or the end of its epilogue.
    Product(NodeId),
    Merge(NodeId),
}

pub struct Group {
    pub form: Form,
    pub nodes: Vec<NodeId>,
    /// About how many operations one element of each takes, in all.
    pub operations: f64,
}

/// What is computed for one element of a node, back to what is in memory.
#[derive(Clone, Default)]
struct Cone {
    /// The operations and the bytes loaded, by a hash of a node and of the views on the way to it.
    work: FxHashMap<u64, [f64; 2]>,
    depth: u32,
}

impl Cone {
    fn total(&self, column: usize) -> f64 {
        self.work.values().map(|work| work[column]).sum()
    }

    fn operations(&self) -> f64 {
        self.total(0)
    }

    fn is_too_large(&self, slack: u32) -> bool {
        self.operations() > MAX_OPERATIONS * f64::from(slack) || self.depth > MAX_DEPTH * slack
    }
}

struct Fuser<'a> {
    nodes: &'a Nodes,
    target: Target,
    forms: Vec<Option<Form>>,
    cones: Vec<Cone>,
    /// Whether a node only repeats smaller ones, so that storing it would move more than it saves.
    is_inflated: Vec<bool>,
    is_in_epilogue: Vec<bool>,
    is_constant: &'a [bool],
}

/// Gives the kernels in the order to run them.
pub fn fuse(expansion: &Expansion, target: Target) -> Vec<Group> {
    let Expansion { nodes, held, is_constant, .. } = expansion;
    let outputs: Vec<NodeId> =
        expansion.outputs.iter().copied().filter(|&id| nodes[id].elements() > 0).collect();
    let mut is_live = vec![false; nodes.len()];
    outputs.iter().for_each(|&output| is_live[output] = true);
    for id in (0..nodes.len()).rev() {
        let live = is_live[id];
        nodes[id].operands.iter().for_each(|&operand| is_live[operand] |= live);
    }
    let live: Vec<NodeId> = (0..nodes.len()).filter(|&id| is_live[id]).collect();
    let mut fuser = Fuser {
        nodes,
        target,
        forms: vec![None; nodes.len()],
        cones: vec![Cone::default(); nodes.len()],
        is_inflated: vec![false; nodes.len()],
        is_in_epilogue: vec![false; nodes.len()],
        is_constant,
    };
    outputs.iter().chain(held).filter(|&&id| !nodes[id].operands.is_empty()).for_each(|&id| fuser.store(id));
    fuser.fuse_epilogues(&live);
    live.iter().for_each(|&id| fuser.visit(id));
    fuser.store_what_kernels_share(&live);
    fuser.groups(&live, &outputs)
}

fn operations(primitive: &Primitive) -> f64 {
    match primitive {
        Primitive::View(_) | Primitive::Reshape => 0.25,
        Primitive::Map(Scalar::Binary(Binary::Pow | Binary::Remainder)) => 120.0,
        Primitive::Map(Scalar::Unary(Unary::Sin | Unary::Cos | Unary::Erf)) => 80.0,
        Primitive::Map(Scalar::Unary(
            Unary::Exp | Unary::Log | Unary::Tanh | Unary::DecodeSrgb | Unary::EncodeSrgb,
        )) => 40.0,
        Primitive::Map(Scalar::Unary(Unary::Sqrt)) => 20.0,
        Primitive::Map(Scalar::Binary(Binary::Divide) | Scalar::FromUnorm | Scalar::ToUnorm) => 4.0,
        _ => 1.0,
    }
}

impl Fuser<'_> {
    fn store(&mut self, id: NodeId) {
        if !self.is_in_epilogue[id] {
            self.forms[id].get_or_insert_with(|| Form::Map { shape: self.nodes[id].shape.clone() });
        }
    }

    /// A plan computes a stored constant once. What only repeats another constant, or reads it in order, is not worth the memory.
    fn store_constant(&mut self, id: NodeId) {
        let (mut waiting, mut seen) = (vec![id], BTreeSet::new());
        while let Some(id) = waiting.pop() {
            let node = &self.nodes[id];
            let is_folded = node.elements() == 1
                || node.elements() <= MOST_UNROLLED && self.cones[id].operations() <= MOST_FOLDED_OPERATIONS;
            if self.is_in_memory(id) || is_folded || !seen.insert(id) {
                continue;
            }
            let keeps_order = match &node.primitive {
                Primitive::View(maps) => maps.iter().flat_map(|map| &map.terms).is_sorted(),
                other => *other == Primitive::Reshape,
            };
            if keeps_order || self.is_inflated[id] {
                waiting.extend(&node.operands);
            } else {
                self.store(id);
            }
        }
    }

    fn is_in_memory(&self, id: NodeId) -> bool {
        self.forms[id].is_some() || self.nodes[id].operands.is_empty()
    }

    /// Stores a node if that is cheaper than computing it `times` for each element. Only `reloads` fetch from memory again.
    fn store_if_cheaper(&mut self, id: NodeId, times: f64, reloads: f64) {
        let (node, cone, Target { byte_cost, launch_cost, .. }) =
            (&self.nodes[id], &self.cones[id], self.target);
        let again = (times - 1.0) * cone.operations() + reloads * cone.total(1) * byte_cost;
        let moved = (2.0 + reloads) * node.ty.bytes() as f64 * byte_cost;
        if !self.is_in_memory(id)
            && !self.is_inflated[id]
            && (again - moved) * node.elements() as f64 > launch_cost
        {
            self.store(id);
        }
    }

    /// With each element of its operands taken `times`.
    fn cone(&self, id: NodeId, times: f64) -> Cone {
        let (node, mut cone) = (&self.nodes[id], Cone::default());
        let path = (!matches!(node.primitive, Primitive::Map(_) | Primitive::Choose(..))).then_some(id);
        let mut add = |key: u64, work: [f64; 2]| {
            let key = path.map_or(key, |path| FxBuildHasher.hash_one((path, key)));
            cone.work.insert(key, work.map(|amount| amount * times));
        };
        let mut depth = 0;
        for &operand in &node.operands {
            let Some(source) = Some(&self.nodes[operand]).filter(|_| self.is_in_memory(operand)) else {
                self.cones[operand].work.iter().for_each(|(&key, &work)| add(key, work));
                depth = depth.max(self.cones[operand].depth);
                continue;
            };
            add(operand as u64, [1.0, source.ty.bytes() as f64]);
        }
        add(id as u64, [operations(&node.primitive), 0.0]);
        // What is repeated comes from the cache.
        if let (Primitive::View(_), &[source]) = (&node.primitive, &node.operands[..]) {
            let share = (self.nodes[source].elements() as f64 / node.elements() as f64).min(1.0);
            cone.work.values_mut().for_each(|work| work[1] *= share);
        }
        Cone { depth: depth + 1, ..cone }
    }

    fn visit(&mut self, id: NodeId) {
        let (nodes, node) = (self.nodes, &self.nodes[id]);
        let Some(&first) = node.operands.first() else { return };
        let (count, growth) =
            (nodes.reduced_count(id), node.elements() as f64 / nodes[first].elements() as f64);
        let stays_inflated = node.operands.iter().all(|&operand| self.is_inflated[operand]);
        self.is_inflated[id] = growth >= 2.0 || growth >= 1.0 && stays_inflated;
        for &operand in &node.operands {
            // A product has chosen the order of its factors itself.
            if self.is_constant[operand]
                && !self.is_constant[id]
                && !matches!(node.primitive, Primitive::Product(_))
            {
                self.store_constant(operand);
            }
            let is_beside_epilogue = self.is_in_epilogue[id] && matches!(node.primitive, Primitive::Map(_));
            if is_beside_epilogue
                && !self.is_in_memory(operand)
                && self.cones[operand].operations() > epilogue::MAX_SIDE_OPERATIONS
            {
                self.store(operand);
            }
        }
        match &node.primitive {
            Primitive::View(_) => self.store_if_cheaper(first, growth / SHARED_IN_TILE, 0.0),
            Primitive::Gather { .. } => self.store_if_cheaper(first, growth, 0.0),
            Primitive::Merge(..) => {
                self.store(first);
                self.forms[id] = Some(Form::Merge(id));
            }
            _ => {}
        }
        self.cones[id] = self.cone(id, count.min(MOST_UNROLLED) as f64);
        match &node.primitive {
            Primitive::Reduce(_, axes)
                if count > MOST_UNROLLED || count > 1 && self.cones[id].is_too_large(1) =>
            {
                let (source, axes, shape) = (nodes[first].shape.clone(), axes.clone(), node.shape.clone());
                (self.forms[id], self.cones[id]) =
                    (Some(Form::Reduce { source, axes, shape }), self.cone(id, 1.0));
            }
            _ if self.cones[id].is_too_large(if self.is_inflated[id] { 2 } else { 1 }) => self.store(id),
            _ => {}
        }
        self.is_inflated[id] &= self.forms[id].is_none();
    }

    /// How many kernels must run before each node is known.
    fn levels(&self, live: &[NodeId]) -> Vec<u32> {
        let mut levels = vec![0; self.nodes.len()];
        for &id in live {
            let after = |&operand: &NodeId| levels[operand] + u32::from(self.forms[operand].is_some());
            levels[id] = self.nodes[id].operands.iter().map(after).max().unwrap_or(0);
        }
        levels
    }

    fn store_what_kernels_share(&mut self, live: &[NodeId]) {
        let (levels, mut kernels) = (self.levels(live), BTreeMap::new());
        let mut users = vec![BTreeSet::new(); self.nodes.len()];
        for &id in live.iter().rev() {
            let mut own = std::mem::take(&mut users[id]);
            self.store_if_cheaper(id, own.len() as f64, own.len() as f64 - 1.0);
            if let Some(form) = &self.forms[id] {
                own = BTreeSet::from([*kernels.entry((levels[id], form.clone())).or_insert(id)]);
            }
            self.nodes[id].operands.iter().for_each(|&operand| users[operand].extend(&own));
        }
    }

    fn groups(&self, live: &[NodeId], outputs: &[NodeId]) -> Vec<Group> {
        let (levels, mut siblings) = (self.levels(live), BTreeMap::<_, Vec<NodeId>>::new());
        for &id in live {
            // A kernel that only runs once takes nothing else along.
            let runs_once = self.is_constant[id] && !outputs.contains(&id);
            self.forms[id]
                .iter()
                .for_each(|form| siblings.entry((levels[id], runs_once, form)).or_default().push(id));
        }
        let mut groups = Vec::new();
        for ((.., form), nodes) in siblings {
            let mut rest = nodes.into_iter().peekable();
            while let Some(first) = rest.next() {
                let (mut nodes, mut cone) = (vec![first], self.cones[first].clone());
                while let Some(next) = rest.next_if(|_| nodes.len() < MAX_SIBLINGS && !cone.is_too_large(1)) {
                    cone.work.extend(&self.cones[next].work);
                    nodes.push(next);
                }
                groups.push(Group { form: form.clone(), nodes, operations: cone.operations() });
            }
        }
        groups
    }
}
