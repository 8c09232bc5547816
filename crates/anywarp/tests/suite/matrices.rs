//! Matrix products on units of many sizes and layouts, against the evaluator's run of the guest's own product.

use anywarp::{Device, Launch};
use anywarp_ir::MatrixElement::*;
use anywarp_ir::*;
use anywarp_lower::{Exactness, MatrixUnit, Subgroup};
use anywarp_runtime::{Program, load_kernel, profile, with_profile};
use anywarp_spirv::Profile;
use anywarp_testing::{Validator, count_from, cpu, skip, vulkan};
use fastrand::Rng;

const TYPES: [[MatrixElement; 3]; 10] = [
    [F16, F16, F32],
    [F16, F16, F16],
    [BF16, BF16, F32],
    [S8, S8, S32],
    [U8, U8, S32],
    [U8, S8, SaturatingS32],
    [S8, U8, S32],
    [S4, S4, SaturatingS32],
    [U4, S4, S32],
    [U4, U4, S32],
];
const WARPS: u32 = 2;

/// `None` if the matrix is too small to give each lane a word.
fn any_fragment(
    rng: &mut Rng,
    element: MatrixElement,
    size: Cell,
    lanes: u32,
    copies: u32,
) -> Option<Fragment> {
    let mut slots =
        [Digit::run(Digit::Row, 0..size[0].ilog2()), Digit::run(Digit::Column, 0..size[1].ilog2())].concat();
    rng.shuffle(&mut slots);
    let mut lanes = slots.split_off(slots.len().checked_sub((lanes.ilog2() - copies) as usize)?);
    lanes.extend((0..copies).map(|_| Digit::Copy));
    rng.shuffle(&mut lanes);
    Fragment::new(element, &Layout { slots, lanes })
}

fn any_product(rng: &mut Rng, [a, b, c]: [MatrixElement; 3], lanes: u32) -> MatrixProduct {
    let attempt = || {
        let [m, n, k] = [2, 2, 3].map(|choices| 8 << rng.u32(..choices));
        let copies = rng.u32(..2);
        Some(MatrixProduct {
            a: any_fragment(rng, a, [m, k], lanes, copies)?,
            b: any_fragment(rng, b, [n, k], lanes, copies)?,
            c: any_fragment(rng, c, [m, n], lanes, 0)?,
        })
    };
    std::iter::repeat_with(attempt).flatten().next().unwrap()
}

fn any_units(rng: &mut Rng, lanes: u32) -> Vec<MatrixUnit> {
    let types = [[F16, F16, F32], [F16, F16, F16], [S8, S8, S32], [U8, U8, S32]];
    let count = rng.usize(3..=4);
    let unit = |&types| MatrixUnit { product: any_product(rng, types, lanes), nan_bits: rng.bool() };
    types[..count].iter().map(unit).collect()
}

fn ptx_products() -> Vec<MatrixProduct> {
    let of_shape = |&shape| TYPES.into_iter().filter_map(move |types| MatrixProduct::of_ptx(shape, types));
    MatrixShape::ALL.iter().flat_map(of_shape).collect()
}

fn kernel(product: MatrixProduct, lanes: u32) -> Function {
    kernel_with_tail(product, lanes, 1)
}

/// Each lane has a record with the words of A, B and C. Warp `n` adds `n + 2` products to C in a loop, and `tail` after it.
fn kernel_with_tail(product: MatrixProduct, lanes: u32, tail: u32) -> Function {
    let mut function = Function::new("products", lanes);
    (function.workgroup, function.nans) = (Some([WARPS * lanes, 1, 1]), Nans::AllOnes);
    let (entry, bytes) =
        (function.entry, 4 * product.fragments().map(Fragment::words).iter().sum::<usize>() as u32);
    let b = Builder::new(&mut function, entry);
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0u64));
    let record = b.add(base, b.zero_extend(b.mul(b.local_index(), bytes)));
    let word = Access::new(Space::Global, Size::B4, Order::Plain);
    let words = b.in_pieces(word, bytes, record, &[]);
    let [left, right, starts] = product.split(&words);
    let multiply = |sums: &[Value]| b.matrix_multiply(product, &[left, right, sums].concat()[..]);

    let (each, done) = (b.new_block(), b.new_block());
    let warp = b.shr(b.local_index(), lanes.ilog2());
    b.jump(Edge { target: each, args: [&[b.word(0)], starts].concat() });
    b.switch_to(each);
    let params: Values = (0..=starts.len()).map(|_| b.add_param(each, Type::I32)).collect();
    let sums = multiply(&params[1..]);
    b.branch(
        b.ule(params[0], warp),
        Edge { target: each, args: [&[b.add(params[0], 1)], &sums[..]].concat() },
        done,
    );
    b.switch_to(done);
    let sum_bytes = 4 * sums.len() as u32;
    let sums = (0..tail).fold(sums, |sums, _| multiply(&sums));
    b.in_pieces(word, sum_bytes, b.add(record, bytes - sum_bytes), &sums);
    function
}

