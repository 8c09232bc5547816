// Kernels for the tests of the loader, the launch and the phases.
#include "prelude.h"

typedef unsigned uint;
#define KERNEL extern "C" __global__ void
#define SETTING extern "C" __device__ __attribute__((used)) uint

__device__ uint counter = 40, zeroed[300];
__device__ uint *pointers[2] = {&counter, &zeroed[299]};

KERNEL count(uint *out, uint which) { *out = ++*pointers[which]; }
KERNEL peek(uint *out) { *out = counter; }

// The hidden arguments, the dispatch packet and shared memory that the launch adds.
KERNEL shape(uint *out, uint index) {
  extern __shared__ uint added[];
  const uint *packet = (const uint *)__builtin_amdgcn_dispatch_ptr();
  uint t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  added[t] = threadIdx.x | threadIdx.y << 8 | threadIdx.z << 16;
  __syncthreads();
  if (t != 0 || blockIdx.x != 1 || blockIdx.y != 2 || blockIdx.z != 3) return;
  out[0] = blockDim.x, out[1] = blockDim.y, out[2] = blockDim.z;
  out[3] = __builtin_amdgcn_grid_size_x(), out[4] = __builtin_amdgcn_grid_size_y(), out[5] = packet[index];
  out[6] = added[blockDim.x * blockDim.y * blockDim.z - 1];
}

struct __attribute__((packed)) Packed {
  uint4 wide;
  unsigned long long pair;
  uint word;
  unsigned short half;
  char byte;
};

// Each record starts at another misalignment, in all three spaces.
KERNEL repack(Packed *to, const Packed *from) {
  __shared__ Packed staged[40];
  Packed own[3];
  uint t = threadIdx.x;
  staged[t] = from[t];
  __syncthreads();
  own[t % 3] = staged[blockDim.x - 1 - t];
  own[(t + 1) % 3] = {};
  to[t] = own[(blockDim.x + t - 40) % 3];
}

KERNEL copy_words(uint4 *to, const uint4 *from) { to[threadIdx.x] = from[threadIdx.x]; }

KERNEL checked(uint *out, uint limit) {
  if (threadIdx.x >= limit) __builtin_trap();
  out[threadIdx.x] = 1;
}

__attribute__((amdgpu_flat_work_group_size(1, 64))) KERNEL narrow(uint *out) { out[threadIdx.x] = 1; }

KERNEL untranslatable(uint *out) { *out = __builtin_amdgcn_s_getreg(23 | 31 << 11); }

// The last workgroup to finish sums what the others wrote.
KERNEL gather(uint *out) {
  uint groups = __builtin_amdgcn_grid_size_x() / blockDim.x;
  if (threadIdx.x != 0) return;
  out[2 + blockIdx.x] = blockIdx.x + 1;
  if (__hip_atomic_fetch_add(out, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT) != groups - 1) return;
  for (uint group = 0; group < groups; group++) out[1] += out[2 + group];
}

// Each phase appends its grid and its workgroup to a log.
__device__ uint logged;
BUILT_IN void log_shape(uint *log) {
  if (threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z) return;
  uint *entry = log + 6 * (logged++ % 4);
  entry[0] = __builtin_amdgcn_grid_size_x() / blockDim.x, entry[1] = __builtin_amdgcn_grid_size_y() / blockDim.y;
  entry[2] = __builtin_amdgcn_grid_size_z() / blockDim.z, entry[3] = blockDim.x, entry[4] = blockDim.y, entry[5] = blockDim.z;
}

SETTING d4r_block_z = 2;
SETTING d4r_grid_x = 0;
SETTING d4r_post2_grid_y = 5;
SETTING d4r_post2_block_y = 3;
KERNEL phased_prep(uint *log) { log_shape(log); }
KERNEL phased(uint *log) { log_shape(log); }
KERNEL phased_post1(uint *log) { log_shape(log); }
KERNEL phased_post2(uint *log) { log_shape(log); }
KERNEL phased_post4(uint *log) { log_shape(log); }

// Too large for a driver, and with 105 workgroups for one dispatch.
KERNEL large_array(uint *out) {
  uint own[12000], thread = ((blockIdx.z * 5 + blockIdx.y) * 7 + blockIdx.x) * 64 + threadIdx.x;
#pragma nounroll
  for (uint i = 0; i < 12000; i++) own[i] = thread + i;
  out[thread] = own[thread * 61 % 12000];
}
