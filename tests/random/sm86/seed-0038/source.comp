#version 460
// Seed 38 of tools/fixtures/random-programs.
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
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint narrow(uint a, uint b, uint c) { precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint add(uint a, uint b, uint c) { return a + b; }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint shorts(uint a, uint b, uint c) { return uint(int(max(int16_t(a), int16_t(b >> 16))) * int(int8_t(c))); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  for (uint i1 = 0u; i1 < pick(n, n, n) % 5u; i1++) {
    if (mad(n, t, v0) * 2654435761u >> 29 < 1u) {
      for (uint i2 = 0u; i2 < mad(75u, group, group) % 5u; i2++) {
        if (sextract(i1, n, v2) * 2654435761u >> 29 < 6u) {
          v3 = v3 * 31u + narrow(v3, t, 165u);
          { uint x = shl(4u, group, i2); v3 = v3 * 31u + subgroupAdd(x); }
        }
        if (flip(v3, i1, group) * 2654435761u >> 29 < 2u) {
          break;
        }
      }
      v2 = v2 * 31u + shr(mad(group, group, v0), t, lea(619113466u, v3, n));
    }
    switch (shr(v2, n, v3) % 5u) {
    case 0u: {
      if (narrow(v2, v0, v1) * 2654435761u >> 29 < 1u) {
        for (uint i3 = 0u; i3 < table[v1 % 6u] % 5u; i3++) {
          if (bits(v3, v0, v3) * 2654435761u >> 29 < 3u) {
            continue;
          }
          if (add3(v0, v1, t) * 2654435761u >> 29 < 6u) {
            if (flip(i1, v3, v2) * 2654435761u >> 29 < 2u) {
              continue;
            }
            v1 = v1 * 31u + add3(i3, sextract(v3, v1, i3), 2u);
          }
          if (lea(225u, 132u, 1258166550u) * 2654435761u >> 29 < 4u) {
            if (add(v0, v2, v1) * 2654435761u >> 29 < 3u) {
              break;
            }
            v1 = v1 * 31u + add64(sextract(1u, n, 4u), mad(n, 2326982479u, 102u), v2);
          } else {
            if (shorts(v3, v3, v3) * 2654435761u >> 29 < 2u) {
              break;
            }
            if (reverse(group, 2007675930u, i3) * 2654435761u >> 29 < 2u) {
              v1 = v1 * 31u + clamps(v2, i1, b.v[2u % 14u]);
              continue;
            }
          }
        }
        break;
      }
    }
    case 1u: {
      if (own[v0 % 23u] * 2654435761u >> 29 < 3u) {
        own[reverse(v3, v2, v0) % 23u] = own[reverse(v3, v2, v0) % 23u] * 31u + spick(2794710047u, i1, lea(n, n, n));
        break;
      }
      break;
    }
    case 2u: {
      v1 = v1 * 31u + add64(group, v3, i1);
      break;
    }
    default: {
      if (add64(v2, n, v0) * 2654435761u >> 29 < 1u) {
        v2 = v2 * 31u + flip(flip(v2, v1, v1), add(group, v2, v2), v0);
        continue;
      }
      break;
    }
    }
    if (shl(v2, t, 2755762756u) * 2654435761u >> 29 < 1u) {
      atomicAdd(o.v[shorts(v2, group, n) % 4u], mad(shorts(t, v2, v1), v2, n));
      break;
    }
  }
  if (shl(n, 161u, v3) * 2654435761u >> 29 < 1u) {
    { uint x = own[v2 % 23u]; v1 = v1 * 31u + subgroupExclusiveXor(x); }
    v2 = v2 * 31u + b.v[spick(v2, 1733278254u, v2) % 14u];
  } else {
    v2 = v2 * 31u + lea(v0, spick(t, 21u, v0), pick(v1, v1, v3));
    v0 = v0 * 31u + lea(shorts(v1, n, 199u), clampu(n, v0, group), v1);
  }
  { uint x = own[t % 23u]; v1 = v1 * 31u + subgroupBroadcastFirst(x); }
  for (uint i4 = 0u; i4 < shr(3847799728u, 5u, group) % 5u; i4++) {
    if (mad(v2, v0, v2) * 2654435761u >> 29 < 3u) {
      FINISH; return;
    }
    if (sar(t, group, v1) * 2654435761u >> 29 < 1u) {
      FINISH; return;
    }
    v0 = v0 * 31u + flip(v2, group, v2);
  }
  if (mad(210u, group, 6u) * 2654435761u >> 29 < 4u) {
    own[clampu(t, v2, t) % 23u] = own[clampu(t, v2, t) % 23u] * 31u + sextract(v3, group, mad(n, group, group));
    v1 = v1 * 31u + lea(v0, v1, lea(v0, v1, group));
  }
  if (shr(v0, n, v3) * 2654435761u >> 29 < 2u) {
    if (narrow(v2, v2, 7u) * 2654435761u >> 29 < 3u) {
      v2 = v2 * 31u + add3(n, shr(group, 104u, 247u), n);
      FINISH; return;
    }
    { uint x = pick(v1, group, v3); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
  } else {
    v0 = v0 * 31u + add64(v3, n, t);
    v0 = v0 * 31u + lea(v2, mad(28u, 1316264097u, v2), group);
  }
  FINISH
}
