//! Each kind of node: adding it, changing it in a graph or in an executable, and reading it back.

use super::copies::{boxes, from_symbol, line, to_symbol};
use super::graphs::{executable, graph, owner};
use super::streams::call;
use crate::abi::*;
use crate::context::context;
use crate::cuda::layouts;
use crate::kernel_launch::{Kernel, KernelParameters, module_arguments};
use crate::transfer::{Side, When, fill, plane};
use anywarp_driver::graph::{Operation, Parameters, Work};
use anywarp_driver::{Configuration, Event, handle_of};
use std::sync::Arc;

pub(crate) fn add(
    out: Out<Handle>,
    handle: Handle,
    after: Vec<Handle>,
    make: impl FnOnce(When) -> Result,
) -> Result {
    let (out, graph) = (out.checked()?, graph(handle)?);
    make(When::Node(&|operation| out.set(graph.add(operation, &after)?)))
}

pub(crate) fn set(node: Handle, make: impl FnOnce(When) -> Result) -> Result {
    let graph = owner(node)?;
    make(When::Node(&|operation| Ok(graph.set_operation(node, operation)?)))
}

pub(crate) fn set_in(handle: Handle, node: Handle, make: impl FnOnce(When) -> Result) -> Result {
    let executable = executable(handle)?;
    make(When::Node(&|operation| Ok(executable.set_operation(node, operation)?)))
}

pub(crate) fn operation(node: Handle) -> Result<Operation> {
    Ok(owner(node)?.operation(node)?)
}

pub(crate) fn parameters<T: Send + Sync + 'static>(node: Handle) -> Result<Arc<T>> {
    Ok(operation(node)?
        .parameters
        .and_then(|parameters| parameters.downcast().ok())
        .ok_or(Status::InvalidValue)?)
}

/// Keeps the program's own description of the work.
pub(crate) fn as_given(
    description: impl Send + Sync + 'static,
    when: When,
    make: impl FnOnce(When) -> Result,
) -> Result {
    let description: Parameters = Arc::new(description);
    make(When::Node(&|operation| when.submit(context()?, operation.work, || description.clone())))
}

pub(crate) fn bare(work: Work, when: When) -> Result {
    when.submit(context()?, work, || Arc::new(()))
}

pub(crate) fn on_event(work: fn(Arc<Event>) -> Work, event: Handle, when: When) -> Result {
    bare(work(context()?.events.get(event).ok_or(Status::InvalidValue)?), when)
}

pub(crate) fn embed(child: Handle, when: When) -> Result {
    bare(Work::Child(graph(child)?.duplicate()?), when)
}

pub(crate) fn launch(description: In<KernelNode>, when: When) -> Result {
    let (context, node) = (context()?, layouts::read_kernel_node(description)?);
    let kernel = Kernel::named(context, node.function)?;
    // SAFETY: they are the program's own pointers, as if it had passed them itself.
    let (values, extra) = unsafe { (In::from_address(node.values), In::from_address(node.extra)) };
    let block = module_arguments(&kernel.function, values, extra)?;
    kernel.launch(
        context,
        Configuration::new(node.grid.0, node.workgroup.0, node.shared_bytes.into()),
        block,
        when,
    )
}

pub(crate) fn fill_rows(node: FillNode, when: When) -> Result {
    require(matches!(node.element_bytes, 1 | 2 | 4))?;
    let element = &node.value.to_le_bytes()[..node.element_bytes as usize];
    let size = [node.width.saturating_mul(node.element_bytes.into()), node.height, 1];
    fill(plane(node.address, Side::Device, node.pitch), element, size, when)
}

pub(crate) fn allocate(description: Out<AllocationNode>, when: When) -> Result {
    let (context, mut node) = (context()?, description.get()?);
    require(node.size > 0 && node.pool.ty == ALLOCATION_PINNED && node.pool.location.check().is_ok())?;
    let memory = context.graph_memory(node.size)?;
    node.address = memory.address;
    when.submit(context, Work::Allocate(memory), || Arc::new(node))?;
    description.set(node)
}

pub(crate) fn free(address: Address, when: When) -> Result {
    bare(Work::Free(context()?.graphs.memory_to_free(address)?), when)
}

pub(crate) fn copy_box(description: In<Copy3D>, when: When) -> Result {
    as_given(description.get()?, when, |when| boxes(description, when))
}

