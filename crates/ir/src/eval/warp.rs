//! Runs the lanes of one warp. This file defines reconvergence.
//!
//! Of the lanes that can run, those earliest in [`Loops::order`] go first, together. A lane that
//! goes around a loop again waits at the loop's end for the others that are still in this trip.

use super::{Memory, evaluate};
use crate::analysis::Loops;
use crate::*;
use smallvec::{SmallVec, smallvec};

/// What unspecified values are made of: conspicuous, and unlike what a back end would pick.
const UNSPECIFIED: u64 = 0xdead_beef_2152_4110;

type Bits = SmallVec<[u64; 4]>;

pub struct Workgroup<'a> {
    pub function: &'a Function,
    pub loops: &'a Loops,
    pub dispatch: &'a Dispatch<'a>,
    pub size: [u32; 3],
    pub id: [u32; 3],
    pub global: &'a mut Memory,
    pub shared: Vec<u8>,
    pub clock: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Before an instruction, or the terminator.
    At(Block, usize),
    /// About to go around a loop, to one of its headers.
    Repeating(usize, Block),
    /// Just past a barrier that is still closed.
    Waiting(Block, usize),
    Exited,
}

struct Lane {
    index: u32,
    place: Place,
    /// Varies what is unspecified, so that no one choice can hide a dependence on it.
    edges_taken: u32,
    values: SecondaryMap<Value, u64>,
    variables: SecondaryMap<Variable, u64>,
    local: Vec<u8>,
}

pub struct Warp {
    lanes: Vec<Lane>,
}

#[derive(PartialEq)]
pub enum Progress {
    /// Each lane is at a barrier or has exited.
    Stopped,
    /// The warp went around a loop, and gives the others a turn.
    Yielded,
}

impl Warp {
    pub fn new(group: &Workgroup, first: u32) -> Self {
        let function = group.function;
        let lane = |index| Lane {
            index,
            place: Place::At(function.entry, 0),
            edges_taken: 0,
            values: SecondaryMap::new(),
            variables: SecondaryMap::with_default(UNSPECIFIED),
            local: vec![0; function.local_bytes as usize],
        };
        Warp { lanes: (first..function.threads().min(first + function.warp_width)).map(lane).collect() }
    }

    pub fn has_exited(&self) -> bool {
        self.lanes.iter().all(|lane| lane.place == Place::Exited)
    }

    pub fn leave_barrier(&mut self) {
        for lane in &mut self.lanes {
            if let Place::Waiting(block, index) = lane.place {
                lane.place = Place::At(block, index);
            }
        }
    }

    pub fn advance(&mut self, group: &mut Workgroup) -> Result<Progress> {
        let (function, loops) = (group.function, group.loops);
        let priority = |place| match place {
            Place::At(block, index) => Some((loops.positions[block], index)),
            Place::Repeating(index, _) => Some((loops.loops[index].span.end - 1, usize::MAX - index)),
            Place::Waiting(..) | Place::Exited => None,
        };
        loop {
            let Some(first) = self.lanes.iter().filter_map(|lane| priority(lane.place)).min() else {
                return Ok(Progress::Stopped);
            };
            let mut active: Vec<&mut Lane> =
                self.lanes.iter_mut().filter(|lane| priority(lane.place) == Some(first)).collect();
            let Place::At(block, index) = active[0].place else {
                for lane in active {
                    if let Place::Repeating(_, header) = lane.place {
                        lane.place = Place::At(header, 0);
                    }
                }
                return Ok(Progress::Yielded);
            };
            let Some(inst) = function.blocks[block].insts.get(index).map(|&inst| &function.insts[inst])
            else {
                active.into_iter().for_each(|lane| lane.leave(group, block));
                continue;
            };
            let next = if matches!(inst.op, Op::Barrier(_)) { Place::Waiting } else { Place::At };
            active.iter_mut().for_each(|lane| lane.place = next(block, index + 1));
            active.retain_mut(|lane| {
                let runs = inst.guard.is_none_or(|guard| lane.read(function, guard) == 1);
                if !runs {
                    inst.results.iter().for_each(|&result| lane.write(function, result, UNSPECIFIED));
                }
                runs
            });
            execute(group, inst, &mut active)?;
        }
    }
}

