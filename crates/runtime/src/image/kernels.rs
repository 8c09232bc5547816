//! What the library itself does with images, as kernels on the same sampler that guests use.

use super::{Filter, Image, Sampler, Texture};
use crate::{Device, Kernel, Launch, Program, Result, load_kernel};
use anywarp_devicelib::sampler::{self, Lod, Request, SAMPLER_WORD, Texel};
use anywarp_ir::*;

const THREADS: u32 = 64;
/// Four coordinates and a level of detail.
const PLACE_BYTES: u32 = 20;

/// Its arguments are two addresses and then words. `build` gets the addresses, six words, and the thread's x in the grid.
fn kernel(
    device: &Device,
    name: &str,
    build: impl FnOnce(&Builder, [Value; 2], &[Value], Value),
) -> Result<Kernel> {
    let mut function = Function::new(name, 32);
    function.convention = Convention { pointers: vec![0, 8], has_images: true, ..Convention::default() };
    let entry = function.entry;
    let b = &Builder::new(&mut function, entry);
    let words = b.in_pieces(
        Access::new(Space::Constant, Size::B4, Order::ReadOnly),
        40,
        b.constant(Type::I64, 0),
        &[],
    );
    let x = b.add(b.mul(b.group_id(Axis::X), THREADS), b.local_index());
    build(b, [0, 2].map(|first| b.join(&words[first..first + 2])), &words[4..], x);
    Ok(load_kernel(device, Program::new(function, Box::new(|_| None))?.into()))
}

fn object(b: &Builder, address: Value) -> Values {
    b.unguarded(|| b.in_pieces(Access::new(Space::Global, Size::B16, Order::ReadOnly), 64, address, &[]))
}

fn sample(b: &Builder, texture: Value, request: Request) -> Texel {
    let words = object(b, texture);
    sampler::Image::new(b, &words)
        .sample(&sampler::Sampler::new(b, &words[SAMPLER_WORD..], false), &request.onto_faces(b))
}

fn launch([width, height, depth]: [u32; 3], addresses: [u64; 2], words: &[u32]) -> Launch {
    let arguments = addresses
        .iter()
        .flat_map(|address| address.to_le_bytes())
        .chain(words.iter().flat_map(|word| word.to_le_bytes()));
    Launch::new([width.div_ceil(THREADS), height, depth], [THREADS, 1, 1]).args(arguments.collect::<Vec<_>>())
}

impl Texture {
    /// Samples it on its device, as a kernel would. A place is its coordinates and a level of detail.
    ///
    /// The coordinates are as many as the image has dimensions, or for a cube a direction; then comes any layer.
    /// An integer channel gives its bits, which [`f32::to_bits`] recovers.
    pub fn sample(&self, places: &[([f32; 4], f32)]) -> Result<Vec<[f32; 4]>> {
        let (device, ty) = (&self.image.device, self.image.extent.ty());
        let build = |b: &Builder, [texture, records]: [Value; 2], words: &[Value], x| {
            let (word, record) = (
                Access::new(Space::Global, Size::B4, Order::Plain),
                b.add(records, b.mul(b.zero_extend(x), PLACE_BYTES)),
            );
            b.set_guard(Some(b.ult(x, words[0])));
            let place: Values = b
                .in_pieces(word, PLACE_BYTES, record, &[])
                .iter()
                .map(|&bits| b.bitcast(Type::F32, bits))
                .collect();
            let coordinates = Values::from_slice(&place[..ty.dimensions() + usize::from(ty.is_layered())]);
            b.in_pieces(
                word,
                16,
                record,
                &sample(b, texture, Request::new(ty, coordinates, Lod::Given(place[4]))),
            );
        };
        let kernel =
            self.sampling.get_or_init(|| kernel(device, "sample", build)).as_ref().map_err(Clone::clone)?;
        let mut texels = Vec::new();
        for places in places.chunks(1 << 24) {
            let numbers = places.iter().flat_map(|(coordinates, lod)| coordinates.iter().chain([lod]));
            let (records, count) = (
                device.upload(&numbers.flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>())?,
                places.len() as u32,
            );
            kernel.launch(&launch([count, 1, 1], [self.address(), records.address()], &[count]))?;
            let texel = |record: &[u8]| {
                std::array::from_fn(|channel| f32::from_le_bytes(record.as_chunks().0[channel]))
            };
            texels.extend(records.to_vec()?.chunks(PLACE_BYTES as usize).map(texel));
        }
        Ok(texels)
    }
}

impl Image {
    /// Fills each later level from the one before, with a linear sample at each texel's centre. Where a size is even,
    /// that is the mean of two texels. Integers are not blended.
    pub fn generate_levels(&self) -> Result<()> {
        let ty =
            if self.extent.ty() == ImageType::Volume { ImageType::Volume } else { ImageType::PlaneArray };
        let kernel = kernel(&self.device, "generate_levels", |b, [source, target], steps, x| {
            let place = [x, b.group_id(Axis::Y), b.group_id(Axis::Z)];
            let coordinate = |axis: usize| {
                let whole = b.from_int(
                    IntConversion { to: Type::F32, sign: Signedness::Signed, rounding: Rounding::Nearest },
                    place[axis],
                );
                let centre = b.fmul(
                    FloatMode::IEEE,
                    b.fadd(FloatMode::IEEE, whole, 0.5),
                    b.bitcast(Type::F32, steps[axis]),
                );
                if axis < ty.dimensions() { centre } else { whole }
            };
            let texel = sample(
                b,
                source,
                Request::new(ty, (0..3).map(coordinate).collect(), Lod::Given(b.float(Type::F32, 0.0))),
            );
            let target = sampler::Image::new(b, &object(b, target));
            target.with_texel(ty, &place, b.word(0), |address| {
                target.codec.store(address, Order::Plain, texel);
                []
            });
        })?;
        let sampler = Sampler::new().filter(Filter::Linear).in_texels(true);
        (1..self.extent.levels).try_for_each(|level| {
            let (from, to) = (self.level(level - 1)?, self.level(level)?);
            let steps = [0, 1, 2]
                .map(|axis| (from.extent.size()[axis] as f32 / to.extent.size()[axis] as f32).to_bits());
            let textures = [from.texture(&sampler)?, to.texture(&sampler)?];
            kernel.launch(&launch(to.extent.size(), textures.each_ref().map(Texture::address), &steps))
        })
    }
}
