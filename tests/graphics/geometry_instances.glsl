// Three invocations choose a layer, a viewport and a primitive id.
//! layers=3
#ifdef GEOM
layout(triangles, invocations = 3) in; layout(triangle_strip, max_vertices = 3) out;
IN(0, vec4 tints[]) OUT(0, vec4 tint)
void main() {
  for (int i = 0; i < 3; i++) {
    gl_Position = gl_in[i].gl_Position;
    gl_Layer = gl_InvocationID;
    gl_ViewportIndex = gl_InvocationID & 1;
    gl_PrimitiveID = gl_PrimitiveIDIn * 10 + gl_InvocationID;
    tint = tints[gl_InvocationID];
    EmitVertex();
  }
  EndPrimitive();
}
#endif
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = vec4(tint.xy, gl_Layer, gl_PrimitiveID);
}
#endif
