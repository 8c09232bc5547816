// The twelve timed kernels of ../sm86, for HIP and for CUDA. Each takes that case's buffers and gives its result.
#ifdef __CUDACC__
#include <mma.h>
#define __shfl_xor(value, mask) __shfl_xor_sync(~0u, value, mask)
#endif

typedef unsigned uint;
#define KERNEL(name, threads, In, Out) \
  extern "C" __global__ __launch_bounds__(threads) void name(const In *a, const In *b, Out *o, uint n)

KERNEL(bitonic, 256, uint, uint) {
  __shared__ uint s[512];
  uint t = threadIdx.x, base = blockIdx.x * 512;
  s[t] = a[base + t], s[t + 256] = a[base + t + 256];
  for (uint size = 2; size <= 512; size <<= 1)
    for (uint d = size >> 1; d > 0; d >>= 1) {
      __syncthreads();
      uint at = 2 * t - (t & (d - 1)), x = s[at], y = s[at + d];
      if ((x > y) == ((at & size) == 0)) s[at] = y, s[at + d] = x;
    }
  __syncthreads();
  o[base + t] = s[t], o[base + t + 256] = s[t + 256];
}

__device__ inline int clamped(int x, int last) { return x < 0 ? 0 : x > last ? last : x; }
__device__ inline int weight(int distance) { return 3 - (distance < 0 ? -distance : distance); }

KERNEL(blur, 256, float, float) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, size = n;
  if (x >= size || y >= size) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) sum += a[clamped(y + dy, size - 1) * size + clamped(x + dx, size - 1)] * float(weight(dx) * weight(dy));
  o[y * size + x] = sum / 81.0f;
}

// Only the matrix instructions differ between the two vendors. A tile's rows are 40 halves apart.
#ifdef __CUDACC__
using namespace nvcuda::wmma;
typedef fragment<accumulator, 16, 16, 16, float> Sums;

__device__ inline void multiply(Sums &sums, const half *left, const half *right) {
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, row_major> y;
  load_matrix_sync(x, left, 40), load_matrix_sync(y, right, 40);
  mma_sync(sums, x, y, sums);
}

__device__ inline void store(float *corner, const Sums &sums, uint pitch) { store_matrix_sync(corner, sums, pitch, mem_row_major); }
#else
typedef _Float16 half;
typedef half Factors __attribute__((ext_vector_type(16)));
typedef float Sums __attribute__((ext_vector_type(8)));

__device__ inline void multiply(Sums &sums, const half *left, const half *right) {
  Factors x, y;
  for (uint k = 0; k < 16; k++) x[k] = left[threadIdx.x % 16 * 40 + k], y[k] = right[k * 40 + threadIdx.x % 16];
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, y, sums);
}

__device__ inline void store(float *corner, const Sums &sums, uint pitch) {
  for (uint k = 0; k < 8; k++) corner[(2 * k + threadIdx.x / 16) * pitch + threadIdx.x % 16] = sums[k];
}
#endif

KERNEL(hgemm, 32, uint4, float) {
  __shared__ __attribute__((aligned(32))) uint4 left[160], right[160];
  uint lane = threadIdx.x, row = blockIdx.y * 32, col = blockIdx.x * 32;
  Sums sums[4] = {};
  for (uint k0 = 0; k0 < n; k0 += 32) {
    for (uint j = 0; j < 4; j++) {
      uint r = j * 8 + (lane >> 2), c = lane & 3;
      left[r * 5 + c] = a[((row + r) * n + k0) / 8 + c], right[r * 5 + c] = b[((k0 + r) * n + col) / 8 + c];
    }
    __syncthreads();
    for (uint k = 0; k < 2; k++)
      for (uint j = 0; j < 4; j++)
        multiply(sums[j], (half *)(left + (j >> 1) * 80 + k * 2), (half *)(right + k * 80 + (j & 1) * 2));
    __syncthreads();
  }
  for (uint j = 0; j < 4; j++) store(o + (row + (j >> 1) * 16) * n + col + (j & 1) * 16, sums[j], n);
}

KERNEL(histogram, 256, uint, uint) {
  __shared__ uint s[256];
  uint t = threadIdx.x;
  s[t] = 0;
  __syncthreads();
  for (uint k = 0; k < 64; k++) {
    uint i = (blockIdx.x * 64 + k) * 256 + t;
    if (i < n) atomicAdd(&s[a[i] >> 24], 1u);
  }
  __syncthreads();
  atomicAdd(&o[t], s[t]);
}

