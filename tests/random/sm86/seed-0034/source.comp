#version 460
// Seed 34 of tools/fixtures/random-programs.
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
uint add(uint a, uint b, uint c) { return a + b; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint narrow(uint a, uint b, uint c) { precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (clampu(v1, v2, v3) * 2654435761u >> 29 < 2u) {
    v2 = v2 * 31u + add(v2, flip(group, v3, t), narrow(3550806597u, group, v3));
    { uint x = pick(v0, v2, 3663171521u); v2 = v2 * 31u + uint(subgroupElect()); }
  }
  uint i1 = 0u; do {
    for (uint i2 = 0u; i2 < mad(v0, v1, 6u) % 5u; i2++) {
      for (uint i3 = 0u; i3 < add3(group, v2, v1) % 5u; i3++) {
        if (clamps(3u, v2, n) * 2654435761u >> 29 < 1u) {
          v2 = v2 * 31u + b.v[clamps(v2, v1, v1) % 80u];
          break;
        }
        if (own[v3 % 23u] * 2654435761u >> 29 < 1u) {
          if (rotate(v3, n, v0) * 2654435761u >> 29 < 6u) {
            atomicAdd(o.v[own[v3 % 23u] % 4u], table[spick(203u, 160u, group) % 6u]);
            { uint x = mad(i1, 16u, n); v2 = v2 * 31u + uint(subgroupElect()); }
          }
          break;
        }
        { uint x = shr(n, v2, v3); v2 = v2 * 31u + subgroupBroadcastFirst(x); }
      }
      for (uint i4 = 0u; i4 < mad(group, t, n) % 5u; i4++) {
        v1 = v1 * 31u + rotate(group, t, sar(i4, v0, v2));
        if (narrow(v2, i1, i4) * 2654435761u >> 29 < 2u) {
          own[clampu(v2, i1, v3) % 23u] = own[clampu(v2, i1, v3) % 23u] * 31u + bits(add(i1, i4, group), shigh(v0, group, n), n);
          continue;
        }
      }
      { uint x = mad(t, 4u, v1); v2 = v2 * 31u + uint(subgroupMin(int(x))); }
    }
    { uint x = tofloat(t, v2, v3); v2 = v2 * 31u + uint(subgroupElect()); }
    v1 = v1 * 31u + mad(rotate(v0, v3, v2), own[n % 23u], v0);
  } while (++i1 < mad(group, 3678647874u, n) % 5u);
  v1 = v1 * 31u + shr(narrow(n, v3, group), t, add64(v2, n, t));
  if (magnitude(v0, v0, n) * 2654435761u >> 29 < 1u) {
    if (magnitude(v3, group, v0) * 2654435761u >> 29 < 2u) {
      FINISH; return;
    }
    FINISH; return;
  }
  if (tofloat(group, 212u, group) * 2654435761u >> 29 < 4u) {
    if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
      FINISH; return;
    }
    uint i5 = 0u; do {
      if (tofloat(i5, 67u, n) * 2654435761u >> 29 < 6u) {
        { uint x = b.v[v1 % 80u]; v0 = v0 * 31u + uint(subgroupAll(x % 29u != 0u)); }
        if (clamps(n, v1, v1) * 2654435761u >> 29 < 1u) {
          break;
        }
      }
      if (lea(v1, group, n) * 2654435761u >> 29 < 3u) {
        if (mad(v2, group, v0) * 2654435761u >> 29 < 4u) {
          if (shr(v0, v3, group) * 2654435761u >> 29 < 4u) {
            if (mad(t, v1, 209u) * 2654435761u >> 29 < 2u) {
              continue;
            }
            atomicAdd(o.v[flip(v3, i5, 17u) % 4u], table[narrow(7u, v2, v1) % 6u]);
          } else {
            atomicAdd(o.v[rotate(v0, group, v1) % 4u], mad(t, flip(i5, group, v0), v3));
            atomicAdd(o.v[clamps(1u, v3, v0) % 4u], table[pick(v3, v0, v0) % 6u]);
          }
          { uint x = lea(group, t, n); v2 = v2 * 31u + uint(subgroupAny(x % 29u == 0u)); }
        } else {
          { uint x = own[v2 % 23u]; v2 = v2 * 31u + uint(subgroupElect()); }
          v2 = v2 * 31u + add(v2, 154u, sar(v0, v3, v3));
        }
        break;
      }
      { uint x = add(v2, v2, v2); v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
    } while (++i5 < shigh(n, n, group) % 5u);
  }
  own[b.v[19u % 80u] % 23u] = own[b.v[19u % 80u] % 23u] * 31u + lea(shl(v2, n, n), v1, table[t % 6u]);
  FINISH
}
