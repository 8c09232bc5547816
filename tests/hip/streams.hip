// Graphs, pools, virtual memory and the order between streams. Each expected value follows from HIP's API reference.
#include "runtime.h"
#include "numbers.h"
#include <pthread.h>
#include <sys/wait.h>

// The result spells out the order of the launches.
extern "C" __global__ void append(int *number, int digit) { *number = 10 * *number + digit; }
extern "C" __global__ void count(int *total) { atomicAdd(total, 1); }

static void built_graph(char **) {
  int *number = zeros(1), digit = 2, result = 0;
  void *values[] = {&number, &digit};
  hipKernelNodeParams launch = {1, nullptr, (void *)append, 1, values, 0};
  const hipMemsetParams seven = {number, 4, 1, 0, 7, 1};
  Handle graph, kernel, fill, copy, executable, stream = new_stream();
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  OK(hipGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, &result, number, 4, hipMemcpyDeviceToHost));
  OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &seven));
  OK(hipGraphAddDependencies(graph, &fill, &kernel, 1));
  digit = 9;
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  auto run = [&] { return OK(hipGraphLaunch(executable, stream)), OK(hipStreamSynchronize(stream)), result; };
  CHECK(run() == 72 && run() == 72);
  OK(hipGraphExecKernelNodeSetParams(executable, kernel, &launch));
  CHECK(run() == 79);
  OK(hipGraphKernelNodeGetParams(kernel, &launch));
  CHECK(*(int *)launch.arguments[1] == 2);
  OK(hipGraphNodeSetEnabled(executable, kernel, 0));
  CHECK(run() == 7);
  // The node's own list of arguments outlives a change.
  for (int next = 4; next <= 5; next++) {
    *(int *)launch.arguments[1] = next;
    OK(hipGraphKernelNodeSetParams(kernel, &launch));
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(run() == 70 + next);
  }
}

// The second digit comes from another stream, which joins the capture.
static Handle capture(int *number, int digit, Handle stream) {
  Handle other = new_stream(), event, graph;
  OK(hipEventCreate(&event));
  OK(hipStreamBeginCapture(stream, 0));
  append<<<1, 1, 0, stream>>>(number, 1);
  OK(hipEventRecord(event, stream));
  OK(hipStreamWaitEvent(other, event, 0));
  if (digit) append<<<1, 1, 0, other>>>(number, digit);
  OK(hipEventRecord(event, other));
  OK(hipStreamWaitEvent(stream, event, 0));
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

static void captured_graph(char **) {
  int *number = zeros(1), why;
  Handle stream = new_stream(), graph = capture(number, 2, stream), executable, node;
  CHECK(first_of(number) == 0);
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphDestroy(graph));
  OK(hipGraphLaunch(executable, stream));
  OK(hipGraphLaunch(executable, stream));
  OK(hipGraphExecUpdate(executable, capture(number, 3, stream), &node, &why));
  OK(hipGraphLaunch(executable, stream));
  CHECK(first_of(number) == 121213);
  CHECK(hipGraphExecUpdate(executable, capture(number, 0, stream), &node, &why) == hipErrorGraphExecUpdateFailure && why == 2);
}

// A chain with a node of most kinds, each of which leaves its mark.
static void any_nodes(char **) {
  enum { kernel, host = 3, child, record = 7, allocate = 10, free };
  static int calls;
  int digit = 3, *result = zeros(1);
  Handle stream = new_stream(), graph, executable, event, last = nullptr;
  auto add = [&](hipGraphNodeParams node) { return OK(hipGraphAddNode(&last, graph, &last, last ? 1 : 0, &node)), node; };
  OK(hipGraphCreate(&graph, 0));
  OK(hipEventCreate(&event));
  void *own = add({.type = allocate, .allocation = {1, 0, {1, 0}, {}, {}, 4}}).allocation.address, *values[] = {&own, &digit};
  const hipMemsetParams seven = {own, 4, 1, 0, 7, 1};
  OK(hipGraphAddMemsetNode(&last, graph, &last, 1, &seven));
  add({.type = child, .handle = capture((int *)own, 2, stream)});
  add({.type = kernel, .kernel = {1, nullptr, (void *)append, 1, values, 0}});
  OK(hipGraphAddMemcpyNode1D(&last, graph, &last, 1, result, own, 4, hipMemcpyDeviceToDevice));
  add({.type = free, .handle = own});
  add({.type = host, .host = {[](void *) { usleep(50000), calls++; }, nullptr}});
  add({.type = record, .handle = event});
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, stream));
  while (hipEventQuery(event) == hipErrorNotReady) usleep(1000);
  CHECK(calls == 1 && first_of(result) == 7123);
}

