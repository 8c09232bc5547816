// Seed 0 of tools/fixtures/random-programs.
#define THREADS 96
#define GROUPS 2
#define TABLE_WORDS 6
#define OUTPUT_WORDS 772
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
APART uint dots(uint a, uint b, uint c) { uint s = c >> 1; for (uint i = 0; i < 32; i += 8) s += (a >> i & 255u) * (b >> i & 255u); return s ^ s >> 3; }
DEVICE uint froot(uint a, uint b, uint c) { return AS(uint, __builtin_sqrtf(__builtin_fabsf(ROUGH(a)))) + b; }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint count(uint a, uint b, uint c) { return __builtin_popcount(~a) + 64 * __builtin_ffs(b) + 4096 * (c ? __builtin_clz(c) : 32) + __builtin_clrsb(a); }
DEVICE uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
DEVICE uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
DEVICE uint fdivide(uint a, uint b, uint c) { return AS(uint, ROUGH(a) / ROUGH(b)) + AS(uint, 1.0f / REAL(c)); }
APART uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
DEVICE uint saturate(uint a, uint b, uint c) { return __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(int(b), int(c)) ^ __builtin_elementwise_sub_sat(c, a); }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint pairs_sat(uint a, uint b, uint c) { return AS(uint, __builtin_elementwise_add_sat(AS(short2, a), AS(short2, b))) + AS(uint, __builtin_elementwise_sub_sat(AS(ushort2, c), AS(ushort2, a))); }
DEVICE uint clamps(uint a, uint b, uint c) { return MIN(MAX(int(a), int(b)), int(c)); }
DEVICE uint mad(uint a, uint b, uint c) { return a * b + c; }
APART uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (spick(n, v2, v3) * 2654435761u >> 29 < 1u) {
    v0 = v0 * 31u + dots(froot(v2, n, t), v2, t);
    v1 = v1 * 31u + own[count(809689893u, v1, v2) % 23u];
  }
  v3 = v3 * 31u + b.v[table[group % 6u] % 192u];
  for (uint i1 = 0u; i1 < count(n, n, 1115271501u) % 5u; i1++) {
    board[t] = fdivide(n, v0, t);
    barrier();
    v3 = v3 * 31u + board[pick(i1, 31u, v0) % 96u];
    barrier();
    if (froot(group, 6u, v3) * 2654435761u >> 29 < 4u) {
      if (table[6u % 6u] * 2654435761u >> 29 < 2u) {
        if (add(v0, 105870989u, 85u) * 2654435761u >> 29 < 4u) {
          v3 = v3 * 31u + saturate(group, v3, saturate(2127752239u, group, 2u));
          atomicAdd(o.v[count(group, v0, i1) % 4u], dots(saturate(v2, v1, n), group, n));
        }
        v0 = v0 * 31u + dots(group, i1, n);
      } else {
        switch (froot(633510762u, i1, v1) % 5u) {
        case 0u: {
          v2 = v2 * 31u + lea(b.v[n % 192u], v1, 903138613u);
          break;
        }
        default: {
          v3 = v3 * 31u + b.v[own[i1 % 23u] % 192u];
          break;
        }
        }
        v0 = v0 * 31u + pairs_sat(own[n % 23u], 0u, group);
      }
      v0 = v0 * 31u + b.v[spick(group, v0, i1) % 192u];
    } else {
      v0 = v0 * 31u + pairs_sat(v1, add3(group, v0, v0), v1);
      v3 = v3 * 31u + saturate(v2, pairs_sat(v0, v0, i1), dots(v0, group, n));
    }
    board[t] = table[i1 % 6u];
    barrier();
    v0 = v0 * 31u + board[froot(1181470831u, v1, v3) % 96u];
    barrier();
  }
  switch (froot(n, v0, v3) % 5u) {
  case 0u: {
    v1 = v1 * 31u + dots(group, spick(n, v0, group), table[3u % 6u]);
  }
  case 1u: {
    v0 = v0 * 31u + count(own[n % 23u], 4u, mad(t, v1, group));
  }
  default: {
    v0 = v0 * 31u + shr(v2, v3, n);
  }
  }
  if (pairs_sat(group, 1490648906u, group) * 2654435761u >> 29 < 6u) {
    own[add(3979358957u, v1, v2) % 23u] = own[add(3979358957u, v1, v2) % 23u] * 31u + b.v[dots(v1, 142u, v3) % 192u];
    v3 = v3 * 31u + fdivide(v3, saturate(n, 3312992937u, group), n);
  }
  v2 = v2 * 31u + sar(v2, v1, v3);
  FINISH
}
