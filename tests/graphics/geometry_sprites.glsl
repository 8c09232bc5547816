// Each point becomes a square and a triangle, unless it is dropped.
//! topology=points
#ifdef VERT
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  gl_PointSize = 1.0;
  tint = colour;
}
#endif
#ifdef GEOM
layout(points) in; layout(triangle_strip, max_vertices = 7) out;
IN(0, vec4 tints[]) OUT(0, vec4 tint)
void main() {
  if (gl_PrimitiveIDIn == 4) return;
  vec4 centre = gl_in[0].gl_Position * vec4(0.75, 0.75, 1, 1);
  for (int i = 0; i < 7; i++) {
    gl_Position = centre + vec4((i & 1) + (i >> 2), i >> 1 & 1, 0, 0) * centre.w * 0.25;
    tint = tints[0] * i;
    EmitVertex();
    if (i == 3) EndPrimitive();
  }
}
#endif
