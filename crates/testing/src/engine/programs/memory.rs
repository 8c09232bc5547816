//! Random accesses that are free of races.

use super::{GROUPS, Generator, TABLE_BYTES};
use crate::engine::argument;
use anywarp_ir::*;

pub const LOCAL_BYTES: u32 = 48;

impl Generator<'_> {
    /// A small function of the thread's place and of the loops' counters, with its greatest value.
    pub(super) fn index(&mut self) -> (Value, u32) {
        let (mut sum, mut most) = (self.b.word(0), 0);
        for _ in 0..self.rng.u8(1..3) {
            let (b, rng, threads) = (&self.b, &mut self.rng, self.threads);
            let (thread, number) = (b.local_index(), rng.u32(1..32));
            let (term, bound) = match rng.u8(..12) {
                0 => (b.local_id(*rng.choice(Axis::ALL).unwrap()), threads),
                1 => (b.and(thread, number), number),
                2 => (b.shr(thread, number % 6), threads),
                3 => (b.xor(thread, number), threads + 32),
                4 => (b.sub(threads, thread), threads),
                5 => (b.umin(thread, self.opaque(number)), number),
                6 => (b.mul(b.group_id(Axis::X), number), GROUPS * number),
                7 => (b.mul(b.and(thread, 7), self.opaque(number)), 7 * number),
                8 | 9 if !self.counters.is_empty() => *rng.choice(&self.counters).unwrap(),
                10 => (b.word(number), number),
                _ => (thread, threads),
            };
            (sum, most) = (self.b.add(sum, term), most + bound);
        }
        (sum, most)
    }

    fn size(&mut self) -> Size {
        self.rng.choice([Size::B1, Size::B2, Size::B4, Size::B4, Size::B4, Size::B8, Size::B16]).unwrap()
    }

    /// `base + index * stride`, by one of the ways that compilers have of widening.
    fn pointer(&mut self, base: Value, index: Value, stride: u32) -> Value {
        let (b, far) = (&self.b, self.rng.choice([5, 1 << 31, u32::MAX - 20]).unwrap());
        let offset = match self.rng.u8(..8) {
            0 => b.zero_extend(b.mul(index, stride)),
            1 => b.mul(b.sign_extend(index), stride),
            // The position is negative or wraps between lanes, and a uniform term makes up for it.
            2 => b.add(b.mul(b.sign_extend(b.sub(index, self.opaque(20))), stride), 20 * stride),
            3 => b.mul(b.zero_extend(b.sub(b.add(index, self.opaque(far)), far)), stride),
            4 => b.mul(b.zero_extend(index), b.zero_extend(self.opaque(stride))),
            5 => b.add(b.zero_extend(b.mul(index, stride - 1)), b.sign_extend(index)),
            6 => {
                let member = b.and(b.local_index(), 3);
                b.add(
                    b.mul(b.sign_extend(b.sub(index, member)), stride),
                    b.zero_extend(b.mul(member, stride)),
                )
            }
            _ => b.mul(b.zero_extend(index), stride),
        };
        b.add(base, offset)
    }

    pub(super) fn access(&mut self) {
        let guard = (self.rng.u8(..3) == 0).then(|| self.expression(Type::Bool, 1));
        let data = [(); 4].map(|()| self.expression(Type::I32, 0));
        let size = self.size();
        self.b.set_guard(guard);
        let results = match self.rng.u8(..10) {
            0..4 => self.load_table(size),
            4..7 => {
                self.store_own(size, &data[..size.words()]);
                Values::new()
            }
            7 => self.local_access(size, &data),
            _ => self.atomic(&data),
        };
        self.b.set_guard(None);
        for result in results {
            self.assign(guard.map_or(result, |guard| self.b.select(guard, result, 7)));
        }
    }

    /// It may load each word by itself, as for the members of a structure.
    fn load_table(&mut self, size: Size) -> Values {
        let (bytes, unaligned) = (size.bytes(), self.rng.u8(..6) == 0);
        let (mut index, mut most) = self.index();
        if self.rng.u8(..4) == 0 {
            let word = self.source();
            (index, most) = (self.b.and(word, 63), 63);
        }
        let stride = bytes * self.rng.choice([1, 1, 1, 2, 3]).unwrap() + u32::from(unaligned);
        let stride = if most * stride + bytes <= TABLE_BYTES { stride } else { bytes };
        let room = TABLE_BYTES - (most * stride + bytes);
        let mut first = self.rng.choice([0, room - room % bytes]).unwrap();

        // Only the last thread goes past the end, or else their order would decide which faults first.
        let faults = std::mem::take(&mut self.may_fault);
        if faults {
            index = self.b.local_index();
            first = TABLE_BYTES - (self.threads - 1) * stride - if unaligned { bytes - 1 } else { 0 };
        }
        let base = self.b.add(self.table(), first);
        let address = self.pointer(base, index, stride);
        let access = Access { unaligned, ..Access::new(Space::Global, size, Order::Plain) };
        if size > Size::B4 && !faults && self.rng.bool() {
            let load = |word: u32| {
                self.b.load(Access { size: Size::B4, ..access }, self.b.add(address, 4 * word))[0]
            };
            return (0..bytes / 4).rev().map(load).collect();
        }
        let results = self.b.load(access, address);
        // A load that nothing uses may go, and its fault with it.
        let guard = self.b.set_guard(None);
        self.absorb(guard.map_or(results[0], |guard| self.b.select(guard, results[0], 7)));
        self.b.set_guard(guard);
        results
    }

    /// A number below the workgroup's size that differs between its threads.
    fn own_number(&mut self) -> Value {
        let (b, thread, last) = (&self.b, self.b.local_index(), self.threads - 1);
        match self.rng.u8(..6) {
            0 => b.sub(last, thread),
            1 if self.threads.is_power_of_two() => b.xor(thread, self.rng.u32(..self.threads)),
            2 if self.threads.is_power_of_two() => b.and(b.mul(thread, self.opaque(5)), last),
            3 => b.umin(thread, self.opaque(last)),
            _ => thread,
        }
    }

    /// The address of the thread's own bytes in a new part of the output.
    fn own_place(&mut self, bytes: u32) -> Value {
        let stride = bytes * self.rng.choice([1, 1, 1, 3]).unwrap();
        let base = self.b.add(self.b.unguarded(|| argument(&self.b, 1)), self.output_bytes);
        self.output_bytes += (GROUPS * self.threads * stride).next_multiple_of(16);
        let own = self.own_number();
        let index = self.b.add(self.b.mul(self.b.group_id(Axis::X), self.threads), own);
        self.pointer(base, index, stride)
    }

    pub(super) fn store_own(&mut self, size: Size, data: &[Value]) {
        let order = if self.rng.u8(..12) == 0 { Order::Coherent } else { Order::Plain };
        let address = self.own_place(size.bytes());
        self.b.store(Access::new(Space::Global, size, order), address, data);
    }

    fn atomic(&mut self, data: &[Value; 4]) -> Values {
        let (ty, space) = (self.rng.choice([Type::I32, Type::I32, Type::I64]).unwrap(), Space::Global);
        let address = self.own_place(ty.bits() / 8);
        let (b, reduction) = (&self.b, *self.rng.choice(Reduction::ALL).unwrap());
        let [x, y] = [0, 2].map(|first| self.of_words(ty, [data[first], data[first + 1]]));
        Values::from_slice(&[match self.rng.u8(..6) {
            0 => b.exchange(space, address, x),
            1 => b.compare_exchange(
                space,
                address,
                b.select(b.slt(x, y), 0x5a5a_5a5a_5a5a_5a5au64 & ty.mask(), x),
                y,
            ),
            2 if ty == Type::I32 => b.atomic_fadd(AtomicSum { space, denormals: self.denormals }, address, x),
            3 => b.atomic(AtomicReduction { space, reduction }, address, x),
            _ => b.atomic(AtomicReduction { space, reduction: Reduction::Add }, address, x),
        }])
    }

    pub(super) fn clear_local(&self) {
        let access = Access::new(Space::Local, Size::B4, Order::Plain);
        (0..LOCAL_BYTES).step_by(4).for_each(|offset| self.b.store(access, offset, offset));
    }

    fn local_place(&mut self, size: Size) -> (Access, Value) {
        let (unaligned, bytes) = (self.rng.u8(..8) == 0, size.bytes());
        let number = self.source();
        let offset = self.b.and(number, if unaligned { 31 } else { 32 - bytes });
        // An offset that is not seen to be in bounds must be checked.
        let address = if self.rng.bool() { offset } else { self.b.add(offset, self.opaque(0)) };
        (Access { unaligned, ..Access::new(Space::Local, size, Order::Plain) }, address)
    }

    fn local_access(&mut self, size: Size, data: &[Value; 4]) -> Values {
        let (access, address) = self.local_place(size);
        self.b.store(access, address, &data[..size.words()]);
        let size = self.size();
        let (access, address) = self.local_place(size);
        self.b.load(access, address)
    }

    /// Each thread writes its own slot of shared memory, some write it again, and then each reads any.
    pub(super) fn exchange(&mut self) {
        let size = self.size();
        let (access, own) = (Access::new(Space::Shared, size, Order::Plain), self.own_number());
        let (data, guard) = ([(); 4].map(|()| self.expression(Type::I32, 0)), self.expression(Type::Bool, 1));
        let other = match self.rng.u8(..3) {
            0 => self.own_number(),
            1 => self.source(),
            _ => self.index().0,
        };
        let b = &self.b;
        let start = if self.rng.bool() { b.word(0) } else { self.opaque(0) };
        let place = |number| b.add(b.mul(number, size.bytes()), start);
        b.barrier(Ordered::All);
        b.store(access, place(own), &data[..size.words()]);
        b.guarded(guard, || b.store(access, place(own), &data[4 - size.words()..]));
        b.barrier(Ordered::All);
        let other = b.and(other, (1 << self.threads.ilog2()) - 1);
        if size == Size::B4 && self.rng.bool() {
            let count = AtomicReduction { space: Space::Shared, reduction: Reduction::Add };
            b.guarded(guard, || b.atomic(count, place(other), data[1]));
            b.barrier(Ordered::All);
        }
        b.load(access, place(other)).into_iter().for_each(|result| self.assign(result));
    }
}
