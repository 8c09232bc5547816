// A demoted pixel still serves its neighbours.
#ifdef FRAG
#extension GL_EXT_demote_to_helper_invocation : require
OUT(0, vec4 a)
void main() {
  if (PLACE % 3 == 0) demote;
  float value = helperInvocationEXT() ? 100.0 : float(PIXEL.x * PIXEL.y);
  a = vec4(dFdxFine(PLACE % 3 == 0 ? 50.0 : value), dFdyFine(gl_FragCoord.y * gl_FragCoord.y), value, 1);
}
#endif
