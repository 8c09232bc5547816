#version 460
// Seed 27 of tools/fixtures/random-programs.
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
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint count(uint a, uint b, uint c) { return uint(bitCount(~a) + 64 * findLSB(b)); }
uint doubles(uint a, uint b, uint c) { precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r)); }
uint shl64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) << (c & 63u)); }
uint mul64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) * WIDE(c, b)); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint add(uint a, uint b, uint c) { return a + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 7u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v0 = v0 * 31u + clamps(v2, spick(v0, v1, v2), lea(t, v2, group));
  own[count(group, v0, v3) % 23u] = own[count(group, v0, v3) % 23u] * 31u + add3(n, v3, group);
  { uint x = doubles(n, n, v2); v1 = v1 * 31u + uint(subgroupMin(int(x))); }
  for (uint i1 = 0u; i1 < shl64(7u, v0, v2) % 5u; i1++) {
    if (own[i1 % 23u] * 2654435761u >> 29 < 5u) {
      if (bits(group, v2, n) * 2654435761u >> 29 < 2u) {
        for (uint i2 = 0u; i2 < doubles(3u, 217u, group) % 5u; i2++) {
          { uint x = mul64(group, group, v1); v0 = v0 * 31u + uint(subgroupAny(x % 29u == 0u)); }
          for (uint i3 = 0u; i3 < mul64(v3, v1, i1) % 5u; i3++) {
            { uint x = lea(v3, 181u, v1); v1 = v1 * 31u + subgroupBallot(true).x; }
            atomicAdd(o.v[doubles(i2, 452885936u, group) % 4u], shl(v3, v3, b.v[v3 % 14u]));
            v1 = v1 * 31u + table[flip(n, i1, v0) % 6u];
          }
        }
        if (count(872296731u, v0, 2u) * 2654435761u >> 29 < 5u) {
          if (clampu(n, 32u, group) * 2654435761u >> 29 < 4u) {
            if (flip(n, v0, v3) * 2654435761u >> 29 < 3u) {
              continue;
            }
            own[pick(v3, v1, t) % 23u] = own[pick(v3, v1, t) % 23u] * 31u + doubles(v1, v0, shl(v2, n, n));
          }
          if (lea(n, v0, v3) * 2654435761u >> 29 < 2u) {
            break;
          }
        } else {
          uint i4 = 0u; do {
            v1 = v1 * 31u + mad(b.v[i1 % 14u], t, add(n, group, 4159070528u));
            own[sar(2599074307u, v2, v1) % 23u] = own[sar(2599074307u, v2, v1) % 23u] * 31u + count(t, i4, flip(group, group, group));
            v1 = v1 * 31u + shr(54u, v0, mad(v3, v0, i4));
          } while (++i4 < shl(5u, group, 79u) % 5u);
          switch (add(group, n, 3u) % 5u) {
          case 0u: {
            v0 = v0 * 31u + table[clamps(92u, v2, v2) % 6u];
            break;
          }
          case 1u: {
            v3 = v3 * 31u + sextract(v1, flip(v0, n, v3), add(v3, v0, i1));
            break;
          }
          case 2u: {
            v1 = v1 * 31u + mad(add(i1, group, group), count(group, n, group), i1);
          }
          default: {
            own[divide(v3, v0, v3) % 23u] = own[divide(v3, v0, v3) % 23u] * 31u + add3(b.v[v1 % 14u], shl64(group, v0, v3), n);
            break;
          }
          }
        }
      } else {
        v1 = v1 * 31u + shr(count(v2, group, v3), own[3u % 23u], divide(4077580470u, n, v2));
        for (uint i5 = 0u; i5 < sar(v0, n, v1) % 5u; i5++) {
          if (doubles(group, v1, group) * 2654435761u >> 29 < 2u) {
            continue;
          }
          if (spick(v2, v2, v3) * 2654435761u >> 29 < 1u) {
            continue;
          }
          v2 = v2 * 31u + lea(table[group % 6u], mad(t, group, i1), i1);
        }
      }
      if (spick(v3, v0, v1) * 2654435761u >> 29 < 1u) {
        if (shl64(v2, v2, v3) * 2654435761u >> 29 < 2u) {
          break;
        }
        if (count(v0, 173u, t) * 2654435761u >> 29 < 5u) {
          for (uint i6 = 0u; i6 < sextract(group, 1157795508u, group) % 5u; i6++) {
            v2 = v2 * 31u + flip(i1, mad(2488484424u, 187u, 5u), sar(11u, v0, v0));
            own[mul64(v1, v3, v2) % 23u] = own[mul64(v1, v3, v2) % 23u] * 31u + mad(b.v[i6 % 14u], flip(n, group, v3), i1);
            if (divide(196u, n, t) * 2654435761u >> 29 < 1u) {
              break;
            }
          }
          { uint x = clampu(v2, group, group); v2 = v2 * 31u + uint(subgroupAllEqual(x >> 30)); }
        } else {
          switch (pick(v1, v3, group) % 5u) {
          case 0u: {
            if (doubles(v1, i1, v0) * 2654435761u >> 29 < 2u) {
              if (bits(68u, group, v0) * 2654435761u >> 29 < 2u) {
                if (b.v[v1 % 14u] * 2654435761u >> 29 < 2u) {
                  if (flip(v0, group, v3) * 2654435761u >> 29 < 1u) {
                    break;
                  }
                  continue;
                }
                break;
              }
              break;
            }
            break;
          }
          case 1u: {
            v1 = v1 * 31u + mul64(clampu(v0, v1, n), n, mad(v0, v3, v1));
            break;
          }
          default: {
            v0 = v0 * 31u + b.v[count(21u, v2, v1) % 14u];
            break;
          }
          }
          if (b.v[n % 14u] * 2654435761u >> 29 < 4u) {
            if (doubles(n, v3, v2) * 2654435761u >> 29 < 2u) {
              { uint x = pick(t, i1, t); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
              break;
            }
            v1 = v1 * 31u + clamps(v3, shr(t, n, group), v2);
          } else {
            { uint x = mul64(group, i1, 2416703804u); v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
            v0 = v0 * 31u + sar(lea(v3, v2, v0), v3, 2596083515u);
          }
        }
      } else {
        v3 = v3 * 31u + shl64(i1, v1, shl(group, v3, t));
        own[pick(n, t, v2) % 23u] = own[pick(n, t, v2) % 23u] * 31u + sextract(v1, bits(v3, group, group), v3);
      }
    } else {
      v3 = v3 * 31u + divide(v1, 248u, shl64(n, 69u, 141u));
      { uint x = clampu(group, v1, 2963920639u); v0 = v0 * 31u + uint(subgroupMin(int(x))); }
    }
    if (mad(7u, v0, v2) * 2654435761u >> 29 < 3u) {
      break;
    }
  }
  v1 = v1 * 31u + flip(clamps(v3, v3, v3), v1, shr(group, v3, v2));
  for (uint i7 = 0u; i7 < sextract(group, 1u, group) % 5u; i7++) {
    { uint x = shl(v3, v1, t); v3 = v3 * 31u + uint(subgroupMin(int(x))); }
    if (shl(v0, t, n) * 2654435761u >> 29 < 3u) {
      break;
    }
  }
  FINISH
}
