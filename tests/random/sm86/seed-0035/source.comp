#version 460
// Seed 35 of tools/fixtures/random-programs.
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
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint add(uint a, uint b, uint c) { return a + b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = carry(t, 42u, v3); v2 = v2 * 31u + uint(subgroupElect()); }
  if (clampu(n, n, group) * 2654435761u >> 29 < 3u) {
    { uint x = lea(group, n, v2); v0 = v0 * 31u + uint(subgroupElect()); }
    atomicAdd(o.v[b.v[v0 % 80u] % 4u], clampu(clamps(v1, n, t), v3, v1));
  } else {
    v2 = v2 * 31u + bits(spick(v3, group, v2), flip(v0, group, v2), flip(7u, v3, group));
    for (uint i1 = 0u; i1 < mad(2376629306u, v2, v2) % 5u; i1++) {
      own[shl(v2, t, i1) % 23u] = own[shl(v2, t, i1) % 23u] * 31u + divide(2675692310u, v0, table[v2 % 6u]);
      if (sar(v2, v0, n) * 2654435761u >> 29 < 4u) {
        { uint x = carry(v3, 3929234853u, v0); v0 = v0 * 31u + uint(subgroupElect()); }
        atomicAdd(o.v[remainder(n, v1, i1) % 4u], bytes(v1, 18u, divide(87u, v1, v1)));
      }
      if (pick(v1, 3433003255u, 243u) * 2654435761u >> 29 < 5u) {
        if (reverse(n, v0, v1) * 2654435761u >> 29 < 1u) {
          { uint x = bits(v0, n, t); v0 = v0 * 31u + uint(subgroupAllEqual(x >> 30)); }
          break;
        }
        if (divide(v1, n, v3) * 2654435761u >> 29 < 5u) {
          if (divide(7u, v1, v3) * 2654435761u >> 29 < 2u) {
            break;
          }
          for (uint i2 = 0u; i2 < mad(1539449792u, group, group) % 5u; i2++) {
            v3 = v3 * 31u + table[fclamp(t, t, v1) % 6u];
            v2 = v2 * 31u + clampu(own[t % 23u], divide(group, 292751406u, n), v2);
            v3 = v3 * 31u + reverse(v0, table[n % 6u], mad(164u, n, group));
          }
        }
      } else {
        v0 = v0 * 31u + clampu(n, v1, own[t % 23u]);
        if (mad(n, 2u, v1) * 2654435761u >> 29 < 2u) {
          if (shr(n, 641456096u, n) * 2654435761u >> 29 < 3u) {
            if (remainder(group, v3, v1) * 2654435761u >> 29 < 2u) {
              { uint x = own[39u % 23u]; v1 = v1 * 31u + uint(subgroupAny(x % 29u == 0u)); }
              continue;
            }
            { uint x = spick(v0, v3, t); v1 = v1 * 31u + subgroupBroadcastFirst(x); }
          } else {
            atomicAdd(o.v[table[2u % 6u] % 4u], add3(2u, v3, n));
            if (add(v0, 6u, v0) * 2654435761u >> 29 < 1u) {
              continue;
            }
          }
          v2 = v2 * 31u + add(v1, spick(n, n, n), fclamp(group, v3, v1));
        }
      }
    }
  }
  for (uint i3 = 0u; i3 < table[group % 6u] % 5u; i3++) {
    if (fclamp(58u, 17u, i3) * 2654435761u >> 29 < 3u) {
      own[b.v[v2 % 80u] % 23u] = own[b.v[v2 % 80u] % 23u] * 31u + clampu(t, v1, v3);
      v1 = v1 * 31u + add(clampu(group, 148u, group), i3, v2);
    }
    { uint x = divide(v1, t, group); v0 = v0 * 31u + subgroupExclusiveXor(x); }
  }
  for (uint i4 = 0u; i4 < divide(v3, 7u, v0) % 5u; i4++) {
    v2 = v2 * 31u + mad(v0, 0u, v1);
    if (clampu(t, v2, v3) * 2654435761u >> 29 < 3u) {
      atomicAdd(o.v[table[t % 6u] % 4u], lea(v2, bytes(212u, v0, v0), mad(v2, 7u, i4)));
      FINISH; return;
    }
    v2 = v2 * 31u + mad(group, divide(n, 6u, t), reverse(v1, v1, v3));
  }
  if (clampu(v0, n, v2) * 2654435761u >> 29 < 2u) {
    if (add(group, 2u, v0) * 2654435761u >> 29 < 1u) {
      if (bits(n, v2, 57u) * 2654435761u >> 29 < 3u) {
        own[divide(group, v1, v2) % 23u] = own[divide(group, v1, v2) % 23u] * 31u + b.v[b.v[n % 80u] % 80u];
        FINISH; return;
      }
      FINISH; return;
    }
    v1 = v1 * 31u + mad(7u, own[t % 23u], clampu(v3, v3, v0));
  }
  FINISH
}
