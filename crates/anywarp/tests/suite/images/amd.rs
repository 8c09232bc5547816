//! RDNA3's image instructions, with the order of addresses that the ISA guide gives.

use super::*;
use crate::rdna::harness::{module, run};
use anywarp::{Edge, ErrorKind, Launch, Result, Sampler};
use anywarp_testing::{bytes, cpu, devices, words};

/// The descriptors are in s[8:15] and s[16:19]. v[4:11] hold the inputs, and v[12:15] get the results.
const START: &str =
    "s_load_b64 s[4:5], s[0:1], 0; s_load_b64 s[6:7], s[4:5], 0; s_load_b256 s[8:15], s[6:7], 0;
    s_load_b128 s[16:19], s[6:7], 48; v_mov_b32 v1, 0; global_load_b128 v[4:7], v1, s[4:5] offset:8;
    global_load_b128 v[8:11], v1, s[4:5] offset:24";
const END: &str = "global_store_b128 v1, v[12:15], s[4:5]; s_endpgm";

fn run_on(device: &Device, image: &Image, sampler: Sampler, code: &str, inputs: &[u32]) -> Result<Vec<u32>> {
    let texture = image.texture(&sampler)?;
    let mut memory = [&words(&texture.address().to_le_bytes()), inputs].concat();
    memory.resize(10, 0);
    Ok(run(device, &module(32, &[START, code, END]), Launch::new([1; 3], [1; 3]), &memory)?[..4].to_vec())
}

fn bits(numbers: &[f32]) -> Vec<u32> {
    words(&float_bytes(numbers.iter().copied()))
}

#[test]
#[rustfmt::skip]
fn samples_take_offsets_gradients_coordinates_and_a_level() {
    let (plane, offsets) = (Extent::plane(16, 8).all_levels(), f32::from_bits(0x3f << 8 | 3));
    let rows: [(Extent, &str, &[f32], [f32; 4]); 9] = [
        (plane, "sample_lz v[12:15], v[4:5], S dmask:0xf dim:2D", &[0.3, 0.7], [4.0, 5.0, 0.0, 0.0]),
        (plane, "sample_lz v[12:13], [v5, v4], S dmask:0x3 dim:2D unorm", &[2.5, 9.5], [9.0, 2.0, 0.0, 0.0]),
        (plane, "sample_l v[12:13], v[4:6], S dmask:0x9 dim:2D", &[0.8, 0.7, 2.0], [3.0, 2.0, 0.0, 0.0]),
        (plane, "sample_l_o v[12:15], v[4:7], S dmask:0xf dim:2D", &[offsets, 0.8, 0.1, 1.0], [1.0, 3.0, 0.0, 1.0]),
        (plane, "sample_d v[12:15], v[4:9], S dmask:0xf dim:2D", &[0.0, 0.125, 0.25, 0.0, 0.6, 0.6], [2.0, 1.0, 0.0, 2.0]),
        (plane, "sample_d_cl v[12:15], v[4:10], S dmask:0xf dim:2D", &[0.0, 0.0, 0.0, 0.0, 0.6, 0.6, 1.0], [4.0, 2.0, 0.0, 1.0]),
        (plane, "gather4_lz v[12:15], v[4:5], S dmask:0x2 dim:2D", &[0.25, 0.5], [4.0, 4.0, 3.0, 3.0]),
        (Extent::line(8).layers(4), "sample_lz v[12:15], v[4:5], S dmask:0xf dim:1D_ARRAY", &[0.7, 3.0], [5.0, 0.0, 3.0, 0.0]),
        (Extent::cube(4).layers(2), "sample_lz v[12:15], v[4:6], S dmask:0xf dim:CUBE", &[1.3, 1.8, 12.0], [1.0, 3.0, 10.0, 0.0]),
    ];
    for device in devices() {
        for (extent, code, inputs, expected) in rows {
            let code = format!("image_{}", code.replace('S', "s[8:15], s[16:19]"));
            let found = run_on(&device, &labelled(&device, extent), Sampler::new().edges([Edge::Wrap; 3]), &code, &bits(inputs));
            assert_eq!(found.unwrap(), bits(&expected), "{code} on {}", device.info().name);
        }
    }
}

