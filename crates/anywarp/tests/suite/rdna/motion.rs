//! The kernels of `examples/motion`, against a scalar model.

use anywarp::{Launch, Module};
use anywarp_testing::{bytes, devices, words};
use half::f16;
use std::collections::BTreeSet;

const WIDTH: i32 = 37;
const HEIGHT: i32 = 34;
const PITCH: i32 = WIDTH + 3;
const PADDING: u32 = 0xa5a5_a5a5;
const SKY: f32 = 0.99999;
const MARKER: u32 = 0xfbff_7bff;

type Texel = (i32, i32);

struct Scene {
    render: [i32; 2],
    jitter: [f32; 2],
    depth: Vec<f32>,
    geometry: Vec<u32>,
    game: Vec<u32>,
    constants: [f32; 284],
    matrix: [f32; 16],
}

fn index((x, y): Texel) -> usize {
    (y * PITCH + x) as usize
}

fn is_inside((x, y): Texel) -> bool {
    (0..WIDTH).contains(&x) && (0..HEIGHT).contains(&y)
}

fn square((x, y): Texel, radius: i32) -> impl Iterator<Item = Texel> {
    (y - radius..=y + radius)
        .flat_map(move |y| (x - radius..=x + radius).map(move |x| (x, y)))
        .filter(|&texel| is_inside(texel))
}

impl Scene {
    /// Sky with a wall, wires and a few NaNs.
    fn new(seed: u64, render: [i32; 2], jitter: [f32; 2], has_projection: bool) -> Self {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let count = (PITCH * HEIGHT) as usize;
        let mut depth = vec![1.0; count];
        for texel @ (x, y) in square((0, 0), PITCH) {
            let is_solid = x > 24 && y > 20 || x == 3 + y / 3 && y < 14 || (y == 2 || y == 3) && x > 30;
            depth[index(texel)] = if rng.u8(..99) == 0 {
                f32::NAN
            } else if is_solid {
                rng.u8(1..6) as f32 / 8.0
            } else {
                1.0
            };
        }
        let mut motion = || {
            rng.choice([MARKER, 0x7e00_fc01, 0x7e00_1234, 0x7c00_fc00])
                .filter(|_| rng.u8(..3) == 0)
                .unwrap_or(rng.u32(..) & 0x3fff_bfff)
        };
        let [geometry, game] = [(); 2].map(|()| (0..count).map(|_| motion()).collect());
        let matrix =
            std::array::from_fn(
                |entry| if entry % 4 == 3 && !has_projection { 0.0 } else { rng.f32() + 0.1 },
            );
        Scene {
            render,
            jitter,
            depth,
            geometry,
            game,
            constants: [(); 284].map(|()| rng.f32() / 8.0),
            matrix,
        }
    }

    fn is_foreground(&self, texel: Texel) -> bool {
        is_inside(texel) && self.depth[index(texel)] < SKY
    }

    fn is_thin(&self, texel @ (x, y): Texel) -> bool {
        let reach = |dx, dy| (1..).take_while(|far| self.is_foreground((x + far * dx, y + far * dy))).count();
        self.is_foreground(texel)
            && (1 + reach(1, 0) + reach(-1, 0) < 5 || 1 + reach(0, 1) + reach(0, -1) < 5)
    }

    fn camera(&self, texel @ (x, y): Texel) -> u32 {
        let (m, [across, down]) = (self.matrix, self.render.map(|size| size as f32));
        let (x, y) = ((x as f32 + 0.5) * (across / WIDTH as f32), (y as f32 + 0.5) * (down / HEIGHT as f32));
        let [u, v, w] = [0, 1, 3]
            .map(|c| m[8 + c].mul_add(self.depth[index(texel)], m[4 + c].mul_add(y, m[c] * x)) + m[12 + c]);
        let q = if w == 0.0 { 0.0 } else { 1.0 / w };
        let [low, high] = [u * q - self.constants[6] * x, v * q - self.constants[7] * y]
            .map(|part| u32::from(f16::from_f32(part).to_bits()));
        low | high << 16
    }

