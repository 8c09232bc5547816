// Built once for each part of the program `targets`, with NAME as the name of its function.
#include "runtime.h"

#if defined(__gfx1100__)
#define PROCESSOR 1100
#elif defined(__gfx1101__)
#define PROCESSOR 1101
#elif defined(__gfx1102__)
#define PROCESSOR 1102
#else
#define PROCESSOR 1151
#endif

static __global__ void tell(int *processor) { *processor = PROCESSOR; }

// The processor whose code ran, or else the error.
extern "C" int NAME() {
  int *processor;
  hipHostMalloc(&processor, 4, 0);
  tell<<<1, 1>>>(processor);
  int error = hipGetLastError();
  hipDeviceSynchronize();
  return error ? error : *processor;
}
