//! Labels, sections and a pool of constants, around `iced-x86`'s encoder.

use crate::file::Words;
use crate::native::isa::{Class, Isa, Length, Shape, family};
use anywarp_ir::{Error, Result};
use iced_x86::{Code, Encoder, Instruction, Mnemonic, OpCodeOperandKind, OpKind, Register};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// In the order in which they lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Hot,
    /// For what seldom runs, so that the rest is dense.
    Cold,
    Constants,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Register(u8),
    Label(Label),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Memory {
    base: Base,
    /// A register, and what it is multiplied by.
    index: Option<(Class, u8, u32)>,
    displacement: i32,
}

impl Memory {
    pub fn at(base: u8, displacement: u32) -> Self {
        Memory { base: Base::Register(base), index: None, displacement: displacement as i32 }
    }

    pub fn of(label: Label) -> Self {
        Memory { base: Base::Label(label), index: None, displacement: 0 }
    }

    pub fn indexed(self, class: Class, index: u8, scale: u32) -> Self {
        Memory { index: Some((class, index, scale)), ..self }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Memory { displacement: self.displacement.wrapping_add(bytes as i32), ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Class, u8),
    Memory(Memory),
    Immediate(i64),
    Label(Label),
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Operand::Memory(memory)
    }
}

pub const fn scalar(number: u8) -> Operand {
    Operand::Register(Class::Scalar, number)
}

pub const fn vector(number: u8) -> Operand {
    Operand::Register(Class::Vector, number)
}

pub fn immediate(number: impl Into<i64>) -> Operand {
    Operand::Immediate(number.into())
}

/// Four bytes that get the distance from the end of their instruction to a label.
struct Fixup {
    section: Section,
    field: usize,
    end: usize,
    label: Label,
    addend: i32,
}

pub struct Assembler {
    pub isa: Isa,
    pub section: Section,
    encoders: [Encoder; 3],
    lengths: [usize; 3],
    labels: Vec<Option<(Section, usize)>>,
    fixups: Vec<Fixup>,
    constants: FxHashMap<Words, Label>,
    /// The first instruction that could not be encoded.
    failure: Option<Error>,
}

