// Texels of every type of texture that can be fetched.
//! targets=float,float,float,float,float,float,float,float
#ifdef FRAG
PLANES LINE LINES LAYERS VOLUME TEXELS SAMPLES SAMPLE_LAYERS
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d) OUT(4, vec4 e) OUT(5, vec4 f) OUT(6, vec4 g) OUT(7, vec4 h)
void main() {
  ivec2 at = PIXEL % ivec2(4, 2);
  a = texelFetch(planes[0], at, PIXEL.y % 3) + texelFetchOffset(planes[1], at + 2, 0, ivec2(3, -2)).wzyx * 256.0;
  b = texelFetch(line, at.x, PIXEL.y % 3);
  c = texelFetch(lines, ivec2(at.x, PIXEL.y % 3), 1);
  d = texelFetchOffset(layers, ivec3(at, PLACE % 5), 1, ivec2(1, 1));
  e = texelFetch(volume, ivec3(at, PLACE % 3 & 1), 1);
  f = texelFetch(texels, PLACE);
  g = texelFetch(samples, at, PIXEL.y % 4);
  h = texelFetch(sampleLayers, ivec3(at, PLACE % 3), PIXEL.y % 4);
}
#endif
