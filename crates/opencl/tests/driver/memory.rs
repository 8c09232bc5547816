//! Buffers, images and mapping.

use crate::*;
use anywarp_testing::words;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn counting(length: usize) -> Vec<u8> {
    (0..length).map(|index| index as u8).collect()
}

/// A `cl_image_desc` with no slice pitch.
fn description(ty: u32, [width, height, depth]: [u64; 3], row: u64, parent: u64) -> [u64; 9] {
    [ty.into(), width, height, depth, depth, row, 0, 0, parent]
}

fn mapped<'a>(address: u64, length: usize) -> &'a mut [u8] {
    // SAFETY: the tests use a mapping only until they end it.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address as usize), length) }
}

#[test]
fn rectangles_fills_and_copies_touch_only_their_bytes() {
    let (setup, mut expected) = (Setup::new(), counting(512));
    let (queue, whole) = (setup.queue, setup.buffer(&expected));
    let part = make!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &[128u64, 256]));
    call!(clEnqueueFillBuffer(queue, part, b"abcdefgh", 8, 8, 16, 0, 0, 0));
    expected[136..152].copy_from_slice(b"abcdefghabcdefgh");
    call!(clEnqueueWriteBufferRect(
        queue,
        part,
        0,
        &[3u64, 1, 1],
        &[1u64, 0, 0],
        &[2u64, 2, 1],
        10,
        40,
        4,
        0,
        b".wx..yz.",
        0,
        0,
        0
    ));
    expected[181..183].copy_from_slice(b"wx");
    expected[191..193].copy_from_slice(b"yz");
    call!(clEnqueueCopyBuffer(queue, part, whole, 0, 1, 100, 0, 0, 0));
    expected.copy_within(128..228, 1);
    // These rows lie between each other.
    call!(clEnqueueCopyBufferRect(
        queue,
        whole,
        whole,
        &[400u64, 0, 0],
        &[404u64, 0, 0],
        &[4u64, 2, 1],
        8,
        0,
        8,
        0,
        0,
        0,
        0
    ));
    [400, 408].into_iter().for_each(|start| expected.copy_within(start..start + 4, start + 4));
    assert_eq!(setup.contents(whole), expected);

    assert_eq!(code!(clEnqueueCopyBuffer(queue, part, whole, 0, 100, 29, 0, 0, 0)), CL_MEM_COPY_OVERLAP);
    assert_eq!(code!(clEnqueueReadBuffer(queue, part, 1, 250, 7, &mut [0u8; 7], 0, 0, 0)), CL_INVALID_VALUE);
    assert_eq!(
        code!(clEnqueueReadBuffer(queue, part, 1, u64::MAX, 2, &mut [0u8; 2], 0, 0, 0)),
        CL_INVALID_VALUE
    );
    assert_eq!(code!(clEnqueueReadBuffer(queue, part, 1, 0, 7, 0, 0, 0, 0)), CL_INVALID_VALUE);
    assert_eq!(code!(clEnqueueFillBuffer(queue, part, b"abc", 3, 0, 6, 0, 0, 0)), CL_INVALID_VALUE);
    assert_eq!(
        code!(clEnqueueFillBuffer(Setup::new().queue, part, b"a", 1, 0, 6, 0, 0, 0)),
        CL_INVALID_CONTEXT
    );
    let sub_buffer = |parent: u64, region: [u64; 2]| {
        attempt!(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region))
    };
    assert_eq!(sub_buffer(whole, [4, 8]), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(whole, [384, 129]), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(part, [0, 8]), Err(CL_INVALID_MEM_OBJECT));
}

#[test]
fn flags_are_checked_and_kept_to() {
    let Setup { context, queue, .. } = Setup::new();
    assert_eq!(
        attempt!(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, 0)),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(attempt!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, 0)), Err(CL_INVALID_HOST_PTR));
    assert_eq!(attempt!(clCreateBuffer(context, 0, 0, 0)), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(attempt!(clCreateBuffer(context, 0, u64::MAX, 0)), Err(CL_INVALID_BUFFER_SIZE));
    let closed = make!(clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY | CL_MEM_READ_ONLY, 4, 0));
    assert_eq!(code!(clEnqueueReadBuffer(queue, closed, 1, 0, 4, &mut 0, 0, 0, 0)), CL_INVALID_OPERATION);
    assert_eq!(
        attempt!(clCreateSubBuffer(closed, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &[0u64, 4])),
        Err(CL_INVALID_VALUE)
    );
}

