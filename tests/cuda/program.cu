// Checks CUDA's language and both of its interfaces. All parts before `faults` have passed under nvcc and NVIDIA's libraries too.
#include <assert.h>
#include <cuda.h>
#include <mma.h>

#include "../hip/check.h"

template <class T> static T *mapped(int count) {
  T *memory;
  OK(cudaHostAlloc(&memory, count * sizeof(T), cudaHostAllocMapped));
  memset(memory, 0, count * sizeof(T));
  return memory;
}

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100, *where = &total;

struct Mixed {
  char small;
  double large;
  short parts[3];
};

__global__ void weigh(int *out, char bias, Mixed mixed) {
  extern __shared__ int reversed[];
  reversed[blockDim.x - 1 - threadIdx.x] = weights[threadIdx.x % 4] * threadIdx.x;
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = reversed[threadIdx.x] + bias + mixed.small + int(mixed.large) + mixed.parts[threadIdx.x % 3];
  atomicAdd(where, __syncthreads_count(threadIdx.x % 8 == 0));
}

static void memory(char **) {
  int *on_device, found[128], sum, ten = 10;
  OK(cudaMalloc(&on_device, sizeof found));
  OK(cudaMemcpyToSymbol(weights, &ten, sizeof ten, sizeof ten));
  weigh<<<2, 64, 64 * sizeof(int)>>>(on_device, -3, {-4, 1000.5, {10, -20, 30}});
  OK(cudaMemcpy(found, on_device, sizeof found, cudaMemcpyDeviceToHost));
  int new_weights[] = {1, 10, 3, 4}, parts[] = {10, -20, 30};
  for (int i = 0, other = 63; i < 128; i++, other = 63 - i % 64) CHECK(found[i] == new_weights[other % 4] * other + 993 + parts[i % 64 % 3]);
  OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  CHECK(sum == 100 + 128 * 8);
  OK(cudaFree(on_device));
}

__global__ void exchange(unsigned *out) {
  unsigned lane = threadIdx.x % 32, *own = out + 5 * threadIdx.x;
  own[0] = __shfl_down_sync(~0u, lane * lane, 3, 16);
  own[1] = __match_any_sync(~0u, lane / 4);
  unsigned thirds = __ballot_sync(~0u, lane % 3 == 0);
  if (lane % 3 == 0) own[2] = __reduce_add_sync(thirds, lane), own[3] = __shfl_sync(thirds, lane + 7, 30);
  // Each half of the warp has a mask of its own.
  own[4] = __any_sync(lane < 16 ? 0xffff : 0xffff0000, lane == 20);
}

static void warps(char **) {
  unsigned *out = mapped<unsigned>(5 * 64);
  exchange<<<1, 64>>>(out);
  OK(cudaDeviceSynchronize());
  for (unsigned thread = 0; thread < 64; thread++) {
    unsigned lane = thread % 32, source = lane % 16 < 13 ? lane + 3 : lane, *own = out + 5 * thread;
    CHECK(own[0] == source * source && own[1] == 15u << lane / 4 * 4 && own[4] == (lane >= 16));
    CHECK(own[2] == (lane % 3 ? 0 : 165) && own[3] == (lane % 3 ? 0 : 37));
  }
}

__global__ void multiply(const half *a, const half *b, float *c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0.5f);
  load_matrix_sync(left, a, 16), load_matrix_sync(right, b, 16);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c, sums, 16, mem_col_major);
}

static void matrices(char **) {
  half *a = mapped<half>(256), *b = mapped<half>(256);
  float *c = mapped<float>(256);
  for (int i = 0; i < 256; i++) a[i] = i % 7 - 3, b[i] = i % 11 - 5;
  multiply<<<1, 32>>>(a, b, c);
  OK(cudaDeviceSynchronize());
  for (int cell = 0; cell < 256; cell++) {
    float sum = 0.5f;
    for (int k = 0; k < 16; k++) sum += ((cell % 16 * 16 + k) % 7 - 3) * ((cell / 16 * 16 + k) % 11 - 5);
    CHECK(c[cell] == sum);
  }
}

