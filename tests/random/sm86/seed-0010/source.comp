#version 460
// Seed 10 of tools/fixtures/random-programs.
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
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint narrow(uint a, uint b, uint c) { precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r); }
uint whole(uint a, uint b, uint c) { return uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c)))); }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  own[narrow(v3, v2, v3) % 23u] = own[narrow(v3, v2, v3) % 23u] * 31u + mad(v3, clampu(v1, t, 209u), v2);
  uint i1 = 0u; do {
    v0 = v0 * 31u + sextract(i1, n, v3);
    v3 = v3 * 31u + clamps(n, v1, rotate(v0, 156u, v1));
  } while (++i1 < whole(group, 3u, n) % 5u);
  board[t] = b.v[v0 % 80u];
  barrier();
  v1 = v1 * 31u + board[clampu(v1, n, v3) % 40u];
  barrier();
  if (own[v1 % 23u] * 2654435761u >> 29 < 2u) {
    if (shr(t, v1, group) * 2654435761u >> 29 < 3u) {
      for (uint i2 = 0u; i2 < shr(group, group, n) % 5u; i2++) {
        for (uint i3 = 0u; i3 < b.v[n % 80u] % 5u; i3++) {
          own[table[v0 % 6u] % 23u] = own[table[v0 % 6u] % 23u] * 31u + shl(group, flip(n, 1616311784u, n), n);
          own[table[v0 % 6u] % 23u] = own[table[v0 % 6u] % 23u] * 31u + table[whole(v3, n, 3u) % 6u];
        }
        uint i4 = 0u; do {
          if (mad(i4, v3, v1) * 2654435761u >> 29 < 1u) {
            if (add3(v0, v2, v3) * 2654435761u >> 29 < 3u) {
              FINISH; return;
            }
            v2 = v2 * 31u + whole(own[v1 % 23u], group, v2);
          } else {
            atomicAdd(o.v[sub64(group, v0, 245u) % 4u], shl(v2, v1, v2));
            if (own[group % 23u] * 2654435761u >> 29 < 1u) {
              if (add64(i4, v2, t) * 2654435761u >> 29 < 3u) {
                break;
              }
              continue;
            }
          }
          uint i5 = 0u; do {
            atomicAdd(o.v[table[v3 % 6u] % 4u], add64(i5, t, sub64(i5, v2, i2)));
            { uint x = clampu(v3, 3008697558u, v2); v2 = v2 * 31u + subgroupBallot(true).x; }
          } while (++i5 < sub64(n, group, group) % 5u);
          if (flip(group, group, 4161094792u) * 2654435761u >> 29 < 5u) {
            v1 = v1 * 31u + pick(clamps(v2, 1417420707u, v0), add(t, i2, 4u), bits(n, n, v2));
            v0 = v0 * 31u + rotate(0u, 19u, t);
          }
        } while (++i4 < lea(t, t, n) % 5u);
      }
      if (narrow(n, group, v1) * 2654435761u >> 29 < 5u) {
        for (uint i6 = 0u; i6 < add3(group, t, n) % 5u; i6++) {
          switch (sextract(v0, v2, v2) % 5u) {
          case 0u: {
            v3 = v3 * 31u + add3(rotate(v1, v0, v2), flip(v3, v0, group), v0);
            break;
          }
          case 1u: {
            v0 = v0 * 31u + sextract(3364941128u, v1, sextract(group, group, 6u));
            break;
          }
          default: {
            v2 = v2 * 31u + rotate(mad(i6, v2, t), add64(group, v0, 2287045892u), n);
          }
          }
          v1 = v1 * 31u + rotate(clamps(v2, t, v3), v3, b.v[223u % 80u]);
          v1 = v1 * 31u + sub64(clamps(v1, v0, v2), v2, sextract(1541981714u, t, 2987695829u));
        }
        { uint x = pick(t, v1, v3); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
      } else {
        own[clamps(group, v3, group) % 23u] = own[clamps(group, v3, group) % 23u] * 31u + own[flip(n, v0, group) % 23u];
        { uint x = shr(group, v3, n); v2 = v2 * 31u + uint(subgroupAllEqual(x >> 30)); }
      }
    } else {
      if (sub64(2343712053u, n, v3) * 2654435761u >> 29 < 3u) {
        if (clamps(group, v1, 3u) * 2654435761u >> 29 < 1u) {
          v1 = v1 * 31u + shl(v1, b.v[group % 80u], bits(group, v0, 1485688886u));
          FINISH; return;
        }
        FINISH; return;
      }
      if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
        FINISH; return;
      }
    }
    FINISH; return;
  }
  atomicAdd(o.v[mad(v0, v2, n) % 4u], sar(v3, clamps(v0, v3, group), group));
  { uint x = clampu(v1, n, t); v3 = v3 * 31u + subgroupAdd(x); }
  FINISH
}
