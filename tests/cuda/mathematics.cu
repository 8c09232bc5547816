// Checks the `__nv_*` functions, which anywarp defines, against the host's C library.
#include "../hip/check.h"

#define FUNCTIONS(F) \
  F(acos(x / 4)) F(asin(x / 4)) F(atan(x)) F(acosh(x + 5)) F(asinh(x)) F(atanh(x / 4)) F(atan2(x, y)) F(cbrt(x)) F(ceil(x)) \
  F(copysign(y, x)) F(cos(x)) F(cosh(x)) F(erf(x)) F(erfc(x)) F(exp(x)) F(exp2(x)) F(expm1(x)) F(fabs(x)) F(fdim(x, y)) F(floor(x)) \
  F(fma(x, y, y)) F(fmax(x, y)) F(fmin(x, y)) F(fmod(x, y)) F(hypot(x, y)) F(ilogb(y)) F(ldexp(x, 3)) F(lgamma(y + 3)) F(llrint(x)) \
  F(llround(x)) F(log(y)) F(log10(y)) F(log1p(y)) F(log2(y)) F(logb(y)) F(nextafter(x, y)) F(pow(y, x)) F(remainder(x, y)) F(rint(x)) \
  F(round(x)) F(sin(x)) F(sinh(x)) F(sqrt(y)) F(tan(x)) F(tanh(x)) F(tgamma(y)) F(trunc(x)) F(isnan(x)) F(isinf(x)) F(signbit(x)) \
  F(frexp(x, &exponent)) F(exponent) F(modf(x, &whole)) F(whole)
#define STORE(call) *out++ = call;
#define NAME(call) #call,

static const char *NAMES[] = {FUNCTIONS(NAME)};
constexpr int COUNT = sizeof NAMES / sizeof *NAMES, THREADS = 32;

// The arguments are exact in a `float`.
template <class T> __host__ __device__ __forceinline__ void evaluate(int thread, T *out) {
  using namespace std;
  T x = (thread - 16) * 0.21875f + 0.0625f, y = thread * 0.34375f + 0.125f, whole;
  int exponent;
  FUNCTIONS(STORE)
}

// Lavapipe emulates doubles, and one kernel with all the functions would overflow its threads' stacks.
constexpr int PARTS = 8;

template <int PART, class T> __global__ void kernel(T *out) {
  T all[COUNT];
  evaluate(threadIdx.x, all);
#pragma unroll
  for (int index = PART; index < COUNT; index += PARTS) out[COUNT * threadIdx.x + index] = all[index];
}

template <int PART, class T> static void launch_from(T *out) {
  kernel<PART><<<1, THREADS>>>(out);
  if constexpr (PART + 1 < PARTS) launch_from<PART + 1>(out);
}

template <class T> static void compare(T epsilon) {
  T *found;
  double expected[COUNT];
  OK(cudaMallocManaged(&found, COUNT * THREADS * sizeof(T)));
  launch_from<0>(found);
  OK(cudaDeviceSynchronize());
  for (int thread = 0; thread < THREADS; thread++) {
    evaluate(thread, expected);
    for (int index = 0; index < COUNT; index++, found++) {
      // CUDA's manual allows most of these 4 units in the last place, or fewer.
      bool is_near = fabs(*found - expected[index]) <= 4 * epsilon * fabs(expected[index]);
      if (!is_near) fprintf(stderr, "%s in thread %d is %.17g, not %.17g\n", NAMES[index], thread, *found, expected[index]);
      CHECK(is_near);
    }
  }
}

int main() { compare(0x1p-23f), compare(0x1p-52); }
