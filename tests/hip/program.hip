// A HIP program for the tests of `anywarp exec`. Its first argument names what it does, and it checks its own results.
#include "printf.h"
#include "runtime.h"
#include "check.h"
#include <pthread.h>
#include <semaphore.h>

constexpr int COUNT = 256;

__constant__ int factor;
__device__ int calls = 40;

extern "C" __global__ void scale_and_add(int *numbers, int addend) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  numbers[index] = numbers[index] * factor + addend;
  if (index == 0) atomicAdd(&calls, 1);
}

static void set_factor(int value) { OK(hipMemcpyToSymbol(&factor, &value, 4, 0, hipMemcpyHostToDevice)); }

static int *zeros() {
  int *numbers;
  OK(hipMalloc(&numbers, 4 * COUNT));
  OK(hipMemset(numbers, 0, 4 * COUNT));
  return numbers;
}

static int last_of(int *numbers, Handle stream = nullptr) {
  int last;
  OK(hipMemcpyAsync(&last, numbers + COUNT - 1, 4, hipMemcpyDeviceToHost, stream));
  OK(hipStreamSynchronize(stream));
  return last;
}

static void memory(char **) {
  int *device = zeros(), *pinned, *managed, found[COUNT];
  OK(hipHostMalloc(&pinned, sizeof found, 0));
  OK(hipMallocManaged(&managed, sizeof found, hipMemAttachGlobal));
  for (int index = 0; index < COUNT; index++) pinned[index] = index;
  set_factor(3);
  scale_and_add<<<4, 64>>>(pinned, 1);
  OK(hipMemcpy(device, pinned, sizeof found, hipMemcpyDefault));
  scale_and_add<<<2, 128>>>(device, 2);
  OK(hipMemcpy(managed, device, sizeof found, hipMemcpyDeviceToDevice));
  scale_and_add<<<1, 256>>>(managed, 3);
  OK(hipDeviceSynchronize());
  for (int index = 0; index < COUNT; index++) CHECK(managed[index] == 27 * index + 18);
  OK(hipMemcpyFromSymbol(found, &calls, 4, 0, hipMemcpyDeviceToHost));
  CHECK(found[0] == 43);
  OK(hipFree(device) | hipHostFree(pinned) | hipFree(managed));

  char *rows, text[] = "abcdefghijkl";
  size_t pitch;
  OK(hipMallocPitch(&rows, &pitch, 4, 3));
  OK(hipMemcpy2D(rows, pitch, text, 4, 4, 3, hipMemcpyHostToDevice));
  OK(hipMemset2D(rows + pitch + 1, pitch, '.', 2, 2));
  OK(hipMemcpy2D(text, 4, rows, pitch, 4, 3, hipMemcpyDeviceToHost));
  CHECK(strcmp(text, "abcde..hi..l") == 0);
}

// The first stream is held at a gate, so whatever does not wait for it runs first.
static void streams(char **) {
  Handle held, waiting, unordered, start, passed;
  sem_t gate;
  sem_init(&gate, 0, 0);
  int *numbers = zeros();
  set_factor(10);
  OK(hipStreamCreateWithFlags(&held, 0) | hipStreamCreateWithFlags(&waiting, 0));
  OK(hipStreamCreateWithFlags(&unordered, hipStreamNonBlocking) | hipEventCreate(&start) | hipEventCreate(&passed));
  OK(hipEventRecord(start, held));
  OK(hipLaunchHostFunc(held, [](void *gate) { sem_wait((sem_t *)gate); }, &gate));
  scale_and_add<<<4, 64, 0, held>>>(numbers, 2);
  OK(hipEventRecord(passed, held) | hipStreamWaitEvent(waiting, passed, 0));
  scale_and_add<<<4, 64, 0, waiting>>>(numbers, 3);
  scale_and_add<<<4, 64>>>(numbers, 4);
  scale_and_add<<<4, 64, 0, unordered>>>(numbers, 1);
  CHECK(last_of(numbers, unordered) == 1);
  CHECK(hipEventQuery(passed) == hipErrorNotReady && hipStreamQuery(waiting) == hipErrorNotReady);
  sem_post(&gate);
  CHECK(last_of(numbers) == 1234);
  float milliseconds;
  OK(hipEventElapsedTime(&milliseconds, start, passed));
  CHECK(milliseconds > 0);
}

