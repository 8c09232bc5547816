// Points along each line, from arrays of varyings.
//! topology=lines arch=sm75
#ifdef VERT
OUT(2, vec4 list[2])
void main() {
  gl_Position = position;
  list[0] = colour;
  list[1] = colour.yzwx;
}
#endif
#ifdef GEOM
layout(lines) in; layout(points, max_vertices = 4) out;
IN(2, vec4 lists[][2]) OUT(0, vec4 tint) PUSH
void main() {
  for (int i = 0; i < push.i.w + 1; i++) {
    gl_Position = gl_in[0].gl_Position * (0.25 * i) + gl_in[1].gl_Position * (1.0 - 0.25 * i);
    gl_PointSize = 3.0;
    tint = lists[i >> 1][i & 1];
    EmitVertex();
  }
}
#endif
