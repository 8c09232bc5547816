// `nvcuda::wmma` for products of 16 x 16 halves with `float` sums.
#pragma once
#include "cuda_fp16.h"

namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  static_assert(M == 16 && N == 16 && K == 16 && sizeof(T) == (__is_same(Use, accumulator) ? 4 : 2), "this header has no such matrix");
  static constexpr int num_elements = 32 / sizeof(T);
  alignas(4) T x[num_elements];
};
template <class Use, class Layout> using Factor = fragment<Use, 16, 16, 16, half, Layout>;
using Sums = fragment<accumulator, 16, 16, 16, float>;

template <class Fragment, class T> ANYWARP_DEVICE void fill_fragment(Fragment &matrix, T value) {
  for (auto &element : matrix.x) element = value;
}

// The builtins exist only for the device, and take the order in memory as a constant.
#ifdef __CUDA_ARCH__
#define ANYWARP_MATRIX(builtin, ...) __hmma_m16n16k16_##builtin(__VA_ARGS__)
#else
#define ANYWARP_MATRIX(builtin, ...) void()
#endif

template <class Use, class Layout> ANYWARP_DEVICE void load_matrix_sync(Factor<Use, Layout> &matrix, const half *corner, unsigned pitch) {
  int words[8];
  if (__is_same(Use, matrix_a)) ANYWARP_MATRIX(ld_a, words, (const int *)corner, pitch, __is_same(Layout, col_major));
  else ANYWARP_MATRIX(ld_b, words, (const int *)corner, pitch, __is_same(Layout, col_major));
  __builtin_memcpy(matrix.x, words, sizeof words);
}

ANYWARP_DEVICE void load_matrix_sync(Sums &sums, const float *corner, unsigned pitch, layout_t layout) {
  if (layout == mem_row_major) ANYWARP_MATRIX(ld_c_f32, sums.x, corner, pitch, mem_row_major);
  else ANYWARP_MATRIX(ld_c_f32, sums.x, corner, pitch, mem_col_major);
}

ANYWARP_DEVICE void store_matrix_sync(float *corner, const Sums &sums, unsigned pitch, layout_t layout) {
  if (layout == mem_row_major) ANYWARP_MATRIX(st_c_f32, corner, sums.x, pitch, mem_row_major);
  else ANYWARP_MATRIX(st_c_f32, corner, sums.x, pitch, mem_col_major);
}

template <class Left, class Right>
ANYWARP_DEVICE void mma_sync(Sums &result, const Factor<matrix_a, Left> &a, const Factor<matrix_b, Right> &b, const Sums &sums) {
  int left[8], right[8];
  __builtin_memcpy(left, a.x, sizeof left);
  __builtin_memcpy(right, b.x, sizeof right);
  ANYWARP_MATRIX(mma_f32f32, result.x, left, right, sums.x, 2 * __is_same(Left, col_major) + __is_same(Right, col_major), 0);
}
#undef ANYWARP_MATRIX
}  // namespace nvcuda::wmma
