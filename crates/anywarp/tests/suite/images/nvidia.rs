//! SASS kernels that are launched with the handles of the runtime's textures.

use super::*;
use crate::records::run_with;
use anywarp::{ErrorKind, Filter, Sampler};
use anywarp_testing::asm::*;
use anywarp_testing::{bytes, devices, words};

/// A 2D TEX at R0 and R1, with its handle in R4 and its level in R5.
fn sample_at_level() -> Word {
    let lookup = op(0x361, RESULT, 0).b(4).c(RESULT + 2).with(72, 15).with(81, PT).with(84, 1);
    lookup.with(59, 1).with(60, 1).with(61, 1).with(87, 3)
}

#[test]
fn each_thread_samples_through_a_handle_of_its_own() {
    for device in devices() {
        let image = labelled(&device, Extent::plane(16, 8).levels(2));
        let textures = [Filter::Point, Filter::Linear]
            .map(|filter| image.texture(&Sampler::new().filter(filter)).unwrap());
        let record = |texture: usize, level: f32| {
            vec![
                0.5f32.to_bits(),
                0.25f32.to_bits(),
                0,
                0,
                textures[texture].handle().unwrap(),
                level.to_bits(),
            ]
        };
        let found = run_with(
            &device,
            &[sample_at_level()],
            &[record(0, 0.0), record(1, 0.0), record(1, 1.0)],
            |launch, _| launch,
        );
        let expected = [[8.0, 2.0, 0.0, 0.0], [7.5, 1.5, 0.0, 0.0], [3.5, 0.5, 0.0, 1.0]];
        assert_eq!(found.unwrap(), expected.map(|texel| texel.map(f32::to_bits)));
    }
}

#[test]
fn a_surface_is_updated_through_a_handle_in_the_arguments() {
    let add = op(0x593, RESULT, 0).b(4).with(40, 2).with(61, 3).with(77, 7).with(81, PT).with(84, 1);
    for device in devices() {
        let image = device.image(Extent::plane(2, 2), format(Channel::Uint32, 1)).unwrap();
        image.write(&bytes(&[10, 20, 30, 40])).unwrap();
        let texture = image.texture(&Sampler::new()).unwrap();
        let (handle, records) =
            (bytes(&[texture.handle().unwrap()]), [vec![0, 1, 0, 0, 5], vec![2, 0, 0, 0, 5]]);
        let found =
            run_with(&device, &[add], &records, |launch, args| launch.args([args, handle].concat())).unwrap();
        assert_eq!(
            ([found[0][0], found[1][0]], words(&image.to_vec().unwrap())),
            ([30, 0], vec![10, 20, 35, 40])
        );
    }
}

#[test]
fn a_handle_that_names_no_texture_fails_the_launch() {
    for device in devices() {
        for handle in [0, 0xfff0_0fff, u32::MAX] {
            let error =
                run_with(&device, &[sample_at_level()], &[vec![0, 0, 0, 0, handle]], |launch, _| launch)
                    .unwrap_err();
            assert!(error.kind() == ErrorKind::Fault && error.to_string().contains("TEX"), "{error}");
        }
    }
}
