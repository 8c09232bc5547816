//! Which variables in shared and local memory the pointer of each access may come from.

use crate::binary::{Id, Instruction};
use crate::{ArgumentKind, EntryPoint, Module};
use anywarp_ir::{Array, ArrayExtent, Arrays, Result, Space};
use rspirv::spirv::{FunctionParameterAttribute, Op, OpenclStd100Op as Std};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// A pointer with a longer history than this is not followed.
const MAX_VISITED: usize = 256;

/// A variable that the lifter has given an address.
pub struct Placed {
    pub id: Id,
    pub space: Space,
    pub bytes: Range<u32>,
}

struct Pointers<'m> {
    module: &'m Module,
    /// What each pointer is made from. It is empty for one that is known to lead to no array.
    inputs: FxHashMap<Id, Vec<Id>>,
    /// The index of each array, by its own pointer.
    arrays: FxHashMap<Id, usize>,
}

/// The indices of the operands that an instruction accesses memory through.
fn accessed(inst: Instruction) -> Range<usize> {
    match inst.op {
        Op::CopyMemory | Op::CopyMemorySized => 0..2,
        Op::ExtInst => match inst.named(1, Std::from_u32) {
            Ok(Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn) => 3..4,
            Ok(Std::vstoren | Std::vstore_half | Std::vstore_halfn | Std::vstorea_halfn) => 4..5,
            _ => 0..0,
        },
        Op::Load | Op::Store => 0..1,
        op if (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32)) => 0..1,
        _ => 0..0,
    }
}

/// The indices of the operands that a pointer is made from.
fn derived(inst: Instruction) -> Option<Vec<usize>> {
    Some(match inst.op {
        Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            vec![0]
        }
        Op::Bitcast
        | Op::CopyObject
        | Op::PtrCastToGeneric
        | Op::GenericCastToPtr
        | Op::GenericCastToPtrExplicit => vec![0],
        Op::Select => vec![1, 2],
        Op::Phi => (0..inst.operands.len()).step_by(2).collect(),
        Op::SpecConstantOp => {
            let inner = Instruction {
                op: inst.named(0, Op::from_u32).ok().filter(|&op| op != inst.op)?,
                ..inst.without_first(1)
            };
            derived(inner)?.into_iter().map(|index| index + 1).collect()
        }
        _ => return None,
    })
}

impl Module {
    pub(crate) fn name_of(&self, id: Id) -> String {
        self.notes(id).find(|note| note.op == Op::Name).map_or(id.to_string(), |note| note.text(0).0)
    }

    pub fn arrays(&self, kernel: usize) -> Result<Arrays> {
        let (_, placed) = self.lift_placing(kernel)?;
        let kernel = &self.kernels[kernel];
        let fixed =
            placed.into_iter().map(|Placed { id, space, bytes }| (id, space, ArrayExtent::Fixed(bytes)));
        let given = self.parameters(kernel)?.filter(|(_, argument)| argument.kind == ArgumentKind::Shared);
        let given = given.map(|(id, argument)| (id, Space::Shared, ArrayExtent::Argument(argument.offset)));
        let mut pointers =
            Pointers { module: self, inputs: FxHashMap::default(), arrays: FxHashMap::default() };
        let mut all = Vec::new();
        for (id, space, extent) in fixed.chain(given) {
            pointers.arrays.insert(id, all.len());
            // Clang puts the kernel's name before that of a variable in shared memory.
            let name = self.name_of(id);
            let own = name.split_once('.').filter(|_| space == Space::Shared).map_or(&*name, |(_, own)| own);
            all.push(Array {
                name: own.split('.').next().unwrap_or(own).to_owned(),
                space,
                extent,
                declared_at: None,
            });
        }
        Ok(Arrays { all, reached: Some(pointers.follow(kernel)?) })
    }

    fn parameters<'k>(
        &self,
        kernel: &'k EntryPoint,
    ) -> Result<impl Iterator<Item = (Id, &'k crate::Argument)>> {
        let ids = self.body(kernel.function)?.parameters.iter().map(|&index| self.binary.at(index).result);
        Ok(ids.zip(&kernel.arguments))
    }
}

impl Pointers<'_> {
    fn follow(&mut self, kernel: &EntryPoint) -> Result<FxHashMap<u32, Vec<usize>>> {
        let module = self.module;
        for (id, argument) in module.parameters(kernel)? {
            if matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant) {
                self.inputs.insert(id, Vec::new());
            }
        }
        let bodies = module.reachable([kernel.function]);
        for body in &bodies {
            let escaping = module.escaping(body);
            let all = module.binary.range(body.all.clone());
            let variables = all.clone().filter(|inst| inst.op == Op::Variable && inst.operands.len() == 1);
            let cells = variables.map(|inst| inst.result).filter(|id| !escaping.contains(&id.0)).collect();
            all.into_iter().try_for_each(|inst| self.add(inst, &cells))?;
        }
        let all = bodies.iter().flat_map(|body| module.binary.range(body.all.clone()));
        Ok(all.filter_map(|inst| Some((inst.offset, self.reached(inst)?))).collect())
    }

    /// Unoptimised code keeps its pointers in `cells`, which are variables that are only loaded and stored.
    fn add(&mut self, inst: Instruction, cells: &FxHashSet<Id>) -> Result<()> {
        let mut link = |to: Id, from: Id| self.inputs.entry(to).or_default().push(from);
        match inst.op {
            Op::Load if cells.contains(&inst.id(0)?) => link(inst.result, inst.id(0)?),
            Op::Store if cells.contains(&inst.id(0)?) => link(inst.id(0)?, inst.id(1)?),
            Op::FunctionCall => {
                let parameters = self.module.body(inst.id(0)?).map_or(&[][..], |body| &body.parameters);
                for (operand, &index) in (1..).zip(parameters) {
                    let parameter = self.module.binary.at(index).result;
                    // The callee has a copy of its own.
                    if !self.module.has_attribute(parameter, FunctionParameterAttribute::ByVal) {
                        link(parameter, inst.id(operand)?);
                    }
                }
            }
            _ => derived(inst)
                .into_iter()
                .flatten()
                .try_for_each(|index| inst.id(index).map(|from| link(inst.result, from)))?,
        }
        Ok(())
    }

    /// `None` if it accesses no array, or if one of its pointers cannot be followed.
    fn reached(&self, inst: Instruction) -> Option<Vec<usize>> {
        let mut pending: Vec<Id> = accessed(inst).map(|index| inst.id(index).ok()).collect::<Option<_>>()?;
        let (mut seen, mut arrays) = (FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            match (self.arrays.get(&id), self.inputs.get(&id)) {
                _ if seen.len() > MAX_VISITED => return None,
                (Some(&array), _) => arrays.push(array),
                (_, Some(inputs)) => pending.extend(inputs),
                _ => match self.module.global(id).ok()? {
                    Instruction { op: Op::Variable | Op::ConstantNull | Op::Undef, .. } => {}
                    constant => pending
                        .extend(derived(constant)?.into_iter().filter_map(|index| constant.id(index).ok())),
                },
            }
        }
        Some(arrays).filter(|arrays| !arrays.is_empty())
    }
}
