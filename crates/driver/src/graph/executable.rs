//! A graph in an order that it can run in.
//!
//! A launch puts its nodes into one stream, one after another. Branches that could run side by side do not.

use super::{Graph, NodeId, Operation, UserObject, Work};
use crate::{Cause, Context, Result, Stream, lock, require};
use anywarp_runtime::{Command, QueueEvent};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

pub struct Executable {
    /// The library's own.
    pub flags: u64,
    /// Whether a launch first frees what the one before left allocated.
    frees_on_launch: bool,
    state: Mutex<State>,
}

struct State {
    plan: Plan,
    /// The end of its last launch, which the next one follows, and the id of that stream.
    last: Option<(QueueEvent, u64)>,
}

#[derive(Clone)]
struct Plan {
    steps: Vec<Step>,
    user_objects: Vec<Arc<UserObject>>,
}

#[derive(Clone)]
struct Step {
    node: NodeId,
    operation: Operation,
    /// The positions of its dependencies.
    dependencies: BTreeSet<usize>,
    is_enabled: bool,
    /// For a child graph, as it was when this was made.
    child: Option<Plan>,
}

#[derive(Clone, Copy)]
pub enum UpdateFailure {
    Topology,
    NodeKind,
    Parameters,
}

impl Step {
    fn set_operation(&mut self, operation: Operation) -> Result {
        if let Work::Child(child) = &operation.work {
            self.child = Some(Plan::new(child)?);
        }
        self.operation = operation;
        Ok(())
    }
}

impl Plan {
    /// Of the nodes that can come next, the oldest does. It fails if there is a cycle.
    fn new(graph: &Graph) -> Result<Plan> {
        let nodes = lock(&graph.nodes).clone();
        let mut dependents = BTreeMap::<NodeId, Vec<NodeId>>::new();
        let mut awaited = BTreeMap::new();
        for (&id, node) in &nodes {
            node.dependencies
                .iter()
                .for_each(|&dependency| dependents.entry(dependency).or_default().push(id));
            awaited.insert(id, node.dependencies.len());
        }
        let mut ready: BTreeSet<NodeId> = nodes.keys().copied().filter(|id| awaited[id] == 0).collect();
        let (mut steps, mut positions) = (Vec::new(), BTreeMap::new());
        while let Some(node) = ready.pop_first() {
            let dependencies =
                nodes[&node].dependencies.iter().map(|dependency| positions[dependency]).collect();
            let mut step = Step {
                node,
                operation: Operation::new(Work::Empty),
                dependencies,
                is_enabled: true,
                child: None,
            };
            step.set_operation(nodes[&node].operation.clone())?;
            positions.insert(node, steps.len());
            steps.push(step);
            for dependent in dependents.remove(&node).unwrap_or_default() {
                awaited.entry(dependent).and_modify(|count| *count -= 1);
                ready.extend((awaited[&dependent] == 0).then_some(dependent));
            }
        }
        require(steps.len() == nodes.len())?;
        Ok(Plan {
            steps,
            user_objects: lock(&graph.user_objects).iter().map(|(object, _)| object.clone()).collect(),
        })
    }

    /// The enabled work, with each child's in its place.
    fn flatten<'a>(&'a self, all: &mut Vec<&'a Work>) {
        for step in self.steps.iter().filter(|step| step.is_enabled) {
            match &step.child {
                Some(child) => child.flatten(all),
                None => all.push(&step.operation.work),
            }
        }
    }

    /// Why `new` cannot take its place, with the node at fault.
    fn mismatch(
        &self,
        new: &Plan,
        may_replace: &dyn Fn(&Operation, &Operation) -> bool,
    ) -> Option<(UpdateFailure, Option<NodeId>)> {
        if self.steps.len() != new.steps.len() {
            return Some((UpdateFailure::Topology, None));
        }
        self.steps.iter().zip(&new.steps).find_map(|(old, new)| {
            let failure = if !old.operation.work.is_of_kind(&new.operation.work) {
                UpdateFailure::NodeKind
            } else if old.dependencies != new.dependencies {
                UpdateFailure::Topology
            } else if !may_replace(&old.operation, &new.operation) {
                UpdateFailure::Parameters
            } else {
                old.child.as_ref()?.mismatch(new.child.as_ref()?, may_replace)?.0
            };
            Some((failure, Some(new.node)))
        })
    }

    fn step(&mut self, node: NodeId) -> Option<&mut Step> {
        self.steps
            .iter_mut()
            .find_map(|step| if step.node == node { Some(step) } else { step.child.as_mut()?.step(node) })
    }
}

