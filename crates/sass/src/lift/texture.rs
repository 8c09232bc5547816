//! Texture instructions. Their sources are two runs of registers, in the order that NAK's
//! `nak_nir_lower_tex.c` fills them.

use super::Lifter;
use crate::Family;
use crate::decode::modifier::*;
use crate::decode::{Kind, Opcode};
use anywarp_ir::*;
use smallvec::{SmallVec, smallvec};

// The operands that all these rows start with.
const LOW_RESULTS: usize = 0;
const HIGH_RESULTS: usize = 1;
const CHANNELS: usize = 2;
const HANDLE: usize = 3;
const SOURCES: usize = 4;
const FAULT: usize = 6;

/// Levels in fixed point have this many steps.
const LEVEL_STEPS: f64 = 256.0;

/// What one source register holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Handle,
    /// In the low half. The high half has the least level, or `TXD`'s offsets.
    Layer,
    Coordinate,
    Level,
    Offsets,
    Reference,
    /// Along x and then along y, for each coordinate.
    Gradient,
}

struct Sources(SmallVec<[(Content, Value); 8]>);

impl Sources {
    fn all(&self, wanted: Content) -> Values {
        self.0.iter().filter(|(source, _)| *source == wanted).map(|&(_, word)| word).collect()
    }
}

impl TextureType {
    fn image_type(self, is_multisampled: bool) -> Result<ImageType> {
        Ok(match (self, is_multisampled) {
            (TextureType::Plane, true) => ImageType::Multisampled,
            (TextureType::PlaneArray, true) => ImageType::MultisampledArray,
            (_, true) => return Err(Error::unsupported("only a 2D texture has samples")),
            (TextureType::Line, _) => ImageType::Line,
            (TextureType::LineArray, _) => ImageType::LineArray,
            (TextureType::Plane, _) => ImageType::Plane,
            (TextureType::PlaneArray, _) => ImageType::PlaneArray,
            (TextureType::Volume, _) => ImageType::Volume,
            (TextureType::Cube, _) => ImageType::Cube,
            (TextureType::CubeArray, _) => ImageType::CubeArray,
        })
    }
}

impl Lifter<'_, '_> {
    /// Each run lists what it may hold, with how many registers that takes.
    fn sources(&self, runs: [&[(Content, usize)]; 2]) -> Result<Sources> {
        let is_in_register = self.operand(HANDLE).kind == Kind::Absent;
        let [first, second] = runs.map(|run| {
            let present = run.iter().filter(|(source, _)| is_in_register || *source != Content::Handle);
            present.flat_map(|&(source, count)| std::iter::repeat_n(source, count)).collect::<Vec<_>>()
        });
        let total = first.len() + second.len();
        let split = match first.first() {
            _ if !self.inst.has(SCALAR) => first.len(),
            // Of all the short forms, only Maxwell's fetch from an array has its odd source first.
            Some(Content::Layer)
                if self.inst.family == Family::Maxwell && self.inst.opcode() == Opcode::Tld =>
            {
                1
            }
            _ => total.div_ceil(2),
        };
        let most = match self.inst.opcode() {
            _ if self.inst.has(SCALAR) => 2,
            // Three coordinates have six gradients.
            Opcode::Txd => 6,
            _ => 4,
        };
        if split > most.min(4) || total - split > most {
            return Err(Error::unsupported("it needs more sources than its registers hold"));
        }
        let words = self.words(SOURCES, split)?.into_iter().chain(self.words(SOURCES + 1, total - split)?);
        let mut sources = Sources(first.into_iter().chain(second).zip(words).collect());
        if !is_in_register {
            sources.0.push((Content::Handle, self.word(HANDLE)?));
        }
        Ok(sources)
    }

    /// The channels that the mask names, or all four if there is none, go to the first pair of registers and then to
    /// the second. Without a second pair they follow each other.
    fn write_channels(&self, channels: &[Value]) -> Result<()> {
        let b = self.b;
        let mask =
            if self.operand(CHANNELS).kind == Kind::Absent { 0b1111 } else { self.immediate(CHANNELS) };
        let named = (0..4).filter(|channel| mask >> channel & 1 == 1);
        let mut words: Values = named.map(|channel| self.as_bits(channels[channel])).collect();
        let mut first_count = if self.operand(HIGH_RESULTS).kind == Kind::Absent { 4 } else { 2 };
        if self.inst.has(HALF_RESULTS) {
            if words.len() > 2 && self.inst.family != Family::Maxwell {
                return Err(Error::unsupported(
                    "no open source says which register gets the second pair of halves",
                ));
            }
            let half = |word: Option<&Value>| {
                b.resize(Type::F16, b.bitcast(Type::F32, word.copied().unwrap_or(b.word(0))))
            };
            words =
                words.chunks(2).map(|pair| self.join_halves(half(pair.first()), half(pair.get(1)))).collect();
            first_count = 1;
        }
        let (low, high) = words.split_at(words.len().min(first_count));
        self.write_words(LOW_RESULTS, low)?;
        self.write_words(HIGH_RESULTS, high)?;
        channels.get(4).map_or(Ok(()), |&is_resident| self.write(FAULT, self.b.not(is_resident)))
    }

