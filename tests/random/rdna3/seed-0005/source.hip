// Seed 5 of tools/fixtures/random-programs.
#define THREADS 40
#define GROUPS 2
#define TABLE_WORDS 6
#define OUTPUT_WORDS 324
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
DEVICE uint bits(uint a, uint b, uint c) { return a & b | ~c; }
DEVICE uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
APART uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
DEVICE uint halves(uint a, uint b, uint c) { half2 r = half2{HALF(a), HALF(b)} * HALF(c) + half2{half(0.25), -HALF(a)}; return AS(uint, r); }
DEVICE uint exponents(uint a, uint b, uint c) { int e; float m = __builtin_frexpf(ROUGH(a), &e); return AS(uint, __builtin_ldexpf(m, int(b) >> 26)) + e; }
DEVICE uint pointed(uint a, uint b, uint c) { return steps[a >> 31](b) * 3u + c; }
DEVICE uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
DEVICE uint magnitude(uint a, uint b, uint c) { return __builtin_abs(int(a) >> 1) * ((int(b) > 0) - (int(b) < 0)); }
DEVICE uint octets(uint a, uint b, uint c) { return AS(uint, bytes(AS(bytes, a).wxzy + AS(bytes, b))) + (signed char)c; }
APART uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
DEVICE uint unaligned(uint a, uint b, uint c) { uint w[4] = {a, b, c, ~a}; u64 x; __builtin_memcpy((char *)w + b % 13u, &c, 4); __builtin_memcpy(&x, (char *)w + a % 9u, 8); return FOLD(x); }
DEVICE uint clamps(uint a, uint b, uint c) { return MIN(MAX(int(a), int(b)), int(c)); }
DEVICE uint mad(uint a, uint b, uint c) { return a * b + c; }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
DEVICE uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
APART uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  uint i1 = 0u; do {
    v2 = v2 * 31u + bits(n, v1, v0);
    v1 = v1 * 31u + table[pick(n, 214u, v3) % 6u];
  } while (++i1 < b.v[3u % 80u] % 5u);
  switch (flip(203u, n, v0) % 5u) {
  case 0u: {
    if (pointed(v2, v1, v2) * 2654435761u >> 29 < 4u) {
      if (halves(v1, 775383947u, v2) * 2654435761u >> 29 < 2u) {
        break;
      }
      if (exponents(v2, group, v3) * 2654435761u >> 29 < 3u) {
        break;
      }
    }
    break;
  }
  case 1u: {
    v0 = v0 * 31u + b.v[spick(v3, 152u, v2) % 80u];
    break;
  }
  default: {
    uint i2 = 0u; do {
      v1 = v1 * 31u + pointed(exponents(38u, v1, v2), octets(v1, v2, t), v3);
      own[own[v1 % 23u] % 23u] = own[own[v1 % 23u] % 23u] * 31u + clampu(table[n % 6u], group, pointed(n, v0, t));
      v1 = v1 * 31u + pointed(unaligned(v1, group, v1), 97u, group);
    } while (++i2 < b.v[n % 80u] % 5u);
    break;
  }
  }
  switch (magnitude(group, v0, group) % 5u) {
  case 0u: {
    if (magnitude(463236449u, n, n) * 2654435761u >> 29 < 2u) {
      for (uint i3 = 0u; i3 < clampu(n, n, group) % 5u; i3++) {
        v2 = v2 * 31u + magnitude(b.v[n % 80u], halves(i3, group, v0), v3);
        for (uint i4 = 0u; i4 < magnitude(group, 7u, n) % 5u; i4++) {
          v1 = v1 * 31u + clampu(i4, exponents(i4, 3059522270u, t), exponents(group, v0, n));
          if (sar(v2, v3, group) * 2654435761u >> 29 < 2u) {
            v2 = v2 * 31u + bits(v1, group, i4);
            break;
          }
        }
      }
      v1 = v1 * 31u + add(shr(v0, v0, group), n, unaligned(v2, n, t));
    }
    break;
  }
  case 1u: {
    own[add3(v1, v2, t) % 23u] = own[add3(v1, v2, t) % 23u] * 31u + exponents(exponents(v1, v2, 3u), group, clampu(v1, v2, v0));
    break;
  }
  default: {
    if (pointed(v3, 304544881u, n) * 2654435761u >> 29 < 2u) {
      v2 = v2 * 31u + own[octets(v0, v0, n) % 23u];
      break;
    }
  }
  }
  if (halves(group, v2, 5u) * 2654435761u >> 29 < 5u) {
    if (unaligned(v3, n, n) * 2654435761u >> 29 < 2u) {
      FINISH; return;
    }
    own[exponents(v0, v1, t) % 23u] = own[exponents(v0, v1, t) % 23u] * 31u + halves(pointed(v0, v3, t), magnitude(v2, n, v1), n);
  } else {
    if (b.v[group % 80u] * 2654435761u >> 29 < 2u) {
      v2 = v2 * 31u + table[own[v2 % 23u] % 6u];
      FINISH; return;
    }
    if (octets(v0, n, n) * 2654435761u >> 29 < 1u) {
      v0 = v0 * 31u + b.v[add3(v2, v2, n) % 80u];
      FINISH; return;
    }
  }
  if (halves(group, group, 7u) * 2654435761u >> 29 < 4u) {
    own[magnitude(v3, v1, v3) % 23u] = own[magnitude(v3, v1, v3) % 23u] * 31u + add(v2, octets(v0, v3, v2), t);
    atomicAdd(o.v[own[v3 % 23u] % 4u], magnitude(v2, pointed(2902851242u, v2, v0), v2));
  } else {
    own[octets(v0, v0, v3) % 23u] = own[octets(v0, v0, v3) % 23u] * 31u + shl(n, v3, unaligned(v0, t, v0));
    atomicAdd(o.v[unaligned(3933134368u, v3, n) % 4u], pointed(exponents(v3, v0, 2u), lea(t, t, group), octets(n, v1, v2)));
  }
  uint i5 = 0u; do {
    v0 = v0 * 31u + own[b.v[v0 % 80u] % 23u];
    if (pointed(group, group, t) * 2654435761u >> 29 < 2u) {
      break;
    }
  } while (++i5 < unaligned(1601089728u, 3794151960u, n) % 5u);
  FINISH
}
