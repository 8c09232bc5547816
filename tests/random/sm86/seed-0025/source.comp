#version 460
// Seed 25 of tools/fixtures/random-programs.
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
layout(local_size_x = 96) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[96];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint doubles(uint a, uint b, uint c) { precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint add(uint a, uint b, uint c) { return a + b; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 96u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  switch (clamps(group, v2, v2) % 5u) {
  case 0u: {
    if (lea(2111072355u, v0, v0) * 2654435761u >> 29 < 5u) {
      if (clampu(t, v1, v3) * 2654435761u >> 29 < 2u) {
        if (table[v3 % 6u] * 2654435761u >> 29 < 6u) {
          for (uint i1 = 0u; i1 < carry(3u, n, n) % 5u; i1++) {
            if (doubles(v0, 0u, v0) * 2654435761u >> 29 < 2u) {
              break;
            }
            v1 = v1 * 31u + own[shr(v1, 171u, v0) % 23u];
          }
          if (fclamp(v0, v0, t) * 2654435761u >> 29 < 3u) {
            v2 = v2 * 31u + bits(shr(t, group, v0), v2, v0);
            own[sar(n, v0, v0) % 23u] = own[sar(n, v0, v0) % 23u] * 31u + spick(group, n, mad(n, n, 3834443387u));
          }
        }
        if (clamps(v3, t, t) * 2654435761u >> 29 < 3u) {
          if (flip(4247665419u, v0, v1) * 2654435761u >> 29 < 2u) {
            break;
          }
          if (add(1034393843u, v1, n) * 2654435761u >> 29 < 1u) {
            v1 = v1 * 31u + clamps(doubles(115u, v3, v0), group, group);
            break;
          }
        } else {
          if (clamps(n, v1, v0) * 2654435761u >> 29 < 2u) {
            if (bits(v1, v0, v3) * 2654435761u >> 29 < 2u) {
              v2 = v2 * 31u + doubles(mad(t, group, n), n, shl(v2, n, v0));
              break;
            }
            break;
          }
          v3 = v3 * 31u + spick(clampu(2755225717u, group, v0), sar(n, 172u, v0), group);
        }
      } else {
        for (uint i2 = 0u; i2 < sar(n, group, n) % 5u; i2++) {
          own[mad(v0, i2, v0) % 23u] = own[mad(v0, i2, v0) % 23u] * 31u + bits(n, spick(v3, v0, n), v3);
          v2 = v2 * 31u + lea(lea(t, v0, v1), shr(v2, n, v2), shr(v0, 2u, group));
        }
        uint i3 = 0u; do {
          if (b.v[v1 % 192u] * 2654435761u >> 29 < 2u) {
            v3 = v3 * 31u + remainder(group, fclamp(n, n, v3), b.v[v3 % 192u]);
            break;
          }
          atomicAdd(o.v[rotate(t, v2, 6u) % 4u], min64(carry(n, 4u, 2u), rotate(v0, v3, v2), bits(v0, v1, v0)));
          if (rotate(n, v3, v1) * 2654435761u >> 29 < 1u) {
            continue;
          }
        } while (++i3 < flip(v3, group, n) % 5u);
      }
      for (uint i4 = 0u; i4 < shr(group, 2215914818u, 44u) % 5u; i4++) {
        switch (flip(v0, v2, group) % 5u) {
        case 0u: {
          atomicAdd(o.v[rotate(t, 228u, i4) % 4u], table[sar(v3, v3, v2) % 6u]);
          break;
        }
        default: {
          if (b.v[v3 % 192u] * 2654435761u >> 29 < 3u) {
            continue;
          }
        }
        }
        v2 = v2 * 31u + add(bits(v2, v3, v2), n, t);
      }
    }
  }
  case 1u: {
    v3 = v3 * 31u + remainder(own[v0 % 23u], mad(t, v1, group), 103u);
    break;
  }
  default: {
    switch (shr(v3, v0, v0) % 5u) {
    case 0u: {
      for (uint i5 = 0u; i5 < add(5u, 2540747322u, 966661804u) % 5u; i5++) {
        if (min64(n, n, 2155657696u) * 2654435761u >> 29 < 2u) {
          atomicAdd(o.v[doubles(group, v3, group) % 4u], rotate(lea(v3, 194u, v2), sar(v2, n, v3), v0));
          for (uint i6 = 0u; i6 < spick(3538810891u, group, 1141030871u) % 5u; i6++) {
            if (bits(v1, n, group) * 2654435761u >> 29 < 2u) {
              if (remainder(135u, group, group) * 2654435761u >> 29 < 2u) {
                continue;
              }
              break;
            }
            atomicAdd(o.v[lea(v0, n, v2) % 4u], own[shr(v0, v0, v1) % 23u]);
          }
        }
        uint i7 = 0u; do {
          if (remainder(238u, v2, 1u) * 2654435761u >> 29 < 2u) {
            if (shr(v0, n, v1) * 2654435761u >> 29 < 3u) {
              if (fclamp(2541112988u, group, i5) * 2654435761u >> 29 < 3u) {
                v2 = v2 * 31u + own[add(v2, i5, t) % 23u];
                break;
              }
              break;
            }
            break;
          }
          if (shl(t, v2, 368568609u) * 2654435761u >> 29 < 2u) {
            if (mad(2u, group, v2) * 2654435761u >> 29 < 1u) {
              if (add(n, group, 128u) * 2654435761u >> 29 < 2u) {
                if (own[n % 23u] * 2654435761u >> 29 < 1u) {
                  if (shr(i7, v0, v3) * 2654435761u >> 29 < 2u) {
                    continue;
                  }
                  continue;
                }
                continue;
              }
              break;
            }
            continue;
          }
        } while (++i7 < shr(i5, v0, group) % 5u);
        if (shr(v1, v1, v3) * 2654435761u >> 29 < 3u) {
          if (bits(v3, n, v0) * 2654435761u >> 29 < 2u) {
            continue;
          }
          continue;
        }
      }
      break;
    }
    case 1u: {
      if (spick(v3, v1, v1) * 2654435761u >> 29 < 2u) {
        break;
      }
      break;
    }
    case 2u: {
      if (table[v1 % 6u] * 2654435761u >> 29 < 1u) {
        break;
      }
      break;
    }
    default: {
      v1 = v1 * 31u + spick(doubles(v0, n, v0), table[t % 6u], clamps(v3, group, v2));
    }
    }
    break;
  }
  }
  if (clamps(2u, n, group) * 2654435761u >> 29 < 4u) {
    v1 = v1 * 31u + clamps(v3, rotate(0u, v1, t), t);
    v0 = v0 * 31u + add3(spick(v0, group, n), v1, v2);
  }
  uint i8 = 0u; do {
    v3 = v3 * 31u + lea(i8, group, v2);
    v0 = v0 * 31u + lea(v3, i8, v3);
    v2 = v2 * 31u + lea(rotate(n, v1, n), remainder(v2, v0, t), group);
  } while (++i8 < mad(group, group, 2u) % 5u);
  v1 = v1 * 31u + mad(v3, flip(1148859654u, 144u, n), v1);
  if (add3(v0, n, v0) * 2654435761u >> 29 < 1u) {
    v2 = v2 * 31u + flip(v1, b.v[v0 % 192u], flip(n, v1, v1));
    if (own[v0 % 23u] * 2654435761u >> 29 < 2u) {
      if (pick(v2, v3, v3) * 2654435761u >> 29 < 3u) {
        FINISH; return;
      }
      FINISH; return;
    }
  } else {
    v2 = v2 * 31u + b.v[add(v0, v0, v2) % 192u];
    if (shr(v1, v0, 597629969u) * 2654435761u >> 29 < 1u) {
      if (remainder(164u, v3, v1) * 2654435761u >> 29 < 2u) {
        v2 = v2 * 31u + remainder(add(v3, v3, t), group, n);
        FINISH; return;
      }
      FINISH; return;
    }
  }
  FINISH
}
