//! Loads, stores and atomics on storage images. Each row has its data, its coordinates and its handle first.

use super::Lifter;
use crate::decode::Opcode;
use crate::decode::modifier::*;
use anywarp_ir::*;

const DATA: usize = 0;
const COORDINATES: usize = 1;
const HANDLE: usize = 2;
const FAULT: usize = 3;
const RESULT: usize = 4;

impl Lifter<'_, '_> {
    /// The access, its handle and its coordinates.
    fn surface(&self) -> Result<(ImageAccess, Value, Values)> {
        let ty = match self.inst.choice()? {
            SurfaceType::Line => ImageType::Line,
            SurfaceType::Buffer => ImageType::Buffer,
            SurfaceType::LineArray => ImageType::LineArray,
            SurfaceType::Plane => ImageType::Plane,
            SurfaceType::PlaneArray => ImageType::PlaneArray,
            SurfaceType::Volume => ImageType::Volume,
        };
        let order = self.access(Space::Global, Size::B4).order;
        let access =
            ImageAccess { ty, binding: None, raw: self.inst.option().map(Width::size), order, sparse: false };
        let mut coordinates = self.words(COORDINATES, access.coordinates())?;
        if self.inst.has(BYTE_ADDRESS) {
            coordinates[0] = self.b.sar(coordinates[0], access.raw.unwrap_or(Size::B4).bytes().ilog2());
        }
        Ok((access, self.word(HANDLE)?, coordinates))
    }

    fn channel_count(&self, access: ImageAccess) -> Result<usize> {
        access.raw.map_or_else(
            || Ok((self.inst.choice::<Channels>()? as u32).count_ones() as usize),
            |size| Ok(size.words()),
        )
    }

    pub fn load_surface(&self) -> Result<()> {
        let (b, (access, handle, coordinates)) = (self.b, self.surface()?);
        let texel =
            b.image_load(ImageAccess { sparse: !self.discards(FAULT), ..access }, handle, &coordinates[..]);
        let mut words: Values =
            texel[..self.channel_count(access)?].iter().map(|&channel| b.bits_of(channel)).collect();
        words[0] = self.extended(words[0]);
        self.write_words(DATA, &words)?;
        texel.get(4).map_or(Ok(()), |&is_resident| self.write(FAULT, b.not(is_resident)))
    }

    pub fn store_surface(&self) -> Result<()> {
        let (b, (access, handle, coordinates)) = (self.b, self.surface()?);
        let mut words = self.words(DATA, self.channel_count(access)?)?;
        if let Some(size) = access.raw.filter(|&size| size < Size::B4) {
            words[0] = b.field(words[0], 0, 8 * size.bytes(), Signedness::Unsigned);
        }
        words.resize(4, b.word(0));
        let texel: Values = words.into_iter().map(|word| b.bitcast(Type::F32, word)).collect();
        b.image_store(access, handle, &coordinates[..], &texel[..]);
        Ok(())
    }

    pub fn update_surface(&self) -> Result<()> {
        let ((access, handle, coordinates), opcode) = (self.surface()?, self.inst.opcode());
        let has_result = matches!(opcode, Opcode::Suatom | Opcode::SuatomCas);
        let unsupported = |what| Error::unsupported(format!("this {} form {what}", self.inst.row.mnemonic));
        if !matches!(self.inst.choice()?, AtomicType::U32 | AtomicType::S32) {
            return Err(unsupported("is not on 32-bit integers"));
        }
        if has_result && !self.discards(FAULT) {
            return Err(unsupported("reports residency"));
        }
        let (update, words) = match opcode {
            Opcode::SuatomCas => (Update::CompareExchange, self.words(DATA, 2)?),
            _ if self.inst.option() == Some(AtomicOp::Exchange) => (Update::Exchange, self.words(DATA, 1)?),
            _ => (self.reduction()?.ok_or_else(|| unsupported("wraps around"))?.into(), self.words(DATA, 1)?),
        };
        let old = self.b.image_atomic(
            ImageUpdate { update, access },
            handle,
            &coordinates[..],
            words[words.len() - 1],
            words[0],
        );
        if has_result { self.write(RESULT, old) } else { Ok(()) }
    }
}
