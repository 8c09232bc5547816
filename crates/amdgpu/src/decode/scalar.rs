//! The five formats of the scalar unit.

use super::*;

impl Decoder {
    pub(super) fn scalar(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        let (register, first, second, immediate) =
            (bits.field(16, 7), bits.field(0, 8), bits.field(8, 8), bits.field(0, 16));
        let (format, opcode, codes, immediate) = match bits.field(23, 7) {
            0x7d => (Format::Sop1, second, [first, 0], first),
            0x7e => (Format::Sopc, register, [first, second], 0),
            0x7f => (Format::Sopp, register, [0, 0], immediate),
            opcode @ 0x60.. => (Format::Sopk, opcode - 0x60, [register, 0], immediate),
            opcode => (Format::Sop2, opcode, [first, second], 0),
        };
        let (mut instruction, mut codes) = (self.start(format, opcode)?, codes.into_iter());
        for &slot in &instruction.row.results {
            instruction.results.push(self.operand(slot, register)?);
        }
        for &slot in &instruction.row.sources {
            instruction.sources.push(match slot {
                Slot::Immediate => Operand::new(Place::Immediate(immediate), Data::WORD),
                Slot::Literal(_) => self.operand(slot, LITERAL)?,
                _ => self.operand(slot, codes.next().unwrap_or(0))?,
            });
        }
        Ok(instruction)
    }
}
