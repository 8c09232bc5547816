// With early tests, the depth that the shader writes is ignored and a dropped pixel keeps its own.
#ifdef FRAG
layout(early_fragment_tests) in;
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  if (PIXEL.x < 8) discard;
  gl_FragDepth = 0.99;
  a = tint;
}
#endif
