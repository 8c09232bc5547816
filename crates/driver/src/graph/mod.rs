//! Command graphs: work with dependencies, which is built once and launched many times.
//!
//! A [`Graph`] is what the program edits. An [`Executable`] is a copy of one in an order that it can run in.

mod executable;
mod memory;
mod user_object;

pub use executable::{Executable, UpdateFailure};
pub use memory::GraphMemory;
pub use user_object::UserObject;

use crate::{Cause, Event, Handle, Handles, KernelLaunch, Result, handle_of, lock, require};
use anywarp_runtime::Command;
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

/// No other node of the process has it, and a later node has a larger one. Programs hold it as a pointer.
pub type NodeId = u64;

/// What a library was told about a node, for the program to read back.
pub type Parameters = Arc<dyn Any + Send + Sync>;

/// A library's hints about a node, by their number. They are only kept.
pub type Attributes = BTreeMap<u32, Vec<u8>>;

#[derive(Clone)]
pub enum Work {
    Empty,
    Launch(KernelLaunch),
    Copy(Command),
    Fill(Command),
    Host(Command),
    Child(Arc<Graph>),
    Wait(Arc<Event>),
    Record(Arc<Event>),
    Allocate(Arc<GraphMemory>),
    Free(Arc<GraphMemory>),
}

#[derive(Clone)]
pub struct Operation {
    pub work: Work,
    pub parameters: Option<Parameters>,
}

#[derive(Clone)]
struct Node {
    operation: Operation,
    dependencies: Vec<NodeId>,
    /// In a clone, the node that it is a copy of.
    original: Option<NodeId>,
    attributes: Attributes,
}

pub struct Graph {
    nodes: Mutex<BTreeMap<NodeId, Node>>,
    /// With how many references it has to each.
    user_objects: Mutex<Vec<(Arc<UserObject>, u64)>>,
    index: Arc<Index>,
    itself: Weak<Graph>,
}

/// Finds graphs by their handles and by their nodes, for as long as something holds them.
#[derive(Default)]
struct Index {
    graphs: Mutex<BTreeMap<Handle, Weak<Graph>>>,
    owners: Mutex<BTreeMap<NodeId, Weak<Graph>>>,
}

#[derive(Default)]
pub struct Graphs {
    /// Those that the program must destroy. A node or a capture holds the others.
    pub owned: Handles<Graph>,
    pub executables: Handles<Executable>,
    index: Arc<Index>,
    memory: Arc<memory::Ledger>,
    user_objects: user_object::Table,
}

impl Work {
    pub fn is_of_kind(&self, other: &Work) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    fn is_memory(&self) -> bool {
        matches!(self, Work::Allocate(_) | Work::Free(_))
    }
}

impl Operation {
    pub fn new(work: Work) -> Self {
        Operation { work, parameters: None }
    }
}

impl Index {
    fn create(self: &Arc<Self>) -> Arc<Graph> {
        let make = |itself: &Weak<Graph>| Graph {
            nodes: Mutex::default(),
            user_objects: Mutex::default(),
            index: self.clone(),
            itself: itself.clone(),
        };
        let graph = Arc::new_cyclic(make);
        lock(&self.graphs).insert(handle_of(&graph), Arc::downgrade(&graph));
        graph
    }
}

impl Graphs {
    pub fn create(&self) -> Arc<Graph> {
        self.index.create()
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<Graph>> {
        Ok(lock(&self.index.graphs).get(&handle).and_then(Weak::upgrade).ok_or(Cause::InvalidValue)?)
    }

    pub fn owner(&self, node: NodeId) -> Result<Arc<Graph>> {
        Ok(lock(&self.index.owners).get(&node).and_then(Weak::upgrade).ok_or(Cause::InvalidValue)?)
    }

    pub(crate) fn reset(&self) {
        self.executables.clear();
        self.owned.clear();
        self.memory.reset();
    }
}

impl Graph {
    fn insert(&self, nodes: &mut BTreeMap<NodeId, Node>, node: Node) -> NodeId {
        // Far from any small number that a program may pass by mistake.
        static NEXT: AtomicU64 = AtomicU64::new(0x6e00_0000_0000);
        let id = NEXT.fetch_add(16, Relaxed);
        nodes.insert(id, node);
        lock(&self.index.owners).insert(id, self.itself.clone());
        id
    }

    pub fn add(&self, operation: Operation, dependencies: &[NodeId]) -> Result<NodeId> {
        let mut nodes = lock(&self.nodes);
        let distinct: BTreeSet<_> = dependencies.iter().collect();
        require(
            distinct.len() == dependencies.len() && dependencies.iter().all(|id| nodes.contains_key(id)),
        )?;
        let node = Node {
            operation,
            dependencies: dependencies.to_vec(),
            original: None,
            attributes: Attributes::new(),
        };
        Ok(self.insert(&mut nodes, node))
    }

