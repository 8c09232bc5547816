// Seed 1 of tools/fixtures/random-programs.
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
APART void bump(uint *place, uint by) { *place += by; }
DEVICE uint flat(uint a, uint b, uint c) { uint x = a, y = b; bump(c & 4u ? &x : &y, c); return x * 3u + y; }
DEVICE uint fdivide(uint a, uint b, uint c) { return AS(uint, ROUGH(a) / ROUGH(b)) + AS(uint, 1.0f / REAL(c)); }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint fused(uint a, uint b, uint c) { return AS(uint, __builtin_fmaf(float(HALF(a)), -float(HALF(b)), REAL(c))) + AS(uint, __builtin_fmaf(ROUGH(a), 1.7f, ROUGH(c))); }
DEVICE uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
APART uint mad(uint a, uint b, uint c) { return a * b + c; }
DEVICE uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
DEVICE uint reverse(uint a, uint b, uint c) { return __builtin_bitreverse32(a) + FOLD(__builtin_bitreverse64(WIDE(b, c))); }
DEVICE uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u) + a % 1009u; }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
DEVICE uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
APART uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
DEVICE uint saturate(uint a, uint b, uint c) { return __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(int(b), int(c)) ^ __builtin_elementwise_sub_sat(c, a); }
DEVICE uint bits(uint a, uint b, uint c) { return a & b | ~c; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = b.v[n % 128u]; v0 = v0 * 31u + read_lane(x, x >> 27); }
  for (uint i1 = 0u; i1 < flat(group, group, group) % 5u; i1++) {
    v2 = v2 * 31u + fdivide(v3, table[v0 % 6u], v0);
    if (table[group % 6u] * 2654435761u >> 29 < 2u) {
      if (add(191u, group, group) * 2654435761u >> 29 < 4u) {
        switch (reverse(i1, v1, v0) % 5u) {
        case 0u: {
          if (reverse(t, 244u, i1) * 2654435761u >> 29 < 4u) {
            v3 = v3 * 31u + flat(v1, n, add3(n, n, n));
            atomicAdd(o.v[mad(n, v1, group) % 4u], fused(spick(v2, v0, 153u), v0, v0));
          } else {
            if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
              break;
            }
            v1 = v1 * 31u + mad(pick(v0, 141u, 19u), group, v2);
          }
          break;
        }
        case 1u: {
          if (shr(group, group, v0) * 2654435761u >> 29 < 5u) {
            v1 = v1 * 31u + own[divide(v0, t, i1) % 23u];
            atomicAdd(o.v[own[v3 % 23u] % 4u], table[own[n % 23u] % 6u]);
          } else {
            if (fdivide(v1, v3, v2) * 2654435761u >> 29 < 1u) {
              break;
            }
            v3 = v3 * 31u + lea(b.v[1u % 128u], group, add3(v3, group, i1));
          }
          break;
        }
        case 2u: {
          v2 = v2 * 31u + own[divide(n, v1, v1) % 23u];
          break;
        }
        default: {
          v2 = v2 * 31u + b.v[b.v[v0 % 128u] % 128u];
        }
        }
        v0 = v0 * 31u + flip(saturate(group, group, 115u), flat(v1, 178u, v3), flip(n, 203u, group));
      } else {
        if (saturate(v1, group, i1) * 2654435761u >> 29 < 3u) {
          v0 = v0 * 31u + reverse(i1, b.v[v1 % 128u], own[v2 % 23u]);
          break;
        }
        v0 = v0 * 31u + b.v[fdivide(n, t, v1) % 128u];
      }
      v1 = v1 * 31u + lea(divide(v2, v2, v2), v1, v3);
    }
    v1 = v1 * 31u + fdivide(v3, v3, i1);
  }
  for (uint i2 = 0u; i2 < bits(v2, 53u, n) % 5u; i2++) {
    v2 = v2 * 31u + add3(v3, i2, v2);
    v1 = v1 * 31u + saturate(v2, v2, v1);
    v0 = v0 * 31u + saturate(v1, 106u, v1);
  }
  { uint x = add3(v1, v2, v2); v0 = v0 * 31u + read_lane(x, t % 32u ^ 21u); }
  if (own[v2 % 23u] * 2654435761u >> 29 < 3u) {
    if (table[v0 % 6u] * 2654435761u >> 29 < 2u) {
      v1 = v1 * 31u + spick(v2, reverse(v1, v2, n), table[v2 % 6u]);
      FINISH; return;
    }
    v0 = v0 * 31u + fdivide(n, own[v1 % 23u], n);
  }
  if (add(group, v1, v1) * 2654435761u >> 29 < 4u) {
    v1 = v1 * 31u + reverse(flat(v2, v1, 6u), flip(v2, 7u, 226u), 83u);
    v1 = v1 * 31u + b.v[add3(5u, n, v0) % 128u];
  } else {
    v3 = v3 * 31u + fused(saturate(n, 0u, n), divide(194u, v0, v3), pick(n, v3, v1));
    if (shl(v1, n, v2) * 2654435761u >> 29 < 2u) {
      v2 = v2 * 31u + divide(clampu(6u, v0, n), b.v[group % 128u], fused(v1, v3, group));
      FINISH; return;
    }
  }
  for (uint i3 = 0u; i3 < add(group, n, group) % 5u; i3++) {
    if (divide(v0, 2683577721u, n) * 2654435761u >> 29 < 2u) {
      if (bits(v3, v1, v2) * 2654435761u >> 29 < 2u) {
        if (bits(group, v0, v0) * 2654435761u >> 29 < 3u) {
          v2 = v2 * 31u + bits(saturate(n, 2588553652u, 4u), flat(group, 0u, n), t);
          FINISH; return;
        }
        continue;
      }
      FINISH; return;
    }
    if (sar(i3, v0, group) * 2654435761u >> 29 < 1u) {
      continue;
    }
  }
  FINISH
}
