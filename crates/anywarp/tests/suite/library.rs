//! The public interface, as a user's program would use it.

use crate::records::module;
use anywarp::{Device, DeviceKind, ErrorKind, Launch, Module, PushConstant, TranslateOptions};
use anywarp_runtime::with_profile;
use anywarp_testing::asm::*;
use anywarp_testing::{devices, fixture, vulkan, words};

#[test]
fn buffers_start_as_zeros_and_check_their_ranges() {
    for device in devices() {
        let buffer = device.alloc(10).unwrap();
        buffer.write(3, &[1, 2]).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [0, 0, 0, 1, 2, 0, 0, 0, 0, 0]);
        assert_eq!(buffer.write(9, &[1, 2]).unwrap_err().kind(), ErrorKind::Malformed);
        assert_eq!(buffer.read(u64::MAX, &mut [0]).unwrap_err().kind(), ErrorKind::Malformed);
        assert_eq!(device.alloc(0).unwrap().to_vec().unwrap(), [0u8; 0]);
    }
}

#[test]
fn threads_share_a_kernel_and_its_device() {
    for device in devices() {
        let kernel = module(&[add(12, 0, THREAD)]).kernel(&device, "any name").unwrap();
        std::thread::scope(|scope| {
            for threads in [1, 33, 33, 64] {
                let kernel = &kernel;
                scope.spawn(move || {
                    let buffer = kernel.device().upload(&vec![1; 64 * threads]).unwrap();
                    let launch =
                        Launch::new([1; 3], [threads as u32, 1, 1]).args(buffer.address().to_le_bytes());
                    assert_eq!(kernel.time(&launch, 300).unwrap().len(), 300);
                    assert_eq!(
                        words(&buffer.to_vec().unwrap())[16 * threads - 4],
                        0x0101_0101 + threads as u32 - 1
                    );
                });
            }
        });
    }
}

#[test]
fn a_named_device_is_never_swapped_and_auto_never_picks_a_software_driver() {
    for name in ["vulkan:99", "vulkan:", "gpu", ""] {
        assert_eq!(Device::open(name).unwrap_err().kind(), ErrorKind::Device, "{name}");
    }
    assert_ne!(Device::open("auto").unwrap().info().kind, DeviceKind::SoftwareVulkan);
    assert_eq!(Device::list()[0].name, "cpu");
}

#[test]
fn a_device_that_failed_its_lane_probe_refuses_only_cross_lane_code() {
    let Some(device) = vulkan().map(|device| with_profile(&device, |profile| profile.subgroup_sizes.clear()))
    else {
        return;
    };
    let buffer = device.alloc(64).unwrap();
    let launch = |body: &[Word]| {
        module(body)
            .kernel(&device, "main")?
            .launch(&Launch::new([1; 3], [1; 3]).args(buffer.address().to_le_bytes()))
    };
    launch(&[mov(12, 1)]).unwrap();
    assert_eq!(launch(&[ballot(12, PT)]).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn denormals_follow_the_device_only_where_that_is_allowed() {
    let Some(device) = vulkan().map(|device| {
        with_profile(&device, |profile| {
            profile.floats.fixed_request = Some(anywarp_ir::Denormals::Flush);
        })
    }) else {
        return;
    };
    // `FADD R12, R0, R1` keeps denormals. Its operands are the least one.
    let add = |exact: bool| {
        crate::records::run_with(&device, &[op(0x221, 12, 0).b(1)], &[vec![1, 1]], |launch, _| {
            launch.exact(exact)
        })
        .unwrap()[0][0]
    };
    let own_add = (anywarp_ir::Op::FAdd(anywarp_ir::FloatMode::IEEE), anywarp_ir::Type::F32);
    let floats = &anywarp_runtime::profile(&device).unwrap().floats;
    let natively = if floats.is_right(own_add, anywarp_ir::Denormals::Flush) { 2 } else { 0 };
    assert_eq!(add(false), 2);
    device.allow_fast_denormals(true);
    assert_eq!([add(false), add(true)], [natively, 2]);
    device.allow_fast_denormals(false);
    assert_eq!(add(false), 2);
}

#[test]
fn a_translation_says_what_its_push_constants_hold_and_is_the_same_each_time() {
    let translate = || {
        Module::load(fixture("corpus/sm86/saxpy/shader.json"))
            .unwrap()
            .to_spirv("main", &TranslateOptions::new())
            .unwrap()
    };
    let shader = translate();
    for offset in (0x700..=0x718).step_by(4) {
        assert!(shader.push_constants.contains(&PushConstant::Constant { bank: 0, offset }), "{offset:#x}");
    }
    assert_eq!(shader.words, translate().words);
}
