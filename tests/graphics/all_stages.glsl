// Points from the tessellator, made squares by a geometry shader.
//! patch=3
#ifdef TESC
layout(vertices = 3) out;
IN(0, vec4 tints[]) OUT(0, vec4 corners[]) DATA
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  corners[gl_InvocationID] = tints[gl_InvocationID];
  corners[gl_InvocationID] += data.f[gl_InvocationID];
  if (gl_InvocationID == 0) {
    gl_TessLevelOuter = float[](2, 2, 2, 2);
    gl_TessLevelInner = float[](2, 2);
  }
}
#endif
#ifdef TESE
layout(quads, equal_spacing, ccw, point_mode) in;
IN(0, vec4 corners[]) OUT(0, vec4 tint) PLANES
void main() {
  gl_Position = vec4((gl_TessCoord.xy * 0.75 + vec2(gl_PrimitiveID & 1, gl_PrimitiveID >> 1)) * 0.875 - 0.875, 0.5, 1);
  gl_PointSize = 1.0;
  tint = corners[0] + floor(textureLod(planes[0], gl_TessCoord.xy + 0.03125, 0.0) * 8.0);
}
#endif
#ifdef GEOM
layout(points) in; layout(triangle_strip, max_vertices = 4) out;
IN(0, vec4 tints[]) OUT(0, vec4 tint)
void main() {
  for (int i = 0; i < 4; i++) {
    gl_Position = gl_in[0].gl_Position + vec4(i & 1, i >> 1, 0, 0) * 0.125;
    tint = tints[0] + i;
    EmitVertex();
  }
}
#endif
