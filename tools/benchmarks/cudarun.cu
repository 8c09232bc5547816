// Times a kernel of tests/corpus/hip natively. capture.h has its command line.
//
//     nvcc -O3 -arch=native tools/benchmarks/cudarun.cu -o cudarun
#include "../../tests/corpus/hip/kernels.hip"
#include "capture.h"

#include <map>

static void check(cudaError_t status) { check(status == cudaSuccess, cudaGetErrorString(status)); }

int main(int length, char **arguments) {
#define NAMED(kernel) {#kernel, (void *)kernel}
  std::map<std::string, void *> kernels = {NAMED(bitonic), NAMED(blur),  NAMED(hgemm), NAMED(histogram), NAMED(mandelbrot), NAMED(nbody),
                                           NAMED(reduce),  NAMED(saxpy), NAMED(scan),  NAMED(sgemm),     NAMED(softmax),    NAMED(transpose)};
  Capture capture(length, arguments);
  check(kernels.count(capture.kernel), "there is no kernel " + capture.kernel);
  void *buffers[3];
  for (int index = 0; index < 3; index++) {
    const std::string &bytes = capture.buffers[index];
    check(cudaMalloc(&buffers[index], bytes.size()));
    check(cudaMemcpy(buffers[index], bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  }
  void *parameters[] = {&buffers[0], &buffers[1], &buffers[2], capture.count.data()};
  dim3 grid(capture.grid[0], capture.grid[1], capture.grid[2]), block(capture.block[0], capture.block[1], capture.block[2]);
  auto launch = [&] { check(cudaLaunchKernel(kernels[capture.kernel], grid, block, parameters)); };

  launch();
  check(cudaMemcpy(capture.buffers[2].data(), buffers[2], capture.buffers[2].size(), cudaMemcpyDeviceToHost));
  capture.write_result();

  // All launches are queued before any is waited for, so that the host's time is not counted.
  std::vector<cudaEvent_t> marks(capture.repeats + 1);
  for (cudaEvent_t &mark : marks) check(cudaEventCreate(&mark));
  for (cudaEvent_t mark : marks) launch(), check(cudaEventRecord(mark));
  check(cudaDeviceSynchronize());
  std::vector<float> times(capture.repeats);
  for (size_t index = 0; index < times.size(); index++) check(cudaEventElapsedTime(&times[index], marks[index], marks[index + 1]));
  print_median(times);
}
