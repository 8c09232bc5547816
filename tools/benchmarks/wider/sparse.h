// Sparse matrices and graphs.
#include "harness.h"

// Compressed rows of uneven length, whose columns lie near the diagonal.
struct Matrix {
  int rows, *starts, *columns;
  float *values;

  Matrix(Run &run, int rows, int mean_length) : rows(rows) {
    std::vector<int> ends = {0}, found;
    for (int row = 0; row < rows; row++) {
      for (int left = 1 + run.random() % (2 * mean_length); left > 0; left--) found.push_back((row + run.random() % 2048) % rows);
      ends.push_back(found.size());
    }
    starts = run.copy(ends), columns = run.copy(found), values = run.numbers(found.size());
  }
};

__global__ void spmv_by_thread(Matrix m, const float *in, float *out) {
  int row = THREAD;
  if (row >= m.rows) return;
  float sum = 0;
  for (int k = m.starts[row]; k < m.starts[row + 1]; k++) sum += m.values[k] * in[m.columns[k]];
  out[row] = sum;
}

CASE(spmv_by_thread) {
  Matrix m(run, run.size(1 << 21), 8);
  float *in = run.numbers(m.rows), *out = run.empty<float>(m.rows);
  run.time([&] { spmv_by_thread<<<blocks(m.rows), 256>>>(m, in, out); });
  run.check(out, m.rows, 1e-5);
}

__global__ void spmv_by_warp(Matrix m, const float *in, float *out) {
  int row = THREAD / 32, lane = threadIdx.x % 32;
  if (row >= m.rows) return;
  float sum = 0;
  for (int k = m.starts[row] + lane; k < m.starts[row + 1]; k += 32) sum += m.values[k] * in[m.columns[k]];
  for (int distance = 16; distance > 0; distance /= 2) sum += SHUFFLE_DOWN(sum, distance);
  if (lane == 0) out[row] = sum;
}

CASE(spmv_by_warp) {
  Matrix m(run, run.size(1 << 18), 96);
  float *in = run.numbers(m.rows), *out = run.empty<float>(m.rows);
  run.time([&] { spmv_by_warp<<<blocks(32l * m.rows), 256>>>(m, in, out); });
  run.check(out, m.rows, 1e-5);
}

__global__ void page_rank(Matrix graph, const float *ranks, float *next) {
  int node = THREAD;
  if (node >= graph.rows) return;
  float share = 0.85f * ranks[node] / (graph.starts[node + 1] - graph.starts[node]);
  for (int k = graph.starts[node]; k < graph.starts[node + 1]; k++) atomicAdd(&next[graph.columns[k]], share);
}

CASE(page_rank) {
  Matrix graph(run, run.size(1 << 21), 8);
  float *ranks = run.numbers(graph.rows, 0, 1), *next = run.empty<float>(graph.rows);
  run.time([&] {
    run.clear(next, graph.rows);
    page_rank<<<blocks(graph.rows), 256>>>(graph, ranks, next);
  });
  run.check(next, graph.rows, 1e-5);
}

// One level of a breadth-first search, which appends the nodes that it reaches first to a queue.
__global__ void breadth_first(Matrix graph, const int *frontier, int count, int *levels, int *queue, int *queued) {
  int i = THREAD;
  if (i >= count) return;
  for (int k = graph.starts[frontier[i]]; k < graph.starts[frontier[i] + 1]; k++) {
    int node = graph.columns[k];
    if (levels[node] == -1 && atomicCAS(&levels[node], -1, 1) == -1) queue[atomicAdd(queued, 1)] = node;
  }
}

CASE(breadth_first) {
  Matrix graph(run, run.size(1 << 21), 8);
  int count = graph.rows / 4, *frontier = run.made<int>(count, [&] { return run.random() % graph.rows; });
  int *levels = run.empty<int>(graph.rows), *queue = run.empty<int>(graph.rows), *queued = run.empty<int>(1);
  run.time([&] {
    run.clear(levels, graph.rows, 0xff), run.clear(queued, 1);
    breadth_first<<<blocks(count), 256>>>(graph, frontier, count, levels, queue, queued);
  });
  run.check(levels, graph.rows);
}

// Each block moves its positive numbers to its start, and fills the rest with zeros.
__global__ void compact(const float *in, float *out) {
  __shared__ int counts[8];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, before = 0, total = 0;
  float value = in[THREAD];
  unsigned kept = BALLOT(value > 0);
  if (lane == 0) counts[warp] = __popc(kept);
  __syncthreads();
  for (int other = 0; other < 8; other++) before += other < warp ? counts[other] : 0, total += counts[other];
  if (value > 0) out[blockIdx.x * blockDim.x + before + __popc(kept & ((1u << lane) - 1))] = value;
  if (threadIdx.x >= total) out[THREAD] = 0;
}

CASE(compact) {
  int count = 256 * run.size(1 << 17);
  float *in = run.numbers(count), *out = run.empty<float>(count);
  run.time([&] { compact<<<count / 256, 256>>>(in, out); });
  run.check(out, count);
}

// Counts the neighbours that a node shares with its successor, by binary search in sorted lists.
__global__ void intersect(const int *lists, int *out, int nodes, int degree) {
  int node = THREAD, shared = 0;
  if (node >= nodes) return;
  const int *own = lists + node * degree, *other = lists + (node + 1) % nodes * degree;
  for (int k = 0; k < degree; k++) {
    int low = 0, high = degree;
    while (low < high) {
      int middle = (low + high) / 2;
      if (other[middle] == own[k]) {
        shared++;
        break;
      }
      if (other[middle] < own[k]) low = middle + 1;
      else high = middle;
    }
  }
  out[node] = shared;
}

CASE(intersect) {
  int nodes = run.size(1 << 20), degree = 21, next = 0;
  int *lists = run.made<int>(nodes * degree, [&] { return next++ % degree * 4 + run.random() % 4; }), *out = run.empty<int>(nodes);
  run.time([&] { intersect<<<blocks(nodes), 256>>>(lists, out, nodes, degree); });
  run.check(out, nodes);
}
