// Built for other processors, versions and containers.
extern "C" __attribute__((global)) void answer(unsigned *out) { out[__builtin_amdgcn_workitem_id_x()] = 40 + __builtin_amdgcn_workgroup_size_x(); }
