//! Stream capture.

use super::graphs::graph;
use crate::abi::*;
use crate::context::context;
use anywarp_driver::{CaptureMode, handle_of};

const MODES: [CaptureMode; 3] = [CaptureMode::Global, CaptureMode::ThreadLocal, CaptureMode::Relaxed];
/// `hipStreamSetCaptureDependencies`.
const REPLACE: u32 = 1;

fn mode(number: u32) -> Result<CaptureMode> {
    Ok(*MODES.get(number as usize).ok_or(Status::InvalidValue)?)
}

pub fn hipStreamBeginCapture(stream: Handle, number: u32) -> Result {
    let context = context()?;
    Ok(context.begin_capture(&context.stream(stream)?, mode(number)?, None)?)
}

pub fn hipStreamBeginCaptureToGraph(
    stream: Handle,
    handle: Handle,
    nodes: In<Handle>,
    edge_data: Address,
    count: usize,
    number: u32,
) -> Result {
    let (context, graph, nodes) = (context()?, graph(handle)?, nodes.list(count)?);
    if edge_data != 0 {
        return Err(Status::NotSupported.into());
    }
    require(nodes.iter().all(|&node| graph.contains(node)))?;
    let stream = context.stream(stream)?;
    context.begin_capture(&stream, mode(number)?, Some(graph))?;
    Ok(stream.update_frontier(&nodes, true)?)
}

pub fn hipStreamEndCapture(stream: Handle, graph: Out<Handle>) -> Result {
    let context = context()?;
    graph.set(0)?;
    graph.set(context.graphs.owned.add(context.end_capture(&*context.stream(stream)?)?))
}

pub fn hipStreamIsCapturing(stream: Handle, state: Out<u32>) -> Result {
    hipStreamGetCaptureInfo(stream, state, Out::NULL)
}

pub fn hipStreamGetCaptureInfo(stream: Handle, state: Out<u32>, id: Out<u64>) -> Result {
    hipStreamGetCaptureInfo_v2(stream, state, id, Out::NULL, Out::NULL, Out::NULL)
}

pub fn hipStreamGetCaptureInfo_v2(
    stream: Handle,
    state: Out<u32>,
    id: Out<u64>,
    graph: Out<Handle>,
    nodes: Out<Address>,
    count: Out<usize>,
) -> Result {
    const NONE: u32 = 0;
    const ACTIVE: u32 = 1;
    const INVALIDATED: u32 = 2;
    let context = context()?;
    context.streams.capture_status(&*context.stream(stream)?, |status| {
        let Some(status) = status else { return state.set(NONE) };
        id.set_if_given(status.id);
        graph.set_if_given(handle_of(status.graph));
        nodes.set_if_given(if status.frontier.is_empty() {
            0
        } else {
            status.frontier.as_ptr().expose_provenance() as Address
        });
        count.set_if_given(status.frontier.len());
        state.set(if status.is_invalid { INVALIDATED } else { ACTIVE })
    })?
}

pub fn hipStreamUpdateCaptureDependencies(
    stream: Handle,
    nodes: In<Handle>,
    count: usize,
    flags: u32,
) -> Result {
    require(flags <= REPLACE)?;
    Ok(context()?.stream(stream)?.update_frontier(&nodes.list(count)?, flags == REPLACE)?)
}

pub fn hipThreadExchangeStreamCaptureMode(number: Out<u32>) -> Result {
    let before = mode(number.get()?)?.exchange();
    number.set(MODES.iter().position(|&mode| mode == before).unwrap_or_default() as u32)
}
