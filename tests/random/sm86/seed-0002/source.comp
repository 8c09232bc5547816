#version 460
// Seed 2 of tools/fixtures/random-programs.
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
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint fused(uint a, uint b, uint c) { return floatBitsToUint(fma(float(HALF(a)), -float(HALF(b)), REAL(c))); }
uint sdivide(uint a, uint b, uint c) { return uint(int(a) / (int(b) >> 20 << 2 | 2)); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint dots(uint a, uint b, uint c) { return dotPacked4x8EXT(a, b) + uint(dotPacked4x8EXT(int(c), b)); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint hpick(uint a, uint b, uint c) { return uint(int(HALF(a) < HALF(b) ? min(HALF(c), -HALF(a)) : abs(HALF(b)))); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 32u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  uint i1 = 0u; do {
    switch (clamps(i1, v3, v0) % 5u) {
    case 0u: {
      own[own[v1 % 23u] % 23u] = own[own[v1 % 23u] % 23u] * 31u + fused(sdivide(i1, i1, v1), mad(v1, i1, group), v2);
    }
    default: {
      if (dots(6u, i1, i1) * 2654435761u >> 29 < 1u) {
        v2 = v2 * 31u + table[clampu(t, n, v3) % 6u];
        break;
      }
      break;
    }
    }
    v1 = v1 * 31u + add3(v2, v3, v2);
    if (table[1449923734u % 6u] * 2654435761u >> 29 < 5u) {
      v3 = v3 * 31u + mad(sdivide(v1, v0, v3), mad(n, group, v3), sar(v2, v3, v3));
      v0 = v0 * 31u + table[bits(2u, v2, n) % 6u];
    }
  } while (++i1 < flip(v2, v1, v3) % 5u);
  v0 = v0 * 31u + bits(v0, group, t);
  own[shl(v1, group, t) % 23u] = own[shl(v1, group, t) % 23u] * 31u + flip(v3, v2, v3);
  for (uint i2 = 0u; i2 < sar(n, n, group) % 5u; i2++) {
    for (uint i3 = 0u; i3 < table[i2 % 6u] % 5u; i3++) {
      atomicAdd(o.v[bytes(i3, n, group) % 4u], clamps(shr(n, i2, v0), 1u, v2));
      { uint x = add3(n, group, group); v2 = v2 * 31u + uint(subgroupElect()); }
      board[t] = fused(t, i3, i3);
      barrier();
      v3 = v3 * 31u + board[clampu(i2, i3, n) % 32u];
      barrier();
    }
    v0 = v0 * 31u + lea(v3, v0, v1);
    v0 = v0 * 31u + pick(97u, fused(v1, v1, n), bits(group, v0, t));
  }
  if (table[v0 % 6u] * 2654435761u >> 29 < 5u) {
    v1 = v1 * 31u + clampu(502801273u, n, v0);
    if (dots(group, 44u, v1) * 2654435761u >> 29 < 1u) {
      switch (shr(v1, v3, v2) % 5u) {
      case 0u: {
        if (flip(n, n, 149u) * 2654435761u >> 29 < 1u) {
          own[bits(t, n, t) % 23u] = own[bits(t, n, t) % 23u] * 31u + b.v[shl(t, v0, v3) % 64u];
          atomicAdd(o.v[bits(v0, v3, v2) % 4u], dots(v0, t, v2));
        } else {
          if (mad(group, group, v3) * 2654435761u >> 29 < 3u) {
            break;
          }
          if (spick(v0, v2, v1) * 2654435761u >> 29 < 3u) {
            break;
          }
        }
        break;
      }
      default: {
        for (uint i4 = 0u; i4 < b.v[n % 64u] % 5u; i4++) {
          if (pick(group, n, v3) * 2654435761u >> 29 < 3u) {
            if (b.v[v2 % 64u] * 2654435761u >> 29 < 1u) {
              break;
            }
            own[fused(group, v0, n) % 23u] = own[fused(group, v0, n) % 23u] * 31u + fused(v3, n, group);
          }
          for (uint i5 = 0u; i5 < mad(v3, 69u, v0) % 5u; i5++) {
            v3 = v3 * 31u + table[add3(v1, i5, v1) % 6u];
            v0 = v0 * 31u + fused(b.v[7u % 64u], add3(v2, 2983372616u, n), v0);
          }
        }
        break;
      }
      }
      FINISH; return;
    }
  } else {
    { uint x = table[group % 6u]; v2 = v2 * 31u + uint(subgroupAll(x % 29u != 0u)); }
    v0 = v0 * 31u + add(hpick(n, group, group), pick(v2, n, t), spick(v1, v2, v3));
  }
  switch (bits(n, v3, 14u) % 5u) {
  case 0u: {
    v2 = v2 * 31u + b.v[own[v1 % 23u] % 64u];
  }
  case 1u: {
    v1 = v1 * 31u + hpick(v3, clamps(v1, v1, v2), table[6u % 6u]);
    break;
  }
  default: {
    if (clampu(v3, v2, v2) * 2654435761u >> 29 < 2u) {
      break;
    }
  }
  }
  FINISH
}
