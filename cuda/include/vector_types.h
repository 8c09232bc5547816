// CUDA's short vectors, with the alignments that its programming guide lists.
#pragma once

#define ANYWARP_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  ANYWARP_BOTH name##1 make_##name##1(T x) { return {x}; } \
  ANYWARP_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; } \
  ANYWARP_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  ANYWARP_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

ANYWARP_VECTORS(char, signed char)
ANYWARP_VECTORS(uchar, unsigned char)
ANYWARP_VECTORS(short, short)
ANYWARP_VECTORS(ushort, unsigned short)
ANYWARP_VECTORS(int, int)
ANYWARP_VECTORS(uint, unsigned)
ANYWARP_VECTORS(long, long)
ANYWARP_VECTORS(ulong, unsigned long)
ANYWARP_VECTORS(longlong, long long)
ANYWARP_VECTORS(ulonglong, unsigned long long)
ANYWARP_VECTORS(float, float)
ANYWARP_VECTORS(double, double)
#undef ANYWARP_VECTORS

struct dim3 {
  unsigned x, y, z;
  ANYWARP_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  ANYWARP_BOTH constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  ANYWARP_BOTH constexpr operator uint3() const { return {x, y, z}; }
};
