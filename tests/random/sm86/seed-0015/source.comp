#version 460
// Seed 15 of tools/fixtures/random-programs.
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
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint doubles(uint a, uint b, uint c) { precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r)); }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint sdivide(uint a, uint b, uint c) { return uint(int(a) / (int(b) >> 20 << 2 | 2)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  atomicAdd(o.v[doubles(v3, v3, v1) % 4u], clampu(shl(v3, v3, 7u), flip(group, n, n), b.v[v2 % 128u]));
  if (spick(group, n, group) * 2654435761u >> 29 < 5u) {
    for (uint i1 = 0u; i1 < magnitude(group, v1, v3) % 5u; i1++) {
      v3 = v3 * 31u + magnitude(n, v1, v3);
      if (pick(117u, n, v3) * 2654435761u >> 29 < 6u) {
        atomicAdd(o.v[clamps(v3, 190u, v0) % 4u], shr(pick(v1, v3, t), v0, v2));
        v3 = v3 * 31u + doubles(v0, 1216640326u, own[group % 23u]);
      } else {
        if (rotate(group, n, group) * 2654435761u >> 29 < 3u) {
          v1 = v1 * 31u + clamps(v0, group, sdivide(v3, i1, n));
          v2 = v2 * 31u + spick(t, 4u, v0);
        }
        if (table[v3 % 6u] * 2654435761u >> 29 < 2u) {
          if (add(v2, v0, i1) * 2654435761u >> 29 < 6u) {
            if (table[v3 % 6u] * 2654435761u >> 29 < 2u) {
              v3 = v3 * 31u + add3(rotate(v1, v1, group), 3644660813u, sar(group, t, v3));
              continue;
            }
            v3 = v3 * 31u + table[add3(v3, 1649092110u, v1) % 6u];
          }
          v2 = v2 * 31u + clamps(table[2u % 6u], v1, add3(v3, n, i1));
        } else {
          if (magnitude(group, group, n) * 2654435761u >> 29 < 3u) {
            { uint x = table[v0 % 6u]; v3 = v3 * 31u + subgroupBallot((x & 16u) != 0u).x; }
            v0 = v0 * 31u + insert(flip(3192875549u, v3, v2), shl(v0, v2, n), count(v0, i1, v0));
          } else {
            v0 = v0 * 31u + clampu(table[group % 6u], mad(v2, v2, i1), group);
            atomicAdd(o.v[mad(v2, t, 2751298475u) % 4u], shr(group, n, sdivide(v1, v2, v1)));
          }
          if (magnitude(v1, i1, v3) * 2654435761u >> 29 < 5u) {
            atomicAdd(o.v[magnitude(n, v0, t) % 4u], mad(v3, lea(n, v1, v2), clampu(7u, v0, v3)));
            v1 = v1 * 31u + sdivide(v2, table[n % 6u], v1);
          }
        }
      }
    }
    v0 = v0 * 31u + mad(flip(n, n, n), count(v2, 1443078167u, 130u), own[n % 23u]);
  }
  switch (pick(n, v3, t) % 5u) {
  case 0u: {
    if (add(v0, v2, v0) * 2654435761u >> 29 < 1u) {
      break;
    }
    break;
  }
  case 1u: {
    if (count(t, n, 1947975509u) * 2654435761u >> 29 < 1u) {
      if (sdivide(v3, group, v2) * 2654435761u >> 29 < 2u) {
        if (b.v[v3 % 128u] * 2654435761u >> 29 < 2u) {
          break;
        }
        break;
      }
      break;
    }
    break;
  }
  default: {
    if (insert(group, v3, v3) * 2654435761u >> 29 < 3u) {
      if (b.v[v0 % 128u] * 2654435761u >> 29 < 2u) {
        v1 = v1 * 31u + flip(v2, 2232286233u, clampu(n, 148u, v2));
        break;
      }
      break;
    }
    break;
  }
  }
  own[b.v[v3 % 128u] % 23u] = own[b.v[v3 % 128u] % 23u] * 31u + sdivide(add3(n, 197u, group), v1, add(v2, v0, n));
  { uint x = clamps(77u, v1, v0); v1 = v1 * 31u + subgroupAdd(x); }
  if (insert(v0, v0, v0) * 2654435761u >> 29 < 4u) {
    v3 = v3 * 31u + b.v[sar(v0, n, 2691652988u) % 128u];
    v0 = v0 * 31u + magnitude(own[v3 % 23u], mad(n, group, v3), count(v1, v2, n));
  }
  FINISH
}
