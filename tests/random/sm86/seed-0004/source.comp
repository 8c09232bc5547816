#version 460
// Seed 4 of tools/fixtures/random-programs.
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
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint narrow(uint a, uint b, uint c) { precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint doubles(uint a, uint b, uint c) { precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r)); }
uint fused(uint a, uint b, uint c) { return floatBitsToUint(fma(float(HALF(a)), -float(HALF(b)), REAL(c))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint add(uint a, uint b, uint c) { return a + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = clampu(v2, 1449132580u, v0); v0 = v0 * 31u + subgroupAdd(x); }
  if (fused(v2, v2, 159u) * 2654435761u >> 29 < 3u) {
    v0 = v0 * 31u + add3(group, own[v3 % 23u], v1);
    if (reverse(n, 1680721700u, n) * 2654435761u >> 29 < 4u) {
      v3 = v3 * 31u + flip(narrow(n, v3, t), b.v[v2 % 128u], v0);
      { uint x = own[v0 % 23u]; v0 = v0 * 31u + uint(subgroupAll(x % 29u != 0u)); }
    } else {
      atomicAdd(o.v[flip(v0, v0, v3) % 4u], own[pick(group, group, v0) % 23u]);
      v1 = v1 * 31u + flip(rotate(v1, v0, v1), narrow(v0, 3u, n), group);
    }
  } else {
    if (shl(group, n, 1u) * 2654435761u >> 29 < 1u) {
      { uint x = own[v3 % 23u]; v1 = v1 * 31u + subgroupBallot((x & 16u) != 0u).x; }
      uint i1 = 0u; do {
        { uint x = add3(v0, v0, group); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
        if (pick(v2, v3, n) * 2654435761u >> 29 < 3u) {
          break;
        }
      } while (++i1 < pick(n, 148u, group) % 5u);
    }
    own[doubles(v3, 3365981533u, 1035294422u) % 23u] = own[doubles(v3, 3365981533u, 1035294422u) % 23u] * 31u + pick(v2, table[v0 % 6u], spick(v0, n, 211u));
  }
  board[t] = b.v[t % 128u];
  barrier();
  v1 = v1 * 31u + board[shl(v0, v2, t) % 64u];
  barrier();
  board[t] = reverse(v1, v1, v0);
  barrier();
  v3 = v3 * 31u + board[narrow(v1, v2, group) % 64u];
  barrier();
  v2 = v2 * 31u + clampu(clamps(v3, v2, 6u), reverse(v3, n, v0), v1);
  if (mad(n, n, group) * 2654435761u >> 29 < 4u) {
    { uint x = table[group % 6u]; v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
    for (uint i2 = 0u; i2 < add(v2, v2, v2) % 5u; i2++) {
      if (doubles(t, i2, v3) * 2654435761u >> 29 < 1u) {
        v1 = v1 * 31u + sar(count(v1, v1, 5u), fused(group, n, n), flip(v0, 7u, i2));
        break;
      }
      if (lea(102u, v0, v2) * 2654435761u >> 29 < 5u) {
        uint i3 = 0u; do {
          v1 = v1 * 31u + spick(doubles(i2, v1, 5u), v3, group);
          { uint x = b.v[v3 % 128u]; v1 = v1 * 31u + uint(subgroupAny(x % 29u == 0u)); }
          if (mad(i2, v0, 1u) * 2654435761u >> 29 < 2u) {
            v2 = v2 * 31u + count(clampu(v3, t, n), i2, t);
            { uint x = fused(t, v2, group); v3 = v3 * 31u + subgroupAdd(x); }
          } else {
            v2 = v2 * 31u + add(group, v1, shr(group, group, 3293569304u));
            v1 = v1 * 31u + add(shl(v2, t, v2), v1, reverse(v1, 0u, i2));
          }
        } while (++i3 < clampu(130u, group, 2616780202u) % 5u);
        { uint x = shl(v1, n, v3); v3 = v3 * 31u + subgroupBallot(true).x; }
      }
    }
  } else {
    atomicAdd(o.v[flip(v0, group, v3) % 4u], own[spick(v0, group, n) % 23u]);
    if (fused(4u, n, 3u) * 2654435761u >> 29 < 4u) {
      if (shr(v2, v3, n) * 2654435761u >> 29 < 3u) {
        atomicAdd(o.v[bits(group, group, group) % 4u], shr(shl(group, n, group), 136u, 215u));
        uint i4 = 0u; do {
          switch (lea(v3, v3, i4) % 5u) {
          case 0u: {
            atomicAdd(o.v[count(v0, v2, v3) % 4u], own[own[v0 % 23u] % 23u]);
          }
          case 1u: {
            v2 = v2 * 31u + mad(lea(v0, 4u, t), v0, b.v[82u % 128u]);
            break;
          }
          case 2u: {
            v3 = v3 * 31u + mad(v0, group, v0);
            break;
          }
          default: {
            if (mad(group, v0, v1) * 2654435761u >> 29 < 3u) {
              FINISH; return;
            }
          }
          }
          atomicAdd(o.v[reverse(3u, v1, v1) % 4u], table[spick(v3, 1u, v3) % 6u]);
        } while (++i4 < spick(v2, v3, n) % 5u);
      } else {
        if (clamps(v2, v3, v0) * 2654435761u >> 29 < 3u) {
          v2 = v2 * 31u + flip(sar(v0, group, v3), shl(v1, v1, n), v3);
          FINISH; return;
        }
        if (narrow(v1, t, t) * 2654435761u >> 29 < 2u) {
          { uint x = b.v[v2 % 128u]; v0 = v0 * 31u + subgroupBallot(true).x; }
          FINISH; return;
        }
      }
      v3 = v3 * 31u + flip(v1, reverse(v1, 65u, v2), v1);
    } else {
      if (count(v3, 241u, 201u) * 2654435761u >> 29 < 3u) {
        v0 = v0 * 31u + b.v[sar(n, 245u, v0) % 128u];
        FINISH; return;
      }
      if (mad(v0, v2, v0) * 2654435761u >> 29 < 2u) {
        FINISH; return;
      }
    }
  }
  FINISH
}
