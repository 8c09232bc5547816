//! Splits addresses into an index that varies and parts that do not. See [`Addressing`].
//!
//! The access then does most of the arithmetic once for the batch. The index that is left often depends on the
//! thread alone, and so is computed and surveyed once in a launch.

use crate::addressing::{Addressing, Widening};
use anywarp_ir::analysis::{Region, Uniformity};
use anywarp_ir::*;

/// `(index << shift) + bias`, in 32 bits. The bias is uniform.
#[derive(Clone, Copy)]
struct Position {
    index: Value,
    shift: u32,
    bias: Value,
}

/// `base + widen(position) * scale`. The base is uniform.
#[derive(Clone, Copy)]
struct Pointer {
    base: Value,
    position: Value,
    widening: Widening,
    scale: u32,
}

pub struct Addresses {
    uniformity: Uniformity,
    positions: SecondaryMap<Value, Option<Position>>,
    pointers: SecondaryMap<Value, Option<Pointer>>,
    zero: Value,
    wide_zero: Value,
}

/// The values that addresses are sums and multiples of.
pub fn terms(function: &Function, blocks: &[Block]) -> SecondaryMap<Value, bool> {
    use Op::*;
    let mut is_term = SecondaryMap::new();
    for inst in blocks.iter().rev().flat_map(|&block| function.block_instructions(block).rev()) {
        if inst.op.space().is_some() {
            is_term[inst.operands[0]] = true;
        } else if matches!(inst.op, Add | Sub | Or | Shl | Mul | SignExtend | Pack)
            && is_term[inst.results[0]]
        {
            inst.operands.iter().for_each(|&operand| is_term[operand] = true);
        }
    }
    is_term
}

impl Addresses {
    /// Adds the parts of each term to `function`, beside the term. Many stay unused.
    pub fn new(function: &mut Function, body: &Region) -> Self {
        let mut addresses = Addresses {
            uniformity: Uniformity::new(function, body, Scope::Workgroup),
            positions: SecondaryMap::new(),
            pointers: SecondaryMap::new(),
            zero: function.constant(Type::I32, 0),
            wide_zero: function.constant(Type::I64, 0),
        };
        let blocks = body.blocks();
        let is_term = terms(function, &blocks);
        for block in blocks {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let b = Builder::new(function, block);
            for id in insts {
                b.function_mut().blocks[block].insts.push(id);
                let Instruction { op, mut operands, results, .. } = b.function().insts[id].clone();
                let &[result] = &results[..] else { continue };
                if !is_term[result] || addresses.is_uniform(result) {
                    continue;
                }
                if op.is_commutative() && addresses.is_uniform(operands[0]) {
                    operands.swap(0, 1);
                }
                match b.type_of(result) {
                    Type::I32 => addresses.positions[result] = addresses.next_position(&b, op, &operands),
                    _ => addresses.pointers[result] = addresses.next_pointer(&b, op, &operands),
                }
            }
        }
        addresses
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.uniformity.is_uniform(value)
    }

    fn position(&self, value: Value) -> Position {
        if self.is_uniform(value) {
            // Any shift is right, and the greatest leaves that of the other term of a sum as it is.
            return Position { index: self.zero, shift: 31, bias: value };
        }
        self.positions[value].unwrap_or(Position { index: value, shift: 0, bias: self.zero })
    }

    fn pointer(&self, function: &Function, value: Value) -> Pointer {
        let whole = Pointer { base: self.wide_zero, position: value, widening: Widening::Zeros, scale: 1 };
        match function.type_of(value) {
            Type::I64 if self.is_uniform(value) => Pointer { base: value, position: self.zero, ..whole },
            Type::I64 => self.pointers[value].unwrap_or(Pointer { widening: Widening::HighHalf, ..whole }),
            _ => whole,
        }
    }

    fn next_position(&self, b: &Builder, op: Op, operands: &[Value]) -> Option<Position> {
        let &[x, y] = operands else { return None };
        let is_sum = op == Op::Or && b.known(x).possible & b.known(y).possible == 0;
        let (op, first) = (if is_sum { Op::Add } else { op }, self.position(x));
        let (index, shift) = match (op, b.as_constant(y)) {
            (Op::Add | Op::Sub, _) => {
                let second = self.position(y);
                let shift = first.shift.min(second.shift);
                let indices = [first, second].map(|term| b.shl(term.index, term.shift - shift));
                let bias = b.apply(op, &[first.bias, second.bias]);
                return Some(Position { index: b.apply(op, &indices), shift, bias });
            }
            (Op::Shl, Some(count)) => (first.index, first.shift + count as u32 % 32),
            (Op::Mul, Some(factor @ 1..)) => {
                (b.mul(first.index, factor >> factor.trailing_zeros()), first.shift + factor.trailing_zeros())
            }
            (Op::Shl | Op::Mul, None) if self.is_uniform(y) => (b.apply(op, &[first.index, y]), first.shift),
            _ => return None,
        };
        (shift < 32).then(|| Position { index, shift, bias: b.apply(op, &[first.bias, y]) })
    }

    fn next_pointer(&self, b: &Builder, op: Op, operands: &[Value]) -> Option<Pointer> {
        let (pointer, last) = (self.pointer(&b.function(), *operands.first()?), *operands.last()?);
        let factor = match op {
            Op::SignExtend => return Some(Pointer { widening: Widening::Sign, ..pointer }),
            _ if !self.is_uniform(last) => return None,
            Op::Pack => return Some(Pointer { base: b.pack(self.zero, last), ..pointer }),
            Op::Add | Op::Sub => 1,
            Op::Shl => 1 << (b.as_constant(last)? % 64),
            Op::Mul => b.as_constant(last).filter(|&factor| factor != 0)?,
            _ => return None,
        };
        let scale = u32::try_from(factor).ok()?.checked_mul(pointer.scale)?;
        Some(Pointer { base: b.apply(op, &[pointer.base, last]), scale, ..pointer })
    }

    /// The base, bias and index of an access of `bytes`, and how they make up its address.
    pub fn split(
        &self,
        function: &Function,
        access: &Instruction,
        space: Space,
        bytes: u32,
    ) -> ([Value; 3], Addressing) {
        let Pointer { base, position, widening, scale } = self.pointer(function, access.operands[0]);
        let Position { index, shift, bias } = self.position(position);
        let misaligned = if access.op.is_unaligned() { 0 } else { bytes as u8 - 1 };
        ([base, bias, index], Addressing { space, shift: shift as u8, widening, misaligned, scale })
    }
}
