//! Runs assembly in each lane of a wave, beside a model of it that follows the ISA guide.

use anywarp::{Device, Launch, Module, Result};
use anywarp_testing::rdna::code_object;
use anywarp_testing::{bytes, cpu, devices, words};

const WAVES: usize = 24;
/// So many cases share a kernel. A software driver takes far longer over a large one.
const BATCH: usize = 4;

/// What a lane starts a case with. Lane 0 also puts `a`, `b` and `c` into s[20:25].
#[derive(Clone, Copy, Debug)]
pub struct Inputs {
    /// v[10:11], v[12:13] and v[14:15].
    pub a: u64,
    pub b: u64,
    pub c: u64,
    /// v[16:17], the result. Bit 0 says whether the lane is active, and bit 1 is its bit of VCC.
    pub d: u64,
}

#[derive(Clone, Copy)]
pub struct Lane<'w> {
    pub wave: &'w [Inputs],
    pub index: usize,
}

impl Lane<'_> {
    pub fn own(self) -> Inputs {
        self.wave[self.index]
    }

    pub fn is_active(self, lane: usize) -> bool {
        self.wave[lane].d & 1 == 1
    }

    pub fn vcc(self) -> bool {
        self.own().d & 2 == 2
    }

    /// The result with its low register replaced.
    pub fn low(self, word: u32) -> u64 {
        self.own().d >> 32 << 32 | u64::from(word)
    }

    pub fn active_lanes(self) -> u64 {
        (0..self.wave.len()).map(|lane| u64::from(self.is_active(lane)) << lane).sum()
    }
}

pub struct Case {
    pub code: String,
    /// The result in an active lane.
    pub model: Box<dyn Fn(Lane) -> u64>,
    /// Whether what was found counts as the expected result.
    pub matches: Box<dyn Fn(u64, u64) -> bool>,
}

pub fn case(code: impl Into<String>, model: impl Fn(Lane) -> u64 + 'static) -> Case {
    Case { code: code.into(), model: Box::new(model), matches: Box::new(|found, expected| found == expected) }
}

/// A case whose result is v16, from v10, v12 and v14.
pub fn word(code: impl Into<String>, model: impl Fn(u32, u32, u32) -> u32 + 'static) -> Case {
    case(code, move |lane| lane.low(model(lane.own().a as u32, lane.own().b as u32, lane.own().c as u32)))
}

/// A case whose result is the low half of v16.
pub fn short(code: impl Into<String>, model: impl Fn(u16, u16, u16) -> u16 + 'static) -> Case {
    case(code, move |lane| {
        let Inputs { a, b, c, d } = lane.own();
        d >> 16 << 16 | u64::from(model(a as u16, b as u16, c as u16))
    })
}

pub fn pair(code: impl Into<String>, model: impl Fn(u64, u64, u64) -> u64 + 'static) -> Case {
    case(code, move |lane| model(lane.own().a, lane.own().b, lane.own().c))
}

/// Halves at which integer and float instructions tend to go wrong.
fn hard_half(rng: &mut fastrand::Rng) -> u64 {
    let hard = [
        0, 0, 1, 0xffff, 0xffff, 0x8000, 0x7fff, 0x3c00, 0x3f80, 0xbf80, 0x7f80, 0x7c00, 0x4049, 0x3ff0,
        0x0c20,
    ];
    if rng.bool() {
        rng.choice(hard).unwrap()
    } else {
        rng.u64(..1 << 16) >> rng.choice([0, 0, 0, 10]).unwrap()
    }
}

/// Every third wave has all its lanes active.
fn inputs(wave_size: usize) -> Vec<Inputs> {
    let rng = &mut fastrand::Rng::with_seed(5);
    let inputs = |thread: usize| {
        let [a, b, c] = [(); 3].map(|()| (0..4).fold(0, |bits, _| bits << 16 | hard_half(rng)));
        Inputs {
            a,
            b: if rng.u8(..16) == 0 { a } else { b },
            c,
            d: rng.u64(..) | u64::from((thread / wave_size).is_multiple_of(3)),
        }
    };
    (0..WAVES * wave_size).map(inputs).collect()
}

pub fn module(wave_size: u32, pieces: &[&str]) -> (Module, String) {
    (Module::from_code_object(&code_object(wave_size, pieces)).unwrap(), format!("wave{wave_size}"))
}