__global__ void filter(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float *out) {
  int x = threadIdx.x, y = threadIdx.y;
  out[4 * y + x] = tex2D<float>(texture, x + 1.0f, y + 0.5f) + 1000 * surf2Dread<float>(surface, 4 * x, y);
}

__global__ void number_texels(cudaSurfaceObject_t surface) { surf2Dwrite(float(10 * threadIdx.y + threadIdx.x), surface, 4 * threadIdx.x, threadIdx.y); }

static void textures(char **) {
  cudaChannelFormatDesc channels = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  cudaResourceDesc resource = {};
  cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  cudaTextureObject_t texture, surface;
  OK(cudaMallocArray(&resource.res.array.array, &channels, 4, 2, cudaArraySurfaceLoadStore));
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(cudaCreateSurfaceObject(&surface, &resource));
  float *out = mapped<float>(8);
  number_texels<<<1, dim3(4, 2)>>>(surface);
  filter<<<1, dim3(4, 2)>>>(texture, surface, out);
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < 8; i++) CHECK(out[i] == 1001 * (i / 4 * 10 + i % 4) + (i % 4 < 3 ? 0.5f : 0));
}

struct Shape {
  __device__ virtual int area(int scale) const = 0;
};
struct Square : Shape {
  __device__ int area(int scale) const { return scale * scale; }
};
struct Strip : Shape {
  __device__ int area(int scale) const { return scale ? 2 + area(scale - 1) * (1 + scale % 2) : 0; }
};

__global__ void measure(int *out) {
  Shape *shape = threadIdx.x % 2 ? (Shape *)new Square : new Strip;
  out[threadIdx.x] = shape->area(threadIdx.x);
  free(shape);
  if (threadIdx.x == 3) printf("%s %5.2f %lld %c %#x%%\n", "area", 2.5f, -(1ll << 40), 'q', out[3]);
}

static void calls(char **) {
  int *out = mapped<int>(6), expected[] = {0, 1, 4, 9, 12, 25};
  measure<<<1, 6>>>(out);
  OK(cudaDeviceSynchronize());
  CHECK(memcmp(out, expected, sizeof expected) == 0);
}

__global__ void increment(int *counter, int step) {
  assert(step > 0);
  *counter += step;
}

static void graphs(char **) {
  int *counter = mapped<int>(1);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  increment<<<1, 1, 0, stream>>>(counter, 5);
  OK(cudaLaunchHostFunc(stream, [](void *counter) { *(int *)counter *= 2; }, counter));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&ready, graph));
  for (int run = 0; run < 2; run++) OK(cudaGraphLaunch(ready, stream));
  OK(cudaStreamSynchronize(stream));
  CHECK(*counter == 30);
}

static void errors(char **) {
  void *memory;
  int *counter = mapped<int>(1), threads;
  CHECK(cudaSetDevice(99) == cudaErrorInvalidDevice && cudaPeekAtLastError() == cudaErrorInvalidDevice);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaSuccess);
  CHECK(cudaMalloc(&memory, 1ull << 50) == cudaErrorMemoryAllocation && cudaGetLastError());
  CHECK(strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") == 0);
  OK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerBlock, 0));
  increment<<<1, threads + 1>>>(counter, 1);
  CHECK(cudaGetLastError() && *counter == 0);

  // A kernel's failure stays.
  increment<<<1, 1>>>(counter, 0);
  CHECK(cudaDeviceSynchronize() == cudaErrorAssert && cudaGetLastError() == cudaErrorAssert);
  CHECK(cudaMalloc(&memory, 4) == cudaErrorAssert);
}

static const char SCALE[] = R"(.version 7.0
.target sm_50
.address_size 64
.global .u32 factor = 6;
.visible .entry scale(.param .u8 offset, .param .u64 place) {
  .reg .u64 p; .reg .u32 x, y, z;
  ld.param.u64 p, [place]; ld.param.u8 z, [offset]; ld.u32 x, [p]; ld.global.u32 y, [factor];
  mad.lo.u32 x, x, y, z; st.u32 [p], x;
})";

