#version 460
// Seed 24 of tools/fixtures/random-programs.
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
layout(local_size_x = 7) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[7];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint carry(uint a, uint b, uint c) { uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l; }
uint add(uint a, uint b, uint c) { return a + b; }
uint extract(uint a, uint b, uint c) { return bitfieldExtract(a, FIELD); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint narrow(uint a, uint b, uint c) { precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r); }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = lea(group, v0, v3); v2 = v2 * 31u + subgroupBallot(true).x; }
  for (uint i1 = 0u; i1 < sar(group, v3, v0) % 5u; i1++) {
    if (shr(n, 594823544u, 2267249243u) * 2654435761u >> 29 < 6u) {
      { uint x = clamps(173u, t, v1); v0 = v0 * 31u + subgroupBroadcastFirst(x); }
      uint i2 = 0u; do {
        v1 = v1 * 31u + spick(bits(2734988735u, 16u, i1), v2, b.v[v1 % 14u]);
        { uint x = b.v[v3 % 14u]; v1 = v1 * 31u + uint(subgroupElect()); }
      } while (++i2 < pick(group, group, n) % 5u);
    }
    uint i3 = 0u; do {
      switch (bits(n, v0, t) % 5u) {
      case 0u: {
        v1 = v1 * 31u + b.v[bits(v3, v0, 0u) % 14u];
        break;
      }
      case 1u: {
        v1 = v1 * 31u + add(t, pick(v3, n, v3), own[v2 % 23u]);
      }
      default: {
        uint i4 = 0u; do {
          switch (extract(v3, 61u, v2) % 5u) {
          case 0u: {
            if (pick(250u, v1, i4) * 2654435761u >> 29 < 2u) {
              v0 = v0 * 31u + pick(i1, flip(group, group, v2), shl(v2, n, t));
              break;
            }
          }
          default: {
            if (lea(i3, v0, v2) * 2654435761u >> 29 < 2u) {
              break;
            }
            break;
          }
          }
          switch (add3(group, v1, v1) % 5u) {
          case 0u: {
            v2 = v2 * 31u + add3(group, mad(n, v3, i4), v1);
            break;
          }
          default: {
            v2 = v2 * 31u + bytes(v2, add(n, 7u, 4083925496u), carry(i1, i4, v1));
            break;
          }
          }
          if (mad(v2, 1u, i4) * 2654435761u >> 29 < 3u) {
            v0 = v0 * 31u + bytes(v3, carry(5u, n, 75u), group);
            break;
          }
        } while (++i4 < bits(v1, group, v3) % 5u);
        break;
      }
      }
      if (add(v0, n, v0) * 2654435761u >> 29 < 2u) {
        { uint x = clamps(v0, v0, n); v2 = v2 * 31u + subgroupAdd(x); }
        break;
      }
      v2 = v2 * 31u + narrow(table[0u % 6u], bytes(i1, v3, i1), lea(v3, v2, i1));
    } while (++i3 < spick(v2, v1, v1) % 5u);
    { uint x = table[v0 % 6u]; v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
  }
  uint i5 = 0u; do {
    { uint x = pick(v0, v1, v0); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
    v2 = v2 * 31u + shl(shr(v2, v2, n), n, bytes(v1, v1, 180u));
    if (flip(v3, v2, v0) * 2654435761u >> 29 < 2u) {
      v2 = v2 * 31u + b.v[lea(v1, 1720099108u, v2) % 14u];
      break;
    }
  } while (++i5 < own[v0 % 23u] % 5u);
  switch (sar(1986998185u, group, v1) % 5u) {
  case 0u: {
    own[extract(group, 205u, v2) % 23u] = own[extract(group, 205u, v2) % 23u] * 31u + clamps(200u, spick(v1, v2, n), v3);
    break;
  }
  case 1u: {
    v0 = v0 * 31u + high(2779751454u, n, sextract(v1, v2, 2u));
    break;
  }
  case 2u: {
    v2 = v2 * 31u + b.v[table[v3 % 6u] % 14u];
  }
  default: {
    v0 = v0 * 31u + narrow(narrow(v2, n, group), mad(v0, v0, t), v0);
    break;
  }
  }
  if (clamps(v1, t, n) * 2654435761u >> 29 < 5u) {
    { uint x = clampu(group, v1, v2); v2 = v2 * 31u + subgroupAdd(x); }
    v3 = v3 * 31u + lea(table[v3 % 6u], b.v[v0 % 14u], narrow(group, v3, 3961306529u));
  }
  FINISH
}
