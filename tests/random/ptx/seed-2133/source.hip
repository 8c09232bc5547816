// Seed 2133 of tools/fixtures/random-programs.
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
APART uint pong(uint x, uint n);
APART uint ping(uint x, uint n) { return n ? pong(x * 3u + n, n - 1) : x; }
APART uint pong(uint x, uint n) { return n ? ping(x ^ x >> 5, n - 1) : ~x; }
DEVICE uint extract(uint a, uint b, uint c) { return (a >> (b & 15u) & (1u << (c & 15u)) - 1u) + (int(a << 7) >> 19); }
DEVICE uint indexed(uint a, uint b, uint c) { words w; for (uint i = 0; i < 16; i++) w[i] = a * i ^ c; w[b & 15u] = b; return w[c & 15u] + w[a >> 28]; }
APART uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint carry(uint a, uint b, uint c) { uint s, d; return __builtin_add_overflow(a, b, &s) * 5u + __builtin_sub_overflow(a, c, &d) * 9u + s + d; }
DEVICE uint exponents(uint a, uint b, uint c) { int e; float m = __builtin_frexpf(ROUGH(a), &e); return AS(uint, __builtin_ldexpf(m, int(b) >> 26)) + e; }
DEVICE uint mutual(uint a, uint b, uint c) { return ping(a, b & 7u) + c; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint bits(uint a, uint b, uint c) { return a & b | ~c; }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
APART uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
DEVICE uint mad(uint a, uint b, uint c) { return a * b + c; }
DEVICE uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
DEVICE uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
DEVICE uint whole(uint a, uint b, uint c) { return int(__builtin_floorf(REAL(a))) + 3 * int(__builtin_rintf(REAL(b) * 32.0f)) + int(__builtin_ceilf(REAL(c))) + int(__builtin_roundf(REAL(a) * 32.0f)); }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
APART uint clamps(uint a, uint b, uint c) { return MIN(MAX(int(a), int(b)), int(c)); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v2 = v2 * 31u + extract(group, indexed(v0, v0, n), t);
  if (exponents(v2, 1558895257u, v3) * 2654435761u >> 29 < 6u) {
    for (uint i1 = 0u; i1 < carry(4001540699u, n, group) % 5u; i1++) {
      if (spick(2141158430u, v1, v3) * 2654435761u >> 29 < 6u) {
        for (uint i2 = 0u; i2 < table[group % 6u] % 5u; i2++) {
          switch (bits(v3, v1, t) % 5u) {
          case 0u: {
            v2 = v2 * 31u + exponents(mutual(n, 136u, 494577094u), v0, indexed(n, v0, v2));
            break;
          }
          default: {
            if (sar(v1, t, 130u) * 2654435761u >> 29 < 3u) {
              v1 = v1 * 31u + mutual(v1, group, extract(v3, i1, v2));
              break;
            }
          }
          }
          if (add3(v2, group, v1) * 2654435761u >> 29 < 3u) {
            continue;
          }
        }
        atomicAdd(o.v[mad(group, v3, v1) % 4u], indexed(pick(group, group, group), table[v3 % 6u], v2));
      }
      if (shl(n, v0, v0) * 2654435761u >> 29 < 1u) {
        atomicAdd(o.v[sar(v2, v1, v0) % 4u], shr(own[v3 % 23u], group, t));
        break;
      }
    }
    v2 = v2 * 31u + table[indexed(v0, v3, v2) % 6u];
  }
  if (own[n % 23u] * 2654435761u >> 29 < 4u) {
    v2 = v2 * 31u + b.v[whole(v3, t, t) % 128u];
    v1 = v1 * 31u + add(v1, indexed(1996601166u, v2, v1), v1);
  }
  own[mad(group, n, n) % 23u] = own[mad(group, n, n) % 23u] * 31u + sar(593395372u, v2, v1);
  v3 = v3 * 31u + exponents(b.v[v0 % 128u], shl(v3, v3, t), v2);
  v3 = v3 * 31u + mad(group, v2, group);
  FINISH
}
