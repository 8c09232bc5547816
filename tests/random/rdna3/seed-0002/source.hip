// Seed 2 of tools/fixtures/random-programs.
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
APART uint step0(uint x) { return x * 9u; } APART uint step1(uint x) { return x ^ x >> 7; }
DEVICE uint (*steps[2])(uint) = {step0, step1};
DEVICE uint shift64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)) + FOLD(i64(WIDE(a, b)) >> (c >> 26)) + FOLD(WIDE(c, a) >> (b & 63u)); }
DEVICE uint remainder64(uint a, uint b, uint c) { return FOLD(i64(WIDE(a, b)) % (i64(WIDE(c, a)) >> (b & 31u) << 2 | 2)); }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint shorts(uint a, uint b, uint c) { return short(MAX(short(a), short(b >> 16)) * (signed char)c) + (unsigned short)((unsigned short)a >> (c & 15u)); }
APART uint pointed(uint a, uint b, uint c) { return steps[a >> 31](b) * 3u + c; }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
DEVICE uint saturate(uint a, uint b, uint c) { return __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(int(b), int(c)) ^ __builtin_elementwise_sub_sat(c, a); }
DEVICE uint mad(uint a, uint b, uint c) { return a * b + c; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint bits(uint a, uint b, uint c) { return a & b | ~c; }
DEVICE uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
APART uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
DEVICE uint hpick(uint a, uint b, uint c) { return int(HALF(a) < HALF(b) ? MIN(HALF(c), half(-HALF(a))) : half(REAL(b) * 0.37f)) + AS(unsigned short, half(short(c))); }
DEVICE uint clamps(uint a, uint b, uint c) { return MIN(MAX(int(a), int(b)), int(c)); }
DEVICE uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  for (uint i1 = 0u; i1 < b.v[v2 % 128u] % 5u; i1++) {
    v1 = v1 * 31u + shift64(v2, remainder64(v3, v3, v0), v1);
    for (uint i2 = 0u; i2 < lea(n, group, group) % 5u; i2++) {
      switch (shl(1124404782u, i1, v1) % 5u) {
      case 0u: {
        uint i3 = 0u; do {
          if (pointed(50u, i1, i1) * 2654435761u >> 29 < 1u) {
            v2 = v2 * 31u + table[shorts(t, n, v3) % 6u];
            break;
          }
          v3 = v3 * 31u + remainder64(add(v2, v3, v1), v1, saturate(2u, group, 3u));
        } while (++i3 < b.v[994950956u % 128u] % 5u);
      }
      case 1u: {
        if (saturate(v0, v1, v1) * 2654435761u >> 29 < 2u) {
          for (uint i4 = 0u; i4 < own[n % 23u] % 5u; i4++) {
            v3 = v3 * 31u + mad(remainder64(v0, v2, i2), remainder64(n, group, v1), sar(v1, v2, i2));
            v0 = v0 * 31u + table[bits(2u, v2, n) % 6u];
            atomicAdd(o.v[shift64(v1, v3, i2) % 4u], add(bits(i2, i2, group), pointed(t, v1, v2), i2));
          }
          switch (remainder64(249u, n, v0) % 5u) {
          case 0u: {
            if (saturate(t, 0u, n) * 2654435761u >> 29 < 3u) {
              if (saturate(v0, 111u, v3) * 2654435761u >> 29 < 1u) {
                v2 = v2 * 31u + b.v[remainder64(v1, v0, v0) % 128u];
                break;
              }
              break;
            }
            break;
          }
          case 1u: {
            if (hpick(n, v2, v2) * 2654435761u >> 29 < 1u) {
              v2 = v2 * 31u + bits(flip(1770335597u, group, group), v2, clampu(group, t, v3));
              break;
            }
            break;
          }
          case 2u: {
            v3 = v3 * 31u + clamps(flip(v0, 3u, v0), n, sar(v1, v2, v2));
            break;
          }
          default: {
            if (hpick(v1, v1, i1) * 2654435761u >> 29 < 3u) {
              if (remainder64(v3, v3, v3) * 2654435761u >> 29 < 1u) {
                own[shr(v3, 2u, n) % 23u] = own[shr(v3, 2u, n) % 23u] * 31u + table[b.v[3u % 128u] % 6u];
                continue;
              }
              continue;
            }
            break;
          }
          }
        }
        break;
      }
      case 2u: {
        if (shr(n, t, v1) * 2654435761u >> 29 < 3u) {
          v1 = v1 * 31u + add(v0, shorts(n, 95u, v2), shl(group, v2, v2));
          continue;
        }
        break;
      }
      default: {
        if (mad(v2, i2, v3) * 2654435761u >> 29 < 3u) {
          v1 = v1 * 31u + shift64(v2, 1u, table[v0 % 6u]);
          break;
        }
        break;
      }
      }
      if (shorts(v3, t, i2) * 2654435761u >> 29 < 3u) {
        v1 = v1 * 31u + clamps(clamps(group, n, 5u), remainder64(i1, v1, i1), hpick(i1, 93u, v3));
        break;
      }
      v2 = v2 * 31u + flip(shift64(group, 1u, group), shorts(v3, 913616309u, 0u), v1);
    }
    if (own[n % 23u] * 2654435761u >> 29 < 2u) {
      break;
    }
  }
  board[t] = remainder64(v1, 2u, v0);
  barrier();
  v2 = v2 * 31u + board[saturate(5u, v2, 3519523600u) % 64u];
  barrier();
  if (saturate(group, 5u, 26u) * 2654435761u >> 29 < 5u) {
    { uint x = clamps(t, v3, v2); v2 = v2 * 31u + read_lane(x, t % 32u ^ 21u); }
    { uint x = saturate(v0, v0, v1); v0 = v0 * 31u + vote((x & 16u) != 0u); }
  }
  own[own[group % 23u] % 23u] = own[own[group % 23u] % 23u] * 31u + shift64(v1, pointed(3u, 3882487223u, 4090817082u), 253u);
  if (pointed(2530763930u, n, v3) * 2654435761u >> 29 < 2u) {
    v2 = v2 * 31u + add(hpick(v1, group, v2), shl(v3, group, v2), table[v2 % 6u]);
    FINISH; return;
  }
  FINISH
}
