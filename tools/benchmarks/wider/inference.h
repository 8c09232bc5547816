// Layers of neural networks.
#include "harness.h"

template <class Combine> __device__ float across_block(float value, float nothing, Combine combine) {
  __shared__ float partial[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int mask = 16; mask > 0; mask /= 2) value = combine(value, SHUFFLE_XOR(value, mask));
  __syncthreads();
  if (lane == 0) partial[warp] = value;
  __syncthreads();
  value = lane < blockDim.x / 32 ? partial[lane] : nothing;
  for (int mask = 16; mask > 0; mask /= 2) value = combine(value, SHUFFLE_XOR(value, mask));
  return value;
}

__device__ float block_sum(float value) {
  return across_block(value, 0, [](float x, float y) { return x + y; });
}

__global__ void layer_norm(const float *in, const float *gain, const float *bias, float *out, int columns) {
  in += (size_t)blockIdx.x * columns, out += (size_t)blockIdx.x * columns;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += in[i];
  float mean = block_sum(sum) / columns;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) squares += (in[i] - mean) * (in[i] - mean);
  float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) out[i] = (in[i] - mean) * scale * gain[i] + bias[i];
}

CASE(layer_norm) {
  int rows = run.size(16384), columns = 2048;
  float *in = run.numbers(rows * columns), *gain = run.numbers(columns), *bias = run.numbers(columns);
  float *out = run.empty<float>(rows * columns);
  run.time([&] { layer_norm<<<rows, 256>>>(in, gain, bias, out, columns); });
  run.check(out, rows * columns, 1e-5);
}

__global__ void row_softmax(const float *in, float *out, int columns) {
  extern __shared__ float row[];
  in += (size_t)blockIdx.x * columns, out += (size_t)blockIdx.x * columns;
  float top = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) top = fmaxf(top, row[i] = in[i]);
  top = across_block(top, -INFINITY, [](float x, float y) { return fmaxf(x, y); });
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += row[i] = expf(row[i] - top);
  sum = block_sum(sum);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) out[i] = row[i] / sum;
}

CASE(row_softmax) {
  int rows = run.size(32768), columns = 1024;
  float *in = run.numbers(rows * columns, -8, 8), *out = run.empty<float>(rows * columns);
  run.time([&] { row_softmax<<<rows, 256, columns * sizeof(float)>>>(in, out, columns); });
  run.check(out, rows * columns, 1e-5);
}

__device__ float gelu(float x) { return 0.5f * x * (1 + tanhf(0.7978845608f * (x + 0.044715f * x * x * x))); }

__global__ void half_gelu(const __half2 *in, const __half2 *bias, __half2 *out, int count, int columns) {
  int i = THREAD;
  if (i >= count) return;
  float2 pair = __half22float2(__hadd2(in[i], bias[i % columns]));
  out[i] = __floats2half2_rn(gelu(pair.x), gelu(pair.y));
}

CASE(half_gelu) {
  int count = run.size(1 << 25), columns = 1536;
  __half2 *in = run.halves(count), *bias = run.halves(columns), *out = run.empty<__half2>(count);
  run.time([&] { half_gelu<<<blocks(count), 256>>>(in, bias, out, count, columns); });
  run.check((uint16_t *)out, 2 * count, 1e-3);
}

__global__ void half_gemm(const __half2 *a, const __half2 *b, __half2 *out, int pairs, int depth) {
  __shared__ __half2 left[64][16], right[32][32];
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  __half2 sums[4][2];
  for (int i = 0; i < 8; i++) sums[i / 2][i % 2] = __float2half2_rn(0);
  for (int start = 0; start < depth; start += 32) {
    for (int i = 0; i < 4; i++) {
      left[16 * i + y][x] = a[(blockIdx.y * 64 + 16 * i + y) * (depth / 2) + start / 2 + x];
      right[8 * i + threadIdx.x / 32][threadIdx.x % 32] = b[(start + 8 * i + threadIdx.x / 32) * pairs + blockIdx.x * 32 + threadIdx.x % 32];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 2; j++) {
          sums[i][j] = __hfma2(__low2half2(left[4 * y + i][k]), right[2 * k][2 * x + j], sums[i][j]);
          sums[i][j] = __hfma2(__high2half2(left[4 * y + i][k]), right[2 * k + 1][2 * x + j], sums[i][j]);
        }
    __syncthreads();
  }
  for (int i = 0; i < 8; i++) out[(blockIdx.y * 64 + 4 * y + i / 2) * pairs + blockIdx.x * 32 + 2 * x + i % 2] = sums[i / 2][i % 2];
}

