//! Instructions as text, in LLVM's syntax without the suffixes that only name an encoding.

use crate::decode::*;
use crate::flow::Flow;
use crate::object::EntryPoint;
use crate::opcode::{Access, Addressing, Alu, Float, Lanes, Opcode, Packed, Vector};
use anywarp_ir::Result;
use std::fmt::{self, Display, Formatter};

fn registers(prefix: &str, first: u32, count: u32) -> String {
    if count == 1 { format!("{prefix}{first}") } else { format!("{prefix}[{first}:{}]", first + count - 1) }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let count = self.data.registers();
        let pair = |name: &str, first: u32| {
            if count == 1 { format!("{name}_{}", ["lo", "hi"][first as usize % 2]) } else { name.to_owned() }
        };
        f.write_str(&match self.place {
            Place::Scalar(first @ ..VCC) => registers("s", first, count),
            Place::Scalar(first @ VCC..FIRST_TRAP_REGISTER) => pair("vcc", first),
            Place::Scalar(first @ FIRST_TRAP_REGISTER..NULL) => {
                registers("ttmp", first - FIRST_TRAP_REGISTER, count)
            }
            Place::Scalar(NULL) => "null".to_owned(),
            Place::Scalar(M0) => "m0".to_owned(),
            Place::Scalar(first) => pair("exec", first),
            Place::Vector(first) => registers("v", first, count),
            Place::Integer(number) => number.to_string(),
            Place::Float(8) => "0.15915494".to_owned(),
            Place::Float(index) => format!("{:?}", INLINE_FLOATS[index]),
            Place::Literal(bits) | Place::Immediate(bits) => format!("{bits:#x}"),
            Place::Aperture { is_private, is_limit } => {
                format!(
                    "src_{}_{}",
                    if is_private { "private" } else { "shared" },
                    if is_limit { "limit" } else { "base" }
                )
            }
            Place::Scc => "src_scc".to_owned(),
            Place::Off => "off".to_owned(),
        })
    }
}

fn list(name: &str, numbers: impl IntoIterator<Item = impl Into<u32>>) -> String {
    let numbers: Vec<String> = numbers.into_iter().map(|number| number.into().to_string()).collect();
    format!("{name}:[{}]", numbers.join(","))
}

impl Display for Dpp {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let selectors = |name, bits: u32, width, count| {
            list(name, (0..count).map(|lane| Bits(bits.into()).field(lane * width, width)))
        };
        f.write_str(&match self.pattern {
            Pattern::Eight(bits) => selectors("dpp8", bits, 3, 8),
            Pattern::Quad(bits) => selectors("quad_perm", bits, 2, 4),
            Pattern::ShiftLeft(count) => format!("row_shl:{count}"),
            Pattern::ShiftRight(count) => format!("row_shr:{count}"),
            Pattern::RotateRight(count) => format!("row_ror:{count}"),
            Pattern::Mirror => "row_mirror".to_owned(),
            Pattern::HalfMirror => "row_half_mirror".to_owned(),
            Pattern::Share(lane) => format!("row_share:{lane}"),
            Pattern::Xor(mask) => format!("row_xmask:{mask}"),
        })?;
        if !matches!(self.pattern, Pattern::Eight(_)) {
            write!(
                f,
                " row_mask:{:#x} bank_mask:{:#x}{}",
                self.rows,
                self.banks,
                if self.fills_zero { " bound_ctrl:1" } else { "" }
            )?;
        }
        f.write_str(if self.reads_inactive { " fi:1" } else { "" })
    }
}

impl Instruction {
    /// Whether its sign bits are listed after the operands.
    fn lists_signs(&self) -> bool {
        matches!(self.opcode(), Opcode::Packed(packed) if !matches!(packed, Packed::Mixed(_)))
    }

    fn operand_text(&self, operand: Operand) -> String {
        let half = if operand.takes_high[0] && !self.flags.is_long { ".h" } else { "" };
        let text = format!("{operand}{half}");
        match (operand.negates, operand.is_absolute, operand.place) {
            _ if self.lists_signs() => text,
            (true, false, Place::Integer(_) | Place::Float(_) | Place::Literal(_)) => format!("neg({text})"),
            (negates, is_absolute, _) => {
                format!("{}{1}{text}{1}", if negates { "-" } else { "" }, if is_absolute { "|" } else { "" })
            }
        }
    }

    fn operand_texts(&self) -> Vec<String> {
        let format = self.row.format;
        // An atomic's result and data are the same registers.
        let results = self
            .results
            .iter()
            .filter(|_| !matches!(format, Format::Buffer | Format::Image) || self.row.sources.is_empty());
        let is_implied = |(index, source): &(usize, &Operand)| match format {
            Format::Vopd => source.data.class == Class::Mask,
            Format::Flat => source.place == Place::Off,
            Format::Global => *index == 0 && source.place == Place::Off,
            _ => false,
        };
        let sources =
            self.sources.iter().enumerate().filter(|source| !is_implied(source)).map(|(_, source)| source);
        let mut texts: Vec<String> =
            results.chain(sources).map(|&operand| self.operand_text(operand)).collect();
        let descriptors = texts.len().saturating_sub(
            1 + usize::from(matches!(self.opcode(), Opcode::Image(image) if image.has_sampler())),
        );
        if format == Format::Image && descriptors > 2 {
            let addresses = format!("[{}]", texts[1..descriptors].join(", "));
            texts.splice(1..descriptors, [addresses]);
        }
        if format == Format::Smem && self.offset != 0 && texts.pop_if(|last| last == "null").is_some() {
            texts.push(self.hex_offset());
        }
        texts
    }

