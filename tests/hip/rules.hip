// Rules of ROCm's runtime and of a Radeon that programs rely on. Those of the runtime are from the source of CLR 5.7.1, 6.2.2 and 7.
#include "runtime.h"
#include "numbers.h"
#include <pthread.h>

extern "C" __global__ void count(int *total) { atomicAdd(total, 1); }
extern "C" __global__ void trap() { __builtin_trap(); }
extern "C" __global__ void untranslatable(int *out) { *out = __builtin_amdgcn_s_getreg(23 | 31 << 11); }

static void last_call(char **) {
  CHECK(hipSetDevice(99) == hipErrorInvalidDevice);
  OK(hipSetDevice(0));
  OK(hipPeekAtLastError() | hipGetLastError());
  count<<<0, 1>>>(zeros(1));
  CHECK(hipPeekAtLastError() == hipErrorInvalidConfiguration);
  OK(hipDeviceSynchronize() | hipGetLastError());
}

static void last_error(char **) {
  CHECK(hipSetDevice(99) == hipErrorInvalidDevice);
  OK(hipSetDevice(0));
  CHECK(hipPeekAtLastError() == hipErrorInvalidDevice && hipGetLastError() == hipErrorInvalidDevice);
  OK(hipGetLastError());
}

// However a program looks for errors, it finds that a kernel did not do its work.
static void lost_work(char **) {
  int *out = zeros(1);
  untranslatable<<<1, 1>>>(out);
  CHECK(hipGetLastError() == hipErrorNotSupported);
  OK(hipDeviceSynchronize() | hipGetLastError());

  untranslatable<<<1, 1>>>(out);
  count<<<1, 1>>>(out);
  CHECK(hipGetLastError() == hipErrorNotSupported);

  untranslatable<<<1, 1>>>(out);
  CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure && hipGetLastError() == hipErrorLaunchFailure);

  trap<<<1, 1>>>();
  hipDeviceSynchronize();
  OK(hipFree(out));
  CHECK(hipGetLastError() == hipErrorLaunchFailure);
  OK(hipGetLastError());
}

__device__ int variable;

static void copy_direction(char **) {
  int *device = zeros(2), host[2], found[2];
  for (int kind = hipMemcpyHostToHost; kind <= hipMemcpyDefault; kind++) {
    host[0] = 10 + kind;
    OK(hipMemcpy(device, host, 4, kind));
    OK(hipMemcpyAsync(device + 1, device, 4, kind, nullptr));
    OK(hipMemcpy2D(found, 4, device, 4, 4, 2, kind));
    CHECK(found[0] == 10 + kind && found[1] == 10 + kind);
    bool names_device = kind != hipMemcpyHostToHost && kind != hipMemcpyDefault;
    CHECK(hipMemcpy(found, host, 4, kind) == (names_device ? hipErrorInvalidValue : 0));
  }
  OK(hipMemcpyToSymbol(&variable, host, 4, 0, hipMemcpyDeviceToDevice));
  OK(hipMemcpyFromSymbol(found + 1, &variable, 4, 0, hipMemcpyDeviceToDevice));
  CHECK(found[1] == host[0]);
  CHECK(hipMemcpy(device, (void *)0x100, 4, hipMemcpyDeviceToDevice) == hipErrorInvalidValue);
  CHECK(hipMemset(host, 0, 4) == hipErrorInvalidValue);
}

// Its destructor adds 4 to a total of 5, in a shape that nothing was compiled for yet.
struct Counter {
  int *total;
  void start() { count<<<1, 5>>>(total = zeros(1)); }
  ~Counter() {
    if (!total) return;
    count<<<1, 4>>>(total);
    int *copy = zeros(1);
    OK(hipMemcpy(copy, total, 4, hipMemcpyDeviceToDevice));
    printf("%d\n", first_of(copy));
    OK(hipFree(total) | hipFree(copy));
  }
};
static Counter global_counter;
static thread_local Counter own_counter;

static void launch_at_exit(char **) {
  global_counter.start();
  static Counter local_counter;
  local_counter.start();
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *) -> void * { return own_counter.start(), nullptr; }, nullptr);
  pthread_join(thread, nullptr);
}

__device__ __attribute__((noinline)) unsigned deep(unsigned depth) {
  volatile unsigned kept[2] = {depth, 3 * depth};
  return depth ? deep(depth - 1) * 31 + kept[depth & 1] : 1;
}
extern "C" __global__ void recurse(int *out, int depth) { out[threadIdx.x] = deep(depth + threadIdx.x % 3); }

static void stack_overflow(char **) {
  recurse<<<1, 64>>>(zeros(64), 1000);
  CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure);
}

extern "C" __global__ void tiny(int *out, float x) { *out = (x > 0) + 2 * (__builtin_logf(x) > -100) + 4 * (x * 1e30f > 0); }

static void denormals(char **) {
  int *out = zeros(1);
  tiny<<<1, 1>>>(out, 1e-40f);
  CHECK(first_of(out) == 7);
}

extern "C" __global__ void one_too_many(const int *in, int *out, int count) {
  if (threadIdx.x <= count) out[threadIdx.x] = in[threadIdx.x % count];
}

// It ends with status 0, like a program that looks at no error.
static void bad_bounds(char **) {
  one_too_many<<<1, 128>>>(zeros(256), zeros(100), 100);
  hipDeviceSynchronize();
}

extern "C" __global__ void low_half(int *out, unsigned long number) { *out = number >> 8; }

// The number is no pointer, though it equals one.
static void number_like_address(char **) {
  low_half<<<1, 1>>>(zeros(1), (unsigned long)zeros(1));
  OK(hipDeviceSynchronize());
}

// Each call needs something of a driver's addresses. No kernel runs, so a driver without hardware will do.
static void addresses(char **) {
  int *device, *pinned, *managed;
  OK(hipMalloc(&device, 4096));
  OK(hipHostMalloc(&pinned, 4096, 0));
  OK(hipMallocManaged(&managed, 4096, hipMemAttachGlobal));
  pinned[1023] = managed[1023] = 1;

  const hipChannelFormatDesc floats = {{32}, hipChannelFormatKindFloat};
  const hipTextureDesc plain = {};
  hipResourceDesc array = {hipResourceTypeArray}, mipmap = {hipResourceTypeMipmappedArray};
  OK(hipMallocArray(&array.array, &floats, 16, 16, 0));
  OK(hipMallocMipmappedArray(&mipmap.array, &floats, {16, 16, 0}, 3, 0));
  const hipResourceDesc resources[] = {
      array, mipmap, {hipResourceTypeLinear, device, floats, 4096}, {hipResourceTypePitch2D, device, floats, 64, 16, 256}};
  Handle object;
  for (const hipResourceDesc &resource : resources) OK(hipCreateTextureObject(&object, &resource, &plain, nullptr));
  OK(hipCreateSurfaceObject(&object, &array));
  const hipTextureDesc anisotropic = {.maxAnisotropy = 16};
  CHECK(hipCreateTextureObject(&object, &array, &anisotropic, nullptr) == hipErrorNotSupported);
  OK(hipFree(device) | hipHostFree(pinned) | hipFree(managed));
}

int main(int, char **arguments) {
  PART(last_call) PART(last_error) PART(lost_work) PART(copy_direction) PART(launch_at_exit) PART(stack_overflow)
  PART(denormals) PART(bad_bounds) PART(number_like_address) PART(addresses)
  return 77;
}