CASE(half_gemm) {
  int tiles = run.size(128), pairs = 1024, depth = 512;
  __half2 *a = run.halves(64 * tiles * depth / 2), *b = run.halves(depth * pairs), *out = run.empty<__half2>(64 * tiles * pairs);
  run.time([&] { half_gemm<<<dim3(pairs / 32, tiles), 256>>>(a, b, out, pairs, depth); });
  run.check((uint16_t *)out, 128 * tiles * pairs);
}

__global__ void rotary(const float2 *in, float2 *out, int count, int pairs, int heads, float base) {
  int i = THREAD;
  if (i >= count) return;
  int position = i / (pairs * heads);
  float angle = position * powf(base, -float(i % pairs) / pairs);
  float cosine = cosf(angle), sine = sinf(angle);
  out[i] = make_float2(in[i].x * cosine - in[i].y * sine, in[i].x * sine + in[i].y * cosine);
}

CASE(rotary) {
  int count = run.size(1 << 24);
  float *in = run.numbers(2 * count), *out = run.empty<float>(2 * count);
  run.time([&] { rotary<<<blocks(count), 256>>>((float2 *)in, (float2 *)out, count, 64, 32, 10000); });
  run.check(out, 2 * count, 1e-3);
}

// Weights of four bits with a scale for each 32, times eight vectors of bytes.
__global__ void quantised_product(const uint4 *weights, const float *scales, const int4 *vectors, float *out, int groups) {
  int row = THREAD / 32, lane = threadIdx.x % 32;
  float sums[8] = {};
  for (int group = lane; group < groups; group += 32) {
    uint4 w = weights[row * groups + group];
    float scale = scales[row * groups + group];
    for (int column = 0; column < 8; column++) {
      int4 low = vectors[2 * column * groups + group], high = vectors[(2 * column + 1) * groups + group];
      int dot = 0;
      auto add = [&](uint32_t nibbles, int first, int second) {
        dot = DOT4(int(nibbles & 0x0f0f0f0f), first, dot);
        dot = DOT4(int(nibbles >> 4 & 0x0f0f0f0f), second, dot);
      };
      add(w.x, low.x, high.x), add(w.y, low.y, high.y), add(w.z, low.z, high.z), add(w.w, low.w, high.w);
      sums[column] += scale * dot;
    }
  }
  for (int column = 0; column < 8; column++) {
    for (int distance = 16; distance > 0; distance /= 2) sums[column] += SHUFFLE_DOWN(sums[column], distance);
    if (lane == 0) out[row * 8 + column] = sums[column];
  }
}

CASE(quantised_product) {
  int rows = 4 * run.size(8192), groups = 256;
  uint32_t *weights = run.words(4 * rows * groups), *vectors = run.words(64 * groups);
  float *scales = run.numbers(rows * groups), *out = run.empty<float>(8 * rows);
  run.time([&] { quantised_product<<<rows / 4, 128>>>((uint4 *)weights, scales, (int4 *)vectors, out, groups); });
  run.check(out, 8 * rows, 1e-5);
}

