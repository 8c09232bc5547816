// The two warps go round the first loop different numbers of times, and then add up in a tree.
#ifdef COMP
WORDS COUNTS
shared uint part[64];
void main() {
  uint own = gl_LocalInvocationIndex;
  part[own] = 0;
  for (uint i = own; i < 140 + (words[4000] & 15); i += 64) part[own] += words[i + gl_WorkGroupID.x];
  barrier();
  for (uint step = 32; step > 0; step /= 2) {
    if (own < step) part[own] += part[own + step];
    barrier();
  }
  imageStore(counts, PIXEL, uvec4(part[0]));
}
#endif