fn execute(group: &mut Workgroup, inst: &Instruction, active: &mut [&mut Lane]) -> Result<()> {
    let function = group.function;
    let read = |lane: &Lane| inst.operands.iter().map(|&operand| lane.read(function, operand)).collect();
    let all: Vec<(u32, Bits)> =
        active.iter().map(|lane| (lane.index % function.warp_width, read(lane))).collect();
    for (lane, (number, operands)) in active.iter_mut().zip(&all) {
        let results = match inst.op.effect() {
            Effect::CrossLane => across_lanes(inst.op, function, *number, operands, &all),
            _ => lane.execute(group, inst, operands)?,
        };
        inst.results.iter().zip(results).for_each(|(&result, bits)| lane.write(function, result, bits));
    }
    Ok(())
}

/// The results in lane `number`, given the operands of all active lanes.
fn across_lanes(op: Op, function: &Function, number: u32, own: &[u64], all: &[(u32, Bits)]) -> Bits {
    let lanes_where =
        |bit: u64| all.iter().filter(|(_, other)| other[0] == bit).map(|(lane, _)| 1 << lane).sum::<u64>();
    let operand_in = |lane: u32, index: usize| {
        all.iter().find(|other| other.0 == lane).map_or(UNSPECIFIED, |other| other.1[index])
    };
    smallvec![match op {
        Op::Ballot => lanes_where(1),
        Op::Agree => !lanes_where(own[0] ^ 1),
        Op::Shuffle => operand_in(own[1] as u32 % function.warp_width, 0),
        Op::Reduce(reduction) => {
            let members = all.iter().filter(|(lane, _)| own[1] >> lane & 1 == 1).map(|(_, other)| other[0]);
            let combine =
                |a, b| evaluate(reduction.op(), Type::I32, &[a, b], function.nans).unwrap_or(UNSPECIFIED);
            members.fold(reduction.identity(Type::I32), combine)
        }
        Op::MatrixMultiply(product) => return multiply(product, function.nans, number, operand_in),
        _ => (lanes_where(1) != 0).into(),
    }]
}

/// Float sums run in `f32` along K, with one rounding a term; integer sums are exact until the end.
fn multiply(product: MatrixProduct, nans: Nans, number: u32, operand_in: impl Fn(u32, usize) -> u64) -> Bits {
    let ([a, b, c], [.., depth]) = (product.fragments(), product.size());
    let reader = |fragment: Fragment, first_word: usize| {
        let (layout, bits, operand_in) = (fragment.layout(), fragment.element.bits(), &operand_in);
        move |cell| {
            let (slot, lane) = layout.locate(cell, number);
            let word = operand_in(lane, first_word + (slot * bits / 32) as usize);
            let (top_aligned, spare) = (word >> (slot * bits % 32) << (64 - bits), 64 - bits);
            if fragment.element.is_signed() {
                top_aligned as i64 >> spare
            } else {
                (top_aligned >> spare) as i64
            }
        }
    };
    let (left, right, starts) = (reader(a, 0), reader(b, a.words()), reader(c, a.words() + b.words()));
    let float = |element, bits: i64| match element {
        MatrixElement::F16 => Type::F16.float_value(bits as u16 as u64) as f32,
        _ => f32::from_bits((bits as u32) << (32 - element.bits())),
    };
    let (sums, width) = (c.layout(), c.element.bits());
    let mut words: Bits = smallvec![0; c.words()];
    for slot in 0..1 << sums.slots.len() {
        let [row, column] = sums.cell(slot, number);
        let (start, terms) =
            (starts([row, column]), (0..depth).map(|k| (left([row, k]), right([column, k]))));
        let bits = if product.is_float() {
            let sum = terms.fold(float(c.element, start), |sum, (x, y)| {
                float(a.element, x).mul_add(float(b.element, y), sum)
            });
            let ty = if c.element == MatrixElement::F16 { Type::F16 } else { Type::F32 };
            super::float::settle_nan(ty, ty.float_bits(sum.into()), nans)
        } else {
            let sum = start + terms.map(|(x, y)| x * y).sum::<i64>();
            let saturates = c.element == MatrixElement::SaturatingS32;
            (if saturates { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum }) as u64
        };
        words[(slot * width / 32) as usize] |= bits << (slot * width % 32);
    }
    words
}

