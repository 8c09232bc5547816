// Adds up the numbers from 1 to 256 on a GPU. With the argument `careless`, its kernel leaves out a barrier.
//
//     clang++ --config=cuda/clang.cfg -O2 -gline-tables-only examples/sum.cu -lcudart -o sum
//     anywarp exec -- ./sum
#include <stdio.h>

constexpr int COUNT = 256;

__global__ void sum(int *numbers, bool waits) {
  __shared__ int tile[COUNT];
  int t = threadIdx.x;
  tile[t] = numbers[t];
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) tile[t] += tile[t + step];
    if (waits) __syncthreads();
  }
  if (t == 0) printf("The numbers from 1 to %d add up to %d.\n", COUNT, tile[0]);
}

int main(int argc, char **) {
  int *numbers;
  if (cudaMallocManaged(&numbers, COUNT * sizeof(int))) return 1;
  for (int i = 0; i < COUNT; i++) numbers[i] = i + 1;
  sum<<<1, COUNT>>>(numbers, argc == 1);
  return cudaDeviceSynchronize() || cudaFree(numbers);
}
