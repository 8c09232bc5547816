// Points of several sizes, and the coordinates within them.
//! topology=points
#ifdef VERT
OUT(0, vec4 tint)
void main() {
  gl_Position = vec4(position.xyz * 0.75, position.w);
  gl_PointSize = 2 + gl_VertexIndex % 4;
  tint = colour;
}
#endif
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = vec4(gl_PointCoord, tint.xy);
}
#endif
