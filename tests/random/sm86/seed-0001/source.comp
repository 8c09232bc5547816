#version 460
// Seed 1 of tools/fixtures/random-programs.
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
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint add(uint a, uint b, uint c) { return a + b; }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint add64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint top(uint a, uint b, uint c) { return uint(findMSB(a) + 64 * findMSB(int(b))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  { uint x = b.v[n % 128u]; v0 = v0 * 31u + subgroupShuffle(x, x >> 27); }
  for (uint i1 = 0u; i1 < reverse(group, group, group) % 5u; i1++) {
    { uint x = lea(v3, v2, v0); v3 = v3 * 31u + uint(subgroupMin(int(x))); }
    v3 = v3 * 31u + add(v3, v3, table[n % 6u]);
    if (shr(i1, v1, v1) * 2654435761u >> 29 < 1u) {
      continue;
    }
  }
  if (add(group, group, group) * 2654435761u >> 29 < 4u) {
    v3 = v3 * 31u + spick(2u, t, lea(n, n, 4u));
    v3 = v3 * 31u + shr(n, 185u, mad(v3, v0, t));
  } else {
    uint i2 = 0u; do {
      { uint x = sar(6u, 2u, v0); v3 = v3 * 31u + uint(subgroupElect()); }
      if (spick(n, group, n) * 2654435761u >> 29 < 2u) {
        { uint x = shr(v3, v3, v2); v0 = v0 * 31u + subgroupAdd(x); }
        if (b.v[v0 % 128u] * 2654435761u >> 29 < 5u) {
          for (uint i3 = 0u; i3 < table[4u % 6u] % 5u; i3++) {
            if (bits(i3, v0, v2) * 2654435761u >> 29 < 2u) {
              continue;
            }
            if (mad(v0, v1, v0) * 2654435761u >> 29 < 1u) {
              break;
            }
          }
          if (mad(group, group, n) * 2654435761u >> 29 < 4u) {
            { uint x = own[v2 % 23u]; v2 = v2 * 31u + subgroupBallot((x & 16u) != 0u).x; }
            atomicAdd(o.v[add64(v0, v2, v3) % 4u], sar(shr(v1, group, n), t, flip(group, group, v0)));
          }
        }
      }
      if (top(v0, v1, group) * 2654435761u >> 29 < 3u) {
        if (mad(69u, group, v2) * 2654435761u >> 29 < 4u) {
          if (pick(i2, v2, v0) * 2654435761u >> 29 < 1u) {
            continue;
          }
          v0 = v0 * 31u + b.v[add3(v0, group, i2) % 128u];
        }
        v1 = v1 * 31u + clamps(table[n % 6u], v0, lea(group, v0, n));
      }
    } while (++i2 < lea64(v0, 101u, v2) % 5u);
    v1 = v1 * 31u + clampu(group, v0, v3);
  }
  if (sub64(3u, v2, v2) * 2654435761u >> 29 < 4u) {
    switch (pick(1u, v2, v3) % 5u) {
    case 0u: {
      switch (lea(v0, 2588553652u, group) % 5u) {
      case 0u: {
        if (sar(v1, v2, t) * 2654435761u >> 29 < 5u) {
          switch (lea64(2545174997u, 162u, t) % 5u) {
          case 0u: {
            if (b.v[v3 % 128u] * 2654435761u >> 29 < 2u) {
              break;
            }
          }
          case 1u: {
            v0 = v0 * 31u + sub64(487485406u, v3, group);
          }
          case 2u: {
            v1 = v1 * 31u + sub64(group, v2, v2);
            break;
          }
          default: {
            if (table[v2 % 6u] * 2654435761u >> 29 < 2u) {
              break;
            }
            break;
          }
          }
          if (mad(v2, v3, v3) * 2654435761u >> 29 < 3u) {
            atomicAdd(o.v[lea64(v0, group, v0) % 4u], add3(v3, v0, v1));
            break;
          }
        } else {
          v0 = v0 * 31u + top(v0, 106u, v1);
          v1 = v1 * 31u + mad(n, clampu(v2, v1, v2), lea64(v0, 2u, v2));
        }
      }
      default: {
        if (shl(n, v0, v3) * 2654435761u >> 29 < 1u) {
          if (add64(1208193974u, group, group) * 2654435761u >> 29 < 3u) {
            v1 = v1 * 31u + lea(v2, v1, add3(v3, v3, 130u));
            own[top(v0, v0, v0) % 23u] = own[top(v0, v0, v0) % 23u] * 31u + pick(add3(2441498853u, 2193415765u, t), n, b.v[t % 128u]);
          }
          if (clamps(n, v0, v1) * 2654435761u >> 29 < 3u) {
            if (table[v2 % 6u] * 2654435761u >> 29 < 3u) {
              if (add64(v1, 436548390u, t) * 2654435761u >> 29 < 2u) {
                v0 = v0 * 31u + own[add64(n, n, v0) % 23u];
                break;
              }
              break;
            }
            v2 = v2 * 31u + add64(flip(v2, v1, v3), group, v2);
          }
        }
      }
      }
      break;
    }
    case 1u: {
      own[spick(n, v0, v1) % 23u] = own[spick(n, v0, v1) % 23u] * 31u + clamps(lea(n, v2, v2), v1, v0);
      break;
    }
    case 2u: {
      if (shr(v3, n, t) * 2654435761u >> 29 < 2u) {
        v2 = v2 * 31u + sub64(reverse(v2, t, group), add(t, 179u, n), lea(v2, v3, v3));
        break;
      }
    }
    default: {
      if (lea64(n, t, v0) * 2654435761u >> 29 < 2u) {
        break;
      }
      break;
    }
    }
    atomicAdd(o.v[shl(v0, group, v0) % 4u], table[bits(v3, t, 3612312609u) % 6u]);
  }
  switch (add64(n, group, 0u) % 5u) {
  case 0u: {
    v1 = v1 * 31u + add3(group, n, flip(group, v3, v2));
    break;
  }
  default: {
    v1 = v1 * 31u + mad(sar(group, v3, group), lea64(group, 1u, v0), spick(4u, v0, 114030682u));
    break;
  }
  }
  for (uint i4 = 0u; i4 < flip(group, v1, v2) % 5u; i4++) {
    { uint x = bits(i4, n, 3u); v1 = v1 * 31u + uint(subgroupElect()); }
    v2 = v2 * 31u + sub64(v3, group, v0);
    v3 = v3 * 31u + own[add64(v3, v2, n) % 23u];
  }
  v2 = v2 * 31u + pick(1u, own[v0 % 23u], 2922418448u);
  FINISH
}
