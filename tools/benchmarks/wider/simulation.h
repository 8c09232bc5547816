// Physics and finance.
#include "harness.h"

__device__ float normal_distribution(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

__global__ void black_scholes(const float *prices, const float *strikes, const float *years, float2 *out, int count, float rate, float volatility) {
  int i = THREAD;
  if (i >= count) return;
  float spread = volatility * sqrtf(years[i]);
  float d1 = (logf(prices[i] / strikes[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread, d2 = d1 - spread;
  float discounted = strikes[i] * expf(-rate * years[i]);
  out[i].x = prices[i] * normal_distribution(d1) - discounted * normal_distribution(d2);
  out[i].y = discounted * normal_distribution(-d2) - prices[i] * normal_distribution(-d1);
}

CASE(black_scholes) {
  int count = run.size(1 << 24);
  float *prices = run.numbers(count, 5, 30), *strikes = run.numbers(count, 1, 100), *years = run.numbers(count, 0.25, 10);
  float *out = run.empty<float>(2 * count);
  run.time([&] { black_scholes<<<blocks(count), 256>>>(prices, strikes, years, (float2 *)out, count, 0.02f, 0.3f); });
  run.check(out, 2 * count, 1e-5);
}

// The screened potential of charges, in double precision.
__global__ void yukawa(const double *points, const double *charges, double *out, int count, int sources, double screening) {
  int i = THREAD;
  if (i >= count) return;
  double x = points[3 * i], y = points[3 * i + 1], z = points[3 * i + 2], potential = 0;
  for (int j = 0; j < sources; j++) {
    double dx = charges[4 * j] - x, dy = charges[4 * j + 1] - y, dz = charges[4 * j + 2] - z;
    double distance = sqrt(dx * dx + dy * dy + dz * dz);
    potential += charges[4 * j + 3] * exp(-screening * distance) / distance;
  }
  out[i] = potential;
}

CASE(yukawa) {
  int count = run.size(1 << 19), sources = 128;
  double *points = run.numbers<double>(3 * count), *charges = run.numbers<double>(4 * sources), *out = run.empty<double>(count);
  run.time([&] { yukawa<<<blocks(count), 256>>>(points, charges, out, count, sources, 1.5); });
  run.check(out, count, 1e-12);
}

__global__ void lennard_jones(const float4 *atoms, const int *neighbours, float4 *forces, int count, int each, float cutoff) {
  int i = THREAD;
  if (i >= count) return;
  float4 own = atoms[i], force = make_float4(0, 0, 0, 0);
  for (int n = 0; n < each; n++) {
    float4 other = atoms[neighbours[n * count + i]];
    float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z, square = x * x + y * y + z * z + 0.5f;
    if (square < cutoff * cutoff) {
      float inverse = 1 / square, sixth = inverse * inverse * inverse;
      float push = 24 * inverse * sixth * (2 * sixth - 1) + own.w * other.w * inverse / sqrtf(square);
      force.x += push * x, force.y += push * y, force.z += push * z, force.w += 4 * sixth * (sixth - 1);
    }
  }
  forces[i] = force;
}

CASE(lennard_jones) {
  int count = run.size(1 << 19), each = 64, next = 0;
  float *atoms = run.numbers(4 * count), *forces = run.empty<float>(4 * count);
  int *neighbours = run.made<int>(count * each, [&] { return (next++ + run.random() % 128) % count; });
  run.time([&] { lennard_jones<<<blocks(count), 256>>>((float4 *)atoms, neighbours, (float4 *)forces, count, each, 1.8f); });
  run.check(forces, 4 * count, 1e-4);
}

__global__ void heat(const float *in, float *out, int side, int depth, float rate) {
  int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z, i = (z * side + y) * side + x;
  if (x == 0 || y == 0 || z == 0 || x == side - 1 || y == side - 1 || z == depth - 1) {
    out[i] = in[i];
    return;
  }
  float around = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - side * side] + in[i + side * side];
  out[i] = in[i] + rate * (around - 6 * in[i]);
}

CASE(heat) {
  int side = 256, depth = run.size(512) + 2, count = side * side * depth;
  float *in = run.numbers(count), *out = run.empty<float>(count);
  run.time([&] { heat<<<dim3(side / 32, side / 8, depth), dim3(32, 8)>>>(in, out, side, depth, 0.1f); });
  run.check(out, count, 1e-6);
}

__constant__ int flow_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, flow_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant__ float flow_weights[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};

__global__ void lattice_boltzmann(const float *in, float *out, int width, int height, float tau) {
  int x = THREAD, y = blockIdx.y, cells = width * height;
  float f[9], density = 0, u = 0, v = 0;
  for (int k = 0; k < 9; k++) {
    f[k] = in[k * cells + (y - flow_y[k] + height) % height * width + (x - flow_x[k] + width) % width];
    density += f[k], u += flow_x[k] * f[k], v += flow_y[k] * f[k];
  }
  u /= density, v /= density;
  for (int k = 0; k < 9; k++) {
    float along = flow_x[k] * u + flow_y[k] * v;
    float equilibrium = flow_weights[k] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
    out[k * cells + y * width + x] = f[k] - (f[k] - equilibrium) / tau;
  }
}

CASE(lattice_boltzmann) {
  int width = 2048, height = run.size(2000), count = 9 * width * height;
  float *in = run.numbers(count, 0.05, 0.15), *out = run.empty<float>(count);
  run.time([&] { lattice_boltzmann<<<dim3(width / 128, height), 128>>>(in, out, width, height, 0.6f); });
  run.check(out, count, 1e-5);
}

// Each particle shares its charge among four nodes of a grid.
template <class Real> __global__ void deposit(const Real *particles, Real *grid, int count, int side) {
  int i = THREAD;
  if (i >= count) return;
  Real x = particles[2 * i] * (side - 2), y = particles[2 * i + 1] * (side - 2);
  int column = x, row = y;
  x -= column, y -= row;
  atomicAdd(&grid[row * side + column], (1 - x) * (1 - y));
  atomicAdd(&grid[row * side + column + 1], x * (1 - y));
  atomicAdd(&grid[(row + 1) * side + column], (1 - x) * y);
  atomicAdd(&grid[(row + 1) * side + column + 1], x * y);
}

template <class Real> void run_deposit_of(Run &run, double tolerance) {
  int count = run.size(1 << 22), side = 256;
  Real *particles = run.numbers<Real>(2 * count, 0, 1), *grid = run.empty<Real>(side * side);
  run.time([&] {
    run.clear(grid, side * side);
    deposit<<<blocks(count), 256>>>(particles, grid, count, side);
  });
  run.check(grid, side * side, tolerance);
}

CASE(deposit) { run_deposit_of<float>(run, 1e-4); }
CASE(deposit_double) { run_deposit_of<double>(run, 1e-12); }

// The mean price along a random path, with normal numbers by Box and Muller's method.
__global__ void monte_carlo(float *out, int count, int steps, float drift, float volatility) {
  int i = THREAD;
  if (i >= count) return;
  uint64_t state = i * 0x9e3779b97f4a7c15u + 1;
  auto uniform = [&] {
    state ^= state >> 12, state ^= state << 25, state ^= state >> 27;
    return ((state * 0x2545f4914f6cdd1du >> 40) + 1) / 16777216.0f;
  };
  float price = 100, sum = 0;
  for (int step = 0; step < steps; step++) {
    float radius = sqrtf(-2 * logf(uniform()));
    price *= expf(drift + volatility * radius * cosf(6.2831853f * uniform()));
    sum += price;
  }
  out[i] = sum / steps;
}

CASE(monte_carlo) {
  int count = run.size(1 << 20);
  float *out = run.empty<float>(count);
  run.time([&] { monte_carlo<<<blocks(count), 256>>>(out, count, 64, 1e-4f, 0.02f); });
  run.check(out, count, 1e-5);
}
