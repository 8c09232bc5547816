// A colour that is interpolated in perspective.
#ifdef VERT
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  tint = colour;
}
#endif
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a)
void main() {
  a = tint;
}
#endif
