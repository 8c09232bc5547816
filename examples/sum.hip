// Adds up the numbers from 1 to 256 on a GPU. With the argument `careless`, its kernel leaves out a barrier.
//
// `sum` is this file built for a Radeon: hipcc -g --offload-arch=gfx1101 examples/sum.hip -o examples/sum
#include <hip/hip_runtime.h>
#include <stdio.h>

constexpr int COUNT = 256;

__global__ void sum(const int *numbers, int *total, bool waits) {
  __shared__ int tile[COUNT];
  int t = threadIdx.x;
  tile[t] = numbers[t];
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) tile[t] += tile[t + step];
    if (waits) __syncthreads();
  }
  if (t == 0) *total = tile[0];
}

int main(int argc, char **) {
  int numbers[COUNT], total = 0, *on_device;
  for (int i = 0; i < COUNT; i++) numbers[i] = i + 1;
  if (hipMalloc(&on_device, sizeof numbers + sizeof total)) return 1;
  if (hipMemcpy(on_device, numbers, sizeof numbers, hipMemcpyHostToDevice)) return 1;
  sum<<<1, COUNT>>>(on_device, on_device + COUNT, argc == 1);
  if (hipMemcpy(&total, on_device + COUNT, sizeof total, hipMemcpyDeviceToHost)) return 1;
  printf("The numbers from 1 to %d add up to %d.\n", COUNT, total);
  return hipFree(on_device);
}
