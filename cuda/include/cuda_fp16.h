// Halves and their pairs, on clang's `_Float16`.
#pragma once
#include "cuda_runtime.h"

typedef _Float16 __half, half;
typedef __half __half2 __attribute__((ext_vector_type(2))), half2 __attribute__((ext_vector_type(2)));

ANYWARP_BOTH __half __float2half(float x) { return x; }
ANYWARP_BOTH __half __float2half_rn(float x) { return x; }
ANYWARP_BOTH float __half2float(__half x) { return x; }
ANYWARP_BOTH __half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(__half, bits); }
ANYWARP_BOTH unsigned short __half_as_ushort(__half x) { return __builtin_bit_cast(unsigned short, x); }

ANYWARP_BOTH __half2 make_half2(__half low, __half high) { return __half2{low, high}; }
ANYWARP_BOTH __half2 __halves2half2(__half low, __half high) { return __half2{low, high}; }
ANYWARP_BOTH __half2 __half2half2(__half x) { return x; }
ANYWARP_BOTH __half2 __floats2half2_rn(float low, float high) { return make_half2(low, high); }
ANYWARP_BOTH __half2 __float2half2_rn(float x) { return make_half2(x, x); }
ANYWARP_BOTH __half2 __float22half2_rn(float2 pair) { return make_half2(pair.x, pair.y); }
ANYWARP_BOTH float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
ANYWARP_BOTH __half __low2half(__half2 pair) { return pair.x; }
ANYWARP_BOTH __half __high2half(__half2 pair) { return pair.y; }
ANYWARP_BOTH float __low2float(__half2 pair) { return pair.x; }
ANYWARP_BOTH float __high2float(__half2 pair) { return pair.y; }
ANYWARP_BOTH __half2 __low2half2(__half2 pair) { return pair.xx; }
ANYWARP_BOTH __half2 __high2half2(__half2 pair) { return pair.yy; }

#ifdef __CUDA__
#define ANYWARP_HALF_ARITHMETIC(T, ending) \
  ANYWARP_DEVICE T __hadd##ending(T x, T y) { return x + y; } \
  ANYWARP_DEVICE T __hsub##ending(T x, T y) { return x - y; } \
  ANYWARP_DEVICE T __hmul##ending(T x, T y) { return x * y; } \
  ANYWARP_DEVICE T __hneg##ending(T x) { return -x; } \
  ANYWARP_DEVICE T __habs##ending(T x) { return __builtin_elementwise_abs(x); } \
  ANYWARP_DEVICE T __hmin##ending(T x, T y) { return __builtin_elementwise_min(x, y); } \
  ANYWARP_DEVICE T __hmax##ending(T x, T y) { return __builtin_elementwise_max(x, y); } \
  ANYWARP_DEVICE T __hfma##ending(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }
ANYWARP_HALF_ARITHMETIC(__half, )
ANYWARP_HALF_ARITHMETIC(__half2, 2)
#undef ANYWARP_HALF_ARITHMETIC
#endif
