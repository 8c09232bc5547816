//! Textures and surfaces, on the software sampler. A handle is the address of an object's descriptor.

use super::*;
use anywarp_devicelib::math::Real;
use anywarp_devicelib::sampler::{Image, Lod, OBJECT_WORDS, Request, SAMPLER_WORD, Sampler};
use anywarp_ir::{Access, ImageType, Order, Size, Space, TrapReason};

const GEOMETRIES: [(&str, ImageType); 7] = [
    ("1d", ImageType::Line),
    ("2d", ImageType::Plane),
    ("3d", ImageType::Volume),
    ("a1d", ImageType::LineArray),
    ("a2d", ImageType::PlaneArray),
    ("cube", ImageType::Cube),
    ("acube", ImageType::CubeArray),
];

/// What a surface access outside its surface does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outside {
    Trap,
    Clamp,
    Zero,
}

/// What `[handle, coordinates]` says.
struct Place {
    descriptor: Values,
    /// As bits, with any layer last.
    coordinates: Values,
}

impl Lifter<'_, '_> {
    /// The operand's first `count` elements. It may have more, to fill a vector.
    fn leading(&self, operand: &Operand, ty: Ty, count: usize) -> Result<Values> {
        let all = self.read_vector(operand, ty, self.length_of(operand).max(count))?;
        Ok(Values::from_slice(&all[..count]))
    }

    fn descriptor(&self, handle: &Operand) -> Result<Values> {
        self.linker.facts.borrow_mut().has_images = true;
        let piece = Access::new(Space::Global, Size::B8, Order::ReadOnly);
        Ok(self.b.in_pieces(piece, 4 * OBJECT_WORDS as u32, self.read(handle, U64)?, &[]))
    }

    fn place(&self, index: usize, geometry: ImageType) -> Result<Place> {
        let Operand::Brackets(inner) = self.operand(index)? else {
            return Err(Error::malformed("a handle stands in brackets"));
        };
        let [handle, coordinates] = &inner[..] else {
            return Err(Error::unsupported("it needs a handle and coordinates, and no sampler"));
        };
        let layers = usize::from(geometry.is_layered());
        let mut coordinates =
            self.leading(coordinates, Ty::new(Kind::Bits, 32), geometry.dimensions() + layers)?;
        coordinates.rotate_left(layers);
        Ok(Place { descriptor: self.descriptor(handle)?, coordinates })
    }

    fn floats(&self, index: usize, count: usize) -> Result<Values> {
        let bits = self.leading(self.operand(index)?, F32, count)?;
        Ok(bits.into_iter().map(|bits| self.b.bitcast(Type::F32, bits)).collect())
    }

    pub fn sample(&self, gathers: bool) -> Result<()> {
        let (b, geometry, length) = (self.b, self.choice(&GEOMETRIES)?, self.vector_length());
        let (ty, coordinate_ty, axes) = (self.ty()?, self.ty()?, geometry.dimensions());
        require_type(
            ty.bits <= 32 && length * ty.elements as usize == 4 && [F32, S32].contains(&coordinate_ty),
        )?;
        let Place { descriptor, coordinates } = self.place(1, geometry)?;
        let (image, zero) = (Image::new(b, &descriptor), Real::new(b, b.float(Type::F32, 0.0)));
        self.has("base");
        let (lod, next) = match self.option(&[("level", false), ("grad", true)]) {
            Some(true) if geometry.is_cube() => {
                return Err(Error::unsupported("gradients on a cube are not supported"));
            }
            Some(true) => (Lod::Gradients([self.floats(2, axes)?, self.floats(3, axes)?]), 4),
            Some(false) if coordinate_ty == F32 => (Lod::Given(self.floats(2, 1)?[0]), 3),
            Some(false) => return Err(undefined_for_type()),
            None => (Lod::Given(zero.value), 2),
        };
        let offsets = match self.optional_operand(next) {
            Some(offsets @ Operand::Vector(_)) => self.leading(offsets, S32, axes)?,
            Some(_) => return Err(Error::unsupported("comparisons with a depth are not supported")),
            None => Values::new(),
        };
        let texel = if coordinate_ty == S32 {
            require_type(offsets.is_empty() && !geometry.is_cube() && !gathers)?;
            image.with_texel(geometry, &coordinates, b.word(0), |address| {
                image.codec.load(address, Order::ReadOnly)
            })
        } else {
            let number = |(axis, bits)| {
                if axis < axes {
                    b.bitcast(Type::F32, bits)
                } else {
                    zero.with_integer(b.and(bits, 0xffff)).value
                }
            };
            let coordinates = coordinates.into_iter().enumerate().map(number).collect();
            let channel =
                gathers.then(|| self.choice(&[("r", 0), ("g", 1), ("b", 2), ("a", 3)])).transpose()?;
            let request = Request { offsets, gathers: channel, ..Request::new(geometry, coordinates, lod) };
            image.sample(&Sampler::new(b, &descriptor[SAMPLER_WORD..], false), &request.onto_faces(b))
        };
        let halves = || texel.map(|bits| b.bits_of(b.resize(Type::F16, b.bitcast(Type::F32, bits))));
        let words = if ty.bits == 16 { packed(b, 16, &halves()) } else { Values::from_slice(&texel) };
        let [result, is_resident] = self.result_pair()?;
        self.write_vector(result, ty, &unpacked(b, ty.width(), length, &words))?;
        self.write(is_resident, PRED, b.boolean(true))
    }

