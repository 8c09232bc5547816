// The common part of CUDA's language and runtime, for a clang without the toolkit. clang.cfg includes it in each file.
#pragma once

#define CUDA_VERSION 12000
#define CUDART_VERSION CUDA_VERSION

#ifdef __CUDA__
#define __CUDACC__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__
// It must come before the standard library's own declarations.
#include <__clang_cuda_math_forward_declares.h>
#else
#define __host__
#define __device__
#define __global__
#endif
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// With `nodebug`, a report names the caller's line.
#ifdef __clang__
#define ANYWARP_DEVICE __device__ __forceinline__ __attribute__((nodebug))
#else
#define ANYWARP_DEVICE inline
#endif
#define ANYWARP_BOTH __host__ ANYWARP_DEVICE

#include "cuda_runtime_api.h"

#ifdef __CUDA__
#include "device_functions.h"
#include "texture_functions.h"
#endif
