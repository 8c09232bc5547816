// A table that the compiler puts in a bank of its own.
#ifdef FRAG
const float table[20] = float[](3, 1, 4, 1.5, 5, 9, 2, 6, 5.5, 3.5, 8, 9.5, 7, 0.25, 12, 13, 17, 19, 23, 29);
OUT(0, vec4 a)
void main() {
  a = vec4(table[PIXEL.x % 20], table[PIXEL.y % 20], table[PLACE % 19], 1);
}
#endif
