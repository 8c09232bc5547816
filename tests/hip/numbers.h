// Numbers on the device, and streams to change them in.
#pragma once
#include "check.h"

inline int *zeros(int count) {
  int *numbers;
  OK(hipMalloc(&numbers, 4 * count));
  OK(hipMemset(numbers, 0, 4 * count));
  return numbers;
}

inline int first_of(int *numbers) {
  int first;
  OK(hipDeviceSynchronize());
  OK(hipMemcpy(&first, numbers, 4, hipMemcpyDeviceToHost));
  return first;
}

inline Handle new_stream() {
  Handle stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}
