#version 460
// Seed 21 of tools/fixtures/random-programs.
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
uint whole(uint a, uint b, uint c) { return uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c)))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
uint add(uint a, uint b, uint c) { return a + b; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint hpick(uint a, uint b, uint c) { return uint(int(HALF(a) < HALF(b) ? min(HALF(c), -HALF(a)) : abs(HALF(b)))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint fused(uint a, uint b, uint c) { return floatBitsToUint(fma(float(HALF(a)), -float(HALF(b)), REAL(c))); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (add(group, 1u, n) * 2654435761u >> 29 < 3u) {
    if (clamps(n, group, t) * 2654435761u >> 29 < 4u) {
      switch (hpick(v3, t, t) % 5u) {
      case 0u: {
        uint i1 = 0u; do {
          if (clampu(v2, v2, v3) * 2654435761u >> 29 < 3u) {
            break;
          }
          if (add(group, n, 1208345378u) * 2654435761u >> 29 < 2u) {
            if (sextract(t, t, v3) * 2654435761u >> 29 < 3u) {
              break;
            }
            break;
          }
          uint i2 = 0u; do {
            if (clamps(group, n, n) * 2654435761u >> 29 < 2u) {
              v2 = v2 * 31u + pick(own[group % 23u], mad(n, 180u, v3), v1);
              break;
            }
            v3 = v3 * 31u + whole(103u, i1, 5u);
            v1 = v1 * 31u + shl(i1, 3877324100u, flip(v3, v0, i1));
          } while (++i2 < own[i1 % 23u] % 5u);
        } while (++i1 < whole(group, v0, t) % 5u);
        break;
      }
      default: {
        v3 = v3 * 31u + fused(shl(v0, v3, v2), n, n);
        break;
      }
      }
      uint i3 = 0u; do {
        own[bits(n, v3, v2) % 23u] = own[bits(n, v3, v2) % 23u] * 31u + mad(hpick(v3, n, v1), add(v3, i3, t), v1);
        if (hpick(v3, v1, 2102221270u) * 2654435761u >> 29 < 3u) {
          switch (own[group % 23u] % 5u) {
          case 0u: {
            if (own[v2 % 23u] * 2654435761u >> 29 < 1u) {
              v1 = v1 * 31u + shl(group, t, pick(v1, v1, v3));
              break;
            }
          }
          default: {
            if (own[i3 % 23u] * 2654435761u >> 29 < 2u) {
              if (clamps(v2, t, n) * 2654435761u >> 29 < 1u) {
                continue;
              }
              break;
            }
          }
          }
          v3 = v3 * 31u + lea(clamps(group, v0, v2), own[v0 % 23u], group);
        } else {
          atomicAdd(o.v[b.v[v3 % 128u] % 4u], bits(i3, i3, hpick(200u, 2749409993u, 5u)));
          if (spick(v2, group, v3) * 2654435761u >> 29 < 1u) {
            if (clampu(group, 1u, t) * 2654435761u >> 29 < 3u) {
              v3 = v3 * 31u + spick(v1, bits(t, v0, 2199333048u), sextract(v2, t, v1));
              continue;
            }
            continue;
          }
        }
        if (fused(n, v2, v3) * 2654435761u >> 29 < 2u) {
          atomicAdd(o.v[mad(n, v3, v0) % 4u], table[add(2u, v3, v0) % 6u]);
          v3 = v3 * 31u + add(group, t, i3);
        } else {
          v1 = v1 * 31u + table[pick(n, v2, v3) % 6u];
          if (shl64(group, 5u, group) * 2654435761u >> 29 < 3u) {
            break;
          }
        }
      } while (++i3 < hpick(group, 8u, group) % 5u);
    }
    v2 = v2 * 31u + whole(add3(group, v2, n), add3(v0, group, n), flip(v1, 82u, group));
  }
  if (clampu(group, group, n) * 2654435761u >> 29 < 3u) {
    board[t] = own[v2 % 23u];
    barrier();
    v2 = v2 * 31u + board[b.v[group % 128u] % 64u];
    barrier();
    if (add3(group, 2674472242u, n) * 2654435761u >> 29 < 4u) {
      for (uint i4 = 0u; i4 < clamps(v2, group, v0) % 5u; i4++) {
        if (lea(v0, v1, v3) * 2654435761u >> 29 < 1u) {
          continue;
        }
        { uint x = whole(v3, v0, v0); v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
      }
      { uint x = hpick(n, t, v1); v0 = v0 * 31u + uint(subgroupElect()); }
    }
  }
  { uint x = shl64(3558558218u, t, v0); v2 = v2 * 31u + subgroupQuadSwapDiagonal(x); }
  own[hpick(v0, n, 52u) % 23u] = own[hpick(v0, n, 52u) % 23u] * 31u + b.v[sar(v3, 2u, 240u) % 128u];
  v1 = v1 * 31u + spick(table[1u % 6u], 6u, b.v[v0 % 128u]);
  if (shl64(group, v2, v1) * 2654435761u >> 29 < 1u) {
    v0 = v0 * 31u + spick(shl(v2, v0, v0), v1, add(v3, v1, v0));
    if (add(n, n, n) * 2654435761u >> 29 < 1u) {
      v3 = v3 * 31u + b.v[sub64(v0, n, v0) % 128u];
      FINISH; return;
    }
  } else {
    own[b.v[group % 128u] % 23u] = own[b.v[group % 128u] % 23u] * 31u + spick(124u, sextract(v0, n, 178u), 531069366u);
    v2 = v2 * 31u + fused(add(group, 2145474147u, group), v3, v1);
  }
  FINISH
}
