//! Sampling: levels, edges and filters.

use super::image::Level;
use super::*;

const ONE: u32 = 1 << FRACTION_BITS;
/// AMD's device library snaps a normalised coordinate to its texel's edge, and may miss it by this much of itself.
const SNAP_ERROR: f64 = 1.0 / (1 << 21) as f64;
/// A cube's layer is given as this many times its number, plus the face.
const FACE_SLOTS: u32 = 8;

pub struct Sampler {
    edges: [Value; 3],
    in_texels: Value,
    lod_range: [Value; 2],
    lod_bias: Value,
    blends: [Value; 2],
    level_filter: Value,
    pub is_valid: Value,
}

pub enum Lod {
    Given(Value),
    /// The change in each coordinate along x, and along y.
    Gradients([Values; 2]),
}

pub struct Request {
    pub ty: ImageType,
    /// Floats, with any layer last. For a cube they are two from 0 to 1 on a face, and then the face's slot.
    pub coordinates: Values,
    /// In texels; empty for none.
    pub offsets: Values,
    pub lod: Lod,
    pub least_lod: Option<Value>,
    /// The channel to take from each of the four texels that a blend would read.
    pub gathers: Option<usize>,
}

impl Request {
    pub fn new(ty: ImageType, coordinates: Values, lod: Lod) -> Self {
        Request { ty, coordinates, offsets: Values::new(), lod, least_lod: None, gathers: None }
    }

    /// For coordinates in which a cube's are a direction, and then any layer.
    pub fn onto_faces(self, b: &Builder) -> Self {
        let (true, &[x, y, z, ..]) = (self.ty.is_cube(), &self.coordinates[..]) else { return self };
        let [face, across, down, major] = cube_face(b, [x, y, z]);
        let half = b.fmul(EXACT, b.special(SpecialFunction::Reciprocal, b.fabs(major)), 0.5);
        let [across, down] =
            [across, down].map(|along| b.saturate(Denormals::Keep, b.fma(EXACT, along, half, 0.5)));
        let slot = self.coordinates.get(3).map_or(face, |&layer| {
            b.fma(EXACT, b.fmax(Denormals::Keep, b.round(EXACT, layer), 0.0), f64::from(FACE_SLOTS), face)
        });
        Request { coordinates: Values::from_slice(&[across, down, slot]), ..self }
    }

    fn axes(&self) -> usize {
        self.ty.dimensions() - usize::from(self.ty.is_cube())
    }
}

/// The number of the face that a direction points to, the direction across and down that face, and its major component.
pub fn cube_face(b: &Builder, [x, y, z]: [Value; 3]) -> [Value; 4] {
    let leads = |one, other| b.relation(Relation::Ge, b.fabs(one), b.fabs(other));
    let (is_z, is_y) = (b.and(leads(z, x), leads(z, y)), leads(y, x));
    let by_sign = |of, negative, positive| b.select(b.relation(Relation::Lt, of, 0.0), negative, positive);
    let face = |of, first: f64| by_sign(of, b.float(Type::F32, first + 1.0), b.float(Type::F32, first));
    [
        [face(x, 0.0), face(y, 2.0), face(z, 4.0)],
        [by_sign(x, z, b.fneg(z)), x, by_sign(z, b.fneg(x), x)],
        [b.fneg(y), by_sign(y, b.fneg(z), z), b.fneg(y)],
        [x, y, z],
    ]
    .map(|[on_x, on_y, on_z]| b.select(is_z, on_z, b.select(is_y, on_y, on_x)))
}

impl Sampler {
    /// From its first 4 words. `in_texels` overrides what they say.
    pub fn new(b: &Builder, words: &[Value], in_texels: bool) -> Self {
        use sampler_field::*;
        let read = |field: Field| field.read(b, words);
        let (edges, filters) = (EDGES.map(read), FILTERS.map(read));
        let known_edges = edges.map(|edge| b.or(b.ule(edge, EDGE_CLAMP), b.eq(edge, EDGE_BORDER)));
        let plain = [ANISOTROPY, REDUCTION, BORDER_COLOUR].map(|field| b.eq(read(field), 0));
        let checks = known_edges.into_iter().chain(plain).chain(filters.map(|filter| b.ule(filter, 1)));
        Sampler {
            edges,
            in_texels: b.or(b.ne(read(IN_TEXELS), 0), in_texels),
            lod_range: [LEAST_LOD, MOST_LOD].map(read),
            lod_bias: b.field(read(LOD_BIAS), 0, LOD_BIAS.1, Signedness::Signed),
            blends: filters.map(|filter| b.ne(filter, 0)),
            level_filter: read(LEVEL_FILTER),
            is_valid: checks.fold(b.boolean(true), |all, check| b.and(all, check)),
        }
    }
}

