#version 460
// Seed 20 of tools/fixtures/random-programs.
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
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint add(uint a, uint b, uint c) { return a + b; }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint top(uint a, uint b, uint c) { return uint(findMSB(a) + 64 * findMSB(int(b))); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  own[pick(v0, v0, group) % 23u] = own[pick(v0, v0, group) % 23u] * 31u + mad(243u, own[n % 23u], 2u);
  switch (add3(group, v2, v0) % 5u) {
  case 0u: {
    for (uint i1 = 0u; i1 < add3(group, n, v1) % 5u; i1++) {
      if (lea(n, v0, v2) * 2654435761u >> 29 < 3u) {
        break;
      }
      if (clampu(209u, i1, v0) * 2654435761u >> 29 < 5u) {
        own[add3(group, t, v2) % 23u] = own[add3(group, t, v2) % 23u] * 31u + add(t, v2, lea64(group, n, group));
        for (uint i2 = 0u; i2 < clampu(v0, t, n) % 5u; i2++) {
          if (add(n, group, 2u) * 2654435761u >> 29 < 1u) {
            v2 = v2 * 31u + min64(t, v2, n);
            if (table[n % 6u] * 2654435761u >> 29 < 2u) {
              atomicAdd(o.v[clampu(n, i1, n) % 4u], min64(v3, i1, min64(i1, group, t)));
              break;
            }
          }
          for (uint i3 = 0u; i3 < add3(n, n, v2) % 5u; i3++) {
            if (own[t % 23u] * 2654435761u >> 29 < 1u) {
              break;
            }
            atomicAdd(o.v[min64(v2, 107u, t) % 4u], shr(t, t, v0));
          }
        }
      } else {
        own[shl(v3, v3, n) % 23u] = own[shl(v3, v3, n) % 23u] * 31u + fclamp(v0, n, n);
        v2 = v2 * 31u + b.v[top(v1, v0, v2) % 14u];
      }
    }
    break;
  }
  default: {
    if (add3(v1, v0, v3) * 2654435761u >> 29 < 6u) {
      for (uint i4 = 0u; i4 < bytes(n, n, v3) % 5u; i4++) {
        v2 = v2 * 31u + b.v[flip(v3, group, group) % 14u];
        uint i5 = 0u; do {
          v2 = v2 * 31u + pick(table[n % 6u], i4, add3(v3, v2, group));
          if (table[n % 6u] * 2654435761u >> 29 < 1u) {
            v2 = v2 * 31u + lea64(table[v2 % 6u], bytes(v3, 7u, v2), n);
            break;
          }
        } while (++i5 < mad(2706821302u, group, n) % 5u);
        for (uint i6 = 0u; i6 < min64(n, 28u, 2563422322u) % 5u; i6++) {
          v3 = v3 * 31u + own[b.v[v1 % 14u] % 23u];
          if (remainder(i4, v1, i4) * 2654435761u >> 29 < 1u) {
            if (table[v3 % 6u] * 2654435761u >> 29 < 2u) {
              if (flip(v2, 0u, v1) * 2654435761u >> 29 < 1u) {
                break;
              }
              break;
            }
            own[own[t % 23u] % 23u] = own[own[t % 23u] % 23u] * 31u + sar(i4, t, 121739048u);
          } else {
            if (add3(n, v3, v0) * 2654435761u >> 29 < 1u) {
              continue;
            }
            v0 = v0 * 31u + spick(top(v2, i4, n), t, 3u);
          }
          own[mad(v0, 227u, n) % 23u] = own[mad(v0, 227u, n) % 23u] * 31u + mad(flip(t, 2249173000u, v3), spick(v1, 0u, 209u), v1);
        }
      }
      if (b.v[group % 14u] * 2654435761u >> 29 < 6u) {
        switch (flip(group, 4u, group) % 5u) {
        case 0u: {
          atomicAdd(o.v[b.v[v2 % 14u] % 4u], lea(shr(t, t, n), t, flip(group, 2024484677u, v0)));
        }
        default: {
          own[sar(t, 6u, v1) % 23u] = own[sar(t, 6u, v1) % 23u] * 31u + bits(t, fclamp(v2, v3, 2u), v2);
          break;
        }
        }
        if (clampu(v3, v1, 4u) * 2654435761u >> 29 < 1u) {
          break;
        }
      } else {
        v3 = v3 * 31u + flip(fclamp(group, group, v0), b.v[group % 14u], bits(v1, t, v0));
        if (mad(t, v3, n) * 2654435761u >> 29 < 1u) {
          break;
        }
      }
    }
    break;
  }
  }
  uint i7 = 0u; do {
    v3 = v3 * 31u + min64(table[4233826427u % 6u], 144u, clamps(v3, v3, v2));
    if (pick(v3, v2, group) * 2654435761u >> 29 < 1u) {
      if (add3(n, group, v0) * 2654435761u >> 29 < 2u) {
        if (lea64(i7, v0, t) * 2654435761u >> 29 < 3u) {
          v3 = v3 * 31u + fclamp(min64(v2, n, v2), n, t);
          break;
        }
        continue;
      }
      continue;
    }
    if (clamps(v0, v3, 48u) * 2654435761u >> 29 < 3u) {
      if (shr(v2, i7, t) * 2654435761u >> 29 < 2u) {
        break;
      }
      break;
    }
  } while (++i7 < clampu(n, 6u, n) % 5u);
  switch (clamps(v2, n, t) % 5u) {
  case 0u: {
    atomicAdd(o.v[remainder(v0, 7u, 2u) % 4u], top(mad(v2, v2, v1), 4u, group));
    break;
  }
  case 1u: {
    v2 = v2 * 31u + shl(t, v0, own[v1 % 23u]);
    break;
  }
  default: {
    v3 = v3 * 31u + own[add(2088722695u, v3, t) % 23u];
    break;
  }
  }
  switch (sar(group, 189u, v0) % 5u) {
  case 0u: {
    v3 = v3 * 31u + spick(v3, b.v[v0 % 14u], group);
    break;
  }
  case 1u: {
    own[own[v3 % 23u] % 23u] = own[own[v3 % 23u] % 23u] * 31u + clamps(add(group, v2, v1), add(v2, v2, group), t);
    break;
  }
  case 2u: {
    v0 = v0 * 31u + flip(remainder(v0, n, v3), group, v1);
    break;
  }
  default: {
    if (spick(v3, v2, v1) * 2654435761u >> 29 < 1u) {
      if (min64(n, v1, group) * 2654435761u >> 29 < 1u) {
        v2 = v2 * 31u + own[own[v0 % 23u] % 23u];
        break;
      }
      FINISH; return;
    }
  }
  }
  for (uint i8 = 0u; i8 < table[n % 6u] % 5u; i8++) {
    if (clampu(v3, group, 1982347239u) * 2654435761u >> 29 < 3u) {
      v0 = v0 * 31u + b.v[shr(v2, t, t) % 14u];
      FINISH; return;
    }
    if (table[v2 % 6u] * 2654435761u >> 29 < 3u) {
      v0 = v0 * 31u + own[table[v2 % 6u] % 23u];
      continue;
    }
  }
  FINISH
}