#[test]
fn a_mapping_shows_what_a_kernel_wrote_and_is_written_back() {
    let (setup, mut own) = (Setup::new(), counting(256));
    for uses_own in [false, true] {
        let flags = if uses_own { CL_MEM_USE_HOST_PTR } else { CL_MEM_COPY_HOST_PTR };
        let buffer = make!(clCreateBuffer(setup.context, flags, 256, &mut own[..]));
        assert_eq!(setup.launch(setup.kernel(c"count", &[buffer]), &[8]), CL_SUCCESS);
        let address =
            make!(clEnqueueMapBuffer(setup.queue, buffer, 1, CL_MAP_READ | CL_MAP_WRITE, 28, 8, 0, 0, 0));
        assert_eq!(address == (&own[28]).word(), uses_own);
        assert_eq!(mapped(address, 8), [40, 0, 0, 0, 32, 33, 34, 35]);
        mapped(address, 8)[1] = 1;
        assert_eq!(
            code!(clEnqueueUnmapMemObject(setup.queue, buffer, address + 1, 0, 0, 0)),
            CL_INVALID_VALUE
        );
        call!(clEnqueueUnmapMemObject(setup.queue, buffer, address, 0, 0, 0));
        assert_eq!(words(&setup.contents(buffer))[6..8], [40, 296]);
    }
}

#[test]
fn a_kernel_sees_what_was_written_to_an_open_mapping() {
    let setup = Setup::new();
    let buffer = setup.buffer(&[0; 160]);
    let address = make!(clEnqueueMapBuffer(setup.queue, buffer, 1, CL_MAP_WRITE, 4, 4, 0, 0, 0));
    mapped(address, 4)[0] = 77;
    assert_eq!(setup.launch(setup.kernel(c"copies", &[buffer]), &[8]), CL_SUCCESS);
    assert_eq!(words(&setup.contents(buffer))[0], 77);
}

#[test]
fn an_object_outlives_its_release_while_a_command_needs_it() {
    static IS_GONE: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: u64, _: u64) {
        IS_GONE.store(true, SeqCst)
    }
    let (setup, mut found) = (Setup::new(), [0u8; 4]);
    let (buffer, gate) = (setup.buffer(b"kept"), make!(clCreateUserEvent(setup.context)));
    call!(clSetMemObjectDestructorCallback(buffer, note as *const (), 0));
    call!(clEnqueueReadBuffer(setup.queue, buffer, 0, 0, 4, &mut found, 1, &gate, 0));
    call!(clReleaseMemObject(buffer));
    assert!(!IS_GONE.load(SeqCst));
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    call!(clFinish(setup.queue));
    assert!(IS_GONE.load(SeqCst) && found == *b"kept");
    assert_eq!(code!(clRetainMemObject(buffer)), CL_INVALID_MEM_OBJECT);
}

