// Runs one case of ../check/planted.h, or one that needs a host, by its name. `nvcc -x cu` builds it too.
#ifdef __CUDACC__
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipEventCreate cudaEventCreate
#define hipEventQuery cudaEventQuery
#define hipEventRecord cudaEventRecord
#define hipFree cudaFree
#define hipLaunchHostFunc cudaLaunchHostFunc
#define hipMalloc cudaMalloc
#define hipMemcpy cudaMemcpy
#define hipMemcpyDefault cudaMemcpyDefault
#define hipMemset cudaMemset
#define hipMemsetAsync cudaMemsetAsync
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamNonBlocking cudaStreamNonBlocking
#define hipStreamQuery cudaStreamQuery
#define hipStreamWaitEvent cudaStreamWaitEvent
using hipStream_t = cudaStream_t;
using hipEvent_t = cudaEvent_t;
#define FENCE __threadfence()
#define SWAP atomicCAS
#define AS_INT __float_as_int
#define AS_FLOAT __int_as_float
#else
#include <hip/hip_runtime.h>
#define FENCE __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#define SWAP __sync_val_compare_and_swap
#define AS_INT(number) __builtin_bit_cast(int, number)
#define AS_FLOAT(bits) __builtin_bit_cast(float, bits)
#endif
#include <stdio.h>
#include <string.h>

using Kernel = void(int *in, int *out, int *raw, int one);
static struct { const char *name; Kernel *kernel; } kernels[64];
static int count, *in, *out, *raw, numbers[128];

static int add(const char *name, Kernel *kernel) {
  kernels[count] = {name, kernel};
  return count++;
}

#define KERNEL(name) \
  __global__ Kernel name; \
  static int added_##name = add(#name, name); \
  __global__ void name(int *in, int *out, int *raw, int one)
#define GLOBAL
#define SHARED __shared__
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define BARRIER __syncthreads()
#define ATOMIC_ADD atomicAdd
#include "../check/planted.h"

static hipStream_t first, second, blocking;
static hipEvent_t event;
static volatile bool is_done;

#define COPY(from, to, stream) copy<<<2, 64, 0, stream>>>(from, to, nullptr, 1)
#define CASE(name) if (strcmp(wanted, #name) == 0 && (is_known = true))

static bool run(const char *wanted) {
  bool is_known = false;
  CASE(bad_use_after_free) {
    int *freed;
    hipMalloc(&freed, sizeof numbers);  // finds: use-after-free
    hipFree(freed);
    COPY(in, freed, 0);
  }
  CASE(bad_two_streams) {
    COPY(in, out, first);
    COPY(out, raw, second);  // finds: stream-race
  }
  CASE(bad_copy_beside_kernel) {
    COPY(in, out, first);
    hipMemcpy(numbers, out, sizeof numbers, hipMemcpyDefault);  // finds: stream-race
  }
  CASE(bad_early_event) {
    hipEventRecord(event, first);
    hipMemsetAsync(out, 1, sizeof numbers, first);
    hipStreamWaitEvent(second, event, 0);
    COPY(out, raw, second);  // finds: stream-race
  }
  CASE(bad_leak) {
    hipMalloc(&out, 4096);  // finds: leak
    out = nullptr;
  }
  CASE(ok_event) {
    COPY(in, out, first);
    hipEventRecord(event, first);
    hipStreamWaitEvent(second, event, 0);
    COPY(out, raw, second);
  }
  CASE(ok_null_stream) {
    COPY(in, out, blocking);
    COPY(out, raw, 0);
    COPY(raw, out, blocking);
    hipMemcpy(numbers, out, sizeof numbers, hipMemcpyDefault);
  }
  CASE(ok_polling) {
    COPY(in, out, first);
    while (hipStreamQuery(first)) {}
    COPY(out, raw, second);
    hipEventRecord(event, second);
    while (hipEventQuery(event)) {}
    COPY(raw, out, first);
    hipLaunchHostFunc(first, [](void *) { is_done = true; }, nullptr);
    while (!is_done) {}
    COPY(in, raw, second);
  }
  for (int index = 0; index < count; index++) {
    if (strcmp(wanted, kernels[index].name) == 0 && (is_known = true)) kernels[index].kernel<<<2, 64>>>(in, out, raw, 1);
  }
  return is_known;
}

int main(int, char **arguments) {
  for (int index = 0; index < 128; index++) numbers[index] = index;
  hipMalloc(&in, sizeof numbers), hipMalloc(&out, sizeof numbers), hipMalloc(&raw, sizeof numbers);
  hipMemcpy(in, numbers, sizeof numbers, hipMemcpyDefault);
  hipMemset(out, 0, sizeof numbers);
  hipStreamCreateWithFlags(&first, hipStreamNonBlocking), hipStreamCreateWithFlags(&second, hipStreamNonBlocking);
  hipStreamCreateWithFlags(&blocking, 0), hipEventCreate(&event);
  hipDeviceSynchronize();
  int *first_out = out;
  bool is_known = run(arguments[1]);
  hipDeviceSynchronize();
  hipFree(in), hipFree(first_out), hipFree(raw);
  return is_known ? 0 : 77;
}
