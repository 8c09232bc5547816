#version 460
// Pointers that are chosen at run time, kept in local memory and walked through a loop.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference2 : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Word { uint v; };
void main() {
  uint i = gl_GlobalInvocationID.x, x = a.v[i], sum = 0u;
  Word spilled[40];
  for (uint j = 0u; j < 40u; j++) spilled[(j + x % 64u) % 40u] = ((x >> j % 32u & 1u) != 0u ? Word(a) : Word(b)) + 3u * j;
  Word last = spilled[b.v[i] % 40u] + x % 9u;
  for (Word at = spilled[b.v[i] % 40u]; uint64_t(at) <= uint64_t(last); at += 1) sum = sum * 7u + at.v;
  o.v[i] = sum;
}
