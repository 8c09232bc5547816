// Rendering and pictures.
#include "harness.h"

struct Vector {
  float x, y, z;
  __device__ Vector operator+(Vector v) const { return {x + v.x, y + v.y, z + v.z}; }
  __device__ Vector operator-(Vector v) const { return {x - v.x, y - v.y, z - v.z}; }
  __device__ Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  __device__ float dot(Vector v) const { return x * v.x + y * v.y + z * v.z; }
  __device__ float length() const { return sqrtf(dot(*this)); }
  __device__ Vector unit() const { return *this * (1 / length()); }
};

__device__ Vector camera_ray(int pixel, int width, int height) {
  return Vector{(pixel % width + 0.5f) / width - 0.5f, (pixel / width + 0.5f) / height - 0.5f, 1}.unit();
}

__global__ void ray_trace(const float4 *spheres, float *out, int width, int height, int count) {
  int pixel = THREAD;
  if (pixel >= width * height) return;
  Vector origin = {0, 0, -2.5f}, direction = camera_ray(pixel, width, height);
  float light = 0, share = 1;
  for (int bounce = 0; bounce < 3; bounce++) {
    float nearest = 1e30f;
    int hit = -1;
    for (int s = 0; s < count; s++) {
      Vector offset = origin - Vector{spheres[s].x, spheres[s].y, spheres[s].z};
      float radius = 0.2f + 0.1f * spheres[s].w, along = offset.dot(direction);
      float discriminant = along * along - offset.dot(offset) + radius * radius;
      if (discriminant <= 0) continue;
      float distance = -along - sqrtf(discriminant);
      if (distance > 1e-2f && distance < nearest) nearest = distance, hit = s;
    }
    if (hit < 0) break;
    origin = origin + direction * nearest;
    Vector normal = (origin - Vector{spheres[hit].x, spheres[hit].y, spheres[hit].z}).unit();
    light += share * fmaxf(normal.dot({0.48f, 0.6f, -0.64f}), 0.1f), share *= 0.5f;
    direction = direction - normal * (2 * direction.dot(normal));
  }
  out[pixel] = light;
}

CASE(ray_trace) {
  int width = 2048, height = run.size(2048);
  float *spheres = run.numbers(4 * 48), *out = run.empty<float>(width * height);
  run.time([&] { ray_trace<<<blocks(width * height), 256>>>((float4 *)spheres, out, width, height, 48); });
  run.check(out, width * height, 1e-2);
}

__device__ float scene_distance(Vector p) {
  Vector cell = {p.x - floorf(p.x) - 0.5f, p.y - floorf(p.y) - 0.5f, p.z - floorf(p.z) - 0.5f};
  Vector outside = {fmaxf(fabsf(cell.x) - 0.15f, 0), fmaxf(fabsf(cell.y) - 0.15f, 0), fmaxf(fabsf(cell.z) - 0.15f, 0)};
  return fminf(outside.length() - 0.03f, (p - Vector{0, 0, 6}).length() - 2);
}

__global__ void ray_march(float *out, int width, int height, int steps) {
  int pixel = THREAD;
  if (pixel >= width * height) return;
  Vector direction = camera_ray(pixel, width, height);
  float travelled = 0;
  for (int step = 0; step < steps && travelled < 20; step++) {
    float distance = scene_distance(direction * travelled);
    if (distance < 1e-3f) break;
    travelled += distance;
  }
  out[pixel] = expf(-0.2f * travelled);
}

CASE(ray_march) {
  int width = 2048, height = run.size(2048);
  float *out = run.empty<float>(width * height);
  run.time([&] { ray_march<<<blocks(width * height), 256>>>(out, width, height, 96); });
  run.check(out, width * height, 1e-2);
}

