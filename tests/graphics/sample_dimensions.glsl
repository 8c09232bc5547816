// Every type of texture, with implicit levels.
//! targets=float,float,float,float,float,float
#ifdef FRAG
LINE LINES LAYERS VOLUME CUBE CUBES
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d) OUT(4, vec4 e) OUT(5, vec4 f)
void main() {
  a = texture(line, UV.x);
  b = texture(lines, vec2(UV.x, PIXEL.y % 4));
  c = texture(layers, vec3(UV, PLACE % 7 - 1));
  d = texture(volume, vec3(UV, UV.x + UV.y));
  e = texture(cube, vec3(UV * 2.0 - 1.0, 0.71875));
  f = texture(cubes, vec4(-0.71875, UV * 2.0 - 1.0, PIXEL.x % 3));
}
#endif
