//! A function's parameters, blocks and branches.

use super::pointer::Pointer;
use super::*;
use crate::module::Body;
use anywarp_ir::{Edge, Space, Terminator};
use rspirv::spirv::FunctionParameterAttribute;

/// The blocks of one function.
struct Flow<'m> {
    body: &'m Body,
    blocks: FxHashMap<Id, Block>,
    /// Reached, but not lifted. So each block is lifted after those that dominate it.
    pending: Vec<Id>,
    current: Id,
}

impl<'m> Lifter<'m, '_, '_> {
    /// Goes on from the current block.
    pub(super) fn body(&mut self, function: Id, arguments: Vec<Typed<'m>>) -> Result<()> {
        let body = self.module.body(function)?;
        self.spend(body.all.len())?;
        self.bind(body, arguments)?;
        self.find_cells(body)?;
        let entry = body.entry.ok_or_else(|| Error::malformed("the function has no body"))?;
        let mut flow = Flow { body, blocks: FxHashMap::default(), pending: Vec::new(), current: function };
        self.b.jump(self.edge(&mut flow, entry)?);
        while let Some(label) = flow.pending.pop() {
            self.block(&mut flow, label)?;
        }
        Ok(())
    }

    fn leave(&self, results: Vec<Value>) -> Result<()> {
        require(self.b.function().types_of(&results) == self.b.function().result_types())?;
        let is_kernel = self.b.function().is_kernel();
        self.b.terminate(if is_kernel { Terminator::Exit } else { Terminator::Return(results) });
        Ok(())
    }

    fn bind(&mut self, body: &Body, arguments: Vec<Typed<'m>>) -> Result<()> {
        require(arguments.len() == body.parameters.len())?;
        for (argument, &index) in arguments.into_iter().zip(&body.parameters) {
            let parameter = self.module.binary.at(index);
            let mut value = self.typed(self.result_type(parameter)?, argument.parts)?;
            let has = |attribute| self.module.has_attribute(parameter.result, attribute);
            // A kernel's own argument is a copy already.
            if has(FunctionParameterAttribute::ByVal)
                && !has(FunctionParameterAttribute::NoWrite)
                && !self.b.function().is_kernel()
            {
                let (from, ty) = self.pointer_of(&value)?;
                let copy =
                    self.b.word(self.allocate_local(ty.size, self.module.alignment(parameter.result, ty))?);
                self.copy(
                    Pointer::new(Space::Local, copy, ty.alignment),
                    from,
                    self.b.constant(Type::I64, ty.size),
                );
                value = self.typed(value.ty, one(copy))?;
            }
            self.frame.values.insert(parameter.result, value);
        }
        Ok(())
    }

    /// Gives IR variables to those that are only loaded and stored whole.
    fn find_cells(&mut self, body: &Body) -> Result<()> {
        let all = self.module.binary.range(body.all.clone());
        let escaping = self.module.escaping(body);
        for inst in all.filter(|inst| inst.op == Op::Variable && !escaping.contains(&inst.result.0)) {
            let (_, ty) = self.module.pointee(self.result_type(inst)?)?;
            if let Ok(slots) = ty.slots() {
                self.spend(slots.len())?;
                let variables = slots.into_iter().map(|(_, slot)| self.b.new_variable(slot.ty())).collect();
                self.frame.cells.insert(inst.result, (ty, variables));
            }
        }
        Ok(())
    }

    fn block(&mut self, flow: &mut Flow<'m>, label: Id) -> Result<()> {
        flow.current = label;
        self.b.switch_to(flow.blocks[&label]);
        self.b.set_location(None);
        for inst in
            self.module.binary.range(flow.body.blocks[&label].clone()).filter(|inst| inst.op != Op::Phi)
        {
            let mut step = || {
                if self.terminator(flow, inst)? { Ok(true) } else { self.instruction(inst).map(|()| false) }
            };
            if step().map_err(|error: Error| Error { origin: error.origin.or(Some(inst.offset)), ..error })? {
                return Ok(());
            }
        }
        Err(Error::malformed(format!("the block {label} has no end")))
    }

    /// From the current block.
    fn edge(&mut self, flow: &mut Flow<'m>, label: Id) -> Result<Edge> {
        let range = flow
            .body
            .blocks
            .get(&label)
            .ok_or_else(|| Error::malformed(format!("{label} is not a block here")))?;
        let (b, is_new) = (self.b, !flow.blocks.contains_key(&label));
        let (target, mut args) = (*flow.blocks.entry(label).or_insert_with(|| b.new_block()), Vec::new());
        flow.pending.extend(is_new.then_some(label));
        let leading = self.module.binary.range(range.clone());
        for phi in leading
            .take_while(|inst| matches!(inst.op, Op::Phi | Op::Line | Op::NoLine | Op::ExtInst))
            .filter(|inst| inst.op == Op::Phi)
        {
            self.spend(phi.operands.len() / 16)?;
            let pair = phi.operands.chunks(2).position(|pair| pair.get(1) == Some(&flow.current.0));
            let incoming = self.operand(
                phi,
                2 * pair.ok_or_else(|| Error::malformed(format!("`{phi}` has no value for this edge")))?,
            )?;
            let value = self.typed(self.result_type(phi)?, incoming.parts)?;
            if is_new {
                let parts = value.parts.iter().map(|&part| b.add_param(target, b.type_of(part))).collect();
                self.frame.values.insert(phi.result, Typed { parts, ..value });
            }
            args.extend(value.parts);
        }
        Ok(Edge::new(target, args))
    }

    /// Says whether it is one.
    fn terminator(&mut self, flow: &mut Flow<'m>, inst: Instruction<'m>) -> Result<bool> {
        let b = self.b;
        match inst.op {
            Op::Branch => b.jump(self.edge(flow, inst.id(0)?)?),
            Op::BranchConditional => {
                let (slot, condition) = self.components::<1>(inst)?;
                require(slot == Slot::Bool)?;
                b.branch(condition[0][0], self.edge(flow, inst.id(1)?)?, self.edge(flow, inst.id(2)?)?)
            }
            Op::Switch => {
                let (slot, selector) = self.components::<1>(inst)?;
                let (width, default) = (self.width(slot)?, self.edge(flow, inst.id(1)?)?);
                let words = width.bits.div_ceil(32) as usize;
                let case = |index| {
                    Ok((inst.number(index, words)? & width.mask(), self.edge(flow, inst.id(index + words)?)?))
                };
                let mut cases =
                    (2..inst.operands.len()).step_by(words + 1).map(case).collect::<Result<Vec<_>>>()?;
                cases.sort_by_key(|&(number, _)| number);
                search(b, selector[0][0], &cases, &default)
            }
            Op::Return => self.leave(Vec::new())?,
            Op::ReturnValue => {
                let value = self.operand(inst, 0)?;
                self.leave(value.parts.to_vec())?
            }
            Op::Unreachable => b.end_thread(),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// By halves, so that a long switch does not nest deeply.
fn search(b: &Builder, selector: Value, cases: &[(u64, Edge)], default: &Edge) {
    match cases {
        [] => b.jump(default.clone()),
        [(number, edge)] => b.branch(b.eq(selector, *number), edge.clone(), default.clone()),
        _ => {
            let ((lower, upper), halves) = (cases.split_at(cases.len() / 2), [b.new_block(), b.new_block()]);
            b.branch(b.ult(selector, upper[0].0), halves[0], halves[1]);
            for (block, cases) in halves.into_iter().zip([lower, upper]) {
                b.switch_to(block);
                search(b, selector, cases, default);
            }
        }
    }
}
