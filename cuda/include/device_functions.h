// What kernels call. Most comes with clang, and its mathematics calls `__nv_*` functions that anywarp defines when it loads the PTX.
#pragma once
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>

typedef uint32_t cuuint32_t;

// Each of these needs those before it.
#include <__clang_cuda_builtin_vars.h>
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>

#define ANYWARP_AXES(name) \
  __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; } \
  __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
ANYWARP_AXES(threadIdx) ANYWARP_AXES(blockIdx) ANYWARP_AXES(blockDim) ANYWARP_AXES(gridDim)
#undef ANYWARP_AXES

extern "C" {
__device__ int vprintf(const char *, const char *), printf(const char *, ...);
__device__ void *malloc(size_t) __attribute__((nothrow, malloc)), free(void *) __attribute__((nothrow));
__device__ void __assertfail(const char *condition, const char *file, unsigned line, const char *function, size_t char_bytes);
// What the C library's `assert` calls.
ANYWARP_DEVICE void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  __assertfail(condition, file, line, function, 1);
}
}
namespace std {
using ::free;
using ::malloc;
}
#include <new>

ANYWARP_DEVICE size_t __cvta_generic_to_shared(const void *pointer) { return (size_t)(__attribute__((address_space(3))) void *)pointer; }
ANYWARP_DEVICE unsigned __isShared(const void *pointer) { return __nvvm_isspacep_shared(pointer); }
ANYWARP_DEVICE unsigned __isGlobal(const void *pointer) { return __nvvm_isspacep_global(pointer); }

#include <__clang_cuda_cmath.h>
// clang 19's reductions swap the mask and the value, so they get other names.
#define __reduce_add_sync anywarp_unused_add
#define __reduce_min_sync anywarp_unused_min
#define __reduce_max_sync anywarp_unused_max
#define __reduce_and_sync anywarp_unused_and
#define __reduce_or_sync anywarp_unused_or
#define __reduce_xor_sync anywarp_unused_xor
#include <__clang_cuda_intrinsics.h>
#undef __reduce_add_sync
#undef __reduce_min_sync
#undef __reduce_max_sync
#undef __reduce_and_sync
#undef __reduce_or_sync
#undef __reduce_xor_sync
#include <__clang_cuda_complex_builtins.h>

#define ANYWARP_REDUCTION(name, T, kind) \
  ANYWARP_DEVICE T __reduce_##name##_sync(unsigned lanes, T value) { \
    asm volatile("redux.sync." #name "." kind " %0, %0, %1;" : "+r"(value) : "r"(lanes)); \
    return value; \
  }
ANYWARP_REDUCTION(add, int, "s32") ANYWARP_REDUCTION(min, int, "s32") ANYWARP_REDUCTION(max, int, "s32")
ANYWARP_REDUCTION(add, unsigned, "u32") ANYWARP_REDUCTION(min, unsigned, "u32") ANYWARP_REDUCTION(max, unsigned, "u32")
ANYWARP_REDUCTION(and, unsigned, "b32") ANYWARP_REDUCTION(or, unsigned, "b32") ANYWARP_REDUCTION(xor, unsigned, "b32")
#undef ANYWARP_REDUCTION

#define ANYWARP_EXTREMES(Result, First, Second) \
  ANYWARP_BOTH Result min(First x, Second y) { return __builtin_elementwise_min((Result)x, (Result)y); } \
  ANYWARP_BOTH Result max(First x, Second y) { return __builtin_elementwise_max((Result)x, (Result)y); }
#define ANYWARP_MIXED_EXTREMES(Wider, Other) \
  ANYWARP_EXTREMES(Wider, Wider, Wider) ANYWARP_EXTREMES(Wider, Wider, Other) ANYWARP_EXTREMES(Wider, Other, Wider)
