//! What the functions of one kernel have in common: their numbers, shared memory, the stack and the convention.

use super::library::Builtin;
use super::*;
use crate::image::address_of;
use crate::syntax::{Initial, RoutineId};
use anywarp_ir::{
    Array, ArrayExtent, Arrays, Axis, Convention, EntityRef, Function, FunctionId, HiddenArgument,
    HiddenValue,
};
use anywarp_ir::{
    MAX_LOCAL_BYTES, MAX_SHARED_BYTES, MAX_THREADS, Module, Nans, PrimaryMap, Signature, Space,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{OnceCell, RefCell};

/// The bank of all that the runtime supplies.
const HIDDEN_BANK: u32 = 2;
/// The stack of a kernel that recurses or calls `alloca`, beyond one frame of each function.
const DYNAMIC_STACK_BYTES: u32 = 4096;
/// As in CUDA 12.1 and later.
const MAX_ARGUMENT_BYTES: u64 = 32764;
/// The stack and the missed lanes come before a function's own arguments.
pub const LEADING_ARGUMENTS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Routine(RoutineId),
    Builtin(Builtin),
}

/// What lifting finds out.
#[derive(Default)]
pub struct Facts {
    /// By their [`FunctionId`].
    callees: Vec<Callee>,
    ids: FxHashMap<Callee, FunctionId>,
    /// `None` is the scratch word of barriers.
    shared_offsets: FxHashMap<Option<VariableId>, u32>,
    shared_bytes: u32,
    /// The variables whose size the launch gives.
    pub dynamic_shared: Vec<VariableId>,
    pub atomic_origins: Vec<u32>,
    pub has_volatile_accesses: bool,
    pub has_system_atomics: bool,
    pub has_images: bool,
    pub grows_stack: bool,
    pub may_meet_apart: bool,
    pub uses_heap: bool,
}

pub struct Linker<'m> {
    pub module: &'m crate::Module,
    pub facts: RefCell<Facts>,
    pointed_to: OnceCell<Vec<RoutineId>>,
    functions_sync: OnceCell<bool>,
}

/// How much of the stack a function takes, and whom it calls.
#[derive(Default)]
pub struct Usage {
    pub frame_bytes: u32,
    pub callees: Vec<FunctionId>,
}

fn hidden_arguments() -> impl Iterator<Item = HiddenArgument> {
    use HiddenValue::*;
    let along_axes = [Threads, Groups].into_iter().flat_map(|number| Axis::ALL.iter().copied().map(number));
    let all = [DataAddress, HostCalls, OwnShared, ExtraShared, BankAddress(0)]
        .into_iter()
        .chain(along_axes)
        .chain([Heap]);
    (0..).step_by(8).zip(all).map(|(offset, value)| HiddenArgument {
        bank: HIDDEN_BANK,
        offset,
        bytes: 8,
        value,
    })
}

/// As an `i64`.
pub fn read_hidden(b: &Builder, wanted: HiddenValue) -> Value {
    let found = hidden_arguments().find(|hidden| hidden.value == wanted);
    found.map_or(b.unspecified(Type::I64), |hidden| b.read_hidden(hidden))
}

/// For a function with so many words of parameters and of results.
pub fn signature(parameters: usize, results: usize) -> Signature {
    Signature {
        arguments: vec![Type::I32; LEADING_ARGUMENTS + parameters],
        results: vec![Type::I32; 1 + results],
    }
}

