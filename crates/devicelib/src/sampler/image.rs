//! Where an image's texels are, and accesses to single ones.

use super::*;

/// An image or a buffer of texels, from its descriptor.
pub struct Image<'a, 'f> {
    pub(super) b: &'a Builder<'f>,
    pub codec: TexelCodec<'a, 'f>,
    address: Value,
    /// Of level 0. The third number counts slices or layers.
    size: [Value; 3],
    /// In texels, or 0.
    pitch: Value,
    is_volume: Value,
    first_level: Value,
    first_layer: Value,
    /// Counted from the first.
    pub last_level: Value,
    /// Nothing is accessed unless the descriptor is one that is understood.
    pub is_valid: Value,
}

#[derive(Clone, Copy)]
pub(super) struct Level {
    address: Value,
    pub size: [Value; 3],
    row_bytes: Value,
}

impl<'a, 'f> Image<'a, 'f> {
    /// From the first 8 words.
    pub fn new(b: &'a Builder<'f>, words: &[Value]) -> Self {
        use image_field::*;
        let read = |field: Field| field.read(b, words);
        let (ty, extent) = (read(TYPE), |field| b.add(read(field), 1));
        let (is_buffer, is_flat) = (b.ult(ty, TYPE_LINE), b.ule(ty, TYPE_PLANE));
        let of_image = |value| b.select(is_buffer, 0, value);
        let codec = TexelCodec::new(b, b.select(is_buffer, read(buffer_field::FORMAT), read(FORMAT)), words);
        let is_packed =
            b.and(b.eq(read(buffer_field::STRIDE), codec.bytes), b.eq(read(buffer_field::SWIZZLING), 0));
        let is_untiled = b.and(b.eq(read(TILING), 0), b.ule(ty, TYPE_PLANES));
        let first_level = of_image(read(FIRST_LEVEL));
        Image {
            b,
            codec,
            address: b.select(
                is_buffer,
                read(buffer_field::ADDRESS),
                b.shl(read(ADDRESS), ROW_ALIGNMENT.ilog2()),
            ),
            size: [
                b.select(is_buffer, read(buffer_field::RECORDS), extent(WIDTH)),
                b.select(is_buffer, 1, extent(HEIGHT)),
                b.select(is_flat, 1, extent(DEPTH)),
            ],
            pitch: of_image(b.select(b.and(is_flat, b.ne(read(PITCH), 0)), extent(PITCH), 0)),
            is_volume: b.eq(ty, TYPE_VOLUME),
            first_level,
            first_layer: b.select(is_flat, 0, read(FIRST_LAYER)),
            last_level: b.sub(b.umax(of_image(read(LAST_LEVEL)), first_level), first_level),
            is_valid: b.and(codec.is_valid, b.select(is_buffer, is_packed, is_untiled)),
        }
    }

    /// With the image's own address, and counted from its very first level.
    fn unplaced(&self, level: Value) -> Level {
        let (b, [width, height, depth]) = (self.b, self.size);
        let halved = |size| b.select(b.eq(level, 0), size, b.umax(b.shr(size, level), 1));
        let size = [halved(width), halved(height), b.select(self.is_volume, halved(depth), depth)];
        let padded = b.and(b.add(b.mul(size[0], self.codec.bytes), ROW_ALIGNMENT - 1), !(ROW_ALIGNMENT - 1));
        Level {
            address: self.address,
            size,
            row_bytes: b.select(b.eq(self.pitch, 0), padded, b.mul(self.pitch, self.codec.bytes)),
        }
    }

    fn slices_bytes(&self, level: Level, slices: Value) -> Value {
        let b = self.b;
        b.mul(b.zero_extend(level.row_bytes), b.zero_extend(b.mul(level.size[1], slices)))
    }

    /// `level` is at most [`Self::last_level`].
    pub(super) fn level(&self, level: Value) -> Level {
        let (b, level) = (self.b, self.b.add(level, self.first_level));
        let [address] = changed_if(b, b.ne(level, 0), [self.address], || {
            repeat(b, level, [self.address], |index, [address]| {
                let earlier = self.unplaced(index);
                [b.add(address, self.slices_bytes(earlier, earlier.size[2]))]
            })
        });
        let found = self.unplaced(level);
        let [width, height, depth] = found.size;
        let skipped = b.umin(self.first_layer, b.sub(depth, 1));
        let address = b.add(address, self.slices_bytes(found, skipped));
        Level { address, size: [width, height, b.sub(depth, skipped)], ..found }
    }

    /// The third number counts slices, layers, or the faces of all cubes.
    pub fn size(&self, level: Value) -> [Value; 3] {
        let (b, [width, height, depth]) = (self.b, self.unplaced(self.b.add(level, self.first_level)).size);
        [width, height, b.sub(depth, self.first_layer)]
            .map(|size| b.select(b.ule(level, self.last_level), size, 0))
    }

    /// For a place inside the level. A slice is smaller than 4 GiB.
    pub(super) fn address_in(&self, level: Level, [x, y, z]: [Value; 3]) -> Value {
        let b = self.b;
        let within = b.add(b.mul(y, level.row_bytes), b.mul(x, self.codec.bytes));
        b.add(b.add(level.address, self.slices_bytes(level, z)), b.zero_extend(within))
    }

    /// The address of a row of its first slice.
    pub fn row(&self, y: Value) -> Value {
        let zero = self.b.word(0);
        self.address_in(self.level(zero), [zero, y, zero])
    }

    /// Runs `access` with the address of a texel, if there is such a texel. Otherwise its results are 0.
    pub fn with_texel<const N: usize>(
        &self,
        ty: ImageType,
        place: &[Value],
        level: Value,
        access: impl FnOnce(Value) -> [Value; N],
    ) -> [Value; N] {
        self.accessing(ty, place, level, access).0
    }

    /// [`Self::with_texel`] for a guest's write, which a checker hears of if it is dropped.
    pub fn write_texel(&self, ty: ImageType, place: &[Value], level: Value, write: impl FnOnce(Value)) {
        let b = self.b;
        let ([], exists) = self.accessing(ty, place, level, |address| {
            write(address);
            []
        });
        let y = place.get(1).copied().unwrap_or(b.word(0));
        b.alarm(DROPPED_WRITE, b.not(exists), b.pack(place[0], y));
    }

    /// Also gives whether the texel exists.
    fn accessing<const N: usize>(
        &self,
        ty: ImageType,
        place: &[Value],
        level: Value,
        access: impl FnOnce(Value) -> [Value; N],
    ) -> ([Value; N], Value) {
        let b = self.b;
        let along = |axis: usize| place.get(axis).copied().unwrap_or(b.word(0));
        let place = if ty == ImageType::LineArray { [0, 2, 1] } else { [0, 1, 2] }.map(along);
        let found = self.level(b.umin(level, self.last_level));
        let exists = (place.into_iter().zip(found.size))
            .fold(b.and(self.is_valid, b.ule(level, self.last_level)), |all, (at, size)| {
                b.and(all, b.ult(at, size))
            });
        let results = b.guarded(exists, || access(self.address_in(found, place)));
        (results.map(|word| b.select(exists, word, 0)), exists)
    }
}
