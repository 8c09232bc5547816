//! One thread: its stack of calls, and the operations that involve no other lane.

use super::{Memory, evaluate};
use crate::analysis::{Cfg, Loops};
use crate::*;
use smallvec::{SmallVec, smallvec};

/// What unspecified values are made of: conspicuous, and unlike what a back end would pick.
pub const UNSPECIFIED: u64 = 0xdead_beef_2152_4110;
/// A deeper recursion is a stack overflow.
const MAX_CALL_DEPTH: usize = 1024;

pub type Bits = SmallVec<[u64; 4]>;

/// A function with the order in which its blocks take turns.
pub struct Code<'a> {
    function: &'a Function,
    loops: Loops,
}

impl<'a> Code<'a> {
    pub fn new(function: &'a Function) -> Result<Self> {
        Ok(Code { function, loops: Loops::new(function, &Cfg::new(function))? })
    }
}

pub struct Workgroup<'a, 'm> {
    pub functions: &'a PrimaryMap<FunctionId, Code<'a>>,
    pub dispatch: &'a Dispatch<'a>,
    pub size: [u32; 3],
    pub id: [u32; 3],
    pub global: &'m mut Memory,
    pub shared: Vec<u8>,
    pub clock: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Before an instruction, or the terminator. A caller stays at its call until that returns.
    At(Block, usize),
    /// About to go around a loop, to one of its headers.
    Repeating(usize, Block),
    /// Just past a barrier that is still closed.
    Waiting(Block, usize),
    Exited,
}

/// One call of a function.
pub struct Frame<'a> {
    /// `None` for the kernel.
    id: Option<FunctionId>,
    pub function: &'a Function,
    loops: &'a Loops,
    pub place: Place,
    arguments: Bits,
    values: SecondaryMap<Value, u64>,
    variables: SecondaryMap<Variable, u64>,
}

/// How far a lane has got in each function on its stack, from the kernel on.
pub type Progress = SmallVec<[(Option<FunctionId>, usize, usize); 2]>;

pub struct Lane<'a> {
    pub index: u32,
    /// Never empty.
    frames: Vec<Frame<'a>>,
    /// Varies what is unspecified, so that no one choice can hide a dependence on it.
    edges_taken: u32,
    local: Vec<u8>,
}

impl<'a> Frame<'a> {
    fn new(id: Option<FunctionId>, code: &'a Code<'a>, arguments: Bits) -> Self {
        Frame {
            id,
            function: code.function,
            loops: &code.loops,
            place: Place::At(code.function.entry, 0),
            arguments,
            values: SecondaryMap::new(),
            variables: SecondaryMap::with_default(UNSPECIFIED),
        }
    }
}

fn trapped(reason: TrapReason, inst: &Instruction) -> Error {
    let problem = match reason {
        TrapReason::Guest => "it trapped there",
        TrapReason::StackOverflow => "stack overflow",
        TrapReason::Assertion => crate::ASSERTION_FAILED,
    };
    Error::new(ErrorKind::Fault, problem).at(inst.origin)
}

/// The space that an address really lies in, and its address there. Local memory has no atomics.
fn resolve(function: &Function, space: Space, address: u64, is_atomic: bool) -> (Space, u64) {
    if space != Space::Generic {
        return (space, address);
    }
    let holds = |space: &Space| space.aperture() == Some((address >> 32) as u32);
    match function.convention.mapped_spaces(is_atomic).find(holds) {
        Some(space) => (space, address & Type::I32.mask()),
        None => (Space::Global, address),
    }
}

impl<'a> Lane<'a> {
    pub fn new(kernel: &'a Code<'a>, index: u32) -> Self {
        let local = vec![0; kernel.function.local_bytes as usize];
        Lane { index, frames: vec![Frame::new(None, kernel, Bits::new())], edges_taken: 0, local }
    }

    pub fn frame(&self) -> &Frame<'a> {
        &self.frames[self.frames.len() - 1]
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'a> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    /// `None` if it cannot run.
    pub fn progress(&self) -> Option<Progress> {
        let of_frame = |frame: &Frame| match frame.place {
            Place::At(block, index) => Some((frame.id, frame.loops.positions[block], index)),
            Place::Repeating(index, _) => {
                Some((frame.id, frame.loops.loops[index].span.end - 1, usize::MAX - index))
            }
            Place::Waiting(..) | Place::Exited => None,
        };
        self.frames.iter().map(of_frame).collect()
    }

    pub fn read(&self, value: Value) -> u64 {
        let frame = self.frame();
        match frame.function.definition(value) {
            Definition::Constant(bits) => bits,
            Definition::Unspecified => {
                UNSPECIFIED.rotate_left(self.index + self.edges_taken) & frame.function.type_of(value).mask()
            }
            Definition::Argument(index) => frame.arguments[index as usize],
            _ => frame.values[value],
        }
    }

    pub fn read_all(&self, values: &[Value]) -> Bits {
        values.iter().map(|&value| self.read(value)).collect()
    }

    pub fn write_all(&mut self, values: &[Value], all_bits: impl IntoIterator<Item = u64>) {
        let frame = self.frame_mut();
        for (&value, bits) in values.iter().zip(all_bits) {
            frame.values[value] = bits & frame.function.type_of(value).mask();
        }
    }

