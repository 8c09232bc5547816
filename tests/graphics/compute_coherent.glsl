// Threads pass texels through an image, across a barrier.
#ifdef COMP
layout(set = 1, binding = 3, r32ui) coherent uniform uimage2D counts;
layout(set = 1, binding = 2) writeonly uniform image2D unformatted;
void main() {
  imageStore(counts, PIXEL, uvec4(PLACE));
  memoryBarrierImage();
  barrier();
  imageStore(unformatted, PIXEL, vec4(imageLoad(counts, PIXEL ^ 7).x, UV, 1));
}
#endif