    fn hex_offset(&self) -> String {
        format!("{}{:#x}", if self.offset < 0 { "-" } else { "" }, self.offset.abs())
    }

    fn modifiers(&self) -> Vec<String> {
        let (flags, sources) =
            (self.flags, || self.sources.iter().filter(|source| source.data.class != Class::Mask));
        let bits = |name, default: bool, bits: Vec<bool>| bits.contains(&!default).then(|| list(name, bits));
        let each = |read: fn(&Operand) -> bool| sources().map(read).collect::<Vec<bool>>();
        let number = |name, number: i32| (number != 0).then(|| format!("{name}:{number}"));
        let word = |name: &str, is_set: bool| is_set.then(|| name.to_owned());
        let mut texts = vec![word("idxen", flags.has_index), word("offen", flags.has_offset)];
        match self.row.format {
            _ if let Some(image) = flags.image => texts.extend([
                word(&format!("dmask:{:#x}", image.channels), image.channels != 0),
                Some(format!("dim:SQ_RSRC_IMG_{}", IMAGE_TYPES[image.dimension].1)),
                word("unorm", image.in_texels),
            ]),
            Format::Vop3p => texts.extend([
                bits("op_sel", false, each(|source| source.takes_high[0])),
                bits("op_sel_hi", self.lists_signs(), each(|source| source.takes_high[1])),
                bits("neg_lo", false, each(|source| source.negates)).filter(|_| self.lists_signs()),
                bits("neg_hi", false, each(|source| source.is_absolute)).filter(|_| self.lists_signs()),
            ]),
            _ if flags.is_long => {
                let mut halves = each(|source| source.takes_high[0]);
                // An accumulator counts as a third source.
                halves.extend((self.opcode() == Opcode::Alu(Alu::Float(Float::Fmac))).then_some(false));
                halves.extend(self.results.first().map(|result| result.takes_high[0]));
                let count = if matches!(
                    self.opcode(),
                    Opcode::Vector(Vector::Lanes(Lanes::WithinRow | Lanes::AcrossRows))
                ) {
                    2
                } else {
                    4
                };
                texts.push(bits("op_sel", false, halves.into_iter().take(count).collect()));
            }
            Format::Smem => {
                let has_register =
                    self.sources.last().is_some_and(|offset| offset.place != Place::Scalar(NULL));
                texts.push(word(&format!("offset:{}", self.hex_offset()), has_register && self.offset != 0));
            }
            Format::Ds
                if matches!(
                    self.opcode(),
                    Opcode::Access(Access { addressing: Addressing::Pair { .. }, .. })
                ) =>
            {
                texts.extend([number("offset0", self.offset & 0xff), number("offset1", self.offset >> 8)])
            }
            _ => texts.push(number("offset", self.offset)),
        }
        let named = [
            ("glc", flags.glc),
            ("slc", flags.slc),
            ("dlc", flags.dlc),
            ("r128", flags.image.is_some_and(|image| image.has_short_descriptor)),
            ("d16", flags.image.is_some_and(|image| image.has_half_data)),
            ("gds", flags.gds),
            ("clamp", flags.clamp),
        ];
        texts.extend(named.map(|(name, is_set)| word(name, is_set)));
        texts.push(word(["", "mul:2", "mul:4", "div:2"][flags.scale as usize], flags.scale != 0));
        texts.into_iter().flatten().chain(self.dpp.map(|dpp| dpp.to_string())).collect()
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let words =
            [self.row.name.clone(), self.operand_texts().join(", ")].into_iter().chain(self.modifiers());
        f.write_str(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))?;
        self.partner.iter().try_for_each(|partner| write!(f, " :: {partner}"))
    }
}

impl EntryPoint<'_> {
    /// The instructions that it can reach, those of its callees included.
    pub fn disassemble(self) -> Result<String> {
        let flow = Flow::explore(self.object, &self.descriptor()?)?;
        let line = |&address: &u32| {
            let instruction = flow.instruction(address)?;
            let label = flow.entries.contains(&address).then(|| self.object.symbol_at(address)).flatten();
            let target =
                crate::flow::branch_target(instruction, address).map(|target| format!("  ; {target:#x}"));
            Ok(format!(
                "{}{address:#06x}  {instruction}{}\n",
                label.map(|name| format!("{name}:\n")).unwrap_or_default(),
                target.unwrap_or_default()
            ))
        };
        flow.instructions.keys().map(line).collect()
    }

    /// The names of the instructions that it can reach, with repeats.
    pub fn mnemonics(self) -> Result<Vec<&'static str>> {
        let flow = Flow::explore(self.object, &self.descriptor()?)?;
        Ok(flow.decoded().flat_map(Instruction::parts).map(|part| part.row.name.as_str()).collect())
    }

    pub fn describe(self, address: u32) -> Option<String> {
        Some(decode(self.object.code_from(address), self.descriptor().ok()?.wave_size).ok()?.to_string())
    }
}
