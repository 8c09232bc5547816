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
    let types = [[F16, F16, F32], [F16, F16, F16], [S8, S8, S32], [BF16, BF16, F32], [U8, U8, S32]];
    let count = rng.usize(3..=5);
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
    b.jump(Edge::new(each, [&[b.word(0)], starts].concat()));
    b.switch_to(each);
    let params: Values = (0..=starts.len()).map(|_| b.add_param(each, Type::I32)).collect();
    let sums = multiply(&params[1..]);
    b.branch(b.ule(params[0], warp), Edge::new(each, [&[b.add(params[0], 1)], &sums[..]].concat()), done);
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

/// Passes a lane's words through shared memory: as they are, or element by element and `stride` bytes apart.
fn through_shared(b: &Builder, place: Value, words: &[Value], bits: u32, stride: Option<u32>) -> Values {
    let access = |size| Access::new(Space::Shared, size, Order::Plain);
    let Some(stride) = stride else {
        b.in_pieces(access(Size::B4), 4 * words.len() as u32, place, words);
        return b.in_pieces(access(Size::B4), 4 * words.len() as u32, place, &[]);
    };
    let (element, per_word) = (access(if bits == 16 { Size::B2 } else { Size::B1 }), (32 / bits).min(4));
    let address = |word: u32, part: u32| b.add(place, (word * per_word + part) * stride);
    for (index, &word) in (0..).zip(words) {
        (0..per_word)
            .for_each(|part| b.store(element, address(index, part), b.shr(word, part * 32 / per_word)));
    }
    let part = |index, part| b.shl(b.load(element, address(index, part))[0], part * 32 / per_word);
    (0..words.len() as u32)
        .map(|index| (0..per_word).fold(b.word(0), |word, own| b.or(word, part(index, own))))
        .collect()
}

/// Like [`kernel`], as a quantised product has it: each trip takes the factors from shared memory, multiplies in two steps,
/// and adds the scaled result to C.
fn tiled_kernel(product: MatrixProduct, lanes: u32, stride: Option<u32>) -> Function {
    let mut function = Function::new("tiled", lanes);
    function.workgroup = Some([WARPS * lanes, 1, 1]);
    let bytes = 4 * product.fragments().map(Fragment::words).iter().sum::<usize>() as u32;
    let pitch = 2 * bytes;
    function.shared_bytes = WARPS * lanes * pitch;
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0u64));
    let record = b.add(base, b.zero_extend(b.mul(b.local_index(), bytes)));
    let word = Access::new(Space::Global, Size::B4, Order::Plain);
    let words = b.in_pieces(word, bytes, record, &[]);
    let starts = product.split(&words)[2];

    let (each, done) = (b.new_block(), b.new_block());
    b.jump(Edge::new(each, [&[b.word(0)], starts].concat()));
    b.switch_to(each);
    let params: Values = (0..=starts.len()).map(|_| b.add_param(each, Type::I32)).collect();
    let given = &words[..words.len() - starts.len()];
    let factors = through_shared(&b, b.mul(b.local_index(), pitch), given, product.a.element.bits(), stride);
    let multiply = |sums: &[Value]| b.matrix_multiply(product, &[&factors, sums].concat()[..]);
    let dots = multiply(&multiply(&vec![b.word(0); starts.len()]));
    let add_scaled = |slot: usize| {
        let whole = Truncation { to: Type::I32, sign: Signedness::Signed };
        let dot = if product.c.element == F32 {
            b.to_int(whole, b.bitcast(Type::F32, dots[slot]))
        } else {
            dots[slot]
        };
        let row_scale = b.add(b.local_index(), b.mul(starts[slot], 3));
        b.add(params[1 + slot], b.mul(b.mul(dot, row_scale), b.add(b.local_index(), params[0])))
    };
    let totals: Values = (0..starts.len()).map(add_scaled).collect();
    let again = Edge::new(each, [&[b.add(params[0], 1)], &totals[..]].concat());
    b.branch(b.ule(params[0], b.shr(b.local_index(), lanes.ilog2())), again, done);
    b.switch_to(done);
    let sum_bytes = 4 * totals.len() as u32;
    b.in_pieces(word, sum_bytes, b.add(record, bytes - sum_bytes), &totals);
    function
}

