#version 460
// Comparisons, clamps and conversions of pairs of halves, with every kind of operand.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
f16vec2 pair(uint x) { return unpackFloat2x16(x & 0x9fff9fffu | 0x30003000u); }
void main() {
  uint i = gl_GlobalInvocationID.x;
  f16vec2 x = pair(a.v[i]), y = pair(b.v[i]), u = pair(n * 0x9e3779b9u), k = unpackFloat2x16(n);
  precise f16vec2 product = x.yx * -abs(y), sum = u + x.xx, tiny = x * k;
  o.v[8u * i + 0u] = packFloat2x16(f16vec2(lessThan(x, y)));
  o.v[8u * i + 1u] = uint(all(greaterThanEqual(x, u))) + 2u * uint(any(equal(floor(x * 4.0hf), floor(y.yx * 4.0hf))));
  o.v[8u * i + 2u] = packFloat2x16(clamp(product, 0.0hf, 1.0hf)) & 0x7fff7fffu;
  o.v[8u * i + 3u] = packFloat2x16(max(sum, f16vec2(0.25hf, -0.5hf)));
  o.v[8u * i + 4u] = packFloat2x16(mix(x, -y, notEqual(trunc(x), trunc(y))));
  o.v[8u * i + 5u] = pack32(i16vec2(x * 512.0hf));
  o.v[8u * i + 6u] = packFloat2x16(f16vec2(unpack8(a.v[i]).xz)) + floatBitsToUint(float(y.y));
  o.v[8u * i + 7u] = packFloat2x16(tiny);
}
