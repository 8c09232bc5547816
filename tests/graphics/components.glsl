// Variables that share a location.
#ifdef VERT
layout(location = 4, component = 0) out float x; layout(location = 4, component = 2) out vec2 zw;
void main() {
  gl_Position = position;
  x = colour.x;
  zw = colour.zw;
}
#endif
#ifdef FRAG
layout(location = 4, component = 0) in float x; layout(location = 4, component = 2) in vec2 zw;
OUT(0, vec4 a)
void main() {
  a = vec4(zw, x, 1);
}
#endif
