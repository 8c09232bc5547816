// A vertex shader reads a texture and a storage buffer.
#ifdef VERT
PLANES layout(set = 0, binding = 2) readonly buffer Words { uint words[]; };
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  tint = textureLod(planes[1], colour.xy + 0.015625, 1.0);
  tint.w = words[gl_VertexIndex] & 255;
}
#endif
