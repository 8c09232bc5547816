//! Block reads and writes, beside the rules of `cl_intel_media_block_io`, its SPIR-V form and `cl_intel_subgroups`.

use super::{addresses, module, on_both, upload_words};
use anywarp::{Buffer, Channel, Device, Format, Kernel, Launch, Sampler, Texture};
use std::sync::Arc;

/// The image lies in a buffer, after other bytes and with more between its rows.
const OFFSET: usize = 256;
const PITCH: usize = 192;
const ROW_BYTES: i32 = 148;
const ROWS: i32 = 200;
/// The components that each lane has room for.
const ROOM: usize = 16;
const TYPES: [(&str, i32); 3] = [("uchar", 1), ("ushort", 2), ("uint", 4)];

/// Each width in bytes, with each height that it allows.
fn legal_shapes() -> impl Iterator<Item = [i32; 2]> {
    (4..=32).step_by(4).flat_map(|width| {
        (1..=256 / (width as u32).next_power_of_two() as i32).map(move |height| [width, height])
    })
}

/// Blocks of one shape, which move `count` components of `bytes` in each of `lanes` lanes.
#[derive(Clone, Copy, Debug)]
struct Case {
    bytes: i32,
    lanes: usize,
    count: usize,
    /// In bytes, and in rows.
    shape: [i32; 2],
    /// Plain block reads may start at any byte.
    misalignment: i32,
}

impl Case {
    /// Over each corner of the image, in its middle, and wholly outside. No two overlap.
    fn corners(self) -> [[i32; 2]; 6] {
        let ([width, height], half) = (self.shape, self.shape[0] / 8 * 4);
        let (right, bottom) = (ROW_BYTES - half, ROWS - height / 2);
        [
            [-half, -height / 2],
            [right, -height / 2],
            [-half, bottom],
            [right, bottom],
            [36, 66],
            [-width - 8, ROWS + 70],
        ]
        .map(|[x, y]| [x + self.misalignment, y])
    }

    /// For each byte of each block: where it is in the lanes' data, and its place in the image.
    fn bytes(self) -> impl Iterator<Item = (usize, i32, i32)> {
        let padded = (self.shape[0] as u32).next_power_of_two() as i32;
        self.corners().into_iter().enumerate().flat_map(move |(block, [x, y])| {
            let inside =
                (0..self.shape[1]).flat_map(move |row| (0..self.shape[0]).map(move |column| (row, column)));
            inside.filter_map(move |(row, column)| {
                let element = ((row * padded + column) / self.bytes) as usize;
                let (component, lane) = (element / self.lanes, block * self.lanes + element % self.lanes);
                let index = (lane * ROOM + component) * self.bytes as usize + (column % self.bytes) as usize;
                (component < self.count).then_some((index, x + column, y + row))
            })
        })
    }
}

struct Bench {
    memory: Arc<Buffer>,
    texture: Texture,
    texel_bytes: i32,
    data: Buffer,
    noise: Vec<u8>,
}

fn place(x: i32, y: i32) -> usize {
    OFFSET + y as usize * PITCH + x as usize
}

impl Bench {
    fn new(device: &Device, texel_bytes: i32) -> Self {
        let mut noise = vec![0; place(0, ROWS + 1)];
        fastrand::Rng::with_seed(11).fill(&mut noise);
        let (memory, format) = (
            Arc::new(device.upload(&noise).unwrap()),
            Format::new(Channel::Unorm8, texel_bytes as u32).unwrap(),
        );
        let size = [(ROW_BYTES / texel_bytes) as u32, ROWS as u32];
        let image = device.pitched_image(memory.clone(), OFFSET as u64, size, PITCH as u64, format).unwrap();
        let data = device.upload(&noise[1..][..6 * 32 * ROOM * 4]).unwrap();
        Bench { memory, texture: image.texture(&Sampler::new()).unwrap(), texel_bytes, data, noise }
    }

    fn launch(&self, kernel: &Kernel, case: Case) {
        let sizes = case.corners().map(|[x, y]| [x, y, case.shape[0] / case.bytes, case.shape[1]]);
        let places = upload_words(kernel.device(), sizes.into_iter().flatten());
        let args = [
            &self.texture.address().to_le_bytes()[..],
            &addresses(&[&self.data, &places]),
            &(case.count as u32).to_le_bytes(),
        ];
        kernel.launch(&Launch::new([6, 1, 1], [case.lanes as u32, 1, 1]).args(args.concat())).unwrap();
    }

