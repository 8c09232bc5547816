// An output array written at an index that varies, and an input array read at one.
#ifdef VERT
OUT(1, vec4 list[3])
void main() {
  gl_Position = position;
  for (int i = 0; i < 3; i++) list[i] = colour;
  list[gl_VertexIndex % 3] = colour.wzyx * 2.0;
}
#endif
#ifdef FRAG
IN(1, vec4 list[3])
OUT(0, vec4 a)
void main() {
  a = list[PIXEL.x % 3];
}
#endif
