// A product that needs more than a float.
//! targets=uint
#ifdef FRAG
OUT(0, uvec4 a)
void main() {
  double x = double(PLACE) + 1.0 / 1048576.0;
  a = uvec4(unpackDouble2x32(x * double(PIXEL.x * 4097 + 1)), unpackDouble2x32(x + 1e9));
}
#endif
