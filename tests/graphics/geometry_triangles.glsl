// Each triangle comes out with its corners turned.
#ifdef GEOM
layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
IN(0, vec4 tints[]) OUT(0, vec4 tint)
void main() {
  for (int i = 0; i < 3; i++) {
    gl_Position = gl_in[i].gl_Position;
    tint = tints[(i + 1) % 3];
    EmitVertex();
  }
}
#endif
