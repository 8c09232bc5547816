//! The files of `tests/ir`, each on the evaluator and on every device.
//!
//! A file's kernel takes the address of one buffer. Its comments give the buffer's words before
//! (`; memory:`) and after (`; expect:`), and operations that the optimised kernel `; has:` or `; lacks:`.
//! `; counts: 2 warp_sync` says how many it has.

use anywarp::{ErrorKind, Launch, Module};
use anywarp_ir::{Dispatch, eval, text};
use anywarp_testing::{all_devices, bytes, fixture, fixtures, words};

fn directive<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn numbers(source: &str, name: &str) -> Vec<u32> {
    let number = |word: &str| {
        word.strip_prefix("0x")
            .map_or_else(|| word.parse(), |digits| u32::from_str_radix(digits, 16))
            .unwrap()
    };
    directive(source, name).flat_map(str::split_whitespace).map(number).collect()
}

#[test]
fn each_file_gives_its_expected_words_everywhere() {
    for path in fixtures("ir") {
        let (source, name) = (std::fs::read_to_string(&path).unwrap(), path.display());
        let (input, expected) = (bytes(&numbers(&source, "memory")), numbers(&source, "expect"));
        assert!(!expected.is_empty(), "{name}");

        let parsed = text::parse(&source).unwrap();
        let function = &parsed.kernel;
        let mut memory = eval::Memory::default();
        let banks = [memory.allocate(input.clone()).to_le_bytes().to_vec()];
        eval::run_module(&parsed, &Dispatch::new([1; 3], &banks), &mut memory).unwrap();
        assert_eq!(words(&memory.into_contents()[0]), expected, "{name} on the evaluator");

        let module = Module::load(&path).unwrap();
        for (device_name, device) in all_devices() {
            let buffer = device.upload(&input).unwrap();
            let launch =
                Launch::new([1; 3], function.workgroup.unwrap()).args(buffer.address().to_le_bytes());
            module.kernel(&device, &function.name).unwrap().launch(&launch).unwrap();
            assert_eq!(words(&buffer.to_vec().unwrap()), expected, "{name} on {device_name}");
        }
        let optimised = text::parse(&module.to_ir(&function.name).unwrap()).unwrap();
        let optimised =
            anywarp_opt::specialize(optimised, &anywarp_ir::Shape::new(function.workgroup.unwrap())).unwrap();
        let optimised = optimised.to_string();
        directive(&source, "has")
            .for_each(|part| assert!(optimised.contains(part), "{name} lacks `{part}`:\n{optimised}"));
        directive(&source, "lacks")
            .for_each(|part| assert!(!optimised.contains(part), "{name} has `{part}`:\n{optimised}"));
        for (count, part) in directive(&source, "counts").map(|line| line.split_once(' ').unwrap()) {
            assert_eq!(
                optimised.matches(part).count().to_string(),
                count,
                "`{part}` in {name}:\n{optimised}"
            );
        }
    }
}

#[test]
fn broken_text_is_refused_with_its_cause() {
    for (body, cause) in [
        ("b:\n %0: i32 = add %1, 1:i32\n exit", "line 3: `%1` is not defined"),
        ("b:\n %0: i32 = frobnicate\n exit", "`frobnicate` is not an operation"),
        ("b:\n %0: i32 = add 1:i32, 1:i64\n exit", "cannot take operands"),
        ("b:\n %0: i64 = local_index\n exit", "gives results"),
        ("b:\n jump c", "`c` is never defined"),
        ("b:\n %0: i32 = get.3\n exit", "no such variable"),
        (
            "b:\n branch true, c, d\nc:\n %0: bool = not true\n jump d\nd:\n branch %0, c, c",
            "does not dominate",
        ),
        ("b:\n jump c(1:i32)\nc:\n exit", "do not match the parameters"),
        ("b:\n store.constant.b32 0:i64, 0:i32\n exit", "not defined in this form"),
        ("b:\n barrier.all", "ends without"),
        ("b:\n call.0\n exit", "which does not exist"),
        ("b:\n call.0 1:i32\n exit\nfunction f\nb:\n return", "does not fit"),
        ("b:\n exit\nfunction f -> i32\nb:\n return", "do not match the signature"),
        ("b:\n %0: i32 = local_index !3\n exit", "`!3` is not defined"),
    ] {
        let error = text::parse(&format!("kernel k warp 32\n{body}")).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_recursion_without_end_and_a_call_to_nothing_fail_on_every_device() {
    for (file, word, cause) in [("recursion", 100_000, "stack overflow"), ("call_table", 7, "trap")] {
        let module = Module::load(fixture(&format!("ir/{file}.ir"))).unwrap();
        for (device_name, device) in all_devices() {
            let buffer = device.upload(&bytes(&[1, word, 1, 1])).unwrap();
            let launch = Launch::new([1; 3], [4, 1, 1]).args(buffer.address().to_le_bytes());
            let error = module.kernel(&device, file).unwrap().launch(&launch).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Fault, "{file} on {device_name}");
            assert!(error.to_string().contains(cause), "{file} on {device_name}: {error}");
        }
    }
}
