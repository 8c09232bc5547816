// Sizes, levels and samples of every type of texture and image.
//! targets=sint,sint,sint,sint,sint,sint,sint,sint
#ifdef FRAG
PLANES LINE LINES LAYERS VOLUME CUBE CUBES TEXELS SAMPLES SAMPLE_LAYERS CANVAS BLOCK CELLS FACES
OUT(0, ivec4 a) OUT(1, ivec4 b) OUT(2, ivec4 c) OUT(3, ivec4 d) OUT(4, ivec4 e) OUT(5, ivec4 f) OUT(6, ivec4 g) OUT(7, ivec4 h)
void main() {
  int level = PIXEL.x & 1;
  a = ivec4(textureSize(planes[1], level), textureQueryLevels(planes[0]), textureSize(line, level));
  b = ivec4(textureSize(lines, level), textureSize(cube, level));
  c = ivec4(textureSize(layers, level), textureSize(texels));
  d = ivec4(textureSize(volume, level), textureQueryLevels(volume));
  e = ivec4(textureSize(cubes, level), textureSamples(samples));
  f = ivec4(textureSize(sampleLayers), imageSize(cells));
  g = ivec4(imageSize(block), imageSize(canvas).x);
  h = ivec4(imageSize(faces), textureSize(samples).y);
}
#endif
