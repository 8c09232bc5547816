// The coverage comes in, and a mask goes out beside the depth.
//! samples=4
#ifdef FRAG
OUT(0, vec4 a)
void main() {
  a = vec4(gl_SampleMaskIn[0], PIXEL, 1);
  gl_SampleMask[0] = PLACE;
  gl_FragDepth = UV.y;
}
#endif
