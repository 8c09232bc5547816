#version 460
// Seed 0 of tools/fixtures/random-programs.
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
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint add(uint a, uint b, uint c) { return a + b; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint whole(uint a, uint b, uint c) { return uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c)))); }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 96u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (divide(n, n, n) * 2654435761u >> 29 < 1u) {
    v0 = v0 * 31u + sar(v2, add(group, group, 1396742090u), v1);
    for (uint i1 = 0u; i1 < clamps(v2, v1, v0) % 5u; i1++) {
      if (table[t % 6u] * 2654435761u >> 29 < 5u) {
        v3 = v3 * 31u + lea(add(n, v2, n), v2, v2);
        switch (mad(v3, group, v1) % 5u) {
        case 0u: {
          v2 = v2 * 31u + own[own[t % 23u] % 23u];
        }
        case 1u: {
          if (divide(v1, v0, i1) * 2654435761u >> 29 < 2u) {
            break;
          }
          break;
        }
        case 2u: {
          if (own[v1 % 23u] * 2654435761u >> 29 < 4u) {
            atomicAdd(o.v[bits(v3, v2, i1) % 4u], whole(n, lea64(group, group, n), own[v0 % 23u]));
            if (mad(n, v3, v0) * 2654435761u >> 29 < 2u) {
              if (clampu(v2, i1, v1) * 2654435761u >> 29 < 1u) {
                break;
              }
              break;
            }
          } else {
            if (whole(n, v0, v1) * 2654435761u >> 29 < 1u) {
              if (b.v[v2 % 192u] * 2654435761u >> 29 < 2u) {
                break;
              }
              break;
            }
            own[bits(v0, v0, v3) % 23u] = own[bits(v0, v0, v3) % 23u] * 31u + own[bits(i1, t, i1) % 23u];
          }
          break;
        }
        default: {
          switch (whole(v3, 6u, n) % 5u) {
          case 0u: {
            v2 = v2 * 31u + lea(b.v[n % 192u], v1, 903138613u);
            break;
          }
          default: {
            v3 = v3 * 31u + b.v[own[v2 % 23u] % 192u];
            break;
          }
          }
          break;
        }
        }
      }
      if (add3(v1, v3, 3u) * 2654435761u >> 29 < 4u) {
        if (whole(v3, group, v2) * 2654435761u >> 29 < 2u) {
          if (clamps(v2, v2, v1) * 2654435761u >> 29 < 5u) {
            if (pick(i1, n, v0) * 2654435761u >> 29 < 2u) {
              own[lea64(group, v2, v1) % 23u] = own[lea64(group, v2, v1) % 23u] * 31u + whole(table[0u % 6u], v2, sar(n, t, 149u));
              break;
            }
            if (whole(136u, v0, v3) * 2654435761u >> 29 < 3u) {
              break;
            }
          }
          if (mad(n, v3, n) * 2654435761u >> 29 < 3u) {
            v2 = v2 * 31u + shr(bits(v3, v3, n), 676035533u, i1);
            v3 = v3 * 31u + clampu(table[group % 6u], clamps(group, v1, v1), v1);
          } else {
            if (b.v[v2 % 192u] * 2654435761u >> 29 < 2u) {
              break;
            }
            if (table[v2 % 6u] * 2654435761u >> 29 < 2u) {
              break;
            }
          }
        } else {
          if (bits(t, v3, group) * 2654435761u >> 29 < 3u) {
            own[table[v3 % 6u] % 23u] = own[table[v3 % 6u] % 23u] * 31u + pick(40u, v0, clampu(118u, n, 4u));
            break;
          }
          uint i2 = 0u; do {
            if (own[7u % 23u] * 2654435761u >> 29 < 2u) {
              v1 = v1 * 31u + pick(clamps(n, n, group), mad(3119047918u, n, 0u), v0);
              continue;
            }
            v1 = v1 * 31u + mad(count(i1, 3u, v1), lea(group, i1, v2), pick(v1, v3, 6u));
          } while (++i2 < shigh(group, group, n) % 5u);
        }
        v1 = v1 * 31u + shl(table[v0 % 6u], spick(t, v3, t), n);
      } else {
        if (sub64(group, group, v0) * 2654435761u >> 29 < 2u) {
          v2 = v2 * 31u + shigh(bits(group, t, group), add(i1, 95u, 2327533356u), own[v0 % 23u]);
          break;
        }
        if (shr(v3, group, v3) * 2654435761u >> 29 < 2u) {
          continue;
        }
      }
    }
  }
  if (b.v[1069763313u % 192u] * 2654435761u >> 29 < 1u) {
    v2 = v2 * 31u + bits(b.v[group % 192u], shl(group, group, 218u), lea64(v1, v0, v1));
    v3 = v3 * 31u + spick(table[v3 % 6u], v2, n);
  } else {
    board[t] = lea64(v1, group, v3);
    barrier();
    v0 = v0 * 31u + board[bits(v0, v3, n) % 96u];
    barrier();
    own[flip(v0, v1, v1) % 23u] = own[flip(v0, v1, v1) % 23u] * 31u + b.v[b.v[v2 % 192u] % 192u];
  }
  if (lea64(v1, n, n) * 2654435761u >> 29 < 1u) {
    own[clamps(t, v1, 1163300205u) % 23u] = own[clamps(t, v1, 1163300205u) % 23u] * 31u + whole(table[v3 % 6u], add3(group, group, 56u), group);
    v0 = v0 * 31u + shr(v1, mad(v1, v1, group), table[group % 6u]);
  } else {
    v1 = v1 * 31u + shl(n, spick(n, t, v3), v2);
    atomicAdd(o.v[clamps(v3, v2, 3598492247u) % 4u], shigh(group, whole(v3, v0, v3), n));
  }
  v3 = v3 * 31u + shl(pick(1239911884u, v3, t), clampu(v1, n, v2), table[v1 % 6u]);
  if (own[n % 23u] * 2654435761u >> 29 < 1u) {
    if (table[v3 % 6u] * 2654435761u >> 29 < 2u) {
      if (own[v1 % 23u] * 2654435761u >> 29 < 3u) {
        FINISH; return;
      }
      FINISH; return;
    }
    FINISH; return;
  }
  if (add(v3, v1, v1) * 2654435761u >> 29 < 5u) {
    v2 = v2 * 31u + own[divide(v0, group, v3) % 23u];
    if (shl(7u, v3, v2) * 2654435761u >> 29 < 2u) {
      v3 = v3 * 31u + sar(own[t % 23u], sub64(group, group, group), v2);
      FINISH; return;
    }
  }
  FINISH
}
