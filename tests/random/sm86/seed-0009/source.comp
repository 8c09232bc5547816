#version 460
// Seed 9 of tools/fixtures/random-programs.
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
layout(local_size_x = 96) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; uint table[6]; };
shared uint board[96];
#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1
#define FINISH o.v[4u + 4u * id] = v0; o.v[5u + 4u * id] = v1; o.v[6u + 4u * id] = v2; o.v[7u + 4u * id] = v3;
uint extract(uint a, uint b, uint c) { return bitfieldExtract(a, FIELD); }
uint fclamp(uint a, uint b, uint c) { return floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b)); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint add(uint a, uint b, uint c) { return a + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint mul64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) * WIDE(c, b)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 96u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  board[t] = own[n % 23u];
  barrier();
  v0 = v0 * 31u + board[own[t % 23u] % 96u];
  barrier();
  if (own[v0 % 23u] * 2654435761u >> 29 < 2u) {
    uint i1 = 0u; do {
      own[own[group % 23u] % 23u] = own[own[group % 23u] % 23u] * 31u + fclamp(v1, 2934428950u, v0);
      if (mad(group, v2, 3u) * 2654435761u >> 29 < 4u) {
        for (uint i2 = 0u; i2 < b.v[88u % 192u] % 5u; i2++) {
          for (uint i3 = 0u; i3 < b.v[1601891524u % 192u] % 5u; i3++) {
            v0 = v0 * 31u + sar(n, 0u, table[v3 % 6u]);
            if (sar(t, v2, t) * 2654435761u >> 29 < 3u) {
              v1 = v1 * 31u + bytes(n, add(v1, n, group), spick(group, group, group));
              break;
            }
            if (flip(n, i2, i2) * 2654435761u >> 29 < 1u) {
              v1 = v1 * 31u + clamps(i1, group, 41u);
              continue;
            }
          }
          if (clampu(v2, v3, i1) * 2654435761u >> 29 < 2u) {
            if (fclamp(v1, i1, v2) * 2654435761u >> 29 < 3u) {
              if (clampu(i1, i1, v1) * 2654435761u >> 29 < 1u) {
                continue;
              }
              break;
            }
            continue;
          }
        }
        switch (shl(v2, v3, n) % 5u) {
        case 0u: {
          if (sar(i1, n, v0) * 2654435761u >> 29 < 2u) {
            continue;
          }
        }
        default: {
          if (mad(group, n, t) * 2654435761u >> 29 < 1u) {
            v3 = v3 * 31u + flip(v3, rotate(2099142490u, n, group), v2);
            continue;
          }
          break;
        }
        }
      }
    } while (++i1 < extract(group, n, n) % 5u);
    for (uint i4 = 0u; i4 < mul64(v0, 223u, n) % 5u; i4++) {
      for (uint i5 = 0u; i5 < own[group % 23u] % 5u; i5++) {
        v0 = v0 * 31u + own[own[v0 % 23u] % 23u];
        atomicAdd(o.v[table[i5 % 6u] % 4u], rotate(divide(v3, i4, group), v0, i4));
      }
      if (fclamp(n, 129666990u, 4188688924u) * 2654435761u >> 29 < 3u) {
        v1 = v1 * 31u + flip(mul64(group, v1, t), spick(v1, t, v2), group);
        if (add3(v2, v3, v1) * 2654435761u >> 29 < 2u) {
          for (uint i6 = 0u; i6 < bytes(n, n, 7u) % 5u; i6++) {
            atomicAdd(o.v[lea(v0, i6, v2) % 4u], b.v[table[v2 % 6u] % 192u]);
            v2 = v2 * 31u + own[b.v[n % 192u] % 23u];
            if (bits(1u, v1, 3758728519u) * 2654435761u >> 29 < 1u) {
              break;
            }
          }
          break;
        }
      } else {
        if (rotate(group, n, n) * 2654435761u >> 29 < 3u) {
          own[bytes(group, v1, n) % 23u] = own[bytes(group, v1, n) % 23u] * 31u + bits(table[v3 % 6u], group, clamps(t, v2, i4));
          if (mad(1u, group, n) * 2654435761u >> 29 < 3u) {
            if (mad(group, t, v0) * 2654435761u >> 29 < 2u) {
              v2 = v2 * 31u + own[clamps(v3, v2, n) % 23u];
              continue;
            }
            v0 = v0 * 31u + table[bits(v2, v0, t) % 6u];
          }
        } else {
          v0 = v0 * 31u + own[spick(v3, i4, v0) % 23u];
          atomicAdd(o.v[divide(17u, v0, v3) % 4u], own[bytes(7u, v2, v1) % 23u]);
        }
        v3 = v3 * 31u + flip(flip(32u, v3, 187u), shr(311662216u, 4u, group), lea(v1, v1, v2));
      }
      if (divide(v2, 1490703253u, 2191943030u) * 2654435761u >> 29 < 1u) {
        break;
      }
    }
  }
  if (pick(t, v2, v0) * 2654435761u >> 29 < 3u) {
    v2 = v2 * 31u + extract(shr(v3, group, v0), table[v0 % 6u], group);
    v3 = v3 * 31u + clampu(n, clampu(v1, v2, v0), mul64(v0, 5u, v2));
  } else {
    v0 = v0 * 31u + own[flip(group, v2, v3) % 23u];
    v0 = v0 * 31u + rotate(shr(1942880107u, group, group), group, shr(v0, v3, v2));
  }
  board[t] = clamps(v1, v3, v0);
  barrier();
  v3 = v3 * 31u + board[extract(162u, v1, v1) % 96u];
  barrier();
  v0 = v0 * 31u + lea(b.v[group % 192u], n, rotate(v0, group, n));
  own[fclamp(v2, v0, n) % 23u] = own[fclamp(v2, v0, n) % 23u] * 31u + extract(pick(130u, v2, v2), t, b.v[v2 % 192u]);
  FINISH
}
