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

#include "bugs.h"

// Without subgroups, nothing orders neighbours.
KERNEL(neighbour_race) { TILE; tile[thread] = data[index]; data[index] = tile[thread ^ 1]; }

KERNEL(relaxed_sound) {
  global atomic_int *place = (global atomic_int *)data;
  atomic_store_explicit(place, THREAD, memory_order_relaxed);
  data[1 + 128 * GROUP + THREAD] = atomic_load_explicit(place + (THREAD > 200), memory_order_relaxed);
}
