// Seed 4 of tools/fixtures/random-programs.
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
APART uint deeper(uint x, uint depth) { return depth ? deeper(x * 5u + 1u, depth - 1) ^ deeper(x + depth, depth / 3) * 3u : x; }
DEVICE uint clamps(uint a, uint b, uint c) { return MIN(MAX(int(a), int(b)), int(c)); }
DEVICE uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
DEVICE uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
APART uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
DEVICE uint fclamp(uint a, uint b, uint c) { return AS(uint, __builtin_fmaxf(REAL(a), REAL(b)) > REAL(c) ? __builtin_fminf(__builtin_fmaxf(REAL(a) / 512.0f, 0.0f), 1.0f) : __builtin_copysignf(REAL(b), REAL(c))); }
DEVICE uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint extract(uint a, uint b, uint c) { return (a >> (b & 15u) & (1u << (c & 15u)) - 1u) + (int(a << 7) >> 19); }
DEVICE uint reverse(uint a, uint b, uint c) { return __builtin_bitreverse32(a) + FOLD(__builtin_bitreverse64(WIDE(b, c))); }
DEVICE uint recursive(uint a, uint b, uint c) { return deeper(a, b & 3u); }
APART uint divide64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) / (WIDE(c, a) >> (b & 63u) | 1u)); }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint pairs_sat(uint a, uint b, uint c) { return AS(uint, __builtin_elementwise_add_sat(AS(short2, a), AS(short2, b))) + AS(uint, __builtin_elementwise_sub_sat(AS(ushort2, c), AS(ushort2, a))); }
DEVICE uint bits(uint a, uint b, uint c) { return a & b | ~c; }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
APART uint mad(uint a, uint b, uint c) { return a * b + c; }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  for (uint i1 = 0u; i1 < b.v[n % 128u] % 5u; i1++) {
    if (divide64(v3, v3, n) * 2654435761u >> 29 < 4u) {
      if (recursive(v1, v1, t) * 2654435761u >> 29 < 2u) {
        if (reverse(group, v1, v0) * 2654435761u >> 29 < 2u) {
          v2 = v2 * 31u + clamps(v2, b.v[v3 % 128u], 5u);
          if (sar(6u, v1, v3) * 2654435761u >> 29 < 2u) {
            v3 = v3 * 31u + clampu(shl(n, n, t), v2, fclamp(75u, group, 3441975099u));
            break;
          }
        } else {
          v1 = v1 * 31u + clampu(v0, v2, v2);
          if (extract(v2, v3, 3u) * 2654435761u >> 29 < 1u) {
            break;
          }
        }
        break;
      }
      if (divide64(v0, v0, group) * 2654435761u >> 29 < 3u) {
        continue;
      }
    }
    if (own[v1 % 23u] * 2654435761u >> 29 < 1u) {
      v0 = v0 * 31u + lea(fclamp(v2, t, 2345727651u), reverse(n, 211u, v0), v1);
      continue;
    }
  }
  for (uint i2 = 0u; i2 < pairs_sat(n, 600800118u, v0) % 5u; i2++) {
    if (reverse(v0, i2, group) * 2654435761u >> 29 < 3u) {
      break;
    }
    if (reverse(n, v2, v3) * 2654435761u >> 29 < 3u) {
      if (b.v[group % 128u] * 2654435761u >> 29 < 2u) {
        v1 = v1 * 31u + reverse(bits(v2, 7u, group), n, v2);
        break;
      }
      continue;
    }
  }
  for (uint i3 = 0u; i3 < divide64(106u, v3, 756051783u) % 5u; i3++) {
    v2 = v2 * 31u + reverse(v0, v3, extract(t, group, n));
    v1 = v1 * 31u + extract(n, i3, recursive(2110706327u, n, n));
    v3 = v3 * 31u + b.v[pairs_sat(v2, 5u, v2) % 128u];
  }
  for (uint i4 = 0u; i4 < shr(3u, 229u, group) % 5u; i4++) {
    if (fclamp(v3, group, group) * 2654435761u >> 29 < 3u) {
      break;
    }
    v2 = v2 * 31u + recursive(flip(group, v2, 5u), v1, table[n % 6u]);
    v3 = v3 * 31u + b.v[recursive(v0, 4u, 218u) % 128u];
  }
  if (table[v1 % 6u] * 2654435761u >> 29 < 6u) {
    v2 = v2 * 31u + own[divide64(t, n, t) % 23u];
    if (clamps(v0, group, v1) * 2654435761u >> 29 < 1u) {
      FINISH; return;
    }
  }
  uint i5 = 0u; do {
    if (bits(n, v2, v1) * 2654435761u >> 29 < 3u) {
      continue;
    }
    atomicAdd(o.v[b.v[v0 % 128u] % 4u], add(fclamp(v3, v1, v2), v2, v3));
  } while (++i5 < reverse(v2, 6u, v3) % 5u);
  uint i6 = 0u; do {
    v0 = v0 * 31u + add3(i6, v0, 6u);
    v1 = v1 * 31u + fclamp(t, 1357729290u, n);
    v0 = v0 * 31u + own[fclamp(group, v1, v2) % 23u];
  } while (++i6 < divide64(3852871751u, group, 2835784035u) % 5u);
  FINISH
}
