//! Moving data between lanes.

use super::arithmetic::trailing_zeros;
use super::{Lifter, refuse, unsupported};
use crate::decode::{Bits, Operand, Pattern, Place};
use crate::opcode::{Lanes, Permute};
use anywarp_ir::*;

/// DPP and `permlane16` work within rows of lanes, and the LDS permutes within halves of a wave of 64.
const ROW: u32 = 16;
const HALF_WAVE: u32 = 32;

impl Lifter<'_, '_> {
    /// The lane with the number `within` in this lane's group of `size`.
    fn neighbour(self, size: u32, within: Value) -> Value {
        self.b.or(self.b.and(self.r.lane, !(size - 1)), self.b.and(within, size - 1))
    }

    /// The entry for this lane in a table of `count` lane numbers.
    fn look_up(self, table: Value, count: u32) -> Value {
        let b = self.b;
        self.neighbour(count, b.split(b.shr(table, b.mul(b.and(self.r.lane, count - 1), count.ilog2())))[0])
    }

    fn in_every_lane(self, operand: Operand) -> Value {
        if let Place::Vector(register) = operand.place {
            self.r.whole_vector(register)
        } else {
            self.bits(operand)
        }
    }

    /// An operand's word in another lane, and whether that lane counts.
    fn fetch(self, operand: Operand, lane: Value, reads_inactive: bool) -> (Value, Value) {
        let b = self.b;
        if reads_inactive {
            return (b.shuffle(self.in_every_lane(operand), lane), b.boolean(true));
        }
        (b.shuffle(self.bits(operand), lane), b.ne(b.shuffle(b.bit(self.r.exec()), lane), 0))
    }

    /// 0 if that lane is not active.
    fn fetch_active(self, operand: Operand, lane: Value) -> Value {
        self.b.shuffle(self.b.select(self.r.exec(), self.bits(operand), 0), lane)
    }

    /// The bits of the first source after any DPP, and whether this lane stays switched on.
    pub fn first_source(self) -> (Value, Value) {
        let (b, lane, source, yes) = (self.b, self.r.lane, self.inst.sources[0], self.b.boolean(true));
        let Some(dpp) = self.inst.dpp else { return (self.bits(source), yes) };
        let place = b.and(lane, ROW - 1);
        let (from, exists) = match dpp.pattern {
            Pattern::Eight(table) => (self.look_up(b.word(table), 8), yes),
            Pattern::Quad(table) => (self.look_up(b.word(table), 4), yes),
            Pattern::ShiftLeft(count) => (b.add(lane, count), b.ult(place, ROW - count)),
            Pattern::ShiftRight(count) => (b.sub(lane, count), b.ule(count, place)),
            Pattern::RotateRight(count) => (self.neighbour(ROW, b.sub(lane, count)), yes),
            Pattern::Mirror => (b.xor(lane, ROW - 1), yes),
            Pattern::HalfMirror => (b.xor(lane, ROW / 2 - 1), yes),
            Pattern::Share(shared) => (self.neighbour(ROW, b.word(shared)), yes),
            Pattern::Xor(mask) => (b.xor(lane, mask), yes),
        };
        let (value, counts) = self.fetch(source, from, dpp.reads_inactive);
        let is_valid = b.and(exists, counts);
        let is_in = |mask: u32, index| if mask == 15 { yes } else { b.ne(b.and(b.shr(mask, index), 1), 0) };
        let is_selected = b.and(is_in(dpp.rows, b.shr(lane, 4)), is_in(dpp.banks, b.shr(place, 2)));
        (b.select(is_valid, value, 0), b.and(is_selected, b.or(is_valid, dpp.fills_zero)))
    }

    pub fn across_lanes(self, lanes: Lanes) -> Result<()> {
        let (b, r, inst, source) = (self.b, self.r, self.inst, self.inst.sources[0]);
        if inst.dpp.is_some()
            || inst.sources[1..].iter().any(|operand| matches!(operand.place, Place::Vector(_)))
        {
            return refuse("its lanes must be chosen by scalars");
        }
        match lanes {
            Lanes::Read => self.write(b.shuffle(self.in_every_lane(source), self.bits(inst.sources[1]))),
            Lanes::ReadFirst => {
                self.write(b.shuffle(self.bits(source), b.smax(trailing_zeros(b, r.lanes(r.exec())), 0)))
            }
            Lanes::Write => {
                let Place::Vector(register) = inst.results[0].place else { return unsupported() };
                let is_chosen = b.eq(r.lane, b.and(self.bits(inst.sources[1]), r.wave_size - 1));
                r.set_whole_vector(
                    register,
                    b.select(is_chosen, self.bits(source), r.whole_vector(register)),
                );
            }
            // A wave of 32 has no other half.
            Lanes::AcrossHalves if r.wave_size == HALF_WAVE => {}
            Lanes::AcrossHalves => self.write(self.fetch(source, b.xor(r.lane, HALF_WAVE), true).0),
            Lanes::WithinRow | Lanes::AcrossRows => {
                let [reads_inactive, fills_zero] = [0, 1].map(|index| inst.sources[index].takes_high[0]);
                let within_row =
                    self.look_up(b.pack(self.bits(inst.sources[1]), self.bits(inst.sources[2])), ROW);
                let (value, counts) = self.fetch(
                    source,
                    b.xor(within_row, if lanes == Lanes::AcrossRows { ROW } else { 0 }),
                    reads_inactive,
                );
                self.write_enabled(&[b.select(counts, value, 0)], b.or(counts, fills_zero));
            }
        }
        Ok(())
    }

    pub fn permute(self, permute: Permute) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let named = || self.neighbour(HALF_WAVE, b.shr(b.add(self.bits(inst.sources[0]), inst.offset), 2));
        self.write(match permute {
            Permute::Fetch => self.fetch_active(inst.sources[1], named()),
            Permute::Send => self.receive(named(), self.bits(inst.sources[1])),
            Permute::Swizzle => self.fetch_active(inst.sources[0], self.swizzled_lane()),
        });
        Ok(())
    }

    /// What the highest active lane that sends to this one sends, or 0.
    fn receive(self, receiver: Value, value: Value) -> Value {
        let (b, r) = (self.b, self.r);
        let senders = (0..r.wave_size.ilog2()).fold(r.lanes(r.exec()), |senders, bit| {
            let has_bit = |lane| b.ne(b.and(lane, 1u32 << bit), 0);
            let setting = r.lanes(has_bit(receiver));
            b.and(senders, b.select(has_bit(r.lane), setting, b.not(setting)))
        });
        b.select(b.eq(senders, 0), 0, b.shuffle(value, b.highest_set(senders)))
    }

    fn swizzled_lane(self) -> Value {
        let (b, lane, pattern) = (self.b, self.r.lane, Bits(self.inst.offset as u128));
        let (mask, count) = (pattern.field(0, 5), pattern.field(5, 5));
        let within = match pattern.field(13, 3) {
            0b111 => b.or(b.shr(b.shr(b.reverse_bits(lane), 27), mask.count_ones()), b.and(lane, mask)),
            0b110 => b.or(
                b.and(lane, mask),
                b.and(if pattern.flag(10) { b.sub(lane, count) } else { b.add(lane, count) }, !mask),
            ),
            0b100 | 0b101 => return self.look_up(b.word(pattern.field(0, 8)), 4),
            _ => b.xor(b.or(b.and(lane, mask), count), pattern.field(10, 5)),
        };
        self.neighbour(HALF_WAVE, within)
    }
}
