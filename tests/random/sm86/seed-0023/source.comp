#version 460
// Seed 23 of tools/fixtures/random-programs.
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
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint extract(uint a, uint b, uint c) { return bitfieldExtract(a, FIELD); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  own[add3(v3, v0, 210u) % 23u] = own[add3(v3, v0, 210u) % 23u] * 31u + b.v[own[n % 23u] % 128u];
  uint i1 = 0u; do {
    if (table[165u % 6u] * 2654435761u >> 29 < 1u) {
      if (carry(v0, v0, v0) * 2654435761u >> 29 < 1u) {
        v1 = v1 * 31u + table[spick(i1, 2u, v0) % 6u];
        if (carry(i1, v2, v2) * 2654435761u >> 29 < 3u) {
          if (add(n, group, v0) * 2654435761u >> 29 < 1u) {
            break;
          }
          v3 = v3 * 31u + mad(156u, group, v1);
        }
      }
      break;
    }
    switch (lea(v2, i1, n) % 5u) {
    case 0u: {
      v3 = v3 * 31u + lea(table[group % 6u], 251u, n);
      break;
    }
    default: {
      v2 = v2 * 31u + mad(n, v1, v2);
    }
    }
    switch (own[v1 % 23u] % 5u) {
    case 0u: {
      if (remainder(255u, group, 210u) * 2654435761u >> 29 < 3u) {
        switch (table[group % 6u] % 5u) {
        case 0u: {
          if (lea(t, v0, t) * 2654435761u >> 29 < 1u) {
            break;
          }
        }
        default: {
          if (sar(t, v1, t) * 2654435761u >> 29 < 3u) {
            break;
          }
        }
        }
        if (remainder(t, v0, v3) * 2654435761u >> 29 < 5u) {
          if (bits(v2, 994392940u, n) * 2654435761u >> 29 < 2u) {
            if (flip(v1, v3, 89u) * 2654435761u >> 29 < 3u) {
              break;
            }
            v2 = v2 * 31u + spick(223u, v2, v2);
          } else {
            v1 = v1 * 31u + shl(spick(v0, group, t), table[v2 % 6u], bits(n, t, v3));
            if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
              continue;
            }
          }
          v2 = v2 * 31u + shigh(v2, spick(v1, v2, v0), 209u);
        }
      } else {
        if (add3(2u, v3, 159u) * 2654435761u >> 29 < 2u) {
          own[flip(group, 175u, t) % 23u] = own[flip(group, 175u, t) % 23u] * 31u + remainder(pick(v0, 120u, v1), v2, clamps(v1, n, n));
          continue;
        }
        v0 = v0 * 31u + pick(v3, v0, group);
      }
    }
    case 1u: {
      atomicAdd(o.v[shl64(v3, v0, group) % 4u], shl64(add(n, v3, v2), remainder(v3, v1, v0), table[group % 6u]));
      break;
    }
    default: {
      if (clampu(t, group, i1) * 2654435761u >> 29 < 3u) {
        v3 = v3 * 31u + flip(lea(154u, 139553004u, group), v1, extract(v2, group, v1));
        if (own[v2 % 23u] * 2654435761u >> 29 < 1u) {
          v2 = v2 * 31u + shr(spick(group, v0, group), v2, n);
          if (spick(n, v0, v0) * 2654435761u >> 29 < 3u) {
            v3 = v3 * 31u + bits(extract(v0, v3, v3), magnitude(n, v3, v0), group);
            v0 = v0 * 31u + add(shr(v1, group, v1), v2, v2);
          } else {
            if (shr(v2, v0, 1519310792u) * 2654435761u >> 29 < 2u) {
              continue;
            }
            own[add3(n, n, t) % 23u] = own[add3(n, n, t) % 23u] * 31u + table[sar(26u, v3, v0) % 6u];
          }
        }
      } else {
        v0 = v0 * 31u + spick(v3, magnitude(2u, v1, v2), own[1302881418u % 23u]);
        if (clamps(n, v3, i1) * 2654435761u >> 29 < 1u) {
          if (shl(group, n, n) * 2654435761u >> 29 < 2u) {
            if (shl(group, 5u, group) * 2654435761u >> 29 < 3u) {
              v0 = v0 * 31u + carry(i1, remainder(6u, v2, v0), v0);
              break;
            }
            v1 = v1 * 31u + b.v[b.v[v3 % 128u] % 128u];
          } else {
            own[b.v[t % 128u] % 23u] = own[b.v[t % 128u] % 23u] * 31u + table[table[t % 6u] % 6u];
            if (spick(v2, 907303033u, i1) * 2654435761u >> 29 < 3u) {
              if (extract(v0, v0, 0u) * 2654435761u >> 29 < 1u) {
                break;
              }
              break;
            }
          }
          switch (carry(group, group, v2) % 5u) {
          case 0u: {
            if (sar(v1, v3, v3) * 2654435761u >> 29 < 1u) {
              break;
            }
          }
          case 1u: {
            v3 = v3 * 31u + remainder(mad(n, v3, n), v3, magnitude(n, v2, n));
            break;
          }
          case 2u: {
            v3 = v3 * 31u + lea(mad(7u, 1444434303u, group), sar(v3, t, v1), b.v[n % 128u]);
            break;
          }
          default: {
            if (remainder(v1, 276362877u, v1) * 2654435761u >> 29 < 2u) {
              break;
            }
            break;
          }
          }
        } else {
          v3 = v3 * 31u + mad(6u, v0, v1);
          v0 = v0 * 31u + shigh(v0, v1, spick(3u, 6u, group));
        }
      }
      break;
    }
    }
  } while (++i1 < shr(n, t, n) % 5u);
  switch (flip(t, t, group) % 5u) {
  case 0u: {
    v1 = v1 * 31u + carry(carry(v1, t, v1), own[v0 % 23u], v2);
    break;
  }
  case 1u: {
    own[b.v[6u % 128u] % 23u] = own[b.v[6u % 128u] % 23u] * 31u + own[table[t % 6u] % 23u];
  }
  case 2u: {
    if (add3(v0, t, 0u) * 2654435761u >> 29 < 3u) {
      break;
    }
  }
  default: {
    if (sar(v3, group, v0) * 2654435761u >> 29 < 2u) {
      if (table[v2 % 6u] * 2654435761u >> 29 < 3u) {
        break;
      }
      break;
    }
    break;
  }
  }
  v0 = v0 * 31u + own[add3(v2, 90u, v3) % 23u];
  if (mad(group, n, 4u) * 2654435761u >> 29 < 6u) {
    own[remainder(v1, 3351496740u, v3) % 23u] = own[remainder(v1, 3351496740u, v3) % 23u] * 31u + spick(v2, n, shl64(v3, v0, v2));
    v2 = v2 * 31u + carry(2459854929u, v3, 1u);
  } else {
    v1 = v1 * 31u + shl(251u, v1, v3);
    v2 = v2 * 31u + mad(add3(304821003u, 925374145u, group), b.v[v3 % 128u], carry(v3, 84u, t));
  }
  if (clamps(group, v1, t) * 2654435761u >> 29 < 6u) {
    v1 = v1 * 31u + table[remainder(v3, v1, n) % 6u];
    if (shl(n, group, t) * 2654435761u >> 29 < 2u) {
      if (table[t % 6u] * 2654435761u >> 29 < 2u) {
        FINISH; return;
      }
      FINISH; return;
    }
  } else {
    v1 = v1 * 31u + add(v1, flip(t, n, n), own[v3 % 23u]);
    v3 = v3 * 31u + mad(n, v1, flip(v2, v1, group));
  }
  FINISH
}
