// Every target, of every type.
//! targets=float,uint,sint,red,float,uint,half,float
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a) OUT(1, uvec4 b) OUT(2, ivec4 c) OUT(3, float d) OUT(4, vec4 e) OUT(5, uvec4 f) OUT(6, vec4 g) OUT(7, vec4 h)
void main() {
  a = tint;
  b = uvec4(PIXEL, PLACE, 0xffffffffu);
  c = -ivec4(PIXEL, PLACE, 1);
  d = UV.x;
  e = tint.wzyx;
  f = b * 0x9e3779b9u;
  g = UV.xyyx;
  h = gl_FragCoord;
}
#endif
