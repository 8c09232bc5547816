// Each atomic operation, with and without its result.
//! targets=uint
#ifdef FRAG
COUNTS BALANCES CELLS ROW ROWS OUT(0, uvec4 a)
void main() {
  imageAtomicAdd(counts, ivec2(PIXEL.x, 0), PLACE);
  imageAtomicMin(counts, ivec2(PIXEL.x, 1), PLACE * 0x9e3779b9u);
  imageAtomicMax(counts, ivec2(PIXEL.x, 2), PLACE * 0x9e3779b9u);
  imageAtomicXor(counts, ivec2(PIXEL.x, 3), PLACE);
  imageAtomicMin(balances, ivec2(0, PIXEL.y), PLACE * 0x61c88647);
  imageAtomicMax(balances, ivec2(1, PIXEL.y), PLACE * 0x61c88647);
  uint old = imageAtomicOr(cells, PLACE, 0xff00u);
  a = uvec4(old, imageAtomicAnd(row, PLACE, old), imageAtomicExchange(rows, PIXEL, PLACE), imageAtomicCompSwap(rows, PIXEL, PLACE & ~1, 77));
}
#endif
