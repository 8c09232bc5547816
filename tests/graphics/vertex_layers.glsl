// A vertex shader chooses the layer and the viewport.
//! layers=3
#ifdef VERT
#extension GL_ARB_shader_viewport_layer_array : require
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  gl_Layer = gl_VertexIndex / 3 % 3;
  gl_ViewportIndex = gl_VertexIndex / 3 & 1;
  tint = colour;
}
#endif
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = vec4(tint.xy, gl_Layer, gl_ViewportIndex);
}
#endif
