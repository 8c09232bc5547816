// Comes before every program: Intel's built-in functions, which llvm-spirv knows by name and clang does not declare.
#pragma clang system_header

// Clang takes these for granted on any SPIR target.
#undef cl_ext_float_atomics
#undef cl_khr_extended_bit_ops
#undef cl_khr_integer_dot_product
#undef cl_khr_kernel_clock
#undef cl_khr_subgroup_ballot
#undef cl_khr_subgroup_clustered_reduce
#undef cl_khr_subgroup_non_uniform_arithmetic
#undef cl_khr_subgroup_non_uniform_vote
#undef cl_khr_subgroup_rotate
#undef cl_khr_subgroup_shuffle
#undef cl_khr_subgroup_shuffle_relative

// Its functions stay declared, as those of cl_intel_subgroups.
#undef cl_khr_subgroups

// Clang only defines the first from OpenCL C 2.0 on.
#define cl_khr_subgroup_extended_types 1
#define cl_intel_subgroups_char 1
#define cl_intel_required_subgroup_size 1
#define cl_intel_media_block_io 1

// Intel's names for chars and shorts. Khronos's functions take those types too.
#define intel_sub_group_broadcast sub_group_broadcast
#define intel_sub_group_reduce_add sub_group_reduce_add
#define intel_sub_group_reduce_min sub_group_reduce_min
#define intel_sub_group_reduce_max sub_group_reduce_max
#define intel_sub_group_scan_inclusive_add sub_group_scan_inclusive_add
#define intel_sub_group_scan_inclusive_min sub_group_scan_inclusive_min
#define intel_sub_group_scan_inclusive_max sub_group_scan_inclusive_max
#define intel_sub_group_scan_exclusive_add sub_group_scan_exclusive_add
#define intel_sub_group_scan_exclusive_min sub_group_scan_exclusive_min
#define intel_sub_group_scan_exclusive_max sub_group_scan_exclusive_max

// Beignet's name for it.
#define get_simd_size get_max_sub_group_size

#define __AW_FUNCTION __attribute__((overloadable, convergent))
#define __AW_PURE __attribute__((overloadable, const))
#define __AW_TO_8(M, ...) M(, __VA_ARGS__) M(2, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__)
#define __AW_TO_16(M, ...) __AW_TO_8(M, __VA_ARGS__) M(16, __VA_ARGS__)
#define __AW_VECTORS(M, ...) __AW_TO_16(M, __VA_ARGS__) M(3, __VA_ARGS__)

#define __AW_SHUFFLES(N, T)                                           \
  T##N __AW_FUNCTION intel_sub_group_shuffle(T##N, uint);            \
  T##N __AW_FUNCTION intel_sub_group_shuffle_xor(T##N, uint);        \
  T##N __AW_FUNCTION intel_sub_group_shuffle_down(T##N, T##N, uint); \
  T##N __AW_FUNCTION intel_sub_group_shuffle_up(T##N, T##N, uint);

__AW_VECTORS(__AW_SHUFFLES, char) __AW_VECTORS(__AW_SHUFFLES, uchar)
__AW_VECTORS(__AW_SHUFFLES, short) __AW_VECTORS(__AW_SHUFFLES, ushort)
__AW_VECTORS(__AW_SHUFFLES, int) __AW_VECTORS(__AW_SHUFFLES, uint) __AW_VECTORS(__AW_SHUFFLES, float)
__AW_SHUFFLES(, long) __AW_SHUFFLES(, ulong) __AW_SHUFFLES(, double)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__AW_SHUFFLES(, half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable

// Intel's compilers have these before OpenCL C 2.0 too.
#if __OPENCL_C_VERSION__ < 200
size_t __AW_PURE get_local_linear_id(void);
size_t __AW_PURE get_global_linear_id(void);
#define __AW_CTZ(N, T) T##N __AW_PURE ctz(T##N); u##T##N __AW_PURE ctz(u##T##N);
__AW_VECTORS(__AW_CTZ, char) __AW_VECTORS(__AW_CTZ, short) __AW_VECTORS(__AW_CTZ, int) __AW_VECTORS(__AW_CTZ, long)
#endif

// Intel's compilers take a block write to an image that is declared read-only.
#if __OPENCL_C_VERSION__ >= 200
#define __AW_IMAGES(M, ...) M(read_only, __VA_ARGS__) M(write_only, __VA_ARGS__) M(read_write, __VA_ARGS__)
#else
#define __AW_IMAGES(M, ...) M(read_only, __VA_ARGS__) M(write_only, __VA_ARGS__)
#endif

#define __AW_IMAGE_BLOCKS(ACCESS, T, SUFFIX)                                  \
  T __AW_FUNCTION intel_sub_group_block_read##SUFFIX(ACCESS image2d_t, int2); \
  void __AW_FUNCTION intel_sub_group_block_write##SUFFIX(ACCESS image2d_t, int2, T);

#define __AW_BLOCKS(N, T, SUFFIX)                                                  \
  T##N __AW_FUNCTION intel_sub_group_block_read##SUFFIX##N(const __global T *);   \
  void __AW_FUNCTION intel_sub_group_block_write##SUFFIX##N(__global T *, T##N); \
  __AW_IMAGES(__AW_IMAGE_BLOCKS, T##N, SUFFIX##N)

#define __AW_MEDIA_BLOCKS_OF(ACCESS, T, SUFFIX)                                                \
  T __AW_FUNCTION intel_sub_group_media_block_read##SUFFIX(int2, int, int, ACCESS image2d_t); \
  void __AW_FUNCTION intel_sub_group_media_block_write##SUFFIX(int2, int, int, T, ACCESS image2d_t);

#define __AW_MEDIA_BLOCKS(N, T, SUFFIX) __AW_IMAGES(__AW_MEDIA_BLOCKS_OF, T##N, SUFFIX##N)

__AW_TO_8(__AW_BLOCKS, uint, ) __AW_TO_8(__AW_BLOCKS, uint, _ui)
__AW_TO_16(__AW_BLOCKS, ushort, _us) __AW_TO_16(__AW_BLOCKS, uchar, _uc)
__AW_TO_8(__AW_MEDIA_BLOCKS, uint, _ui)
__AW_TO_16(__AW_MEDIA_BLOCKS, ushort, _us) __AW_TO_16(__AW_MEDIA_BLOCKS, uchar, _uc)