ANYWARP_MIXED_EXTREMES(unsigned, int)
ANYWARP_MIXED_EXTREMES(unsigned long, long)
ANYWARP_MIXED_EXTREMES(unsigned long long, long long)
ANYWARP_MIXED_EXTREMES(double, float)
ANYWARP_EXTREMES(long, long, long)
ANYWARP_EXTREMES(long long, long long, long long)
ANYWARP_EXTREMES(float, float, float)
#undef ANYWARP_MIXED_EXTREMES
#undef ANYWARP_EXTREMES
// clang has these two for the device.
inline int min(int x, int y) { return x < y ? x : y; }
inline int max(int x, int y) { return x < y ? y : x; }

// The overloads for `float` that clang declares and leaves to the toolkit.
#define ANYWARP_UNARY(name) static ANYWARP_DEVICE decltype(name##f(0)) name(float x) { return name##f(x); }
#define ANYWARP_BINARY(name, T) static ANYWARP_DEVICE float name(float x, T y) { return name##f(x, y); }
ANYWARP_UNARY(acosh) ANYWARP_UNARY(asinh) ANYWARP_UNARY(atanh) ANYWARP_UNARY(cbrt) ANYWARP_UNARY(erf) ANYWARP_UNARY(erfc)
ANYWARP_UNARY(exp2) ANYWARP_UNARY(expm1) ANYWARP_UNARY(ilogb) ANYWARP_UNARY(lgamma) ANYWARP_UNARY(llrint) ANYWARP_UNARY(llround)
ANYWARP_UNARY(log1p) ANYWARP_UNARY(log2) ANYWARP_UNARY(logb) ANYWARP_UNARY(lrint) ANYWARP_UNARY(lround) ANYWARP_UNARY(nearbyint)
ANYWARP_UNARY(rint) ANYWARP_UNARY(round) ANYWARP_UNARY(rsqrt) ANYWARP_UNARY(tgamma) ANYWARP_UNARY(trunc)
ANYWARP_BINARY(copysign, float) ANYWARP_BINARY(fdim, float) ANYWARP_BINARY(fmax, float) ANYWARP_BINARY(fmin, float)
ANYWARP_BINARY(hypot, float) ANYWARP_BINARY(nextafter, float) ANYWARP_BINARY(remainder, float)
ANYWARP_BINARY(scalbln, long) ANYWARP_BINARY(scalbn, int)
#undef ANYWARP_BINARY
#undef ANYWARP_UNARY
static ANYWARP_DEVICE float fma(float x, float y, float z) { return fmaf(x, y, z); }
static ANYWARP_DEVICE double nan(const char *) { return __builtin_nan(""); }
static ANYWARP_DEVICE float nanf(const char *) { return __builtin_nanf(""); }
ANYWARP_DEVICE void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
ANYWARP_DEVICE void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" ::"r"(time)); }

#define ANYWARP_DOT(Word, kind) \
  ANYWARP_DEVICE Word __dp4a(Word x, Word y, Word sum) { \
    asm("dp4a." kind "." kind " %0, %1, %2, %0;" : "+r"(sum) : "r"(x), "r"(y)); \
    return sum; \
  }
ANYWARP_DOT(int, "s32") ANYWARP_DOT(unsigned, "u32")
#undef ANYWARP_DOT

#define ANYWARP_ATOMIC(name, T, builtin) \
  ANYWARP_DEVICE T name(T *place, T value) { return builtin(place, value, __ATOMIC_RELAXED); } \
  ANYWARP_DEVICE T name##_block(T *place, T value) { return name(place, value); }
#define ANYWARP_INTEGER_ATOMICS(T) \
  ANYWARP_ATOMIC(atomicAdd, T, __atomic_fetch_add) ANYWARP_ATOMIC(atomicSub, T, __atomic_fetch_sub) \
  ANYWARP_ATOMIC(atomicMin, T, __atomic_fetch_min) ANYWARP_ATOMIC(atomicMax, T, __atomic_fetch_max) \
  ANYWARP_ATOMIC(atomicAnd, T, __atomic_fetch_and) ANYWARP_ATOMIC(atomicOr, T, __atomic_fetch_or) \
  ANYWARP_ATOMIC(atomicXor, T, __atomic_fetch_xor) ANYWARP_ATOMIC(atomicExch, T, __atomic_exchange_n)
