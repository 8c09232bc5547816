// A line strip through vertices that a uniform chooses.
//! topology=adjacency
#ifdef GEOM
layout(triangles_adjacency) in; layout(line_strip, max_vertices = 6) out;
PUSH IN(0, vec4 tints[]) OUT(0, vec4 tint)
void main() {
  for (int i = 0; i < push.i.w + 2; i++) {
    int from = (i * 5 + push.i.x) % 6;
    gl_Position = gl_in[from].gl_Position;
    tint = tints[from];
    EmitVertex();
  }
}
#endif
