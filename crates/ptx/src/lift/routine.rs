//! One routine: its blocks, its registers, its parameters and its frame.

use super::link::{LEADING_ARGUMENTS, Usage};
use super::operands::{Named, Register};
use super::*;
use crate::opcode::{Opcode, refuse_newer};
use crate::syntax::Variable as Declared;
use anywarp_ir::{
    Access, Block, Function, FunctionId, MAX_LOCAL_BYTES, Order, Size, Space, Terminator, Variable,
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What each frame starts at a multiple of.
pub const STACK_ALIGNMENT: u32 = 16;
const MAX_PARAMETER_BYTES: u64 = 32 << 10;
const LOCAL_WORD: Access = Access::new(Space::Local, Size::B4, Order::Plain);

pub struct Frame<'a> {
    tree: &'a Tree,
    pub routine: &'a Routine,
    entry: Block,
    /// Where `ret` leads.
    pub exit: Block,
    /// By the index of their first instruction.
    blocks: FxHashMap<usize, Block>,
    registers: RefCell<FxHashMap<Register, Variable>>,
    /// The words of each `.param` variable that needs no address.
    words: RefCell<FxHashMap<(VariableId, u32), Variable>>,
    /// The addresses of its variables in local memory.
    pub locals: FxHashMap<VariableId, Value>,
    /// The offsets of a kernel's parameters.
    pub arguments: FxHashMap<VariableId, u32>,
    pub stack_top: Variable,
    pub carry: Variable,
    pub missed: Variable,
    /// The blocks in which it names other lanes to meet.
    pub meetings: RefCell<Vec<Block>>,
    pub callees: RefCell<Vec<FunctionId>>,
}

/// How many words a call passes for a parameter or a result.
pub fn word_count(variable: &Declared) -> Result<usize> {
    match variable.space {
        StateSpace::Register => Ok((variable.vector * variable.ty.bytes().div_ceil(4)) as usize),
        _ if variable.bytes() <= MAX_PARAMETER_BYTES => Ok(variable.bytes().div_ceil(4) as usize),
        _ => Err(Error::limit(format!("a parameter has at most {MAX_PARAMETER_BYTES} bytes"))),
    }
}

/// Those in `.local` memory, and each `.param` variable of a function whose address is taken.
fn variables_in_memory(tree: &Tree, routine: &Routine) -> Vec<VariableId> {
    let takes_address =
        |inst: &&Instruction| ["mov", "cvta"].iter().any(|name| tree.text(inst.mnemonic).starts_with(name));
    let addressed =
        routine.body.iter().filter(takes_address).filter_map(|inst| match inst.operands.get(1)? {
            &(Operand::Name { name, .. } | Operand::Offset { name, .. }) => {
                match tree.named(inst, name).ok()? {
                    Named::Variable(id) if tree.variables[id].space == StateSpace::Param => Some(id),
                    _ => None,
                }
            }
            _ => None,
        });
    let addressed = addressed.filter(|id| !routine.is_kernel || !routine.parameters.contains(id));
    let locals = routine.variables.clone().filter(|&id| tree.variables[id].space == StateSpace::Local);
    let mut all: Vec<VariableId> = locals.chain(addressed).collect();
    all.sort();
    all.dedup();
    all
}

