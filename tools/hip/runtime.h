// As much of HIP's host interface as tests/hip needs. Enumerations are plain numbers, and handles plain pointers.
#pragma once
#include "prelude.h"
#include <stddef.h>

using Handle = void *;

enum { hipMemcpyHostToHost, hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault };
enum {
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidSymbol = 13,
  hipErrorInvalidDeviceFunction = 98,
  hipErrorInvalidDevice = 101,
  hipErrorInvalidImage = 200,
  hipErrorInvalidHandle = 400,
  hipErrorNotFound = 500,
  hipErrorNotReady = 600,
  hipErrorLaunchFailure = 719,
  hipErrorNotSupported = 801,
};
enum { hipStreamNonBlocking = 1, hipMemAttachGlobal = 1, hipChannelFormatKindFloat = 2 };
enum { hipResourceTypeArray, hipResourceTypeMipmappedArray, hipResourceTypeLinear, hipResourceTypePitch2D };
enum { hipAddressModeWrap, hipAddressModeClamp };
enum { hipFilterModePoint, hipFilterModeLinear };

struct hipExtent {
  size_t width, height, depth;
};
struct hipChannelFormatDesc {
  int bits[4], kind;
};
struct hipResourceDesc {
  int type;
  Handle array;  // Or linear memory, which the rest describes.
  hipChannelFormatDesc format;
  size_t width, height, pitch;
};
struct hipTextureDesc {
  int addressMode[3], filterMode, readMode, sRGB;
  float borderColor[4];
  int normalizedCoords, maxAnisotropy, mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
};

extern "C" {
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, Handle stream = nullptr);
int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, Handle stream);
int hipGetDeviceCount(int *), hipSetDevice(int), hipDeviceSynchronize(), hipGetLastError(), hipPeekAtLastError();
const char *hipGetErrorName(int);

int hipMalloc(void *pointer, size_t), hipFree(void *);
int hipHostMalloc(void *pointer, size_t, unsigned flags), hipHostFree(void *);
int hipMallocManaged(void *pointer, size_t, unsigned flags);
int hipMallocPitch(void *pointer, size_t *pitch, size_t width, size_t height);
int hipMemcpy(void *to, const void *from, size_t, int kind);
int hipMemcpyAsync(void *to, const void *from, size_t, int kind, Handle stream);
int hipMemcpy2D(void *to, size_t pitch, const void *from, size_t from_pitch, size_t width, size_t height, int kind);
int hipMemset(void *, int, size_t), hipMemset2D(void *, size_t pitch, int, size_t width, size_t height);
int hipMemcpyToSymbol(const void *symbol, const void *from, size_t, size_t offset, int kind);
int hipMemcpyFromSymbol(void *to, const void *symbol, size_t, size_t offset, int kind);

int hipStreamCreateWithFlags(Handle *, unsigned), hipStreamDestroy(Handle), hipStreamQuery(Handle), hipStreamSynchronize(Handle);
int hipStreamWaitEvent(Handle stream, Handle event, unsigned flags), hipLaunchHostFunc(Handle, void (*)(void *), void *);
int hipEventCreate(Handle *), hipEventRecord(Handle event, Handle stream), hipEventQuery(Handle);
int hipEventElapsedTime(float *, Handle start, Handle stop);

int hipModuleLoad(Handle *, const char *path), hipModuleLoadData(Handle *, const void *), hipModuleUnload(Handle);
int hipModuleGetFunction(Handle *, Handle module, const char *name);
int hipModuleLaunchKernel(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared, Handle stream,
                          void **arguments, void **extra);

int hipMallocArray(Handle *, const hipChannelFormatDesc *, size_t width, size_t height, unsigned flags);
int hipMallocMipmappedArray(Handle *, const hipChannelFormatDesc *, hipExtent, unsigned levels, unsigned flags);
int hipGetMipmappedArrayLevel(Handle *, Handle mipmap, unsigned level), hipFreeArray(Handle), hipFreeMipmappedArray(Handle);
int hipMemcpy2DToArray(Handle, size_t x, size_t y, const void *, size_t pitch, size_t width, size_t height, int kind);
int hipCreateTextureObject(Handle *, const hipResourceDesc *, const hipTextureDesc *, const void *view);
int hipCreateSurfaceObject(Handle *, const hipResourceDesc *), hipDestroyTextureObject(Handle);

int hipGraphCreate(Handle *, unsigned flags);
}
