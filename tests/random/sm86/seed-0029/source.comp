#version 460
// Seed 29 of tools/fixtures/random-programs.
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
layout(local_size_x = 40) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[40];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint extract(uint a, uint b, uint c) { return bitfieldExtract(a, FIELD); }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  board[t] = b.v[t % 80u];
  barrier();
  v3 = v3 * 31u + board[shigh(v3, v1, v0) % 40u];
  barrier();
  v0 = v0 * 31u + table[add3(t, group, n) % 6u];
  if (own[v1 % 23u] * 2654435761u >> 29 < 4u) {
    { uint x = own[n % 23u]; v1 = v1 * 31u + subgroupAdd(x); }
    v2 = v2 * 31u + spick(3673892115u, v2, v1);
  }
  v1 = v1 * 31u + extract(high(n, group, group), n, own[v2 % 23u]);
  { uint x = shr(v1, group, t); v0 = v0 * 31u + uint(subgroupElect()); }
  FINISH
}
