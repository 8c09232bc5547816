// An assertion as HIP's headers expand it: a function that prints, and then traps.
#include "printf.h"

__device__ __attribute__((noinline)) void fail(const char *condition, unsigned thread) {
  printf("thread %u: assertion `%s' failed\n", thread, condition);
  __builtin_trap();
}

extern "C" __global__ void checked(unsigned *out, unsigned limit) {
  if (threadIdx.x >= limit) fail("threadIdx.x < limit", threadIdx.x);
  out[threadIdx.x] = 3 * threadIdx.x;
}
