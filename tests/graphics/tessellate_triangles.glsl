// Triangles with a different level on each edge.
//! patch=3
#ifdef TESC
layout(vertices = 3) out;
IN(0, vec4 tints[]) OUT(0, vec4 corners[])
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  corners[gl_InvocationID] = tints[gl_InvocationID];
  if (gl_InvocationID == 0) {
    gl_TessLevelOuter = float[](1, 2, 4, 0);
    gl_TessLevelInner = float[](2, 0);
  }
}
#endif
#ifdef TESE
layout(triangles, equal_spacing, ccw) in;
IN(0, vec4 corners[]) OUT(0, vec4 tint)
void main() {
  precise vec4 place = gl_in[0].gl_Position * gl_TessCoord.x + gl_in[1].gl_Position * gl_TessCoord.y + gl_in[2].gl_Position * gl_TessCoord.z;
  gl_Position = place;
  tint = vec4(gl_TessCoord, corners[1].x);
}
#endif
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = gl_FrontFacing ? tint : -tint;
}
#endif