// hip-tests reads such a result without a wait.
static void pageable_graph(char **) {
  int *number = zeros(1), result = 0;
  Handle stream = new_stream(), graph, executable;
  OK(hipStreamBeginCapture(stream, 0));
  OK(hipLaunchHostFunc(stream, [](void *) { usleep(50000); }, nullptr));
  append<<<1, 1, 0, stream>>>(number, 8);
  OK(hipMemcpyAsync(&result, number, 4, hipMemcpyDeviceToHost, stream));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, stream));
  CHECK(result == 8);
}

static void user_objects(char **) {
  const unsigned no_destructor_sync = 1, move = 1;
  static int destroyed;
  Handle graph, executable, object;
  OK(hipGraphCreate(&graph, 0));
  OK(hipUserObjectCreate(&object, nullptr, [](void *) { destroyed++; }, 1, no_destructor_sync));
  OK(hipGraphRetainUserObject(graph, object, 1, move));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphDestroy(graph));
  CHECK(destroyed == 0);
  OK(hipGraphExecDestroy(executable));
  CHECK(destroyed == 1);
}

static void spoiled_capture(char **) {
  Handle stream = new_stream(), graph;
  OK(hipStreamBeginCapture(stream, 0));
  CHECK(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported);
  CHECK(hipStreamEndCapture(stream, &graph) == hipErrorStreamCaptureInvalidated && !graph);
  OK(hipStreamSynchronize(stream));
}

static void pools(char **) {
  const int used_now = 7;
  Handle stream = new_stream(), pool;
  int *total = zeros(1), *own;
  for (int digit = 1; digit <= 3; digit++) {
    OK(hipMallocAsync(&own, 1000, stream));
    OK(hipMemcpyAsync(own, total, 4, hipMemcpyDeviceToDevice, stream));
    append<<<1, 1, 0, stream>>>(own, digit);
    OK(hipMemcpyAsync(total, own, 4, hipMemcpyDeviceToDevice, stream));
    OK(hipFreeAsync(own, stream));
  }
  CHECK(first_of(total) == 123);
  size_t used = 1;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMemPoolGetAttribute(pool, used_now, &used));
  CHECK(used == 0);
}

// Memory keeps its contents when it moves to another address.
static void virtual_memory(char **) {
  const hipMemAllocationProp plain;
  const hipMemAccessDesc all;
  int is_supported;
  size_t page;
  char *start;
  Handle memory;
  OK(hipDeviceGetAttribute(&is_supported, 89, 0));
  OK(hipMemGetAllocationGranularity(&page, &plain, 0));
  CHECK(hipMemAddressReserve(&start, 2 * page, 0, nullptr, 0) == (is_supported ? 0 : hipErrorNotSupported));
  if (!is_supported) return;
  OK(hipMemCreate(&memory, page, &plain, 0));
  for (int turn = 0; turn < 2; turn++) {
    int *number = (int *)(start + turn * page);
    OK(hipMemMap(number, page, 0, memory, 0));
    OK(hipMemSetAccess(number, page, &all, 1));
    if (!turn) OK(hipMemset(number, 0, 4));
    append<<<1, 1>>>(number, 4 + turn);
    CHECK(first_of(number) == (turn ? 45 : 4));
    OK(hipMemUnmap(number, page));
  }
  OK(hipMemRelease(memory));
  OK(hipMemAddressFree(start, 2 * page));
}

