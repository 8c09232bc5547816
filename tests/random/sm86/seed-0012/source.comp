#version 460
// Seed 12 of tools/fixtures/random-programs.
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
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint shigh(uint a, uint b, uint c) { int h, l; imulExtended(int(a), int(b), h, l); return uint(h); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint shorts(uint a, uint b, uint c) { return uint(int(max(int16_t(a), int16_t(b >> 16))) * int(int8_t(c))); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint add(uint a, uint b, uint c) { return a + b; }
uint high(uint a, uint b, uint c) { uint h, l; umulExtended(a, b, h, l); return h ^ l; }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint remainder(uint a, uint b, uint c) { return a % 1009u + b / 7u; }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 96u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  switch (clamps(v0, 3u, 1u) % 5u) {
  case 0u: {
    if (pick(v0, v1, v2) * 2654435761u >> 29 < 3u) {
      if (add3(v0, group, n) * 2654435761u >> 29 < 3u) {
        for (uint i1 = 0u; i1 < clamps(n, group, group) % 5u; i1++) {
          if (clamps(v0, t, v2) * 2654435761u >> 29 < 1u) {
            v3 = v3 * 31u + mad(shigh(i1, n, v1), v3, shr(v1, v3, v2));
            v2 = v2 * 31u + b.v[spick(v1, v2, v1) % 192u];
          }
          for (uint i2 = 0u; i2 < pick(v3, v0, v3) % 5u; i2++) {
            if (own[1186419869u % 23u] * 2654435761u >> 29 < 3u) {
              if (clampu(v0, v3, 6u) * 2654435761u >> 29 < 2u) {
                continue;
              }
              break;
            }
            if (clampu(group, v1, v3) * 2654435761u >> 29 < 1u) {
              break;
            }
            v3 = v3 * 31u + shigh(add(v2, 29u, v3), clampu(6u, v0, i2), v0);
          }
        }
        if (clampu(group, v2, v3) * 2654435761u >> 29 < 1u) {
          for (uint i3 = 0u; i3 < table[n % 6u] % 5u; i3++) {
            v1 = v1 * 31u + spick(v0, group, t);
            own[shl(n, group, group) % 23u] = own[shl(n, group, group) % 23u] * 31u + b.v[high(n, v1, v3) % 192u];
            v2 = v2 * 31u + sar(table[1u % 6u], remainder(1014192268u, i3, v1), 2u);
          }
          if (lea(v0, v3, v3) * 2654435761u >> 29 < 2u) {
            own[clamps(group, v3, n) % 23u] = own[clamps(group, v3, n) % 23u] * 31u + sub64(43u, shorts(1766846358u, v3, v1), b.v[v0 % 192u]);
            if (shr(v0, v2, 1739744698u) * 2654435761u >> 29 < 3u) {
              v2 = v2 * 31u + add(table[v0 % 6u], clampu(t, group, t), high(t, 3748649588u, v3));
              break;
            }
          }
        }
      }
      if (shl(n, group, v2) * 2654435761u >> 29 < 4u) {
        if (own[t % 23u] * 2654435761u >> 29 < 4u) {
          for (uint i4 = 0u; i4 < bits(group, group, 6u) % 5u; i4++) {
            if (clampu(v3, v1, v0) * 2654435761u >> 29 < 3u) {
              break;
            }
            if (b.v[v0 % 192u] * 2654435761u >> 29 < 3u) {
              v3 = v3 * 31u + mad(v2, sar(2061918500u, v0, 4u), own[n % 23u]);
              continue;
            }
          }
          for (uint i5 = 0u; i5 < clamps(v1, v2, v0) % 5u; i5++) {
            v1 = v1 * 31u + rotate(v3, v1, v1);
            own[sub64(group, t, 3u) % 23u] = own[sub64(group, t, 3u) % 23u] * 31u + add3(v0, v3, clampu(0u, i5, n));
          }
        }
        if (pick(v1, 180u, v1) * 2654435761u >> 29 < 5u) {
          if (clamps(v1, v0, group) * 2654435761u >> 29 < 2u) {
            v1 = v1 * 31u + sub64(v0, 3956333919u, rotate(v3, group, 0u));
            break;
          }
          v3 = v3 * 31u + remainder(spick(n, v1, n), 0u, 6u);
        } else {
          if (sub64(v0, v3, v3) * 2654435761u >> 29 < 1u) {
            break;
          }
          v2 = v2 * 31u + high(shigh(group, n, n), sar(v2, t, v1), mad(1u, v3, v2));
        }
      }
    }
    break;
  }
  case 1u: {
    if (clamps(v3, 5u, v2) * 2654435761u >> 29 < 3u) {
      own[shl(v2, v0, v1) % 23u] = own[shl(v2, v0, v1) % 23u] * 31u + clampu(0u, v3, group);
      break;
    }
    break;
  }
  case 2u: {
    if (remainder(group, v2, 98u) * 2654435761u >> 29 < 1u) {
      break;
    }
  }
  default: {
    if (shorts(v3, v1, n) * 2654435761u >> 29 < 3u) {
      break;
    }
    break;
  }
  }
  if (clamps(126u, group, 0u) * 2654435761u >> 29 < 4u) {
    board[t] = add3(v2, v3, v1);
    barrier();
    v3 = v3 * 31u + board[high(group, v3, v0) % 96u];
    barrier();
    atomicAdd(o.v[lea(t, v2, n) % 4u], mad(v2, v1, sub64(v0, group, v2)));
  }
  atomicAdd(o.v[clampu(v0, v2, v0) % 4u], spick(lea(v0, v3, v3), v0, add(v1, 117u, group)));
  if (add3(1u, group, n) * 2654435761u >> 29 < 3u) {
    v3 = v3 * 31u + lea(t, add3(v0, v2, n), high(v2, t, t));
    own[flip(v0, group, t) % 23u] = own[flip(v0, group, t) % 23u] * 31u + sub64(v1, remainder(3759748098u, v0, 3u), v2);
  }
  if (shorts(t, v2, v1) * 2654435761u >> 29 < 1u) {
    FINISH; return;
  }
  v0 = v0 * 31u + clamps(v0, bits(7u, group, group), add(group, 4231414932u, v2));
  for (uint i6 = 0u; i6 < add3(v1, v1, v0) % 5u; i6++) {
    { uint x = shigh(v2, n, v2); v2 = v2 * 31u + uint(subgroupAll(x % 29u != 0u)); }
    { uint x = pick(v1, n, v1); v0 = v0 * 31u + subgroupBallot((x & 16u) != 0u).x; }
  }
  FINISH
}
