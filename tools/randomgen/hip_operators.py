"""Functions from 32-bit words to a word, in C++ that means the same on the host and on the device."""

from .operators import Operator

PRELUDE = """typedef unsigned long long u64;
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
#define APART DEVICE __attribute__((noinline))"""

HELPERS = {
    "primes": "DEVICE const unsigned short primes[11] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 65521};",
    "deeper": "APART uint deeper(uint x, uint depth) { return depth ? deeper(x * 5u + 1u, depth - 1) ^ deeper(x + depth, depth / 3) * 3u : x; }",
    "steps": "APART uint step0(uint x) { return x * 9u; } APART uint step1(uint x) { return x ^ x >> 7; }\n"
    "DEVICE uint (*steps[2])(uint) = {step0, step1};",
    "bump": "APART void bump(uint *place, uint by) { *place += by; }",
    "Parts": "struct Parts { uint x[5]; double y; };\nAPART Parts turned(Parts p, uint k) { p.x[k % 5u] += uint(p.y); p.y = k; return p; }",
}
"""Each is written out if an operator names it."""

# fmt: off
CHEAP = [Operator(*row) for row in [
    ("add", "a + b"), ("add3", "a - b + c"), ("mad", "a * b + c"), ("lea", "(a << 3) + b"), ("bits", "a & b | ~c"),
    ("flip", "a ^ (b | c)"), ("shl", "a << (b & 31u)"), ("shr", "a >> (b & 31u)"), ("sar", "int(a) >> (b & 31u)"),
    ("pick", "a < b ? c : b"), ("spick", "int(a) >= int(b) != (c > a) ? a : c"),
    ("clampu", "MAX(MIN(a, b), c >> 1)"), ("clamps", "MIN(MAX(int(a), int(b)), int(c))"),
]]
OTHERS = [Operator(*row) for row in [
    ("rotate", "__builtin_rotateleft32(a, b) ^ __builtin_bswap32(c)"),
    ("magnitude", "__builtin_abs(int(a) >> 1) * ((int(b) > 0) - (int(b) < 0))"),
    ("count", "__builtin_popcount(~a) + 64 * __builtin_ffs(b) + 4096 * (c ? __builtin_clz(c) : 32) + __builtin_clrsb(a)"),
    ("count64", "__builtin_popcountll(WIDE(a, b)) + 128 * __builtin_clzll(WIDE(a | 1u, b & c)) + __builtin_ctzll(WIDE(a & c, b | 8u))"),
    ("reverse", "__builtin_bitreverse32(a) + FOLD(__builtin_bitreverse64(WIDE(b, c)))"),
    ("extract", "(a >> (b & 15u) & (1u << (c & 15u)) - 1u) + (int(a << 7) >> 19)"),
    ("insert", "(a & c | b & ~c) + (a & 0xff00ff00u | b >> 8 & 0xffu | c << 16 & 0xff0000u)"),
    ("divide", "a / (b >> (c & 31u) | 1u) + a % 1009u"),
    ("sdivide", "int(a) / (int(b) >> 20 << 2 | 2) + uint(int(c) % (int(a) >> 9 << 2 | 2))"),
    ("divide64", "FOLD(WIDE(a, b) / (WIDE(c, a) >> (b & 63u) | 1u))"),
    ("remainder64", "FOLD(i64(WIDE(a, b)) % (i64(WIDE(c, a)) >> (b & 31u) << 2 | 2))"),
    ("small_divide", "(a & 0xfffu) / (b & 63u | 1u) + short(c) / (short(b) << 2 | 2)"),
    ("high", "uint(u64(a) * b >> 32) ^ uint(i64(int(a)) * int(c) >> 32)"),
    ("mul24", "(a & 0xffffffu) * (b >> 8) + uint(int(c) >> 8) * uint(int(a) >> 12)"),
    ("carry", "uint s, d; return __builtin_add_overflow(a, b, &s) * 5u + __builtin_sub_overflow(a, c, &d) * 9u + s + d;"),
    ("overflow", "int p, s; return __builtin_mul_overflow(int(a) >> 14, int(b) >> 15, &p) + 2 * __builtin_add_overflow(int(a), int(c), &s) + uint(p) + s;"),
    ("saturate", "__builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(int(b), int(c)) ^ __builtin_elementwise_sub_sat(c, a)"),
    ("add64", "FOLD(WIDE(a, b) + WIDE(c, a) - u64(int(c)))"),
    ("mul64", "FOLD(WIDE(a, b) * WIDE(c, b) + (WIDE(b, a) << 5))"),
    ("shift64", "FOLD(WIDE(a, b) << (c & 63u)) + FOLD(i64(WIDE(a, b)) >> (c >> 26)) + FOLD(WIDE(c, a) >> (b & 63u))"),
    ("min64", "FOLD(MIN(i64(WIDE(a, b)), i64(WIDE(c, b & a)))) + (WIDE(a, c) > WIDE(b, c))"),
    ("wide128", "unsigned __int128 p = (unsigned __int128)WIDE(a, b) * WIDE(c, a) + b; return FOLD(u64(p >> (c & 63u)));"),
    ("octets", "AS(uint, bytes(AS(bytes, a).wxzy + AS(bytes, b))) + (signed char)c"),
    ("shorts", "short(MAX(short(a), short(b >> 16)) * (signed char)c) + (unsigned short)((unsigned short)a >> (c & 15u))"),
    ("pairs", "AS(uint, ushort2(AS(ushort2, a) * AS(ushort2, b).yx + (AS(ushort2, c) >> (unsigned short)3))) ^ AS(uint, MIN(AS(short2, a), AS(short2, c)))"),
    ("pairs_sat", "AS(uint, __builtin_elementwise_add_sat(AS(short2, a), AS(short2, b))) + AS(uint, __builtin_elementwise_sub_sat(AS(ushort2, c), AS(ushort2, a)))"),
    # Clang 19 merges a neighbouring subtraction into a dot product as an addition, so none is left beside it.
    ("dots", "uint s = c >> 1; for (uint i = 0; i < 32; i += 8) s += (a >> i & 255u) * (b >> i & 255u); return s ^ s >> 3;"),
    ("fmad", "AS(uint, REAL(a) * REAL(b) - __builtin_fabsf(REAL(c)) * 0.3f)"),
    ("fused", "AS(uint, __builtin_fmaf(float(HALF(a)), -float(HALF(b)), REAL(c))) + AS(uint, __builtin_fmaf(ROUGH(a), 1.7f, ROUGH(c)))"),
    ("whole", "int(__builtin_floorf(REAL(a))) + 3 * int(__builtin_rintf(REAL(b) * 32.0f)) + int(__builtin_ceilf(REAL(c))) + int(__builtin_roundf(REAL(a) * 32.0f))"),
    ("fclamp", "AS(uint, __builtin_fmaxf(REAL(a), REAL(b)) > REAL(c) ? __builtin_fminf(__builtin_fmaxf(REAL(a) / 512.0f, 0.0f), 1.0f) : __builtin_copysignf(REAL(b), REAL(c)))"),
    ("fdivide", "AS(uint, ROUGH(a) / ROUGH(b)) + AS(uint, 1.0f / REAL(c))"),
    ("froot", "AS(uint, __builtin_sqrtf(__builtin_fabsf(ROUGH(a)))) + b"),
    ("exponents", "int e; float m = __builtin_frexpf(ROUGH(a), &e); return AS(uint, __builtin_ldexpf(m, int(b) >> 26)) + e;"),
    ("classes", "float x = AS(float, a | b & 0x7f800000u); return __builtin_isnan(x) + 2 * __builtin_isinf(x) + 4 * __builtin_isnormal(x);"),
    ("tofloat", "AS(uint, float(a)) ^ AS(uint, float(int(b))) ^ AS(uint, float(c >> 8 & 255u)) ^ AS(uint, float(i64(WIDE(a, c))))"),
    ("toint64", "FOLD(i64(ROUGH(a) * 0x1p50f)) + FOLD(u64(double(b) * 12345.678))"),
    ("doubles", "FOLD(AS(u64, __builtin_fma(double(a), double(int(b)), 0.25) + double(WIDE(c, a))))"),
    ("ddivide", "FOLD(AS(u64, ROUGH64(a, b) / ROUGH64(c, a)))"),
    ("droot", "FOLD(AS(u64, __builtin_sqrt(__builtin_fabs(ROUGH64(a, b))) + __builtin_floor(double(c) / 8)))"),
    ("narrow", "double r = double(a) * 0.1; return r < double(b >> 3) ? AS(uint, float(r)) : uint(r);"),
    ("halves", "half2 r = half2{HALF(a), HALF(b)} * HALF(c) + half2{half(0.25), -HALF(a)}; return AS(uint, r);"),
    ("hpick", "int(HALF(a) < HALF(b) ? MIN(HALF(c), half(-HALF(a))) : half(REAL(b) * 0.37f)) + AS(unsigned short, half(short(c)))"),
    ("indexed", "words w; for (uint i = 0; i < 16; i++) w[i] = a * i ^ c; w[b & 15u] = b; return w[c & 15u] + w[a >> 28];"),
    ("unaligned", "uint w[4] = {a, b, c, ~a}; u64 x; __builtin_memcpy((char *)w + b % 13u, &c, 4); __builtin_memcpy(&x, (char *)w + a % 9u, 8); return FOLD(x);"),
    ("lookup", "primes[a % 11u] * b"),
    ("recursive", "deeper(a, b & 3u)"),
    ("pointed", "steps[a >> 31](b) * 3u + c"),
    ("flat", "uint x = a, y = b; bump(c & 4u ? &x : &y, c); return x * 3u + y;"),
    ("by_value", "Parts p = turned({{a, b, c, 1, 2}, double(b)}, c); return p.x[a % 5u] + uint(p.y);"),
]]
# fmt: on
