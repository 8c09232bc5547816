#version 460
// More nested branches than there are convergence barriers, and more conditions than predicates.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_maximal_reconvergence : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
#define NEST(k, inner) { bool c = (x * (2u * k + 1u) >> 27) != 0u; bool d = y * (2u * k + 3u) < x; \
  if (c) { r = r * 3u + subgroupBallot(d).x; inner } r = r * 5u + subgroupBallot(c != d).x; }
#define NEST4(k, inner) NEST(k, NEST((k + 1u), NEST((k + 2u), NEST((k + 3u), inner))))
void main() [[maximally_reconverges]] {
  uint i = gl_GlobalInvocationID.x, x = a.v[i], y = b.v[i], r = 0u;
  NEST4(1u, NEST4(5u, NEST4(9u, NEST4(13u, NEST4(17u, r += a.v[y & 255u];)))))
  o.v[i] = r;
}
