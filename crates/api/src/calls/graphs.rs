//! Graphs, their edges, their executables and the objects that they keep alive.

use crate::abi::*;
use crate::context::{context, device};
use anywarp_driver::graph::{Executable, Graph, Operation, UpdateFailure, UserObject};
use std::sync::Arc;

const FREE_ON_LAUNCH: u64 = 1;
pub(crate) const UPLOAD: u64 = 2;
const USE_NODE_PRIORITY: u64 = 8;

pub(crate) fn graph(handle: Handle) -> Result<Arc<Graph>> {
    Ok(context()?.graphs.get(handle)?)
}

pub(crate) fn owner(node: Handle) -> Result<Arc<Graph>> {
    Ok(context()?.graphs.owner(node)?)
}

pub(crate) fn executable(handle: Handle) -> Result<Arc<Executable>> {
    Ok(context()?.graphs.executables.get(handle).ok_or(Status::InvalidValue)?)
}

/// Fills the room that `count` tells of, with nulls at the end. Without a list, it only counts.
fn give_list(list: Out<Handle>, count: Out<usize>, mut nodes: Vec<Handle>) -> Result {
    if list.address() == 0 {
        return count.set(nodes.len());
    }
    let (room, all) = (count.get()?, nodes.len());
    nodes.resize(room, 0);
    list.set_all(&nodes).and(count.set(room.min(all)))
}

pub fn hipGraphCreate(out: Out<Handle>, flags: u32) -> Result {
    let graphs = &context()?.graphs;
    require(flags == 0)?;
    out.set_with(|| Ok(graphs.owned.add(graphs.create())))
}

pub fn hipGraphDestroy(handle: Handle) -> Result {
    require(context()?.graphs.owned.remove(handle).is_some())
}

pub fn hipGraphClone(out: Out<Handle>, handle: Handle) -> Result {
    out.set_with(|| Ok(context()?.graphs.owned.add(graph(handle)?.duplicate()?)))
}

pub fn hipGraphNodeFindInClone(out: Out<Handle>, original: Handle, clone: Handle) -> Result {
    out.set(graph(clone)?.copy_of(original).ok_or(Status::InvalidValue)?)
}

pub fn hipGraphDestroyNode(node: Handle) -> Result {
    Ok(owner(node)?.remove(node)?)
}

pub fn hipGraphGetNodes(handle: Handle, list: Out<Handle>, count: Out<usize>) -> Result {
    give_list(list, count, graph(handle)?.nodes())
}

pub fn hipGraphGetRootNodes(handle: Handle, list: Out<Handle>, count: Out<usize>) -> Result {
    let graph = graph(handle)?;
    give_list(
        list,
        count,
        graph.nodes().into_iter().filter(|&node| graph.dependencies(node).is_empty()).collect(),
    )
}

pub fn hipGraphNodeGetDependencies(node: Handle, list: Out<Handle>, count: Out<usize>) -> Result {
    give_list(list, count, owner(node)?.dependencies(node))
}

pub fn hipGraphNodeGetDependentNodes(node: Handle, list: Out<Handle>, count: Out<usize>) -> Result {
    give_list(list, count, owner(node)?.dependents(node))
}

pub fn hipGraphGetEdges(handle: Handle, from: Out<Handle>, to: Out<Handle>, count: Out<usize>) -> Result {
    require((from.address() == 0) == (to.address() == 0))?;
    let ((starts, ends), room) = (graph(handle)?.edges().into_iter().unzip(), count.get()?);
    give_list(from, count, starts)?;
    count.set(room).and_then(|()| give_list(to, count, ends))
}

fn change_edges(handle: Handle, from: In<Handle>, to: In<Handle>, count: usize, adds: bool) -> Result {
    let edges: Vec<_> = from.list(count)?.into_iter().zip(to.list(count)?).collect();
    Ok(graph(handle)?.change_edges(&edges, adds)?)
}

pub fn hipGraphAddDependencies(handle: Handle, from: In<Handle>, to: In<Handle>, count: usize) -> Result {
    change_edges(handle, from, to, count, true)
}

pub fn hipGraphRemoveDependencies(handle: Handle, from: In<Handle>, to: In<Handle>, count: usize) -> Result {
    change_edges(handle, from, to, count, false)
}

pub fn hipGraphInstantiate(out: Out<Handle>, handle: Handle) -> Result {
    hipGraphInstantiateWithFlags(out, handle, 0)
}

pub fn hipGraphInstantiateWithFlags(out: Out<Handle>, handle: Handle, flags: u64) -> Result {
    require(flags & !(FREE_ON_LAUNCH | USE_NODE_PRIORITY) == 0)?;
    out.set_with(|| {
        Ok(context()?.graphs.executables.add(Executable::new(
            &*graph(handle)?,
            flags,
            flags & FREE_ON_LAUNCH != 0,
        )?))
    })
}

pub fn hipGraphInstantiateWithParams(
    out: Out<Handle>,
    handle: Handle,
    description: Out<Instantiation>,
) -> Result {
    let given = description.get()?;
    let made = hipGraphInstantiateWithFlags(out, handle, given.flags & !UPLOAD);
    description.set(Instantiation { culprit: 0, outcome: made.is_err().into(), ..given })?;
    made
}

