// Times a bilinear resample and empty launches. hipcc and nvcc both build it; docs/performance.md has the commands.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define OK(call) \
  if (auto status = API(call)) fprintf(stderr, "%s: %s\n", #call, API(GetErrorString)(status)), exit(1)

constexpr int WIDTH = 3840, HEIGHT = 2160;

__global__ void resample(API(TextureObject_t) source, uchar4 *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float4 colour = tex2D<float4>(source, (x + 0.5f) * (1.0f / WIDTH), (y + 0.5f) * (1.0f / HEIGHT));
  out[y * WIDTH + x] = make_uchar4(colour.x * 255 + 0.5f, colour.y * 255 + 0.5f, colour.z * 255 + 0.5f, colour.w * 255 + 0.5f);
}

__global__ void empty() {}

// The median of 9 rounds, on the host's clock, from the first launch until the stream is idle.
template <class Launch> double milliseconds(API(Stream_t) stream, int launches, Launch launch) {
  std::vector<double> times;
  for (int round = 0; round <= 9; round++) {
    auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < launches; turn++) launch();
    OK(StreamSynchronize(stream));
    OK(GetLastError());
    if (round > 0) times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void time_resample(API(Stream_t) stream, int width, int height) {
  std::vector<unsigned char> bytes(4 * width * height);
  for (auto &byte : bytes) byte = rand() >> 8;
  auto channels = API(CreateChannelDesc)<uchar4>();
  API(ResourceDesc) resource = {};
  OK(MallocArray(&resource.res.array.array, &channels, width, height));
  OK(Memcpy2DToArray(resource.res.array.array, 0, 0, bytes.data(), 4 * width, 4 * width, height, API(MemcpyHostToDevice)));
  API(TextureDesc) sampling = {};
  sampling.addressMode[0] = sampling.addressMode[1] = API(AddressModeClamp);
  sampling.filterMode = API(FilterModeLinear);
  sampling.readMode = API(ReadModeNormalizedFloat);
  sampling.normalizedCoords = 1;
  API(TextureObject_t) texture;
  OK(CreateTextureObject(&texture, &resource, &sampling, nullptr));
  uchar4 *out;
  OK(Malloc(&out, 4 * WIDTH * HEIGHT));
  const int launches = 100;
  double total = milliseconds(stream, launches, [&] { resample<<<dim3(WIDTH / 32, HEIGHT / 8), dim3(32, 8), 0, stream>>>(texture, out); });

  // The mean step between neighbours shows that both builds filtered alike.
  bytes.resize(4 * WIDTH * HEIGHT);
  OK(Memcpy(bytes.data(), out, bytes.size(), API(MemcpyDeviceToHost)));
  double steps = 0;
  for (size_t index = 4; index < bytes.size(); index++) steps += abs(bytes[index] - bytes[index - 4]);
  printf("resample %dx%d to %dx%d: %.4f ms (mean step %.2f)\n", width, height, WIDTH, HEIGHT, total / launches, steps / bytes.size());
}

int main() {
  API(Stream_t) stream;
  OK(StreamCreate(&stream));
  time_resample(stream, 1920, 1080);
  time_resample(stream, 4096, 2304);
  printf("10000 empty launches: %.2f ms\n", milliseconds(stream, 10000, [&] { empty<<<1, 32, 0, stream>>>(); }));
}