    fn describe_access(&self) -> Result<TextureAccess> {
        use LevelMode::*;
        let (inst, mode) = (self.inst, self.inst.option());
        let lookup = match (inst.opcode(), mode) {
            (Opcode::Tld4, _) => Lookup::Gather,
            (Opcode::Txd, _) => Lookup::Gradient,
            (Opcode::Tmml, _) => Lookup::Lod,
            (Opcode::Tld, Some(Zero)) => Lookup::Fetch,
            (Opcode::Tld, Some(Given)) if !inst.has(MULTISAMPLED) => Lookup::Fetch,
            (Opcode::Tld, _) => {
                return Err(Error::unsupported("a fetch cannot choose its level in this way"));
            }
            (_, Some(Zero | Given)) => Lookup::Level,
            (_, Some(Bias | BiasClamped)) => Lookup::Bias,
            _ => Lookup::Implicit,
        };
        let access = TextureAccess {
            component: inst.option::<GatherChannel>().map_or(0, |channel| channel as u32),
            compares: inst.has(COMPARE),
            offset: inst.has(OFFSET)
                || inst.option().is_some_and(|offsets: GatherOffsets| offsets != GatherOffsets::None),
            clamped: matches!(mode, Some(Clamped | BiasClamped)),
            sparse: lookup != Lookup::Lod && !self.discards(FAULT),
            ..TextureAccess::new(lookup, inst.choice::<TextureType>()?.image_type(inst.has(MULTISAMPLED))?)
        };
        let is_cube = access.ty.is_cube();
        let is_undefined = is_cube && (access.offset || lookup == Lookup::Fetch)
            || access.compares && access.ty == ImageType::Volume
            || lookup == Lookup::Gather && !is_cube && access.ty.dimensions() != 2;
        if is_undefined {
            Err(Error::unsupported("Vulkan does not define this lookup for this type of texture"))
        } else {
            Ok(access)
        }
    }

    fn read_sources(&self, access: TextureAccess) -> Result<Sources> {
        use Content::*;
        let (dimensions, is_layered) = (access.ty.dimensions(), access.ty.is_layered());
        if access.lookup == Lookup::Gradient {
            let first =
                [(Handle, 1), (Coordinate, dimensions), (Layer, (is_layered || access.offset).into())];
            return self.sources([&first, &[(Gradient, 2 * dimensions)]]);
        }
        let has_level =
            matches!(self.inst.option(), Some(LevelMode::Given | LevelMode::Bias | LevelMode::BiasClamped));
        let offsets =
            self.inst.option::<GatherOffsets>().map_or(access.offset.into(), |offsets| offsets as usize);
        self.sources([
            &[(Layer, (is_layered || access.clamped).into()), (Coordinate, dimensions)],
            &[
                (Handle, 1),
                (Level, has_level.into()),
                (Offsets, offsets),
                (Reference, access.compares.into()),
                (Level, access.ty.is_multisampled().into()),
            ],
        ])
    }

