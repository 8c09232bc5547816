// Planted bugs and correct idioms, for HIP, CUDA and OpenCL C alike. docs/checking.md sets three checkers beside each other on them.
//
// Each kernel gets two workgroups of 64 threads. `in` holds the numbers from 0 to 127, `out` has 128 zeros, nothing has written the 128
// words of `raw`, and `one` is 1. A comment `finds: KIND` marks the line that anywarp must name.

#define PLACES int t = THREAD, i = 64 * GROUP + t

KERNEL(bad_write_past_buffer) {
  PLACES;
  out[i + one] = t;  // finds: fault
}

KERNEL(bad_read_before_buffer) {
  PLACES;
  out[i] = in[i - one];  // finds: fault
}

KERNEL(bad_misaligned_atomic) {
  ATOMIC_ADD((GLOBAL int *)((GLOBAL char *)out + one), 1);  // finds: fault
}

KERNEL(bad_shared_overrun) {
  PLACES;
  SHARED int first[64], second[64];
  first[t] = in[i], second[t] = -in[i];
  BARRIER;
  out[i] = first[t + one] + second[63 - t];  // finds: overrun
}

KERNEL(bad_private_overrun) {
  PLACES;
  int first[80], second[80];
  for (int k = 0; k < 80 * one; k++) first[in[k]] = k, second[in[k]] = -k;
  out[i] = first[t + 17 * one] + second[t + 17 * one];  // finds: overrun
}

KERNEL(bad_member_overrun) {
  PLACES;
  SHARED struct { int values[64], total; } tile;
  tile.values[t] = in[i];
  if (t == 0) tile.total = 0;
  BARRIER;
  out[i] = tile.values[t + one];
}

KERNEL(bad_missing_barrier) {
  PLACES;
  SHARED int tile[64];
  tile[t] = 0;
  BARRIER;
  tile[t] = in[i];
  out[i] = tile[64 - one - t];  // finds: race
}

KERNEL(bad_reduction) {
  PLACES;
  SHARED int tile[64];
  tile[t] = in[i];
  BARRIER;
  for (int step = 0; step < 4 * one; step++) tile[t] += tile[(t + 32 + step) % 64];  // finds: race
  out[i] = tile[t];
}

KERNEL(bad_shared_writers) {
  PLACES;
  SHARED int last;
  last = in[i];  // finds: race
  BARRIER;
  out[i] = last;
}

KERNEL(bad_workgroups_write) {
  PLACES;
  out[t] = in[i];  // finds: race
}

KERNEL(bad_counter) {
  if (GROUP == 0 && THREAD < 8) out[one] += 1;  // finds: race
}

KERNEL(bad_read_beside_atomic) {
  PLACES;
  ATOMIC_ADD(out, 1);
  if (t > 0) out[i] = *(volatile GLOBAL int *)out;  // finds: race
}

KERNEL(bad_divergent_barrier) {
  PLACES;
  SHARED int tile[64];
  tile[t] = in[i];
  if (t < 32 * one) {
    BARRIER;  // finds: barrier
    out[i] = tile[31 - t];
  }
}

KERNEL(bad_unwritten_buffer) {
  PLACES;
  out[i] = 2 * raw[i];  // finds: uninitialised
}

KERNEL(bad_unwritten_sum) {
  ATOMIC_ADD(raw, 1);  // finds: uninitialised
}

KERNEL(bad_unwritten_condition) {
  PLACES;
  if (raw[i] > 0) out[i] = 1;  // finds: uninitialised
}

KERNEL(bad_unwritten_shared) {
  PLACES;
  SHARED int tile[64], sums[64];
  if (t < 60 * one) tile[t] = in[i];
  BARRIER;
  sums[t] = tile[t] + tile[63 - t];  // finds: uninitialised
  BARRIER;
  if (t == 0) out[i] = sums[one];
}

KERNEL(bad_unwritten_private) {
  PLACES;
  int own[80];
  for (int k = 0; k < 60 * one; k++) own[in[k]] = k;
  out[i] = own[t];  // finds: uninitialised
}

KERNEL(bad_unwritten_variable) {
  PLACES;
  int sum;
  for (int k = 0; k < one; k++) sum += in[i + k];
  out[i] = sum;
}

KERNEL(ok_reduction) {
  PLACES;
  SHARED int tile[64];
  tile[t] = in[i];
  for (int step = 32; step > 0; step /= 2) {
    BARRIER;
    if (t < step) tile[t] += tile[t + step];
  }
  if (t == 0) out[GROUP] = tile[0];
}

KERNEL(ok_float_atomic) {
  PLACES;
  int old;
  do old = *(volatile GLOBAL int *)out;
  while (SWAP(out, old, AS_INT(AS_FLOAT(old) * 0.5f + in[i])) != old);
}

KERNEL(ok_flag) {
  PLACES;
  if (in[i] > 3) out[0] = 1;
}

KERNEL(ok_clamped_tile) {
  PLACES;
  SHARED int tile[64];
  int row = t < 20 * one ? t : 20 * one;
  tile[row] = in[row];
  BARRIER;
  out[i] = tile[t % 21];
}

typedef struct { char small; long large; } Padded;

KERNEL(ok_copied_padding) {
  PLACES;
  SHARED Padded items[16] __attribute__((aligned(16)));
  if (t < 16) items[t].small = t, items[t].large = in[i];
  BARRIER;
  if (t < 16) ((GLOBAL Padded *)out)[16 * GROUP + t] = items[15 - t];
}

KERNEL(ok_discarded_padding) {
  PLACES;
  SHARED int tile[64], squares[64];
  if (t < 40 * one) tile[t] = in[i];
  BARRIER;
  squares[63 - t] = tile[t] * tile[t];
  BARRIER;
  if (t >= 24 * one) out[i] = squares[t];
}

KERNEL(ok_two_buffers) {
  PLACES;
  SHARED int even[64], odd[64];
  even[t] = in[i];
  for (int trip = 0; trip < 4 * one; trip++) {
    BARRIER;
    (trip & 1 ? even : odd)[t] = (trip & 1 ? odd : even)[63 - t] + 1;
  }
  out[i] = even[t];
}

KERNEL(ok_neighbours) {
  PLACES;
  SHARED int first[64], second[64];
  first[t] = in[i], second[t] = -in[i];
  BARRIER;
  out[i] = (t > 0 ? second[t - 1] + first[t - 1] : 0) + (t < 63 ? first[t + 1] + second[t + 1] : 0);
}

KERNEL(ok_own_carry) {
  PLACES;
  SHARED int carry;
  if (t == 0) carry = 0;
  BARRIER;
  for (int trip = 0; trip < 3 * one; trip++) {
    int value = in[i];
    if (t == 0) value += carry;
    out[i] += value;
    if (t == 0) carry = value;
  }
}

KERNEL(ok_last_workgroup) {
  PLACES;
  SHARED int is_last;
  raw[i] = in[i];
  FENCE;
  BARRIER;
  if (t == 0) is_last = ATOMIC_ADD(out, 1);
  BARRIER;
  if (is_last) out[64 + t] = raw[i ^ 64];
}

// The hosts launch these in several ways.

KERNEL(copy) {
  PLACES;
  out[i] = in[i];
}
