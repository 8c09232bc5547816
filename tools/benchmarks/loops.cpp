// Three of the timed kernels as plain loops, for a compiler to vectorise: the limit beside which `tools/bench pocl` puts the
// CPU engine. It takes the arguments of clrun, and runs a thread on each core.
//
// Each function is one workgroup of tests/corpus/opencl/kernels.cl, with the loop over its threads innermost.
#include <sched.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <map>
#include <thread>

#include "capture.h"

struct Arguments {
  const float *a, *b;
  void *out;
  unsigned n;
};

static void sgemm(const Arguments &arguments, unsigned group_x, unsigned group_y) {
  // The threads whose sums are in registers together: two vectors of each of four rows.
#ifdef __AVX512F__
  constexpr int COLUMNS = 32;
#else
  constexpr int COLUMNS = 16;
#endif
  const size_t n = arguments.n, row = group_y * 64, column = group_x * 64;
  alignas(64) float left[16][64], right[16][64], sums[64][64] = {};
  for (size_t k0 = 0; k0 < n; k0 += 16) {
    for (int i = 0; i < 64; i++)
      for (int k = 0; k < 16; k++) left[k][i] = arguments.a[(row + i) * n + k0 + k];
    for (int k = 0; k < 16; k++) memcpy(right[k], arguments.b + (k0 + k) * n + column, sizeof right[k]);
    for (int y = 0; y < 64; y += 4)
      for (int x = 0; x < 64; x += COLUMNS) {
        float sum[4][COLUMNS];
        for (int j = 0; j < 4; j++) memcpy(sum[j], &sums[y + j][x], sizeof sum[j]);
        for (int k = 0; k < 16; k++)
#pragma clang loop unroll(full)
          for (int j = 0; j < 4; j++)
#pragma clang loop unroll(full)
            for (int l = 0; l < COLUMNS; l++) sum[j][l] = fmaf(left[k][y + j], right[k][x + l], sum[j][l]);
        for (int j = 0; j < 4; j++) memcpy(&sums[y + j][x], sum[j], sizeof sum[j]);
      }
  }
  for (int i = 0; i < 64; i++) memcpy((float *)arguments.out + (row + i) * n + column, sums[i], sizeof sums[i]);
}

static void nbody(const Arguments &arguments, unsigned group, unsigned) {
  alignas(64) float me[3][128], pull[3][128] = {};
  for (int t = 0; t < 128; t++)
    for (int axis = 0; axis < 3; axis++) me[axis][t] = arguments.a[4 * (group * 128 + t) + axis];
  for (const float *other = arguments.a; other < arguments.a + 4 * arguments.n; other += 4)
    for (int t = 0; t < 128; t++) {
      float x = other[0] - me[0][t], y = other[1] - me[1][t], z = other[2] - me[2][t];
      float r = 1 / sqrtf(x * x + y * y + z * z + 0.5f), force = other[3] * r * r * r;
      pull[0][t] += x * force, pull[1][t] += y * force, pull[2][t] += z * force;
    }
  for (int t = 0; t < 128; t++)
    for (int axis = 0; axis < 4; axis++) ((float *)arguments.out)[4 * (group * 128 + t) + axis] = axis < 3 ? pull[axis][t] : 0;
}

// No compiler vectorises a loop that each pixel leaves by itself, so two rows of pixels go on while any is inside.
static void mandelbrot(const Arguments &arguments, unsigned group_x, unsigned group_y) {
#pragma clang fp contract(off)
  constexpr int PIXELS = 32;
  const unsigned n = arguments.n;
  const float step = std::ldexp(1.0f, __builtin_clz(n) - 30);
  for (unsigned top = group_y * 16; top < group_y * 16 + 16; top += PIXELS / 16) {
    alignas(64) float cx[PIXELS], cy[PIXELS], x[PIXELS] = {}, y[PIXELS] = {};
    alignas(64) int inside[PIXELS], counts[PIXELS] = {};
    for (int t = 0; t < PIXELS; t++)
      cx[t] = (group_x * 16 + t % 16) * step - 1.5f, cy[t] = (top + t / 16) * step - 1.0f, inside[t] = -1;
    for (int k = 0, any = 1; k < 256 && any; k++) {
      any = 0;
#pragma clang loop unroll(disable) vectorize(enable) interleave(enable)
      for (int t = 0; t < PIXELS; t++) {
        float xx = x[t] * x[t], yy = y[t] * y[t];
        inside[t] &= -!(xx + yy > 4.0f), counts[t] -= inside[t], any |= inside[t];
        y[t] = 2 * x[t] * y[t] + cy[t], x[t] = xx - yy + cx[t];
      }
    }
    for (int t = 0; t < PIXELS; t++) ((int *)arguments.out)[(top + t / 16) * n + group_x * 16 + t % 16] = counts[t];
  }
}

int main(int length, char **words) {
  Capture capture(length, words);
  std::map<std::string, decltype(&sgemm)> kernels = {{"sgemm", sgemm}, {"nbody", nbody}, {"mandelbrot", mandelbrot}};
  check(kernels.count(capture.kernel), "there are no loops for " + capture.kernel);
  Arguments arguments = {(float *)capture.buffers[0].data(), (float *)capture.buffers[1].data(), capture.buffers[2].data()};
  memcpy(&arguments.n, capture.count.data(), sizeof arguments.n);
  cpu_set_t cores;
  check(sched_getaffinity(0, sizeof cores, &cores) == 0, "the number of cores is unknown");

  auto launch = [&, kernel = kernels[capture.kernel]] {
    auto start = std::chrono::steady_clock::now();
    std::atomic<unsigned> next = 0;
    std::vector<std::thread> threads(CPU_COUNT(&cores));
    for (auto &thread : threads)
      thread = std::thread([&] {
        // Neighbouring workgroups write to the same lines of the cache.
        constexpr unsigned SHARE = 16;
        const unsigned columns = capture.grid[0], groups = columns * capture.grid[1];
        for (unsigned first; (first = next.fetch_add(SHARE)) < groups;)
          for (unsigned group = first; group < std::min(groups, first + SHARE); group++)
            kernel(arguments, group % columns, group / columns);
      });
    for (auto &thread : threads) thread.join();
    return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
  };
  launch();
  capture.write_result();
  std::vector<float> times(capture.repeats);
  std::generate(times.begin(), times.end(), launch);
  print_median(times);
}
