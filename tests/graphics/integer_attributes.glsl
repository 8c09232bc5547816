// Signed and unsigned attributes pass through flat varyings, denormal and NaN patterns too.
//! targets=sint,uint
#ifdef VERT
FLAT_OUT(0, ivec4 s) FLAT_OUT(3, uvec4 u)
void main() {
  gl_Position = position;
  s = signedWords * 3 - 1;
  u = uvec4(unsignedWords.xy, unsignedWords.z | 0x7f800001u, unsignedWords.w >> 20);
}
#endif
#ifdef FRAG
FLAT_IN(0, ivec4 s) FLAT_IN(3, uvec4 u) OUT(0, ivec4 a) OUT(1, uvec4 b)
void main() {
  a = s >> 1;
  b = u;
}
#endif
