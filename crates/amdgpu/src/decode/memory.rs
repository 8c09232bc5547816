//! The formats of memory instructions.

use super::*;
use crate::opcode::Opcode;

const OFF: Operand = Operand {
    place: Place::Off,
    data: Data::WORD,
    negates: false,
    is_absolute: false,
    takes_high: [false, true],
};

fn scalars(first: u32, count: u32) -> Operand {
    Operand::new(Place::Scalar(first), Data::words(count))
}

impl Decoder {
    /// The sources are the base and a register with an offset.
    pub(super) fn scalar_memory(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        let mut instruction = self.start(Format::Smem, bits.field(18, 8))?;
        let row = instruction.row;
        instruction.results.extend(
            row.results.iter().map(|&slot| Operand::new(Place::Scalar(bits.field(6, 7)), self.data(slot))),
        );
        instruction.sources.extend(row.sources.iter().map(|&slot| match slot {
            Slot::Immediate => Operand::new(Place::Immediate(bits.field(6, 7)), Data::WORD),
            _ => scalars(2 * bits.field(0, 6), self.data(slot).registers()),
        }));
        if !row.sources.is_empty() {
            instruction.sources.push(scalars(bits.field(57, 7), 1));
            (instruction.offset, instruction.flags.dlc, instruction.flags.glc) =
                (bits.signed(32, 21), bits.flag(13), bits.flag(14));
        }
        Ok(instruction)
    }

    pub(super) fn data_share(&mut self) -> Result<Instruction> {
        let mut instruction = self.start(Format::Ds, self.bits.field(18, 8))?;
        let row = instruction.row;
        let has_address = row.has_address;
        instruction.results.extend(row.results.iter().map(|&slot| self.vector(slot, 56)));
        let fields = [32, 40, 48].into_iter().skip(usize::from(!has_address));
        instruction
            .sources
            .extend(row.sources.iter().zip(fields).map(|(&slot, first)| self.vector(slot, first)));
        (instruction.offset, instruction.flags.gds) = (self.bits.field(0, 16) as i32, self.bits.flag(17));
        Ok(instruction)
    }

    /// An atomic gives a result only with GLC.
    fn vector_data(&self, instruction: &mut Instruction, result_field: u32) -> Option<Operand> {
        let row = instruction.row;
        let has_result = row.sources.is_empty() || instruction.flags.glc;
        instruction
            .results
            .extend(row.results.iter().filter(|_| has_result).map(|&slot| self.vector(slot, result_field)));
        row.sources.first().map(|&slot| self.vector(slot, 40))
    }

    /// The sources are the vector address, any data, and the scalar address.
    pub(super) fn flat(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        let formats = [Format::Flat, Format::Scratch, Format::Global];
        let format = *formats
            .get(bits.field(16, 2) as usize)
            .ok_or_else(|| Error::malformed("there is no such memory segment"))?;
        let mut instruction = self.start(format, bits.field(18, 7))?;
        instruction.flags =
            Flags { dlc: bits.flag(13), glc: bits.flag(14), slc: bits.flag(15), ..Flags::default() };
        let base = Some(bits.field(48, 7)).filter(|&base| base != NULL && format != Format::Flat);
        let words = match format {
            _ if !instruction.row.has_address => 0,
            Format::Scratch => bits.field(55, 1),
            _ => 2 - u32::from(base.is_some()),
        };
        let address = if words == 0 { OFF } else { self.vector(Slot::Data(Data::words(words)), 32) };
        let base = base.map_or(OFF, |first| scalars(first, if format == Format::Scratch { 1 } else { 2 }));
        instruction.sources = [Some(address), self.vector_data(&mut instruction, 56), Some(base)]
            .into_iter()
            .flatten()
            .collect();
        instruction.offset =
            if format == Format::Flat { bits.field(0, 12) as i32 } else { bits.signed(0, 13) };
        Ok(instruction)
    }

    /// The sources are any data, the index and offset, the descriptor, and a scalar offset.
    pub(super) fn buffer(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        let mut instruction = self.start(Format::Buffer, bits.field(18, 8))?;
        if matches!(instruction.opcode(), Opcode::Invalidate(_)) {
            return Ok(instruction);
        }
        if bits.flag(53) {
            return Err(Error::unsupported("buffer accesses that report residency (TFE) are not supported"));
        }
        let (has_offset, has_index) = (bits.flag(54), bits.flag(55));
        instruction.flags = Flags {
            slc: bits.flag(12),
            dlc: bits.flag(13),
            glc: bits.flag(14),
            has_index,
            has_offset,
            ..Flags::default()
        };
        let words = u32::from(has_index) + u32::from(has_offset);
        let address = if words == 0 { OFF } else { self.vector(Slot::Data(Data::words(words)), 32) };
        let rest = [
            address,
            scalars(4 * bits.field(48, 5), 4),
            self.operand(Slot::Data(Data::WORD), bits.field(56, 8))?,
        ];
        instruction.sources = self.vector_data(&mut instruction, 40).into_iter().chain(rest).collect();
        instruction.offset = bits.field(0, 12) as i32;
        Ok(instruction)
    }
}
