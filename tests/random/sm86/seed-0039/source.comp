#version 460
// Seed 39 of tools/fixtures/random-programs.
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
uint add(uint a, uint b, uint c) { return a + b; }
uint dots(uint a, uint b, uint c) { return dotPacked4x8EXT(a, b) + uint(dotPacked4x8EXT(int(c), b)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint halves(uint a, uint b, uint c) { precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  for (uint i1 = 0u; i1 < add(v0, v0, v1) % 5u; i1++) {
    if (pick(group, group, group) * 2654435761u >> 29 < 3u) {
      { uint x = dots(n, 1036911169u, group); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
      if (clampu(v0, v1, i1) * 2654435761u >> 29 < 1u) {
        break;
      }
    } else {
      if (pick(v0, group, n) * 2654435761u >> 29 < 3u) {
        if (halves(v3, v2, group) * 2654435761u >> 29 < 1u) {
          for (uint i2 = 0u; i2 < add3(v0, v2, v1) % 5u; i2++) {
            v2 = v2 * 31u + clampu(insert(7u, v1, t), mad(v3, group, group), insert(3u, group, v0));
            { uint x = pick(t, i1, v3); v0 = v0 * 31u + uint(subgroupMin(int(x))); }
          }
          break;
        }
        break;
      }
      { uint x = bits(v2, 3216727565u, v3); v2 = v2 * 31u + uint(subgroupMin(int(x))); }
    }
    v1 = v1 * 31u + b.v[table[i1 % 6u] % 128u];
  }
  if (insert(n, group, v2) * 2654435761u >> 29 < 5u) {
    atomicAdd(o.v[flip(0u, v3, 228u) % 4u], halves(table[n % 6u], n, shr(709786877u, group, 6u)));
    if (flip(1008344890u, v1, v3) * 2654435761u >> 29 < 6u) {
      v3 = v3 * 31u + shigh(v0, group, group);
      { uint x = shigh(v3, 2757778988u, t); v2 = v2 * 31u + uint(subgroupElect()); }
    }
  }
  if (shl(v2, 171u, v3) * 2654435761u >> 29 < 3u) {
    { uint x = flip(n, v0, v0); v1 = v1 * 31u + subgroupBroadcastFirst(x); }
    v3 = v3 * 31u + shl64(n, group, n);
  }
  for (uint i3 = 0u; i3 < add3(t, 11u, v3) % 5u; i3++) {
    { uint x = table[v3 % 6u]; v3 = v3 * 31u + subgroupBallot(true).x; }
    { uint x = flip(v0, n, v0); v2 = v2 * 31u + subgroupExclusiveXor(x); }
    { uint x = add(v2, v2, v0); v2 = v2 * 31u + uint(subgroupAny(x % 29u == 0u)); }
  }
  if (shl64(group, v0, v0) * 2654435761u >> 29 < 3u) {
    if (magnitude(v3, 2306879563u, v3) * 2654435761u >> 29 < 2u) {
      FINISH; return;
    }
    FINISH; return;
  }
  if (clampu(v3, v2, group) * 2654435761u >> 29 < 3u) {
    { uint x = add3(v1, v0, v2); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
    v2 = v2 * 31u + insert(v0, magnitude(n, n, n), clamps(v3, v0, v1));
  } else {
    if (flip(v1, n, group) * 2654435761u >> 29 < 2u) {
      if (mad(v1, v0, v0) * 2654435761u >> 29 < 3u) {
        { uint x = shr(v3, v1, group); v0 = v0 * 31u + subgroupBroadcastFirst(x); }
        FINISH; return;
      }
      FINISH; return;
    }
    { uint x = clampu(v0, v2, v0); v3 = v3 * 31u + subgroupAdd(x); }
  }
  switch (shigh(v1, t, group) % 5u) {
  case 0u: {
    own[shigh(158u, v3, group) % 23u] = own[shigh(158u, v3, group) % 23u] * 31u + shl64(n, v0, t);
    break;
  }
  case 1u: {
    v1 = v1 * 31u + shl64(group, mad(n, group, 2942596222u), b.v[group % 128u]);
    break;
  }
  default: {
    own[halves(v3, n, v2) % 23u] = own[halves(v3, n, v2) % 23u] * 31u + shigh(v3, add(group, group, group), v3);
    break;
  }
  }
  FINISH
}
