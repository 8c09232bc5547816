// Each kind of interpolation, in vectors of each size.
//! targets=float,float,float
#ifdef VERT
OUT(0, vec3 smoothly) layout(location = 1) noperspective out vec2 linearly; FLAT_OUT(2, float flatly) OUT(15, vec4 last)
void main() {
  gl_Position = position;
  smoothly = colour.xyz;
  linearly = colour.zw;
  flatly = colour.y;
  last = colour.wzyx;
}
#endif
#ifdef FRAG
IN(0, vec3 smoothly) layout(location = 1) noperspective in vec2 linearly; FLAT_IN(2, float flatly) IN(15, vec4 last)
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c)
void main() {
  a = vec4(smoothly, flatly);
  b = vec4(linearly, -smoothly.z, 2);
  c = last;
}
#endif
