// Lines, with odd spacing.
//! patch=4
#ifdef TESC
layout(vertices = 4) out;
IN(0, vec4 tints[]) OUT(0, vec4 corners[])
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  corners[gl_InvocationID] = tints[gl_InvocationID];
  if (gl_InvocationID == 0) {
    gl_TessLevelOuter = float[](4, 2.5, 0, 0);
    gl_TessLevelInner = float[](0, 0);
  }
}
#endif
#ifdef TESE
layout(isolines, fractional_odd_spacing) in;
IN(0, vec4 corners[]) OUT(0, vec4 tint)
void main() {
  gl_Position = vec4((gl_TessCoord.xy + vec2(gl_PrimitiveID & 1, gl_PrimitiveID >> 1)) * 0.875 - 0.875, 0.5, 1);
  tint = vec4(gl_TessCoord.xy, corners[int(gl_TessCoord.y * 4.0)].zw);
}
#endif