impl Linker<'_> {
    pub fn tree(&self) -> &Tree {
        &self.module.tree
    }

    pub fn id_of(&self, callee: Callee) -> FunctionId {
        let Facts { callees, ids, .. } = &mut *self.facts.borrow_mut();
        *ids.entry(callee).or_insert_with(|| {
            callees.push(callee);
            FunctionId::new(callees.len() - 1)
        })
    }

    /// Its own body, or else the library's.
    pub fn callee(&self, id: RoutineId) -> Result<Callee> {
        let routine = &self.tree().routines[id];
        let name = self.tree().text(routine.name);
        match routine.extent {
            _ if routine.is_kernel => {
                Err(Error::unsupported(format!("`{name}` is a kernel, which only the host can launch")))
            }
            Some(_) => Ok(Callee::Routine(id)),
            None => Builtin::named(name).map(Callee::Builtin).ok_or_else(|| {
                Error::unsupported(format!("neither the module nor anywarp's library defines `{name}`"))
            }),
        }
    }

    pub fn signature_of(&self, callee: Callee) -> Result<Signature> {
        let id = match callee {
            Callee::Routine(id) => id,
            Callee::Builtin(builtin) => return Ok(builtin.signature()),
        };
        let (tree, routine) = (self.tree(), &self.tree().routines[id]);
        let words = |list: &[VariableId]| {
            list.iter().map(|&id| routine::word_count(&tree.variables[id])).sum::<Result<usize>>()
        };
        Ok(signature(words(&routine.parameters)?, words(&routine.results)?))
    }

    /// The functions whose address the module takes.
    pub fn pointed_to(&self) -> &[RoutineId] {
        self.pointed_to.get_or_init(|| {
            let tree = self.tree();
            let stored = tree.variables.iter().flat_map(|variable| {
                variable.initial.iter().filter_map(|(_, initial)| match initial {
                    Initial::Address { name, .. } => tree.routine_named(variable.scope, *name),
                    Initial::Number(_) => None,
                })
            });
            let all = tree.routines.iter().flat_map(|routine| &routine.body);
            let moved = all.filter(|inst| !tree.text(inst.mnemonic).starts_with("call")).flat_map(|inst| {
                inst.operands.iter().filter_map(|operand| match operand {
                    Operand::Name { name, .. } => tree.routine_named(inst.scope, *name),
                    _ => None,
                })
            });
            let mut found: Vec<RoutineId> =
                stored.chain(moved).collect::<FxHashSet<_>>().into_iter().collect();
            found.sort();
            found
        })
    }

    /// Whether lanes may have to meet inside some call.
    pub fn functions_sync(&self) -> bool {
        *self.functions_sync.get_or_init(|| {
            let functions = self.tree().routines.iter().filter(|routine| !routine.is_kernel);
            functions
                .flat_map(|routine| &routine.body)
                .any(|inst| meeting::names_lanes(self.tree().text(inst.mnemonic)))
        })
    }

    /// `None` stands for the word that barriers count in.
    pub fn shared_offset(&self, id: Option<VariableId>) -> Result<u32> {
        let facts = &mut *self.facts.borrow_mut();
        if let Some(&offset) = facts.shared_offsets.get(&id) {
            return Ok(offset);
        }
        let variable = id.map(|id| &self.tree().variables[id]);
        let (bytes, alignment) = variable.map_or((4, 4), |variable| (variable.bytes(), variable.alignment));
        let start = u64::from(facts.shared_bytes).next_multiple_of(alignment.into());
        if start + bytes > MAX_SHARED_BYTES.into() {
            return Err(Error::limit(format!(
                "a block has at most {MAX_SHARED_BYTES} bytes of shared memory"
            )));
        }
        facts.shared_bytes = (start + bytes) as u32;
        facts.shared_offsets.insert(id, start as u32);
        Ok(start as u32)
    }

    fn lift_callee(&self, kernel: &Function, callee: Callee) -> Result<(Function, Usage)> {
        let signature = self.signature_of(callee)?;
        let id = match callee {
            Callee::Routine(id) => id,
            Callee::Builtin(builtin) => return Ok((builtin.build(self, kernel), Usage::default())),
        };
        let routine = &self.tree().routines[id];
        let mut function = kernel.new_callee(self.tree().text(routine.name), signature);
        let (usage, _) = routine::lift(self, routine, &mut function)?;
        function.frame_bytes = usage.frame_bytes;
        Ok((function, usage))
    }

    fn arrays(&self, routines: &[&Routine]) -> Arrays {
        let facts = self.facts.borrow();
        let fixed = facts.shared_offsets.iter().filter_map(|(&id, &start)| {
            Some((id?, ArrayExtent::Fixed(start..start + self.tree().variables[id?].bytes() as u32)))
        });
        let dynamic = facts.dynamic_shared.first().map(|&id| (id, ArrayExtent::Rest(facts.shared_bytes)));
        let mut all: Vec<_> = fixed.chain(dynamic).collect();
        all.sort_by_key(|&(id, _)| id);
        let mut indices: FxHashMap<VariableId, usize> =
            all.iter().enumerate().map(|(index, &(id, _))| (id, index)).collect();
        if let Some(&index) = facts.dynamic_shared.first().and_then(|first| indices.get(first)) {
            indices.extend(facts.dynamic_shared.iter().map(|&id| (id, index)));
        }
        let describe = |(id, extent): (VariableId, _)| {
            let name = self.tree().text(self.tree().variables[id].name).to_owned();
            Array { name, space: Space::Shared, extent, declared_at: None }
        };
        let reached = routines.iter().flat_map(|routine| provenance::reached(self.tree(), routine, &indices));
        Arrays { reached: Some(reached.collect()), all: all.into_iter().map(describe).collect() }
    }
}

/// The deepest that the stack gets under the kernel, or `None` if a function can recurse. Callees leave before their callers.
fn stack_depth(kernel: &Usage, functions: &[Usage]) -> Option<u64> {
    let mut depths: Vec<Option<u64>> = vec![None; functions.len()];
    let below = |usage: &Usage, depths: &[Option<u64>]| {
        let deepest =
            usage.callees.iter().try_fold(0, |most: u64, callee| Some(most.max(depths[callee.index()]?)));
        Some(deepest? + u64::from(usage.frame_bytes))
    };
    loop {
        let mut has_grown = false;
        for index in (0..functions.len()).rev() {
            if depths[index].is_none() {
                depths[index] = below(&functions[index], &depths);
                has_grown |= depths[index].is_some();
            }
        }
        if !has_grown {
            return below(kernel, &depths);
        }
    }
}

