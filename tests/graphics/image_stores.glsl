// Loads and stores on every type of storage image.
#ifdef FRAG
CANVAS BLOCK PAIRS CELLS FACES ROW ROWS
OUT(0, vec4 a)
void main() {
  ivec3 deep = ivec3(PIXEL.x, PIXEL.y & 7, PIXEL.y >> 3), face = ivec3(PIXEL & 15, PIXEL.x / 16 * 7 + PIXEL.y / 16 * 3);
  a = imageLoad(canvas, PIXEL);
  imageStore(canvas, PIXEL, imageLoad(block, deep));
  imageStore(block, deep, imageLoad(faces, face).wzyx);
  imageStore(faces, face, vec4(PIXEL & 1, 1, 0));
  imageStore(pairs, deep, imageLoad(pairs, deep).yxzw + imageLoad(cells, PLACE).x);
  imageStore(cells, PLACE, imageLoad(row, PLACE));
  imageStore(row, PLACE, imageLoad(rows, PIXEL));
  imageStore(rows, PIXEL, uvec4(PLACE));
}
#endif
