// Correctly rounded division and square roots, as clang expands them.
template <class T> __attribute__((device, always_inline)) void both(T *records) {
  T *record = records + 2 * (__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x());
  T x = record[0], y = record[1];
  record[0] = x / y, record[1] = __builtin_elementwise_sqrt(x);
}

extern "C" __attribute__((global)) void f32(float *records) { both(records); }
extern "C" __attribute__((global)) void f64(double *records) { both(records); }

// `expf` and `exp10f`, likewise.
extern "C" __attribute__((global)) void exponentials(float *records) {
  float *record = records + 2 * (__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x());
  record[0] = __builtin_expf(record[0]), record[1] = __builtin_exp10f(record[1]);
}
