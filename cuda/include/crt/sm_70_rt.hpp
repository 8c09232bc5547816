// clang's own intrinsics include a file of this name for the `__match` functions.
#pragma once

template <class T> ANYWARP_DEVICE unsigned __match_any_sync(unsigned lanes, T value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return sizeof value > 4 ? __match64_any_sync(lanes, bits) : __match32_any_sync(lanes, bits);
}

template <class T> ANYWARP_DEVICE unsigned __match_all_sync(unsigned lanes, T value, int *are_equal) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return sizeof value > 4 ? __match64_all_sync(lanes, bits, are_equal) : __match32_all_sync(lanes, bits, are_equal);
}
