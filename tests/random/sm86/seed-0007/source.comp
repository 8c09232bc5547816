#version 460
// Seed 7 of tools/fixtures/random-programs.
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
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint top(uint a, uint b, uint c) { return uint(findMSB(a) + 64 * findMSB(int(b))); }
uint whole(uint a, uint b, uint c) { return uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c)))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint mul64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) * WIDE(c, b)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint fused(uint a, uint b, uint c) { return floatBitsToUint(fma(float(HALF(a)), -float(HALF(b)), REAL(c))); }
uint halves(uint a, uint b, uint c) { precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  board[t] = mad(n, v2, v1);
  barrier();
  v1 = v1 * 31u + board[b.v[2126508550u % 128u] % 64u];
  barrier();
  board[t] = mad(v0, v3, v3);
  barrier();
  v3 = v3 * 31u + board[bits(t, group, group) % 64u];
  barrier();
  if (lea(7u, n, v0) * 2654435761u >> 29 < 1u) {
    if (count(v0, v3, v2) * 2654435761u >> 29 < 4u) {
      if (table[41u % 6u] * 2654435761u >> 29 < 3u) {
        v2 = v2 * 31u + top(n, v1, b.v[v3 % 128u]);
        if (shl(v0, v3, v1) * 2654435761u >> 29 < 5u) {
          for (uint i1 = 0u; i1 < whole(v2, v2, v1) % 5u; i1++) {
            if (clampu(v1, v2, i1) * 2654435761u >> 29 < 1u) {
              own[table[v0 % 6u] % 23u] = own[table[v0 % 6u] % 23u] * 31u + top(v2, n, whole(v3, v1, v2));
              break;
            }
            own[own[237u % 23u] % 23u] = own[own[237u % 23u] % 23u] * 31u + b.v[sar(group, 6u, v2) % 128u];
          }
          v2 = v2 * 31u + pick(b.v[group % 128u], clamps(v0, v3, group), pick(v3, group, n));
        }
      } else {
        switch (count(238u, n, v0) % 5u) {
        case 0u: {
          if (count(group, v2, n) * 2654435761u >> 29 < 3u) {
            break;
          }
          break;
        }
        default: {
          if (own[v1 % 23u] * 2654435761u >> 29 < 1u) {
            if (sar(1226742261u, n, v2) * 2654435761u >> 29 < 2u) {
              break;
            }
            if (shr(v1, v1, v1) * 2654435761u >> 29 < 2u) {
              break;
            }
          }
          break;
        }
        }
        switch (mad(n, v1, v1) % 5u) {
        case 0u: {
          v3 = v3 * 31u + add(n, n, clamps(189u, v2, n));
          break;
        }
        default: {
          for (uint i2 = 0u; i2 < shr(n, v2, v1) % 5u; i2++) {
            v0 = v0 * 31u + add(shr(v3, v3, i2), shr(n, group, n), t);
            v1 = v1 * 31u + mul64(b.v[n % 128u], v3, clampu(group, n, n));
            if (shl(n, v1, v1) * 2654435761u >> 29 < 2u) {
              break;
            }
          }
          break;
        }
        }
      }
      if (shr(v1, 2737187792u, 5u) * 2654435761u >> 29 < 4u) {
        v1 = v1 * 31u + clampu(lea(group, 3193714993u, n), mul64(v1, v0, n), 4u);
        uint i3 = 0u; do {
          if (halves(v1, i3, v3) * 2654435761u >> 29 < 3u) {
            v1 = v1 * 31u + shl(table[n % 6u], t, v0);
            continue;
          }
          for (uint i4 = 0u; i4 < halves(group, group, 3549893780u) % 5u; i4++) {
            if (whole(244u, n, v2) * 2654435761u >> 29 < 1u) {
              break;
            }
            if (top(n, v2, v3) * 2654435761u >> 29 < 3u) {
              if (halves(v3, group, v0) * 2654435761u >> 29 < 2u) {
                break;
              }
              continue;
            }
          }
        } while (++i3 < shl(n, 3958576444u, 214u) % 5u);
      }
    } else {
      for (uint i5 = 0u; i5 < mad(3u, 337648973u, n) % 5u; i5++) {
        atomicAdd(o.v[own[n % 23u] % 4u], bits(b.v[v2 % 128u], clampu(v0, 1784952113u, v2), v3));
        if (add(group, v0, i5) * 2654435761u >> 29 < 1u) {
          switch (whole(n, n, t) % 5u) {
          case 0u: {
            if (mad(1966576742u, n, v2) * 2654435761u >> 29 < 1u) {
              break;
            }
            break;
          }
          case 1u: {
            own[add(t, v2, n) % 23u] = own[add(t, v2, n) % 23u] * 31u + lea(top(152u, n, n), bits(v0, 186u, n), add(v3, v1, i5));
          }
          case 2u: {
            v1 = v1 * 31u + sar(halves(n, n, n), v2, n);
          }
          default: {
            if (add(1u, v3, n) * 2654435761u >> 29 < 1u) {
              if (clampu(3713022116u, 1594142914u, group) * 2654435761u >> 29 < 3u) {
                v0 = v0 * 31u + lea(add3(1938652364u, n, n), group, lea(v1, 7u, v3));
                break;
              }
              break;
            }
            break;
          }
          }
          break;
        }
      }
      v0 = v0 * 31u + own[mad(v0, v1, v2) % 23u];
    }
    own[mad(5u, v3, 126839372u) % 23u] = own[mad(5u, v3, 126839372u) % 23u] * 31u + b.v[shr(v3, v1, v3) % 128u];
  }
  own[b.v[group % 128u] % 23u] = own[b.v[group % 128u] % 23u] * 31u + own[spick(v3, v1, v3) % 23u];
  if (add3(t, t, v1) * 2654435761u >> 29 < 4u) {
    if (b.v[v1 % 128u] * 2654435761u >> 29 < 1u) {
      FINISH; return;
    }
    v2 = v2 * 31u + clampu(n, shr(0u, n, n), v2);
  } else {
    v0 = v0 * 31u + shr(b.v[v1 % 128u], n, own[t % 23u]);
    v0 = v0 * 31u + halves(add3(n, v2, t), sar(n, n, 127u), n);
  }
  FINISH
}
