// A texture chosen by a push constant, by an index that lies below the array, and by each pixel.
//! targets=float,float,float
#ifdef FRAG
FILTERED PLANES PUSH
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c)
void main() {
  a = texture(planes[push.i.y], UV);
  b = texture(planes[push.i.w - 2], UV) + texelFetch(filtered, PIXEL & 7, 0).x * 256.0;
  c = textureLod(planes[nonuniformEXT(PLACE % 3)], UV, 0.0);
}
#endif