    /// Beyond an edge, the last texel repeats.
    fn check_read(&self, kernel: &Kernel, case: Case) {
        self.launch(kernel, case);
        let data = self.data.to_vec().unwrap();
        for (index, x, y) in case.bytes() {
            let texel = x.div_euclid(self.texel_bytes).clamp(0, ROW_BYTES / self.texel_bytes - 1);
            let nearest =
                place(texel * self.texel_bytes + x.rem_euclid(self.texel_bytes), y.clamp(0, ROWS - 1));
            assert_eq!(data[index], self.noise[nearest], "({x}, {y}) in {case:?}");
        }
    }

    /// No other byte of the buffer may change.
    fn check_write(&self, kernel: &Kernel, case: Case) {
        self.memory.write(0, &self.noise).unwrap();
        self.launch(kernel, case);
        let mut expected = self.noise.clone();
        let inside = case.bytes().filter(|(_, x, y)| (0..ROW_BYTES).contains(x) && (0..ROWS).contains(y));
        inside.for_each(|(index, x, y)| expected[place(x, y)] = self.noise[1 + index]);
        assert!(self.memory.to_vec().unwrap() == expected, "{case:?}");
    }
}

fn counts(bytes: i32) -> impl Iterator<Item = usize> {
    [1, 2, 4, 8, 16].into_iter().filter(move |&count| count < 16 || bytes < 4)
}

fn each_media_case(device: &Device, name: &str, check: fn(&Bench, &Kernel, Case)) {
    let module = module("blocks");
    assert_eq!(legal_shapes().count(), 64 + 32 + 2 * 16 + 4 * 8);
    // With each size of subgroup goes another size of texel, up to the element's own.
    for ((ty, bytes), (lanes, texel_bytes)) in
        TYPES.into_iter().flat_map(|ty| [(8, 1), (16, 4), (32, 2)].map(|sizes| (ty, sizes)))
    {
        let (kernel, bench) = (
            module.kernel(device, &format!("{name}_{ty}_{lanes}")).unwrap(),
            Bench::new(device, texel_bytes.min(bytes)),
        );
        for (shape, count) in legal_shapes().flat_map(|shape| counts(bytes).map(move |count| (shape, count)))
        {
            check(&bench, &kernel, Case { bytes, lanes, count, shape, misalignment: 0 });
        }
    }
}

fn media_reads_of_every_shape(device: &Device) {
    each_media_case(device, "media_read", Bench::check_read);
}
on_both!(media_reads_of_every_shape);

fn media_writes_of_every_shape(device: &Device) {
    each_media_case(device, "media_write", Bench::check_write);
}
on_both!(media_writes_of_every_shape);

/// The texels are words whatever the element, as in Beignet's tests.
fn constant_and_lenient_shapes(device: &Device) {
    for ((ty, bytes), shape) in TYPES.into_iter().zip([[12, 4], [20, 3], [64, 4]]) {
        let kernel = module("blocks").kernel(device, &format!("fixed_{ty}")).unwrap();
        Bench::new(device, 4)
            .check_write(&kernel, Case { bytes, lanes: 16, count: 4, shape, misalignment: 0 });
    }
}
on_both!(constant_and_lenient_shapes);

fn plain_blocks(device: &Device) {
    let module = module("blocks");
    for (ty, bytes) in TYPES {
        let [read, write] =
            ["read", "write"].map(|verb| module.kernel(device, &format!("image_{verb}_{ty}_16")).unwrap());
        for count in counts(bytes) {
            let case = Case { bytes, lanes: 16, count, shape: [16 * bytes, count as i32], misalignment: 0 };
            (0..4).for_each(|misalignment| {
                Bench::new(device, 4).check_read(&read, Case { misalignment, ..case })
            });
            (0..2).for_each(|misalignment| {
                Bench::new(device, 4).check_write(&write, Case { misalignment, ..case })
            });
        }
    }
    let (from, to) = (upload_words(device, 0..65), device.alloc(128).unwrap());
    module
        .kernel(device, "buffer_blocks")
        .unwrap()
        .launch(&Launch::new([1; 3], [16, 1, 1]).args(addresses(&[&from, &to])))
        .unwrap();
    let expected = (0..64u16).flat_map(|index| (1 + index % 16 + 16 * (3 - index / 16)).to_le_bytes());
    assert_eq!(to.to_vec().unwrap(), expected.collect::<Vec<_>>());
}
on_both!(plain_blocks);
