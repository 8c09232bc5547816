//! Branches, calls and the stack.

use super::library::Builtin;
use super::link::{Callee, read_hidden, signature};
use super::operands::Named;
use super::routine::{STACK_ALIGNMENT, word_count};
use super::*;
use crate::syntax::{Span, Symbol};
use anywarp_ir::{Block, MAX_LOCAL_BYTES, Signedness, TrapReason};

fn name_of(operand: &Operand) -> Option<Span> {
    match *operand {
        Operand::Name { name, is_negated: false } => Some(name),
        _ => None,
    }
}

/// The indices of the instructions that a label, or a list of labels, leads to.
fn targets_of(tree: &Tree, inst: &Instruction, operand: &Operand) -> Option<Vec<usize>> {
    let find = |name: Span| tree.find(inst.scope, tree.text(name), name.start).map(|(symbol, _)| symbol);
    let index = |name: &Span| if let Symbol::Label(index) = *find(*name)? { Some(index) } else { None };
    match &*find(name_of(operand)?)? {
        Symbol::Label(index) => Some(vec![*index]),
        Symbol::BranchTargets(labels) => labels.iter().map(index).collect(),
        _ => None,
    }
}

pub fn branch_targets(tree: &Tree, routine: &Routine) -> std::collections::BTreeSet<usize> {
    let branches = routine.body.iter().filter(|inst| tree.text(inst.mnemonic).starts_with("br"));
    branches.filter_map(|inst| targets_of(tree, inst, inst.operands.last()?)).flatten().collect()
}

impl Lifter<'_, '_> {
    /// Those that the last operand names, which is at `index`.
    fn target_blocks(&self, index: usize) -> Result<Vec<Block>> {
        let label = self.operand(index).ok().filter(|_| self.inst.operands.len() == index + 1);
        let targets =
            label.and_then(|label| targets_of(self.tree, self.inst, label)).filter(|all| !all.is_empty());
        let targets = targets.ok_or_else(|| Error::malformed("its target is no label of this function"))?;
        Ok(targets.into_iter().map(|index| self.frame.block_at(index)).collect())
    }

    /// What follows an instruction that leaves its block is reached only through a label.
    fn start_unreached_block(&self) -> Result<()> {
        self.has("uni");
        self.b.switch_to(self.b.new_block());
        Ok(())
    }

    pub fn branch(&self) -> Result<()> {
        self.b.jump(self.target_blocks(0)?[0]);
        self.start_unreached_block()
    }

    pub fn branch_by_index(&self) -> Result<()> {
        let (b, index) = (self.b, self.get(0, U32)?);
        self.has("idx");
        for (number, target) in (0u32..).zip(self.target_blocks(1)?) {
            let next = b.new_block();
            b.branch(b.eq(index, number), target, next);
            b.switch_to(next);
        }
        self.trap(TrapReason::Guest)
    }

    pub fn leave(&self, ends_thread: bool) -> Result<()> {
        if ends_thread && !self.frame.routine.is_kernel {
            self.b.end_thread();
        } else {
            self.b.jump(self.frame.exit);
        }
        self.start_unreached_block()
    }

    pub fn trap(&self, reason: TrapReason) -> Result<()> {
        self.b.trap(reason);
        self.b.end_thread();
        self.start_unreached_block()
    }

    /// A variable that a call passes or gets back, and which of its family it is.
    fn passed(&self, operand: &Operand) -> Result<(VariableId, u32)> {
        match name_of(operand).map(|name| self.named(name)).transpose()? {
            Some(Named::Register(register, None)) => Ok((register.id, register.index)),
            Some(Named::Variable(id)) if self.tree.variables[id].space == StateSpace::Param => Ok((id, 0)),
            _ => Err(Error::malformed("a call passes only registers, numbers and `.param` variables")),
        }
    }

    /// `parameter` is what a direct call's callee declares for it.
    fn argument_words(&self, argument: &Operand, parameter: Option<VariableId>) -> Result<Values> {
        if let (Operand::Number(_), Some(id)) = (argument, parameter) {
            let ty = self.tree.variables[id].ty;
            let value = self.read(argument, ty)?;
            return Ok(self.b.split(if ty == PRED { self.b.bit(value) } else { value }));
        }
        let (id, index) = self.passed(argument)?;
        self.frame.read_words(self.b, id, index)
    }

