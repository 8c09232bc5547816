// Times a kernel of tests/corpus/hip natively, on a capture of three buffers and a count.
//
//     nvcc -O3 -arch=native tools/cudarun.cu -o cudarun
//     cudarun KERNEL CAPTURE_DIR OUT_DIR REPEATS
//
// It writes OUT_DIR/alloc-2.bin after the first launch, and prints the median milliseconds of the others.
#include "../tests/corpus/hip/kernels.hip"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

static void check(bool is_fine, const std::string &problem) {
  if (!is_fine) std::cerr << "cudarun: " << problem << "\n", exit(1);
}

static void check(cudaError_t status) { check(status == cudaSuccess, cudaGetErrorString(status)); }

static std::string contents(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  check(bool(file), "cannot read " + path);
  std::ostringstream all;
  all << file.rdbuf();
  return all.str();
}

int main(int count, char **arguments) {
#define NAMED(kernel) {#kernel, (void *)kernel}
  std::map<std::string, void *> kernels = {NAMED(bitonic), NAMED(blur),  NAMED(hgemm), NAMED(histogram), NAMED(mandelbrot), NAMED(nbody),
                                           NAMED(reduce),  NAMED(saxpy), NAMED(scan),  NAMED(sgemm),     NAMED(softmax),    NAMED(transpose)};
  check(count == 5 && kernels.count(arguments[1]), "usage: cudarun KERNEL CAPTURE_DIR OUT_DIR REPEATS");
  std::string capture = arguments[2], manifest = contents(capture + "/manifest.txt"), bytes;
  dim3 grid, block;
  std::istringstream(manifest.substr(manifest.find("launch") + 6)) >> grid.x >> grid.y >> grid.z >> block.x >> block.y >> block.z;
  void *buffers[3];
  for (int index = 0; index < 3; index++) {
    bytes = contents(capture + "/alloc-" + std::to_string(index) + ".bin");
    check(cudaMalloc(&buffers[index], bytes.size()));
    check(cudaMemcpy(buffers[index], bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  }
  std::string block_of_arguments = contents(capture + "/args.bin");
  void *parameters[] = {&buffers[0], &buffers[1], &buffers[2], &block_of_arguments.at(24)};
  auto launch = [&] { check(cudaLaunchKernel(kernels[arguments[1]], grid, block, parameters)); };

  launch();
  check(cudaMemcpy(bytes.data(), buffers[2], bytes.size(), cudaMemcpyDeviceToHost));
  check(bool(std::ofstream(std::string(arguments[3]) + "/alloc-2.bin", std::ios::binary) << bytes), "cannot write the result");

  // All launches are queued before any is waited for, so that the host's time is not counted.
  std::vector<cudaEvent_t> marks(std::max(atoi(arguments[4]), 1) + 1);
  for (cudaEvent_t &mark : marks) check(cudaEventCreate(&mark));
  for (cudaEvent_t mark : marks) launch(), check(cudaEventRecord(mark));
  check(cudaDeviceSynchronize());
  std::vector<float> times(marks.size() - 1);
  for (size_t index = 0; index < times.size(); index++) check(cudaEventElapsedTime(&times[index], marks[index], marks[index + 1]));
  std::sort(times.begin(), times.end());
  std::cout << times[times.size() / 2] << "\n";
}
