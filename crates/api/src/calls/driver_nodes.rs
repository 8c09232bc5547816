//! Nodes that the driver API describes in structures of its own.

use super::driver_copies::boxes;
use super::graph_nodes::{add, fill_rows, set, set_in};
use crate::abi::*;
use crate::host::dialect;

fn fill_node(description: In<DriverFillNode>) -> Result<FillNode> {
    if dialect() == Dialect::Rocm7 {
        return description.cast().get();
    }
    description.get().map(FillNode::from)
}

pub fn hipDrvGraphAddMemsetNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: In<DriverFillNode>,
) -> Result {
    add(out, graph, after.list(count)?, |when| fill_rows(fill_node(description)?, when))
}

pub fn hipDrvGraphExecMemsetNodeSetParams(
    executable: Handle,
    node: Handle,
    description: In<DriverFillNode>,
) -> Result {
    set_in(executable, node, |when| fill_rows(fill_node(description)?, when))
}

pub fn hipDrvGraphAddMemcpyNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: In<DriverCopy3D>,
) -> Result {
    add(out, graph, after.list(count)?, |when| boxes(description, when))
}

pub fn hipDrvGraphMemcpyNodeSetParams(node: Handle, description: In<DriverCopy3D>) -> Result {
    set(node, |when| boxes(description, when))
}

pub fn hipDrvGraphExecMemcpyNodeSetParams(
    executable: Handle,
    node: Handle,
    description: In<DriverCopy3D>,
) -> Result {
    set_in(executable, node, |when| boxes(description, when))
}
