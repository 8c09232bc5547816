// A stack that the compiler cannot bound.
#include "prelude.h"

typedef unsigned uint;
#define APART __device__ __attribute__((noinline))

APART uint deep(uint depth) {
  volatile uint kept[2] = {depth, 3 * depth};
  return depth ? deep(depth - 1) * 31 + kept[depth & 1] : 1;
}
extern "C" __global__ void recursion(uint *out, uint depth) { out[threadIdx.x] = deep(depth + threadIdx.x % 3); }
