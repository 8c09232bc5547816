#version 460
// Seed 19 of tools/fixtures/random-programs.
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
layout(local_size_x = 7) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[7];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint halves(uint a, uint b, uint c) { precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint add(uint a, uint b, uint c) { return a + b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v1 = v1 * 31u + sar(v1, group, high(v1, group, v1));
  for (uint i1 = 0u; i1 < mad(v2, n, t) % 5u; i1++) {
    v3 = v3 * 31u + lea(v3, b.v[group % 14u], t);
    for (uint i2 = 0u; i2 < shigh(4u, i1, v2) % 5u; i2++) {
      if (high(v0, v2, v0) * 2654435761u >> 29 < 6u) {
        if (b.v[199u % 14u] * 2654435761u >> 29 < 2u) {
          v3 = v3 * 31u + own[mad(group, v0, t) % 23u];
          for (uint i3 = 0u; i3 < remainder(v3, v2, n) % 5u; i3++) {
            v2 = v2 * 31u + shigh(v3, group, halves(116u, v3, 358511965u));
            { uint x = shr(v1, t, v1); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
            if (lea64(v0, group, i2) * 2654435761u >> 29 < 2u) {
              break;
            }
          }
        }
        { uint x = shr(v2, group, v0); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
      } else {
        { uint x = lea(v2, 0u, 3335775121u); v3 = v3 * 31u + uint(subgroupAllEqual(x >> 30)); }
        uint i4 = 0u; do {
          if (clamps(v2, v3, i1) * 2654435761u >> 29 < 1u) {
            v3 = v3 * 31u + clamps(bits(v3, i4, i2), v2, table[v1 % 6u]);
            continue;
          }
          v0 = v0 * 31u + high(lea64(v1, v1, 52u), i1, n);
          if (remainder(v2, v1, v0) * 2654435761u >> 29 < 3u) {
            v1 = v1 * 31u + shl(v2, flip(207u, group, i2), n);
            v0 = v0 * 31u + shl(v3, i4, spick(2339206205u, v0, v2));
          }
        } while (++i4 < halves(n, 4u, group) % 5u);
      }
      if (pick(t, 2956053508u, v2) * 2654435761u >> 29 < 2u) {
        if (lea(v3, v0, v3) * 2654435761u >> 29 < 1u) {
          v0 = v0 * 31u + bits(v0, shl(3117980336u, i1, i1), i2);
          break;
        }
        break;
      }
    }
  }
  if (high(v2, v3, v2) * 2654435761u >> 29 < 5u) {
    v0 = v0 * 31u + bits(v3, v1, v0);
    v0 = v0 * 31u + table[shr(n, t, v0) % 6u];
  }
  if (add(v1, v1, v2) * 2654435761u >> 29 < 4u) {
    v1 = v1 * 31u + remainder(flip(3887268735u, v3, v3), v2, 80u);
    v1 = v1 * 31u + lea64(shigh(v2, group, v2), v2, v2);
  } else {
    { uint x = own[v3 % 23u]; v3 = v3 * 31u + subgroupBallot((x & 16u) != 0u).x; }
    { uint x = clampu(v1, group, 2004208984u); v3 = v3 * 31u + subgroupBallot((x & 16u) != 0u).x; }
  }
  v2 = v2 * 31u + shl(v2, group, shigh(group, group, group));
  v1 = v1 * 31u + insert(v0, v2, v1);
  own[shr(v2, v1, group) % 23u] = own[shr(v2, v1, group) % 23u] * 31u + clamps(pick(n, 1u, group), v1, sar(3628953598u, 118u, v1));
  FINISH
}