__global__ void bilateral(const uchar4 *in, uchar4 *out, int width, int height, int radius, float space, float range) {
  int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  auto colour = [&](int x, int y) {
    uchar4 pixel = in[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
    return Vector{float(pixel.x), float(pixel.y), float(pixel.z)};
  };
  Vector centre = colour(x, y), sum = {0, 0, 0};
  float total = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      Vector other = colour(x + dx, y + dy), difference = other - centre;
      float weight = expf(-(dx * dx + dy * dy) / (2 * space * space) - difference.dot(difference) / (2 * range * range));
      sum = sum + other * weight, total += weight;
    }
  out[y * width + x] = make_uchar4(sum.x / total + 0.5f, sum.y / total + 0.5f, sum.z / total + 0.5f, 255);
}

CASE(bilateral) {
  int width = 1920, height = run.size(1080);
  uint32_t *in = run.words(width * height), *out = run.empty<uint32_t>(width * height);
  run.time([&] { bilateral<<<dim3(width / 16, blocks(height, 16)), dim3(16, 16)>>>((uchar4 *)in, (uchar4 *)out, width, height, 3, 2, 90); });
  run.check((uint8_t *)out, 4 * width * height, 1e-3);
}

__global__ void nv12_to_rgb(const uint8_t *luma, const uint8_t *chroma, uint8_t *out, int width, int height) {
  int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int c = 298 * (luma[y * width + x] - 16) + 128, d = chroma[y / 2 * width + (x & ~1)] - 128, e = chroma[y / 2 * width + (x | 1)] - 128;
  uint8_t *pixel = out + 3 * (y * width + x);
  pixel[0] = min(max((c + 409 * e) >> 8, 0), 255);
  pixel[1] = min(max((c - 100 * d - 208 * e) >> 8, 0), 255);
  pixel[2] = min(max((c + 516 * d) >> 8, 0), 255);
}

CASE(nv12_to_rgb) {
  int width = 7680, height = 2 * run.size(2160);
  uint8_t *luma = (uint8_t *)run.words(width * height / 4), *chroma = (uint8_t *)run.words(width * height / 8);
  uint8_t *out = run.empty<uint8_t>(3 * width * height);
  run.time([&] { nv12_to_rgb<<<dim3(width / 32, blocks(height, 8)), dim3(32, 8)>>>(luma, chroma, out, width, height); });
  run.check(out, 3 * width * height);
}

__device__ uint8_t tone(float radiance, float gamma) {
  float mapped = radiance * (2.51f * radiance + 0.03f) / (radiance * (2.43f * radiance + 0.59f) + 0.14f);
  return 255 * powf(fminf(fmaxf(mapped, 0), 1), 1 / gamma) + 0.5f;
}

__global__ void tone_map(const float4 *in, uchar4 *out, int count, float exposure, float gamma) {
  int i = THREAD;
  if (i < count) out[i] = make_uchar4(tone(in[i].x * exposure, gamma), tone(in[i].y * exposure, gamma), tone(in[i].z * exposure, gamma), 255);
}

CASE(tone_map) {
  int count = run.size(3840 * 2160);
  float *in = run.numbers(4 * count, 0, 3);
  uint32_t *out = run.empty<uint32_t>(count);
  run.time([&] { tone_map<<<blocks(count), 256>>>((float4 *)in, (uchar4 *)out, count, 0.8f, 2.2f); });
  run.check((uint8_t *)out, 4 * count, 1e-3);
}

__global__ void median(const float *in, float *out, int width, int height) {
  int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float window[25];
#pragma unroll
  for (int i = 0; i < 25; i++) window[i] = in[min(max(y + i / 5 - 2, 0), height - 1) * width + min(max(x + i % 5 - 2, 0), width - 1)];
#pragma unroll
  for (int i = 0; i <= 12; i++)
#pragma unroll
    for (int j = i + 1; j < 25; j++) {
      float lesser = fminf(window[i], window[j]);
      window[j] = fmaxf(window[i], window[j]), window[i] = lesser;
    }
  out[y * width + x] = window[12];
}

CASE(median) {
  int width = 3840, height = run.size(2160);
  float *in = run.numbers(width * height), *out = run.empty<float>(width * height);
  run.time([&] { median<<<dim3(width / 32, blocks(height, 8)), dim3(32, 8)>>>(in, out, width, height); });
  run.check(out, width * height);
}
