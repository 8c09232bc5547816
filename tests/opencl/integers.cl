// A kernel for each type. A row has three arguments, and then the results in the order of the test's model.
#define KERNEL(T)                                                                                              \
  kernel void of_##T(global long *rows) {                                                                      \
    global long *row = rows + 32 * get_global_id(0), *out = row + 3;                                           \
    T x = row[0], y = row[1], z = row[2], divisor = y == 0 || y == (T)-1 ? 3 : y;                              \
    *out++ = (T)(x / divisor), *out++ = (T)(x % divisor), *out++ = (T)(x / 7), *out++ = (T)(x >> (y & 7));     \
    *out++ = abs(x), *out++ = abs_diff(x, y), *out++ = add_sat(x, y), *out++ = sub_sat(x, y);                  \
    *out++ = hadd(x, y), *out++ = rhadd(x, y), *out++ = min(x, y), *out++ = max(x, y);                         \
    *out++ = mul_hi(x, y), *out++ = mad_hi(x, y, z), *out++ = mad_sat(x, y, z), *out++ = rotate(x, y);         \
    *out++ = clz(x), *out++ = ctz(x), *out++ = popcount(x), *out++ = bitselect(x, y, z);                       \
    *out++ = convert_char_sat(x), *out++ = convert_ushort_sat(x), *out++ = convert_int_sat(x);                 \
    *out++ = convert_uint_sat(x), *out++ = convert_long_sat(x), *out++ = convert_ulong_sat(x);                 \
    *out++ = as_uint(convert_float(x)), *out++ = convert_##T##_sat_rte(x * 1.5f), *out++ = x < y;              \
  }

KERNEL(char) KERNEL(uchar) KERNEL(short) KERNEL(ushort) KERNEL(int) KERNEL(uint) KERNEL(long) KERNEL(ulong)