/// RDNA3's product of 16 by 16 by 16, whose lanes hold whole rows.
fn rdna_product([a, b, c]: [MatrixElement; 3]) -> MatrixProduct {
    let factor = Layout {
        slots: Digit::run(Digit::Column, 0..4),
        lanes: [Digit::run(Digit::Row, 0..4), vec![Digit::Copy]].concat(),
    };
    let sums = Layout {
        slots: Digit::run(Digit::Row, 1..4),
        lanes: [Digit::run(Digit::Column, 0..4), vec![Digit::Row(0)]].concat(),
    };
    let [a, b, c] = [(a, &factor), (b, &factor), (c, &sums)]
        .map(|(element, layout)| Fragment::new(element, layout).unwrap());
    MatrixProduct { a, b, c }
}

#[test]
fn tiled_kernels_on_any_unit() {
    for seed in 0..count_from("ANYWARP_TEST_SEEDS", 60) {
        let rng = &mut Rng::with_seed(seed);
        let types = [[F16, F16, F32], [S8, S8, S32], [U8, S8, SaturatingS32], [U4, S4, S32]][rng.usize(..4)];
        let product = if rng.bool() { rdna_product(types) } else { any_product(rng, types, 32) };
        let stride = rng.bool().then_some(if types[0] == F16 { 4 } else { 2 });
        let (input, mut function) = (any_input(rng, product, 32), tiled_kernel(product, 32, stride));
        let expected = evaluate(&function, &input);
        anywarp_opt::clean_up(&mut function);
        anywarp_lower::lower_products(&mut function, &any_units(rng, 32)).unwrap();
        anywarp_opt::clean_up(&mut function);
        assert!(evaluate(&function, &input) == expected, "seed {seed}");
    }
}

#[test]
fn tiled_kernels_on_vulkan() {
    let (Some(device), rng) = (vulkan(), &mut Rng::with_seed(5)) else { return };
    for (types, stride) in
        [([S8, S8, S32], None), ([S8, S8, S32], Some(2)), ([F16, F16, F32], None), ([F16, F16, F32], Some(4))]
    {
        let product = rdna_product(types);
        let (function, input) = (tiled_kernel(product, 32, stride), any_input(rng, product, 32));
        let expected = evaluate(&function, &input);
        let buffer = device.upload(&input).unwrap();
        let launch = Launch::new([1; 3], [WARPS * 32, 1, 1]).args(buffer.address().to_le_bytes());
        load_kernel(&device, Program::new(function, Box::new(|_| None)).unwrap().into())
            .launch(&launch)
            .unwrap();
        assert!(buffer.to_vec().unwrap() == expected, "{types:?} {stride:?}");
    }
}

#[test]
fn a_quantised_product_moves_only_addresses_and_scales_in_its_loop() {
    let unit = MatrixProduct::of_ptx(MatrixShape::M16N8K32, [S8, S8, S32]).unwrap();
    let mut function = tiled_kernel(rdna_product([S8, S8, S32]), 32, None);
    anywarp_opt::clean_up(&mut function);
    anywarp_lower::lower_products(&mut function, &[MatrixUnit { product: unit, nan_bits: false }]).unwrap();
    anywarp_opt::clean_up(&mut function);
    let is_product = |inst: &Instruction| matches!(inst.op, Op::MatrixMultiply(_));
    let body =
        function.blocks.keys().find(|&block| function.block_instructions(block).any(is_product)).unwrap();
    // The two steps are one, on each of the unit's two tiles.
    assert_eq!(function.block_instructions(body).filter(|inst| is_product(inst)).count(), 2, "{function}");
    let shuffles = function.block_instructions(body).filter(|inst| inst.op == Op::Shuffle).count();
    let (addresses, row_scales, column_scales) = (2, 8 + 4, 4);
    assert!(shuffles <= addresses + row_scales + column_scales, "{function}");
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
