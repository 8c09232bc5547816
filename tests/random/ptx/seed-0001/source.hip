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
APART uint stage0(uint x) { return x * 3u ^ x >> 1; }
APART uint stage1(uint x) { return x * 5u ^ x >> 2; }
APART uint stage2(uint x) { return x * 7u ^ x >> 3; }
APART uint stage3(uint x) { return x * 9u ^ x >> 4; }
APART uint stage4(uint x) { return x * 11u ^ x >> 5; }
APART uint stage5(uint x) { return x * 13u ^ x >> 6; }
APART uint stage6(uint x) { return x * 15u ^ x >> 7; }
DEVICE uint (*stages[7])(uint) = {stage0, stage1, stage2, stage3, stage4, stage5, stage6};
APART void bump(uint *place, uint by) { *place += by; }
DEVICE uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
DEVICE uint fdivide(uint a, uint b, uint c) { return AS(uint, ROUGH(a) / ROUGH(b)) + AS(uint, 1.0f / REAL(c)); }
DEVICE uint reverse(uint a, uint b, uint c) { return __builtin_bitreverse32(a) + FOLD(__builtin_bitreverse64(WIDE(b, c))); }
DEVICE uint flat(uint a, uint b, uint c) { uint x = a, y = b; bump(c & 4u ? &x : &y, c); return x * 3u + y; }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
APART uint mad(uint a, uint b, uint c) { return a * b + c; }
DEVICE uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
DEVICE uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u) + a % 1009u; }
DEVICE uint staged(uint a, uint b, uint c) { return stages[a % 7u](b) + c; }
DEVICE uint saturate(uint a, uint b, uint c) { return __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(int(b), int(c)) ^ __builtin_elementwise_sub_sat(c, a); }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
APART uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
DEVICE uint bits(uint a, uint b, uint c) { return a & b | ~c; }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  for (uint i1 = 0u; i1 < table[n % 6u] % 5u; i1++) {
    v1 = v1 * 31u + shl(fdivide(1001090105u, 229u, v2), v2, v1);
    if (own[v3 % 23u] * 2654435761u >> 29 < 4u) {
      if (add(191u, group, group) * 2654435761u >> 29 < 4u) {
        switch (staged(i1, v1, v0) % 5u) {
        case 0u: {
          if (staged(t, 244u, i1) * 2654435761u >> 29 < 4u) {
            v3 = v3 * 31u + flat(v1, n, add3(n, n, n));
            atomicAdd(o.v[mad(n, v1, group) % 4u], fdivide(spick(v2, v0, 153u), v0, v0));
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
            v1 = v1 * 31u + own[saturate(v0, t, i1) % 23u];
            atomicAdd(o.v[own[v3 % 23u] % 4u], table[own[n % 23u] % 6u]);
          } else {
            if (divide(v1, v3, v2) * 2654435761u >> 29 < 1u) {
              break;
            }
            v3 = v3 * 31u + lea(b.v[1u % 128u], group, add3(v3, group, i1));
          }
          break;
        }
        case 2u: {
          v2 = v2 * 31u + own[saturate(n, v1, v1) % 23u];
          break;
        }
        default: {
          v2 = v2 * 31u + b.v[b.v[v0 % 128u] % 128u];
        }
        }
        v0 = v0 * 31u + flip(reverse(group, group, 115u), flat(v1, 178u, v3), flip(n, 203u, group));
      } else {
        if (reverse(v1, group, i1) * 2654435761u >> 29 < 3u) {
          v0 = v0 * 31u + staged(i1, b.v[v1 % 128u], own[v2 % 23u]);
          break;
        }
        v0 = v0 * 31u + b.v[divide(n, t, v1) % 128u];
      }
      v1 = v1 * 31u + lea(saturate(v2, v2, v2), v1, v3);
    }
  }
  for (uint i2 = 0u; i2 < reverse(n, group, n) % 5u; i2++) {
    own[saturate(5u, v0, v1) % 23u] = own[saturate(5u, v0, v1) % 23u] * 31u + saturate(saturate(v2, t, v3), v3, v1);
    if (table[v1 % 6u] * 2654435761u >> 29 < 2u) {
      v0 = v0 * 31u + fdivide(reverse(v1, v1, v3), reverse(v2, v2, v1), clampu(v0, v0, n));
      break;
    }
    v3 = v3 * 31u + shl(v0, shl(i2, group, v3), t);
  }
  { uint x = lea(v2, v2, 0u); v3 = v3 * 31u + vote((x & 16u) != 0u); }
  if (own[v3 % 23u] * 2654435761u >> 29 < 2u) {
    own[table[v0 % 6u] % 23u] = own[table[v0 % 6u] % 23u] * 31u + fdivide(b.v[v3 % 128u], 1u, group);
    own[reverse(v1, v1, 1u) % 23u] = own[reverse(v1, v1, 1u) % 23u] * 31u + flat(v2, v1, spick(v1, 6u, v2));
  }
  v2 = v2 * 31u + flip(b.v[t % 128u], saturate(v0, v0, v0), v2);
  v0 = v0 * 31u + b.v[fdivide(255093868u, v2, v3) % 128u];
  FINISH
}