    /// A pixel's vector, and the paths that it took to it.
    fn pixel(&self, kernel: &str, (x, y): Texel, paths: &mut BTreeSet<&str>) -> u32 {
        let (sizes, places) = ([WIDTH, HEIGHT], [x, y]);
        let shift = [0, 1].map(|axis| {
            if kernel.is_empty() {
                0.0
            } else {
                self.jitter[axis] * sizes[axis] as f32 / self.render[axis] as f32
            }
        });
        let middle = [0, 1]
            .map(|axis| ((places[axis] as f32 + 0.5 + shift[axis]).floor() as i32).clamp(0, sizes[axis] - 1));
        let centre = Texel::from(middle);
        if kernel == "_hybrid" && !square(centre, 6).any(|texel| self.is_thin(texel)) {
            let within_tile =
                |axis: usize| middle[axis] - (places[axis] / 16 * 16 + (0.5 + shift[axis]).floor() as i32);
            if [0, 1].iter().all(|&axis| (-1..=16).contains(&within_tile(axis))) {
                paths.insert("game");
                return self.game[index(
                    [0, 1]
                        .map(|axis| {
                            ((places[axis] as f32 + 0.5) * self.render[axis] as f32 / sizes[axis] as f32)
                                as i32
                        })
                        .into(),
                )];
            }
            paths.insert("edge");
        }
        let nearer = |best: Texel, other: Texel| {
            if self.depth[index(other)] < self.depth[index(best)] { other } else { best }
        };
        let inner = square(centre, 1).fold(centre, nearer);
        let mut best = inner;
        if matches!(kernel, "_thin" | "_hybrid") && self.depth[index(centre)] >= SKY {
            let scale = [0, 1].map(|axis| (sizes[axis] + self.render[axis] / 2) / self.render[axis]);
            let is_outer = |&(x, y): &Texel| (x - centre.0).abs() > 1 || (y - centre.1).abs() > 1;
            best = square(centre, (2 * scale[0].max(scale[1])).min(6))
                .filter(is_outer)
                .filter(|&texel| self.is_thin(texel))
                .fold(inner, nearer);
        }
        paths.extend((best != inner).then_some("halo"));
        let word = self.geometry[index(best)];
        if word != MARKER && ![word, word >> 16].iter().all(|&half| f16::from_bits(half as u16).is_nan()) {
            return word;
        }
        paths.insert(if word == MARKER { "marker" } else { "nans" });
        self.camera(best)
    }
}

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

#[test]
fn each_kernel_matches_the_model_on_every_path() {
    let module = Module::load("../../examples/motion/motion.hsaco").unwrap();
    let scenes = [
        Scene::new(1, [12, 11], [0.25, -0.5], true),
        Scene::new(2, [37, 30], [-1.0, 0.3], false),
        Scene::new(3, [5, 4], [1.0, 1.0], true),
    ];
    let mut paths = BTreeSet::new();
    for (device, suffix) in devices()
        .iter()
        .flat_map(|device| ["", "_aligned", "_thin", "_hybrid"].map(|suffix| (device, suffix)))
    {
        let kernel = module.kernel(device, &format!("d4r_native_motion_compose{suffix}")).unwrap();
        for scene in &scenes {
            let blank = vec![PADDING; scene.depth.len()];
            let contents = [
                floats(&scene.depth),
                bytes(&scene.geometry),
                floats(&scene.constants),
                floats(&scene.matrix),
                bytes(&blank),
                bytes(&scene.game),
            ];
            let buffers = contents.map(|contents| device.upload(&contents).unwrap());
            let (address, pitch) = (
                |index: usize| buffers[index].address().to_le_bytes().to_vec(),
                (4 * PITCH as u64).to_le_bytes(),
            );
            let sizes = bytes(&[WIDTH, HEIGHT, scene.render[0], scene.render[1]].map(|size| size as u32));
            let args = [
                (0..5).flat_map(address).collect(),
                pitch.repeat(3),
                sizes,
                floats(&scene.jitter),
                address(5),
                pitch.to_vec(),
            ]
            .concat();
            kernel.launch(&Launch::new([3, 3, 1], [256, 1, 1]).args(args)).unwrap();

            for (place, found) in (0..).zip(words(&buffers[4].to_vec().unwrap())) {
                let pixel = (place % PITCH, place / PITCH);
                let expected =
                    if is_inside(pixel) { scene.pixel(suffix, pixel, &mut paths) } else { PADDING };
                // A NaN depth gives the camera's vector NaNs, whose bits are not specified.
                let is_lost =
                    |word: u32| [word, word >> 16].iter().all(|&half| f16::from_bits(half as u16).is_nan());
                assert!(
                    found == expected || is_lost(found) && is_lost(expected),
                    "{pixel:?} of `{suffix}` on {}: {found:#x}, not {expected:#x}",
                    device.info().name
                );
            }
        }
    }
    assert_eq!(paths, ["edge", "game", "halo", "marker", "nans"].into());
}
