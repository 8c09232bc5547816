#define KERNEL(name) kernel void name(global int *data)
#define GLOBAL global
#define SHARED local
#define THREAD get_local_id(0)
#define GROUP get_group_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#define RELEASE(place, value) atomic_store((global atomic_int *)(place), value)
#define ACQUIRE(place) atomic_load((global atomic_int *)(place))
#define PEEK(place) atomic_load_explicit((global atomic_int *)(place), memory_order_relaxed)

#include "bugs.h"

// Without subgroups, nothing orders neighbours.
KERNEL(neighbour_race) { TILE; tile[thread] = data[index]; data[index] = tile[thread ^ 1]; }

KERNEL(relaxed_sound) {
  global atomic_int *place = (global atomic_int *)data;
  atomic_store_explicit(place, THREAD, memory_order_relaxed);
  data[1 + 128 * GROUP + THREAD] = atomic_load_explicit(place + (THREAD > 200), memory_order_relaxed);
}

// A copy of a structure reads its padding, which is a part of a word here and a whole word there.
typedef struct { char small; long large; short last; } Padded;
#define COPY(sets_last) \
  local Padded items[32]; \
  if (THREAD < 32) items[THREAD].small = 1, items[THREAD].large = 2; \
  if (THREAD < 32 && sets_last) items[THREAD].last = 3; \
  BARRIER; \
  if (THREAD < 32) ((global Padded *)data)[32 * GROUP + THREAD] = items[31 - THREAD]

KERNEL(copy_sound) { COPY(true); }
KERNEL(copy_uninitialised) { COPY(THREAD != 7); }
