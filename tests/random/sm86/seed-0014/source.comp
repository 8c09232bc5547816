#version 460
// Seed 14 of tools/fixtures/random-programs.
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
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mul64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) * WIDE(c, b)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint narrow(uint a, uint b, uint c) { precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint dots(uint a, uint b, uint c) { return dotPacked4x8EXT(a, b) + uint(dotPacked4x8EXT(int(c), b)); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint divide(uint a, uint b, uint c) { return a / (b >> (c & 31u) | 1u); }
uint add(uint a, uint b, uint c) { return a + b; }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 32u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  v0 = v0 * 31u + clamps(table[group % 6u], clamps(group, n, n), b.v[group % 64u]);
  v3 = v3 * 31u + mul64(b.v[n % 64u], clampu(n, t, v1), remainder(t, v2, v0));
  if (pick(v1, v0, v2) * 2654435761u >> 29 < 6u) {
    v0 = v0 * 31u + narrow(mul64(v3, v1, 3487825933u), shr(t, v1, t), v3);
    v3 = v3 * 31u + mad(v3, t, v0);
  } else {
    if (shr(v2, v2, v2) * 2654435761u >> 29 < 6u) {
      if (spick(v0, group, v2) * 2654435761u >> 29 < 4u) {
        if (shr(v2, v2, group) * 2654435761u >> 29 < 6u) {
          switch (remainder(v0, v1, v1) % 5u) {
          case 0u: {
            own[flip(v0, v0, v1) % 23u] = own[flip(v0, v0, v1) % 23u] * 31u + mad(n, mad(n, v2, group), v1);
            break;
          }
          case 1u: {
            v1 = v1 * 31u + mul64(sar(group, n, n), flip(group, group, n), table[group % 6u]);
          }
          default: {
            if (remainder(v3, 3152899759u, 155u) * 2654435761u >> 29 < 2u) {
              break;
            }
            break;
          }
          }
          if (sar(v1, v0, v2) * 2654435761u >> 29 < 6u) {
            v0 = v0 * 31u + dots(sub64(v0, v1, group), add3(group, n, v2), mul64(v0, v1, t));
            v2 = v2 * 31u + shl(shr(2690163496u, 2946266697u, group), n, v3);
          } else {
            v1 = v1 * 31u + own[clampu(v2, group, t) % 23u];
            v3 = v3 * 31u + shr(pick(v3, group, t), v3, v1);
          }
        } else {
          for (uint i1 = 0u; i1 < sub64(t, v0, group) % 5u; i1++) {
            if (clampu(i1, v0, v1) * 2654435761u >> 29 < 3u) {
              v3 = v3 * 31u + shl(own[v2 % 23u], t, n);
              continue;
            }
            v2 = v2 * 31u + clampu(own[n % 23u], bits(v1, v3, v0), 1966758743u);
          }
          v2 = v2 * 31u + lea(v1, v3, v1);
        }
        v3 = v3 * 31u + shl(n, dots(n, 6u, 6u), narrow(v1, v2, v3));
      } else {
        own[shl(v0, n, v2) % 23u] = own[shl(v0, n, v2) % 23u] * 31u + b.v[lea(group, v1, t) % 64u];
        v2 = v2 * 31u + add(table[v2 % 6u], v3, v1);
      }
      v1 = v1 * 31u + dots(n, divide(n, 5u, group), pick(5u, v1, n));
    } else {
      v2 = v2 * 31u + remainder(dots(v3, n, t), lea(2u, v2, n), mad(v3, t, n));
      own[shl(group, n, 1659076910u) % 23u] = own[shl(group, n, 1659076910u) % 23u] * 31u + mul64(n, t, table[v0 % 6u]);
    }
    v3 = v3 * 31u + shl(table[n % 6u], v1, clamps(v3, v3, v1));
  }
  for (uint i2 = 0u; i2 < lea(v3, v2, v1) % 5u; i2++) {
    v3 = v3 * 31u + add3(n, own[n % 23u], mul64(t, group, i2));
    atomicAdd(o.v[pick(t, v3, 53u) % 4u], sub64(add(v0, 53u, v1), spick(v3, v1, n), t));
    own[narrow(t, v3, v1) % 23u] = own[narrow(t, v3, v1) % 23u] * 31u + mad(bits(v2, i2, v3), own[v1 % 23u], v2);
  }
  if (clampu(v2, v1, v1) * 2654435761u >> 29 < 1u) {
    v3 = v3 * 31u + b.v[b.v[group % 64u] % 64u];
    FINISH; return;
  }
  for (uint i3 = 0u; i3 < clamps(v0, 2859266312u, v3) % 5u; i3++) {
    if (flip(v0, v1, v1) * 2654435761u >> 29 < 1u) {
      if (mul64(n, i3, v3) * 2654435761u >> 29 < 3u) {
        break;
      }
      continue;
    }
    if (sar(i3, v3, v1) * 2654435761u >> 29 < 2u) {
      break;
    }
    own[clampu(v0, 197u, 45u) % 23u] = own[clampu(v0, 197u, 45u) % 23u] * 31u + mad(v2, v0, table[v0 % 6u]);
  }
  if (shl(n, group, group) * 2654435761u >> 29 < 3u) {
    v0 = v0 * 31u + shl(mad(v2, v0, group), shr(2208928457u, v1, group), 6u);
    atomicAdd(o.v[own[v0 % 23u] % 4u], sub64(table[n % 6u], sub64(group, group, n), own[v0 % 23u]));
  }
  FINISH
}
