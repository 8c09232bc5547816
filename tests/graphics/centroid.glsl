// One input at the centroid, and one at both the centre and the centroid.
//! samples=4 targets=float,float
#ifdef VERT
layout(location = 1) centroid out vec4 inside;
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  tint = colour;
  inside = colour.yzwx;
}
#endif
#ifdef FRAG
IN(0, vec4 tint) layout(location = 1) centroid in vec4 inside;
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  a = inside;
  b = vec4(tint.xy, interpolateAtCentroid(tint).xy);
}
#endif
