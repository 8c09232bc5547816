// Times the runtime's common calls. hipcc and nvcc both build it; docs/performance.md has the commands.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define OK(call) \
  if (auto status = API(call)) fprintf(stderr, "%s: %s\n", #call, API(GetErrorString)(status)), exit(1)

__global__ void increment(int *number) { ++*number; }

// Prints the microseconds for each turn: the median of 7 rounds after a first one, until the device is idle.
template <class Work> void time(const char *name, int turns, Work work) {
  std::vector<double> times;
  for (int round = 0; round <= 7; round++) {
    auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < turns; turn++) work();
    OK(DeviceSynchronize());
    if (round > 0) times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  printf("%-32s %10.1f\n", name, times[times.size() / 2] / turns), fflush(stdout);
}

int main() {
  const size_t large = 256 << 20;
  std::vector<char> pageable(large, 1);
  int *number, *other, found, launches = 0;
  void *from, *to;
  API(Stream_t) stream;
  OK(StreamCreate(&stream));
  OK(Malloc(&number, 4));
  OK(Malloc(&other, 4));
  OK(Malloc(&from, large));
  OK(Malloc(&to, large));
  OK(Memset(number, 0, 4));

  time("launch and read back", 200, [&] {
    increment<<<1, 1>>>(number), launches++;
    OK(Memcpy(&found, number, 4, API(MemcpyDeviceToHost)));
  });
  time("small copies between launches", 500, [&] {
    increment<<<1, 1, 0, stream>>>(number), launches++;
    OK(MemcpyAsync(other, number, 4, API(MemcpyDeviceToDevice), stream));
  });
  time("fill", 10, [&] { OK(MemsetAsync(from, 7, large, stream)); });
  time("device copy", 10, [&] { OK(MemcpyAsync(to, from, large, API(MemcpyDeviceToDevice), stream)); });
  time("pageable download", 1, [&] { OK(Memcpy(pageable.data(), to, large, API(MemcpyDeviceToHost))); });
  time("allocate and free 1 MiB", 100, [&] {
    void *brief;
    OK(Malloc(&brief, 1 << 20));
    OK(Free(brief));
  });

  API(Graph_t) graph;
  API(GraphExec_t) executable;
  OK(StreamBeginCapture(stream, API(StreamCaptureModeGlobal)));
  for (int node = 0; node < 100; node++) increment<<<1, 1, 0, stream>>>(number);
  OK(StreamEndCapture(stream, &graph));
  OK(GraphInstantiateWithFlags(&executable, graph, 0));
  time("graph of 100 kernels", 20, [&] {
    OK(GraphLaunch(executable, stream));
    launches += 100;
  });

  OK(Memcpy(&found, number, 4, API(MemcpyDeviceToHost)));
  if (found != launches || std::count(pageable.begin(), pageable.end(), 7) != large) return fprintf(stderr, "wrong result\n"), 1;
}