static void threads(char **) {
  set_factor(1);
  pthread_t all[6];
  auto work = [](void *addend) -> void * {
    Handle stream;
    OK(hipStreamCreateWithFlags(&stream, 0));
    int *numbers = zeros();
    for (int turn = 0; turn < 50; turn++) scale_and_add<<<4, 64, 0, stream>>>(numbers, (long)addend);
    CHECK(last_of(numbers, stream) == 50 * (long)addend);
    OK(hipStreamDestroy(stream) | hipFree(numbers) | hipGetLastError());
    return nullptr;
  };
  for (long index = 0; index < 6; index++) pthread_create(&all[index], nullptr, work, (void *)index);
  for (pthread_t thread : all) pthread_join(thread, nullptr);
}

typedef unsigned Words4 __attribute__((ext_vector_type(4)));
typedef unsigned Words8 __attribute__((ext_vector_type(8), aligned(16)));
typedef float Floats4 __attribute__((ext_vector_type(4)));
struct TextureObject {
  Words8 image;
  Words4 unused, sampler;
};

template <class Words> BUILT_IN Words in_scalar_registers(Words words) {
  for (unsigned index = 0; index < sizeof words / 4; index++) words[index] = __builtin_amdgcn_readfirstlane(words[index]);
  return words;
}

BUILT_IN float sample(const TextureObject *texture, float x, float y, float level) {
  float found;
  asm volatile("image_sample_l %0, [%1, %2, %3], %4, %5 dmask:1 dim:2D\ns_waitcnt vmcnt(0)"
               : "=v"(found)
               : "v"(x), "v"(y), "v"(level), "s"(in_scalar_registers(texture->image)), "s"(in_scalar_registers(texture->sampler)));
  return found;
}

extern "C" __global__ void halve(const TextureObject *from, const TextureObject *to) {
  unsigned x = threadIdx.x, y = threadIdx.y;
  float mean = sample(from, (x + 0.5f) / blockDim.x, (y + 0.5f) / blockDim.y, 0);
  asm volatile("image_store %0, [%1, %2], %3 dmask:1 dim:2D unorm"
               :
               : "v"(mean), "v"(x), "v"(y), "s"(in_scalar_registers(to->image)));
}

// It finds its texture and its output through memory, which a capture has to follow.
struct Task {
  const TextureObject *texture;
  float *out;
};
extern "C" __global__ void between_levels(const Task *task) { task->out[threadIdx.x] = sample(task->texture, 0.25f, 0.25f, threadIdx.x / 2.0f); }

static void textures(char **) {
  const hipChannelFormatDesc floats = {{32}, hipChannelFormatKindFloat};
  const hipTextureDesc blended = {.filterMode = hipFilterModeLinear, .normalizedCoords = 1, .mipmapFilterMode = hipFilterModeLinear};
  const float texels[4][4] = {{1, 3, 8, 8}, {5, 7, 8, 8}, {0, 0, 20, 20}, {0, 0, 20, 20}};
  hipResourceDesc mipmap = {hipResourceTypeMipmappedArray}, levels[3] = {};
  OK(hipMallocMipmappedArray(&mipmap.array, &floats, {4, 4, 0}, 3, 0));
  for (unsigned level = 0; level < 3; level++) OK(hipGetMipmappedArrayLevel(&levels[level].array, mipmap.array, level));
  OK(hipMemcpy2DToArray(levels[0].array, 0, 0, texels, 16, 16, 4, hipMemcpyHostToDevice));
  Handle from, to;
  for (unsigned level = 1; level < 3; level++) {
    OK(hipCreateTextureObject(&from, &levels[level - 1], &blended, nullptr) | hipCreateSurfaceObject(&to, &levels[level]));
    halve<<<1, dim3(4 >> level, 4 >> level)>>>((TextureObject *)from, (TextureObject *)to);
    OK(hipDestroyTextureObject(from) | hipFreeArray(levels[level - 1].array));
  }
  Task *task;
  OK(hipHostMalloc(&task, sizeof *task, 0) | hipHostMalloc(&task->out, 20, 0));
  OK(hipCreateTextureObject((Handle *)&task->texture, &mipmap, &blended, nullptr));
  between_levels<<<1, 5>>>(task);
  OK(hipDeviceSynchronize());
  const float expected[] = {4, 4, 4, 6, 8};
  CHECK(memcmp(task->out, expected, sizeof expected) == 0);
  OK(hipFreeMipmappedArray(mipmap.array));
}

