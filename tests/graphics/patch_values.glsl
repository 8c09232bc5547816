// Invocations pass values through outputs, across barriers.
//! patch=3
#ifdef TESC
layout(vertices = 3) out;
IN(0, vec4 tints[]) OUT(0, vec4 corners[]) layout(location = 1) patch out vec4 total; layout(location = 2) patch out float each[3];
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  corners[gl_InvocationID] = tints[gl_InvocationID];
  each[gl_InvocationID] = tints[gl_InvocationID].y;
  barrier();
  vec4 next = corners[(gl_InvocationID + 1) % 3] + each[2 - gl_InvocationID];
  barrier();
  corners[gl_InvocationID] = next;
  barrier();
  if (gl_InvocationID == 0) total = corners[0] + corners[1] * 2.0 + corners[2] * 4.0;
  if (gl_InvocationID == 0) {
    gl_TessLevelOuter = float[](2, 2, 2, 0);
    gl_TessLevelInner = float[](2, 0);
  }
}
#endif
#ifdef TESE
layout(triangles, equal_spacing, cw) in;
IN(0, vec4 corners[]) OUT(0, vec4 tint) layout(location = 1) patch in vec4 total; layout(location = 2) patch in float each[3];
void main() {
  precise vec4 place = gl_in[0].gl_Position * gl_TessCoord.x + gl_in[1].gl_Position * gl_TessCoord.y + gl_in[2].gl_Position * gl_TessCoord.z;
  gl_Position = place;
  tint = total + corners[2] + each[gl_PrimitiveID % 3];
}
#endif