impl Executable {
    pub fn new(graph: &Graph, flags: u64, frees_on_launch: bool) -> Result<Self> {
        let plan = Plan::new(graph)?;
        let mut all = Vec::new();
        plan.flatten(&mut all);
        for work in all {
            if let Work::Launch(launch) = work {
                launch.command.compiled()?;
            }
        }
        Ok(Executable { flags, frees_on_launch, state: Mutex::new(State { plan, last: None }) })
    }

    /// Launches that are queued keep the old operation. A new child graph has the old one's shape.
    pub fn set_operation(&self, node: NodeId, operation: Operation) -> Result {
        let mut state = lock(&self.state);
        let step = state.plan.step(node).ok_or(Cause::InvalidValue)?;
        require(step.operation.work.is_of_kind(&operation.work))?;
        if let (Some(old), Work::Child(new)) = (&step.child, &operation.work) {
            require(old.mismatch(&Plan::new(new)?, &|_, _| true).is_none())?;
        }
        step.set_operation(operation)
    }

    /// Gives `access` the flag that says whether a launch, copy or fill runs.
    pub fn enabled<T>(&self, node: NodeId, access: impl FnOnce(&mut bool) -> T) -> Result<T> {
        let mut state = lock(&self.state);
        let step = state.plan.step(node).ok_or(Cause::InvalidValue)?;
        require(matches!(step.operation.work, Work::Launch(_) | Work::Copy(_) | Work::Fill(_)))?;
        Ok(access(&mut step.is_enabled))
    }

    /// Takes the operations of a graph of the same shape. Its nodes keep their names, and whether they are enabled.
    pub fn update(
        &self,
        graph: &Graph,
        may_replace: impl Fn(&Operation, &Operation) -> bool,
    ) -> std::result::Result<(), (UpdateFailure, Option<NodeId>)> {
        let mut new = Plan::new(graph).map_err(|_| (UpdateFailure::Topology, None))?;
        let old = &mut lock(&self.state).plan;
        old.mismatch(&new, &may_replace).map_or(Ok(()), Err)?;
        for (new, old) in new.steps.iter_mut().zip(&old.steps) {
            (new.node, new.is_enabled) = (old.node, old.is_enabled);
        }
        *old = new;
        Ok(())
    }
}

impl Context {
    /// As in ROCm, its copies of pageable memory have ended on return.
    pub fn launch_graph(&self, executable: &Executable, stream: &Arc<Stream>) -> Result {
        stream.spoil_capture(Cause::CaptureUnsupported)?;
        let mut state = lock(&executable.state);
        let mut all = Vec::new();
        state.plan.flatten(&mut all);
        let queue = self.streams.ordered(stream)?;
        let memory = self.graphs.memory.launch(&all, executable.frees_on_launch)?;
        let earlier = state.last.iter().filter(|(_, earlier_stream)| *earlier_stream != stream.id);
        let mut commands: Vec<Command> = earlier.map(|(end, _)| Command::wait(end.clone())).collect();
        let mut pageable_end = None;
        for work in all {
            match work {
                Work::Copy(command) if command.copies_host_memory() => {
                    queue.extend(commands.drain(..));
                    pageable_end = Some(queue.mark_after(Some(command.clone())));
                }
                Work::Launch(launch) if !self.watches_launches() => commands.push(launch.command.clone()),
                Work::Copy(command) | Work::Fill(command) | Work::Host(command) => {
                    commands.push(command.clone())
                }
                Work::Empty | Work::Child(_) | Work::Allocate(_) | Work::Free(_) => {}
                Work::Launch(launch) => {
                    queue.extend(commands.drain(..));
                    self.start(stream, launch)?;
                }
                Work::Wait(event) => {
                    queue.extend(commands.drain(..));
                    event.hold_back(queue);
                }
                Work::Record(event) => {
                    queue.extend(commands.drain(..));
                    event.record_in(stream);
                }
            }
        }
        commands.push(Command::hold(Arc::new((memory, state.plan.user_objects.clone()))));
        queue.extend(commands);
        state.last = Some((queue.mark(), stream.id));
        drop(state);
        pageable_end.map_or(Ok(()), |end| self.streams.wait(&end))
    }
}
