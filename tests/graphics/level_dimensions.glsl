// Every type of texture, with explicit levels and offsets.
//! arch=sm75 targets=float,float,float,float,float,float
#ifdef FRAG
LINE LINES LAYERS VOLUME CUBE CUBES
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d) OUT(4, vec4 e) OUT(5, vec4 f)
void main() {
  float level = PIXEL.y % 3;
  a = textureLodOffset(line, UV.x, level, -3);
  b = textureLodOffset(lines, vec2(UV.x, PLACE % 3), level, 2);
  c = textureLodOffset(layers, vec3(UV, PLACE % 5), level, ivec2(1, -2));
  d = textureLodOffset(volume, vec3(UV, UV.x + UV.y), level, ivec3(-1, 2, 1));
  e = textureLod(cube, DIRECTION, level);
  f = textureLod(cubes, vec4(DIRECTION, PIXEL.x % 3), level);
}
#endif