/// The bytes, and where each label is in them.
pub struct Assembled {
    pub bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl Assembled {
    pub fn offset(&self, Label(number): Label) -> usize {
        self.offsets[number as usize]
    }
}

const ALIGNMENT: usize = 64;
const BREAKPOINT: u8 = 0xcc;

impl Assembler {
    pub fn new(isa: Isa) -> Self {
        Assembler {
            isa,
            section: Section::Hot,
            encoders: [(); 3].map(|_| Encoder::new(64)),
            lengths: [0; 3],
            labels: Vec::new(),
            fixups: Vec::new(),
            constants: FxHashMap::default(),
            failure: None,
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    fn bind_in(&mut self, section: Section, Label(number): Label) {
        self.labels[number as usize] = Some((section, self.lengths[section as usize]));
    }

    pub fn bind(&mut self, label: Label) {
        self.bind_in(self.section, label);
    }

    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    pub fn constant(&mut self, words: Words) -> Memory {
        if let Some(&label) = self.constants.get(&words) {
            return Memory::of(label);
        }
        let label = self.new_label();
        self.bind_in(Section::Constants, label);
        for byte in words[..self.isa.lanes()].iter().flat_map(|word| word.to_le_bytes()) {
            self.encoders[Section::Constants as usize].write_u8(byte);
            self.lengths[Section::Constants as usize] += 1;
        }
        self.constants.insert(words, label);
        Memory::of(label)
    }

    pub fn put(&mut self, code: Code, operands: &[Operand]) {
        self.put_with(code, operands, |_| {});
    }

    pub fn jump(&mut self, code: Code, target: Label) {
        self.put(code, &[Operand::Label(target)]);
    }

    fn encoding(&self, mnemonic: Mnemonic, length: Length, operands: &[Operand]) -> Code {
        // The VEX form is shorter, but reaches only 16 registers.
        let is_low = |operand: &Operand| !matches!(operand, Operand::Register(_, 16..));
        let isa = if length == Length::Chunk && operands.iter().all(is_low) { Isa::Avx2 } else { self.isa };
        let shape = |operand: &Operand| match *operand {
            Operand::Register(class, _) => Shape::Register(class),
            Operand::Memory(_) => Shape::Memory,
            Operand::Immediate(_) | Operand::Label(_) => Shape::Immediate,
        };
        isa.encoding(mnemonic, length, &operands.iter().map(shape).collect::<SmallVec<[Shape; 4]>>())
    }

    /// An instruction on whole vectors, or on mask registers.
    pub fn whole(&mut self, mnemonic: Mnemonic, operands: &[Operand]) {
        self.put(self.encoding(mnemonic, Length::Whole, operands), operands);
    }

    /// An instruction on the first chunk of vectors. It clears the rest of one that it writes.
    pub fn chunk(&mut self, mnemonic: Mnemonic, operands: &[Operand]) {
        self.put(self.encoding(mnemonic, Length::Chunk, operands), operands);
    }

    /// An AVX-512 instruction on the lanes of a mask register.
    pub fn masked(&mut self, mnemonic: Mnemonic, mask: u8, operands: &[Operand]) {
        let code = self.encoding(mnemonic, Length::Whole, operands);
        self.put_with(code, operands, |instruction| instruction.set_op_mask(Register::K0 + u32::from(mask)));
    }

    /// `finish` may add prefixes.
    pub fn put_with(&mut self, code: Code, operands: &[Operand], finish: impl FnOnce(&mut Instruction)) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        let kinds = code.op_code().op_kinds();
        let mut numbered = kinds.iter().zip(operands).zip(0..);
        let fits = code != Code::INVALID
            && kinds.len() == operands.len()
            && numbered
                .all(|((&kind, &operand), index)| self.set(&mut instruction, index, kind, operand).is_some());
        finish(&mut instruction);
        let section = self.section;
        let encoder = &mut self.encoders[section as usize];
        let Some(length) = fits.then(|| encoder.encode(&instruction, 0).ok()).flatten() else {
            self.failure.get_or_insert_with(|| {
                // Not `{code:?}`, whose table of names every process would relocate as it starts.
                Error::bug(format!("`{}` cannot be encoded", code.op_code().instruction_string()))
            });
            return;
        };
        let start = self.lengths[section as usize];
        let end = start + length;
        self.lengths[section as usize] = end;
        self.fixups.extend(operands.iter().find_map(|&operand| match operand {
            Operand::Label(label) => Some(Fixup { section, field: end - 4, end, label, addend: 0 }),
            Operand::Memory(Memory { base: Base::Label(label), displacement, .. }) => {
                let field = start + encoder.get_constant_offsets().displacement_offset();
                Some(Fixup { section, field, end, label, addend: displacement })
            }
            _ => None,
        }));
    }

    /// `None` if the operand is not of the kind that the instruction takes.
    fn set(
        &self,
        instruction: &mut Instruction,
        index: u32,
        kind: OpCodeOperandKind,
        operand: Operand,
    ) -> Option<()> {
        match operand {
            Operand::Register(class, number) => {
                let (first, _) = family(kind).filter(|&(_, own)| own == class)?;
                instruction.set_op_kind(index, OpKind::Register);
                instruction.set_op_register(index, first + u32::from(number));
            }
            Operand::Memory(memory) => {
                instruction.set_op_kind(index, OpKind::Memory);
                self.set_memory(instruction, memory);
            }
            Operand::Immediate(number) => {
                let (op_kind, range) = match kind {
                    OpCodeOperandKind::imm8 => (OpKind::Immediate8, 0..=u8::MAX.into()),
                    OpCodeOperandKind::imm32 => (OpKind::Immediate32, i32::MIN.into()..=u32::MAX.into()),
                    OpCodeOperandKind::imm32sex64 => {
                        (OpKind::Immediate32to64, i32::MIN.into()..=i32::MAX.into())
                    }
                    OpCodeOperandKind::imm64 => (OpKind::Immediate64, i64::MIN..=i64::MAX),
                    _ => return None,
                };
                instruction.set_op_kind(index, range.contains(&number).then_some(op_kind)?);
                instruction.try_set_immediate_i64(index, number).ok()?;
            }
            Operand::Label(_) => {
                instruction
                    .set_op_kind(index, (kind == OpCodeOperandKind::br64_4).then_some(OpKind::NearBranch64)?);
            }
        }
        Some(())
    }

    fn set_memory(&self, instruction: &mut Instruction, Memory { base, index, displacement }: Memory) {
        // A size of 1 lets the encoder take the shortest displacement that fits.
        let (base, displacement, size) = match base {
            Base::Register(number) => {
                (Register::RAX + u32::from(number), displacement, u32::from(displacement != 0))
            }
            Base::Label(_) => (Register::RIP, 0, 8),
        };
        instruction.set_memory_base(base);
        instruction.set_memory_displacement64(displacement as u64);
        instruction.set_memory_displ_size(size);
        if let Some((class, number, scale)) = index {
            let first = match (class, self.isa) {
                (Class::Vector, Isa::Avx2) => Register::YMM0,
                (Class::Vector, Isa::Avx512) => Register::ZMM0,
                _ => Register::RAX,
            };
            instruction.set_memory_index(first + u32::from(number));
            instruction.set_memory_index_scale(scale);
        }
    }

    pub fn finish(mut self) -> Result<Assembled> {
        self.failure.map_or(Ok(()), Err)?;
        let mut bytes = Vec::new();
        let starts = self.encoders.each_mut().map(|encoder| {
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), BREAKPOINT);
            let start = bytes.len();
            bytes.extend(encoder.take_buffer());
            start
        });
        let offset = |place: Option<(Section, usize)>| {
            place.map(|(section, offset)| starts[section as usize] + offset)
        };
        for Fixup { section, field, end, label, addend } in self.fixups {
            let target =
                offset(self.labels[label.0 as usize]).ok_or_else(|| Error::bug("a label is not bound"))?;
            let distance = target as i64 + i64::from(addend) - (starts[section as usize] + end) as i64;
            let distance =
                i32::try_from(distance).map_err(|_| Error::limit("the native code is too large"))?;
            bytes[starts[section as usize] + field..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(Assembled {
            bytes,
            offsets: self.labels.into_iter().map(|place| offset(place).unwrap_or(0)).collect(),
        })
    }
}
