// The `__nv_*` functions that the benchmarks call, so that their PTX is whole and NVIDIA's driver can run it too.
// Each has the usual shape, a reduction and a short series, and is good for the benchmarks' arguments alone.
#pragma once
#define NV(Result, name) extern "C" __device__ inline __attribute__((always_inline)) Result __nv_##name

// The coefficients begin with the constant one.
template <class T, class... Rest> ANYWARP_DEVICE T series(T x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) return first;
  else return __builtin_elementwise_fma(series(x, rest...), x, T(first));
}

NV(int, min)(int x, int y) { return x < y ? x : y; }
NV(int, max)(int x, int y) { return x < y ? y : x; }
NV(int, abs)(int x) { return __builtin_abs(x); }
NV(int, clz)(int x) { return __builtin_clzg(unsigned(x), 32); }
NV(int, popc)(int x) { return __builtin_popcount(x); }
NV(unsigned long long, umul64hi)(unsigned long long x, unsigned long long y) { return __nvvm_mulhi_ull(x, y); }
NV(float, uint_as_float)(unsigned bits) { return __builtin_bit_cast(float, bits); }
NV(float, fmul_rn)(float x, float y) { return __nvvm_mul_rn_f(x, y); }
NV(float, fabsf)(float x) { return __builtin_fabsf(x); }
NV(float, floorf)(float x) { return __builtin_floorf(x); }
NV(float, fminf)(float x, float y) { return __builtin_fminf(x, y); }
NV(float, fmaxf)(float x, float y) { return __builtin_fmaxf(x, y); }
NV(float, fmaf)(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
NV(float, sqrtf)(float x) { return __nvvm_sqrt_rn_f(x); }
NV(double, sqrt)(double x) { return __nvvm_sqrt_rn_d(x); }
NV(float, rsqrtf)(float x) { return __nvvm_rsqrt_approx_f(x); }
NV(float, fast_expf)(float x) { return __nvvm_ex2_approx_f(x * float(M_LOG2E)); }

NV(float, expf)(float x) {
  float whole = __builtin_fminf(__builtin_fmaxf(__builtin_rintf(x * float(M_LOG2E)), -126), 127);
  float rest = fmaf(x, float(M_LOG2E - float(M_LOG2E)), fmaf(x, float(M_LOG2E), -whole));
  return __nvvm_ex2_approx_ftz_f(rest) * __uint_as_float((int(whole) + 127) << 23);
}

NV(double, exp)(double x) {
  double whole = __builtin_rint(__builtin_fmax(x, -700) * M_LOG2E), rest = __builtin_fma(whole, -M_LN2, __builtin_fmax(x, -700));
  double power = __builtin_bit_cast(double, (long)(int(whole) + 1023) << 52);
  return power * series(rest, 1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800);
}

NV(float, logf)(float x) {
  int bits = __builtin_bit_cast(int, x), exponent = (bits - __builtin_bit_cast(int, float(M_SQRT1_2))) >> 23;
  float near_one = __uint_as_float(bits - (exponent << 23)), ratio = __nvvm_div_approx_f(near_one - 1, near_one + 1);
  float logarithm = fmaf(exponent, float(M_LN2), ratio * series(ratio * ratio, 2, 2. / 3, 2. / 5, 2. / 7, 2. / 9));
  return x > 0 ? logarithm : x == 0 ? -INFINITY : NAN;
}

NV(float, powf)(float x, float y) { return x == 0 ? 0 : expf(y * logf(x)); }

ANYWARP_DEVICE float turned_sine(float x, int more_quarters) {
  float quarters = __builtin_rintf(x * float(M_2_PI));
  float rest = fmaf(quarters, -float(M_PI_2 - float(M_PI_2)), fmaf(quarters, -float(M_PI_2), x)), square = rest * rest;
  int quadrant = int(quarters) + more_quarters;
  float value = quadrant & 1 ? series(square, 1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320) : rest * series(square, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880);
  return quadrant & 2 ? -value : value;
}
NV(float, sinf)(float x) { return turned_sine(x, 0); }
NV(float, cosf)(float x) { return turned_sine(x, 1); }

NV(float, tanhf)(float x) {
  float large = __builtin_copysignf(1 - __nvvm_div_approx_f(2, __expf(2 * fminf(fabsf(x), 10)) + 1), x);
  return fabsf(x) < 0.3f ? x * series(x * x, 1, -1. / 3, 2. / 15, -17. / 315, 62. / 2835) : large;
}

// Formula 7.1.26 of Abramowitz and Stegun.
NV(float, erfcf)(float x) {
  float t = __nvvm_div_approx_f(1, fmaf(fabsf(x), 0.3275911f, 1));
  float tail = t * series(t, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429) * expf(-x * x);
  return x < 0 ? 2 - tail : tail;
}
#undef NV