/// The two texels along one axis that a sample lies between.
#[derive(Clone, Copy)]
struct Span {
    places: [Value; 2],
    are_inside: [Value; 2],
    /// Of the second.
    weight: Value,
}

fn weight(b: &Builder, fixed: Value) -> Value {
    b.fmul(EXACT, to_float(b, b.and(fixed, ONE - 1)), 1.0 / f64::from(ONE))
}

fn complement_unless(b: &Builder, is_second: Value, weight: Value) -> Value {
    b.select(is_second, weight, b.fadd(EXACT, 1.0, b.fneg(weight)))
}

impl Image<'_, '_> {
    pub fn sample(&self, sampler: &Sampler, request: &Request) -> Texel {
        let (b, lod) = (self.b, self.lod(sampler, request));
        let can_blend = b.not(self.codec.is_integer());
        let blends_texels = b.and(can_blend, b.select(b.eq(lod, 0), sampler.blends[0], sampler.blends[1]));
        let lod =
            b.select(b.eq(sampler.level_filter, 0), 0, b.umin(lod, b.shl(self.last_level, FRACTION_BITS)));
        let may_blend_levels =
            b.and(can_blend, b.and(b.eq(sampler.level_filter, 2), request.gathers.is_none()));
        let lod = b.select(may_blend_levels, lod, b.and(b.add(lod, ONE / 2), !(ONE - 1)));
        let (first, blends_levels) = (b.shr(lod, FRACTION_BITS), b.ne(b.and(lod, ONE - 1), 0));
        if let Some(channel) = request.gathers {
            return self.gather(sampler, request, self.level(first), channel);
        }
        let blends = b.or(blends_texels, blends_levels);
        let sum = repeat(b, b.select(blends_levels, 2, 1), [b.word(0); 4], |step, sum| {
            let share = complement_unless(b, b.ne(step, 0), weight(b, lod));
            self.each_tap(
                sampler,
                request,
                self.level(b.add(first, step)),
                blends_texels,
                sum,
                |_, weight, texel, sum| {
                    let add = |index: usize| {
                        b.fma(
                            EXACT,
                            b.fmul(EXACT, weight, share),
                            float(b, texel[index]),
                            float(b, sum[index]),
                        )
                    };
                    std::array::from_fn(|index| b.select(blends, b.bits_of(add(index)), texel[index]))
                },
            )
        });
        self.codec.swizzled(self.codec.normalise(sum))
    }

    fn gather(&self, sampler: &Sampler, request: &Request, level: Level, channel: usize) -> Texel {
        /// Anticlockwise from the lower left.
        const TAPS: [u32; 4] = [2, 3, 1, 0];
        let (b, (is_constant, constant, channel)) = (self.b, self.codec.source(channel));
        let found = self.each_tap(
            sampler,
            request,
            level,
            b.boolean(true),
            [b.word(0); 4],
            |tap, _, texel, found| {
                std::array::from_fn(|index| {
                    b.select(b.eq(tap, TAPS[index]), b.pick(channel, &texel), found[index])
                })
            },
        );
        self.codec.normalise(found).map(|number| b.select(is_constant, constant, number))
    }

    /// In fixed point, within the sampler's range.
    fn lod(&self, sampler: &Sampler, request: &Request) -> Value {
        let b = self.b;
        let lod = match &request.lod {
            Lod::Given(lod) => *lod,
            Lod::Gradients(gradients) => {
                let size = self.size(b.word(0));
                let [along_x, along_y] = gradients.each_ref().map(|gradient| {
                    gradient.iter().zip(size).fold(b.float(Type::F32, 0.0), |sum, (&step, size)| {
                        let texels =
                            b.select(sampler.in_texels, step, b.fmul(EXACT, step, to_float(b, size)));
                        b.fma(EXACT, texels, texels, sum)
                    })
                });
                b.fmul(
                    EXACT,
                    b.special(SpecialFunction::Log2, b.fmax(Denormals::Keep, along_x, along_y)),
                    0.5,
                )
            }
        };
        let fixed = |lod| {
            b.smin(
                b.smax(truncate(b, b.fmul(EXACT, lod, f64::from(ONE))), i32::from(i16::MIN)),
                i32::from(i16::MAX),
            )
        };
        let least =
            request.least_lod.map_or(sampler.lod_range[0], |own| b.smax(fixed(own), sampler.lod_range[0]));
        b.umin(b.smax(b.add(fixed(lod), sampler.lod_bias), least), sampler.lod_range[1])
    }

