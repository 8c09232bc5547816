// The cases of planted.py.

#define KERNEL(name) kernel void name(global int *in, global int *out, global int *raw, int one)
#define GLOBAL global
#define SHARED local
#define THREAD get_local_id(0)
#define GROUP get_group_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#define SWAP atomic_cmpxchg
#define AS_INT as_int
#define AS_FLOAT as_float
#include "../check/planted.h"

KERNEL(bad_write_to_read_only) {
  in[get_global_id(0)] = 1;  // finds: permission
}

KERNEL(bad_read_of_write_only) {
  out[get_global_id(0)] = in[get_global_id(0)];  // finds: permission
}

kernel void bad_local_argument(global int *out, local int *first, local int *second) {
  PLACES;
  first[t] = t, second[t] = -t;
  BARRIER;
  out[i] = first[t + 1] + second[63 - t];  // finds: overrun
}

kernel void bad_write_outside_image(write_only image2d_t image) {
  write_imagef(image, (int2)(get_global_id(0), 0), 1.0f);  // finds: dropped-write
}