impl<'a> Frame<'a> {
    /// Also gives the frame's size.
    fn new(linker: &'a Linker, routine: &'a Routine, b: &Builder) -> Result<(Self, u32)> {
        let (tree, in_memory) = (linker.tree(), variables_in_memory(linker.tree(), routine));
        let given =
            |index: usize| if routine.is_kernel { b.word(0) } else { b.function_mut().argument(index) };
        let alignment =
            in_memory.iter().map(|&id| tree.variables[id].alignment).fold(STACK_ALIGNMENT, u32::max);
        // The mask tells later passes that an address in the frame is aligned, and that a sum does not wrap.
        let mask = (2 * MAX_LOCAL_BYTES - 1) & !(alignment - 1);
        let base = b.and(b.add(given(0), alignment - STACK_ALIGNMENT), mask);
        let (mut locals, mut end) = (FxHashMap::default(), 0u64);
        for id in in_memory {
            let start = end.next_multiple_of(tree.variables[id].alignment.max(4).into());
            locals.insert(id, b.add(base, start));
            end = start + tree.variables[id].bytes();
        }
        let size = end.next_multiple_of(STACK_ALIGNMENT.into());
        let with_padding = size + u64::from(alignment - STACK_ALIGNMENT);
        if with_padding > MAX_LOCAL_BYTES.into() {
            return Err(Error::limit(format!(
                "a thread has at most {MAX_LOCAL_BYTES} bytes of local memory"
            )));
        }
        let variable = |start: Value| {
            let variable = b.new_variable(b.type_of(start));
            b.set(variable, start);
            variable
        };
        let places = linker.module.parameter_places(routine).filter(|_| routine.is_kernel);
        let frame = Frame {
            tree,
            routine,
            entry: b.block(),
            exit: b.new_block(),
            blocks: control::branch_targets(tree, routine)
                .into_iter()
                .map(|index| (index, b.new_block()))
                .collect(),
            registers: RefCell::default(),
            words: RefCell::default(),
            locals,
            arguments: places.map(|(id, bytes)| (id, bytes.start as u32)).collect(),
            stack_top: variable(b.add(base, size)),
            carry: variable(b.boolean(false)),
            missed: variable(given(1)),
            meetings: RefCell::default(),
            callees: RefCell::default(),
        };
        Ok((frame, with_padding as u32))
    }

    pub fn block_at(&self, index: usize) -> Block {
        self.blocks[&index]
    }

    pub fn register(&self, b: &Builder, register: Register) -> Variable {
        let ty = self.tree.variables[register.id].ty.container();
        *self.registers.borrow_mut().entry(register).or_insert_with(|| b.new_variable(ty))
    }

    /// It starts as 0, since a store of one byte keeps the others.
    pub fn word(&self, b: &Builder, id: VariableId, index: u32) -> Variable {
        *self.words.borrow_mut().entry((id, index)).or_insert_with(|| {
            let (variable, current) = (b.new_variable(Type::I32), b.block());
            b.switch_to(self.entry);
            b.set(variable, b.word(0));
            b.switch_to(current);
            variable
        })
    }

    /// What a call passes for a variable, or for a register of its family.
    pub fn read_words(&self, b: &Builder, id: VariableId, index: u32) -> Result<Values> {
        let declared = &self.tree.variables[id];
        let count = word_count(declared)? as u32;
        let of_element = |element| {
            let value = b.get(self.register(b, Register { id, index, element }));
            b.split(if declared.ty == PRED { b.bit(value) } else { value })
        };
        Ok(match (declared.space, self.locals.get(&id)) {
            (StateSpace::Register, _) => (0..declared.vector).flat_map(of_element).collect(),
            (StateSpace::Param, Some(&address)) => b.in_pieces(LOCAL_WORD, 4 * count, address, &[]),
            (StateSpace::Param, None) if !self.arguments.contains_key(&id) => {
                (0..count).map(|word| b.get(self.word(b, id, word))).collect()
            }
            _ => return Err(Error::malformed("a call passes only registers and its own `.param` variables")),
        })
    }

    /// `words` are as many as [`word_count`] says.
    pub fn write_words(&self, b: &Builder, id: VariableId, index: u32, words: &[Value]) {
        let declared = &self.tree.variables[id];
        match (declared.space, self.locals.get(&id)) {
            (StateSpace::Register, _) => {
                for (element, part) in (0..).zip(words.chunks(words.len() / declared.vector as usize)) {
                    let unsigned = Ty::new(Kind::Unsigned, declared.ty.width());
                    let value = if declared.ty == PRED {
                        b.ne(part[0], 0)
                    } else {
                        extended(b, unsigned, b.join(part))
                    };
                    b.set(self.register(b, Register { id, index, element }), value);
                }
            }
            (_, Some(&address)) => _ = b.in_pieces(LOCAL_WORD, 4 * words.len() as u32, address, words),
            _ => (0..).zip(words).for_each(|(word, &value)| b.set(self.word(b, id, word), value)),
        }
    }

