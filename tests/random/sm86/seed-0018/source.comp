#version 460
// Seed 18 of tools/fixtures/random-programs.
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
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint add(uint a, uint b, uint c) { return a + b; }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint min64(uint a, uint b, uint c) { return FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a)))); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint sextract(uint a, uint b, uint c) { return uint(bitfieldExtract(int(a), FIELD)); }
uint sub64(uint a, uint b, uint c) { return FOLD(WIDE(a, b) - uint64_t(int64_t(int(c)))); }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
uint insert(uint a, uint b, uint c) { return bitfieldInsert(a, ~a >> (b & 15u), FIELD); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint tofloat(uint a, uint b, uint c) { return floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b))); }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 64u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (table[t % 6u] * 2654435761u >> 29 < 2u) {
    v3 = v3 * 31u + spick(n, clamps(t, v1, v1), b.v[v3 % 128u]);
    if (tofloat(group, 247u, v2) * 2654435761u >> 29 < 5u) {
      own[add3(t, t, v3) % 23u] = own[add3(t, t, v3) % 23u] * 31u + flip(add3(v1, v3, v2), v2, mad(n, 182u, v1));
      for (uint i1 = 0u; i1 < bits(group, t, v1) % 5u; i1++) {
        { uint x = flip(v2, v3, i1); v0 = v0 * 31u + uint(subgroupAll(x % 29u != 0u)); }
        uint i2 = 0u; do {
          v2 = v2 * 31u + min64(clampu(v2, t, 0u), group, n);
          if (table[3136626571u % 6u] * 2654435761u >> 29 < 5u) {
            own[sub64(3413221481u, v2, v2) % 23u] = own[sub64(3413221481u, v2, v2) % 23u] * 31u + sextract(flip(v1, t, i2), n, i2);
            if (mad(v2, t, v2) * 2654435761u >> 29 < 3u) {
              { uint x = table[2627798629u % 6u]; v2 = v2 * 31u + uint(subgroupMin(int(x))); }
              break;
            }
          } else {
            if (bits(v0, v3, v3) * 2654435761u >> 29 < 3u) {
              break;
            }
            if (mad(t, v2, v0) * 2654435761u >> 29 < 1u) {
              if (add(i1, i1, v3) * 2654435761u >> 29 < 2u) {
                if (pick(i2, 1u, n) * 2654435761u >> 29 < 2u) {
                  v2 = v2 * 31u + table[bytes(0u, v0, 161u) % 6u];
                  continue;
                }
                break;
              }
              continue;
            }
          }
        } while (++i2 < shr(461555105u, group, v3) % 5u);
        switch (clampu(v0, v0, n) % 5u) {
        case 0u: {
          switch (mad(v2, n, v3) % 5u) {
          case 0u: {
            atomicAdd(o.v[shl(v2, v1, n) % 4u], shl(n, i1, clamps(t, v1, n)));
          }
          case 1u: {
            v1 = v1 * 31u + insert(v0, table[n % 6u], clampu(v2, v3, group));
            break;
          }
          default: {
            if (add(v2, v2, v2) * 2654435761u >> 29 < 3u) {
              v1 = v1 * 31u + mad(sextract(n, v2, n), bits(v3, i1, v1), n);
              continue;
            }
            break;
          }
          }
          break;
        }
        case 1u: {
          if (min64(v1, group, v1) * 2654435761u >> 29 < 2u) {
            if (table[v3 % 6u] * 2654435761u >> 29 < 1u) {
              if (spick(3047704389u, group, v2) * 2654435761u >> 29 < 2u) {
                break;
              }
              break;
            }
            continue;
          }
          break;
        }
        case 2u: {
          for (uint i3 = 0u; i3 < sar(v1, n, t) % 5u; i3++) {
            if (spick(i1, group, v2) * 2654435761u >> 29 < 2u) {
              if (mad(v1, v2, n) * 2654435761u >> 29 < 1u) {
                own[table[t % 6u] % 23u] = own[table[t % 6u] % 23u] * 31u + shl(v0, i3, sextract(v2, 0u, v1));
                break;
              }
              break;
            }
            if (own[v2 % 23u] * 2654435761u >> 29 < 2u) {
              v3 = v3 * 31u + min64(clamps(v2, group, 1329633731u), insert(group, group, n), group);
              continue;
            }
            if (bytes(v2, 5u, t) * 2654435761u >> 29 < 3u) {
              v1 = v1 * 31u + own[min64(v3, v3, v3) % 23u];
              break;
            }
          }
          break;
        }
        default: {
          for (uint i4 = 0u; i4 < lea(n, 3901956541u, n) % 5u; i4++) {
            v0 = v0 * 31u + shr(bits(109u, 38u, 0u), sextract(i4, v0, n), clampu(87u, v2, i4));
            v3 = v3 * 31u + sub64(b.v[197u % 128u], mad(49u, n, n), bytes(i4, 0u, n));
          }
        }
        }
      }
    } else {
      switch (shr(group, v1, v1) % 5u) {
      case 0u: {
        if (bytes(v0, v1, n) * 2654435761u >> 29 < 5u) {
          if (bytes(group, n, t) * 2654435761u >> 29 < 4u) {
            v1 = v1 * 31u + sar(v0, min64(group, v3, v2), v1);
            v1 = v1 * 31u + insert(sar(n, n, n), sub64(v1, v0, 72u), v1);
          } else {
            v2 = v2 * 31u + mad(sextract(0u, n, n), tofloat(v2, v0, v0), v2);
            v3 = v3 * 31u + lea(flip(v3, v0, t), sextract(v2, v2, 6u), v0);
          }
          for (uint i5 = 0u; i5 < clampu(v0, v1, v2) % 5u; i5++) {
            atomicAdd(o.v[bits(v2, v3, v2) % 4u], clampu(table[v0 % 6u], group, n));
            if (insert(v3, v3, v2) * 2654435761u >> 29 < 1u) {
              break;
            }
          }
        }
      }
      case 1u: {
        if (tofloat(v3, group, v1) * 2654435761u >> 29 < 1u) {
          break;
        }
        break;
      }
      default: {
        v0 = v0 * 31u + add3(sar(n, v3, v2), bytes(group, n, n), v2);
        break;
      }
      }
      { uint x = spick(v2, group, group); v2 = v2 * 31u + uint(subgroupAll(x % 29u != 0u)); }
    }
  } else {
    { uint x = min64(v0, v3, n); v3 = v3 * 31u + uint(subgroupAll(x % 29u != 0u)); }
    v3 = v3 * 31u + clampu(bytes(n, v0, v0), clamps(t, v0, v0), group);
  }
  if (flip(v3, 1343675666u, v1) * 2654435761u >> 29 < 3u) {
    v3 = v3 * 31u + tofloat(v2, group, 11855308u);
    { uint x = add3(v3, v3, group); v1 = v1 * 31u + subgroupExclusiveXor(x); }
  } else {
    { uint x = bits(n, v2, n); v1 = v1 * 31u + subgroupExclusiveXor(x); }
    { uint x = bytes(v2, 0u, 3676701180u); v3 = v3 * 31u + uint(subgroupAny(x % 29u == 0u)); }
  }
  if (shl(n, n, v2) * 2654435761u >> 29 < 4u) {
    v1 = v1 * 31u + flip(tofloat(group, t, 3u), v1, v3);
    { uint x = mad(v3, group, 4u); v3 = v3 * 31u + uint(subgroupAll(x % 29u != 0u)); }
  } else {
    v0 = v0 * 31u + own[own[v3 % 23u] % 23u];
    v1 = v1 * 31u + bits(clampu(v3, v1, group), 2u, table[v2 % 6u]);
  }
  { uint x = clamps(n, v1, v0); v3 = v3 * 31u + subgroupBallot(true).x; }
  if (tofloat(n, 2u, group) * 2654435761u >> 29 < 2u) {
    { uint x = clampu(v1, group, v2); v1 = v1 * 31u + subgroupBallot((x & 16u) != 0u).x; }
    if (b.v[v3 % 128u] * 2654435761u >> 29 < 3u) {
      if (pick(v2, v1, n) * 2654435761u >> 29 < 3u) {
        v0 = v0 * 31u + bits(v1, shl(v1, v2, v1), tofloat(v3, v3, n));
        FINISH; return;
      }
      FINISH; return;
    }
  }
  FINISH
}