static void driver(char **) {
  CUcontext context, current;
  CUmodule module;
  CUfunction scale;
  CUdeviceptr place, factor;
  decltype(cuMemAlloc) *allocate;
  unsigned char offset = 200;
  unsigned number = 7;
  size_t bytes;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  CHECK(cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == context);
  CHECK(cuModuleLoadData(&module, ".version 7.0\n.target sm_50\n.address_size 64\n.entry (") == CUDA_ERROR_INVALID_PTX);
  OK(cuModuleLoadData(&module, SCALE));
  CHECK(cuModuleGetFunction(&scale, module, "other") == CUDA_ERROR_NOT_FOUND);
  OK(cuModuleGetFunction(&scale, module, "scale"));
  CHECK(cuModuleGetGlobal(&factor, &bytes, module, "factor") == CUDA_SUCCESS && bytes == 4);
  OK(cuGetProcAddress("cuMemAlloc", (void **)&allocate, 12000, 0, nullptr));
  OK(allocate(&place, 4));
  OK(cuMemcpyHtoD(place, &number, 4));
  void *arguments[] = {&offset, &place};
  OK(cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuMemcpyDtoH(&number, place, 4));
  CHECK(number == 242);
  OK(cuModuleUnload(module));
}

CUresult ask_for_table(const void **, const char *uuid) __asm__("cuGetExportTable");

extern "C" CUresult cuCtxSynchronize_v2(CUcontext);

// Each version of the wait gives a fault again.
static void faults(char **) {
  increment<<<1, 1>>>(nullptr, 0);
  CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
  CHECK(int(cuCtxSynchronize()) == cudaErrorAssert && int(cuCtxSynchronize_v2(nullptr)) == cudaErrorAssert);
}

struct Tally {
  int count, least;
  unsigned most, swaps;
};

__global__ void tally(Tally *all, int rounds) {
  for (int round = 0; round < rounds; round++) atomicAdd_system(&all->count, 3), atomicSub_system(&all->count, 2);
  atomicMin_system(&all->least, 5 - int(threadIdx.x));
  atomicMax_system(&all->most, threadIdx.x << 26);
  if (atomicCAS_system(&all->swaps, 0u, 100u) == 0) atomicInc_system(&all->swaps, 200);
}

// No update of the host's may be lost. A device that cannot promise that says so, and refuses the launch.
static void system_atomics(char **) {
  int is_shared, rounds = 20000, own = 0;
  Tally *all;
  OK(cudaDeviceGetAttribute(&is_shared, cudaDevAttrConcurrentManagedAccess, 0));
  OK(cudaMallocManaged(&all, sizeof *all));
  *all = {};
  tally<<<1, 64>>>(all, rounds);
  CHECK(cudaGetLastError() == (is_shared ? cudaSuccess : cudaErrorNotSupported));
  if (!is_shared) return;
  for (; cudaStreamQuery(nullptr) == cudaErrorNotReady; own++) __atomic_fetch_add(&all->count, 1, __ATOMIC_RELAXED);
  CHECK(all->count == 64 * rounds + own && all->least == -58 && all->most == 63u << 26 && all->swaps == 101);
}

static void refusals(char **) {
  const void *table;
  CUmodule module;
  CHECK(ask_for_table(&table, "0123456789abcdef") != CUDA_SUCCESS);
  // A fat binary whose one file is machine code.
  unsigned machine_code[22] = {0xba55ed50, 0x100001, 72, 0, 0x1010002, 64, 8};
  CHECK(cuModuleLoadData(&module, machine_code) == CUDA_ERROR_NO_BINARY_FOR_GPU);
}

int main(int, char **arguments) {
  PART(memory) PART(warps) PART(matrices) PART(textures) PART(calls) PART(graphs) PART(errors) PART(driver)
  PART(faults) PART(system_atomics) PART(refusals)
  return 2;
}
