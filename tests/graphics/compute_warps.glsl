// Shuffles within runs of four lanes, which every device has.
#ifdef COMP
#extension GL_KHR_shader_subgroup_shuffle : require
WORDS COUNTS
void main() {
  uint own = words[PLACE];
  for (uint i = 0; i < (words[4000] & 1) + 2; i++) own += subgroupShuffleXor(own, 1 + i) * 3;
  imageStore(counts, PIXEL, uvec4(own));
}
#endif