    /// `texel` says which of a gather's four offsets to take.
    fn look_up(&self, guest: TextureAccess, sources: &Sources, texel: usize) -> Result<Values> {
        let (b, is_fetch) = (self.b, guest.lookup == Lookup::Fetch);
        let first = |source| sources.all(source).first().copied().unwrap_or(b.word(0));
        let number = |word| if is_fetch { word } else { b.bitcast(Type::F32, word) };
        let layer_half = |first_bit| b.field(first(Content::Layer), first_bit, 16, Signedness::Unsigned);
        let offset = |axis: usize| match guest.lookup {
            Lookup::Gradient => b.field(first(Content::Layer), 16 + 4 * axis as u32, 4, Signedness::Signed),
            Lookup::Gather => b.field(
                sources.all(Content::Offsets)[texel / 2],
                8 * (2 * (texel % 2) + axis) as u32,
                8,
                Signedness::Signed,
            ),
            _ => b.field(first(Content::Offsets), 4 * axis as u32, 4, Signedness::Signed),
        };
        let mut access = TextureAccess { offset: guest.offset && !is_fetch, ..guest };
        let (coordinates, mut gradients) = (sources.all(Content::Coordinate), sources.all(Content::Gradient));
        if matches!(access.lookup, Lookup::Implicit | Lookup::Bias) && self.stage() != Stage::Pixel {
            access.lookup = Lookup::Gradient;
            gradients = self.quad_gradients(&coordinates, sources.all(Content::Level).first().copied())?;
        }
        let operand = |(part, index, _): (Part, usize, Type)| match (part, coordinates.get(index)) {
            (Part::Handle, _) => first(Content::Handle),
            (Part::Coordinate, Some(&coordinate)) if is_fetch => b.add(coordinate, offset(index)),
            (Part::Coordinate, Some(&coordinate)) => number(coordinate),
            (Part::Coordinate, None) if is_fetch => layer_half(0),
            (Part::Coordinate, None) => self.as_float(layer_half(0)),
            (Part::Level, _) => number(first(Content::Level)),
            (Part::Clamp, _) => b.fmul(FloatMode::IEEE, self.as_float(layer_half(16)), 1.0 / LEVEL_STEPS),
            (Part::Reference, _) => number(first(Content::Reference)),
            (Part::Offset, _) => offset(index),
            (Part::Dx, _) => number(gradients[2 * index]),
            (Part::Dy, _) => number(gradients[2 * index + 1]),
        };
        Ok(b.texture(access, &access.parts().map(operand).collect::<Values>()[..]))
    }

    /// In a compute shader, each four lanes are a quad.
    fn quad_gradients(&self, coordinates: &[Value], bias: Option<Value>) -> Result<Values> {
        let (b, mode) = (self.b, FloatMode::IEEE);
        if self.stage() != Stage::Compute {
            return Err(Error::unsupported(format!(
                "a {} shader has no derivatives to choose a level by",
                self.stage()
            )));
        }
        let corner = |word, corner: u32| {
            b.bitcast(Type::F32, b.unguarded(|| b.shuffle(word, b.or(b.and(b.lane(), !3), corner))))
        };
        let scale = bias.map(|bias| b.special(SpecialFunction::Exp2, b.bitcast(Type::F32, bias)));
        let steps = coordinates
            .iter()
            .flat_map(|&word| [1, 2].map(|next| b.fadd(mode, corner(word, next), b.fneg(corner(word, 0)))));
        Ok(steps.map(|step| b.bits_of(scale.map_or(step, |scale| b.fmul(mode, step, scale)))).collect())
    }

    pub fn texture(&self) -> Result<()> {
        let (b, access) = (self.b, self.describe_access()?);
        let sources = self.read_sources(access)?;
        let mut results = self.look_up(access, &sources, 0)?;
        if self.inst.option() == Some(GatherOffsets::Four) {
            // Each texel is the first one of its own footprint, which a gather gives last.
            results[0] = results[3];
            for texel in 1..4 {
                let more = self.look_up(access, &sources, texel)?;
                results[texel] = more[3];
                results.iter_mut().zip(more).skip(4).for_each(|(all, this)| *all = b.and(*all, this));
            }
        }
        if access.lookup == Lookup::Lod {
            let fixed = |level| {
                b.to_int(
                    Truncation { to: Type::I32, sign: Signedness::Signed },
                    b.fmul(FloatMode::IEEE, level, LEVEL_STEPS),
                )
            };
            let unclamped = b.smin(b.smax(fixed(results[1]), i32::from(i16::MIN)), i32::from(i16::MAX));
            results = smallvec![unclamped, fixed(results[0]), b.undocumented(), b.undocumented()];
        }
        self.write_channels(&results)
    }

    pub fn query_texture(&self) -> Result<()> {
        let (b, query) = (self.b, self.inst.choice()?);
        let sources =
            self.sources([&[(Content::Handle, 1), (Content::Level, (query == Query::Size).into())], &[]])?;
        let ask = |lookup| {
            let access = TextureAccess::new(lookup, ImageType::Plane);
            let operand = |(part, _, _)| {
                sources.all(if part == Part::Handle { Content::Handle } else { Content::Level })[0]
            };
            b.texture(access, &access.parts().map(operand).collect::<Values>()[..])
        };
        self.write_channels(&match query {
            Query::Size => ask(Lookup::Size).into_iter().chain(ask(Lookup::Levels)).collect::<Values>(),
            Query::Type => {
                smallvec![b.undocumented(), b.undocumented(), ask(Lookup::Samples)[0], b.undocumented()]
            }
            Query::SamplePosition => {
                return Err(Error::unsupported("Vulkan does not say where a texture's samples are"));
            }
        })
    }
}
