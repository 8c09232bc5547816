//! The register files, as variables.
//!
//! A scalar register is kept twice: as its word, and as this lane's bit of the mask that it may hold.
//! Each write gives both, and whichever is never read is dead code. EXEC is only kept as the bit.

use crate::decode::{EXEC, NULL, Place, SCALAR_REGISTERS, VECTOR_REGISTERS};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

pub struct Registers<'a, 'f> {
    b: &'a Builder<'f>,
    words: Vec<Variable>,
    /// One for each register, or with 64 lanes for each pair.
    bits: Vec<Variable>,
    vectors: Vec<Variable>,
    scc: Variable,
    pub lane: Value,
    is_low_lane: Value,
    pub wave_size: u32,
    /// How many vector registers the wave has.
    pub allocated: u32,
    /// What each variable holds, as far as this block has shown.
    held: RefCell<FxHashMap<Variable, Value>>,
    /// The EXEC of this block's last write to a vector register, and the value before it was masked.
    written: RefCell<FxHashMap<u32, [Value; 2]>>,
}

impl<'a, 'f> Registers<'a, 'f> {
    /// They are the function's first variables. In a kernel, all start as 0.
    pub fn new(b: &'a Builder<'f>, allocated: u32) -> Self {
        let lane = b.lane();
        let wave_size = b.function().warp_width;
        let is_kernel = b.function().is_kernel();
        let zeroed = |ty| {
            let variable = b.new_variable(ty);
            if is_kernel {
                b.set(variable, 0);
            }
            variable
        };
        let file = |count, ty| (0..count).map(|_| zeroed(ty)).collect();
        Registers {
            b,
            words: file(SCALAR_REGISTERS, Type::I32),
            bits: file(SCALAR_REGISTERS * 32 / wave_size, Type::Bool),
            vectors: file(VECTOR_REGISTERS, Type::I32),
            scc: zeroed(Type::Bool),
            lane,
            is_low_lane: b.ult(lane, 32),
            wave_size,
            allocated,
            held: RefCell::default(),
            written: RefCell::default(),
        }
    }

    /// How many variables they take.
    pub fn count(&self) -> usize {
        self.scc.index() + 1
    }

    /// The variables that hold nothing but these registers.
    pub fn variables(&self, places: &[Place]) -> Vec<Variable> {
        let mut variables = Vec::new();
        for &place in places {
            match place {
                Place::Vector(register) => variables.push(self.vectors[register as usize]),
                Place::Scalar(register)
                    if places.contains(&Place::Scalar(register ^ (self.mask_words() - 1))) =>
                {
                    variables.push(self.words[register as usize]);
                    variables.push(self.bits[(register / self.mask_words()) as usize]);
                }
                _ => {}
            }
        }
        variables
    }

    /// Must be called where control flow joins, and after a call.
    pub fn forget(&self) {
        self.held.borrow_mut().clear();
        self.written.borrow_mut().clear();
    }

    fn get(&self, variable: Variable) -> Value {
        *self.held.borrow_mut().entry(variable).or_insert_with(|| self.b.get(variable))
    }

    fn set(&self, variable: Variable, value: Value) {
        self.b.set(variable, value);
        self.held.borrow_mut().insert(variable, value);
    }

    pub fn scc(&self) -> Value {
        self.get(self.scc)
    }

    pub fn set_scc(&self, value: Value) {
        self.set(self.scc, value);
    }

    fn mask_words(&self) -> u32 {
        self.wave_size / 32
    }

    pub fn is_exec(&self, register: u32) -> bool {
        (EXEC..EXEC + self.mask_words()).contains(&register)
    }

    /// This lane's bit of an `i32` or `i64`.
    pub fn own_bit(&self, number: Value) -> Value {
        let b = self.b;
        match b.as_constant(number) {
            Some(bits) if bits == b.type_of(number).mask() => b.boolean(true),
            _ => b.ne(b.and(b.shr(number, self.lane), 1), 0),
        }
    }

    pub fn word(&self, register: u32) -> Value {
        match register {
            NULL => self.b.word(0),
            _ if self.is_exec(register) => self.b.split(self.lanes(self.exec()))[(register - EXEC) as usize],
            _ => self.get(self.words[register as usize]),
        }
    }

    pub fn set_word(&self, register: u32, word: Value) {
        if register == NULL {
            return;
        }
        let (b, bit) = (self.b, self.own_bit(word));
        self.set(self.words[register as usize], word);
        let [low, high] = match register % self.mask_words() {
            _ if self.wave_size == 32 => [bit; 2],
            0 => [bit, self.bit(register)],
            _ => [self.bit(register), bit],
        };
        self.set_bit(register, b.select(self.is_low_lane, low, high));
    }

    pub fn set_word_if(&self, condition: Value, register: u32, word: Value) {
        let (b, old) = (self.b, [self.word(register), self.bit(register)]);
        self.set_word(register, word);
        self.set(self.words[register as usize], b.select(condition, word, old[0]));
        self.set_bit(register, b.select(condition, self.bit(register), old[1]));
    }

    /// This lane's bit of the mask that `register` is part of.
    pub fn bit(&self, register: u32) -> Value {
        if register == NULL {
            self.b.boolean(false)
        } else {
            self.get(self.bits[(register / self.mask_words()) as usize])
        }
    }

    /// The words must be set to match.
    pub fn set_bit(&self, register: u32, bit: Value) {
        if register != NULL {
            self.set(self.bits[(register / self.mask_words()) as usize], bit);
        }
    }

    /// The mask of which each lane has this bit.
    pub fn lanes(&self, bit: Value) -> Value {
        self.b.unguarded(|| self.b.ballot(bit))
    }

    pub fn any(&self, bit: Value) -> Value {
        self.b.ne(self.lanes(bit), 0)
    }

    pub fn set_mask(&self, first: u32, bit: Value) {
        if first != NULL && !self.is_exec(first) {
            (first..)
                .zip(self.b.split(self.lanes(bit)))
                .for_each(|(register, word)| self.set(self.words[register as usize], word));
        }
        self.set_bit(first, bit);
    }

    pub fn exec(&self) -> Value {
        self.bit(EXEC)
    }

    /// What equals `bit` in the active lanes. A comparison's mask is false in the others.
    pub fn where_active(&self, bit: Value) -> Value {
        match self.b.operands_of(Op::And, bit) {
            Some([exec, test] | [test, exec]) if exec == self.exec() => test,
            _ if bit == self.exec() => self.b.boolean(true),
            _ => bit,
        }
    }

    /// Right in every lane.
    pub fn whole_vector(&self, register: u32) -> Value {
        self.get(self.vectors[register as usize])
    }

    /// Right in the active lanes.
    pub fn vector(&self, register: u32) -> Value {
        let written = self.written.borrow().get(&register).copied();
        written
            .filter(|[exec, _]| *exec == self.exec())
            .map_or_else(|| self.whole_vector(register), |[_, value]| value)
    }

    pub fn set_whole_vector(&self, register: u32, value: Value) {
        self.set(self.vectors[register as usize], value);
        self.written.borrow_mut().remove(&register);
    }

    pub fn set_vector(&self, register: u32, value: Value) {
        self.set_whole_vector(register, self.b.select(self.exec(), value, self.whole_vector(register)));
        self.written.borrow_mut().insert(register, [self.exec(), value]);
    }
}
