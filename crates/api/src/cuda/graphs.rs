//! The functions of graphs that CUDA has revised. From 12.3 on an edge can carry data, which is zeros for a plain dependency.

use super::layouts::{CudaInstantiation, UpdateOutcome};
use crate::abi::*;
use crate::calls::any_node::hipGraphAddNode;
use crate::calls::captures::{hipStreamGetCaptureInfo_v2, hipStreamUpdateCaptureDependencies};
use crate::calls::graph_nodes::parameters;
use crate::calls::graphs::*;
use std::mem::offset_of;

fn require_plain(edge_data: In<u64>, count: usize) -> Result {
    if edge_data.is_null() || edge_data.list(count)?.iter().all(|&data| data == 0) {
        return Ok(());
    }
    Err(Status::NotSupported.because("an edge of another kind than a plain dependency needs Hopper"))
}

/// Follows a call that has listed `count` edges.
fn give_plain(edge_data: Out<u64>, count: Out<usize>) -> Result {
    if edge_data.address() == 0 { Ok(()) } else { edge_data.set_all(&vec![0; count.get()?]) }
}

pub fn cudaGraphExecUpdate(executable: Handle, graph: Handle, outcome: Out<UpdateOutcome>) -> Result {
    outcome.set(UpdateOutcome { result: 0, node: 0, from_node: 0 })?;
    hipGraphExecUpdate(executable, graph, outcome.field(offset_of!(UpdateOutcome, node)), outcome.cast())
}

pub fn cudaGraphMemsetNodeGetParams(node: Handle, out: Out<DriverFillNode>) -> Result {
    let FillNode { address, element_bytes, height, pitch, value, width } = *parameters(node)?;
    out.set(DriverFillNode { address, pitch, value, element_bytes, width, height })
}

pub fn cudaGraphAddNode_v2(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    edge_data: In<u64>,
    count: usize,
    node: Out<u32>,
) -> Result {
    require_plain(edge_data, count).and_then(|()| hipGraphAddNode(out, graph, after, count, node))
}

pub fn cudaGraphAddDependencies_v2(
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    edge_data: In<u64>,
    count: usize,
) -> Result {
    require_plain(edge_data, count).and_then(|()| hipGraphAddDependencies(graph, from, to, count))
}

pub fn cudaGraphRemoveDependencies_v2(
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    edge_data: In<u64>,
    count: usize,
) -> Result {
    require_plain(edge_data, count).and_then(|()| hipGraphRemoveDependencies(graph, from, to, count))
}

pub fn cudaGraphGetEdges_v2(
    graph: Handle,
    from: Out<Handle>,
    to: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result {
    hipGraphGetEdges(graph, from, to, count).and_then(|()| give_plain(edge_data, count))
}

pub fn cudaGraphNodeGetDependencies_v2(
    node: Handle,
    out: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result {
    hipGraphNodeGetDependencies(node, out, count).and_then(|()| give_plain(edge_data, count))
}

pub fn cudaGraphNodeGetDependentNodes_v2(
    node: Handle,
    out: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result {
    hipGraphNodeGetDependentNodes(node, out, count).and_then(|()| give_plain(edge_data, count))
}

pub fn cudaStreamGetCaptureInfo_v3(
    stream: Handle,
    state: Out<u32>,
    id: Out<u64>,
    graph: Out<Handle>,
    nodes: Out<Address>,
    edge_data: Out<Address>,
    count: Out<usize>,
) -> Result {
    edge_data.set_if_given(0);
    hipStreamGetCaptureInfo_v2(stream, state, id, graph, nodes, count)
}

pub fn cudaStreamUpdateCaptureDependencies_v2(
    stream: Handle,
    nodes: In<Handle>,
    edge_data: In<u64>,
    count: usize,
    flags: u32,
) -> Result {
    require_plain(edge_data, count)
        .and_then(|()| hipStreamUpdateCaptureDependencies(stream, nodes, count, flags))
}

pub fn cuGraphInstantiateWithParams(
    out: Out<Handle>,
    graph: Handle,
    description: Out<CudaInstantiation>,
) -> Result {
    let given = description.get()?;
    let made = hipGraphInstantiateWithFlags(out, graph, given.flags & !UPLOAD);
    description.set(CudaInstantiation { culprit: 0, outcome: made.is_err().into(), ..given })?;
    made
}