/// Runs a kernel on a buffer, whose address is its first argument, and gives the buffer back.
pub fn run(
    device: &Device,
    (module, name): &(Module, String),
    launch: Launch,
    memory: &[u32],
) -> Result<Vec<u32>> {
    let buffer = device.upload(&bytes(memory))?;
    module.kernel(device, name)?.launch(&launch.args(buffer.address().to_le_bytes()))?;
    Ok(words(&buffer.to_vec()?))
}

/// A thread's record is its inputs and a result for each case. Its offset is in v1, and the first one's address in s[4:5].
/// A case may use v2 as the lane's number, and the 32 bytes from offset 224 of the record.
const RECORD_WORDS: usize = 64;
const START: &str =
    "s_load_b64 s[4:5], s[0:1], 0; v_mov_b32 v2, v0; s_bcnt1_i32_BW s3, EXEC; v_mad_u32_u24 v1, s2, s3, v0;
    v_lshlrev_b32 v1, 8, v1; global_load_b128 v[50:53], v1, s[4:5]; global_load_b128 v[54:57], v1, s[4:5] offset:16;
    v_readlane_b32 s20, v50, 0; v_readlane_b32 s21, v51, 0; v_readlane_b32 s22, v52, 0; v_readlane_b32 s23, v53, 0;
    v_readlane_b32 s24, v54, 0; v_readlane_b32 s25, v55, 0";
const BEFORE: &str =
    "v_mov_b32 v10, v50; v_mov_b32 v11, v51; v_mov_b32 v12, v52; v_mov_b32 v13, v53; v_mov_b32 v14, v54;
    v_mov_b32 v15, v55; v_mov_b32 v16, v56; v_mov_b32 v17, v57;
    v_and_b32 v3, 2, v16; v_cmp_ne_u32 VCC, 0, v3; v_and_b32 v3, 1, v16; v_cmpx_ne_u32 0, v3";

fn check_batch(devices: &[Device], wave_size: u32, cases: &[Case]) -> Vec<String> {
    let inputs = inputs(wave_size as usize);
    let stores: Vec<String> = (0..cases.len())
        .map(|index| {
            format!("s_mov_BW EXEC, -1; global_store_b64 v1, v[16:17], s[4:5] offset:{}", 32 + 8 * index)
        })
        .collect();
    let middle = cases.iter().zip(&stores).flat_map(|(case, store)| [BEFORE, &case.code, store]);
    let module =
        module(wave_size, &[START].into_iter().chain(middle).chain(["s_endpgm"]).collect::<Vec<_>>());
    let record = |&Inputs { a, b, c, d }: &Inputs| {
        [a, b, c, d]
            .into_iter()
            .flat_map(|pair| [pair as u32, (pair >> 32) as u32])
            .chain([0; RECORD_WORDS - 8])
    };
    let (memory, mut failures) = (inputs.iter().flat_map(record).collect::<Vec<u32>>(), Vec::new());
    for device in devices {
        let found =
            run(device, &module, Launch::new([WAVES as u32, 1, 1], [wave_size, 1, 1]), &memory).unwrap();
        for (number, case) in cases.iter().enumerate() {
            let lanes = inputs
                .chunks(wave_size as usize)
                .flat_map(|wave| (0..wave.len()).map(move |index| Lane { wave, index }));
            failures.extend(lanes.zip(found.chunks(RECORD_WORDS)).find_map(|(lane, record)| {
                let found = u64::from(record[8 + 2 * number]) | u64::from(record[9 + 2 * number]) << 32;
                let expected = if lane.is_active(lane.index) { (case.model)(lane) } else { lane.own().d };
                let place = || {
                    format!("lane {} of {wave_size} on {}, {:x?}", lane.index, device.info().name, lane.own())
                };
                (!(case.matches)(found, expected))
                    .then(|| format!("`{}` gave {found:#x}, not {expected:#x}, in {}", case.code, place()))
            }));
        }
    }
    failures
}

#[track_caller]
fn check_on(devices: &[Device], wave_sizes: &[u32], cases: &[Case]) {
    let batches = wave_sizes.iter().flat_map(|&size| cases.chunks(BATCH).map(move |batch| (size, batch)));
    let failures: Vec<String> = batches.flat_map(|(size, batch)| check_batch(devices, size, batch)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// For instructions whose lanes matter.
#[track_caller]
pub fn check_everywhere(wave_sizes: &[u32], cases: &[Case]) {
    check_on(&devices(), wave_sizes, cases);
}

/// For arithmetic, which becomes operations that other tests run on every device.
#[track_caller]
pub fn check(cases: &[Case]) {
    check_on(&[cpu()], &[32], cases);
}
