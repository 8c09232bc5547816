//! Seeded random graphs, compared exactly with the plain evaluator. `ANYWARP_TEST_SEEDS` makes the run longer.

use super::plain::{self, Plain, arithmetic, broadcast, is_float, with};
use super::{image, noise};
use anywarp::graph::{
    Array, Boundary, Data, DataType, Graph, OPEN, Reduction, Resize, Stencil, Tensor, convert, f16, to_bytes,
};
use anywarp::{Device, Format};
use anywarp_testing::{cpu, plain_vulkan, seeds, vulkan};
use fastrand::Rng;

const TYPES: [DataType; 9] = {
    use DataType::*;
    [F32, F16, I32, U32, I16, U16, I8, U8, Bool]
};
const SIZES: [i64; 16] = [1, 1, 1, 2, 3, 3, 4, 5, 7, 8, 12, 16, 17, 33, 40, 67];
const MOST_ELEMENTS: i64 = 12_000;

#[derive(Clone)]
struct Pair<'g>(Tensor<'g>, Plain);

struct Maker<'g> {
    graph: &'g Graph,
    device: &'g Device,
    rng: Rng,
    inputs: Vec<Data>,
    made: Vec<Pair<'g>>,
    /// What was done, for a failure's message.
    steps: Vec<String>,
}

fn elements(shape: &[i64]) -> i64 {
    shape.iter().product()
}

fn upload(device: &Device, plain: &Plain, offset: usize) -> Array {
    let floats: Vec<f32> = plain.values.iter().map(|&x| x as f32).collect();
    let bytes = match plain.ty {
        DataType::F32 => to_bytes(&floats),
        DataType::F16 => to_bytes(&convert::<f32, f16>(&floats)),
        ty => {
            plain.values.iter().flat_map(|&x| (x as i64).to_le_bytes().into_iter().take(ty.bytes())).collect()
        }
    };
    let offset = offset * plain.ty.bytes();
    let buffer = device.upload(&[vec![0; offset], bytes].concat()).unwrap();
    Array::over(device, buffer.into(), offset as u64, plain.ty, &plain.shape).unwrap()
}

fn download(array: &Array) -> Vec<f64> {
    match array.data_type() {
        DataType::U32 => array.to_vec::<u32>().unwrap().into_iter().map(f64::from).collect(),
        DataType::I32 => array.to_vec::<i32>().unwrap().into_iter().map(f64::from).collect(),
        _ => array.to_vec::<f32>().unwrap().into_iter().map(f64::from).collect(),
    }
}

impl<'g> Pair<'g> {
    fn cast(&self, ty: DataType) -> Self {
        Pair(self.0.cast(ty), self.1.map(ty, |x| x))
    }

    /// Few enough bits for a sum to be exact in any order.
    fn coarse(&self) -> Self {
        match self.1.ty {
            DataType::Bool => self.cast(DataType::I8),
            ty if is_float(ty) => Pair(
                (self.0.clamp(-4, 4) * 4).rint() / 4,
                self.1.map(ty, |x| (clamped(x, -4.0, 4.0) * 4.0).round_ties_even() / 4.0),
            ),
            _ => self.clone(),
        }
    }
}

