// A kernel for each function and type. A row has two arguments and then two results.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL(T, name, result)                \
  kernel void name##_##T(global T *rows) {     \
    global T *row = rows + 4 * get_global_id(0); \
    T x = row[0], y = row[1], second = 0;      \
    T##2 pair = (T##2)(x, y);                  \
    int n = y, whole = 0;                      \
    row[2] = result;                           \
    row[3] = whole ? whole : second;           \
  }
#define OF(name, result) KERNEL(half, name, result) KERNEL(float, name, result) KERNEL(double, name, result)
#define X(name) OF(name, name(x))
#define XY(name) OF(name, name(x, y))
#define XN(name) OF(name, name(x, n))

X(acos) X(acosh) X(acospi) X(asin) X(asinh) X(asinpi) X(atan) X(atanh) X(atanpi) X(cbrt) X(ceil) X(cos) X(cosh) X(cospi)
X(erf) X(erfc) X(exp) X(exp2) X(exp10) X(expm1) X(floor) X(lgamma) X(log) X(log2) X(log10) X(log1p) X(logb) X(rint) X(round)
X(rsqrt) X(sin) X(sinh) X(sinpi) X(sqrt) X(tan) X(tanh) X(tanpi) X(tgamma) X(trunc)
XY(atan2) XY(atan2pi) XY(copysign) XY(fdim) XY(fmod) XY(hypot) XY(nextafter) XY(pow) XY(powr) XY(remainder)
XN(ldexp) XN(pown) XN(rootn)
OF(divide, x / y) OF(fract, fract(x, &second)) OF(modf, modf(x, &second)) OF(sincos, sincos(x, &second))
OF(normalize, normalize(pair).x) OF(frexp, frexp(x, &whole)) OF(remquo, remquo(x, y, &whole))
