#version 460
// Seed 31 of tools/fixtures/random-programs.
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
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint top(uint a, uint b, uint c) { return uint(findMSB(a) + 64 * findMSB(int(b))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint fused(uint a, uint b, uint c) { return floatBitsToUint(fma(float(HALF(a)), -float(HALF(b)), REAL(c))); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 32u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  switch (reverse(n, v0, t) % 5u) {
  case 0u: {
    if (shr(n, t, v0) * 2654435761u >> 29 < 1u) {
      v2 = v2 * 31u + remainder(lea(v2, t, v2), lea(v2, group, v2), group);
      break;
    }
    break;
  }
  default: {
    switch (own[v0 % 23u] % 5u) {
    case 0u: {
      uint i1 = 0u; do {
        if (spick(group, v0, v1) * 2654435761u >> 29 < 1u) {
          if (top(group, group, 73u) * 2654435761u >> 29 < 6u) {
            own[sar(group, v2, i1) % 23u] = own[sar(group, v2, i1) % 23u] * 31u + bytes(v2, add3(group, 3379271433u, v0), v2);
            v2 = v2 * 31u + remainder(sar(v3, v0, v1), t, v0);
          } else {
            v0 = v0 * 31u + flip(shr(n, v3, v2), v2, v3);
            if (reverse(v0, v3, 3u) * 2654435761u >> 29 < 3u) {
              break;
            }
          }
          continue;
        }
        if (remainder(group, 2532653019u, group) * 2654435761u >> 29 < 3u) {
          if (top(v0, v2, v3) * 2654435761u >> 29 < 3u) {
            own[add(v1, v2, v2) % 23u] = own[add(v1, v2, v2) % 23u] * 31u + bytes(flip(v3, n, v2), i1, n);
            continue;
          }
          break;
        }
      } while (++i1 < shr(v2, v0, v2) % 5u);
    }
    case 1u: {
      if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
        if (top(group, group, 7u) * 2654435761u >> 29 < 2u) {
          v0 = v0 * 31u + shr(n, v1, 2326552447u);
          if (b.v[n % 64u] * 2654435761u >> 29 < 4u) {
            v0 = v0 * 31u + add(v0, sar(v1, v3, 1u), v3);
            v1 = v1 * 31u + add(v3, clamps(group, group, 2u), v1);
          } else {
            v1 = v1 * 31u + bytes(flip(n, n, 3u), own[146u % 23u], v3);
            if (bytes(v0, group, group) * 2654435761u >> 29 < 3u) {
              break;
            }
          }
        }
        break;
      }
      break;
    }
    default: {
      if (add3(n, t, 1109440449u) * 2654435761u >> 29 < 3u) {
        if (spick(v1, v2, v3) * 2654435761u >> 29 < 3u) {
          if (flip(v3, v0, 1u) * 2654435761u >> 29 < 6u) {
            atomicAdd(o.v[lea(v3, v0, 210u) % 4u], b.v[flip(v1, v1, v3) % 64u]);
            v0 = v0 * 31u + table[add3(t, v2, v3) % 6u];
          } else {
            v2 = v2 * 31u + mad(clamps(v0, v0, 57u), bytes(v0, group, v3), v0);
            atomicAdd(o.v[bits(1561986139u, n, v2) % 4u], own[clamps(v0, t, 123246106u) % 23u]);
          }
          if (b.v[t % 64u] * 2654435761u >> 29 < 5u) {
            own[magnitude(v1, n, 1769622191u) % 23u] = own[magnitude(v1, n, 1769622191u) % 23u] * 31u + shr(pick(5u, 7u, group), v1, clamps(v3, v3, 4070974008u));
            if (clampu(n, group, v3) * 2654435761u >> 29 < 2u) {
              break;
            }
          } else {
            if (magnitude(v1, v1, v3) * 2654435761u >> 29 < 3u) {
              break;
            }
            v3 = v3 * 31u + own[fused(473909263u, group, v2) % 23u];
          }
        } else {
          v3 = v3 * 31u + remainder(reverse(n, 219u, 98u), own[t % 23u], n);
          v3 = v3 * 31u + mad(mad(v3, 1892527404u, v1), t, top(n, n, n));
        }
        break;
      }
      break;
    }
    }
  }
  }
  if (bytes(t, n, n) * 2654435761u >> 29 < 3u) {
    v2 = v2 * 31u + table[flip(n, group, v0) % 6u];
    if (top(v1, v1, v1) * 2654435761u >> 29 < 2u) {
      for (uint i2 = 0u; i2 < clampu(n, n, 3285437601u) % 5u; i2++) {
        v1 = v1 * 31u + sar(add3(v3, 0u, v1), n, remainder(n, n, t));
        if (shr(group, i2, 215u) * 2654435761u >> 29 < 3u) {
          v2 = v2 * 31u + bytes(remainder(v2, v1, 2u), i2, reverse(t, v2, v2));
          continue;
        }
        v1 = v1 * 31u + own[shr(v3, v2, group) % 23u];
      }
      if (fused(n, group, group) * 2654435761u >> 29 < 6u) {
        for (uint i3 = 0u; i3 < spick(group, n, group) % 5u; i3++) {
          if (bytes(2903293266u, n, n) * 2654435761u >> 29 < 6u) {
            v2 = v2 * 31u + add3(v3, spick(v2, v1, v1), v3);
            if (clampu(v1, v2, v2) * 2654435761u >> 29 < 1u) {
              { uint x = reverse(i3, t, v0); v0 = v0 * 31u + subgroupAdd(x); }
              break;
            }
          } else {
            if (mad(v2, i3, 3u) * 2654435761u >> 29 < 2u) {
              { uint x = sar(v2, v1, v3); v0 = v0 * 31u + subgroupAdd(x); }
              break;
            }
            { uint x = shr(v3, v3, v0); v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
          }
          v2 = v2 * 31u + b.v[top(v0, v2, n) % 64u];
          { uint x = bytes(228u, v2, v3); v1 = v1 * 31u + uint(subgroupAny(x % 29u == 0u)); }
        }
        { uint x = shr(v3, v0, t); v3 = v3 * 31u + subgroupBallot((x & 16u) != 0u).x; }
      }
    }
  } else {
    { uint x = clamps(v2, n, v1); v0 = v0 * 31u + uint(subgroupMin(int(x))); }
    own[b.v[3772425877u % 64u] % 23u] = own[b.v[3772425877u % 64u] % 23u] * 31u + shl(v2, remainder(v0, v0, n), lea(n, 2u, 83u));
  }
  if (pick(v3, group, v2) * 2654435761u >> 29 < 6u) {
    { uint x = reverse(v0, v0, n); v0 = v0 * 31u + subgroupBroadcastFirst(x); }
    v3 = v3 * 31u + reverse(group, pick(group, group, group), spick(v2, v2, v1));
  }
  v0 = v0 * 31u + mad(own[v0 % 23u], fused(v0, v2, v2), t);
  if (own[v1 % 23u] * 2654435761u >> 29 < 2u) {
    atomicAdd(o.v[table[v1 % 6u] % 4u], sar(sar(v1, v0, n), fused(n, v3, group), v3));
    if (own[v2 % 23u] * 2654435761u >> 29 < 1u) {
      if (remainder(2646339853u, v2, v3) * 2654435761u >> 29 < 1u) {
        if (add3(t, v3, v0) * 2654435761u >> 29 < 1u) {
          FINISH; return;
        }
        FINISH; return;
      }
      FINISH; return;
    }
  }
  if (bits(v3, v3, v0) * 2654435761u >> 29 < 2u) {
    if (add(442041269u, 7u, v1) * 2654435761u >> 29 < 2u) {
      { uint x = pick(1u, v1, v2); v2 = v2 * 31u + uint(subgroupAny(x % 29u == 0u)); }
      FINISH; return;
    }
    { uint x = sar(v2, v3, v2); v3 = v3 * 31u + subgroupExclusiveXor(x); }
  } else {
    v0 = v0 * 31u + reverse(n, v1, 2u);
    if (add3(n, v3, v0) * 2654435761u >> 29 < 3u) {
      if (magnitude(n, group, t) * 2654435761u >> 29 < 2u) {
        FINISH; return;
      }
      FINISH; return;
    }
  }
  FINISH
}
