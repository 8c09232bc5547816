// Loads, stores and atomics, and a length.
#ifdef FRAG
WORDS HEAPS
OUT(0, vec4 a)
void main() {
  words[PLACE] = words[1024 + PLACE] + heaps[1].words[PLACE];
  atomicAdd(words[2048 + PIXEL.x], PIXEL.y);
  atomicMax(words[2100], PLACE * 0x9e3779b9u);
  uint old = atomicCompSwap(heaps[0].words[PLACE], 0, 1) ^ atomicExchange(heaps[0].words[1024 + PLACE], PLACE);
  a = vec4(old >> 12, words.length(), heaps[0].words.length(), heaps[1].words.length());
}
#endif
