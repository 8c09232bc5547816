// Buffers, atomics and a uniform buffer, which a compute shader reads through its handle.
//! arch=sm75
#ifdef COMP
DATA WORDS HEAPS PUSH shared uint sum;
void main() {
  if (gl_LocalInvocationIndex == 0) sum = data.u[1].y;
  barrier();
  atomicAdd(sum, words[1024 + PLACE] >> push.i.y);
  barrier();
  words[PLACE] = sum + data.u[PIXEL.x & 3][PIXEL.y & 3];
  atomicXor(heaps[1].words[PIXEL.x], sum);
}
#endif
