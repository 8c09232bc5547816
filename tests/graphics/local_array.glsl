// An array in local memory.
#ifdef FRAG
DATA
OUT(0, vec4 a)
void main() {
  float values[40];
  for (int i = 0; i < 40; i++) values[i] = data.f[i & 15][i >> 4];
  values[PIXEL.x] = 7.0;
  a = vec4(values[PIXEL.y], values[39 - PIXEL.x], values[5], values[(PLACE * 7) % 40]);
}
#endif
