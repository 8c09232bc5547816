#version 460
// Atomics on 64-bit integers and on floats, whose final values do not depend on their order.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Wide { uint64_t u[8]; int64_t s[2]; float f[4]; };
shared uint64_t total;
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint64_t x = pack64(uvec2(a.v[i], b.v[i]));
  if (gl_LocalInvocationIndex == 0u) total = 0ul;
  barrier();
  atomicAdd(Wide(o).u[i & 1u], x);
  atomicMax(Wide(o).u[2], x);
  atomicXor(Wide(o).u[3], x);
  atomicOr(Wide(o).u[4], x & x << 7 & x >> 9 & x << 21 & x >> 30 & x << 3);
  atomicMin(Wide(o).s[i & 1u], int64_t(x));
  atomicAdd(Wide(o).f[i & 3u], float(a.v[i] >> 20));
  atomicAdd(total, x);
  if (i == 5u) o.v[40] = uint(atomicCompSwap(Wide(o).u[5], 0ul, x) + atomicExchange(Wide(o).u[6], ~x));
  barrier();
  o.v[64u + i] = uint(total >> (i & 32u));
}