#[test]
fn a_kernel_samples_an_image_over_a_buffer_and_writes_bgra() {
    let setup = Setup::new();
    let (context, queue, texels) =
        (setup.context, setup.queue, setup.buffer(&[10, 20, 40, 99, 100, 120, 160, 99]));
    let plane = |row, parent| description(CL_MEM_OBJECT_IMAGE2D, [3, 2, 0], row, parent);
    let from = make!(clCreateImage(context, CL_MEM_READ_ONLY, &[CL_R, CL_UNORM_INT8], &plane(4, texels), 0));
    let to = make!(clCreateImage(context, 0, &[CL_BGRA, CL_UNORM_INT8], &plane(0, 0), 0));
    let sampler = make!(clCreateSampler(context, 0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR));
    let kernel = setup.kernel(c"sample", &[from, sampler, to]);
    assert_eq!(setup.launch(kernel, &[3, 2]), CL_SUCCESS);

    let mut pitch = 0usize;
    let address = make!(clEnqueueMapImage(
        queue,
        to,
        1,
        CL_MAP_READ,
        &[0u64; 3],
        &[3u64, 2, 1],
        &mut pitch,
        0,
        0,
        0,
        0
    ));
    assert_eq!(number("clGetImageInfo", &[to], CL_IMAGE_ROW_PITCH), pitch as u64);
    assert_eq!(mapped(address, 12), [3, 0, 15, 255, 3, 0, 30, 255, 3, 0, 40, 255]);
    assert_eq!(mapped(address, pitch + 12)[pitch..], [3, 0, 110, 255, 3, 10, 140, 255, 3, 20, 160, 255]);

    assert_eq!(code!(clSetKernelArg(kernel, 2, 8, &from)), CL_INVALID_ARG_VALUE);
    assert_eq!(code!(clSetKernelArg(kernel, 0, 8, &texels)), CL_INVALID_MEM_OBJECT);
    assert_eq!(code!(clSetKernelArg(kernel, 1, 8, &from)), CL_INVALID_SAMPLER);
    assert_eq!(
        code!(clEnqueueCopyImage(queue, from, to, &[0u64; 3], &[0u64; 3], &[1u64; 3], 0, 0, 0)),
        CL_IMAGE_FORMAT_MISMATCH
    );
    let image = |format: [u32; 2], description: [u64; 9]| {
        attempt!(clCreateImage(context, 0, &format, &description, 0))
    };
    assert_eq!(image([CL_BGRA, CL_FLOAT], plane(0, 0)), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    assert_eq!(image([CL_RGBA, CL_UNORM_INT_101010_2], plane(0, 0)), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
    assert_eq!(image([CL_R, CL_FLOAT], plane(12, texels)), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(
        image([CL_R, CL_FLOAT], description(CL_MEM_OBJECT_IMAGE2D, [1 << 32, 1, 0], 0, 0)),
        Err(CL_INVALID_IMAGE_SIZE)
    );
}

#[test]
fn layers_and_slices_are_filled_copied_and_read() {
    let setup = Setup::new();
    for (ty, size, origin) in [
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [2u64, 3, 1], [1u64, 1, 0]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [2, 1, 3], [1, 0, 1]),
        (CL_MEM_OBJECT_IMAGE3D, [2, 1, 3], [1, 0, 1]),
    ] {
        let (mut expected, description) = (counting(24), description(ty, [2, 1, 3], 0, 0));
        let image = make!(clCreateImage(
            setup.context,
            CL_MEM_COPY_HOST_PTR,
            &[CL_ARGB, CL_SNORM_INT8],
            &description,
            &expected[..]
        ));
        call!(clEnqueueFillImage(setup.queue, image, &[1f32, -2.0, 0.5, 0.0], &origin, &[1u64; 3], 0, 0, 0));
        call!(clEnqueueCopyImage(setup.queue, image, image, &origin, &[0u64; 3], &[1u64; 3], 0, 0, 0));
        [0, 12].into_iter().for_each(|start| expected[start..][..4].copy_from_slice(&[0, 127, 129, 64]));
        let (buffer, mut found) = (setup.buffer(&[0; 24]), [0u8; 24]);
        call!(clEnqueueCopyImageToBuffer(setup.queue, image, buffer, &[0u64; 3], &size, 0, 0, 0, 0));
        call!(clEnqueueReadImage(setup.queue, image, 1, &[0u64; 3], &size, 0, 0, &mut found, 0, 0, 0));
        assert_eq!([&found[..], &setup.contents(buffer)], [&expected[..]; 2]);
        assert_eq!(
            code!(clEnqueueReadImage(setup.queue, image, 1, &origin, &size, 0, 0, &mut found, 0, 0, 0)),
            CL_INVALID_VALUE
        );
    }
}

#[test]
fn an_unmapping_keeps_what_a_kernel_wrote_meanwhile() {
    let setup = Setup::new();
    let buffer = setup.buffer(&[0; 64]);
    let address =
        make!(clEnqueueMapBuffer(setup.queue, buffer, 1, CL_MAP_READ | CL_MAP_WRITE, 0, 64, 0, 0, 0));
    mapped(address, 64).fill(1);
    assert_eq!(setup.launch(setup.kernel(c"count", &[buffer]), &[8]), CL_SUCCESS);
    call!(clFinish(setup.queue));
    assert_eq!(words(mapped(address, 64))[7..9], [40, 0x0101_0101]);
    mapped(address, 64)[32] = 2;
    call!(clEnqueueUnmapMemObject(setup.queue, buffer, address, 0, 0, 0));
    assert_eq!(words(&setup.contents(buffer))[7..9], [40, 0x0101_0102]);
}