static void registered(char **) {
  alignas(4096) static int numbers[1024] = {0, 6};
  OK(hipHostRegister(numbers, sizeof numbers, 0));
  append<<<1, 1>>>(numbers + 1, 1);
  OK(hipDeviceSynchronize());
  CHECK(numbers[1] == 61);
  OK(hipHostUnregister(numbers));
}

static void advice(char **) {
  const int set_read_mostly = 1, read_mostly = 1;
  char *managed;
  int first, both;
  OK(hipMallocManaged(&managed, 8192, hipMemAttachGlobal));
  OK(hipMemAdvise(managed, 4096, set_read_mostly, 0));
  OK(hipMemRangeGetAttribute(&first, 4, read_mostly, managed, 4096));
  OK(hipMemRangeGetAttribute(&both, 4, read_mostly, managed, 8192));
  CHECK(first == 1 && both == 0);
}

// ROCm writes 32 bits for a size, and a bool for a flag.
static void attribute_widths(char **) {
  const int is_managed = 8, range_size = 12;
  unsigned size[2] = {9, 9};
  char flag[2] = {9, 9};
  int *numbers = zeros(5);
  OK(hipPointerGetAttribute(size, range_size, numbers));
  OK(hipPointerGetAttribute(flag, is_managed, numbers));
  CHECK(size[0] == 20 && size[1] == 9 && flag[0] == 0 && flag[1] == 9);
}

static void values(char **) {
  const int equal = 1;
  int *number = zeros(1), *flag = zeros(1);
  Handle early = new_stream(), late = new_stream();
  OK(hipStreamWaitValue32(late, flag, 5, equal, ~0u));
  append<<<1, 1, 0, late>>>(number, 2);
  CHECK(hipStreamQuery(late) == hipErrorNotReady);
  append<<<1, 1, 0, early>>>(number, 1);
  OK(hipStreamWriteValue32(early, flag, 5, 0));
  CHECK(first_of(number) == 12);
}

// One thread's stream is held up until another thread's has run.
static void own_streams(char **) {
  static const Handle own = (Handle)2;
  static int *flag = zeros(1);
  OK(hipStreamWaitValue32(own, flag, 1, 0, ~0u));
  CHECK(hipStreamQuery_spt(nullptr) == hipErrorNotReady);
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *) -> void * { return OK(hipStreamQuery_spt(nullptr)), OK(hipStreamWriteValue32(own, flag, 1, 0)), nullptr; }, nullptr);
  pthread_join(thread, nullptr);
  OK(hipStreamSynchronize(own));
}

// It gives up after some seconds, so that a failure cannot hold a GPU.
extern "C" __global__ void await_host(volatile int *flags, int *seen) {
  flags[0] = 1;
  for (int turn = 0; turn < 30000000 && !*seen; turn++) *seen = flags[1];
}

static void beside_a_kernel(char **) {
  volatile int *flags;
  int *seen = zeros(1), *other = zeros(1), *more, value;
  Handle busy = new_stream(), idle = new_stream();
  OK(hipHostMalloc(&flags, 8, 0));
  flags[0] = 0;
  flags[1] = 0;
  await_host<<<1, 1, 0, busy>>>(flags, seen);
  while (!flags[0]) usleep(1000);
  OK(hipMalloc(&more, 4));
  OK(hipMemsetAsync(other, 1, 4, idle));
  OK(hipMemcpyAsync(&value, other, 4, hipMemcpyDeviceToHost, idle));
  OK(hipStreamSynchronize(idle));
  flags[1] = value;
  CHECK(first_of(seen) == 0x01010101);
}

// For a run with HIP_LAUNCH_BLOCKING.
static void blocking_launch(char **) {
  int *number;
  Handle stream = new_stream();
  OK(hipHostMalloc(&number, 4, 0));
  *number = 0;
  OK(hipLaunchHostFunc(stream, [](void *) { usleep(50000); }, nullptr));
  append<<<1, 1, 0, stream>>>(number, 6);
  CHECK(*number == 6);
}

