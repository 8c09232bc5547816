// Two instances of strips that overlap, with a flat colour, a facing, and a last strip that is too short to draw.
//! topology=lines instances=2
#ifdef VERT
OUT(0, vec4 tint)
void main() {
  gl_Position = position * vec4(0.5, 0.5, 1, 1) + vec4(0.125, 0, 0, 0) * position.w * (gl_InstanceIndex - 5);
  tint = colour + gl_InstanceIndex;
}
#endif
#ifdef GEOM
layout(lines) in; layout(triangle_strip, max_vertices = 10) out;
IN(0, vec4 tints[]) flat OUT(0, vec4 tint)
void main() {
  int length = 3 + gl_PrimitiveIDIn % 4;
  for (int i = 0; i < length + 2; i++) {
    gl_Position = gl_in[0].gl_Position + vec4(i >> 1, i & 1, 0, 0) * gl_in[0].gl_Position.w * 0.25;
    tint = tints[i & 1] + i;
    EmitVertex();
    if (i == length - 1) EndPrimitive();
  }
}
#endif
#ifdef FRAG
flat IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = vec4(tint.xyz, gl_FrontFacing);
}
#endif
