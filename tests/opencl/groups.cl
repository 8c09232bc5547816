// Each thread has a number, and writes 24 results in the order of the test's model.
#define KERNEL(name, ATTRIBUTE)                                                                                         \
  ATTRIBUTE kernel void name(global const int *numbers, global long *rows) {                                            \
    uint thread = get_local_linear_id(), lane = get_sub_group_local_id(), size = get_sub_group_size();                  \
    global long *out = rows + 24 * thread;                                                                              \
    int x = numbers[thread];                                                                                            \
    *out++ = lane, *out++ = size, *out++ = get_max_sub_group_size(), *out++ = get_sub_group_id();                       \
    *out++ = get_num_sub_groups(), *out++ = sub_group_any(x % 16 == 0) != 0, *out++ = sub_group_all(x % 16 != 0) != 0; \
    *out++ = sub_group_broadcast(x * 0x100000001, 2), *out++ = sub_group_reduce_add((long)x << 20);                     \
    *out++ = sub_group_scan_inclusive_min(x), *out++ = sub_group_scan_exclusive_max((short)x);                          \
    *out++ = intel_sub_group_scan_inclusive_add((uchar)x), *out++ = sub_group_reduce_max((float)x);                     \
    *out++ = intel_sub_group_shuffle((char4)x, size - 1 - lane).z;                                                      \
    *out++ = intel_sub_group_shuffle_xor(x, 1), *out++ = intel_sub_group_shuffle_down(x, -x, 3);                        \
    *out++ = intel_sub_group_shuffle_up(-x, x, 2);                                                                      \
    *out++ = work_group_reduce_add(x), *out++ = work_group_scan_exclusive_min(x);                                       \
    *out++ = work_group_scan_inclusive_add((long)x), *out++ = work_group_broadcast(x, 1, 1);                            \
    *out++ = work_group_any(x == numbers[0]) != 0, *out++ = work_group_all(x != numbers[5]) != 0;                       \
    local int passed[128];                                                                                              \
    passed[thread] = x;                                                                                                 \
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);                                                                             \
    *out++ = passed[thread - lane + (lane + 1) % size];                                                                 \
  }

KERNEL(lanes_8, __attribute__((intel_reqd_sub_group_size(8))))
KERNEL(lanes_16, )
KERNEL(lanes_32, __attribute__((intel_reqd_sub_group_size(32))))
