#version 460
// Seed 37 of tools/fixtures/random-programs.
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
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint hpick(uint a, uint b, uint c) { return uint(int(HALF(a) < HALF(b) ? min(HALF(c), -HALF(a)) : abs(HALF(b)))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (high(group, group, t) * 2654435761u >> 29 < 3u) {
    if (table[v2 % 6u] * 2654435761u >> 29 < 3u) {
      if (own[v0 % 23u] * 2654435761u >> 29 < 3u) {
        for (uint i1 = 0u; i1 < lea64(v0, v2, v0) % 5u; i1++) {
          if (b.v[n % 14u] * 2654435761u >> 29 < 1u) {
            v2 = v2 * 31u + shr(add64(n, v2, group), i1, v1);
            v2 = v2 * 31u + lea64(v0, flip(v3, n, v1), lea64(v3, i1, n));
          }
          for (uint i2 = 0u; i2 < count(t, v0, i1) % 5u; i2++) {
            v2 = v2 * 31u + own[pick(v2, v2, n) % 23u];
            if (clampu(v2, group, i2) * 2654435761u >> 29 < 2u) {
              v0 = v0 * 31u + sar(v3, v2, v2);
              continue;
            }
            atomicAdd(o.v[hpick(v1, t, n) % 4u], min64(v3, lea(t, v1, v0), bits(v1, v0, i1)));
          }
        }
        own[sar(group, v0, group) % 23u] = own[sar(group, v0, group) % 23u] * 31u + count(pick(v3, v2, v0), high(95u, group, v0), group);
      } else {
        v0 = v0 * 31u + table[own[v0 % 23u] % 6u];
        uint i3 = 0u; do {
          if (pick(v1, 588018306u, n) * 2654435761u >> 29 < 6u) {
            v0 = v0 * 31u + shl(b.v[v0 % 14u], bits(n, v2, n), lea(v2, v3, n));
            v2 = v2 * 31u + shl(count(n, 1109988992u, v0), table[v0 % 6u], add(4227443877u, v2, v3));
          } else {
            if (clampu(v2, group, v1) * 2654435761u >> 29 < 1u) {
              if (count(n, t, group) * 2654435761u >> 29 < 1u) {
                continue;
              }
              break;
            }
            if (mad(t, v2, i3) * 2654435761u >> 29 < 2u) {
              break;
            }
          }
          if (table[group % 6u] * 2654435761u >> 29 < 3u) {
            if (count(n, t, n) * 2654435761u >> 29 < 1u) {
              break;
            }
            break;
          }
        } while (++i3 < table[t % 6u] % 5u);
      }
      atomicAdd(o.v[min64(n, 7u, v1) % 4u], add(530624902u, t, v2));
    }
    v0 = v0 * 31u + sar(v1, n, b.v[n % 14u]);
  } else {
    v1 = v1 * 31u + add(group, v0, own[v3 % 23u]);
    v2 = v2 * 31u + b.v[sar(t, t, v0) % 14u];
  }
  switch (shr(3985886031u, v3, v3) % 5u) {
  case 0u: {
    v3 = v3 * 31u + add3(v3, lea64(n, n, 4u), 219u);
    break;
  }
  default: {
    if (shl(v1, v3, v2) * 2654435761u >> 29 < 3u) {
      v1 = v1 * 31u + spick(v2, mad(t, group, n), hpick(947361548u, n, 82u));
      break;
    }
    break;
  }
  }
  if (clampu(v0, v0, v0) * 2654435761u >> 29 < 6u) {
    v0 = v0 * 31u + pick(v1, flip(v3, v3, v1), own[v1 % 23u]);
    v0 = v0 * 31u + add3(clampu(v2, v1, n), table[v1 % 6u], hpick(6u, v3, group));
  }
  board[t] = hpick(n, 4183823736u, v0);
  barrier();
  v1 = v1 * 31u + board[add64(v0, v1, group) % 7u];
  barrier();
  for (uint i4 = 0u; i4 < table[2u % 6u] % 5u; i4++) {
    if (spick(v2, n, group) * 2654435761u >> 29 < 2u) {
      continue;
    }
    if (mad(v2, v1, v3) * 2654435761u >> 29 < 3u) {
      if (shl(v2, v2, v0) * 2654435761u >> 29 < 2u) {
        if (pick(v2, t, t) * 2654435761u >> 29 < 2u) {
          v2 = v2 * 31u + pick(table[v1 % 6u], sar(1102801195u, 144u, v0), bits(group, n, 1962485724u));
          break;
        }
        continue;
      }
      break;
    }
  }
  v1 = v1 * 31u + shr(shr(v3, v1, v2), min64(v3, v3, n), b.v[7u % 14u]);
  v2 = v2 * 31u + shl(spick(group, n, v2), v0, v3);
  FINISH
}
