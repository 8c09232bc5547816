// Two sources for one blend.
//! dual_source=on targets=half
#ifdef FRAG
layout(location = 0, index = 0) out vec4 a; layout(location = 0, index = 1) out vec4 b;
void main() {
  a = vec4(PIXEL, 3, 5);
  b = vec4(0.5, 0.25, UV);
}
#endif