#[test]
fn loads_give_zeros_outside_and_sizes_are_those_of_a_level() {
    for device in devices() {
        let image = labelled(&device, Extent::volume(9, 6, 4).levels(3));
        let found = |code, inputs: &[u32]| run_on(&device, &image, Sampler::new(), code, inputs).unwrap();
        let load = "image_load_mip v[12:15], v[4:7], s[8:15] dmask:0xf dim:3D";
        assert_eq!(found(load, &[3, 2, 1, 1]), bits(&[3.0, 2.0, 1.0, 1.0]));
        assert_eq!(found(load, &[4, 2, 1, 1]), [0; 4]);
        assert_eq!(found("image_get_resinfo v[12:15], v4, s[8:15] dmask:0xf dim:3D", &[1]), [4, 3, 2, 3]);
    }
}

#[test]
fn stores_convert_and_atomics_give_the_old_texel() {
    for device in devices() {
        let colours = device.image(Extent::line(2), format(Channel::Unorm8, 4)).unwrap();
        let store = "image_store v[8:11], v4, s[8:15] dmask:0xf dim:1D; image_store v[8:11], v5, s[8:15] dmask:0xf dim:1D";
        run_on(
            &device,
            &colours,
            Sampler::new(),
            store,
            &[vec![1, 2, 0, 0], bits(&[0.2, -1.0, 7.0, 0.999])].concat(),
        )
        .unwrap();
        assert_eq!(colours.to_vec().unwrap(), [0, 0, 0, 0, 51, 0, 255, 255]);

        let counters = device.image(Extent::plane(2, 2), format(Channel::Sint32, 1)).unwrap();
        counters.write(&bytes(&[10, 20, 30, 40])).unwrap();
        let updates = "image_atomic_add v8, v[4:5], s[8:15] dmask:0x1 dim:2D glc; image_atomic_smin v9, v[5:6], s[8:15] dmask:0x1 dim:2D;
            image_atomic_cmpswap v[10:11], v[6:7], s[8:15] dmask:0x3 dim:2D glc; v_mov_b32 v12, v8; v_mov_b32 v13, v10";
        let old = run_on(&device, &counters, Sampler::new(), updates, &[1, 0, 1, 1, 5, -3i32 as u32, 99, 40])
            .unwrap();
        assert_eq!(
            (&old[..2], words(&counters.to_vec().unwrap())),
            (&[20, 40][..], vec![10, 25, -3i32 as u32, 99])
        );
    }
}

#[test]
fn a_typed_buffer_is_read_and_written_in_its_format() {
    for device in devices() {
        let buffer = device.upload(&[0, 0, 51, 255, 0, 0]).unwrap().into();
        let image = device.image_over(buffer, 0, 3, format(Channel::Unorm8, 2)).unwrap();
        let code = "buffer_load_format_xyzw v[12:15], v4, s[8:11], 0 idxen; buffer_store_format_xyzw v[12:15], v5, s[8:11], 0 idxen";
        assert_eq!(
            run_on(&device, &image, Sampler::new(), code, &[1, 2]).unwrap(),
            bits(&[0.2, 1.0, 0.0, 1.0])
        );
        assert_eq!(image.to_vec().unwrap(), [0, 0, 51, 255, 51, 255]);
    }
}

#[test]
fn a_descriptor_that_is_not_understood_fails_the_launch() {
    let sample = "image_sample_lz v[12:15], v[4:5], s[8:15], s[16:19] dmask:0xf dim:2D";
    // A tiled image, and an anisotropic sampler.
    for change in ["s_bitset1_b32 s11, 22", "s_bitset1_b32 s16, 10"] {
        for device in devices() {
            let image = labelled(&device, Extent::plane(2, 2));
            let error =
                run_on(&device, &image, Sampler::new(), &format!("{change}; {sample}"), &[]).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Fault && error.to_string().contains("image_sample_lz"),
                "{error}"
            );
        }
    }
    let (device, compare) = (cpu(), "image_sample_c_lz v12, v[4:6], s[8:15], s[16:19] dmask:0x1 dim:2D");
    let error =
        run_on(&device, &labelled(&device, Extent::plane(2, 2)), Sampler::new(), compare, &[]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}
