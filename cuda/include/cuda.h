// The driver's functions that load PTX and launch it. The library has more, which a program can declare itself.
#pragma once
#include "cuda_runtime.h"

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef cudaStream_t CUstream;

enum CUresult {
  CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_INVALID_DEVICE, CUDA_ERROR_INVALID_IMAGE = 200, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
  CUDA_ERROR_INVALID_PTX = 218, CUDA_ERROR_FILE_NOT_FOUND = 301, CUDA_ERROR_INVALID_HANDLE = 400, CUDA_ERROR_NOT_FOUND = 500,
  CUDA_ERROR_NOT_READY = 600, CUDA_ERROR_ILLEGAL_ADDRESS = 700, CUDA_ERROR_LAUNCH_FAILED = 719, CUDA_ERROR_NOT_SUPPORTED = 801,
};

extern "C" {
CUresult cuInit(unsigned flags), cuGetErrorName(CUresult, const char **), cuGetErrorString(CUresult, const char **);
CUresult cuDeviceGetCount(int *), cuDeviceGet(CUdevice *, int ordinal), cuDeviceGetName(char *, int room, CUdevice);
CUresult cuDevicePrimaryCtxRetain(CUcontext *, CUdevice), cuCtxSetCurrent(CUcontext), cuCtxGetCurrent(CUcontext *), cuCtxSynchronize();
CUresult cuCtxCreate(CUcontext *, unsigned flags, CUdevice) __asm__("cuCtxCreate_v2");
CUresult cuCtxDestroy(CUcontext) __asm__("cuCtxDestroy_v2");
CUresult cuGetProcAddress(const char *name, void **, int version, unsigned long long flags, int *outcome) __asm__("cuGetProcAddress_v2");

CUresult cuModuleLoad(CUmodule *, const char *path), cuModuleLoadData(CUmodule *, const void *), cuModuleUnload(CUmodule);
CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *name);
CUresult cuModuleGetGlobal(CUdeviceptr *, size_t *bytes, CUmodule, const char *name) __asm__("cuModuleGetGlobal_v2");
CUresult cuLaunchKernel(CUfunction, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned shared_bytes, CUstream, void **arguments, void **extra);

CUresult cuMemAlloc(CUdeviceptr *, size_t) __asm__("cuMemAlloc_v2");
CUresult cuMemFree(CUdeviceptr) __asm__("cuMemFree_v2");
CUresult cuMemcpyHtoD(CUdeviceptr, const void *, size_t) __asm__("cuMemcpyHtoD_v2");
CUresult cuMemcpyDtoH(void *, CUdeviceptr, size_t) __asm__("cuMemcpyDtoH_v2");
CUresult cuMemsetD8(CUdeviceptr, unsigned char, size_t) __asm__("cuMemsetD8_v2");
}
