// Kernels with a planted bug, and sound ones like them, for HIP and OpenCL C alike. Each gets two workgroups of 128
// threads, and 1024 words of zeros.

#define TILE SHARED int tile[128]; unsigned thread = THREAD, index = 128 * GROUP + thread

KERNEL(shared_race) { TILE; tile[thread] = data[index]; data[index] = tile[127 - thread]; }
KERNEL(shared_sound) { TILE; tile[thread] = data[index]; BARRIER; data[index] = tile[127 - thread]; }

// The barrier between one trip's read and the next trip's write is missing.
KERNEL(reuse_race) {
  TILE;
  int sum = 0;
  for (int trip = 0; trip < data[512] + 2; trip++) {
    tile[thread] = trip + thread;
    BARRIER;
    sum += tile[127 - thread];
  }
  data[index] = sum;
}

KERNEL(global_race) { if (THREAD == 0) data[0] += 1; }
KERNEL(global_sound) { ATOMIC_ADD(data, 1); }

KERNEL(counter_race) {
  TILE;
  if (thread == 0) tile[0] = 0;
  ATOMIC_ADD(&tile[0], data[index] + 1);
  BARRIER;
  data[index] = tile[0];
}

// Neighbours share a word, and no byte.
KERNEL(bytes_sound) { ((GLOBAL char *)data)[128 * GROUP + THREAD] += 1; }
KERNEL(bytes_race) { ((GLOBAL char *)data)[127 * GROUP + THREAD] = 1; }

// The last workgroup to finish reads what the other wrote.
#define HAND_OVER(fence) \
  SHARED int is_last; \
  data[1 + 128 * GROUP + THREAD] = THREAD; \
  fence; \
  BARRIER; \
  if (THREAD == 0) is_last = ATOMIC_ADD(data, 1); \
  BARRIER; \
  if (is_last) data[512 + THREAD] = data[1 + 128 * (1 - GROUP) + THREAD]

KERNEL(fence_sound) { HAND_OVER(FENCE); }
KERNEL(fence_race) { HAND_OVER(); }

KERNEL(flag_sound) {
  if (THREAD > 0) return;
  if (GROUP == 0) {
    data[1] = 7;
    RELEASE(data, 1);
  } else {
    while (!ACQUIRE(data)) {}
    data[2] = data[1];
  }
}

// Nothing waits on these reads, and no fence follows them.
KERNEL(peek_sound) { ATOMIC_ADD(data, 1); data[1 + 128 * GROUP + THREAD] = PEEK(data); }
KERNEL(peek_race) { ATOMIC_ADD(data, 1); data[1 + 128 * GROUP + THREAD] = *(volatile GLOBAL int *)data; }

KERNEL(shared_uninitialised) { TILE; if (thread < 127) tile[thread] = thread; BARRIER; data[index] = tile[127 - thread]; }

KERNEL(local_uninitialised) {
  int own[600];
  unsigned index = 128 * GROUP + THREAD;
  own[data[index]] = THREAD;
  data[index] = own[data[512 + index] + (THREAD == 5)];
}

KERNEL(early_barrier) { TILE; if (thread >= 64) return; tile[thread] = thread; BARRIER; data[index] = tile[63 - thread]; }

// The first two words hold an address.
KERNEL(follow) { data[2 + 128 * GROUP + THREAD] = (*(GLOBAL int *GLOBAL *)data)[THREAD]; }