fn header(module: &crate::Module, routine: &Routine) -> Result<Function> {
    let mut kernel = Function::new(module.tree.text(routine.name), WARP_WIDTH);
    let places = || module.parameter_places(routine).map(|(_, bytes)| bytes);
    let argument_bytes = places().last().map_or(0, |bytes| bytes.end);
    if argument_bytes > MAX_ARGUMENT_BYTES {
        return Err(Error::limit(format!("a kernel's parameters have at most {MAX_ARGUMENT_BYTES} bytes")));
    }
    let may_be_pointer =
        |bytes: &std::ops::Range<u64>| bytes.start.is_multiple_of(8) && bytes.end - bytes.start == 8;
    kernel.nans = Nans::AllOnes;
    kernel.convention = Convention {
        has_variables_in_memory: true,
        marks_atomic_stores: true,
        argument_bytes: argument_bytes as u32,
        pointers: places().filter(may_be_pointer).map(|bytes| bytes.start as u32).collect(),
        required_workgroup: routine.required_threads,
        max_threads: Some(routine.max_threads.unwrap_or(MAX_THREADS).min(MAX_THREADS)),
        max_shared_bytes: Some(MAX_SHARED_BYTES),
        ..Convention::default()
    };
    Ok(kernel)
}

/// `describe` gets the kernel's variables in shared memory, if it is there.
pub fn lift(
    module: &crate::Module,
    id: RoutineId,
    extra_stack_bytes: u32,
    describe: Option<&mut Arrays>,
) -> Result<Module> {
    let linker = Linker {
        module,
        facts: RefCell::default(),
        pointed_to: OnceCell::new(),
        functions_sync: OnceCell::new(),
    };
    let routine = &module.tree.routines[id];
    let mut kernel = header(module, routine)?;
    let (kernel_usage, exit) = routine::lift(&linker, routine, &mut kernel)?;
    let (mut functions, mut usages, mut routines) =
        (PrimaryMap::<FunctionId, Function>::new(), Vec::new(), vec![routine]);
    while let Some(callee) = { linker.facts.borrow().callees.get(functions.len()).copied() } {
        let (function, usage) = linker.lift_callee(&kernel, callee)?;
        functions.push(function);
        usages.push(usage);
        routines.extend(if let Callee::Routine(id) = callee {
            Some(&module.tree.routines[id])
        } else {
            None
        });
    }
    for &id in linker.pointed_to.get().into_iter().flatten() {
        let lifted =
            linker.callee(id).ok().and_then(|callee| linker.facts.borrow().ids.get(&callee).copied());
        lifted.into_iter().for_each(|lifted| functions[lifted].address = Some(address_of(id)));
    }

    let mut facts = linker.facts.borrow_mut();
    if facts.may_meet_apart {
        meeting::check(&mut kernel, exit, routine.name.start);
    }
    let alignments =
        facts.dynamic_shared.iter().map(|&id| module.tree.variables[id].alignment.clamp(16, 1024));
    facts.shared_bytes = facts.shared_bytes.next_multiple_of(alignments.max().unwrap_or(1));
    kernel.shared_bytes = facts.shared_bytes;

    let depth = stack_depth(&kernel_usage, &usages).filter(|_| !facts.grows_stack);
    let all_frames =
        usages.iter().chain([&kernel_usage]).map(|usage| u64::from(usage.frame_bytes)).sum::<u64>();
    let local_bytes =
        depth.unwrap_or(all_frames + u64::from(DYNAMIC_STACK_BYTES) + u64::from(extra_stack_bytes));
    if local_bytes > MAX_LOCAL_BYTES.into() {
        return Err(Error::limit(format!("a thread has at most {MAX_LOCAL_BYTES} bytes of local memory")));
    }
    let needs_stack = all_frames > 0 || facts.grows_stack;
    kernel.local_bytes = if needs_stack { local_bytes.next_multiple_of(4) as u32 } else { 0 };

    let convention = &mut kernel.convention;
    convention.has_unbounded_stack = depth.is_none();
    // Code from before independent scheduling passes data within a warp through `volatile` memory alone.
    convention.has_independent_lanes = !facts.has_volatile_accesses;
    convention.has_system_atomics = facts.has_system_atomics;
    convention.has_images = facts.has_images;
    convention.atomic_origins = std::mem::take(&mut facts.atomic_origins);
    let exists = |hidden: &HiddenArgument| match hidden.value {
        HiddenValue::Heap => facts.uses_heap,
        HiddenValue::DataAddress => module.image().is_some(),
        _ => true,
    };
    convention.hidden_arguments = hidden_arguments().filter(exists).collect();
    let is_absent = [
        (Space::Shared, facts.shared_bytes == 0 && facts.dynamic_shared.is_empty()),
        (Space::Local, !needs_stack),
    ];
    convention.unmapped_spaces =
        is_absent.into_iter().filter(|&(_, is_absent)| is_absent).map(|(space, _)| space).collect();
    drop(facts);
    if let Some(arrays) = describe {
        *arrays = linker.arrays(&routines);
    }
    let mut module = Module { kernel, functions };
    module.share_header();
    Ok(module)
}