/// The addresses of its arguments stay valid until the node gets another list.
pub fn hipGraphKernelNodeGetParams(node: Handle, out: Out<KernelNode>) -> Result {
    layouts::write_kernel_node(out, parameters::<KernelParameters>(node)?.node)
}

pub fn hipGraphAddKernelNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: In<KernelNode>,
) -> Result {
    add(out, graph, after.list(count)?, |when| launch(description, when))
}

pub fn hipGraphKernelNodeSetParams(node: Handle, description: In<KernelNode>) -> Result {
    let (old, new) = (parameters::<KernelParameters>(node)?, description.get()?);
    if (new.function, new.values) != (old.node.function, old.node.values) {
        return set(node, |when| launch(description, when));
    }
    // The program edits the node's own list of arguments, and may use it again.
    let kept = KernelParameters { node: new, storage: old.storage.clone() };
    set(node, |when| as_given(kept, when, |when| launch(description, when)))
}

pub fn hipGraphExecKernelNodeSetParams(
    executable: Handle,
    node: Handle,
    description: In<KernelNode>,
) -> Result {
    set_in(executable, node, |when| launch(description, when))
}

pub fn hipGraphAddMemcpyNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: In<Copy3D>,
) -> Result {
    add(out, graph, after.list(count)?, |when| copy_box(description, when))
}

pub fn hipGraphMemcpyNodeSetParams(node: Handle, description: In<Copy3D>) -> Result {
    set(node, |when| copy_box(description, when))
}

pub fn hipGraphExecMemcpyNodeSetParams(executable: Handle, node: Handle, description: In<Copy3D>) -> Result {
    set_in(executable, node, |when| copy_box(description, when))
}

pub fn hipGraphAddMemcpyNode1D(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    to: Address,
    from: Address,
    size: u64,
    direction: Direction,
) -> Result {
    add(out, graph, after.list(count)?, |when| line(to, from, size, direction, when))
}

pub fn hipGraphMemcpyNodeSetParams1D(
    node: Handle,
    to: Address,
    from: Address,
    size: u64,
    direction: Direction,
) -> Result {
    set(node, |when| line(to, from, size, direction, when))
}

pub fn hipGraphExecMemcpyNodeSetParams1D(
    executable: Handle,
    node: Handle,
    to: Address,
    from: Address,
    size: u64,
    direction: Direction,
) -> Result {
    set_in(executable, node, |when| line(to, from, size, direction, when))
}

pub fn hipGraphAddMemcpyNodeToSymbol(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    symbol: Address,
    from: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    add(out, graph, after.list(count)?, |when| to_symbol(symbol, from, size, offset, direction, when))
}

pub fn hipGraphMemcpyNodeSetParamsToSymbol(
    node: Handle,
    symbol: Address,
    from: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    set(node, |when| to_symbol(symbol, from, size, offset, direction, when))
}

pub fn hipGraphExecMemcpyNodeSetParamsToSymbol(
    executable: Handle,
    node: Handle,
    symbol: Address,
    from: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    set_in(executable, node, |when| to_symbol(symbol, from, size, offset, direction, when))
}

pub fn hipGraphAddMemcpyNodeFromSymbol(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    to: Address,
    symbol: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    add(out, graph, after.list(count)?, |when| from_symbol(to, symbol, size, offset, direction, when))
}

pub fn hipGraphMemcpyNodeSetParamsFromSymbol(
    node: Handle,
    to: Address,
    symbol: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    set(node, |when| from_symbol(to, symbol, size, offset, direction, when))
}

pub fn hipGraphExecMemcpyNodeSetParamsFromSymbol(
    executable: Handle,
    node: Handle,
    to: Address,
    symbol: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    set_in(executable, node, |when| from_symbol(to, symbol, size, offset, direction, when))
}

pub fn hipGraphAddMemsetNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: In<FillNode>,
) -> Result {
    add(out, graph, after.list(count)?, |when| fill_rows(layouts::read_fill_node(description)?, when))
}

pub fn hipGraphMemsetNodeSetParams(node: Handle, description: In<FillNode>) -> Result {
    set(node, |when| fill_rows(layouts::read_fill_node(description)?, when))
}

