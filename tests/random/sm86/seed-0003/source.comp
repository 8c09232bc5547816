#version 460
// Seed 3 of tools/fixtures/random-programs.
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
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint sar64(uint a, uint b, uint c) { return FOLD(int64_t(WIDE(a, b)) >> (c & 63u)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint doubles(uint a, uint b, uint c) { precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r)); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint dots(uint a, uint b, uint c) { return dotPacked4x8EXT(a, b) + uint(dotPacked4x8EXT(int(c), b)); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = shl(v0, group, 2u); v3 = v3 * 31u + uint(subgroupMin(int(x))); }
  if (sar64(v3, v2, group) * 2654435761u >> 29 < 6u) {
    if (pick(171u, v0, group) * 2654435761u >> 29 < 1u) {
      uint i1 = 0u; do {
        v1 = v1 * 31u + add3(v1, sub64(v0, v2, 7u), v2);
        { uint x = clampu(v3, v2, n); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
      } while (++i1 < add(v1, n, v0) % 5u);
      for (uint i2 = 0u; i2 < divide(n, v0, n) % 5u; i2++) {
        if (b.v[group % 128u] * 2654435761u >> 29 < 3u) {
          for (uint i3 = 0u; i3 < table[0u % 6u] % 5u; i3++) {
            v0 = v0 * 31u + clamps(b.v[v0 % 128u], b.v[v3 % 128u], b.v[v0 % 128u]);
            if (shr(v0, t, group) * 2654435761u >> 29 < 1u) {
              if (table[v3 % 6u] * 2654435761u >> 29 < 2u) {
                break;
              }
              break;
            }
            if (spick(group, 2513008523u, v0) * 2654435761u >> 29 < 3u) {
              { uint x = doubles(v0, i3, v2); v1 = v1 * 31u + subgroupBroadcastFirst(x); }
              break;
            }
          }
          if (divide(n, v2, i2) * 2654435761u >> 29 < 4u) {
            { uint x = lea(v1, group, n); v2 = v2 * 31u + subgroupExclusiveXor(x); }
            if (shr(1977976114u, v0, v0) * 2654435761u >> 29 < 3u) {
              { uint x = mad(v3, n, v0); v3 = v3 * 31u + subgroupAdd(x); }
              break;
            }
          } else {
            v3 = v3 * 31u + divide(n, dots(v0, v1, group), clamps(t, v3, v0));
            v3 = v3 * 31u + sar64(table[v0 % 6u], spick(n, t, v1), v3);
          }
        } else {
          if (b.v[v2 % 128u] * 2654435761u >> 29 < 1u) {
            { uint x = b.v[n % 128u]; v2 = v2 * 31u + uint(subgroupAllEqual(x >> 30)); }
            continue;
          }
          if (table[i2 % 6u] * 2654435761u >> 29 < 1u) {
            own[shl(i2, v1, 1u) % 23u] = own[shl(i2, v1, 1u) % 23u] * 31u + doubles(add(711230625u, v1, v2), sar(n, n, i2), v0);
            break;
          }
        }
        if (b.v[v3 % 128u] * 2654435761u >> 29 < 1u) {
          continue;
        }
        v1 = v1 * 31u + flip(flip(v0, v3, v0), divide(t, i2, group), group);
      }
    } else {
      own[clampu(group, 2u, v2) % 23u] = own[clampu(group, 2u, v2) % 23u] * 31u + pick(mad(v0, 7u, v2), min64(v1, v2, v2), v3);
      atomicAdd(o.v[lea(v2, 149u, v1) % 4u], bits(dots(v2, v1, v0), n, clamps(group, v0, v0)));
    }
    { uint x = dots(group, t, v3); v3 = v3 * 31u + subgroupBallot(true).x; }
  } else {
    v2 = v2 * 31u + own[b.v[n % 128u] % 23u];
    { uint x = own[v1 % 23u]; v2 = v2 * 31u + subgroupExclusiveXor(x); }
  }
  atomicAdd(o.v[shr(t, v1, v2) % 4u], sar(spick(v1, v3, v0), v3, own[t % 23u]));
  if (shr(n, 2333101127u, group) * 2654435761u >> 29 < 2u) {
    FINISH; return;
  }
  { uint x = clampu(t, v1, group); v1 = v1 * 31u + subgroupAdd(x); }
  switch (divide(7320342u, group, v0) % 5u) {
  case 0u: {
    v2 = v2 * 31u + add(n, v1, doubles(v2, v2, v0));
  }
  default: {
    if (flip(v1, group, v2) * 2654435761u >> 29 < 1u) {
      v1 = v1 * 31u + doubles(add3(v1, v0, 171u), add(group, n, n), shr(v1, t, t));
      FINISH; return;
    }
    break;
  }
  }
  FINISH
}
