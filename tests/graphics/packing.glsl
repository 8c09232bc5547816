// Halves, bytes, bit fields and division.
//! targets=uint,float
#ifdef FRAG
DATA OUT(0, uvec4 a) OUT(1, vec4 b)
void main() {
  uint word = data.u[PIXEL.x & 3][PIXEL.y & 3];
  a = uvec4(packHalf2x16(UV), bitfieldInsert(word, PLACE, PIXEL.x & 15, 9), word / uint(PIXEL.y + 1), findMSB(word >> PIXEL.x));
  b = vec4(unpackHalf2x16(word & 0x3fff3fffu | 0x04000400u), floor(UV.x * 7.0), clamp(UV.y * 3.0 - 1.0, 0.0, 1.0));
}
#endif
