// Quads from patches that grow from three vertices to four, and a domain shader that reads the levels.
//! patch=3
#ifdef TESC
layout(vertices = 4) out;
IN(0, vec4 tints[]) OUT(0, vec4 corners[])
void main() {
  corners[gl_InvocationID] = tints[gl_InvocationID % gl_PatchVerticesIn];
  if (gl_InvocationID == 0) {
    gl_TessLevelOuter = float[](2, 4, 2 + 2 * gl_PrimitiveID, 8);
    gl_TessLevelInner = float[](4, 2);
  }
}
#endif
#ifdef TESE
layout(quads, fractional_even_spacing, cw) in;
IN(0, vec4 corners[]) OUT(0, vec4 tint)
void main() {
  gl_Position = vec4((gl_TessCoord.xy + vec2(gl_PrimitiveID & 1, gl_PrimitiveID >> 1)) * 0.875 - 0.875, 0.5, 1);
  tint = corners[3] + vec4(gl_TessLevelOuter[2], gl_TessLevelInner[0], gl_PatchVerticesIn, gl_TessCoord.x * gl_TessCoord.y);
}
#endif
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = gl_FrontFacing ? tint : -tint;
}
#endif
