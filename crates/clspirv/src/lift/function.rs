//! Lifts each function that a kernel calls, once.
//!
//! OpenCL has no recursion, so private variables have fixed addresses. Callees are lifted first, and a function's variables lie
//! after all of theirs.

use super::*;
use crate::provenance::Placed;
use anywarp_ir::{Function, FunctionId, PrimaryMap, Signature};
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Callee {
    pub id: FunctionId,
    /// Where its private variables end.
    local_end: u32,
}

/// What the functions of one kernel have in common.
#[derive(Default)]
pub struct Shared {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub callees: FxHashMap<Id, Callee>,
    pub shared_bytes: u32,
    /// The address of each variable of the workgroup.
    pub workgroup_variables: FxHashMap<Id, u32>,
    pub placed: Vec<Placed>,
    /// Where subgroups leave values for their workgroup.
    pub exchange: Option<u32>,
    pub atomic_origins: Vec<u32>,
    /// The strings that a line's file may be.
    pub files: FxHashMap<Id, Arc<str>>,
    pub work: usize,
}

impl Module {
    /// Those with a body. A call to any other is judged where it is lifted.
    fn called_by(&self, function: Id) -> Result<Vec<Id>> {
        let all = self.binary.range(self.body(function)?.all.clone());
        let callees = all.filter(|inst| inst.op == Op::FunctionCall).filter_map(|call| call.id(0).ok());
        let has_body = |&callee: &Id| self.body(callee).is_ok_and(|body| body.entry.is_some());
        Ok(callees.map(|callee| self.linked(callee)).filter(has_body).collect())
    }

    /// All that `root` calls, each after its own callees.
    fn callees_first(&self, root: Id) -> Result<Vec<Id>> {
        let mut order = Vec::new();
        let mut finished = FxHashSet::default();
        let mut started = FxHashSet::from_iter([root]);
        let mut path = vec![(root, self.called_by(root)?)];
        while let Some((function, callees)) = path.last_mut() {
            match callees.pop() {
                Some(callee) if finished.contains(&callee) => {}
                Some(callee) if started.insert(callee) => path.push((callee, self.called_by(callee)?)),
                Some(callee) => {
                    return Err(Error::malformed(format!("{callee} is recursive, which OpenCL forbids")));
                }
                None => {
                    finished.insert(*function);
                    order.push(*function);
                    path.pop();
                }
            }
        }
        order.pop();
        Ok(order)
    }

    /// Where the private variables of `function` may start.
    pub(super) fn frame_start(&self, function: Id, shared: &Shared) -> Result<u32> {
        let callees = self.called_by(function)?.into_iter().filter_map(|callee| shared.callees.get(&callee));
        Ok(callees.map(|callee| callee.local_end).max().unwrap_or(0))
    }

    /// `kernel` is the header for the function `root`.
    pub(super) fn lift_callees(&self, kernel: &Function, root: Id) -> Result<Shared> {
        let files = self.all(Op::String).map(|string| (string.result, string.text(0).0.into())).collect();
        let mut shared = Shared { files, ..Shared::default() };
        for id in self.callees_first(self.linked(root))? {
            let mut function = kernel.new_callee(&self.name_of(id), self.signature(id)?);
            let local_start = self.frame_start(id, &shared)?;
            let entry = function.entry;
            let b = Builder::new(&mut function, entry);
            let mut lifter = Lifter::new(self, &b, &mut shared, local_start);
            lifter.callee(id)?;
            let local_end = lifter.local_top;
            let callee = Callee { id: shared.functions.push(function), local_end };
            shared.callees.insert(id, callee);
        }
        Ok(shared)
    }

    fn signature(&self, function: Id) -> Result<Signature> {
        let body = self.body(function)?;
        let types_of = |inst: Instruction| -> Result<Vec<Type>> {
            Ok(self.ty(inst.ty)?.slots()?.into_iter().map(|(_, slot)| slot.ty()).collect())
        };
        let mut signature =
            Signature { arguments: Vec::new(), results: types_of(self.binary.at(body.all.start))? };
        for &index in &body.parameters {
            signature.arguments.extend(types_of(self.binary.at(index))?);
            if signature.arguments.len() > MAX_INSTRUCTIONS {
                return Err(Error::limit(format!(
                    "a function has at most {MAX_INSTRUCTIONS} words of arguments"
                )));
            }
        }
        Ok(signature)
    }
}

impl<'m> Lifter<'m, '_, '_> {
    fn callee(&mut self, function: Id) -> Result<()> {
        let mut indices = 0..;
        let mut arguments = Vec::new();
        for &index in &self.module.body(function)?.parameters {
            let ty = self.result_type(self.module.binary.at(index))?;
            let own = indices.by_ref().take(ty.slots()?.len());
            arguments
                .push(Typed { ty, parts: own.map(|index| self.b.function_mut().argument(index)).collect() });
        }
        self.body(function, arguments)
    }

    pub(super) fn call(&mut self, inst: Instruction<'m>) -> Result<Values> {
        let function = self.module.linked(inst.id(0)?);
        let import = self.module.import_name(function);
        if let Some(cast) = import.as_deref().and_then(mangled::integer_conversion) {
            return self.cast(inst.without_first(1), cast);
        }
        let parameters = self.module.body(function)?.parameters.len();
        let callee = *self
            .shared
            .callees
            .get(&function)
            .ok_or_else(|| Error::malformed("the function has no body"))?;
        let mut arguments = Values::new();
        for index in 1..inst.operands.len() {
            arguments.extend(self.operand(inst, index)?.parts);
        }
        self.spend(arguments.len() / 4)?;
        let declared = &self.shared.functions[callee.id];
        require(inst.operands.len() == 1 + parameters)?;
        require(self.b.function().types_of(&arguments) == declared.argument_types())?;
        Ok(self.b.results_of(self.b.call(callee.id, &arguments[..]), declared.result_types()))
    }
}
