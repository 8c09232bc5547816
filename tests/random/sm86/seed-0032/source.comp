#version 460
// Seed 32 of tools/fixtures/random-programs.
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
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint add(uint a, uint b, uint c) { return a + b; }
uint shorts(uint a, uint b, uint c) { return uint(int(max(int16_t(a), int16_t(b >> 16))) * int(int8_t(c))); }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 32u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v2 = v2 * 31u + add3(table[n % 6u], v2, pick(v3, v0, 1u));
  v1 = v1 * 31u + tofloat(v0, v1, shl(group, group, n));
  if (sar(3u, 7u, group) * 2654435761u >> 29 < 2u) {
    board[t] = spick(group, t, v3);
    barrier();
    v1 = v1 * 31u + board[pick(t, v3, v0) % 32u];
    barrier();
    v1 = v1 * 31u + lea(v2, group, v1);
  }
  if (flip(4102436136u, v3, 349469928u) * 2654435761u >> 29 < 1u) {
    own[b.v[107u % 64u] % 23u] = own[b.v[107u % 64u] % 23u] * 31u + add3(add3(group, 234u, n), t, t);
    v1 = v1 * 31u + add(n, group, v3);
  } else {
    if (table[v0 % 6u] * 2654435761u >> 29 < 2u) {
      v1 = v1 * 31u + add(v1, v3, n);
      FINISH; return;
    }
    for (uint i1 = 0u; i1 < shorts(v2, n, n) % 5u; i1++) {
      v0 = v0 * 31u + shorts(table[v2 % 6u], 668174343u, lea(n, v2, v0));
      if (add(n, n, n) * 2654435761u >> 29 < 2u) {
        uint i2 = 0u; do {
          if (flip(v2, group, i1) * 2654435761u >> 29 < 2u) {
            if (spick(v0, v2, i2) * 2654435761u >> 29 < 2u) {
              FINISH; return;
            }
            continue;
          }
          atomicAdd(o.v[table[1u % 6u] % 4u], sub64(shr(group, v3, i2), v2, bits(v0, v0, v1)));
          if (add(group, v2, 2518080312u) * 2654435761u >> 29 < 3u) {
            continue;
          }
        } while (++i2 < insert(group, 191u, group) % 5u);
        v1 = v1 * 31u + clamps(v3, 2604181679u, 7u);
      }
    }
  }
  v3 = v3 * 31u + clampu(clampu(v0, group, 3u), t, add3(group, group, n));
  v3 = v3 * 31u + remainder(group, v2, add3(v0, group, v0));
  FINISH
}
