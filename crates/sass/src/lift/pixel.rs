//! A pixel shader's inputs, and the outputs that it leaves in registers.

use super::Lifter;
use crate::decode::modifier::*;
use crate::decode::{File, Kind, Register};
use crate::header::{GENERIC_START, Header, TARGETS};
use anywarp_ir::*;

/// `IPA`'s offset is two signed halves in this unit of a pixel.
const OFFSET_UNIT: f64 = 1.0 / 4096.0;

impl Lifter<'_, '_> {
    fn pixel_header(&self) -> Result<&Header> {
        self.header(&[Stage::Pixel])
    }

    fn fixed_port(&self, index: usize) -> Result<Port> {
        let Kind::Attribute { offset, .. } = self.operand(index).kind else {
            return Err(Error::bug("no attribute"));
        };
        self.port(offset, false)
    }

    pub fn interpolate(&self) -> Result<()> {
        let (b, header) = (self.b, self.pixel_header()?);
        let frequency: Frequency = self.inst.choice()?;
        let mut word = match self.operand(1).kind {
            Kind::Attribute { index: Some(_), .. } if !self.inst.has(INDEXED) => {
                return Err(Error::unsupported("it has an index register, and no `.IDX`"));
            }
            // It can reach each generic word that is interpolated in its way.
            Kind::Attribute { index: Some(_), .. } => {
                let fits = |mode| (mode == Interpolation::Flat) == (frequency == Frequency::Constant);
                let (address, mut found) = (self.indexed(1)?, b.word(0));
                for index in
                    (0..4 * LOCATIONS as u32).filter(|&index| header.interpolation(index).is_some_and(fits))
                {
                    let word = self.interpolated(Varying::Generic.at(index))?;
                    found = b.select(b.eq(address, GENERIC_START + 4 * index), word, found);
                }
                found
            }
            _ => self.interpolated(self.fixed_port(1)?)?,
        };
        if frequency == Frequency::Multiply {
            word =
                b.bits_of(b.fmul(FloatMode::IEEE, b.bitcast(Type::F32, word), self.float(3, Type::F32, 0)?));
        }
        self.write(0, self.saturated(b.bitcast(Type::F32, word)))
    }

    /// The hardware leaves a perspective attribute divided by w, for the code to correct.
    fn interpolated(&self, port: Port) -> Result<Value> {
        let (b, header) = (self.b, self.pixel_header()?);
        let mode = match port.varying {
            Varying::Generic => header
                .interpolation(port.index)
                .ok_or_else(|| Error::malformed("the header does not list this attribute"))?,
            Varying::ClipDistance | Varying::CullDistance | Varying::Barycentric => {
                Interpolation::Perspective
            }
            other if other.ty().is_float() => Interpolation::Linear,
            _ => Interpolation::Flat,
        };
        if (mode == Interpolation::Flat) != (self.inst.choice::<Frequency>()? == Frequency::Constant) {
            return Err(Error::unsupported(
                "the instruction and the header disagree on whether the attribute is flat",
            ));
        }
        if mode == Interpolation::Flat {
            return Ok(self.input_word(port, b.word(0)));
        }
        let (site, offsets) = match self.inst.choice()? {
            SamplePoint::Centre => (Site::Centre, b.word(0)),
            SamplePoint::Centroid => (Site::Centroid, b.word(0)),
            SamplePoint::Offset => (Site::Offset, self.word(2)?),
        };
        let [x, y] = [0, 16].map(|first| {
            b.fmul(
                FloatMode::IEEE,
                self.as_float(b.field(offsets, first, 16, Signedness::Signed)),
                OFFSET_UNIT,
            )
        });
        let at = |port| b.interpolate(Interpolant { port, site }, x, y);
        let value = at(port);
        Ok(b.bits_of(match mode {
            Interpolation::Linear => value,
            _ => b.fmul(FloatMode::IEEE, value, at(Varying::Position.at(3))),
        }))
    }

    /// The first two corners, or the third.
    pub fn load_corners(&self) -> Result<()> {
        let (b, port) = (self.b, self.pixel_header().and(self.fixed_port(1))?);
        if port.varying != Varying::Generic {
            return Err(Error::unsupported("only a generic attribute can be read at a corner"));
        }
        let corner = |corner| self.input_word(Varying::Corner.at(port.index), b.word(corner));
        self.write_words(
            0,
            &if self.inst.has(THIRD_CORNER) { [corner(2), b.undocumented()] } else { [corner(0), corner(1)] },
        )
    }

    pub fn load_pixel_value(&self) -> Result<()> {
        self.pixel_header()?;
        let varying = match self.inst.choice()? {
            PixelValue::Coverage => Varying::SampleMask,
            PixelValue::SampleIndex => {
                self.b.function_mut().modes.sample_shading = true;
                Varying::SampleId
            }
            other => {
                return Err(Error::unsupported(format!(
                    "Vulkan has nothing for 0x925 form {}",
                    other as u32
                )));
            }
        };
        self.write(0, self.b.input(varying.at(0), 0))
    }

    pub fn kill(&self) -> Result<()> {
        self.pixel_header()?;
        self.b.guarded(self.predicate(0)?, || self.b.demote());
        Ok(())
    }

    pub fn is_helper(&self) -> Result<Value> {
        self.pixel_header().map(|_| self.b.select(self.b.is_helper(), -1, 0))
    }

    /// The fragment's width in byte 1 and its height in byte 2.
    pub fn fragment_size(&self) -> Result<Value> {
        self.pixel_header()?;
        let (b, rate) = (self.b, self.b.input(Varying::ShadingRate.at(0), 0));
        let size = |logarithm, first: u32| {
            b.and(b.shl(1u32 << first, b.field(rate, logarithm, 2, Signedness::Unsigned)), 0xffu32 << first)
        };
        Ok(self.partly_known(b.or(size(2, 8), size(0, 16)), 0x00ff_ff00))
    }

    /// Each target that is written at all takes four registers. The sample mask's follows, and then the depth's.
    pub fn write_results(&self) -> Result<()> {
        let Ok(header) = self.pixel_header() else { return Ok(()) };
        let store = |port, index: u32| {
            self.read_registers(Register { file: File::General, index: index as u8 }, 1)
                .map(|words| self.output_word(port, words[0]))
        };
        let first_register =
            |colour| 4 * (0..colour).filter(|&earlier| header.channels(earlier) != 0).count() as u32;
        // A second source is no target of its own.
        let is_broadcast = header.broadcasts_colour() && !self.kernel.binary.setup.modes.dual_source;
        for target in 0..TARGETS {
            let colour = if is_broadcast { 0 } else { target };
            for channel in (0..4).filter(|channel| header.channels(colour) >> channel & 1 == 1) {
                store(Varying::Generic.at(4 * target + channel), first_register(colour) + channel)?;
            }
        }
        let first = first_register(TARGETS);
        if header.writes_sample_mask() {
            store(Varying::SampleMask.at(0), first)?;
        }
        if header.writes_depth() { store(Varying::Depth.at(0), first + 1) } else { Ok(()) }
    }
}
