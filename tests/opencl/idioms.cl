// Expressions that a driver's compiler may take for one operation. Each has its own two arguments and its own
// result, in its own type, so that nothing keeps it from being narrowed.
// The three-way comparison is apart: NVIDIA's driver 580 refuses it beside a 64-bit division (docs/devices.md).
#define CASE(T, result) { T x = row[0], y = row[1]; row[2] = result; row += 3; }
#define KERNEL(T, U, BITS)                                                                                        \
  kernel void of_##T(global T *rows) {                                                                            \
    global T *row = rows + 3 * 32 * get_global_id(0);                                                             \
    CASE(T, add_sat(x, y)) CASE(T, sub_sat(x, y)) CASE(T, abs(x)) CASE(T, abs_diff(x, y))                        \
    CASE(T, hadd(x, y)) CASE(T, rhadd(x, y)) CASE(T, mul_hi(x, y)) CASE(T, mad_sat(x, y, x))                      \
    CASE(T, rotate(x, y)) CASE(T, rotate(x, (T)3)) CASE(T, rotate(x, (T)(BITS / 2))) CASE(T, rotate(x, (T)8))     \
    CASE(T, clz(x)) CASE(T, ctz(x)) CASE(T, popcount(x)) CASE(T, clamp(x, (T)3, (T)100))                          \
    CASE(U, (U)(x + y) < x ? -1 : x + y) CASE(U, x < y ? 0 : x - y) CASE(U, min(x, (U)~y) + y) CASE(U, (U)(x + y) < x) \
    CASE(U, x + y + ((U)(x + y) < x)) CASE(U, x << 8 | x >> 8 % BITS) CASE(U, (x & 0xff) << 8 | x >> 8 % BITS & 0xff) \
    CASE(U, x >> BITS - 8 | x >> BITS / 2 - 4 & 0xff00) CASE(U, x >> BITS - 8 | x >> (BITS - 24 & BITS - 1) & 0xff00) \
    CASE(U, __builtin_bswap64(x) >> 64 - BITS) CASE(U, __builtin_bitreverse64(x) >> 64 - BITS)                    \
    CASE(U, x << 5 | y >> BITS - 5) CASE(T, x / (T)(y & 63 | 1)) CASE(T, x % 10) CASE(T, (T)((U)x << 3) >> 3)     \
    CASE(U, x / 0x6b)                                                                                             \
  }                                                                                                               \
  kernel void compare_##T(global T *rows) {                                                                       \
    global T *row = rows + 3 * 32 * get_global_id(0);                                                             \
    CASE(T, (x > y) - (x < y))                                                                                    \
  }

#pragma clang diagnostic ignored "-Wshift-op-parentheses"
KERNEL(char, uchar, 8) KERNEL(uchar, uchar, 8) KERNEL(short, ushort, 16) KERNEL(ushort, ushort, 16)
KERNEL(int, uint, 32) KERNEL(uint, uint, 32) KERNEL(long, ulong, 64) KERNEL(ulong, ulong, 64)