    pub fn query_image(&self) -> Result<()> {
        let (b, ty) = (self.b, self.word_ty()?);
        let Operand::Brackets(inner) = self.operand(1)? else {
            return Err(Error::malformed("a handle stands in brackets"));
        };
        let image = Image::new(b, &self.descriptor(inner.first().unwrap_or(&Operand::Sink))?);
        let [width, height, depth] =
            image.size(if self.has("level") { self.get(2, U32)? } else { b.word(0) });
        let levels = b.add(image.last_level, 1);
        let answers = [
            ("width", width),
            ("height", height),
            ("depth", depth),
            ("array_size", depth),
            ("num_mipmap_levels", levels),
        ];
        self.put(
            ty,
            self.option(&answers)
                .ok_or_else(|| Error::unsupported("only a size or the number of levels can be asked for"))?,
        )
    }

    /// Stores `data`, or loads if there is none. The first coordinate counts bytes.
    fn transfer_surface(&self, index: usize, bytes: u32, data: &[Value]) -> Result<Values> {
        let (b, geometry) = (self.b, self.choice(&GEOMETRIES[..5])?);
        self.choice(&[("b", ())])?;
        self.ignore(|word| ["ca", "cg", "cs", "cv", "wb", "wt"].contains(&word));
        require_type(bytes <= 16)?;
        let outside =
            self.choice(&[("trap", Outside::Trap), ("clamp", Outside::Clamp), ("zero", Outside::Zero)])?;
        let Place { descriptor, mut coordinates } = self.place(index, geometry)?;
        let image = Image::new(b, &descriptor);
        let [width, height, depth] = image.size(b.word(0));
        let last_byte = b.and(b.sub(b.mul(width, image.codec.bytes), bytes), !(bytes - 1));
        let lasts = [
            last_byte,
            b.sub(if geometry == ImageType::LineArray { depth } else { height }, 1),
            b.sub(depth, 1),
        ];
        let mut is_inside = image.is_valid;
        for (coordinate, last) in coordinates.iter_mut().zip(lasts) {
            if outside == Outside::Clamp {
                *coordinate = b.smax(b.smin(*coordinate, last), 0);
            }
            is_inside = b.and(is_inside, b.and(b.ule(*coordinate, last), b.sle(0, last)));
        }
        let within_row = std::mem::replace(&mut coordinates[0], b.word(0));
        let [row] = image.with_texel(geometry, &coordinates, b.word(0), |address| [address]);
        b.trap_if(b.and(b.not(is_inside), outside == Outside::Trap), TrapReason::Guest);
        let target = memory::Target::Memory {
            space: Space::Global,
            address: b.add(row, b.zero_extend(within_row)),
            is_read_only: false,
        };
        let words = b.guarded(is_inside, || self.transfer(target, Order::Plain, bytes, data))?;
        Ok(words.into_iter().map(|word| b.select(is_inside, word, 0)).collect())
    }

    pub fn load_surface(&self) -> Result<()> {
        let (length, ty) = (self.vector_length(), self.integer_ty()?);
        let words = self.transfer_surface(1, ty.bytes() * length as u32, &[])?;
        self.write_vector(self.operand(0)?, ty, &unpacked(self.b, ty.bits, length, &words))
    }

    pub fn store_surface(&self) -> Result<()> {
        let (length, ty) = (self.vector_length(), self.integer_ty()?);
        let words = packed(self.b, ty.bits, &self.read_vector(self.operand(1)?, ty, length)?);
        self.transfer_surface(0, ty.bytes() * length as u32, &words).map(drop)
    }
}
