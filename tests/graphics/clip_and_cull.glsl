// Two clip distances, which the pixel shader reads, and a cull distance.
#ifdef VERT
out float gl_ClipDistance[2]; out float gl_CullDistance[1];
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  gl_ClipDistance[0] = colour.x - 0.25;
  gl_ClipDistance[1] = position.y + 0.5;
  gl_CullDistance[0] = gl_VertexIndex < 12 ? 1.0 : -1.0;
  tint = colour;
}
#endif
#ifdef FRAG
IN(0, vec4 tint) in float gl_ClipDistance[2];
OUT(0, vec4 a)
void main() {
  a = vec4(tint.xy, gl_ClipDistance[0], gl_ClipDistance[1]);
}
#endif
