// Seed 3 of tools/fixtures/random-programs.
#define THREADS 64
#define GROUPS 2
#define TABLE_WORDS 6
#define OUTPUT_WORDS 516
#include "random.h"
typedef unsigned long long u64;
typedef long long i64;
typedef _Float16 half;
typedef half half2 __attribute__((ext_vector_type(2)));
typedef unsigned short ushort2 __attribute__((ext_vector_type(2)));
typedef short short2 __attribute__((ext_vector_type(2)));
typedef unsigned char bytes __attribute__((ext_vector_type(4)));
typedef uint words __attribute__((ext_vector_type(16)));
#define AS(type, x) __builtin_bit_cast(type, x)
#define WIDE(x, y) (u64(y) << 32 | (x))
#define FOLD(x) (uint(x) + 3u * uint(u64(x) >> 32))
#define REAL(x) (float(int((x) << 15) >> 15 | 1) * 0.015625f)
#define HALF(x) half(float(int((x) << 22) >> 22 | 1) * 0.0625f)
#define ROUGH(x) AS(float, (x) & 0x8fffffffu | 0x30000000u)
#define ROUGH64(x, y) AS(double, WIDE(x, (y) & 0x8fffffffu | 0x30000000u))
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define APART DEVICE __attribute__((noinline))
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
DEVICE uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
DEVICE uint narrow(uint a, uint b, uint c) { double r = double(a) * 0.1; return r < double(b >> 3) ? AS(uint, float(r)) : uint(r); }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint ddivide(uint a, uint b, uint c) { return FOLD(AS(u64, ROUGH64(a, b) / ROUGH64(c, a))); }
APART uint sdivide(uint a, uint b, uint c) { return int(a) / (int(b) >> 20 << 2 | 2) + uint(int(c) % (int(a) >> 9 << 2 | 2)); }
DEVICE uint shorts(uint a, uint b, uint c) { return short(MAX(short(a), short(b >> 16)) * (signed char)c) + (unsigned short)((unsigned short)a >> (c & 15u)); }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
DEVICE uint clamps(uint a, uint b, uint c) { return MIN(MAX(int(a), int(b)), int(c)); }
DEVICE uint doubles(uint a, uint b, uint c) { return FOLD(AS(u64, __builtin_fma(double(a), double(int(b)), 0.25) + double(WIDE(c, a)))); }
DEVICE uint fclamp(uint a, uint b, uint c) { return AS(uint, __builtin_fmaxf(REAL(a), REAL(b)) > REAL(c) ? __builtin_fminf(__builtin_fmaxf(REAL(a) / 512.0f, 0.0f), 1.0f) : __builtin_copysignf(REAL(b), REAL(c))); }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
APART uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
DEVICE uint mad(uint a, uint b, uint c) { return a * b + c; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = shl(v0, group, 2u); v3 = v3 * 31u + vote((x & 16u) != 0u); }
  if (mad(v2, v2, t) * 2654435761u >> 29 < 3u) {
    if (narrow(v3, n, v2) * 2654435761u >> 29 < 3u) {
      for (uint i1 = 0u; i1 < narrow(v1, n, v0) % 5u; i1++) {
        v1 = v1 * 31u + add3(v1, ddivide(v0, v2, 7u), v2);
        own[shr(n, v0, v1) % 23u] = own[shr(n, v0, v1) % 23u] * 31u + shorts(v3, shl(241u, 4080911114u, group), ddivide(v0, v3, n));
      }
      v1 = v1 * 31u + clamps(t, b.v[v0 % 128u], doubles(21050841u, v0, v2));
    } else {
      v3 = v3 * 31u + sdivide(doubles(t, v0, group), group, group);
      v0 = v0 * 31u + shorts(table[5u % 6u], 63u, doubles(t, n, v1));
    }
    v0 = v0 * 31u + add(v3, group, clamps(t, v2, group));
  } else {
    v3 = v3 * 31u + doubles(ddivide(group, group, 3713016121u), narrow(n, v2, v3), v1);
    v1 = v1 * 31u + spick(narrow(group, v3, n), v3, shl(v2, 95u, group));
  }
  board[t] = b.v[n % 128u];
  barrier();
  v1 = v1 * 31u + board[sdivide(v0, v1, 36626811u) % 64u];
  barrier();
  if (narrow(v3, n, n) * 2654435761u >> 29 < 4u) {
    v1 = v1 * 31u + sar(n, mad(n, v3, t), 3u);
    v2 = v2 * 31u + shorts(140u, clamps(2u, group, group), clampu(95u, n, group));
  }
  v3 = v3 * 31u + b.v[table[v3 % 6u] % 128u];
  FINISH
}
