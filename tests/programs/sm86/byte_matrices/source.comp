#version 460
// A 16 x 8 x 32 product of unsigned bytes, through shared memory.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
shared uvec4 tile[48];
void main() {
  for (uint j = gl_LocalInvocationIndex; j < 192u; j += 32u) tile[j / 4u][j % 4u] = a.v[j] + gl_WorkGroupID.x;
  barrier();
  coopmat<uint8_t, gl_ScopeSubgroup, 16, 32, gl_MatrixUseA> x;
  coopmat<uint8_t, gl_ScopeSubgroup, 32, 8, gl_MatrixUseB> y;
  coopmat<uint, gl_ScopeSubgroup, 16, 8, gl_MatrixUseAccumulator> sum;
  coopMatLoad(x, tile, 0, 2, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(y, tile, 32, 2, gl_CooperativeMatrixLayoutColumnMajor);
  coopMatLoad(sum, b.v, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(coopMatMulAdd(x, y, sum), o.v, 128u * gl_WorkGroupID.x, 8, gl_CooperativeMatrixLayoutRowMajor);
}
