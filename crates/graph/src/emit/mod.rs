//! Builds a kernel's IR for a group of stored nodes.
//!
//! An element is computed by asking its operands for theirs, down to what is in memory. Each form of kernel
//! says which elements a thread wants, and what becomes of them.

mod element;
mod index;
mod map;
mod memory;
mod merge;
mod product;
mod reduce;
mod scalar;
mod scope;
mod tile;

use crate::blocking::ceil_div;
use crate::bounds::Bounds;
use crate::fuse::{Form, Group, MAX_DEPTH};
use crate::node::{Layout, NodeId, Nodes, Primitive};
use crate::target::{MOST_UNROLLED, Target};
use anywarp_ir::{Axis, Builder, Function};
use index::{Atom, Derivation, Index};
use rustc_hash::{FxHashMap, FxHashSet};
use scope::Scope;
use tile::{Speculation, Tiling};

/// The origin of the trap for an index that is out of range.
pub const BAD_INDEX: u32 = 0;

/// A tile shrinks until its kernel has no more instructions than this.
const MAX_INSTRUCTIONS: usize = 4000;

/// What all kernels of a plan are built from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub nodes: &'a Nodes,
    pub bounds: &'a [Bounds],
    /// For each node that is in memory.
    pub layouts: &'a [Option<Layout>],
    pub target: Target,
}

/// Its arguments are a word, in 8 bytes, and then the address of each of `buffers`.
pub struct Emitted {
    pub function: Function,
    pub groups: i64,
    pub word: u32,
    pub buffers: Vec<NodeId>,
    /// The nodes that it computes.
    pub computed: Vec<NodeId>,
}

pub struct Emitter<'a> {
    b: Builder<'a>,
    context: Context<'a>,
    /// The nodes that this kernel stores, and so cannot load.
    own: &'a [NodeId],
    scopes: Vec<Scope>,
    atoms: Vec<Atom>,
    derived: FxHashMap<(Derivation, Index, i64), Index>,
    /// Only on a tile's fast path.
    speculation: Option<Speculation>,
    buffers: Vec<NodeId>,
    computed: FxHashSet<NodeId>,
    /// Whether the workgroups run from the last to the first.
    is_backward: bool,
    groups: i64,
    word: u32,
}

fn build(context: Context, own: &[NodeId], is_backward: bool, body: impl FnOnce(&mut Emitter)) -> Emitted {
    let mut function = Function::new("graph", context.target.warp.max(4) as u32);
    function.convention.has_variables_in_memory = true;
    function.convention.has_independent_lanes = true;
    function.convention.has_unlimited_grid = true;
    function.convention.marks_atomic_stores = true;
    let entry = function.entry;
    let mut emitter = Emitter {
        b: Builder::new(&mut function, entry),
        context,
        own,
        scopes: vec![Scope::new(entry)],
        atoms: Vec::new(),
        derived: FxHashMap::default(),
        speculation: None,
        buffers: Vec::new(),
        computed: FxHashSet::default(),
        is_backward,
        groups: 1,
        word: 0,
    };
    body(&mut emitter);
    let Emitter { groups, word, buffers, computed, .. } = emitter;
    let mut computed: Vec<NodeId> = computed.into_iter().chain(own.iter().copied()).collect();
    computed.sort();
    Emitted { function, groups, word, buffers, computed }
}

pub fn emit(context: Context, group: &Group, is_backward: bool) -> Emitted {
    let build = |body: &dyn Fn(&mut Emitter)| build(context, &group.nodes, is_backward, body);
    let tiled = |shape: &[i64], tileable: &[usize], body: &dyn Fn(&mut Emitter, &Tiling)| {
        let mut tiling = Tiling::largest(context, group, shape, tileable);
        loop {
            let emitted = build(&|emitter| body(emitter, &tiling));
            if emitted.function.insts.len() <= MAX_INSTRUCTIONS || !tiling.shrink() {
                return emitted;
            }
        }
    };
    match &group.form {
        Form::Map { shape } => {
            tiled(shape, &Vec::from_iter(0..shape.len()), &|emitter, tiling| emitter.map(tiling))
        }
        Form::Reduce { source, axes, .. } => {
            tiled(source, axes, &|emitter, tiling| emitter.reduce(tiling, axes))
        }
        Form::Product(id) => build(&|emitter| emitter.product(*id)),
        Form::Merge(id) => build(&|emitter| emitter.merge(*id)),
    }
}

/// The elements of a short list, if they depend on constants alone. The IR's builder folds them.
pub fn fold_integers(nodes: &Nodes, id: NodeId, target: Target) -> Option<Vec<i64>> {
    let mut level = FxHashSet::from_iter([id]);
    for _ in 0..MAX_DEPTH {
        let is_plain = |&id: &NodeId| {
            let is_stored = matches!(
                nodes[id].primitive,
                Primitive::Input(_) | Primitive::Product(_) | Primitive::Merge(..)
            );
            !is_stored && nodes[id].elements() <= MOST_UNROLLED
        };
        level = level
            .iter()
            .all(is_plain)
            .then(|| level.iter().flat_map(|&id| nodes[id].operands.clone()).collect())?;
    }
    let target = Target { divides: true, ..target };
    let context = level.is_empty().then_some(Context { nodes, bounds: &[], layouts: &[], target })?;
    let mut integers = None;
    build(context, &[], false, |emitter| {
        let element = |index: i64| {
            let value = emitter.element(id, &[index.into()]);
            emitter.b.as_constant(value).map(|bits| {
                if nodes[id].ty.is_signed() { emitter.register_type(id).signed(bits) } else { bits as i64 }
            })
        };
        integers = (0..nodes[id].elements()).map(element).collect();
    });
    integers
}

impl Emitter<'_> {
    /// Asks for this many workgroups, and gives the number of the thread's own and its number in that.
    fn launch(&mut self, groups: i64, threads: i64) -> [Index; 2] {
        self.b.function_mut().workgroup = Some([threads as u32, 1, 1]);
        self.groups = groups;
        let (b, last) = (&self.b, groups - 1);
        let group =
            if self.is_backward { b.sub(last as u32, b.group_id(Axis::X)) } else { b.group_id(Axis::X) };
        let thread = b.local_index();
        [self.atom(group, last), self.atom(thread, threads - 1)]
    }
}
