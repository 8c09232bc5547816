#version 460
// Seed 11 of tools/fixtures/random-programs.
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
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint doubles(uint a, uint b, uint c) { precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r)); }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint add(uint a, uint b, uint c) { return a + b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 96u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  uint i1 = 0u; do {
    for (uint i2 = 0u; i2 < sextract(v3, t, i1) % 5u; i2++) {
      own[spick(v3, v2, v1) % 23u] = own[spick(v3, v2, v1) % 23u] * 31u + lea(v0, shl(221u, n, 2756663146u), group);
      for (uint i3 = 0u; i3 < mad(n, group, n) % 5u; i3++) {
        v3 = v3 * 31u + bits(n, v2, mad(v3, v3, v2));
        if (mad(1222088650u, v2, i2) * 2654435761u >> 29 < 6u) {
          own[clamps(t, i2, v0) % 23u] = own[clamps(t, i2, v0) % 23u] * 31u + sar(v3, table[495230507u % 6u], group);
          if (lea(i1, i2, v1) * 2654435761u >> 29 < 3u) {
            own[bits(v0, i1, i3) % 23u] = own[bits(v0, i1, i3) % 23u] * 31u + shr(shl64(i3, v0, group), v0, lea64(v1, v2, v1));
            v3 = v3 * 31u + add3(v0, own[v1 % 23u], flip(t, v3, v2));
          } else {
            v3 = v3 * 31u + spick(v1, n, v3);
            v2 = v2 * 31u + spick(mad(v2, i3, i1), v2, fclamp(group, v0, group));
          }
        } else {
          if (spick(v0, i3, v3) * 2654435761u >> 29 < 2u) {
            if (mad(0u, v0, t) * 2654435761u >> 29 < 1u) {
              v2 = v2 * 31u + add3(v3, table[v0 % 6u], i3);
              break;
            }
            continue;
          }
          switch (shl64(v2, i2, v2) % 5u) {
          case 0u: {
            v1 = v1 * 31u + b.v[lea(v1, v1, v1) % 192u];
            break;
          }
          default: {
            v1 = v1 * 31u + spick(v2, doubles(7u, v2, v1), v3);
            break;
          }
          }
        }
      }
      v1 = v1 * 31u + fclamp(v1, add3(group, v2, group), tofloat(n, i1, group));
    }
    switch (flip(t, v2, group) % 5u) {
    case 0u: {
      if (sar(group, n, group) * 2654435761u >> 29 < 6u) {
        v3 = v3 * 31u + tofloat(flip(v2, v1, i1), shl(v2, group, v3), clampu(i1, v1, n));
        v3 = v3 * 31u + own[lea64(n, v2, v1) % 23u];
      }
    }
    default: {
      switch (own[v2 % 23u] % 5u) {
      case 0u: {
        if (sar(1u, 5u, 465395860u) * 2654435761u >> 29 < 3u) {
          if (pick(n, n, v3) * 2654435761u >> 29 < 2u) {
            v2 = v2 * 31u + sar(bits(v2, v3, n), own[70u % 23u], n);
            break;
          }
          if (table[group % 6u] * 2654435761u >> 29 < 3u) {
            break;
          }
        }
        break;
      }
      default: {
        v3 = v3 * 31u + flip(spick(n, 2726128747u, n), doubles(2962832983u, v0, 38u), table[n % 6u]);
      }
      }
      break;
    }
    }
  } while (++i1 < b.v[t % 192u] % 5u);
  v2 = v2 * 31u + tofloat(v3, add(33u, v0, v0), add3(v0, v1, n));
  if (flip(group, n, 5u) * 2654435761u >> 29 < 5u) {
    v3 = v3 * 31u + tofloat(t, v3, v3);
    v3 = v3 * 31u + sextract(n, pick(v2, v2, n), b.v[v1 % 192u]);
  } else {
    own[clampu(t, group, v0) % 23u] = own[clampu(t, group, v0) % 23u] * 31u + flip(flip(group, v2, v1), 1511587338u, t);
    board[t] = mad(v3, group, v3);
    barrier();
    v0 = v0 * 31u + board[flip(v0, n, group) % 96u];
    barrier();
  }
  switch (lea64(n, group, v3) % 5u) {
  case 0u: {
    v1 = v1 * 31u + table[shr(v2, 44u, v2) % 6u];
    break;
  }
  case 1u: {
    v3 = v3 * 31u + shr(bits(group, group, v1), b.v[v3 % 192u], 1u);
    break;
  }
  case 2u: {
    v3 = v3 * 31u + bits(v2, v2, v2);
    break;
  }
  default: {
    v3 = v3 * 31u + lea(table[group % 6u], n, pick(v2, v3, v2));
  }
  }
  v2 = v2 * 31u + sar(shl(v3, v1, t), doubles(v2, v1, v0), b.v[v2 % 192u]);
  v0 = v0 * 31u + spick(t, clampu(v0, n, t), pick(group, n, n));
  FINISH
}
