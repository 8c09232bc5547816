#version 460
// Seed 26 of tools/fixtures/random-programs.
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
uint add(uint a, uint b, uint c) { return a + b; }
uint mul64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) * WIDE(c, b)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sar64(uint a, uint b, uint c) { return FOLD(int64_t(WIDE(a, b)) >> (c & 63u)); }
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  for (uint i1 = 0u; i1 < b.v[v0 % 14u] % 5u; i1++) {
    v3 = v3 * 31u + add(mul64(v1, t, v2), n, v0);
    v1 = v1 * 31u + table[pick(group, v0, t) % 6u];
    for (uint i2 = 0u; i2 < add(v0, v2, v2) % 5u; i2++) {
      if (bits(v0, 19u, v1) * 2654435761u >> 29 < 3u) {
        break;
      }
      if (add(v2, v3, v1) * 2654435761u >> 29 < 6u) {
        v2 = v2 * 31u + clampu(reverse(v2, 2518342366u, v0), b.v[6u % 14u], spick(i1, v1, n));
        if (add3(i1, v0, v2) * 2654435761u >> 29 < 2u) {
          if (own[v0 % 23u] * 2654435761u >> 29 < 6u) {
            if (b.v[v2 % 14u] * 2654435761u >> 29 < 1u) {
              v2 = v2 * 31u + b.v[mad(i1, 223u, v0) % 14u];
              break;
            }
            v3 = v3 * 31u + mul64(v1, shl(n, n, v0), clamps(i1, v0, v3));
          } else {
            v1 = v1 * 31u + b.v[bits(n, v3, v0) % 14u];
            atomicAdd(o.v[clamps(v3, v0, n) % 4u], own[b.v[n % 14u] % 23u]);
          }
          if (add(235u, v1, v3) * 2654435761u >> 29 < 2u) {
            break;
          }
        } else {
          if (reverse(v3, v1, v0) * 2654435761u >> 29 < 3u) {
            v2 = v2 * 31u + own[spick(v3, group, t) % 23u];
            break;
          }
          if (fclamp(group, v2, v2) * 2654435761u >> 29 < 1u) {
            continue;
          }
        }
      }
    }
  }
  v3 = v3 * 31u + own[table[2192267501u % 6u] % 23u];
  if (clampu(235u, group, group) * 2654435761u >> 29 < 2u) {
    if (carry(v0, v0, v3) * 2654435761u >> 29 < 3u) {
      own[clamps(v1, v1, 2414642181u) % 23u] = own[clamps(v1, v1, 2414642181u) % 23u] * 31u + table[bits(v1, v2, 2u) % 6u];
      v3 = v3 * 31u + flip(t, sar64(v2, group, group), v0);
    } else {
      for (uint i3 = 0u; i3 < carry(n, n, group) % 5u; i3++) {
        if (flip(v0, 2416668128u, v1) * 2654435761u >> 29 < 3u) {
          if (table[n % 6u] * 2654435761u >> 29 < 5u) {
            v3 = v3 * 31u + own[flip(178u, v1, v2) % 23u];
            v0 = v0 * 31u + flip(add3(group, group, 1u), n, v3);
          } else {
            if (shl(v3, group, group) * 2654435761u >> 29 < 2u) {
              own[carry(t, t, v1) % 23u] = own[carry(t, t, v1) % 23u] * 31u + sar64(39u, sar64(v0, v1, v1), table[v2 % 6u]);
              break;
            }
            if (table[group % 6u] * 2654435761u >> 29 < 3u) {
              break;
            }
          }
          break;
        }
        for (uint i4 = 0u; i4 < shl(v3, v3, v1) % 5u; i4++) {
          v1 = v1 * 31u + own[bits(v0, n, v0) % 23u];
          if (reverse(25u, v3, i4) * 2654435761u >> 29 < 3u) {
            break;
          }
          own[spick(3127117305u, v1, 2330373043u) % 23u] = own[spick(3127117305u, v1, 2330373043u) % 23u] * 31u + carry(1394357985u, b.v[v2 % 14u], clamps(t, v3, v0));
        }
        atomicAdd(o.v[mad(v2, v1, v2) % 4u], sar64(t, clamps(v3, t, 3937968295u), sar64(n, n, v1)));
      }
      for (uint i5 = 0u; i5 < sar(4246782321u, 4u, 3u) % 5u; i5++) {
        v1 = v1 * 31u + magnitude(pick(v3, v3, v0), sar(3u, 3600498267u, 103u), table[n % 6u]);
        if (fclamp(7u, v1, t) * 2654435761u >> 29 < 3u) {
          uint i6 = 0u; do {
            if (clamps(n, 902310003u, i5) * 2654435761u >> 29 < 1u) {
              v2 = v2 * 31u + clampu(v1, v0, reverse(t, n, n));
              continue;
            }
            if (sar64(v2, v0, v2) * 2654435761u >> 29 < 2u) {
              continue;
            }
          } while (++i6 < clampu(group, n, group) % 5u);
          continue;
        }
      }
    }
    if (flip(v0, group, t) * 2654435761u >> 29 < 4u) {
      v2 = v2 * 31u + clampu(v1, add3(v2, group, v3), own[v1 % 23u]);
      v0 = v0 * 31u + b.v[magnitude(v0, v0, v1) % 14u];
    }
  }
  v1 = v1 * 31u + magnitude(flip(v2, 231u, v2), 3u, reverse(v1, v0, n));
  for (uint i7 = 0u; i7 < clamps(t, group, v1) % 5u; i7++) {
    if (clamps(n, v1, v1) * 2654435761u >> 29 < 2u) {
      break;
    }
    if (clamps(i7, v0, n) * 2654435761u >> 29 < 2u) {
      if (sar64(v2, v3, t) * 2654435761u >> 29 < 2u) {
        continue;
      }
      break;
    }
    if (table[v2 % 6u] * 2654435761u >> 29 < 1u) {
      continue;
    }
  }
  if (bits(v0, 1192381267u, t) * 2654435761u >> 29 < 1u) {
    atomicAdd(o.v[b.v[v3 % 14u] % 4u], magnitude(pick(v1, v0, v2), v1, n));
    v3 = v3 * 31u + spick(group, v0, own[v0 % 23u]);
  } else {
    if (reverse(v2, t, n) * 2654435761u >> 29 < 3u) {
      v3 = v3 * 31u + shr(t, v0, fclamp(v0, v1, group));
      FINISH; return;
    }
    v0 = v0 * 31u + magnitude(own[v0 % 23u], group, v2);
  }
  FINISH
}
