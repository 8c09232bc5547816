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
struct Shape { uint size; APART virtual uint area(uint x) const { return x + size; } };
struct Square : Shape { APART uint area(uint x) const override { return x * size; } };
struct Frame : Shape { const Shape *inner; APART uint area(uint x) const override { return inner->area(x >> 3) ^ size; } };
APART uint measure(const Shape *shape, uint x) { return shape->area(x) + 1u; }
DEVICE uint add3(uint a, uint b, uint c) { return a - b + c; }
DEVICE uint add(uint a, uint b, uint c) { return a + b; }
APART uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
DEVICE uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
DEVICE uint unaligned(uint a, uint b, uint c) { uint w[4] = {a, b, c, ~a}; u64 x; __builtin_memcpy((char *)w + b % 13u, &c, 4); __builtin_memcpy(&x, (char *)w + a % 9u, 8); return FOLD(x); }
DEVICE uint dispatched(uint a, uint b, uint c) { Shape p; Square q; Frame r; p.size = b; q.size = c; r.size = a; r.inner = b & 8u ? &p : &q; const Shape *all[3] = {&p, &q, &r}; return measure(all[a % 3u], c); }
DEVICE uint halves(uint a, uint b, uint c) { half2 r = half2{HALF(a), HALF(b)} * HALF(c) + half2{half(0.25), -HALF(a)}; return AS(uint, r); }
DEVICE uint pointed(uint a, uint b, uint c) { return steps[a >> 31](b) * 3u + c; }
DEVICE uint octets(uint a, uint b, uint c) { return AS(uint, bytes(AS(bytes, a).wxzy + AS(bytes, b))) + (signed char)c; }
APART uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
DEVICE uint sar(uint a, uint b, uint c) { return int(a) >> (b & 31u); }
DEVICE uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
DEVICE uint clampu(uint a, uint b, uint c) { return MAX(MIN(a, b), c >> 1); }
PROGRAM {
  SHARED uint board[THREADS];
  uint t = THREAD, group = GROUP, id = group * THREADS + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v1 = v1 * 31u + add3(n, add(n, v1, v1), spick(v0, group, v0));
  board[t] = unaligned(group, v2, v2);
  barrier();
  v2 = v2 * 31u + board[dispatched(v2, v0, v0) % 40u];
  barrier();
  board[t] = halves(v1, v0, v3);
  barrier();
  v0 = v0 * 31u + board[pointed(v3, v2, 0u) % 40u];
  barrier();
  uint i1 = 0u; do {
    if (dispatched(v0, v3, n) * 2654435761u >> 29 < 1u) {
      continue;
    }
    own[b.v[v1 % 80u] % 23u] = own[b.v[v1 % 80u] % 23u] * 31u + octets(2090322421u, n, n);
    atomicAdd(o.v[dispatched(132u, v0, n) % 4u], flip(v0, halves(n, n, 7u), own[v3 % 23u]));
  } while (++i1 < octets(v1, v2, v0) % 5u);
  v3 = v3 * 31u + sar(v0, lea(v3, v3, 3u), own[v0 % 23u]);
  v0 = v0 * 31u + halves(table[v1 % 6u], v0, unaligned(group, group, n));
  v1 = v1 * 31u + clampu(group, dispatched(t, group, v2), v1);
  FINISH
}
