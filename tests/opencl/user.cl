// Linked with library.cl.
extern constant int factor;
int scaled(int number);
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int initial);

kernel void use(global int *out) { out[get_global_id(0)] = scaled(get_global_id(0)) + factor + __spirv_SpecConstant(7, 100); }
