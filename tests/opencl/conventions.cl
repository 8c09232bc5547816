// What kernels take for granted of Intel's compiler, and of the translator.

// Like OpenCV's `gemm`, it takes each row of its workgroup for a subgroup.
__attribute__((reqd_work_group_size(8, 8, 1))) kernel void rows_of_eight(global int *numbers) {
  int place = 64 * get_group_id(0) + 8 * get_local_id(1) + get_local_id(0);
  numbers[place] = intel_sub_group_shuffle(numbers[place], 3);
}

// Debian's `llvm-spirv-19` leaves these as imports. A rounding means nothing between integers.
kernel void rounded_integers(global int *numbers) {
  global int *row = numbers + 8 * get_global_id(0);
  int x = row[0];
  row[1] = convert_uchar_sat_rte(x);
  row[2] = convert_char_rtz(x);
  row[3] = convert_short_sat_rtp((uint)x);
  row[4] = convert_ulong_sat_rtn(x) >> 1;
  row[5] = convert_long_rte(x) >> 32;
  vstore2(convert_int2_rte(convert_ushort2_sat_rte((int2)(x, ~x))), 3, row);
}