ANYWARP_INTEGER_ATOMICS(int)
ANYWARP_INTEGER_ATOMICS(unsigned)
ANYWARP_INTEGER_ATOMICS(long long)
ANYWARP_INTEGER_ATOMICS(unsigned long long)
ANYWARP_ATOMIC(atomicAdd, float, __atomic_fetch_add)
ANYWARP_ATOMIC(atomicAdd, double, __atomic_fetch_add)
#undef ANYWARP_INTEGER_ATOMICS
#undef ANYWARP_ATOMIC

// Clang 19's builtins name no scope, so these are written as PTX.
#define ANYWARP_SWAP(name, T, instruction, registers) \
  ANYWARP_DEVICE T name(T *place, T expected, T value) { \
    asm volatile(instruction " %0, [%1], %0, %2;" : "+" registers(expected) : "l"(place), registers(value) : "memory"); \
    return expected; \
  }
#define ANYWARP_SYSTEM(name, T, operation, registers) \
  ANYWARP_DEVICE T name##_system(T *place, T value) { \
    asm volatile("atom.sys." operation " %0, [%1], %0;" : "+" registers(value) : "l"(place) : "memory"); \
    return value; \
  }
#define ANYWARP_SCOPED_ATOMICS(T, sign, bits, registers) \
  ANYWARP_SWAP(atomicCAS, T, "atom.cas.b" bits, registers) ANYWARP_SWAP(atomicCAS_block, T, "atom.cta.cas.b" bits, registers) \
  ANYWARP_SWAP(atomicCAS_system, T, "atom.sys.cas.b" bits, registers) ANYWARP_SYSTEM(atomicExch, T, "exch.b" bits, registers) \
  ANYWARP_SYSTEM(atomicMin, T, "min." sign bits, registers) ANYWARP_SYSTEM(atomicMax, T, "max." sign bits, registers) \
  ANYWARP_SYSTEM(atomicAnd, T, "and.b" bits, registers) ANYWARP_SYSTEM(atomicOr, T, "or.b" bits, registers) \
  ANYWARP_SYSTEM(atomicXor, T, "xor.b" bits, registers) ANYWARP_SYSTEM(atomicAdd, T, "add.u" bits, registers) \
  ANYWARP_DEVICE T atomicSub_system(T *place, T value) { return atomicAdd_system(place, (T)(0ull - value)); }
ANYWARP_SCOPED_ATOMICS(int, "s", "32", "r")
ANYWARP_SCOPED_ATOMICS(unsigned, "u", "32", "r")
ANYWARP_SCOPED_ATOMICS(long long, "s", "64", "l")
ANYWARP_SCOPED_ATOMICS(unsigned long long, "u", "64", "l")
ANYWARP_SYSTEM(atomicAdd, float, "add.f32", "f") ANYWARP_SYSTEM(atomicAdd, double, "add.f64", "d")
ANYWARP_SYSTEM(atomicExch, float, "exch.b32", "f")
ANYWARP_SYSTEM(atomicInc, unsigned, "inc.u32", "r") ANYWARP_SYSTEM(atomicDec, unsigned, "dec.u32", "r")
#undef ANYWARP_SCOPED_ATOMICS
#undef ANYWARP_SYSTEM
#undef ANYWARP_SWAP

ANYWARP_DEVICE float atomicExch(float *place, float value) {
  return __builtin_bit_cast(float, atomicExch((int *)place, __builtin_bit_cast(int, value)));
}
ANYWARP_DEVICE unsigned atomicInc(unsigned *place, unsigned last) { return __nvvm_atom_inc_gen_ui(place, last); }
ANYWARP_DEVICE unsigned atomicDec(unsigned *place, unsigned last) { return __nvvm_atom_dec_gen_ui(place, last); }
