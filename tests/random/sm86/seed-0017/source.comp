#version 460
// Seed 17 of tools/fixtures/random-programs.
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
uint sar64(uint a, uint b, uint c) { return FOLD(int64_t(WIDE(a, b)) >> (c & 63u)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint dots(uint a, uint b, uint c) { return dotPacked4x8EXT(a, b) + uint(dotPacked4x8EXT(int(c), b)); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint shorts(uint a, uint b, uint c) { return uint(int(max(int16_t(a), int16_t(b >> 16))) * int(int8_t(c))); }
uint extract(uint a, uint b, uint c) { return bitfieldExtract(a, FIELD); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v0 = v0 * 31u + b.v[sar64(v1, v0, t) % 80u];
  { uint x = spick(23u, v3, t); v0 = v0 * 31u + uint(subgroupMin(int(x))); }
  if (table[v1 % 6u] * 2654435761u >> 29 < 4u) {
    { uint x = spick(v3, n, n); v3 = v3 * 31u + subgroupBallot(true).x; }
    v2 = v2 * 31u + pick(v0, v0, group);
  } else {
    for (uint i1 = 0u; i1 < b.v[n % 80u] % 5u; i1++) {
      v0 = v0 * 31u + dots(b.v[group % 80u], group, shl(n, t, v3));
      { uint x = b.v[v2 % 80u]; v2 = v2 * 31u + subgroupAdd(x); }
      v3 = v3 * 31u + clampu(lea(v3, n, v2), v3, v3);
    }
    { uint x = dots(v3, v1, v3); v0 = v0 * 31u + uint(subgroupAll(x % 29u != 0u)); }
  }
  if (add3(n, n, v0) * 2654435761u >> 29 < 2u) {
    v3 = v3 * 31u + dots(b.v[n % 80u], spick(group, v1, 148u), flip(v3, v1, t));
    if (sar(v2, v2, v1) * 2654435761u >> 29 < 1u) {
      { uint x = add3(v2, v0, n); v2 = v2 * 31u + subgroupBallot(true).x; }
      if (sar64(n, 2835912918u, 189u) * 2654435761u >> 29 < 6u) {
        { uint x = clampu(v2, group, v1); v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
        switch (b.v[v2 % 80u] % 5u) {
        case 0u: {
          uint i2 = 0u; do {
            if (own[v1 % 23u] * 2654435761u >> 29 < 3u) {
              break;
            }
            if (clampu(0u, v0, v1) * 2654435761u >> 29 < 1u) {
              own[b.v[v2 % 80u] % 23u] = own[b.v[v2 % 80u] % 23u] * 31u + pick(spick(v3, v0, n), v0, sar64(group, group, group));
              continue;
            }
            if (shl(v1, n, 2639510574u) * 2654435761u >> 29 < 1u) {
              break;
            }
          } while (++i2 < table[group % 6u] % 5u);
          break;
        }
        case 1u: {
          switch (mad(v2, v0, v1) % 5u) {
          case 0u: {
            if (own[v2 % 23u] * 2654435761u >> 29 < 2u) {
              break;
            }
            break;
          }
          case 1u: {
            v1 = v1 * 31u + add3(own[v1 % 23u], remainder(group, group, 2u), v1);
            break;
          }
          default: {
            if (own[group % 23u] * 2654435761u >> 29 < 3u) {
              if (pick(v3, v2, group) * 2654435761u >> 29 < 2u) {
                break;
              }
              break;
            }
            break;
          }
          }
          break;
        }
        default: {
          if (shr(group, group, group) * 2654435761u >> 29 < 1u) {
            v0 = v0 * 31u + sar(shr(v1, v3, v3), mad(n, n, v0), own[v1 % 23u]);
            if (dots(t, t, v0) * 2654435761u >> 29 < 2u) {
              break;
            }
          }
          break;
        }
        }
      } else {
        v3 = v3 * 31u + flip(v2, bits(v0, v0, t), v2);
        if (pick(v0, 694544005u, v2) * 2654435761u >> 29 < 1u) {
          for (uint i3 = 0u; i3 < shorts(group, n, 62209788u) % 5u; i3++) {
            if (remainder(5u, v0, v2) * 2654435761u >> 29 < 3u) {
              continue;
            }
            v1 = v1 * 31u + shr(lea(t, group, v1), sar64(v1, n, 6u), t);
          }
          if (mad(v1, v2, v3) * 2654435761u >> 29 < 2u) {
            { uint x = sar64(group, v1, v1); v1 = v1 * 31u + uint(subgroupElect()); }
            own[pick(v0, v2, 188u) % 23u] = own[pick(v0, v2, 188u) % 23u] * 31u + shl(mad(n, t, t), n, v0);
          }
        }
      }
    }
  } else {
    v2 = v2 * 31u + own[shr(2513004983u, v1, v3) % 23u];
    if (own[v1 % 23u] * 2654435761u >> 29 < 5u) {
      uint i4 = 0u; do {
        if (add(2887725790u, group, v0) * 2654435761u >> 29 < 1u) {
          for (uint i5 = 0u; i5 < sar(group, t, v2) % 5u; i5++) {
            v1 = v1 * 31u + remainder(group, t, n);
            if (bits(v3, v2, t) * 2654435761u >> 29 < 3u) {
              if (add(n, i5, v0) * 2654435761u >> 29 < 3u) {
                own[add(i5, v2, group) % 23u] = own[add(i5, v2, group) % 23u] * 31u + extract(i4, clampu(group, v2, v3), v0);
                continue;
              }
              continue;
            }
            v0 = v0 * 31u + clampu(v1, t, dots(v3, group, v2));
          }
          break;
        }
        v1 = v1 * 31u + add3(own[v2 % 23u], b.v[v0 % 80u], v1);
      } while (++i4 < pick(t, group, v1) % 5u);
      { uint x = extract(v2, 13u, v0); v1 = v1 * 31u + uint(subgroupElect()); }
    }
  }
  v3 = v3 * 31u + own[shr(2903515944u, v2, v0) % 23u];
  atomicAdd(o.v[dots(v1, 101u, v2) % 4u], pick(v3, 3u, t));
  FINISH
}
