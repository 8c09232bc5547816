// As much of HIP as the fixtures need, for a clang without ROCm.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

#define ALONG_AXES(what) (dim3{__builtin_amdgcn_##what##_x(), __builtin_amdgcn_##what##_y(), __builtin_amdgcn_##what##_z()})
#define threadIdx ALONG_AXES(workitem_id)
#define blockIdx ALONG_AXES(workgroup_id)
#define blockDim ALONG_AXES(workgroup_size)

#define BUILT_IN __device__ inline __attribute__((always_inline))

BUILT_IN void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

BUILT_IN unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

template <class T> BUILT_IN T __shfl_xor(T value, int mask) {
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute((__lane_id() ^ mask) << 2, __builtin_bit_cast(int, value)));
}

template <class T> BUILT_IN T atomicAdd(T *place, T value) {
  return __hip_atomic_fetch_add(place, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

BUILT_IN float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
BUILT_IN float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
BUILT_IN float expf(float x) { return __builtin_expf(x); }
BUILT_IN float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
BUILT_IN int __clz(unsigned x) { return __builtin_clz(x); }

// The instruction flushes denormals, and the function must not.
BUILT_IN float rsqrtf(float x) {
  bool is_tiny = x < 0x1p-126f;
  return __builtin_amdgcn_rsqf(x * (is_tiny ? 0x1p24f : 1.0f)) * (is_tiny ? 0x1p12f : 1.0f);
}

BUILT_IN float __fmul_rn(float x, float y) {
#pragma clang fp contract(off)
  return x * y;
}
