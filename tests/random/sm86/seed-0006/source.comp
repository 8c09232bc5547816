#version 460
// Seed 6 of tools/fixtures/random-programs.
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
uint lea(uint a, uint b, uint c) { return (a << 3) + b; }
uint rotate(uint a, uint b, uint c) { return a << (b & 31u) | a >> (-b & 31u); }
uint sar(uint a, uint b, uint c) { return uint(int(a) >> (b & 31u)); }
uint clampu(uint a, uint b, uint c) { return max(min(a, b), c >> 1); }
uint shl(uint a, uint b, uint c) { return a << (b & 31u); }
uint shr(uint a, uint b, uint c) { return a >> (b & 31u); }
uint bits(uint a, uint b, uint c) { return a & b | ~c; }
uint mad(uint a, uint b, uint c) { return a * b + c; }
uint lea64(uint a, uint b, uint c) { return FOLD((WIDE(a, b) << 5) - WIDE(c, a)); }
uint magnitude(uint a, uint b, uint c) { return uint(abs(int(a) >> 1) * sign(int(b))); }
uint add(uint a, uint b, uint c) { return a + b; }
uint add3(uint a, uint b, uint c) { return a - b + c; }
uint clamps(uint a, uint b, uint c) { return uint(min(max(int(a), int(b)), int(c))); }
uint reverse(uint a, uint b, uint c) { return bitfieldReverse(a) + b; }
uint bytes(uint a, uint b, uint c) { return pack32(unpack8(a).wxzy + unpack8(b)); }
uint flip(uint a, uint b, uint c) { return a ^ (b | c); }
uint spick(uint a, uint b, uint c) { return int(a) >= int(b) != (c > a) ? a : c; }
uint halves(uint a, uint b, uint c) { precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r); }
uint pick(uint a, uint b, uint c) { return a < b ? c : b; }
void main() [[maximally_reconverges]] {
  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * 40u + t;
  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[23];
  for (uint i = 0u; i < 23u; i++) own[i] = v1 + i;
  if (rotate(n, group, n) * 2654435761u >> 29 < 3u) {
    for (uint i1 = 0u; i1 < lea(v2, v1, v0) % 5u; i1++) {
      v0 = v0 * 31u + rotate(n, v3, n);
      if (clampu(i1, group, v0) * 2654435761u >> 29 < 2u) {
        for (uint i2 = 0u; i2 < rotate(group, v1, t) % 5u; i2++) {
          if (lea64(v1, v3, group) * 2654435761u >> 29 < 4u) {
            if (shl(i2, v3, group) * 2654435761u >> 29 < 1u) {
              if (own[t % 23u] * 2654435761u >> 29 < 1u) {
                v0 = v0 * 31u + sar(clampu(v0, i2, v1), v3, n);
                continue;
              }
              break;
            }
            v2 = v2 * 31u + shr(rotate(v1, group, i1), clampu(group, 3u, n), bits(group, 487892318u, i2));
          } else {
            own[lea(v0, group, n) % 23u] = own[lea(v0, group, n) % 23u] * 31u + shl(v2, table[t % 6u], v2);
            v3 = v3 * 31u + b.v[clampu(v2, v1, n) % 80u];
          }
          if (add(t, v3, group) * 2654435761u >> 29 < 1u) {
            if (shl(v2, v3, i2) * 2654435761u >> 29 < 1u) {
              v0 = v0 * 31u + magnitude(4u, lea(1000295614u, v1, v1), v1);
              break;
            }
            continue;
          }
          switch (clampu(i1, 178u, v0) % 5u) {
          case 0u: {
            v1 = v1 * 31u + add3(rotate(v1, group, n), v2, v2);
            break;
          }
          case 1u: {
            own[rotate(6u, n, t) % 23u] = own[rotate(6u, n, t) % 23u] * 31u + shl(928871161u, clamps(162u, i1, n), t);
            break;
          }
          default: {
            v2 = v2 * 31u + lea64(add3(v3, n, 1u), v0, i2);
          }
          }
        }
        continue;
      }
      v0 = v0 * 31u + reverse(table[v2 % 6u], bits(v1, v0, v2), v3);
    }
    v0 = v0 * 31u + sar(v0, v1, group);
  } else {
    v0 = v0 * 31u + mad(v3, mad(n, group, v0), 213307325u);
    for (uint i3 = 0u; i3 < bytes(n, n, n) % 5u; i3++) {
      for (uint i4 = 0u; i4 < b.v[v1 % 80u] % 5u; i4++) {
        v2 = v2 * 31u + lea(rotate(v2, i3, v1), reverse(v0, v1, v3), v0);
        if (flip(i3, 74u, v3) * 2654435761u >> 29 < 4u) {
          for (uint i5 = 0u; i5 < bytes(i4, v3, 2u) % 5u; i5++) {
            own[spick(t, v0, group) % 23u] = own[spick(t, v0, group) % 23u] * 31u + rotate(t, t, own[i3 % 23u]);
            if (shl(n, group, i4) * 2654435761u >> 29 < 3u) {
              break;
            }
          }
          own[bytes(group, v3, n) % 23u] = own[bytes(group, v3, n) % 23u] * 31u + lea64(v3, v2, n);
        } else {
          v2 = v2 * 31u + table[bytes(n, v1, v2) % 6u];
          for (uint i6 = 0u; i6 < bits(116u, n, group) % 5u; i6++) {
            v2 = v2 * 31u + sar(v2, table[858869936u % 6u], shl(n, group, n));
            if (add(v2, v1, t) * 2654435761u >> 29 < 3u) {
              own[own[v3 % 23u] % 23u] = own[own[v3 % 23u] % 23u] * 31u + mad(add(n, 4u, 104u), i6, rotate(3265232313u, 3959230020u, n));
              continue;
            }
          }
        }
      }
      v1 = v1 * 31u + add(v1, i3, n);
    }
  }
  if (own[1766673753u % 23u] * 2654435761u >> 29 < 1u) {
    if (b.v[v2 % 80u] * 2654435761u >> 29 < 4u) {
      uint i7 = 0u; do {
        for (uint i8 = 0u; i8 < magnitude(v3, v1, v0) % 5u; i8++) {
          if (mad(group, group, i7) * 2654435761u >> 29 < 3u) {
            continue;
          }
          if (b.v[n % 80u] * 2654435761u >> 29 < 6u) {
            v0 = v0 * 31u + spick(v3, clamps(group, v0, v1), n);
            v2 = v2 * 31u + mad(i8, bytes(n, 6u, group), reverse(n, group, v3));
          }
        }
        if (lea(v2, v2, v1) * 2654435761u >> 29 < 2u) {
          break;
        }
        v2 = v2 * 31u + b.v[lea64(v0, v0, n) % 80u];
      } while (++i7 < halves(v0, group, v2) % 5u);
      v2 = v2 * 31u + shr(v1, v2, n);
    }
    v3 = v3 * 31u + reverse(spick(n, v2, v0), t, lea64(v0, 185u, t));
  } else {
    v3 = v3 * 31u + shl(v0, 16u, v3);
    v2 = v2 * 31u + own[clamps(t, v1, v0) % 23u];
  }
  own[clamps(group, v2, v1) % 23u] = own[clamps(group, v2, v1) % 23u] * 31u + mad(table[group % 6u], group, shr(v2, t, 0u));
  board[t] = mad(n, group, t);
  barrier();
  v2 = v2 * 31u + board[clampu(90u, 4u, v3) % 40u];
  barrier();
  if (lea64(2955936188u, n, t) * 2654435761u >> 29 < 4u) {
    if (b.v[t % 80u] * 2654435761u >> 29 < 3u) {
      if (own[v1 % 23u] * 2654435761u >> 29 < 3u) {
        FINISH; return;
      }
      FINISH; return;
    }
    v3 = v3 * 31u + add3(table[group % 6u], shl(v0, v0, n), rotate(6u, 176u, 227u));
  }
  if (lea(group, n, v1) * 2654435761u >> 29 < 2u) {
    v3 = v3 * 31u + pick(lea(v3, v0, n), v1, v2);
    v0 = v0 * 31u + shr(clamps(n, 6u, n), group, 5u);
  }
  FINISH
}
