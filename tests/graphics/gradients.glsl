// Explicit gradients, with offsets and layers.
//! targets=float,float,float,float,float
#ifdef FRAG
PLANES LINE LINES LAYERS
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d) OUT(4, vec4 e)
void main() {
  vec2 dx = vec2(float(1 << PIXEL.x % 4) / 16.0, 0), dy = vec2(0, 0.03125);
  a = textureGrad(planes[0], UV, dx, dy);
  b = textureGradOffset(planes[1], UV, dy, dx, ivec2(2, -3));
  c = textureGradOffset(layers, vec3(UV, PIXEL.y % 5), dx, dy, ivec2(-1, 1));
  d = textureGrad(line, UV.x, dx.x, 0.0);
  e = textureGrad(lines, vec2(UV.x, PIXEL.y % 3), 0.0, dx.x);
}
#endif
