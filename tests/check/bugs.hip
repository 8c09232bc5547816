#include "prelude.h"

#define KERNEL(name) extern "C" __global__ void name(int *data)
#define GLOBAL
#define SHARED __shared__
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define BARRIER __syncthreads()
#define FENCE __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#define ATOMIC_ADD atomicAdd
#define RELEASE(place, value) __hip_atomic_store(place, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT)
#define ACQUIRE(place) __hip_atomic_load(place, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)
#define PEEK(place) __hip_atomic_load(place, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

#include "bugs.h"

// An atomic store would be the same instruction.
KERNEL(store_race) { if (THREAD == 0) data[GROUP] = PEEK(data) + 1; }
