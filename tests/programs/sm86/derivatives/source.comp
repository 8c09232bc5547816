#version 460
// Derivatives in a compute shader, whose quads are four lanes in a row.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 64, derivative_group_linearNV) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  float x = float(a.v[i] >> 12);
  o.v[2u * i] = uint(int(dFdxFine(x)));
  o.v[2u * i + 1u] = uint(int(dFdyFine(x)));
}