    /// Runs the terminator of `block`.
    pub fn leave(&mut self, block: Block) {
        let function = self.frame().function;
        let edge = match &function.blocks[block].terminator {
            Terminator::Exit => return self.frame_mut().place = Place::Exited,
            Terminator::Return(results) => return self.return_with(self.read_all(results)),
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => &edges[usize::from(self.read(*condition) == 0)],
        };
        self.write_all(&function.blocks[edge.target].params, self.read_all(&edge.args));
        self.edges_taken = (self.edges_taken + 1) % u64::BITS;
        let frame = self.frame_mut();
        frame.place = match frame.loops.repeated_by(block, edge.target) {
            Some(index) => Place::Repeating(index, edge.target),
            None => Place::At(edge.target, 0),
        };
    }

    pub fn call(&mut self, group: &Workgroup<'a, '_>, call: &Instruction) -> Result<()> {
        let id = match call.op {
            Op::Call(id) => id,
            _ => self.callee_at(group, call).ok_or_else(|| trapped(TrapReason::Guest, call))?,
        };
        if self.frames.len() > MAX_CALL_DEPTH {
            return Err(trapped(TrapReason::StackOverflow, call));
        }
        let arguments = self.read_all(call.arguments());
        self.frames.push(Frame::new(Some(id), &group.functions[id], arguments));
        Ok(())
    }

    fn callee_at(&self, group: &Workgroup, call: &Instruction) -> Option<FunctionId> {
        let address = self.read(call.operands[0]) as u32;
        let signature = self.frame().function.call_signature(call);
        let (id, code) = group.functions.iter().find(|(_, code)| code.function.address == Some(address))?;
        (code.function.signature == Some(signature)).then_some(id)
    }

    fn return_with(&mut self, results: Bits) {
        self.frames.pop();
        let caller = self.frame_mut();
        let Place::At(block, index) = caller.place else { return };
        caller.place = Place::At(block, index + 1);
        let function = caller.function;
        let call = &function.insts[function.blocks[block].insts[index]];
        self.write_all(&call.results, results);
    }

    pub fn execute(&mut self, group: &mut Workgroup, inst: &Instruction, operands: &[u64]) -> Result<Bits> {
        let function = self.frame().function;
        if let Some(space) = inst.op.space() {
            return self.access(group, inst, space, operands);
        }
        Ok(smallvec![match inst.op {
            Op::LocalId(axis) => position(self.index.into(), group.size)[axis as usize].into(),
            Op::LocalIndex => self.index.into(),
            Op::GroupId(axis) => group.id[axis as usize].into(),
            Op::Clock => {
                group.clock += 1;
                group.clock
            }
            Op::Get(variable) => self.frame().variables[variable],
            Op::Set(variable) => std::mem::replace(&mut self.frame_mut().variables[variable], operands[0]),
            Op::Trap(reason) => return Err(trapped(reason, inst)),
            Op::Halt => {
                self.frame_mut().place = Place::Exited;
                return Ok(Bits::new());
            }
            // Accesses take effect at once and in order, so there is nothing left to order.
            Op::Fence(_) | Op::SoloFence(_) | Op::Barrier(_) | Op::WarpSync(_) => return Ok(Bits::new()),
            Op::Doomed | Op::Alarm(_) => return Ok(Bits::new()),
            op => {
                let unknown =
                    || Error::unsupported(format!("the evaluator cannot run `{op}`")).at(inst.origin);
                let t = op.type_parameter(&inst.operands, function);
                evaluate(op, t, operands, function.nans).ok_or_else(unknown)?
            }
        }])
    }

    fn access(
        &mut self,
        group: &mut Workgroup,
        inst: &Instruction,
        space: Space,
        operands: &[u64],
    ) -> Result<Bits> {
        let function = self.frame().function;
        let (size, ty) = match inst.op {
            Op::Load(access) | Op::Store(access) => (access.size, Type::I32),
            _ => (Size::of(function.type_of(inst.operands[1])), function.type_of(inst.operands[1])),
        };
        let count = size.bytes() as usize;
        let (space, address) = resolve(function, space, operands[0], inst.op.is_atomic());
        let mut constant = [0; 16];
        let range = address as usize..(address as usize).saturating_add(count);
        let bytes = match space {
            Space::Global | Space::Generic => group.global.bytes(address, count),
            Space::Shared => group.shared.get_mut(range),
            Space::Local => self.local.get_mut(range),
            Space::Constant => {
                group.dispatch.read_constant(address, &mut constant);
                constant.get_mut(..count)
            }
        };
        let is_misaligned = !inst.op.is_unaligned() && !address.is_multiple_of(count as u64);
        let Some(bytes) = bytes.filter(|_| !is_misaligned) else {
            let thread = position(self.index.into(), group.size);
            let is_write = inst.op.has_side_effect();
            let fault = Fault {
                space,
                address,
                bytes: size.bytes(),
                is_write,
                is_misaligned,
                thread,
                group: group.id,
                origin: inst.origin,
            };
            let capacity = if space == Space::Shared { function.shared_bytes } else { function.local_bytes };
            return Err(fault.report(capacity, group.global.allocations()));
        };

        let piece = ty.bits() as usize / 8;
        let old: Bits = bytes
            .chunks(piece)
            .map(|piece| piece.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            .collect();
        let combined = |(op, t)| evaluate(op, t, &[old[0], operands[1]], function.nans).into_iter().collect();
        let new: Bits = match inst.op {
            Op::Store(_) | Op::Exchange(_) => operands[1..].into(),
            Op::CompareExchange(_) if old[0] == operands[1] => smallvec![operands[2]],
            Op::Atomic(atomic) => combined((atomic.reduction.op(), ty)),
            Op::AtomicFAdd(sum) => combined(sum.form(ty)),
            _ => Bits::new(),
        };
        for (piece, bits) in bytes.chunks_mut(piece).zip(new) {
            piece.copy_from_slice(&bits.to_le_bytes()[..piece.len()]);
        }
        Ok(old)
    }
}