pub fn hipGraphExecGetFlags(handle: Handle, flags: Out<u64>) -> Result {
    flags.set(executable(handle)?.flags)
}

pub fn hipGraphExecDestroy(handle: Handle) -> Result {
    require(context()?.graphs.executables.remove(handle).is_some())
}

pub fn hipGraphLaunch(handle: Handle, stream: Handle) -> Result {
    let context = context()?;
    Ok(context.launch_graph(&*executable(handle)?, &context.stream(stream)?)?)
}

/// An executable has nothing to upload.
pub fn hipGraphUpload(handle: Handle, stream: Handle) -> Result {
    executable(handle).and(context()?.stream(stream)).map(drop)
}

pub fn hipGraphExecUpdate(handle: Handle, source: Handle, culprit: Out<Handle>, outcome: Out<u32>) -> Result {
    let (executable, source) = (executable(handle)?, graph(source)?);
    culprit.set(0).and(outcome.set(0))?;
    let direction =
        |operation: &Operation| Some(operation.parameters.as_ref()?.downcast_ref::<Copy3D>()?.direction);
    let Err((failure, node)) = executable.update(&source, |old, new| direction(old) == direction(new)) else {
        return Ok(());
    };
    culprit.set(node.unwrap_or(0))?;
    // `hipGraphExecUpdateResult`.
    outcome.set(match failure {
        UpdateFailure::Topology => 2,
        UpdateFailure::NodeKind => 3,
        UpdateFailure::Parameters => 5,
    })?;
    Err(Status::GraphExecUpdateFailure.into())
}

pub fn hipGraphNodeSetEnabled(handle: Handle, node: Handle, is_enabled: u32) -> Result {
    Ok(executable(handle)?.enabled(node, |flag| *flag = is_enabled != 0)?)
}

pub fn hipGraphNodeGetEnabled(handle: Handle, node: Handle, is_enabled: Out<u32>) -> Result {
    is_enabled.set(executable(handle)?.enabled(node, |flag| *flag)?.into())
}

fn user_object(handle: Handle, count: u32) -> Result<Arc<UserObject>> {
    require((1..=i32::MAX as u32).contains(&count))?;
    Ok(context()?.graphs.user_object(handle).ok_or(Status::InvalidValue)?)
}

pub fn hipUserObjectCreate(
    out: Out<Handle>,
    data: Address,
    destroy: HostFunction,
    count: u32,
    flags: u32,
) -> Result {
    const NO_DESTRUCTOR_SYNC: u32 = 1;
    let destroy = destroy.filter(|_| count > 0 && flags == NO_DESTRUCTOR_SYNC).ok_or(Status::InvalidValue)?;
    out.set_with(|| Ok(context()?.graphs.create_user_object(move || destroy(data), count.into())))
}

pub fn hipUserObjectRetain(handle: Handle, count: u32) -> Result {
    context()?.graphs.count_references(&user_object(handle, count)?, count.into());
    Ok(())
}

/// As in ROCm, releasing an object that is gone does nothing.
pub fn hipUserObjectRelease(handle: Handle, count: u32) -> Result {
    if handle != 0 && count > 0 && context()?.graphs.user_object(handle).is_none() {
        return Ok(());
    }
    context()?.graphs.count_references(&user_object(handle, count)?, -i64::from(count));
    Ok(())
}

pub fn hipGraphRetainUserObject(handle: Handle, object: Handle, count: u32, flags: u32) -> Result {
    const MOVE: u32 = 1;
    require(flags <= MOVE)?;
    graph(handle)?.count_references(&user_object(object, count)?, count.into());
    if flags == MOVE { hipUserObjectRelease(object, count) } else { Ok(()) }
}

pub fn hipGraphReleaseUserObject(handle: Handle, object: Handle, count: u32) -> Result {
    graph(handle)?.count_references(&user_object(object, count)?, -i64::from(count));
    Ok(())
}

/// In the order of `hipGraphMemAttributeType`.
pub fn hipDeviceGetGraphMemAttribute(ordinal: i32, attribute: u32, bytes: Out<u64>) -> Result {
    let all = device(ordinal)?
        .graphs
        .memory_usage(|usage| [usage.used, usage.used_high, usage.reserved, usage.reserved_high]);
    bytes.set(*all.get(attribute as usize).ok_or(Status::InvalidValue)?)
}

/// It only sets the two highest values back to the present ones.
pub fn hipDeviceSetGraphMemAttribute(ordinal: i32, attribute: u32, bytes: In<u64>) -> Result {
    const USED_HIGH: u32 = 1;
    const RESERVED_HIGH: u32 = 3;
    device(ordinal)?.graphs.memory_usage(|usage| {
        match (attribute, bytes.get()?) {
            (USED_HIGH, 0) => usage.used_high = usage.used,
            (RESERVED_HIGH, 0) => usage.reserved_high = usage.reserved,
            _ => return Err(Status::InvalidValue.into()),
        }
        Ok(())
    })
}

/// A graph's memory is given back with the graph, so none is spare.
pub fn hipDeviceGraphMemTrim(ordinal: i32) -> Result {
    device(ordinal).map(drop)
}