    pub fn call(&self) -> Result<()> {
        let (b, frame, linker) = (self.b, self.frame, self.linker);
        let list = |index| match self.inst.operands.get(index) {
            Some(Operand::List(list)) => Some(&list[..]),
            _ => None,
        };
        let first = usize::from(list(0).is_some());
        let target = name_of(self.operand(first)?).ok_or_else(|| Error::malformed("it names no function"))?;
        let direct = if let Named::Routine(id) = self.named(target)? { Some(id) } else { None };
        self.has("uni");
        self.optional_operand(first + 2);

        let mut arguments = vec![b.get(frame.stack_top), b.get(frame.missed)];
        for (index, argument) in list(first + 1).unwrap_or_default().iter().enumerate() {
            let parameter = direct.and_then(|id| self.tree.routines[id].parameters.get(index).copied());
            arguments.extend(self.argument_words(argument, parameter)?);
        }
        let mut results = Vec::new();
        for result in list(0).unwrap_or_default() {
            let (id, index) = self.passed(result)?;
            results.push((id, index, word_count(&self.tree.variables[id])?));
        }
        let wanted =
            signature(arguments.len() - link::LEADING_ARGUMENTS, results.iter().map(|result| result.2).sum());

        let call = if let Some(id) = direct {
            let callee = linker.callee(id)?;
            if linker.signature_of(callee)? != wanted {
                return Err(Error::malformed("its arguments or results differ in size from the function's"));
            }
            frame.callees.borrow_mut().push(linker.id_of(callee));
            b.call(linker.id_of(callee), &arguments[..])
        } else {
            let known = linker.pointed_to().iter().filter_map(|&id| linker.callee(id).ok());
            let fitting = known.filter(|&callee| linker.signature_of(callee).is_ok_and(|own| own == wanted));
            frame.callees.borrow_mut().extend(fitting.map(|callee| linker.id_of(callee)));
            b.call_indirect(
                resized(b, self.value_of(target)?, Type::I32, Signedness::Unsigned),
                &arguments[..],
            )
        };
        let given = b.results_of(call, &wanted.results);
        if direct.is_some_and(|id| {
            linker.callee(id).is_ok_and(|callee| callee == Callee::Builtin(Builtin::AssertFail))
        }) {
            return self.trap(TrapReason::Assertion);
        }
        b.set(frame.missed, given[0]);
        let mut rest = &given[1..];
        for (id, index, count) in results {
            frame.write_words(b, id, index, rest.split_off(..count).unwrap_or_default());
        }
        if linker.functions_sync() {
            frame.meetings.borrow_mut().push(b.block());
        }
        Ok(())
    }

    pub fn allocate(&self) -> Result<()> {
        let (b, ty) = (self.b, self.integer_ty()?);
        let alignment = if self.optional_operand(2).is_some() { self.immediate(2)? } else { 1 };
        require_type(ty.bits >= 32 && alignment.is_power_of_two())?;
        let round_up = |address, alignment: u32| b.and(b.add(address, alignment - 1), !(alignment - 1));
        let start = round_up(b.get(self.frame.stack_top), alignment);
        let bytes = b.umin(self.get(1, ty)?, MAX_LOCAL_BYTES);
        let end = round_up(b.add(start, b.split(bytes)[0]), STACK_ALIGNMENT);
        // A top past the limit makes each access above it a stack overflow.
        self.assign(self.frame.stack_top, b.umin(end, MAX_LOCAL_BYTES));
        self.linker.facts.borrow_mut().grows_stack = true;
        self.put(ty, resized(b, start, ty.container(), Signedness::Unsigned))
    }

    pub fn save_stack(&self) -> Result<()> {
        let ty = self.integer_ty()?;
        self.put(ty, resized(self.b, self.b.get(self.frame.stack_top), ty.container(), Signedness::Unsigned))
    }

    pub fn restore_stack(&self) -> Result<()> {
        let top = self.get(0, self.integer_ty()?)?;
        self.assign(self.frame.stack_top, self.b.split(top)[0]);
        Ok(())
    }

    /// A number that the runtime supplies, as a word.
    pub fn hidden_word(&self, value: anywarp_ir::HiddenValue) -> Value {
        self.b.low(read_hidden(self.b, value))
    }
}
