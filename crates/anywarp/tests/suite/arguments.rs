//! Arguments that are given one by one.

use anywarp::{Launch, Module};
use anywarp_testing::{cpu, fixture};

#[test]
fn each_kind_of_module_takes_them() {
    let device = cpu();
    let (x, y) = (device.upload_values(&[2f32; 8]).unwrap(), device.alloc_values::<f32>(8).unwrap());
    y.write_values(6, &[1f32, -1.0]).unwrap();
    for (path, name, offset) in [
        ("hip/kernels.hsaco", "saxpy", 0),
        ("opencl/kernels.spv", "saxpy", 0),
        ("sm86/saxpy/shader.json", "main", 0x700),
    ] {
        let kernel = Module::load(fixture(&format!("corpus/{path}"))).unwrap().kernel(&device, name).unwrap();
        let sum = device.alloc_values::<f32>(8).unwrap();
        let launch = Launch::new([1, 1, 1], [256, 1, 1]).args(vec![0; offset]);
        kernel.launch(&launch.buffer(&x).buffer(&y).buffer(&sum).value(8u32)).unwrap();
        assert_eq!(sum.to_values::<f32>().unwrap(), [5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 6.0, 4.0], "{path}");
    }
    assert!(x.to_values::<[u8; 3]>().is_err());
}

#[test]
fn those_that_do_not_suit_the_kernel_are_refused() {
    let device = cpu();
    let buffer = device.alloc(16).unwrap();
    let kernel = Module::load(fixture("corpus/hip/kernels.hsaco")).unwrap().kernel(&device, "saxpy").unwrap();
    let start = || Launch::new([1, 1, 1], [256, 1, 1]).buffer(&buffer).buffer(&buffer);
    for (launch, problem) in [
        (start(), "it takes 4 argument(s), and is given 2"),
        (start().buffer(&buffer).value(0u64), "argument 3 has 4 bytes, and is given 8"),
        (start().value(0u64).value(0u32), "argument 2 is a pointer, and is given a value"),
        (start().args([0; 4]), "it is given both an argument block and single arguments"),
    ] {
        assert_eq!(kernel.launch(&launch).unwrap_err().to_string(), format!("kernel `saxpy`: {problem}"));
    }
}