KERNEL(mandelbrot, 256, uint, uint) {
  uint px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y, k = 0;
  float step = __uint_as_float((97 + __clz(n)) << 23), cx = px * step - 1.5f, cy = py * step - 1.0f, x = 0, y = 0;
  for (; k < 256; k++) {
    float xx = __fmul_rn(x, x), yy = __fmul_rn(y, y);
    if (xx + yy > 4.0f) break;
    y = __fmul_rn(2 * x, y) + cy, x = xx - yy + cx;
  }
  o[py * n + px] = k;
}

KERNEL(nbody, 128, float4, float4) {
  __shared__ float4 s[128];
  uint t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  float4 me = a[i], pull = {};
  for (uint base = 0; base < n; base += 128) {
    s[t] = a[base + t];
    __syncthreads();
    for (uint j = 0; j < 128; j++) {
      float x = s[j].x - me.x, y = s[j].y - me.y, z = s[j].z - me.z;
      float r = rsqrtf(x * x + y * y + z * z + 0.5f), force = s[j].w * r * r * r;
      pull.x += x * force, pull.y += y * force, pull.z += z * force;
    }
    __syncthreads();
  }
  o[i] = pull;
}

KERNEL(reduce, 256, uint, uint) {
  __shared__ uint s[8];
  uint sum = 0, t = threadIdx.x;
  for (uint k = 0; k < 16; k++) {
    uint i = (blockIdx.x * 16 + k) * 256 + t;
    if (i < n) sum += a[i];
  }
  for (uint d = 16; d > 0; d >>= 1) sum += __shfl_xor(sum, d);
  if (t % 32 == 0) s[t / 32] = sum;
  __syncthreads();
  if (t == 0) {
    for (uint w = 1; w < 8; w++) sum += s[w];
    atomicAdd(o, sum);
  }
}

KERNEL(saxpy, 256, float4, float4) {
  uint i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i * 4 >= n) return;
  float4 x = a[i], y = b[i];
  o[i] = {fmaf(2.5f, x.x, y.x), fmaf(2.5f, x.y, y.y), fmaf(2.5f, x.z, y.z), fmaf(2.5f, x.w, y.w)};
}

KERNEL(scan, 256, uint, uint) {
  __shared__ uint s[256];
  uint t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  s[t] = a[i];
  for (uint d = 1; d < 256; d <<= 1) {
    __syncthreads();
    uint add = t >= d ? s[t - d] : 0;
    __syncthreads();
    s[t] += add;
  }
  o[i] = s[t];
}

KERNEL(sgemm, 256, float, float) {
  __shared__ __attribute__((aligned(16))) float left[16][17][4], right[16][16][4];
  uint t = threadIdx.x, tx = t & 15, ty = t >> 4, row = blockIdx.y * 64, col = blockIdx.x * 64;
  float sum[4][4] = {};
  for (uint k0 = 0; k0 < n; k0 += 16) {
    for (uint j = 0; j < 4; j++) {
      left[tx][ty][j] = a[(row + ty * 4 + j) * n + k0 + tx];
      right[ty][tx][j] = b[(k0 + ty) * n + col + tx * 4 + j];
    }
    __syncthreads();
    for (uint k = 0; k < 16; k++)
      for (uint j = 0; j < 4; j++)
        for (uint l = 0; l < 4; l++) sum[j][l] = fmaf(left[k][ty][j], right[k][tx][l], sum[j][l]);
    __syncthreads();
  }
  for (uint j = 0; j < 4; j++)
    for (uint k = 0; k < 4; k++) o[(row + ty * 4 + j) * n + col + tx * 4 + k] = sum[j][k];
}

KERNEL(softmax, 128, float, float) {
  uint lane = threadIdx.x % 32, row = (blockIdx.x * 4 + threadIdx.x / 32) * n;
  float top = -1e30f, sum = 0;
  for (uint j = lane; j < n; j += 32) top = fmaxf(top, a[row + j]);
  for (uint d = 16; d > 0; d >>= 1) top = fmaxf(top, __shfl_xor(top, d));
  for (uint j = lane; j < n; j += 32) sum += expf(a[row + j] - top);
  for (uint d = 16; d > 0; d >>= 1) sum += __shfl_xor(sum, d);
  for (uint j = lane; j < n; j += 32) o[row + j] = expf(a[row + j] - top) / sum * 100.0f;
}

KERNEL(transpose, 256, uint, uint) {
  __shared__ uint s[32][33];
  uint x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (uint k = 0; k < 32; k += 8) s[y + k][x] = a[(top + y + k) * n + left + x];
  __syncthreads();
  for (uint k = 0; k < 32; k += 8) o[(left + y + k) * n + top + x] = s[x][y + k];
}
