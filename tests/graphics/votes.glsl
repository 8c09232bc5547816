// Votes whose outcome does not depend on which pixels share a subgroup.
#ifdef FRAG
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
PUSH
OUT(0, vec4 a)
void main() {
  bool odd = (PIXEL.x & 1) == 1;
  uvec4 odds = subgroupBallot(odd);
  a = vec4(subgroupAll(gl_FragCoord.x > -4.0) ? PLACE : -1, subgroupAny(gl_FragCoord.y > 99.0) ? -1 : 2,
           subgroupBallotBitExtract(odds, gl_SubgroupInvocationID) ? 3 : 4, subgroupBroadcastFirst(push.f[1].x));
}
#endif
