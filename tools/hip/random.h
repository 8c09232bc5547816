// What a program of tools/random-programs stands on, on the device and on the host.
// On the host it reads its two inputs and its arguments from standard input, and writes its output.
typedef unsigned uint;

struct Words {
  uint *v;
};
struct Table {
  uint v[TABLE_WORDS];
  constexpr uint operator[](uint index) const { return v[index]; }
};
#define PARAMETERS (Words a, Words b, Words o, uint n, Table table)

#ifdef __HIP__
#include "prelude.h"
#define DEVICE __device__
#define SHARED __shared__
#define PROGRAM extern "C" __global__ __launch_bounds__(THREADS) void program PARAMETERS
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define barrier __syncthreads
#define atomicAdd(place, value) atomicAdd<uint>(&(place), value)

// Both work within 32 lanes, whatever the wave's size.
BUILT_IN uint read_lane(uint value, uint lane) { return __builtin_amdgcn_ds_bpermute(4 * (THREAD & 32 | lane), value); }
BUILT_IN uint vote(bool holds) { return __builtin_amdgcn_ballot_w64(holds) >> (__lane_id() & 32); }

#else
#include <pthread.h>
#include <stdio.h>
#define DEVICE
#define SHARED static
#define PROGRAM void program PARAMETERS
#define atomicAdd(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)

thread_local uint THREAD;
uint GROUP, offered[THREADS], output[OUTPUT_WORDS];
pthread_barrier_t meeting;
struct {
  uint a[THREADS * GROUPS], b[THREADS * GROUPS], n;
  Table table;
} input;

void barrier() { pthread_barrier_wait(&meeting); }

void offer(uint value) { barrier(), offered[THREAD] = value, barrier(); }

uint read_lane(uint value, uint lane) { return offer(value), offered[THREAD & ~31 | lane]; }

uint vote(bool holds) {
  offer(holds);
  uint lanes = 0;
  for (uint lane = 0; lane < 32; lane++) lanes |= offered[THREAD & ~31 | lane] << lane;
  return lanes;
}

PROGRAM;

void *run_thread(void *number) {
  THREAD = (unsigned long)number;
  program({input.a}, {input.b}, {output}, input.n, input.table);
  return nullptr;
}

int main() {
  if (fread(&input, sizeof input, 1, stdin) != 1) return 1;
  pthread_barrier_init(&meeting, nullptr, THREADS);
  for (GROUP = 0; GROUP < GROUPS; GROUP++) {
    pthread_t threads[THREADS];
    for (unsigned long number = 0; number < THREADS; number++) pthread_create(&threads[number], nullptr, run_thread, (void *)number);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
  }
  return fwrite(output, sizeof output, 1, stdout) != 1;
}
#endif
