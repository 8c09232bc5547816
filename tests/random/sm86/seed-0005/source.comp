#version 460
// Seed 5 of tools/fixtures/random-programs.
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
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint whole(uint a, uint b, uint c) { return uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c)))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint shorts(uint a, uint b, uint c) { return uint(int(max(int16_t(a), int16_t(b >> 16))) * int(int8_t(c))); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint fmad(uint a, uint b, uint c) { precise float r = REAL(a) * REAL(b) - abs(REAL(c)) * 0.3; return floatBitsToUint(r); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v3 = v3 * 31u + shr(add(n, v1, v1), spick(v0, group, v0), bits(v2, group, v0));
  for (uint i1 = 0u; i1 < add64(70u, group, 6u) % 5u; i1++) {
    { uint x = table[v3 % 6u]; v2 = v2 * 31u + uint(subgroupMin(int(x))); }
    uint i2 = 0u; do {
      { uint x = pick(1457597270u, i2, i1); v2 = v2 * 31u + subgroupBallot(true).x; }
      if (flip(n, v1, group) * 2654435761u >> 29 < 6u) {
        { uint x = own[v2 % 23u]; v1 = v1 * 31u + subgroupAdd(x); }
        uint i3 = 0u; do {
          if (clamps(v2, v1, v1) * 2654435761u >> 29 < 3u) {
            v1 = v1 * 31u + b.v[spick(v0, 152u, v2) % 80u];
            v3 = v3 * 31u + table[table[n % 6u] % 6u];
          } else {
            atomicAdd(o.v[own[t % 23u] % 4u], spick(v0, group, v3));
            { uint x = b.v[group % 80u]; v3 = v3 * 31u + uint(subgroupElect()); }
          }
          if (spick(3059522270u, t, v1) * 2654435761u >> 29 < 2u) {
            { uint x = shorts(3u, v1, t); v1 = v1 * 31u + uint(subgroupAll(x % 29u != 0u)); }
            own[lea(group, n, n) % 23u] = own[lea(group, n, n) % 23u] * 31u + clamps(v0, clamps(v0, v0, group), b.v[v3 % 80u]);
          } else {
            { uint x = flip(203u, n, v0); v0 = v0 * 31u + uint(subgroupAllEqual(x >> 30)); }
            if (shr(v1, 5u, 3287297666u) * 2654435761u >> 29 < 3u) {
              v3 = v3 * 31u + shl(shr(i3, 25u, v3), v3, add64(n, i3, t));
              break;
            }
          }
          v0 = v0 * 31u + mad(t, sar(n, 197u, 4036475901u), v2);
        } while (++i3 < b.v[n % 80u] % 5u);
      } else {
        v2 = v2 * 31u + add3(table[v1 % 6u], group, i2);
        if (b.v[v2 % 80u] * 2654435761u >> 29 < 1u) {
          { uint x = mad(4u, 1285099124u, v3); v2 = v2 * 31u + uint(subgroupAny(x % 29u == 0u)); }
          continue;
        }
      }
      if (sar(i2, 1222206541u, n) * 2654435761u >> 29 < 3u) {
        { uint x = pick(v3, 2u, v0); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
        break;
      }
    } while (++i2 < add(159u, t, group) % 5u);
    v3 = v3 * 31u + spick(n, v3, v0);
  }
  switch (insert(v3, 6u, v0) % 5u) {
  case 0u: {
    if (add64(t, v3, v2) * 2654435761u >> 29 < 3u) {
      if (magnitude(v1, v2, v3) * 2654435761u >> 29 < 3u) {
        break;
      }
      break;
    }
  }
  default: {
    if (add64(v1, n, n) * 2654435761u >> 29 < 3u) {
      v0 = v0 * 31u + table[table[v0 % 6u] % 6u];
      break;
    }
  }
  }
  uint i4 = 0u; do {
    if (add64(v1, n, n) * 2654435761u >> 29 < 2u) {
      FINISH; return;
    }
    own[fmad(v1, i4, t) % 23u] = own[fmad(v1, i4, t) % 23u] * 31u + add64(add3(v0, v3, t), add(n, v0, v0), n);
    v0 = v0 * 31u + shl(table[v3 % 6u], i4, spick(i4, v0, n));
  } while (++i4 < add64(v1, n, v0) % 5u);
  v3 = v3 * 31u + bits(v2, t, shr(n, group, 195u));
  v1 = v1 * 31u + mad(n, v2, insert(v0, v3, v2));
  FINISH
}
