#version 460
// Seed 13 of tools/fixtures/random-programs.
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
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint add(uint a, uint b, uint c) { return a + b; }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v3 = v3 * 31u + pick(v0, fclamp(v3, v2, v0), table[v2 % 6u]);
  atomicAdd(o.v[spick(v2, n, v2) % 4u], add3(bits(v2, v0, v1), lea(v1, n, v0), pick(n, group, v3)));
  if (bytes(group, v2, group) * 2654435761u >> 29 < 4u) {
    if (shr(n, 233u, 215u) * 2654435761u >> 29 < 5u) {
      if (high(0u, group, n) * 2654435761u >> 29 < 4u) {
        for (uint i1 = 0u; i1 < high(v2, v1, v0) % 5u; i1++) {
          if (mad(n, 3u, group) * 2654435761u >> 29 < 6u) {
            v1 = v1 * 31u + add(add3(v1, n, v1), group, insert(v1, v0, v3));
            v0 = v0 * 31u + insert(v0, pick(n, v0, n), group);
          } else {
            atomicAdd(o.v[flip(n, i1, n) % 4u], mad(v0, v1, n));
            { uint x = own[v3 % 23u]; v0 = v0 * 31u + uint(subgroupElect()); }
          }
          if (clampu(v3, v0, t) * 2654435761u >> 29 < 2u) {
            if (add64(group, 1u, v3) * 2654435761u >> 29 < 2u) {
              own[table[91u % 6u] % 23u] = own[table[91u % 6u] % 23u] * 31u + b.v[bytes(v2, v0, 197u) % 128u];
              break;
            }
            break;
          }
          if (pick(v1, 1u, n) * 2654435761u >> 29 < 1u) {
            break;
          }
        }
        { uint x = spick(v2, t, v3); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
      } else {
        { uint x = shl(group, n, n); v2 = v2 * 31u + uint(subgroupElect()); }
        if (add64(v2, group, v3) * 2654435761u >> 29 < 6u) {
          for (uint i2 = 0u; i2 < add64(group, t, v1) % 5u; i2++) {
            v1 = v1 * 31u + own[sar(3873597046u, v2, v0) % 23u];
            v2 = v2 * 31u + add3(flip(group, v1, v2), spick(v1, group, v3), own[178u % 23u]);
            v0 = v0 * 31u + shr(own[v0 % 23u], reverse(3932646907u, n, group), v0);
          }
          { uint x = clamps(t, t, n); v2 = v2 * 31u + uint(subgroupAny(x % 29u == 0u)); }
        } else {
          for (uint i3 = 0u; i3 < bytes(3220945925u, 64u, group) % 5u; i3++) {
            if (flip(v3, v3, v1) * 2654435761u >> 29 < 1u) {
              break;
            }
            atomicAdd(o.v[insert(v3, t, v1) % 4u], insert(add(v0, v0, n), group, group));
            { uint x = reverse(n, v2, v2); v3 = v3 * 31u + uint(subgroupMin(int(x))); }
          }
          { uint x = lea(v1, v3, 71u); v1 = v1 * 31u + uint(subgroupMin(int(x))); }
        }
      }
      { uint x = own[v3 % 23u]; v0 = v0 * 31u + uint(subgroupAllEqual(x >> 30)); }
    }
    { uint x = reverse(v2, v2, group); v0 = v0 * 31u + uint(subgroupElect()); }
  } else {
    v0 = v0 * 31u + b.v[lea(n, v2, t) % 128u];
    v2 = v2 * 31u + pick(high(group, group, 1u), shl(group, n, group), flip(v1, v2, 1208939615u));
  }
  switch (add3(v1, v2, v0) % 5u) {
  case 0u: {
    v1 = v1 * 31u + b.v[reverse(v2, v1, v1) % 128u];
    break;
  }
  default: {
    v2 = v2 * 31u + spick(lea(v1, v3, n), v2, reverse(v0, v2, t));
  }
  }
  { uint x = add3(n, t, t); v2 = v2 * 31u + subgroupExclusiveXor(x); }
  { uint x = table[t % 6u]; v0 = v0 * 31u + uint(subgroupAny(x % 29u == 0u)); }
  FINISH
}