pub fn hipGraphExecMemsetNodeSetParams(
    executable: Handle,
    node: Handle,
    description: In<FillNode>,
) -> Result {
    set_in(executable, node, |when| fill_rows(layouts::read_fill_node(description)?, when))
}

pub fn hipGraphAddHostNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: In<HostNode>,
) -> Result {
    add(out, graph, after.list(count)?, |when| call(description.get()?, when))
}

pub fn hipGraphHostNodeSetParams(node: Handle, description: In<HostNode>) -> Result {
    set(node, |when| call(description.get()?, when))
}

pub fn hipGraphExecHostNodeSetParams(executable: Handle, node: Handle, description: In<HostNode>) -> Result {
    set_in(executable, node, |when| call(description.get()?, when))
}

pub fn hipGraphAddEventRecordNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    event: Handle,
) -> Result {
    add(out, graph, after.list(count)?, |when| on_event(Work::Record, event, when))
}

pub fn hipGraphEventRecordNodeSetEvent(node: Handle, event: Handle) -> Result {
    set(node, |when| on_event(Work::Record, event, when))
}

pub fn hipGraphExecEventRecordNodeSetEvent(executable: Handle, node: Handle, event: Handle) -> Result {
    set_in(executable, node, |when| on_event(Work::Record, event, when))
}

pub fn hipGraphAddEventWaitNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    event: Handle,
) -> Result {
    add(out, graph, after.list(count)?, |when| on_event(Work::Wait, event, when))
}

pub fn hipGraphEventWaitNodeSetEvent(node: Handle, event: Handle) -> Result {
    set(node, |when| on_event(Work::Wait, event, when))
}

pub fn hipGraphExecEventWaitNodeSetEvent(executable: Handle, node: Handle, event: Handle) -> Result {
    set_in(executable, node, |when| on_event(Work::Wait, event, when))
}

pub fn hipGraphAddChildGraphNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    child: Handle,
) -> Result {
    add(out, graph, after.list(count)?, |when| embed(child, when))
}

pub fn hipGraphExecChildGraphNodeSetParams(executable: Handle, node: Handle, child: Handle) -> Result {
    set_in(executable, node, |when| embed(child, when))
}

pub fn hipGraphAddEmptyNode(out: Out<Handle>, graph: Handle, after: In<Handle>, count: usize) -> Result {
    add(out, graph, after.list(count)?, |when| bare(Work::Empty, when))
}

pub fn hipGraphAddMemAllocNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: Out<AllocationNode>,
) -> Result {
    add(out, graph, after.list(count)?, |when| allocate(description, when))
}

pub fn hipGraphAddMemFreeNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    address: Address,
) -> Result {
    add(out, graph, after.list(count)?, |when| free(address, when))
}

pub fn hipGraphMemcpyNodeGetParams(node: Handle, out: Out<Copy3D>) -> Result {
    out.set(*parameters::<Copy3D>(node)?)
}

pub fn hipGraphMemsetNodeGetParams(node: Handle, out: Out<FillNode>) -> Result {
    out.set(*parameters::<FillNode>(node)?)
}

pub fn hipGraphHostNodeGetParams(node: Handle, out: Out<HostNode>) -> Result {
    out.set(*parameters::<HostNode>(node)?)
}

pub fn hipGraphMemAllocNodeGetParams(node: Handle, out: Out<AllocationNode>) -> Result {
    out.set(*parameters::<AllocationNode>(node)?)
}

pub fn hipGraphEventRecordNodeGetEvent(node: Handle, out: Out<Handle>) -> Result {
    let Work::Record(event) = operation(node)?.work else { return Err(Status::InvalidValue.into()) };
    out.set(handle_of(&event))
}

pub fn hipGraphEventWaitNodeGetEvent(node: Handle, out: Out<Handle>) -> Result {
    let Work::Wait(event) = operation(node)?.work else { return Err(Status::InvalidValue.into()) };
    out.set(handle_of(&event))
}

pub fn hipGraphChildGraphNodeGetGraph(node: Handle, out: Out<Handle>) -> Result {
    let Work::Child(child) = operation(node)?.work else { return Err(Status::InvalidValue.into()) };
    out.set(handle_of(&child))
}

pub fn hipGraphMemFreeNodeGetParams(node: Handle, out: Out<Address>) -> Result {
    let Work::Free(memory) = operation(node)?.work else { return Err(Status::InvalidValue.into()) };
    out.set(memory.address)
}
