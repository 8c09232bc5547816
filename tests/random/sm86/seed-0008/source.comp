#version 460
// Seed 8 of tools/fixtures/random-programs.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[64];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint fmad(uint a, uint b, uint c) { precise float r = REAL(a) * REAL(b) - abs(REAL(c)) * 0.3; return floatBitsToUint(r); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = divide(v3, v1, v3); v1 = v1 * 31u + subgroupQuadSwapDiagonal(x); }
  for (uint i1 = 0u; i1 < fmad(v2, n, v3) % 5u; i1++) {
    own[divide(group, v1, n) % 23u] = own[divide(group, v1, n) % 23u] * 31u + spick(n, v2, b.v[v2 % 128u]);
    if (add(group, v2, t) * 2654435761u >> 29 < 2u) {
      continue;
    }
  }
  v0 = v0 * 31u + b.v[sar(t, group, v1) % 128u];
  v0 = v0 * 31u + spick(0u, t, table[v3 % 6u]);
  { uint x = b.v[v1 % 128u]; v2 = v2 * 31u + uint(subgroupElect()); }
  FINISH
}