    pub fn remove(&self, id: NodeId) -> Result {
        if self.operation(id)?.work.is_memory() {
            return Err(Cause::NotSupported.into());
        }
        let mut nodes = lock(&self.nodes);
        nodes.remove(&id);
        nodes.values_mut().for_each(|node| node.dependencies.retain(|&other| other != id));
        lock(&self.index.owners).remove(&id);
        Ok(())
    }

    pub fn contains(&self, id: NodeId) -> bool {
        lock(&self.nodes).contains_key(&id)
    }

    pub fn operation(&self, id: NodeId) -> Result<Operation> {
        Ok(lock(&self.nodes).get(&id).ok_or(Cause::InvalidValue)?.operation.clone())
    }

    /// The new operation is of the old one's kind.
    pub fn set_operation(&self, id: NodeId, operation: Operation) -> Result {
        let mut nodes = lock(&self.nodes);
        let node = nodes.get_mut(&id).filter(|node| node.operation.work.is_of_kind(&operation.work));
        node.ok_or(Cause::InvalidValue)?.operation = operation;
        Ok(())
    }

    pub fn attributes<T>(&self, id: NodeId, access: impl FnOnce(&mut Attributes) -> T) -> Result<T> {
        Ok(access(&mut lock(&self.nodes).get_mut(&id).ok_or(Cause::InvalidValue)?.attributes))
    }

    /// In the order that they were added.
    pub fn nodes(&self) -> Vec<NodeId> {
        lock(&self.nodes).keys().copied().collect()
    }

    pub fn dependencies(&self, id: NodeId) -> Vec<NodeId> {
        lock(&self.nodes).get(&id).map_or_else(Vec::new, |node| node.dependencies.clone())
    }

    pub fn dependents(&self, id: NodeId) -> Vec<NodeId> {
        lock(&self.nodes)
            .iter()
            .filter(|(_, node)| node.dependencies.contains(&id))
            .map(|(&other, _)| other)
            .collect()
    }

    /// Each from a dependency to the node that has it.
    pub fn edges(&self) -> Vec<(NodeId, NodeId)> {
        let nodes = lock(&self.nodes);
        nodes.iter().flat_map(|(&to, node)| node.dependencies.iter().map(move |&from| (from, to))).collect()
    }

    /// Adds or removes all of the edges, or none.
    pub fn change_edges(&self, edges: &[(NodeId, NodeId)], adds: bool) -> Result {
        let mut nodes = lock(&self.nodes);
        let is_possible = |&(from, to): &(NodeId, NodeId)| {
            let has_edge = nodes.get(&to).map(|node| node.dependencies.contains(&from));
            from != to && nodes.contains_key(&from) && has_edge == Some(!adds)
        };
        require(edges.iter().all(is_possible) && BTreeSet::from_iter(edges).len() == edges.len())?;
        for &(from, to) in edges {
            nodes.entry(to).and_modify(|node| match adds {
                true => node.dependencies.push(from),
                false => node.dependencies.retain(|&other| other != from),
            });
        }
        Ok(())
    }

    /// A copy, with copies of its children. A graph that allocates or frees has only one address for that, and cannot be copied.
    pub fn duplicate(&self) -> Result<Arc<Graph>> {
        let (originals, copy) = (lock(&self.nodes).clone(), self.index.create());
        let mut nodes = lock(&copy.nodes);
        let mut ids = BTreeMap::new();
        for (id, mut node) in originals {
            match &mut node.operation.work {
                Work::Child(child) => *child = child.duplicate()?,
                work if work.is_memory() => return Err(Cause::NotSupported.into()),
                _ => {}
            }
            ids.insert(id, copy.insert(&mut nodes, Node { original: Some(id), ..node }));
        }
        nodes
            .values_mut()
            .flat_map(|node| &mut node.dependencies)
            .for_each(|dependency| *dependency = ids[dependency]);
        drop(nodes);
        lock(&copy.user_objects).clone_from(&lock(&self.user_objects));
        Ok(copy)
    }

    /// Its copy of a node of the graph that it is a duplicate of.
    pub fn copy_of(&self, original: NodeId) -> Option<NodeId> {
        lock(&self.nodes).iter().find(|(_, node)| node.original == Some(original)).map(|(&id, _)| id)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        lock(&self.index.graphs).remove(&(std::ptr::from_ref(self).addr() as Handle));
        let mut owners = lock(&self.index.owners);
        lock(&self.nodes).keys().for_each(|id| _ = owners.remove(id));
    }
}
