//! Splits addresses into a part that varies and parts that do not, so that an access does the arithmetic
//! itself, in 32 bits. See [`Addressing`].

use crate::access::Addressing;
use anywarp_ir::analysis::{Region, Uniformity};
use anywarp_ir::*;

/// `(index << shift) + bias`, in 32 bits.
#[derive(Clone, Copy)]
struct Position {
    index: Value,
    shift: u32,
    bias: Value,
}

/// `base + extend(position) * scale`. A `position` of 64 bits has a scale of 1.
#[derive(Clone, Copy)]
struct Pointer {
    base: Value,
    position: Value,
    sign: Signedness,
    scale: u32,
}

pub struct Addresses {
    positions: SecondaryMap<Value, Option<Position>>,
    pointers: SecondaryMap<Value, Option<Pointer>>,
    zero: Value,
    wide_zero: Value,
}

impl Addresses {
    /// Adds the uniform parts of every varying sum to `function`, beside the sum. Most stay unused.
    pub fn new(function: &mut Function, body: &Region, uniformity: &Uniformity) -> Self {
        let mut addresses = Addresses {
            positions: SecondaryMap::new(),
            pointers: SecondaryMap::new(),
            zero: function.constant(Type::I32, 0),
            wide_zero: function.constant(Type::I64, 0),
        };
        for block in body.blocks() {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let b = Builder::new(function, block);
            for id in insts {
                let inst = b.function().insts[id].clone();
                b.function_mut().blocks[block].insts.push(id);
                let varying = inst.operands.iter().filter(|&&operand| !uniformity.is_uniform(operand));
                if inst.op.effect() != Effect::Pure || varying.count() != 1 {
                    continue;
                }
                let (result, mut operands) = (inst.results[0], inst.operands);
                if inst.op.is_commutative() && uniformity.is_uniform(operands[0]) {
                    operands.swap(0, 1);
                }
                match b.type_of(result) {
                    _ if uniformity.is_uniform(operands[0]) => {}
                    Type::I32 => {
                        addresses.positions[result] = addresses.next_position(&b, inst.op, &operands)
                    }
                    Type::I64 => addresses.pointers[result] = addresses.next_pointer(&b, inst.op, &operands),
                    _ => {}
                }
            }
        }
        addresses
    }

    fn position(&self, value: Value) -> Position {
        self.positions[value].unwrap_or(Position { index: value, shift: 0, bias: self.zero })
    }

    fn pointer(&self, value: Value) -> Pointer {
        self.pointers[value].unwrap_or(Pointer {
            base: self.wide_zero,
            position: value,
            sign: Signedness::Unsigned,
            scale: 1,
        })
    }

    /// Only the first operand varies.
    fn next_position(&self, b: &Builder, op: Op, operands: &[Value]) -> Option<Position> {
        let &[x, y] = operands else { return None };
        let Position { index, mut shift, bias } = self.position(x);
        let op = match op {
            Op::Add | Op::Sub => op,
            Op::Or if b.known(x).possible & b.known(y).possible == 0 => Op::Add,
            Op::Shl => {
                shift += b.as_constant(y)? as u32 % 32;
                op
            }
            _ => return None,
        };
        (shift < 32).then(|| Position { index, shift, bias: b.apply(op, &[bias, y]) })
    }

    /// Only the first operand varies.
    fn next_pointer(&self, b: &Builder, op: Op, operands: &[Value]) -> Option<Pointer> {
        let (x, last) = (operands[0], *operands.last()?);
        let pointer = self.pointer(x);
        let factor = match op {
            Op::SignExtend => return Some(Pointer { sign: Signedness::Signed, ..pointer }),
            Op::Pack => return Some(Pointer { base: b.pack(self.zero, last), ..pointer }),
            Op::Add | Op::Sub => 1,
            Op::Shl => 1 << (b.as_constant(last)? % 64),
            Op::Mul => b.as_constant(last).filter(|&factor| factor != 0)?,
            _ => return None,
        };
        let scale = u32::try_from(factor).ok()?.checked_mul(pointer.scale)?;
        let is_possible = scale == 1 || b.type_of(pointer.position) == Type::I32;
        is_possible.then(|| Pointer { base: b.apply(op, &[pointer.base, last]), scale, ..pointer })
    }

    /// The base, bias and index of an address, and how they make it up.
    pub fn split(&self, function: &Function, address: Value) -> ([Value; 3], Addressing) {
        let Pointer { base, position, sign, scale } = self.pointer(address);
        let Position { index, shift, bias } = self.position(position);
        let is_wide = function.type_of(index) == Type::I64;
        ([base, bias, index], Addressing { shift, scale, sign, is_wide, flushed: 0 })
    }
}
