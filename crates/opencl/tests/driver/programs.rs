//! Building, linking and launching.

use crate::*;
use anywarp_testing::words;

fn log(setup: &Setup, program: u64) -> String {
    text("clGetProgramBuildInfo", &[program, setup.device], CL_PROGRAM_BUILD_LOG)
}

/// A new program, from the binary of this one.
fn reloaded(setup: &Setup, program: u64) -> u64 {
    let mut binary = vec![0u8; number("clGetProgramInfo", &[program], CL_PROGRAM_BINARY_SIZES) as usize];
    call!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, 8, &mut (&mut binary[..]).word(), 0));
    make!(clCreateProgramWithBinary(setup.context, 1, &setup.device, &binary.len(), &(&binary[..]).word(), 0))
}

#[test]
fn without_a_compiler_the_log_says_what_to_install() {
    let setup = Setup::new();
    let program = make!(clCreateProgramWithSource(setup.context, 1, &c"kernel void k() {}".word(), 0));
    assert_eq!(
        code!(clBuildProgram(program, 0, 0, c"-D A=1 -cl-mad-enable", 0, 0)),
        CL_BUILD_PROGRAM_FAILURE
    );
    assert_eq!(number("clGetDeviceInfo", &[setup.device], CL_DEVICE_COMPILER_AVAILABLE), 0);
    assert!(log(&setup, program).contains("Install `clang-19` and `llvm-spirv-19`"));
    assert_eq!(attempt!(clCreateKernel(program, c"k")), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    for options in [c"-Xclang -load", c"-o file", c"-D 'open", c"-I", c"@file", c"-I @file", c"-DA; true"] {
        assert_eq!(
            code!(clBuildProgram(program, 0, 0, options, 0, 0)),
            CL_INVALID_BUILD_OPTIONS,
            "{options:?}"
        );
    }
}

#[test]
fn damaged_code_is_refused() {
    let Setup { context, device, .. } = Setup::new();
    let (code, mut status) = (std::fs::read(fixture("opencl/language.spv")).unwrap(), 0i32);
    assert_eq!(attempt!(clCreateProgramWithIL(context, &code[..], code.len() - 4)), Err(CL_INVALID_VALUE));
    assert_eq!(
        attempt!(clCreateProgramWithBinary(context, 1, &device, &40u64, &(&code[1..]).word(), &mut status)),
        Err(CL_INVALID_BINARY)
    );
    assert_eq!(status, CL_INVALID_BINARY);
}

#[test]
fn objects_and_libraries_link_and_survive_as_binaries() {
    let setup = Setup::new();
    let [user, library] = ["user", "library"].map(|name| setup.program(name));
    assert_eq!(code!(clSetProgramSpecializationConstant(user, 8, 4, &0)), CL_INVALID_SPEC_ID);
    assert_eq!(code!(clSetProgramSpecializationConstant(user, 7, 2, &0)), CL_INVALID_VALUE);
    call!(clSetProgramSpecializationConstant(user, 7, 4, &1000));
    [user, library].into_iter().for_each(|program| call!(clCompileProgram(program, 0, 0, 0, 0, 0, 0, 0, 0)));

    let mut code = 0i32;
    let failed =
        invoke("clLinkProgram", &[setup.context, 0, 0, 0, 1, (&user).word(), 0, 0, (&mut code).word()]);
    assert!(code == CL_LINK_PROGRAM_FAILURE && log(&setup, failed).contains("is not defined"));

    let library =
        reloaded(&setup, make!(clLinkProgram(setup.context, 0, 0, c"-create-library", 1, &library, 0, 0)));
    let program = reloaded(&setup, make!(clLinkProgram(setup.context, 0, 0, 0, 2, &[user, library], 0, 0)));
    call!(clBuildProgram(program, 0, 0, 0, 0, 0));
    let (kernel, out) = (make!(clCreateKernel(program, c"use")), setup.buffer(&[0; 12]));
    call!(clSetKernelArg(kernel, 0, 8, &out));
    assert_eq!(setup.launch(kernel, &[3]), CL_SUCCESS);
    assert_eq!(words(&setup.contents(out)), [1003, 1006, 1009]);
    assert_eq!(code!(clBuildProgram(program, 0, 0, 0, 0, 0)), CL_INVALID_OPERATION);
}

/// Programs keep binaries on disk, so this form must go on loading.
#[test]
fn a_binary_of_version_1_loads() {
    let setup = Setup::new();
    let binary =
        [&b"anywarp OpenCL\x01\x04"[..], &std::fs::read(fixture("opencl/language.spv")).unwrap()].concat();
    let program = make!(clCreateProgramWithBinary(
        setup.context,
        1,
        &setup.device,
        &binary.len(),
        &(&binary[..]).word(),
        0
    ));
    call!(clBuildProgram(program, 0, 0, 0, 0, 0));
    assert!(text("clGetProgramInfo", &[program], CL_PROGRAM_KERNEL_NAMES).starts_with("arguments;spaces;"));
}

#[test]
fn arguments_of_each_kind_arrive_and_are_described() {
    let setup = Setup::new();
    let out = setup.buffer(&[0; 32]);
    let kernel = setup.kernel(c"arguments", &[out]);
    assert_eq!(setup.launch(kernel, &[8]), CL_INVALID_KERNEL_ARGS);
    assert_eq!(code!(clSetKernelArg(kernel, 6, 8, &out)), CL_INVALID_ARG_INDEX);
    assert_eq!(code!(clSetKernelArg(kernel, 3, 6, &[0u16; 4])), CL_INVALID_ARG_SIZE);
    assert_eq!(code!(clSetKernelArg(kernel, 4, 32, &out)), CL_INVALID_ARG_VALUE);
    call!(clSetKernelArg(kernel, 1, 1, &-3i8));
    call!(clSetKernelArg(kernel, 2, 48, &[50, 0, 0, 0, 0, 0, 7f32.to_bits(), 0, 0x2_0001, 0x4_0003, 5, 0]));
    call!(clSetKernelArg(kernel, 3, 8, &[0u16, 0, 256, 0]));
    call!(clSetKernelArg(kernel, 5, 8, &(9u64 << 40)));
    call!(clSetKernelArg(kernel, 4, 1 << 30, 0));
    assert_eq!(setup.launch(kernel, &[8]), CL_OUT_OF_RESOURCES);
    call!(clSetKernelArg(kernel, 4, 32, 0));
    assert_eq!(setup.launch(make!(clCloneKernel(kernel)), &[8]), CL_SUCCESS);
    assert_eq!(words(&setup.contents(out)), [3, 2, 1, 5, 4, 3, 2, 1].map(|item| 319 + item));

    let about = |name| text("clGetKernelArgInfo", &[kernel, 3], name);
    assert_eq!([about(CL_KERNEL_ARG_TYPE_NAME), about(CL_KERNEL_ARG_NAME)], ["short3", "three"]);
    assert_eq!(number("clGetKernelWorkGroupInfo", &[kernel, 0], CL_KERNEL_LOCAL_MEM_SIZE), 32);
    let mut count = 0u64;
    call!(clGetKernelSubGroupInfoKHR(
        kernel,
        0,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
        16,
        &[5u64, 7],
        8,
        &mut count,
        0
    ));
    assert_eq!(count, 3);
}

#[test]
fn a_range_has_its_offset_and_its_dimensions() {
    let setup = Setup::new();
    let out = setup.buffer(&[0; 16 * 6]);
    let kernel = setup.kernel(c"place", &[out]);
    let launch = |dimensions: u32, range: [u64; 3], workgroup: [u64; 3]| {
        code!(clEnqueueNDRangeKernel(
            setup.queue,
            kernel,
            dimensions,
            &[10u64, 20, 0],
            &range,
            &workgroup,
            0,
            0,
            0
        ))
    };
    assert_eq!([launch(3, [2, 3, 1], [1, 3, 1]), launch(1, [0; 3], [1; 3])], [CL_SUCCESS; 2]);
    assert!(words(&setup.contents(out)).into_iter().eq((0..6).flat_map(|index| [
        10 + index % 2,
        20 + index / 2,
        3,
        321
    ])));
    assert_eq!(launch(4, [1; 3], [1; 3]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch(2, [2, 3, 1], [1, 2, 1]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(2, [64; 3], [64; 3]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(1, [1 << 32; 3], [1; 3]), CL_INVALID_GLOBAL_WORK_SIZE);
}
