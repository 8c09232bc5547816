// A depth of its own, after a full target and one with a single channel.
//! targets=float,red
#ifdef FRAG
IN(0, vec4 tint) OUT(0, vec4 a) OUT(1, float b)
void main() {
  a = tint;
  b = UV.y;
  gl_FragDepth = UV.x * 0.5;
}
#endif
