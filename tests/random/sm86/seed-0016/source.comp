#version 460
// Seed 16 of tools/fixtures/random-programs.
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
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint whole(uint a, uint b, uint c) { return uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c)))); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  uint i1 = 0u; do {
    board[t] = clampu(v1, v2, n);
    barrier();
    v3 = v3 * 31u + board[mad(v2, v0, v1) % 64u];
    barrier();
    v1 = v1 * 31u + add3(whole(group, v0, v3), v0, shl(v2, i1, v0));
    board[t] = add3(t, i1, v1);
    barrier();
    v1 = v1 * 31u + board[flip(i1, v0, v2) % 64u];
    barrier();
  } while (++i1 < bits(n, n, 116u) % 5u);
  own[sar(v3, n, 1802317599u) % 23u] = own[sar(v3, n, 1802317599u) % 23u] * 31u + b.v[whole(group, v3, v1) % 128u];
  v2 = v2 * 31u + clampu(n, pick(group, n, n), shl64(381983349u, 1028847468u, n));
  { uint x = shl(v1, v2, n); v3 = v3 * 31u + subgroupBallot(true).x; }
  if (add64(n, v1, v0) * 2654435761u >> 29 < 1u) {
    for (uint i2 = 0u; i2 < add3(t, 141u, v0) % 5u; i2++) {
      v0 = v0 * 31u + table[clampu(v2, v1, group) % 6u];
      if (add3(group, group, n) * 2654435761u >> 29 < 2u) {
        v1 = v1 * 31u + clampu(shl(v1, n, i2), i2, table[t % 6u]);
        break;
      }
    }
    v1 = v1 * 31u + b.v[clampu(n, 3u, v1) % 128u];
  } else {
    if (shr(v2, v2, v1) * 2654435761u >> 29 < 1u) {
      own[whole(v0, v0, v3) % 23u] = own[whole(v0, v0, v3) % 23u] * 31u + shr(171u, mad(group, v0, v0), shl(199u, v3, v2));
      FINISH; return;
    }
    { uint x = shl64(v3, v0, v0); v1 = v1 * 31u + uint(subgroupAny(x % 29u == 0u)); }
  }
  FINISH
}
