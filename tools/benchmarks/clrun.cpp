// Times a kernel of tests/corpus/opencl on the first OpenCL device. capture.h has its command line.
// It reads the kernels' source, so run it from the repository's root.
//
//     c++ -O2 -std=c++17 tools/benchmarks/clrun.cpp -lOpenCL -o clrun
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "capture.h"

static cl_int status;

static void call(cl_int code) { check(code == CL_SUCCESS, "OpenCL error " + std::to_string(code)); }

template <class T> static T made(T object) { return call(status), object; }

int main(int length, char **arguments) {
  Capture capture(length, arguments);
  cl_platform_id platform;
  cl_device_id device;
  call(clGetPlatformIDs(1, &platform, nullptr));
  call(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = made(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  cl_command_queue queue = made(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
  std::string source = contents("tests/corpus/opencl/kernels.cl");
  const char *text = source.c_str();
  cl_program program = made(clCreateProgramWithSource(context, 1, &text, nullptr, &status));
  call(clBuildProgram(program, 1, &device, "-cl-std=CL3.0", nullptr, nullptr));
  cl_kernel kernel = made(clCreateKernel(program, capture.kernel.c_str(), &status));

  cl_mem buffers[3];
  size_t range[3], block[3];
  for (int index = 0; index < 3; index++) {
    std::string &bytes = capture.buffers[index];
    buffers[index] = made(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), &status));
    call(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
    block[index] = capture.block[index], range[index] = capture.grid[index] * block[index];
  }
  call(clSetKernelArg(kernel, 3, capture.count.size(), capture.count.data()));
  auto launch = [&](cl_event *event) { call(clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, range, block, 0, nullptr, event)); };

  launch(nullptr);
  call(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, capture.buffers[2].size(), capture.buffers[2].data(), 0, nullptr, nullptr));
  capture.write_result();

  std::vector<cl_event> events(capture.repeats);
  for (cl_event &event : events) launch(&event);
  call(clFinish(queue));
  std::vector<float> times;
  for (cl_event event : events) {
    cl_ulong start, end;
    call(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
    call(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
    times.push_back((end - start) * 1e-6f);
  }
  print_median(times);
}
