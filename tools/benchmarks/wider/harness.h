// What the kernels of the wider benchmark share: portable names, random inputs, timing and the check of results.
#pragma once
#ifdef __HIP__
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#define API(name) hip##name
#define SHUFFLE_XOR __shfl_xor
#define SHUFFLE_DOWN __shfl_down
#define SHUFFLE __shfl
#define BALLOT(vote) (unsigned)__ballot(vote)
#define DOT4(x, y, sum) __builtin_amdgcn_sudot4(true, x, true, y, sum, false)
#else
#include <cuda_fp16.h>
#define API(name) cuda##name
#define SHUFFLE_XOR(value, mask) __shfl_xor_sync(~0u, value, mask)
#define SHUFFLE_DOWN(value, distance) __shfl_down_sync(~0u, value, distance)
#define SHUFFLE(value, lane) __shfl_sync(~0u, value, lane)
#define BALLOT(vote) __ballot_sync(~0u, vote)
#define DOT4 __dp4a
#endif
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <vector>

#define OK(call) \
  if (auto status = API(call)) fprintf(stderr, "%s: %s\n", #call, API(GetErrorString)(status)), exit(1)
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

inline int blocks(long threads, int size = 256) { return (threads + size - 1) / size; }

// One kernel's run. It owns the memory, which the kernel's output must not depend on the earlier contents of.
class Run {
 public:
  std::string name, results, reference;
  // How many times smaller the problem is, as a power of two.
  int shrink = 0;
  bool is_managed = false;
  double milliseconds = 0;
  bool is_right = true;

  ~Run() {
    for (void *memory : owned) OK(Free(memory));
  }

  int size(int full) const { return std::max(full >> shrink, 1); }

  uint32_t random() {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
  }

  double between(double least, double most) { return least + (most - least) * (random() / 4294967296.0); }

  template <class T> T *empty(size_t count) {
    void **memory = &owned.emplace_back();
    if (is_managed) {
      OK(MallocManaged(memory, count * sizeof(T)));
    } else {
      OK(Malloc(memory, count * sizeof(T)));
    }
    OK(Memset(owned.back(), 0xff, count * sizeof(T)));
    return (T *)owned.back();
  }

  template <class T> T *copy(const std::vector<T> &items) {
    T *memory = empty<T>(items.size());
    OK(Memcpy(memory, items.data(), items.size() * sizeof(T), API(MemcpyHostToDevice)));
    return memory;
  }

  template <class T, class Make> T *made(size_t count, Make make) {
    std::vector<T> items(count);
    for (T &item : items) item = make();
    return copy(items);
  }

  template <class T = float> T *numbers(size_t count, double least = -1, double most = 1) {
    return made<T>(count, [&] { return between(least, most); });
  }

  uint32_t *words(size_t count) {
    return made<uint32_t>(count, [&] { return random(); });
  }

  // Pairs of halves of either sign, from 1/16 to 2.
  __half2 *halves(size_t pairs) {
    auto half = [&] { return (random() & 0x83ff) | (11 + random() % 5) << 10; };
    return (__half2 *)made<uint32_t>(pairs, [&] {
      uint32_t low = half();
      return low | half() << 16;
    });
  }

  template <class T> void clear(T *memory, size_t count, int byte = 0) { OK(MemsetAsync(memory, byte, count * sizeof(T))); }

  // The median of 5 rounds of about 10 ms, until the device is idle. Two rounds before them compile the kernel.
  void time(const std::function<void()> &launch) {
    auto round = [&](int launches) {
      auto start = std::chrono::steady_clock::now();
      for (int count = 0; count < launches; count++) launch();
      OK(GetLastError());
      OK(DeviceSynchronize());
      return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / launches;
    };
    round(1);
    int launches = std::clamp(10 / round(1), 1.0, 100.0);
    std::vector<double> times(5);
    for (double &time : times) time = round(launches);
    std::sort(times.begin(), times.end());
    milliseconds = times[2];
  }

  // Keeps a sample of the output. Its distance from the reference's, over that one's length, may be `tolerance`.
  template <class T> void check(const T *output, size_t count, double tolerance = 0) {
    std::vector<T> items(count);
    OK(Memcpy(items.data(), output, count * sizeof(T), API(MemcpyDeviceToHost)));
    std::vector<double> found;
    for (size_t index = 0; index < count; index += count / 100000 | 1) found.push_back(as_number(items[index]));
    size_t bytes = found.size() * sizeof(double);
    if (!results.empty()) std::ofstream(results + "/" + name, std::ios::binary).write((char *)found.data(), bytes);
    if (reference.empty()) return;

    std::vector<double> expected(found.size());
    bool is_read = bool(std::ifstream(reference + "/" + name, std::ios::binary).read((char *)expected.data(), bytes));
    double distance = 0, length = 0;
    for (size_t index = 0; index < found.size(); index++) {
      distance += std::pow(found[index] - expected[index], 2);
      length += std::pow(expected[index], 2);
    }
    double error = std::sqrt(distance / length);
    is_right = is_read && error <= tolerance;
    if (!is_right) fprintf(stderr, "%s differs from its reference by %g, and may by %g\n", name.c_str(), error, tolerance);
  }

 private:
  std::vector<void *> owned;
  uint64_t state = 1;

  template <class T> static double as_number(T item) { return item; }

  // The bits of a half.
  static double as_number(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31 ? NAN : exponent ? std::ldexp(1024 + fraction, exponent - 25) : std::ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
  }
};

inline std::map<std::string, void (*)(Run &)> cases;

#define CASE(name)                                                \
  void run_##name(Run &run);                                      \
  static const bool has_##name = (cases[#name] = run_##name, true); \
  void run_##name(Run &run)
