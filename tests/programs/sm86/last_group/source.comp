#version 460
// The last workgroup to finish sums what the others left, behind device-wide fences.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
layout(buffer_reference, std430, buffer_reference_align = 16) coherent buffer Board { uint finished; uint v[]; };
shared bool is_last;
void main() {
  uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationIndex;
  Board(o).v[i] = a.v[i] * b.v[i];
  memoryBarrierBuffer();
  barrier();
  if (t == 0u) is_last = atomicAdd(Board(o).finished, 1u) == gl_NumWorkGroups.x - 1u;
  barrier();
  if (!is_last) return;
  memoryBarrierBuffer();
  uint sum = 0u;
  for (uint group = 0u; group < gl_NumWorkGroups.x; group++) sum += Board(o).v[group * 64u + 63u - t];
  o.v[512u + t] = sum;
}
