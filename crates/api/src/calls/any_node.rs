//! The functions that take a node of any kind.

use super::graph_nodes::*;
use super::graphs::graph;
use super::streams::call;
use crate::abi::*;
use crate::transfer::When;
use anywarp_driver::graph::Work;
use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

// `hipGraphNodeType`.
const KERNEL: u32 = 0;
const COPY: u32 = 1;
const FILL: u32 = 2;
const HOST: u32 = 3;
const CHILD: u32 = 4;
const EMPTY: u32 = 5;
const WAIT: u32 = 6;
const RECORD: u32 = 7;
const ALLOCATE: u32 = 10;
const FREE: u32 = 11;

/// Where `hipGraphNodeParams` has the description for its type, and where a copy's own has its box.
const DESCRIPTION_OFFSET: usize = 16;
const BOX_OFFSET: usize = 16;

/// With a word for people.
fn type_of(work: &Work) -> (u32, &'static str) {
    match work {
        Work::Launch(_) => (KERNEL, "kernel"),
        Work::Copy(_) => (COPY, "copy"),
        Work::Fill(_) => (FILL, "fill"),
        Work::Host(_) => (HOST, "host function"),
        Work::Child(_) => (CHILD, "graph"),
        Work::Empty => (EMPTY, "empty"),
        Work::Wait(_) => (WAIT, "wait for event"),
        Work::Record(_) => (RECORD, "record event"),
        Work::Allocate(_) => (ALLOCATE, "allocate"),
        Work::Free(_) => (FREE, "free"),
    }
}

fn make(node: Out<u32>, when: When) -> Result {
    let ty = node.get()?;
    let description = node.field::<u64>(DESCRIPTION_OFFSET);
    match ty {
        KERNEL => launch(description.as_input().cast(), when),
        COPY => copy_box(description.field(BOX_OFFSET).as_input(), when),
        FILL => fill_rows(crate::cuda::layouts::read_fill_node(description.as_input().cast())?, when),
        HOST => call(description.cast().get()?, when),
        CHILD => embed(description.get()?, when),
        EMPTY => bare(Work::Empty, when),
        WAIT => on_event(Work::Wait, description.get()?, when),
        RECORD => on_event(Work::Record, description.get()?, when),
        ALLOCATE => allocate(description.cast(), when),
        FREE => free(description.get()?, when),
        _ => Err(Status::InvalidValue.into()),
    }
}

/// Other nodes hold the address of a node's memory, so that cannot change.
fn remake(node: Out<u32>, when: When) -> Result {
    require(![ALLOCATE, FREE].contains(&node.get()?))?;
    make(node, when)
}

pub fn hipGraphAddNode(
    out: Out<Handle>,
    graph: Handle,
    after: In<Handle>,
    count: usize,
    description: Out<u32>,
) -> Result {
    add(out, graph, after.list(count)?, |when| make(description, when))
}

pub fn hipGraphNodeSetParams(node: Handle, description: Out<u32>) -> Result {
    set(node, |when| remake(description, when))
}

pub fn hipGraphExecNodeSetParams(executable: Handle, node: Handle, description: Out<u32>) -> Result {
    set_in(executable, node, |when| remake(description, when))
}

pub fn hipGraphNodeGetType(node: Handle, ty: Out<u32>) -> Result {
    ty.set(type_of(&operation(node)?.work).0)
}

/// It gives each node's kind, whatever the flags ask for.
pub fn hipGraphDebugDotPrint(handle: Handle, path: CText) -> Result {
    let (graph, path) = (graph(handle)?, path.bytes()?);
    let mut text = "digraph {\n".to_owned();
    for node in graph.nodes() {
        _ = writeln!(text, "  {node} [label=\"{}\"];", type_of(&graph.operation(node)?.work).1);
    }
    for (from, to) in graph.edges() {
        _ = writeln!(text, "  {from} -> {to};");
    }
    std::fs::write(OsStr::from_bytes(&path), text + "}\n")
        .map_err(|error| Status::OperatingSystem.because(error))
}