impl<'g> Maker<'g> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn shape(&mut self) -> Vec<i64> {
        loop {
            let shape = match self.rng.u32(..8) {
                0 => vec![self.rng.i64(1..MOST_ELEMENTS)],
                1..4 => vec![1, self.pick(&SIZES), self.pick(&SIZES), self.rng.i64(1..=4)],
                _ => (0..self.rng.u32(..5)).map(|_| self.pick(&SIZES)).collect(),
            };
            if elements(&shape) <= MOST_ELEMENTS {
                return shape;
            }
        }
    }

    fn declare(&mut self, data: Data, plain: Plain) -> Pair<'g> {
        let declared: Vec<i64> =
            plain.shape.iter().map(|&size| if size > 4 && self.rng.bool() { OPEN } else { size }).collect();
        self.inputs.push(data);
        Pair(self.graph.input(&format!("x{}", self.inputs.len() - 1), plain.ty, declared), plain)
    }

    /// An input, which may be an image or lie at an odd address, or a constant.
    fn source(&mut self, ty: DataType, shape: &[i64]) -> Pair<'g> {
        if let [1, height, width, channels @ 1..=4] = *shape
            && is_float(ty)
            && self.rng.bool()
        {
            let texels = noise(self.rng.u64(..), (4 * height * width) as usize);
            let plain = Plain::new(ty, shape, |place| {
                f64::from(texels[((place[1] * width + place[2]) * 4 + place[3]) as usize]) / 255.0
            });
            self.steps.push(format!("{channels} channels of an image"));
            // An input may leave out alpha, but no colour.
            let (format, kept) =
                [(Format::R8, 1), (Format::RG8, 2), (Format::RGBA8, 4)][channels.min(3) as usize - 1];
            let texels: Vec<u8> = texels.chunks(4).flat_map(|texel| texel[..kept].to_vec()).collect();
            return self.declare(
                Data::Image(image(self.device, [width as u32, height as u32], format, &texels)),
                plain,
            );
        }
        let scale = self.pick(&[3.0, 3.0, 300.0, if is_float(ty) { 20.0 } else { 5e9 }]);
        let plain = Plain::new(ty, shape, |_| match self.rng.u32(..200) {
            0 => self.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]),
            1..40 => f64::from(self.rng.i32(-6..7)) / 2.0,
            _ => (2.0 * self.rng.f64() - 1.0) * scale,
        });
        if self.rng.u32(..4) == 0 && !matches!(ty, DataType::I32 | DataType::U32) {
            return Pair(
                self.graph
                    .constant(plain.values.iter().map(|&x| x as f32).collect::<Vec<_>>(), shape)
                    .cast(ty),
                plain,
            );
        }
        let offset = self.pick(&[0, 0, 0, 1, 2]);
        self.declare(Data::Array(upload(self.device, &plain, offset)), plain)
    }

    /// A tensor of a type whose shape broadcasts with `shape`.
    fn partner(&mut self, ty: DataType, shape: &[i64]) -> Pair<'g> {
        let suits = |pair: &&Pair| {
            broadcast(shape, &pair.1.shape).is_some_and(|both| elements(&both) <= MOST_ELEMENTS)
        };
        if let Some(pair) = self
            .rng
            .choice(self.made.iter().filter(suits).collect::<Vec<_>>())
            .filter(|_| self.rng.u32(..3) > 0)
        {
            return pair.cast(ty);
        }
        let first = self.rng.usize(..=shape.len()) * usize::from(self.rng.bool());
        let shape: Vec<i64> =
            shape[first..].iter().map(|&size| if self.rng.u32(..4) == 0 { 1 } else { size }).collect();
        self.source(ty, &shape)
    }

    fn boundary(&mut self) -> Boundary {
        self.pick(&[
            Boundary::Constant(0.0),
            Boundary::Constant(1.0),
            Boundary::Clamp,
            Boundary::Reflect,
            Boundary::Symmetric,
            Boundary::Wrap,
        ])
    }

    fn amounts(&mut self, rank: usize) -> Vec<[i64; 2]> {
        (0..rank)
            .map(|_| if self.rng.bool() { [0, 0] } else { [self.rng.i64(0..4), self.rng.i64(0..4)] })
            .collect()
    }

    fn element_wise(&mut self, x: &Pair<'g>) -> Pair<'g> {
        let x = &if x.1.ty == DataType::Bool { x.cast(DataType::F32) } else { x.clone() };
        let (Pair(t, p), ty) = (x, x.1.ty);
        let unary = |tensor, change: &dyn Fn(f64) -> f64| Pair(tensor, p.map(ty, change));
        let number = f64::from(self.rng.u32(1..10)) / if is_float(ty) { 4.0 } else { 1.0 };
        let choice = self.rng.u32(..22);
        self.steps.push(format!("element-wise {choice}"));
        match choice {
            0 => return unary(t.floor(), &f64::floor),
            1 => return unary(t.ceil(), &f64::ceil),
            2 => return unary(t.round(), &f64::round),
            3 => return unary(t.rint(), &f64::round_ties_even),
            4 => return unary(t.saturate(), &|x| clamped(x, 0.0, 1.0)),
            5 if is_float(ty) => return unary(t.abs().sqrt(), &|x| x.abs().sqrt()),
            5 | 6 => return unary(number - *t, &|x| arithmetic(ty, '-', number, x)),
            7 => return unary(*t / number, &|x| arithmetic(ty, '/', x, number)),
            8..11 => return x.cast(self.pick(&TYPES)),
            _ => {}
        }
        let other_type = if is_float(ty) { self.pick(&[ty, ty, DataType::F16]) } else { ty };
        let Pair(u, q) = self.partner(other_type, &p.shape);
        let binary = |tensor, operator| Pair(tensor, p.zip(&q, ty, |x, y| arithmetic(ty, operator, x, y)));
        let test = |tensor, holds: fn(&f64, &f64) -> bool| {
            Pair(tensor, p.zip(&q, DataType::Bool, |x, y| holds(&x, &y).into()))
        };
        match choice {
            11 | 12 => binary(*t + u, '+'),
            13 => binary(*t - u, '-'),
            14 => binary(*t * u, '*'),
            // The sign of a zero is left open by `minimum` and by sums, and would show in a quotient.
            15 | 16 if is_float(ty) => Pair(*t / u.abs(), p.zip(&q, ty, |x, y| x / y.abs())),
            15 | 16 => binary(*t / u, '/'),
            17 => Pair(t.minimum(u), p.zip(&q, ty, f64::min)),
            18 => Pair(t.maximum(u), p.zip(&q, ty, f64::max)),
            19 => Pair(t.gt(u).select(*t, u), p.zip(&q, ty, |x, y| if x > y { x } else { y })),
            _ => match self.rng.u32(..5) {
                0 => test(t.eq(u), f64::eq),
                1 => test(t.ne(u), f64::ne),
                2 => test(t.lt(u) | t.eq(u), f64::le),
                3 => test(t.le(u) & !t.eq(u), f64::lt),
                _ => test(t.ge(u), f64::ge),
            },
        }
    }

    fn moved(&mut self, x: &Pair<'g>) -> Pair<'g> {
        let (Pair(t, p), rank) = (x, x.1.shape.len());
        let axis = self.rng.usize(..rank);
        let (size, named, choice) =
            (p.shape[axis], axis as i64 - self.pick(&[0, rank as i64]), self.rng.u32(..11));
        self.steps.push(format!("move {choice} along {axis}"));
        match choice {
            0 => {
                let (start, step) = (self.rng.i64(0..size.min(4)), self.rng.i64(1..4));
                let end = self.rng.i64((start + 1).max(size - 3)..=size);
                Pair(
                    t.slice_by(named, start..end, step),
                    p.gather(axis, (end - start - 1) / step + 1, |i| start + i * step),
                )
            }
            1 => Pair(t.reverse(named), p.gather(axis, size, |i| size - 1 - i)),
            2 => {
                let mut order: Vec<i64> = (0..rank as i64).collect();
                self.rng.shuffle(&mut order);
                let shape: Vec<i64> = order.iter().map(|&from| p.shape[from as usize]).collect();
                let source = |place: &[i64]| {
                    (0..rank as i64)
                        .map(|from| place[order.iter().position(|&own| own == from).unwrap()])
                        .collect::<Vec<_>>()
                };
                Pair(t.permute(&order), Plain::new(p.ty, &shape, |place| p.at(&source(place))))
            }
            3 => {
                let (mut rest, mut shape) = (elements(&p.shape), Vec::new());
                for _ in 0..self.rng.u32(..4) {
                    shape
                        .extend(self.rng.choice((1..70).filter(|size| rest % size == 0).collect::<Vec<_>>()));
                    rest = elements(&p.shape) / elements(&shape);
                }
                Pair(
                    t.reshape(&[&shape[..], &[-1]].concat()[..]),
                    Plain { shape: [shape, vec![rest]].concat(), ..p.clone() },
                )
            }
            4 | 5 => {
                let (amounts, boundary) = (self.amounts(rank), self.boundary());
                Pair(t.pad(&amounts, boundary), p.pad(&amounts, boundary))
            }
            6 => {
                let shape = with(&p.shape, axis, self.rng.i64(1..6));
                let Pair(u, q) = if self.rng.bool() { x.clone() } else { self.source(p.ty, &shape) };
                let joined = |place: &[i64]| match place[axis] - size {
                    ..0 => p.at(place),
                    beyond => q.at(&with(place, axis, beyond)),
                };
                Pair(
                    self.graph.concat([*t, u], named),
                    Plain::new(p.ty, &with(&p.shape, axis, size + q.shape[axis]), joined),
                )
            }
            7 => Pair(t.sort(named), p.sort(axis)),
            _ => {
                let any = self.pick(&SIZES);
                let wanted = self.pick(&[size + 1, size + 2, (size - 2).max(1), 2 * size, size / 2 + 1, any]);
                if choice < 10 || wanted == size {
                    return Pair(t.resize_axes(Resize::Nearest, [named], [wanted]), p.nearest(axis, wanted));
                }
                let rounded = |x: f64| if is_float(p.ty) { x } else { x.round_ties_even() };
                Pair(
                    t.resize_axes(Resize::Bilinear, [named], [wanted]),
                    p.bilinear(axis, wanted).map(p.ty, rounded),
                )
            }
        }
    }

    /// With an operand for which its result does not depend on the order.
    fn reduction(&mut self, x: &Pair<'g>) -> (Reduction, Pair<'g>) {
        use Reduction::*;
        let reduction = self.pick(&[Sum, Sum, Sum, Product, Min, Max, Mean, ArgMin, ArgMax]);
        self.steps.push(format!("{reduction:?}"));
        match reduction {
            Product if is_float(x.1.ty) => (Sum, x.coarse()),
            Mean if !is_float(x.1.ty) => (Mean, x.cast(DataType::I8)),
            Sum | Product | Mean => (reduction, x.coarse()),
            _ => (reduction, x.clone()),
        }
    }

    fn reduced(&mut self, x: &Pair<'g>) -> Pair<'g> {
        let axes: Vec<i64> = (0..x.1.shape.len() as i64).filter(|_| self.rng.bool()).collect();
        let (reduction, Pair(t, p)) = self.reduction(x);
        let tensor = match reduction {
            Reduction::Sum => t.sum(&axes),
            Reduction::Product => t.product(&axes),
            Reduction::Min => t.min(&axes),
            Reduction::Max => t.max(&axes),
            Reduction::Mean => t.mean(&axes),
            Reduction::ArgMin => t.argmin(&axes),
            _ => t.argmax(&axes),
        };
        Pair(tensor, p.reduce(reduction, &axes))
    }

    fn stencil(&mut self, x: &Pair<'g>) -> Pair<'g> {
        let ((reduction, x), rank) = (self.reduction(x), x.1.shape.len());
        let Pair(t, p) = if x.1.ty == DataType::Bool { x.coarse() } else { x };
        let (amounts, boundary) = (self.amounts(rank), self.boundary());
        let padded = p.pad(&amounts, boundary);
        let [strides, dilations] =
            [(); 2].map(|()| (0..rank).map(|_| self.pick(&[1, 1, 1, 2])).collect::<Vec<i64>>());
        let mut taps = vec![1; rank];
        for axis in [(); 3].map(|()| self.rng.usize(..rank)) {
            taps[axis] = self.pick(&[1, 2, 3, 3, 9]).min((padded.shape[axis] - 1) / dilations[axis] + 1);
        }
        let Pair(u, q) = self.source(if is_float(p.ty) { DataType::F32 } else { p.ty }, &taps).coarse();
        self.steps.push(format!(
            "stencil of {taps:?} with {amounts:?} of {boundary:?}, {strides:?}, {dilations:?}"
        ));
        let stencil = Stencil::new()
            .reduction(reduction)
            .padding(&amounts)
            .boundary(boundary)
            .strides(&strides)
            .dilations(&dilations);
        Pair(t.stencil_with(u, stencil), padded.stencil(&q, reduction, &strides, &dilations))
    }

    fn product(&mut self, x: &Pair<'g>) -> Pair<'g> {
        let (Pair(t, p), columns) = (x.coarse(), self.pick(&SIZES));
        let shape = [p.shape[p.shape.len() - 1], columns];
        let Pair(u, q) = self.source(p.ty, &shape).coarse();
        self.steps.push(format!("matmul with {shape:?}"));
        Pair(t.matmul(u), p.matmul(&q))
    }

    fn step(&mut self) {
        let back = if self.rng.u32(..4) == 0 { self.rng.usize(..self.made.len()) } else { 0 };
        let x = self.made[self.made.len() - 1 - back].clone();
        let next = match (self.rng.u32(..16), x.1.shape.len()) {
            (0..5, 1..) => self.moved(&x),
            (5..7, _) => self.reduced(&x),
            (7..9, 1..) => self.stencil(&x),
            (9, 2..) => self.product(&x),
            _ => self.element_wise(&x),
        };
        self.steps.push(format!("of {back} back gives {}{:?}\n", next.1.ty, next.1.shape));
        if elements(&next.1.shape) <= 2 * MOST_ELEMENTS {
            self.made.push(next);
        }
    }
}

fn clamped(x: f64, least: f64, most: f64) -> f64 {
    if x.is_nan() { least } else { x.clamp(least, most) }
}

/// With a model, small tensors get the tiles and split reductions that large ones get on that device.
fn check(seed: u64, device: &Device, model: Option<&Device>) {
    let graph = Graph::new();
    let mut maker = Maker {
        graph: &graph,
        device,
        rng: Rng::with_seed(seed),
        inputs: Vec::new(),
        made: Vec::new(),
        steps: Vec::new(),
    };
    let (ty, shape) =
        (TYPES[maker.rng.usize(..16).saturating_sub(7).max(maker.rng.usize(..2))], maker.shape());
    let first = maker.source(ty, &shape);
    maker.steps.push(format!("{ty}{shape:?}\n"));
    maker.made.push(first);
    (0..maker.rng.u32(1..10)).for_each(|_| maker.step());

    let Maker { mut rng, inputs, made, steps, .. } = maker;
    let wanted = [&made[made.len() - 1], &made[rng.usize(..made.len())]];
    wanted.iter().enumerate().for_each(|(number, pair)| graph.output(&format!("y{number}"), pair.0));
    let story = format!("seed {seed} on {}:\n{}", device.info().name, steps.join(" "));
    let compiled = graph.compile(device).unwrap_or_else(|error| panic!("{error}\n{story}"));
    let compiled = model.into_iter().fold(compiled, |compiled, model| compiled.in_miniature(model));
    let call = inputs
        .iter()
        .enumerate()
        .fold(compiled.call(), |call, (number, data)| call.input(&format!("x{number}"), data));
    let outputs = call.run().unwrap_or_else(|error| panic!("{error}\n{story}"));
    for (number, Pair(_, plain)) in wanted.into_iter().enumerate() {
        let array = outputs.array(&format!("y{number}")).unwrap();
        assert_eq!((array.data_type(), array.shape()), (plain.ty, &plain.shape[..]), "{story}");
        for ((found, &wanted), place) in
            download(&array).into_iter().zip(&plain.values).zip(plain::places(&plain.shape))
        {
            assert!(
                found == wanted || found.is_nan() && wanted.is_nan(),
                "y{number}{place:?} is {found}, not {wanted}; {story}"
            );
        }
    }
}

#[test]
fn on_the_cpu() {
    let (cpu, gpu) = (cpu(), vulkan());
    for seed in seeds(300) {
        [None, Some(&cpu), gpu.as_ref()].into_iter().for_each(|model| check(seed, &cpu, model));
    }
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(|gpu| check_each(gpu, seeds(45)));
}

#[test]
fn on_plain_vulkan() {
    plain_vulkan().iter().for_each(|plain| check_each(plain, seeds(15)));
}

/// Two graphs in three are planned as a small version of the whole device would have them.
fn check_each(device: &Device, seeds: std::ops::Range<u64>) {
    let gpu = vulkan();
    for seed in seeds {
        check(seed, device, if seed % 3 > 0 { gpu.as_ref() } else { None });
    }
}
