//! Which bytes each thread accesses, where its address depends on its place in the workgroup alone.

use crate::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Of an address's expression, which bounds the recursion.
const MAX_DEPTH: u32 = 24;

pub struct Footprints<'f> {
    function: &'f Function,
    /// A value's bits in each thread, or `None` if they depend on more.
    tables: RefCell<FxHashMap<Value, Option<Rc<[u64]>>>>,
}

impl<'f> Footprints<'f> {
    pub fn new(function: &'f Function) -> Self {
        Footprints { function, tables: RefCell::default() }
    }

    /// Whether it is sure that no two lanes of a warp meet at a byte, one in each access. An access is an `i32`
    /// address and a size.
    pub fn are_apart(&self, accesses: [(Value, u32); 2]) -> bool {
        let [Some(ones), Some(others)] = accesses.map(|(address, _)| self.table(address, MAX_DEPTH)) else {
            return false;
        };
        let width = self.function.warp_width as usize;
        let overlap = |one: u64, other: u64| {
            (other.wrapping_sub(one) as u32) < accesses[0].1
                || (one.wrapping_sub(other) as u32) < accesses[1].1
        };
        ones.chunks(width).zip(others.chunks(width)).all(|(ones, others)| {
            ones.iter().enumerate().all(|(lane, &one)| {
                others
                    .iter()
                    .enumerate()
                    .all(|(other_lane, &other)| lane == other_lane || !overlap(one, other))
            })
        })
    }

    fn table(&self, value: Value, depth: u32) -> Option<Rc<[u64]>> {
        if let Some(known) = self.tables.borrow().get(&value) {
            return known.clone();
        }
        let table = self.tabulate(value, depth);
        self.tables.borrow_mut().insert(value, table.clone());
        table
    }

    fn tabulate(&self, value: Value, depth: u32) -> Option<Rc<[u64]>> {
        let (function, sizes) = (self.function, self.function.workgroup?.map(u64::from));
        let threads = 0..u64::from(function.threads());
        if let Some(bits) = function.as_constant(value) {
            return Some(threads.map(|_| bits).collect());
        }
        let inst = function.producer(value).filter(|_| depth > 0)?;
        match inst.op {
            Op::LocalIndex => Some(threads.collect()),
            Op::LocalId(axis) => {
                let inner: u64 = sizes[..axis as usize].iter().product();
                Some(threads.map(|thread| thread / inner % sizes[axis as usize]).collect())
            }
            // Floats need not come out the same on a device.
            op if op.effect() == Effect::Pure && !function.type_of(value).is_float() => {
                let operands = inst.operands.iter().map(|&operand| self.table(operand, depth - 1));
                let operands: Vec<_> = operands.collect::<Option<_>>()?;
                let t = op.type_parameter(&inst.operands, function);
                let in_thread = |thread| {
                    let bits: Vec<u64> = operands.iter().map(|table| table[thread as usize]).collect();
                    eval::evaluate(op, t, &bits, function.nans)
                };
                threads.map(in_thread).collect()
            }
            _ => None,
        }
    }
}
