#version 460
// Seed 33 of tools/fixtures/random-programs.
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
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint mul64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) * WIDE(c, b)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
uint add(uint a, uint b, uint c) { return a + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint halves(uint a, uint b, uint c) { precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  board[t] = min64(v0, v0, n);
  barrier();
  v2 = v2 * 31u + board[clampu(v0, n, v3) % 40u];
  barrier();
  if (tofloat(n, v2, 81u) * 2654435761u >> 29 < 5u) {
    v1 = v1 * 31u + mul64(flip(v3, v0, v0), n, v0);
    v1 = v1 * 31u + table[clampu(v0, t, v0) % 6u];
  }
  { uint x = b.v[v2 % 80u]; v0 = v0 * 31u + uint(subgroupAllEqual(x >> 30)); }
  for (uint i1 = 0u; i1 < pick(v3, v0, 7u) % 5u; i1++) {
    for (uint i2 = 0u; i2 < clampu(44u, n, n) % 5u; i2++) {
      for (uint i3 = 0u; i3 < add(7u, group, n) % 5u; i3++) {
        if (mad(i1, group, i1) * 2654435761u >> 29 < 6u) {
          if (pick(v2, v3, v0) * 2654435761u >> 29 < 2u) {
            v1 = v1 * 31u + table[shr(1u, 19u, v2) % 6u];
            break;
          }
          own[add64(v0, v3, v3) % 23u] = own[add64(v0, v3, v3) % 23u] * 31u + bits(flip(v0, v3, n), flip(v2, n, v1), n);
        } else {
          { uint x = add64(v2, v2, v1); v2 = v2 * 31u + uint(subgroupAllEqual(x >> 30)); }
          if (clamps(v2, i2, i2) * 2654435761u >> 29 < 3u) {
            own[spick(v2, n, i3) % 23u] = own[spick(v2, n, i3) % 23u] * 31u + shr(v3, lea(v1, v1, v1), v1);
            continue;
          }
        }
        { uint x = mul64(v2, i2, v2); v1 = v1 * 31u + uint(subgroupMin(int(x))); }
      }
      for (uint i4 = 0u; i4 < add3(group, 4u, 1019404981u) % 5u; i4++) {
        if (shl(group, 137u, n) * 2654435761u >> 29 < 4u) {
          if (add(i2, v1, 129u) * 2654435761u >> 29 < 2u) {
            v0 = v0 * 31u + pick(lea(v2, v1, n), add(v3, i1, v1), pick(v3, 2985514587u, v1));
            { uint x = b.v[i1 % 80u]; v1 = v1 * 31u + subgroupBallot((x & 16u) != 0u).x; }
          } else {
            { uint x = spick(v2, v2, v0); v3 = v3 * 31u + subgroupBroadcastFirst(x); }
            v0 = v0 * 31u + mul64(min64(i2, v1, 238u), clampu(i4, v2, v1), group);
          }
          if (table[group % 6u] * 2654435761u >> 29 < 6u) {
            if (add64(group, v0, t) * 2654435761u >> 29 < 1u) {
              break;
            }
            { uint x = shr(group, n, group); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
          } else {
            atomicAdd(o.v[flip(group, v1, i4) % 4u], mad(v0, n, 710828363u));
            if (bits(group, i2, v2) * 2654435761u >> 29 < 3u) {
              FINISH; return;
            }
          }
        } else {
          if (add3(v0, v2, n) * 2654435761u >> 29 < 5u) {
            if (shl(i4, group, v3) * 2654435761u >> 29 < 2u) {
              if (min64(95u, v3, i2) * 2654435761u >> 29 < 2u) {
                if (halves(t, v2, t) * 2654435761u >> 29 < 2u) {
                  continue;
                }
                FINISH; return;
              }
              break;
            }
            { uint x = halves(n, v3, v0); v0 = v0 * 31u + uint(subgroupAllEqual(x >> 30)); }
          }
          if (mul64(t, group, 585998861u) * 2654435761u >> 29 < 5u) {
            { uint x = sar(group, i1, i1); v3 = v3 * 31u + subgroupBroadcastFirst(x); }
            if (add3(v1, n, v0) * 2654435761u >> 29 < 3u) {
              { uint x = sub64(164u, v1, i2); v2 = v2 * 31u + uint(subgroupAll(x % 29u != 0u)); }
              break;
            }
          }
        }
        if (b.v[v1 % 80u] * 2654435761u >> 29 < 3u) {
          if (lea(4u, 1u, group) * 2654435761u >> 29 < 4u) {
            { uint x = halves(v0, v0, v3); v3 = v3 * 31u + subgroupBallot(true).x; }
            v1 = v1 * 31u + b.v[min64(i1, 1225842713u, v3) % 80u];
          } else {
            if (mul64(n, 100u, v3) * 2654435761u >> 29 < 2u) {
              { uint x = mul64(v3, i1, i2); v1 = v1 * 31u + uint(subgroupMin(int(x))); }
              break;
            }
            v2 = v2 * 31u + tofloat(halves(n, 104u, n), i1, n);
          }
          FINISH; return;
        }
        if (sar(v1, v0, group) * 2654435761u >> 29 < 3u) {
          break;
        }
      }
      if (mad(n, v2, v3) * 2654435761u >> 29 < 1u) {
        v2 = v2 * 31u + pick(group, i1, lea(v3, v3, v1));
        break;
      }
    }
    { uint x = table[i1 % 6u]; v2 = v2 * 31u + uint(subgroupElect()); }
    if (tofloat(3164624958u, v2, group) * 2654435761u >> 29 < 3u) {
      { uint x = mad(group, group, v0); v2 = v2 * 31u + subgroupAdd(x); }
      break;
    }
  }
  if (sub64(t, group, t) * 2654435761u >> 29 < 1u) {
    own[own[v2 % 23u] % 23u] = own[own[v2 % 23u] % 23u] * 31u + add(bits(n, v1, n), n, v2);
    v0 = v0 * 31u + min64(838793337u, bits(v0, n, v2), halves(3524693952u, v2, v3));
  }
  uint i5 = 0u; do {
    v3 = v3 * 31u + tofloat(i5, halves(170u, n, v3), v3);
    { uint x = shr(2023387718u, 220u, v0); v1 = v1 * 31u + subgroupBallot(true).x; }
    { uint x = b.v[v0 % 80u]; v1 = v1 * 31u + uint(subgroupMin(int(x))); }
  } while (++i5 < shr(group, n, 6u) % 5u);
  FINISH
}