// Each block waits until all have arrived, for a bounded time.
extern "C" __global__ void meet(int *arrived, int *together, int blocks) {
  atomicAdd(arrived, 1);
  for (int turn = 0; turn < 30000000; turn++)
    if (*(volatile int *)arrived == blocks) return (void)atomicAdd(together, 1);
}

static void cooperation(char **) {
  const int cooperative_launch = 10, multiprocessors = 63;
  int *arrived = zeros(1), *together = zeros(1), is_supported, blocks;
  void *arguments[] = {&arrived, &together, &blocks};
  OK(hipDeviceGetAttribute(&is_supported, cooperative_launch, 0));
  OK(hipDeviceGetAttribute(&blocks, multiprocessors, 0));
  int too_many = hipLaunchCooperativeKernel((void *)meet, 1 << 20, 1, arguments, 0, nullptr);
  CHECK(too_many == (is_supported ? hipErrorCooperativeLaunchTooLarge : hipErrorNotSupported));
  if (!is_supported) return;
  OK(hipLaunchCooperativeKernel((void *)meet, blocks, 1, arguments, 0, nullptr));
  CHECK(first_of(together) == blocks);
}

// ROCm tells of a limit of 65,535 blocks along y, and checks none. ggml relies on that.
static void tall_grid(char **) {
  int *total = zeros(1);
  count<<<dim3(1, 70000), 1>>>(total);
  CHECK(first_of(total) == 70000);
}

// As in rocFFT, all threads load, and only those inside the memory use what they got.
extern "C" __global__ void overreach(int *total, int used) {
  extern __shared__ int words[];
  if (threadIdx.x < used) words[threadIdx.x] = 3;
  __syncthreads();
  atomicAdd(total, ((volatile int *)words)[threadIdx.x] * (threadIdx.x < used));
}

static void idle_loads(char **) {
  int *total = zeros(1);
  overreach<<<1, 64, 4 * 40>>>(total, 40);
  CHECK(first_of(total) == 120);
}

static void partial_blocks(char **) {
  int *total = zeros(1);
  void *arguments[] = {&total};
  Handle function;
  OK(hipGetFuncBySymbol(&function, (void *)count));
  OK(hipExtModuleLaunchKernel(function, 100, 5, 1, 64, 2, 1, 0, nullptr, arguments, nullptr, nullptr, nullptr, 0));
  CHECK(first_of(total) == 500);
}

// It needs more than most Vulkan devices have.
extern "C" __global__ void spread(int *sums) {
  __shared__ int words[16384];
  words[threadIdx.x * 511] = threadIdx.x + blockIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sums, words[(sums[1] + 31) * 511]);
}

static void whole_shared(char **) {
  int *sums = zeros(2);
  spread<<<10, 32>>>(sums);
  CHECK(first_of(sums) == 310 + 45);
}

static void by_name(char **) {
  int (*count_devices)(int *), devices = 0, outcome;
  OK(hipGetProcAddress("hipGetDeviceCount", &count_devices, 602, 0, &outcome));
  CHECK(outcome == 0 && count_devices(&devices) == 0 && devices == 1);
  CHECK(hipGetProcAddress("hipNothing", &count_devices, 602, 0, &outcome) == hipErrorInvalidValue && outcome == 1);
}

static void after_fork(char **) {
  int *total = zeros(1), status;
  if (fork() == 0) _exit(hipDeviceSynchronize() == 0);
  wait(&status);
  count<<<1, 3>>>(total);
  CHECK(status == 0 && first_of(total) == 3);
}

int main(int, char **arguments) {
  PART(any_nodes) PART(pageable_graph) PART(user_objects) PART(blocking_launch) PART(beside_a_kernel) PART(cooperation)
  PART(tall_grid) PART(idle_loads) PART(attribute_widths)
  PART(built_graph) PART(captured_graph) PART(spoiled_capture) PART(pools) PART(virtual_memory) PART(registered)
  PART(advice) PART(values) PART(own_streams) PART(partial_blocks) PART(whole_shared) PART(by_name) PART(after_fork)
  return 77;
}
