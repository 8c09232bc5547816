// Values from the other lanes of a quad.
#ifdef FRAG
#extension GL_KHR_shader_subgroup_quad : require
OUT(0, vec4 a)
void main() {
  float value = PLACE;
  a = vec4(subgroupQuadSwapHorizontal(value), subgroupQuadSwapVertical(value), subgroupQuadSwapDiagonal(value), subgroupQuadBroadcast(value, 2));
}
#endif
