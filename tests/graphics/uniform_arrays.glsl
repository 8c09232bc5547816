// An array of uniform buffers, at a fixed, a uniform and a varying index.
//! targets=float,float,float
#ifdef FRAG
DATAS PUSH
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c)
void main() {
  a = datas[2].f[PIXEL.x & 15];
  b = datas[push.i.x].f[PIXEL.y & 15];
  c = datas[nonuniformEXT(PIXEL.x % 3)].f[3] + a;
}
#endif
