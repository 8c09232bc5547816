// Block reads and writes. A workgroup is one subgroup, and takes a corner and a size from `places`.
// Each lane has room for 16 components, of which it uses `count`.
#define SIZES(M, T, SUFFIX) M(T, SUFFIX, 1, ) M(T, SUFFIX, 2, 2) M(T, SUFFIX, 4, 4) M(T, SUFFIX, 8, 8) MORE_##T(M(T, SUFFIX, 16, 16))
#define MORE_uchar(more) more
#define MORE_ushort(more) more
#define MORE_uint(more)

#define MEDIA_READ(T, S, COUNT, N) case COUNT: *(global T##N *)own = intel_sub_group_media_block_read##S##N(at.xy, at.z, at.w, image); break;
#define MEDIA_WRITE(T, S, COUNT, N) case COUNT: intel_sub_group_media_block_write##S##N(at.xy, at.z, at.w, *(global T##N *)own, image); break;
#define IMAGE_READ(T, S, COUNT, N) case COUNT: *(global T##N *)own = intel_sub_group_block_read##S##N(image, at.xy); break;
#define IMAGE_WRITE(T, S, COUNT, N) case COUNT: intel_sub_group_block_write##S##N(image, at.xy, *(global T##N *)own); break;

#define KERNEL(name, LANES, T, SUFFIX, ACCESS, M)                                                             \
  __attribute__((intel_reqd_sub_group_size(LANES))) kernel void name##_##T##_##LANES(                         \
      ACCESS image2d_t image, global T *data, global const int4 *places, int count) {                         \
    global T *own = data + 16 * get_global_id(0);                                                             \
    int4 at = places[get_group_id(0)];                                                                        \
    switch (count) { SIZES(M, T, SUFFIX) }                                                                    \
  }

// The extension asks for constant sizes. These take theirs as they run, so that a few kernels cover every shape.
#define MEDIA(LANES, T, SUFFIX) \
  KERNEL(media_read, LANES, T, SUFFIX, read_only, MEDIA_READ) KERNEL(media_write, LANES, T, SUFFIX, write_only, MEDIA_WRITE)
#define ALL(T, SUFFIX)                                              \
  MEDIA(8, T, SUFFIX) MEDIA(16, T, SUFFIX) MEDIA(32, T, SUFFIX) \
  KERNEL(image_read, 16, T, SUFFIX, read_only, IMAGE_READ) KERNEL(image_write, 16, T, SUFFIX, write_only, IMAGE_WRITE)

ALL(uchar, _uc) ALL(ushort, _us) ALL(uint, _ui)

// Constant sizes, with padded rows and with rows of 64 bytes, and a write to an image that is declared read-only.
#define FIXED(name, T, SUFFIX, WIDTH, HEIGHT)                                                                  \
  kernel void fixed_##name(image2d_t image, global T##4 *data, global const int4 *places, int count) {        \
    intel_sub_group_media_block_write##SUFFIX##4(places[get_group_id(0)].xy, WIDTH, HEIGHT, data[4 * get_global_id(0)], image); \
  }

FIXED(uchar, uchar, _uc, 12, 4) FIXED(ushort, ushort, _us, 10, 3) FIXED(uint, uint, _ui, 16, 4)

kernel void buffer_blocks(global const uint *from, global ushort *to) {
  uint4 words = intel_sub_group_block_read4(from + 1);
  intel_sub_group_block_write_us4(to, convert_ushort4(words.wzyx));
}
