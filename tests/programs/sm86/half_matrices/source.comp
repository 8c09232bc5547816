#version 460
// A 16 x 8 x 8 product that sums in halves, loaded by columns. Its small integers make every sum exact.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words { uint v[]; };
layout(push_constant) uniform Arguments { Words a; Words b; Words o; uint n; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Halves { float16_t v[]; };
shared float16_t tile[256];
void main() {
  for (uint j = gl_LocalInvocationIndex; j < 256u; j += 32u) tile[j] = float16_t(a.v[j] + gl_WorkGroupID.x & 7u) - 3.0hf;
  barrier();
  coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseA> x;
  coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> y;
  coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseAccumulator> sum;
  coopMatLoad(x, tile, 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
  coopMatLoad(y, tile, 128, 8, gl_CooperativeMatrixLayoutColumnMajor);
  coopMatLoad(sum, tile, 64, 8, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(coopMatMulAdd(x, y, sum), Halves(o).v, 128u * gl_WorkGroupID.x, 16, gl_CooperativeMatrixLayoutColumnMajor);
}
