// Two kernels with room for a test's instructions, which take the place of the s_code_end words.
// Each starts with the arguments' address in s[0:1], its workgroup in s2 and its thread in v0.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1150"
.amdhsa_code_object_version 5

.macro blank name, is_narrow
.text
.globl \name
.p2align 8
.type \name, @function
\name:
.fill 2048, 4, 0xbf9f0000

.rodata
.p2align 6
.amdhsa_kernel \name
  .amdhsa_group_segment_fixed_size 8192
  .amdhsa_private_segment_fixed_size 64
  .amdhsa_kernarg_size 16
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 64
  .amdhsa_next_free_sgpr 64
  .amdhsa_float_denorm_mode_32 3
  .amdhsa_wavefront_size32 \is_narrow
.end_amdhsa_kernel
.endm

blank wave32, 1
blank wave64, 0

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: wave32, .symbol: wave32.kd, .wavefront_size: 32, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .max_flat_workgroup_size: 256, .group_segment_fixed_size: 8192, .private_segment_fixed_size: 64, .sgpr_count: 64, .vgpr_count: 64}
  - {.name: wave64, .symbol: wave64.kd, .wavefront_size: 64, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .max_flat_workgroup_size: 256, .group_segment_fixed_size: 8192, .private_segment_fixed_size: 64, .sgpr_count: 64, .vgpr_count: 64}
.end_amdgpu_metadata
