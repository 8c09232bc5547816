#include "prelude.h"

// With a count over 4, this writes past the last object of its frame.
extern "C" __global__ void fill(unsigned *out, unsigned count) {
  unsigned i = 0, thread = __builtin_amdgcn_workitem_id_x(), own[4];
  for (; i < count; i++) own[i] = thread + i;
  out[thread] = own[3];
}
