#version 460
// Seed 28 of tools/fixtures/random-programs.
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
layout(local_size_x = 32) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[32];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint halves(uint a, uint b, uint c) { precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint fmad(uint a, uint b, uint c) { precise float r = REAL(a) * REAL(b) - abs(REAL(c)) * 0.3; return floatBitsToUint(r); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint add(uint a, uint b, uint c) { return a + b; }
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 32u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v0 = v0 * 31u + bits(v2, b.v[group % 64u], v1);
  for (uint i1 = 0u; i1 < mad(v0, v2, t) % 5u; i1++) {
    v0 = v0 * 31u + shl(n, n, b.v[v1 % 64u]);
    if (lea(v1, i1, v2) * 2654435761u >> 29 < 3u) {
      v0 = v0 * 31u + reverse(group, halves(v1, v0, v3), v2);
      if (sar(n, group, group) * 2654435761u >> 29 < 2u) {
        if (clampu(i1, v3, v2) * 2654435761u >> 29 < 1u) {
          uint i2 = 0u; do {
            v0 = v0 * 31u + halves(group, halves(n, v2, 2797778252u), i1);
            if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
              own[clampu(i2, group, n) % 23u] = own[clampu(i2, group, n) % 23u] * 31u + halves(group, fmad(n, t, v2), flip(n, 5u, group));
              break;
            }
          } while (++i2 < halves(2777165786u, 5u, 2207905427u) % 5u);
          break;
        }
        for (uint i3 = 0u; i3 < b.v[192u % 64u] % 5u; i3++) {
          if (sar(n, v3, t) * 2654435761u >> 29 < 3u) {
            v1 = v1 * 31u + flip(sar(v1, t, 536388880u), add3(n, 2894696120u, i3), i3);
            v1 = v1 * 31u + sar(v2, high(n, 5u, n), own[v3 % 23u]);
          }
          if (clampu(group, v3, v2) * 2654435761u >> 29 < 3u) {
            if (flip(v1, n, 234719745u) * 2654435761u >> 29 < 3u) {
              continue;
            }
            v1 = v1 * 31u + fmad(v0, 1429979703u, t);
          }
        }
      } else {
        own[spick(3532644564u, v3, group) % 23u] = own[spick(3532644564u, v3, group) % 23u] * 31u + spick(v1, fmad(v0, v3, v0), 7u);
        if (add3(v0, v0, v3) * 2654435761u >> 29 < 1u) {
          if (shl(n, v3, v0) * 2654435761u >> 29 < 6u) {
            v2 = v2 * 31u + bits(clamps(v0, t, i1), pick(v3, n, i1), table[v3 % 6u]);
            own[sar(v2, v0, n) % 23u] = own[sar(v2, v0, n) % 23u] * 31u + bits(bits(t, v3, 3361541196u), v1, v3);
          } else {
            v2 = v2 * 31u + add(flip(v1, v1, v3), group, n);
            v3 = v3 * 31u + clamps(add(v0, n, v2), v1, sar(group, v3, t));
          }
          for (uint i4 = 0u; i4 < clamps(group, group, n) % 5u; i4++) {
            if (bits(v2, v1, group) * 2654435761u >> 29 < 3u) {
              continue;
            }
            v0 = v0 * 31u + clamps(bits(v3, v0, v3), i4, min64(v3, v2, 206u));
            v2 = v2 * 31u + b.v[own[2447415955u % 23u] % 64u];
          }
        }
      }
    } else {
      if (b.v[v0 % 64u] * 2654435761u >> 29 < 3u) {
        break;
      }
      for (uint i5 = 0u; i5 < add3(n, 3654098500u, n) % 5u; i5++) {
        if (pick(v3, v2, v2) * 2654435761u >> 29 < 2u) {
          if (own[2u % 23u] * 2654435761u >> 29 < 1u) {
            if (lea(group, v1, v1) * 2654435761u >> 29 < 3u) {
              break;
            }
            v3 = v3 * 31u + bits(n, v2, own[v0 % 23u]);
          } else {
            if (high(v1, v3, v1) * 2654435761u >> 29 < 2u) {
              v2 = v2 * 31u + shl(shr(n, n, v0), 6u, min64(t, t, v2));
              continue;
            }
            v0 = v0 * 31u + high(add3(n, group, group), own[v2 % 23u], v2);
          }
          break;
        }
        if (clampu(v2, v3, group) * 2654435761u >> 29 < 5u) {
          own[b.v[v0 % 64u] % 23u] = own[b.v[v0 % 64u] % 23u] * 31u + high(add(i5, i1, v2), n, halves(v0, v0, t));
          v2 = v2 * 31u + add(halves(v3, v3, group), sar(v0, t, v2), i1);
        }
      }
    }
  }
  v2 = v2 * 31u + fmad(fmad(v3, 6u, n), v2, v0);
  for (uint i6 = 0u; i6 < high(v2, t, v1) % 5u; i6++) {
    if (mad(v0, v2, v3) * 2654435761u >> 29 < 2u) {
      break;
    }
    v1 = v1 * 31u + own[add64(v0, v2, v0) % 23u];
    v1 = v1 * 31u + b.v[high(231u, v0, v0) % 64u];
  }
  v2 = v2 * 31u + own[sar(v3, v2, v0) % 23u];
  FINISH
}
