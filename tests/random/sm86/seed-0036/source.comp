#version 460
// Seed 36 of tools/fixtures/random-programs.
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
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint add(uint a, uint b, uint c) { return a + b; }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (shl(t, v2, n) * 2654435761u >> 29 < 4u) {
    if (rotate(v1, group, group) * 2654435761u >> 29 < 2u) {
      if (b.v[group % 128u] * 2654435761u >> 29 < 3u) {
        v3 = v3 * 31u + shl(spick(group, v2, v1), sar(n, v2, v3), n);
        if (lea(v2, group, 3157110496u) * 2654435761u >> 29 < 2u) {
          if (count(v0, group, v3) * 2654435761u >> 29 < 5u) {
            { uint x = sar(v0, v0, v2); v0 = v0 * 31u + subgroupExclusiveXor(x); }
            v1 = v1 * 31u + add(count(219u, group, v2), v2, sar(v2, group, t));
          } else {
            v1 = v1 * 31u + sar(2591299335u, n, group);
            { uint x = shl64(v1, v1, v2); v0 = v0 * 31u + uint(subgroupElect()); }
          }
          { uint x = clampu(t, v3, 7u); v3 = v3 * 31u + subgroupBallot(true).x; }
        }
      }
      for (uint i1 = 0u; i1 < magnitude(v3, v2, v0) % 5u; i1++) {
        v2 = v2 * 31u + magnitude(shl(v0, v0, i1), clampu(v2, n, v3), v0);
        if (count(n, v0, i1) * 2654435761u >> 29 < 3u) {
          if (tofloat(v3, n, group) * 2654435761u >> 29 < 1u) {
            if (b.v[2337497590u % 128u] * 2654435761u >> 29 < 2u) {
              break;
            }
            continue;
          }
          uint i2 = 0u; do {
            { uint x = add(n, v0, v1); v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
            if (lea(v2, group, n) * 2654435761u >> 29 < 3u) {
              { uint x = shl64(i2, i2, group); v3 = v3 * 31u + subgroupBroadcastFirst(x); }
              break;
            }
          } while (++i2 < pick(group, 158u, n) % 5u);
        } else {
          { uint x = bits(v2, group, 7u); v0 = v0 * 31u + uint(subgroupAll(x % 29u != 0u)); }
          { uint x = sar(t, v3, v3); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
        }
      }
    } else {
      v1 = v1 * 31u + table[add3(group, v0, 2218076504u) % 6u];
      atomicAdd(o.v[tofloat(v3, group, n) % 4u], own[tofloat(3u, v0, v0) % 23u]);
    }
    switch (clamps(3367714911u, v1, n) % 5u) {
    case 0u: {
      if (spick(113u, v0, t) * 2654435761u >> 29 < 3u) {
        v1 = v1 * 31u + table[rotate(t, group, v1) % 6u];
        break;
      }
      break;
    }
    case 1u: {
      v1 = v1 * 31u + bits(v0, group, v3);
      break;
    }
    default: {
      own[shl(v2, group, v1) % 23u] = own[shl(v2, group, v1) % 23u] * 31u + table[lea64(v2, v0, group) % 6u];
      break;
    }
    }
  } else {
    own[b.v[v1 % 128u] % 23u] = own[b.v[v1 % 128u] % 23u] * 31u + count(v0, 0u, v0);
    v3 = v3 * 31u + sar(123u, lea64(v0, v1, group), rotate(v2, group, n));
  }
  board[t] = spick(v2, t, 51u);
  barrier();
  v3 = v3 * 31u + board[shl64(t, group, 3u) % 64u];
  barrier();
  for (uint i3 = 0u; i3 < clampu(n, group, n) % 5u; i3++) {
    v3 = v3 * 31u + lea(shr(n, v2, v0), v2, v0);
    atomicAdd(o.v[clamps(i3, t, t) % 4u], b.v[shr(i3, v3, i3) % 128u]);
    { uint x = shl(n, v0, v0); v3 = v3 * 31u + subgroupQuadSwapDiagonal(x); }
  }
  for (uint i4 = 0u; i4 < table[2317908916u % 6u] % 5u; i4++) {
    atomicAdd(o.v[table[n % 6u] % 4u], sar(n, table[n % 6u], shr(n, v1, v3)));
    atomicAdd(o.v[lea64(v3, n, t) % 4u], lea(rotate(v2, v2, v2), table[t % 6u], 4u));
  }
  if (own[v1 % 23u] * 2654435761u >> 29 < 4u) {
    if (clampu(group, v3, v0) * 2654435761u >> 29 < 2u) {
      FINISH; return;
    }
    own[count(v2, 89u, n) % 23u] = own[count(v2, 89u, n) % 23u] * 31u + table[table[v0 % 6u] % 6u];
  }
  if (shr(t, group, n) * 2654435761u >> 29 < 6u) {
    { uint x = lea64(v2, v2, 8u); v0 = v0 * 31u + uint(subgroupElect()); }
    if (mad(3779450181u, v1, v3) * 2654435761u >> 29 < 2u) {
      v0 = v0 * 31u + mad(144u, pick(v3, v0, v1), mad(v2, v0, v0));
      FINISH; return;
    }
  } else {
    { uint x = add3(group, n, v0); v0 = v0 * 31u + uint(subgroupAll(x % 29u != 0u)); }
    if (shl(v1, v0, v0) * 2654435761u >> 29 < 3u) {
      FINISH; return;
    }
  }
  FINISH
}
