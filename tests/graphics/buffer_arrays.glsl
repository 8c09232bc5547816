// A storage buffer chosen by each pixel.
//! arch=sm75
#ifdef FRAG
HEAPS PUSH
OUT(0, vec4 a)
void main() {
  uint word = heaps[nonuniformEXT(PIXEL.x & 1)].words[PLACE];
  heaps[push.i.z].words[1024 + PLACE] = word;
  a = vec4(word >> 12, heaps[nonuniformEXT(PIXEL.y & 1)].words.length(), heaps[push.i.x].words[PLACE] & 255, 1);
}
#endif
