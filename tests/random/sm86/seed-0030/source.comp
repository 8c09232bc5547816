#version 460
// Seed 30 of tools/fixtures/random-programs.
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
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint hpick(uint a, uint b, uint c) { return uint(int(HALF(a) < HALF(b) ? min(HALF(c), -HALF(a)) : abs(HALF(b)))); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (magnitude(group, v2, 4u) * 2654435761u >> 29 < 6u) {
    v2 = v2 * 31u + own[clamps(v0, 64u, v3) % 23u];
    for (uint i1 = 0u; i1 < shigh(v3, v3, v0) % 5u; i1++) {
      for (uint i2 = 0u; i2 < lea(3u, n, 5u) % 5u; i2++) {
        v2 = v2 * 31u + tofloat(v1, v1, b.v[group % 80u]);
        atomicAdd(o.v[shr(i2, group, v3) % 4u], table[lea(i2, n, 1356443152u) % 6u]);
        v0 = v0 * 31u + bits(v1, add(5u, group, i1), clampu(i2, i1, v0));
      }
      if (lea(v1, n, t) * 2654435761u >> 29 < 3u) {
        if (own[v2 % 23u] * 2654435761u >> 29 < 2u) {
          break;
        }
        switch (carry(v0, n, n) % 5u) {
        case 0u: {
          if (hpick(group, v1, i1) * 2654435761u >> 29 < 3u) {
            if (lea(6u, n, v0) * 2654435761u >> 29 < 3u) {
              own[sar(n, n, n) % 23u] = own[sar(n, n, n) % 23u] * 31u + mad(own[v2 % 23u], own[v2 % 23u], divide(n, v3, v1));
              break;
            }
            break;
          }
          break;
        }
        default: {
          switch (table[v1 % 6u] % 5u) {
          case 0u: {
            v3 = v3 * 31u + flip(t, n, v0);
          }
          case 1u: {
            own[table[v1 % 6u] % 23u] = own[table[v1 % 6u] % 23u] * 31u + add(tofloat(190u, group, 7u), 5u, v0);
            break;
          }
          case 2u: {
            v1 = v1 * 31u + table[shl(v1, v0, 580523568u) % 6u];
          }
          default: {
            if (bits(v0, t, group) * 2654435761u >> 29 < 2u) {
              v0 = v0 * 31u + b.v[divide(v3, v2, t) % 80u];
              continue;
            }
            break;
          }
          }
          break;
        }
        }
      } else {
        for (uint i3 = 0u; i3 < lea(3341738173u, group, group) % 5u; i3++) {
          for (uint i4 = 0u; i4 < pick(i1, 1u, v2) % 5u; i4++) {
            if (mad(v1, group, v1) * 2654435761u >> 29 < 1u) {
              break;
            }
            v2 = v2 * 31u + lea(shigh(v3, 2u, group), v0, carry(v0, v2, i3));
            if (add(42u, n, v1) * 2654435761u >> 29 < 1u) {
              if (b.v[v1 % 80u] * 2654435761u >> 29 < 2u) {
                if (shr(i4, group, i4) * 2654435761u >> 29 < 3u) {
                  if (shigh(n, n, v1) * 2654435761u >> 29 < 1u) {
                    if (shr(v1, group, v3) * 2654435761u >> 29 < 3u) {
                      own[b.v[v1 % 80u] % 23u] = own[b.v[v1 % 80u] % 23u] * 31u + tofloat(tofloat(i1, n, 1863673813u), v1, tofloat(t, n, v0));
                      break;
                    }
                    continue;
                  }
                  break;
                }
                break;
              }
              break;
            }
          }
          v3 = v3 * 31u + pick(own[group % 23u], own[v1 % 23u], spick(201911290u, 1973535569u, n));
        }
        v0 = v0 * 31u + sar(b.v[v1 % 80u], t, flip(i1, v2, group));
      }
      if (table[v2 % 6u] * 2654435761u >> 29 < 2u) {
        continue;
      }
    }
  }
  board[t] = flip(t, v1, t);
  barrier();
  v2 = v2 * 31u + board[tofloat(n, v0, v1) % 40u];
  barrier();
  v2 = v2 * 31u + carry(pick(n, t, v3), group, v1);
  if (mad(1656378671u, v2, n) * 2654435761u >> 29 < 4u) {
    own[magnitude(v0, v1, v0) % 23u] = own[magnitude(v0, v1, v0) % 23u] * 31u + mad(v3, table[n % 6u], v2);
    v1 = v1 * 31u + clampu(add3(n, group, 3722028467u), divide(4u, group, v0), v3);
  } else {
    v3 = v3 * 31u + shigh(v3, v0, sar(group, v0, 730041233u));
    if (bits(v0, v2, v0) * 2654435761u >> 29 < 3u) {
      FINISH; return;
    }
  }
  if (flip(v1, v3, group) * 2654435761u >> 29 < 2u) {
    if (carry(v1, t, v2) * 2654435761u >> 29 < 1u) {
      if (add3(group, v1, 171u) * 2654435761u >> 29 < 1u) {
        FINISH; return;
      }
      FINISH; return;
    }
    FINISH; return;
  }
  FINISH
}
