//! The formats of vector arithmetic.

use super::*;

/// Where the short formats' opcodes start among VOP3's.
const LONG_VOP2: u32 = 256;
const LONG_VOP1: u32 = 384;
const ONLY_LONG: u32 = 512;
/// In a short format, this bit of a 16-bit operand's register selects its high half.
const HIGH_HALF: u32 = 128;

impl Decoder {
    /// Takes the word that `code` announces, if it does, and gives the real code of the first source.
    fn data_parallel(&mut self, instruction: &mut Instruction, code: u32) -> Result<u32> {
        if !matches!(code, DPP8 | DPP8_ANY_LANE | DPP16) {
            return Ok(code);
        }
        let word = Bits(self.bits.0 >> (32 * self.words));
        self.words += 1;
        let (control, count) = (word.field(8, 9), word.field(8, 4));
        let pattern = match control {
            _ if code != DPP16 => Pattern::Eight(word.field(8, 24)),
            0..=0xff => Pattern::Quad(control),
            0x101..=0x10f => Pattern::ShiftLeft(count),
            0x111..=0x11f => Pattern::ShiftRight(count),
            0x121..=0x12f => Pattern::RotateRight(count),
            0x140 => Pattern::Mirror,
            0x141 => Pattern::HalfMirror,
            0x150..=0x15f => Pattern::Share(count),
            0x160..=0x16f => Pattern::Xor(count),
            _ => return Err(Error::malformed(format!("RDNA3 has no DPP control {control:#x}"))),
        };
        if instruction.row.sources.first().is_none_or(|&slot| self.data(slot).registers() > 1) {
            return Err(Error::malformed(format!("`{}` has no DPP form", instruction.row.name)));
        }
        instruction.dpp = Some(match code {
            DPP16 => Dpp {
                pattern,
                reads_inactive: word.flag(18),
                fills_zero: word.flag(19),
                banks: word.field(24, 4),
                rows: word.field(28, 4),
            },
            _ => {
                Dpp { pattern, reads_inactive: code == DPP8_ANY_LANE, fills_zero: true, banks: 15, rows: 15 }
            }
        });
        Ok(FIRST_VECTOR + word.field(0, 8))
    }

    /// Operands as the short and the dual formats have them.
    fn short_operands(
        &mut self,
        instruction: &mut Instruction,
        result: u32,
        sources: [u32; 2],
    ) -> Result<()> {
        let mut sources = sources.into_iter();
        let mut operand = |slot, code: &mut dyn FnMut() -> u32| {
            let code = match slot {
                Slot::Mask => VCC,
                Slot::Literal(_) => LITERAL,
                Slot::Scalar => code() % SCALAR_REGISTERS,
                _ => code(),
            };
            let is_high = self.data(slot).is_half() && code >= FIRST_VECTOR + HIGH_HALF;
            let operand = self.operand(slot, if is_high { code - HIGH_HALF } else { code })?;
            Ok(Operand { takes_high: [is_high, true], ..operand })
        };
        let row = instruction.row;
        instruction.results = row
            .results
            .iter()
            .map(|&slot| operand(slot, &mut || FIRST_VECTOR + result))
            .collect::<Result<_>>()?;
        instruction.sources = row
            .sources
            .iter()
            .map(|&slot| operand(slot, &mut || sources.next().unwrap_or(0)))
            .collect::<Result<_>>()?;
        Ok(())
    }

    pub(super) fn short_vector(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        let (code, second, result) = (bits.field(0, 9), bits.field(9, 8), bits.field(17, 8));
        let mut instruction = match bits.field(25, 6) {
            0x3f => self.start(Format::Vop1, second),
            0x3e => self.start(Format::Vopc, result),
            opcode => self.start(Format::Vop2, opcode),
        }?;
        let first = self.data_parallel(&mut instruction, code)?;
        self.short_operands(&mut instruction, result, [first, FIRST_VECTOR + second])?;
        if code == DPP16 {
            for (source, bit) in instruction.sources.iter_mut().zip([52, 54]) {
                (source.negates, source.is_absolute) = (bits.flag(bit), bits.flag(bit + 1));
            }
        }
        Ok(instruction)
    }

    pub(super) fn dual(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        let (mut x, mut y) =
            (self.start(Format::Vopd, bits.field(22, 4))?, self.start(Format::Vopd, bits.field(17, 5))?);
        let sources = |first| [bits.field(first, 9), FIRST_VECTOR + bits.field(first + 9, 8)];
        self.short_operands(&mut x, bits.field(56, 8), sources(0))?;
        // One result is in an even register, and the other in an odd one.
        self.short_operands(&mut y, bits.field(49, 7) << 1 | u32::from(!bits.flag(56)), sources(32))?;
        if self.wave_size != 32 {
            return Err(Error::malformed("a wave of 64 lanes has no dual instructions"));
        }
        Ok(Instruction { partner: Some(y.into()), ..x })
    }

    /// Operands as VOP3 and VOP3P have them.
    fn long_operands(&mut self, instruction: &mut Instruction) -> Result<()> {
        let (bits, row) = (self.bits, instruction.row);
        let has_carry = row.results.len() == 2;
        let first = self.data_parallel(instruction, bits.field(32, 9))?;
        for (&slot, code) in row.results.iter().zip([bits.field(0, 8), bits.field(8, 7)]) {
            let code = if matches!(slot, Slot::Mask | Slot::Scalar) {
                code % SCALAR_REGISTERS
            } else {
                FIRST_VECTOR + code
            };
            instruction.results.push(self.operand(slot, code)?);
        }
        for ((&slot, code), index) in
            row.sources.iter().zip([first, bits.field(41, 9), bits.field(50, 9)]).zip(0..)
        {
            instruction.sources.push(Operand {
                negates: bits.flag(61 + index),
                is_absolute: !has_carry && bits.flag(8 + index),
                takes_high: [!has_carry && bits.flag(11 + index), true],
                ..self.operand(slot, code)?
            });
        }
        (instruction.flags.is_long, instruction.flags.clamp) = (true, bits.flag(15));
        Ok(())
    }

    pub(super) fn long_vector(&mut self) -> Result<Instruction> {
        let mut instruction = match self.bits.field(16, 10) {
            opcode @ ..LONG_VOP2 => self.start(Format::Vopc, opcode),
            opcode @ LONG_VOP2..LONG_VOP1 => self.start(Format::Vop2, opcode - LONG_VOP2),
            opcode @ LONG_VOP1..ONLY_LONG => self.start(Format::Vop1, opcode - LONG_VOP1),
            opcode => self.start(Format::Vop3, opcode),
        }?;
        if instruction.row.is_short_only {
            return Err(Error::malformed(format!("`{}` has no VOP3 form", instruction.row.name)));
        }
        self.long_operands(&mut instruction)?;
        if let [result] = &mut instruction.results[..] {
            result.takes_high[0] = self.bits.flag(14);
        }
        instruction.flags.scale = self.bits.field(59, 2);
        Ok(instruction)
    }

    pub(super) fn packed(&mut self) -> Result<Instruction> {
        let mut instruction = self.start(Format::Vop3p, self.bits.field(16, 7))?;
        self.long_operands(&mut instruction)?;
        instruction
            .sources
            .iter_mut()
            .zip([59, 60, 14])
            .for_each(|(source, bit)| source.takes_high[1] = self.bits.flag(bit));
        Ok(instruction)
    }
}
