//! Lets a kernel with a renderer's image operations be launched, on the software sampler.

use anywarp_devicelib::sampler::*;
use anywarp_ir::*;
use anywarp_opt::rewrite;

const TABLE: HiddenArgument =
    HiddenArgument { bank: RUNTIME_BANK, offset: 0, bytes: 8, value: HiddenValue::TextureTable };

/// A handle's two numbers then name objects in the table. One that names none fails the launch.
pub fn sample_in_software(function: &mut Function) -> Result<()> {
    if let Some((inst, what)) = function.instructions().find_map(|inst| Some((inst, unsupported(inst.op)?))) {
        return Err(Error::unsupported(format!("{what} can be translated with bindings, but not launched"))
            .at(inst.origin));
    }
    let is_changed = rewrite(function, |b, inst| {
        let handle = inst.op.takes_handle().then(|| inst.operands[0])?;
        let number = b.field(handle, 0, SAMPLER_SHIFT, Signedness::Unsigned);
        let image = Image::new(b, &object_words(b, b.select(b.ult(number, TABLE_OBJECTS), number, 0), 0, 8));
        let (results, is_valid) = match inst.op {
            Op::Texture(access) => texture(b, &image, access, &inst.operands),
            op => surface(b, &image, op, &inst.operands[1..])?,
        };
        b.trap_if(b.not(b.and(image.is_valid, is_valid)), TrapReason::Guest);
        // A sparse access always finds its texels.
        let results = results.into_iter().map(Some).chain([None]).zip(&inst.results);
        Some(
            results
                .map(|(bits, &old)| bits.map_or(b.boolean(true), |bits| b.bitcast(b.type_of(old), bits)))
                .collect(),
        )
    });
    function.convention.hidden_arguments.extend(is_changed.then_some(TABLE));
    Ok(())
}

fn unsupported(op: Op) -> Option<&'static str> {
    let Op::Texture(access) = op else { return None };
    Some(match access.lookup {
        _ if access.compares => "a depth comparison",
        _ if access.ty.is_multisampled() => "a multisampled texture",
        lookup if lookup.needs_derivatives() => "a query of the level of detail",
        Lookup::Gradient if access.ty.is_cube() => "a cube with gradients",
        _ => return None,
    })
}

fn object_words(b: &Builder, number: Value, first: usize, count: u32) -> Values {
    let address =
        b.add(b.read_hidden(TABLE), b.zero_extend(b.add(b.mul(number, OBJECT_BYTES), 4 * first as u32)));
    b.unguarded(|| {
        b.in_pieces(Access::new(Space::Global, Size::B16, Order::ReadOnly), 4 * count, address, &[])
    })
}

fn texture(b: &Builder, image: &Image, access: TextureAccess, operands: &[Value]) -> (Values, Value) {
    let (part, yes) = (|part| access.select(part, operands), b.boolean(true));
    let (level, coordinates) = (part(Part::Level).first().copied(), part(Part::Coordinate));
    let lod = match (access.lookup, level) {
        (Lookup::Size, Some(level)) => return (Values::from_slice(&image.size(level)), yes),
        (Lookup::Levels, _) => return (Values::from_slice(&[b.add(image.last_level, 1)]), yes),
        (Lookup::Samples, _) => return (Values::from_slice(&[b.word(1)]), yes),
        (Lookup::Fetch, Some(level)) => {
            return (
                image
                    .with_texel(access.ty, &coordinates, level, |address| {
                        image.codec.load(address, Order::Plain)
                    })
                    .into(),
                yes,
            );
        }
        (Lookup::Gradient, _) => Lod::Gradients([Part::Dx, Part::Dy].map(part)),
        _ => Lod::Given(level.unwrap_or(b.float(Type::F32, 0.0))),
    };
    let request = Request {
        offsets: part(Part::Offset),
        least_lod: part(Part::Clamp).first().copied(),
        gathers: (access.lookup == Lookup::Gather).then_some(access.component as usize),
        ..Request::new(access.ty, coordinates, lod)
    };
    let number = b.shr(operands[0], SAMPLER_SHIFT);
    let sampler = Sampler::new(b, &object_words(b, number, SAMPLER_WORD, 4), false);
    (image.sample(&sampler, &request.onto_faces(b)).into(), b.and(sampler.is_valid, b.ne(number, 0)))
}

fn surface(b: &Builder, image: &Image, op: Op, operands: &[Value]) -> Option<(Values, Value)> {
    let (access, codec) = (op.image_access()?, image.codec);
    let (place, data) = operands.split_at(access.coordinates());
    let words: Values = data.iter().map(|&value| b.bits_of(value)).collect();
    let is_valid = match (op, access.raw) {
        (Op::ImageAtomic(_), _) => b.eq(codec.bytes, 4),
        (_, Some(size)) => b.eq(codec.bytes, size.bytes()),
        (Op::ImageStore(_), None) => codec.can_store(),
        _ => b.boolean(true),
    };
    let access_at = |address| match op {
        Op::ImageAtomic(ImageUpdate { update, .. }) => {
            [match Reduction::ALL.get(update as usize) {
                Some(&reduction) => {
                    b.atomic(AtomicReduction { space: Space::Global, reduction }, address, words[0])
                }
                None if update == Update::Exchange => b.exchange(Space::Global, address, words[0]),
                None => b.compare_exchange(Space::Global, address, words[1], words[0]),
            }; 4]
        }
        _ if access.raw.is_some() => codec.transfer(address, access.order, &words),
        Op::ImageLoad(_) => codec.load(address, access.order),
        _ => {
            codec.store(address, access.order, std::array::from_fn(|index| words[index]));
            [b.word(0); 4]
        }
    };
    if let Op::ImageStore(_) = op {
        b.guarded(is_valid, || {
            image.write_texel(access.ty, place, b.word(0), |address| _ = access_at(address))
        });
        return Some((Values::new(), is_valid));
    }
    Some((b.guarded(is_valid, || image.with_texel(access.ty, place, b.word(0), access_at)).into(), is_valid))
}