// Each thread has a query, and keeps a running softmax over tiles of keys.
__global__ __launch_bounds__(128) void attention(const float *queries, const float *keys, const float *values, float *out, int length) {
  constexpr int WIDTH = 32;
  __shared__ float key[32][WIDTH], value[32][WIDTH];
  float query[WIDTH], sums[WIDTH] = {}, top = -INFINITY, total = 0;
  for (int d = 0; d < WIDTH; d++) query[d] = queries[THREAD * WIDTH + d];
  for (int start = 0; start < length; start += 32) {
    for (int i = threadIdx.x; i < 32 * WIDTH; i += blockDim.x) {
      key[i / WIDTH][i % WIDTH] = keys[start * WIDTH + i];
      value[i / WIDTH][i % WIDTH] = values[start * WIDTH + i];
    }
    __syncthreads();
    for (int k = 0; k < 32; k++) {
      float score = 0;
      for (int d = 0; d < WIDTH; d++) score += query[d] * key[k][d];
      float higher = fmaxf(top, score), decay = __expf(top - higher), weight = __expf(score - higher);
      for (int d = 0; d < WIDTH; d++) sums[d] = sums[d] * decay + weight * value[k][d];
      top = higher, total = total * decay + weight;
    }
    __syncthreads();
  }
  for (int d = 0; d < WIDTH; d++) out[THREAD * WIDTH + d] = sums[d] / total;
}

CASE(attention) {
  int count = 128 * run.size(1024), length = 512;
  float *queries = run.numbers(32 * count), *keys = run.numbers(32 * length), *values = run.numbers(32 * length);
  float *out = run.empty<float>(32 * count);
  run.time([&] { attention<<<count / 128, 128>>>(queries, keys, values, out, length); });
  run.check(out, 32 * count, 1e-4);
}

__global__ void convolution(const float *in, const float *filters, float *out, int count, int channels, int side, int window) {
  int i = THREAD;
  if (i >= count) return;
  int x = i % side, y = i / side % side, filter = i / (side * side) % channels, image = i / (side * side * channels);
  float sum = 0;
  for (int channel = 0; channel < channels; channel++)
    for (int dy = 0; dy < window; dy++)
      for (int dx = 0; dx < window; dx++) {
        int row = y + dy - window / 2, column = x + dx - window / 2;
        if (row < 0 || row >= side || column < 0 || column >= side) continue;
        sum += in[((image * channels + channel) * side + row) * side + column] *
               filters[((filter * channels + channel) * window + dy) * window + dx];
      }
  out[i] = fmaxf(sum, 0);
}

CASE(convolution) {
  int channels = 12, side = 56, count = run.size(128) * channels * side * side;
  float *in = run.numbers(count), *filters = run.numbers(channels * channels * 9), *out = run.empty<float>(count);
  run.time([&] { convolution<<<blocks(count), 256>>>(in, filters, out, count, channels, side, 3); });
  run.check(out, count, 1e-5);
}

struct Permutation {
  int64_t sizes[4], strides[4];
};

__global__ void permute(const float *in, float *out, int64_t count, Permutation shape) {
  int64_t i = THREAD, rest = i, from = 0;
  if (i >= count) return;
  for (int axis = 0; axis < 4; axis++) {
    from += rest % shape.sizes[axis] * shape.strides[axis];
    rest /= shape.sizes[axis];
  }
  out[i] = in[from];
}

CASE(permute) {
  int64_t batch = run.size(128), count = 96 * 12 * 197 * batch;
  Permutation shape = {{96, 197, 12, batch}, {1, 96 * 12, 96, 96 * 12 * 197}};
  float *in = run.numbers(count), *out = run.empty<float>(count);
  run.time([&] { permute<<<blocks(count), 256>>>(in, out, count, shape); });
  run.check(out, count);
}

__global__ void embedding_gradient(const uint32_t *tokens, const float *gradients, float *table, int count, int width, int rows) {
  int i = THREAD;
  if (i < count) atomicAdd(&table[tokens[i / width] % rows * width + i % width], gradients[i]);
}

CASE(embedding_gradient) {
  int width = 384, rows = 5000, tokens = run.size(65536), count = tokens * width;
  uint32_t *ids = run.words(tokens);
  float *gradients = run.numbers(count), *table = run.empty<float>(rows * width);
  run.time([&] {
    run.clear(table, rows * width);
    embedding_gradient<<<blocks(count), 256>>>(ids, gradients, table, count, width, rows);
  });
  run.check(table, rows * width, 1e-5);
}