extern "C" __global__ void greet(double number) {
  if (threadIdx.x % 32 == 5) printf("%s %02u: %.3f %#lx%%\n", "thread", threadIdx.x + 64 * blockIdx.x, number, 1ul << 40);
}

static void print(char **) {
  puts("before");
  greet<<<2, 64>>>(2.5);
  OK(hipDeviceSynchronize());
  puts("after");
}

static void module(char **arguments) {
  Handle module, kernel;
  int *numbers = zeros(), addend = 7;
  void *values[] = {&numbers, &addend};
  OK(hipModuleLoad(&module, arguments[0]));
  CHECK(hipModuleGetFunction(&kernel, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&kernel, module, "scale_and_add"));
  OK(hipModuleLaunchKernel(kernel, 4, 1, 1, 64, 1, 1, 0, nullptr, values, nullptr));
  CHECK(last_of(numbers) == 7);
  OK(hipModuleUnload(module));
  CHECK(hipModuleLaunchKernel(kernel, 4, 1, 1, 64, 1, 1, 0, nullptr, values, nullptr) == hipErrorInvalidHandle);
}

static void errors(char **) {
  Handle made, unknown = (Handle)0x1230;
  int *numbers = zeros(), host[2 * COUNT] = {};
  CHECK(hipSetDevice(1) == hipErrorInvalidDevice && hipPeekAtLastError() == hipErrorInvalidDevice);
  CHECK(strcmp(hipGetErrorName(hipGetLastError()), "hipErrorInvalidDevice") == 0 && hipGetLastError() == 0);
  CHECK(hipMalloc(nullptr, 4) == hipErrorInvalidValue && hipMalloc(&made, 1ul << 60) == hipErrorOutOfMemory);
  CHECK(hipMemcpy(numbers, host, sizeof host, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  CHECK(hipMemcpyToSymbol(host, host, 4, 0, hipMemcpyHostToDevice) == hipErrorInvalidSymbol);
  CHECK(hipFree(numbers + 1) == hipErrorInvalidValue && hipFree(numbers) == 0 && hipFree(numbers) == hipErrorInvalidValue);
  CHECK(hipStreamDestroy(unknown) == hipErrorContextIsDestroyed && hipEventQuery(unknown) == hipErrorInvalidHandle);
  CHECK(hipModuleLoadData(&made, host) == hipErrorInvalidImage);
  CHECK(hipLaunchKernel(unknown, 1, 1, nullptr, 0, nullptr) == hipErrorInvalidDeviceFunction);
  scale_and_add<<<1, 2048>>>(zeros(), 0);
  CHECK(hipGetLastError() == hipErrorInvalidConfiguration);

  const hipChannelFormatDesc three = {{32, 32, 32}, hipChannelFormatKindFloat};
  const hipResourceDesc resource = {hipResourceTypeArray, unknown};
  const hipTextureDesc plain = {};
  CHECK(hipMallocArray(&made, &three, 4, 4, 0) == hipErrorInvalidValue);
  CHECK(hipCreateTextureObject(&made, &resource, &plain, nullptr) == hipErrorInvalidValue);
  for (int turn = 0; turn < 3; turn++) CHECK(hipIpcGetEventHandle(&made, nullptr) == hipErrorNotSupported);
}

static void fault(char **) {
  scale_and_add<<<5, 64>>>(zeros(), 0);
  CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure);
}

static void careless(char **) {
  int *numbers;
  OK(hipMalloc(&numbers, 4 * COUNT));
  OK(hipMemset(numbers, 0, 4 * (COUNT - 1)));
  scale_and_add<<<4, 64>>>(numbers, 0);
  OK(hipFree(numbers));
  zeros();
  scale_and_add<<<4, 64>>>(numbers, 0);
  hipDeviceSynchronize();
}

int main(int, char **arguments) {
  PART(memory) PART(streams) PART(threads) PART(textures) PART(print) PART(module) PART(errors) PART(fault)
  PART(careless)
  return 77;
}
