// Pixels are dropped, in a loop too, and store nothing after that.
#ifdef FRAG
IN(0, vec4 tint) WORDS
OUT(0, vec4 a)
void main() {
  if ((PIXEL.x ^ PIXEL.y) % 5 == 0) discard;
  for (int i = 0; i < PIXEL.x; i++) if (i * 7 == PIXEL.y) discard;
  words[PLACE] = PLACE;
  a = tint;
}
#endif