    fn receive_parameters(&self, b: &Builder) -> Result<()> {
        let mut indices = LEADING_ARGUMENTS..;
        for &id in &self.routine.parameters {
            let own = indices.by_ref().take(word_count(&self.tree.variables[id])?);
            let words: Values = own.map(|index| b.function_mut().argument(index)).collect();
            self.write_words(b, id, 0, &words);
        }
        Ok(())
    }

    fn return_results(&self, b: &Builder) -> Result<()> {
        let mut results = vec![b.get(self.missed)];
        for &id in &self.routine.results {
            results.extend(self.read_words(b, id, 0)?);
        }
        b.terminate(Terminator::Return(results));
        Ok(())
    }
}

fn lift_instruction(linker: &Linker, frame: &Frame, b: &Builder, inst: &Instruction) -> Result<()> {
    let (tree, mnemonic) = (linker.tree(), linker.tree().text(inst.mnemonic));
    refuse_newer(mnemonic)?;
    let mut words = mnemonic.split('.').map(str::trim);
    let opcode = words.next().and_then(Opcode::from_name);
    let opcode =
        opcode.ok_or_else(|| Error::unsupported("there is no such instruction, or it is not supported"))?;
    let suffixes = Suffixes::new(words);
    let mut lifter =
        Lifter { b, tree, linker, frame, inst, suffixes, guard: None, operands_seen: Cell::new(0) };
    match inst.guard.as_ref().map(|guard| lifter.read(guard, PRED)).transpose()? {
        None => lifter.dispatch(opcode)?,
        Some(guard) if dispatch::needs_branch(opcode) => {
            let [taken, next] = [b.new_block(), b.new_block()];
            b.branch(guard, taken, next);
            b.switch_to(taken);
            lifter.dispatch(opcode)?;
            b.jump(next);
            b.switch_to(next);
        }
        Some(guard) => {
            lifter.guard = Some(guard);
            b.guarded(guard, || lifter.dispatch(opcode))?;
        }
    }
    lifter.suffixes.check_all_taken()?;
    if inst.operands.len() > lifter.operands_seen.get() {
        return Err(Error::unsupported("it has more operands than any form that is supported"));
    }
    Ok(())
}

/// Fills `function`, which has only its header.
pub fn lift(linker: &Linker, routine: &Routine, function: &mut Function) -> Result<(Usage, meeting::Exit)> {
    let entry = function.entry;
    let b = Builder::new(function, entry);
    let at_name = |error: Error| error.at(Some(routine.name.start));
    let (frame, frame_bytes) = Frame::new(linker, routine, &b).map_err(at_name)?;
    let start = |block: Block| {
        b.jump(block);
        b.switch_to(block);
    };
    start(b.new_block());
    if !routine.is_kernel {
        frame.receive_parameters(&b).map_err(at_name)?;
    }
    for index in 0..=routine.body.len() {
        frame.blocks.get(&index).copied().into_iter().for_each(start);
        let Some(inst) = routine.body.get(index) else { break };
        b.set_origin(Some(inst.span.start));
        lift_instruction(linker, &frame, &b, inst).map_err(|error| error.at(Some(inst.span.start)))?;
    }
    start(frame.exit);
    if !routine.is_kernel {
        frame.return_results(&b).map_err(at_name)?;
    }
    linker.facts.borrow_mut().may_meet_apart |=
        meeting::may_meet_apart(&b.function(), &frame.meetings.borrow())?;
    let exit = meeting::Exit { block: frame.exit, missed: frame.missed };
    Ok((Usage { frame_bytes, callees: frame.callees.take() }, exit))
}