/// Floats are small whole numbers, whose sums are exact in any order, but for a rare infinity. Integer sums
/// start near their limits.
fn any_element(rng: &mut Rng, element: MatrixElement) -> u32 {
    let number = if rng.u32(..300) == 0 { f32::INFINITY } else { [-2.0, -1.0, 1.0, 3.0][rng.usize(..4)] };
    match element {
        F16 => Type::F16.float_bits(number.into()) as u32,
        BF16 => number.to_bits() >> 16,
        F32 => number.to_bits(),
        S32 | SaturatingS32 => i32::MAX.wrapping_add(rng.i32(-2000..2000)) as u32,
        _ => rng.u32(..1 << element.bits()),
    }
}

fn any_input(rng: &mut Rng, product: MatrixProduct, lanes: u32) -> Vec<u8> {
    let mut input = Vec::new();
    for _ in 0..WARPS {
        let matrices = product.fragments().map(|fragment| {
            let [rows, columns] = fragment.layout().size();
            (0..rows * columns).map(|_| any_element(rng, fragment.element)).collect::<Vec<u32>>()
        });
        for lane in 0..lanes {
            for (fragment, matrix) in product.fragments().into_iter().zip(&matrices) {
                let (layout, bits) = (fragment.layout(), fragment.element.bits());
                let mut words = vec![0u32; fragment.words()];
                for slot in 0..1 << layout.slots.len() {
                    let [row, column] = layout.cell(slot, lane);
                    let element = matrix[(row * layout.size()[1] + column) as usize];
                    words[(slot * bits / 32) as usize] |= element << (slot * bits % 32);
                }
                input.extend(anywarp_testing::bytes(&words));
            }
        }
    }
    input
}

fn evaluate(function: &Function, input: &[u8]) -> Vec<u8> {
    let mut memory = eval::Memory::default();
    let banks = [memory.allocate(input.to_vec()).to_le_bytes().to_vec()];
    eval::run(function, &Dispatch::new([1; 3], &banks), &mut memory).unwrap();
    memory.into_contents().remove(0)
}

fn program(product: MatrixProduct, lanes: u32) -> Program {
    Program::new(kernel(product, lanes), Box::new(|_| None)).unwrap()
}

fn specialized(product: MatrixProduct, lanes: u32) -> Function {
    program(product, lanes).specialized(&Shape::new([WARPS * lanes, 1, 1])).unwrap()
}

fn uses_units(product: MatrixProduct, lanes: u32, profile: &Profile, exact: bool) -> bool {
    const MULTIPLY_ADD: u32 = 4459;
    let words = anywarp_spirv::translate(
        specialized(product, lanes),
        profile,
        if exact { Exactness::Exact } else { Exactness::Guest },
    )
    .unwrap()
    .words;
    let next =
        |&place: &usize| Some(place + (words[place] >> 16) as usize).filter(|&place| place < words.len());
    std::iter::successors(Some(5), next).any(|place| words[place] & 0xffff == MULTIPLY_ADD)
}

fn check_on(device: &Device, rng: &mut Rng, product: MatrixProduct, lanes: u32) {
    let input = any_input(rng, product, lanes);
    let buffer = device.upload(&input).unwrap();
    let launch = Launch::new([1; 3], [WARPS * lanes, 1, 1]).args(buffer.address().to_le_bytes());
    load_kernel(device, program(product, lanes).into()).launch(&launch).unwrap();
    let is_right = buffer.to_vec().unwrap() == evaluate(&kernel(product, lanes), &input);
    assert!(is_right, "{} on {device:?}", Op::MatrixMultiply(product));
}

/// The evaluator stands in for devices that are not at hand.
#[test]
fn any_product_on_any_unit() {
    let (forms, mut on_units) = (ptx_products(), 0);
    let seeds = count_from("ANYWARP_TEST_SEEDS", 100);
    for seed in 0..seeds {
        let (rng, lanes) = (&mut Rng::with_seed(seed), if seed % 4 == 3 { 64 } else { 32 });
        let types = TYPES[rng.usize(..TYPES.len())];
        let product = if seed % 2 == 0 {
            forms[seed as usize / 2 % forms.len()]
        } else {
            any_product(rng, types, lanes)
        };
        let (input, mut function) = (any_input(rng, product, lanes), specialized(product, lanes));
        let host =
            Subgroup { size: lanes, max_repeated: u32::MAX, reconverges: rng.bool(), max_shared_bytes: 0 };
        anywarp_lower::map_warps(&mut function, host, &any_units(rng, lanes)).unwrap();
        anywarp_opt::clean_up(&mut function);
        on_units += u64::from(function.instructions().any(|inst| matches!(inst.op, Op::MatrixMultiply(_))));
        assert!(evaluate(&function, &input) == evaluate(&kernel(product, lanes), &input), "seed {seed}");
    }
    assert!(on_units > seeds * 2 / 3, "{on_units}");
}

