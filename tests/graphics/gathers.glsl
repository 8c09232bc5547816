// Each channel, offsets of each kind, layers, cubes and depth.
//! targets=float,float,float,float,float,float,float,float
#ifdef FRAG
PLANES LAYERS CUBE SHADOW SHADOWS
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d) OUT(4, vec4 e) OUT(5, vec4 f) OUT(6, vec4 g) OUT(7, vec4 h)
void main() {
  a = textureGather(planes[0], UV);
  b = textureGatherOffset(planes[1], UV, ivec2(-5, 3), 2);
  c = textureGatherOffset(planes[2], UV, PIXEL % 7 - 3, 3);
  d = textureGatherOffsets(planes[0], UV, ivec2[](ivec2(0, 1), ivec2(-2, 3), ivec2(4, -5), ivec2(6, 7)), 1);
  e = textureGather(layers, vec3(UV, PIXEL.x % 5), 1);
  f = textureGather(cube, vec3(UV - 0.5, 1));
  g = textureGather(shadow, UV, UV.x);
  h = textureGatherOffset(shadows, vec3(UV, PIXEL.y % 3), UV.y, ivec2(1, -1));
}
#endif