    /// Folds `visit` over the texels around the place: the tap's number, its weight, its channels and the state.
    fn each_tap(
        &self,
        sampler: &Sampler,
        request: &Request,
        level: Level,
        blends: Value,
        start: Texel,
        visit: impl FnOnce(Value, Value, Texel, Texel) -> Texel,
    ) -> Texel {
        let (b, axes) = (self.b, request.axes());
        let spans: Vec<Span> =
            (0..axes).map(|axis| self.span(sampler, request, axis, level.size[axis], blends)).collect();
        let mut place = [b.word(0), b.word(0), self.layer(request, level.size[2])];
        repeat(b, b.select(blends, 1u32 << axes, 1), start, |tap, state| {
            let (mut is_inside, mut weight) =
                (b.and(self.is_valid, b.ne(level.size[0], 0)), b.float(Type::F32, 1.0));
            for (axis, span) in spans.iter().enumerate() {
                let is_second = b.ne(b.and(tap, 1u32 << axis), 0);
                let [at, is_there] =
                    [span.places, span.are_inside].map(|[first, second]| b.select(is_second, second, first));
                (place[axis], is_inside) = (at, b.and(is_inside, is_there));
                weight = b.fmul(EXACT, weight, complement_unless(b, is_second, span.weight));
            }
            let words = b
                .guarded(is_inside, || self.codec.transfer(self.address_in(level, place), Order::Plain, &[]));
            visit(tap, weight, self.codec.unpack(words.map(|word| b.select(is_inside, word, 0))), state)
        })
    }

    fn layer(&self, request: &Request, layers: Value) -> Value {
        let (b, Some(&given)) = (self.b, request.coordinates.get(request.axes())) else {
            return self.b.word(0);
        };
        let (number, last) = (b.smax(truncate(b, b.round(EXACT, given)), 0), b.sub(layers, 1));
        if !request.ty.is_cube() {
            return b.umin(number, last);
        }
        let first_face = b.umin(b.mul(b.shr(number, FACE_SLOTS.ilog2()), 6), b.sub(layers, 6));
        b.umin(b.add(first_face, b.and(number, FACE_SLOTS - 1)), last)
    }

    fn span(&self, sampler: &Sampler, request: &Request, axis: usize, size: Value, blends: Value) -> Span {
        let (b, given, extent) = (self.b, request.coordinates[axis], to_float(self.b, size));
        // Each face of a cube is filtered alone.
        let (edge, in_texels) = match request.ty.is_cube() {
            true => (b.word(EDGE_CLAMP), b.boolean(false)),
            false => (sampler.edges[axis], sampler.in_texels),
        };
        let (repeats, mirrors) = (b.and(b.ule(edge, EDGE_MIRROR), b.not(in_texels)), b.eq(edge, EDGE_MIRROR));
        let [turn, per_turn] =
            [2.0, 0.5].map(|mirrored| b.select(mirrors, b.float(Type::F32, mirrored), 1.0));
        let first_turn = b.select(
            repeats,
            b.fma(EXACT, b.fneg(floor(b, b.fmul(EXACT, given, per_turn))), turn, given),
            given,
        );
        let texels = b.select(in_texels, given, b.fmul(EXACT, first_turn, extent));

        let slack = b.fmin(
            Denormals::Keep,
            b.fmul(EXACT, b.fabs(b.fmul(EXACT, given, extent)), SNAP_ERROR),
            1.0 / 64.0,
        );
        let nearest = truncate(b, floor(b, b.select(in_texels, texels, b.fadd(EXACT, texels, slack))));
        let centred = b.fadd(EXACT, texels, -0.5);
        let away = float(b, b.or(b.and(b.bits_of(centred), 1u32 << 31), 0.5f32.to_bits()));
        let fixed = truncate(b, b.fma(EXACT, centred, f64::from(ONE), away));
        let mut first = b.select(blends, b.sar(fixed, FRACTION_BITS), nearest);

        let period = b.shl(size, b.bit(mirrors));
        if let Some(&offset) = request.offsets.get(axis) {
            first = b.add(b.smin(b.smax(first, -(1 << 30)), 1 << 30), offset);
            let inverse = b.special(SpecialFunction::Reciprocal, to_float(b, period));
            let turns = truncate(b, floor(b, b.fmul(EXACT, b.fadd(EXACT, to_float(b, first), 0.5), inverse)));
            first = b.select(repeats, b.sub(first, b.mul(turns, period)), first);
        }
        let places = [first, b.add(first, 1)].map(|place| {
            let turned = b.select(
                b.slt(place, 0),
                b.add(place, period),
                b.select(b.slt(place, period), place, b.sub(place, period)),
            );
            let mirrored = b.select(mirrors, b.smin(turned, b.add(period, b.not(turned))), turned);
            b.select(repeats, mirrored, place)
        });
        Span {
            places: places.map(|place| b.smax(b.smin(place, b.sub(size, 1)), 0)),
            are_inside: places.map(|place| b.or(b.ne(edge, EDGE_BORDER), b.ult(place, size))),
            weight: b.select(blends, weight(b, fixed), 0.0),
        }
    }
}