#[test]
fn sums_keep_the_units_layout_around_a_loop() {
    let product = MatrixProduct::of_ptx(MatrixShape::M16N8K16, [F16, F16, F32]).unwrap();
    let mut layout = product.c.layout();
    layout.lanes.reverse();
    let unit = MatrixProduct { c: Fragment::new(F32, &layout).unwrap(), ..product };
    let mut function = specialized(product, 32);
    anywarp_lower::lower_products(&mut function, &[MatrixUnit { product: unit, nan_bits: false }]).unwrap();
    anywarp_opt::clean_up(&mut function);
    let shuffles = function.instructions().filter(|inst| inst.op == Op::Shuffle).count();
    assert_eq!(shuffles, 2 * product.c.words(), "{function}");
}

#[test]
fn units_are_valid_spirv_and_exact_floats_avoid_them() {
    let (validator, rng) = (Validator::find(), &mut Rng::with_seed(1));
    for types in [[F16, F16, F32], [F16, F16, F16], [S8, S8, S32], [U8, U8, S32]] {
        let product = any_product(rng, types, 32);
        let profile =
            Profile { matrix_units: vec![MatrixUnit { product, nan_bits: true }], ..Profile::portable(32) };
        assert!(uses_units(product, 32, &profile, false));
        assert_eq!(uses_units(product, 32, &profile, true), !product.is_float());
        let shader = anywarp_spirv::translate(specialized(product, 32), &profile, Exactness::Guest).unwrap();
        validator.check(&shader.words, &format!("{types:?}"));
    }
}

#[test]
fn on_the_cpu() {
    let (device, rng) = (cpu(), &mut Rng::with_seed(2));
    ptx_products().into_iter().for_each(|product| check_on(&device, rng, product, 32));
}

/// The guest's warps are as wide as the units, which on lavapipe no real guest's are.
#[test]
fn on_the_devices_own_units() {
    let (Some(device), rng) = (vulkan(), &mut Rng::with_seed(3)) else { return };
    let profile = profile(&device).unwrap();
    let Some(unit) = profile.matrix_units.first() else { return skip("the device has no matrix units") };
    let lanes = 1 << unit.product.c.layout().lanes.len();
    let mut products: Vec<_> = TYPES.into_iter().map(|types| any_product(rng, types, lanes)).collect();
    products.extend(ptx_products().into_iter().filter(|_| lanes == 32));
    products.retain(|&product| uses_units(product, lanes, profile, false));
    assert!(!products.is_empty());
    let masked = with_profile(&device, |profile| profile.maximal_reconvergence = false);
    for product in products {
        [&device, &masked].into_iter().for_each(|device| check_on(device, rng, product, lanes));
    }
}

#[test]
fn a_denormal_sum_outlasts_products_of_zero_and_no_others() {
    const LEAST_HALF: u32 = 0x0001_0001;
    let product =
        ptx_products().into_iter().find(|own| own.a.element == F16 && own.c.element == F32).unwrap();
    let [left, right, sums] = product.fragments().map(Fragment::words);
    let mut words = Vec::new();
    for factor in [0, LEAST_HALF].into_iter().cycle().take(WARPS as usize) {
        for lane in 0..32 {
            words.extend(std::iter::repeat_n(factor, left + right));
            let starts = [1 + lane, 0x8000_0000 | lane, 0x0080_0000, 0x807f_ffff];
            words.extend(starts.into_iter().cycle().take(sums));
        }
    }
    let input = anywarp_testing::bytes(&words);
    let expected = evaluate(&kernel(product, 32), &input);
    assert_eq!(anywarp_testing::words(&expected)[left + right], 1);
    for device in anywarp_testing::devices() {
        let buffer = device.upload(&input).unwrap();
        let launch = Launch::new([1; 3], [WARPS * 32, 1, 1]).args(buffer.address().to_le_bytes());
        load_kernel(&device, program(product, 32).into()).launch(&launch.exact(true)).unwrap();
        assert!(buffer.to_vec().unwrap() == expected, "{device:?}");
    }
}

/// So many products by shuffles become a loop each.
#[test]
fn forty_products_in_one_kernel() {
    let rng = &mut Rng::with_seed(4);
    for (shape, types) in
        [(MatrixShape::M16N8K16, [F16, F16, F32]), (MatrixShape::M16N8K32, [U8, S8, SaturatingS32])]
    {
        let product = MatrixProduct::of_ptx(shape, types).unwrap();
        let (function, input) = (kernel_with_tail(product, 32, 40), any_input(rng, product, 32));
        let expected = evaluate(&function, &input);
        let (device, program) = (cpu(), Program::new(function, Box::new(|_| None)).unwrap());
        let buffer = device.upload(&input).unwrap();
        let launch = Launch::new([1; 3], [WARPS * 32, 1, 1]).args(buffer.address().to_le_bytes());
        load_kernel(&device, program.into()).launch(&launch).unwrap();
        assert!(buffer.to_vec().unwrap() == expected, "{types:?}");
    }
}
