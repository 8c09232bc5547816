// Loops with breaks, a switch and an early return.
#ifdef FRAG
DATA
OUT(0, vec4 a)
void main() {
  a = vec4(0);
  for (int i = 0; i < PIXEL.x; i++) {
    switch ((i + PIXEL.y) % 5) {
      case 0: a += data.f[i & 15]; break;
      case 1: continue;
      case 2: a.x -= 1.0;
      default: a = a.yzwx;
    }
    if (a.y > 2.0) break;
    if (a.z < -3.0) return;
  }
  a.w += 16.0;
}
#endif
