// As much of CUDA's runtime as the benchmarks call, over NVIDIA's driver. It gives the driver the PTX that cuda/clang.cfg embeds.
#include <cuda.h>

#include <map>

#define STATUS(call) cudaError_t(call)

extern "C" {
CUresult cuMemcpy(void *, const void *, size_t), cuMemsetD8Async(void *, unsigned char, size_t, CUstream);
CUresult cuMemAllocManaged(void **, size_t, unsigned), cuEventCreate(cudaEvent_t *, unsigned), cuEventRecord(cudaEvent_t, CUstream);
CUresult cuEventElapsedTime(float *, cudaEvent_t, cudaEvent_t);
}

struct Wrapper {
  int magic, version;
  const char *ptx;
};

static CUmodule module;
static CUresult last_error;
static struct { dim3 grid, block; size_t shared_bytes; cudaStream_t stream; } shape;

// By their places on the host. They are registered before `main`.
template <class T> static std::map<const void *, T> &registered() {
  static std::map<const void *, T> all;
  return all;
}

static CUresult noted(CUresult status) { return status ? last_error = status : status; }

extern "C" {
void *__cudaRegisterFatBinary(Wrapper *wrapper) {
  CUcontext context;
  noted(cuInit(0)) || noted(cuCtxCreate(&context, 0, 0)) || noted(cuModuleLoadData(&module, wrapper->ptx));
  return module;
}
void __cudaRegisterFunction(void *, const void *stub, const char *name) { noted(cuModuleGetFunction(&registered<CUfunction>()[stub], module, name)); }
void __cudaRegisterVar(void *, const void *place, const char *name) { noted(cuModuleGetGlobal(&registered<CUdeviceptr>()[place], 0, module, name)); }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  shape = {grid, block, shared_bytes, stream};
  return 0;
}
unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream) {
  *grid = shape.grid, *block = shape.block, *shared_bytes = shape.shared_bytes, *stream = shape.stream;
  return 0;
}
cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream) {
  CUfunction kernel = registered<CUfunction>()[stub];
  return STATUS(noted(cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream, arguments, 0)));
}

cudaError_t cudaGetLastError() { return STATUS(last_error); }
const char *cudaGetErrorString(cudaError_t status) {
  const char *text = "unknown error";
  cuGetErrorString(CUresult(status), &text);
  return text;
}
cudaError_t cudaDeviceSynchronize() { return STATUS(cuCtxSynchronize()); }
cudaError_t cudaMalloc(void **memory, size_t bytes) { return STATUS(cuMemAlloc((CUdeviceptr *)memory, bytes)); }
cudaError_t cudaMallocManaged(void **memory, size_t bytes, unsigned flags) { return STATUS(cuMemAllocManaged(memory, bytes, flags)); }
cudaError_t cudaFree(void *memory) { return STATUS(cuMemFree(CUdeviceptr(memory))); }
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) { return STATUS(cuMemcpy(to, from, bytes)); }
cudaError_t cudaMemcpyToSymbol(const void *place, const void *from, size_t bytes, size_t offset, cudaMemcpyKind) {
  return STATUS(cuMemcpyHtoD(registered<CUdeviceptr>()[place] + offset, from, bytes));
}
cudaError_t cudaMemset(void *memory, int byte, size_t bytes) { return STATUS(cuMemsetD8(CUdeviceptr(memory), byte, bytes)); }
cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t stream) { return STATUS(cuMemsetD8Async(memory, byte, bytes, stream)); }
cudaError_t cudaEventCreate(cudaEvent_t *event) { return STATUS(cuEventCreate(event, 0)); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return STATUS(cuEventRecord(event, stream)); }
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) { return STATUS(cuEventElapsedTime(milliseconds, start, end)); }
}