impl Lane {
    fn read(&self, function: &Function, value: Value) -> u64 {
        match function.definition(value) {
            Definition::Constant(bits) => bits,
            Definition::Unspecified => {
                UNSPECIFIED.rotate_left(self.index + self.edges_taken) & function.type_of(value).mask()
            }
            _ => self.values[value],
        }
    }

    fn write(&mut self, function: &Function, value: Value, bits: u64) {
        self.values[value] = bits & function.type_of(value).mask();
    }

    fn leave(&mut self, group: &Workgroup, block: Block) {
        let function = group.function;
        let edge = match &function.blocks[block].terminator {
            Terminator::Exit => return self.place = Place::Exited,
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => &edges[usize::from(self.read(function, *condition) == 0)],
        };
        let arguments: Vec<u64> = edge.args.iter().map(|&arg| self.read(function, arg)).collect();
        function.blocks[edge.target]
            .params
            .iter()
            .zip(arguments)
            .for_each(|(&param, bits)| self.values[param] = bits);
        self.edges_taken = (self.edges_taken + 1) % u64::BITS;
        self.place = match group.loops.repeated_by(block, edge.target) {
            Some(index) => Place::Repeating(index, edge.target),
            None => Place::At(edge.target, 0),
        };
    }

    fn execute(&mut self, group: &mut Workgroup, inst: &Instruction, operands: &[u64]) -> Result<Bits> {
        let function = group.function;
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
            Op::Get(variable) => self.variables[variable],
            Op::Set(variable) => std::mem::replace(&mut self.variables[variable], operands[0]),
            // Accesses take effect at once and in order, so there is nothing left to order.
            Op::Fence(_) | Op::Barrier(_) | Op::WarpSync(_) => return Ok(Bits::new()),
            op => evaluate(op, op.type_parameter(&inst.operands, function), operands, function.nans)
                .ok_or_else(
                    || Error::unsupported(format!("the evaluator cannot run `{op}`")).at(inst.origin)
                )?,
        }])
    }

    fn access(
        &mut self,
        group: &mut Workgroup,
        inst: &Instruction,
        space: Space,
        operands: &[u64],
    ) -> Result<Bits> {
        let function = group.function;
        let (size, ty) = match inst.op {
            Op::Load(access) | Op::Store(access) => (access.size, Type::I32),
            _ => (Size::of(function.type_of(inst.operands[1])), function.type_of(inst.operands[1])),
        };
        let (address, count) = (operands[0], size.bytes() as usize);
        let mut constant = [0; 16];
        let range = address as usize..(address as usize).saturating_add(count);
        let bytes = match space {
            Space::Global => group.global.bytes(address, count),
            Space::Shared => group.shared.get_mut(range),
            Space::Local => self.local.get_mut(range),
            Space::Constant => {
                group.dispatch.read_constant(address, &mut constant);
                constant.get_mut(..count)
            }
        };
        let is_misaligned = !inst.op.is_unaligned() && !address.is_multiple_of(count as u64);
        let Some(bytes) = bytes.filter(|_| !is_misaligned) else {
            let (thread, is_write) = (position(self.index.into(), group.size), inst.op.writes(space));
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
        let combined = |op| evaluate(op, ty, &[old[0], operands[1]], function.nans).into_iter().collect();
        let new: Bits = match inst.op {
            Op::Store(_) | Op::Exchange(_) => operands[1..].into(),
            Op::CompareExchange(_) if old[0] == operands[1] => smallvec![operands[2]],
            Op::Atomic(atomic) => combined(atomic.reduction.op()),
            Op::AtomicFAdd(_) => {
                combined(Op::FAdd(FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE }))
            }
            _ => Bits::new(),
        };
        for (piece, bits) in bytes.chunks_mut(piece).zip(new) {
            piece.copy_from_slice(&bits.to_le_bytes()[..piece.len()]);
        }
        Ok(old)
    }
}
