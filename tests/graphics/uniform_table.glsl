// With no fixed index, the driver reads the descriptors through their address.
#ifdef FRAG
DATAS PUSH
OUT(0, vec4 a)
void main() {
  a = datas[push.i.y].f[PIXEL.x & 15] + datas[push.i.x - 1].f[2];
}
#endif
