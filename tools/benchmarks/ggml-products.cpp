// Times the matrix products of a language model on one of ggml's back ends, and checks them. `tools/bench ggml` runs it.
//
//     ggml-products BACK_END.so TYPE,COLUMNS...
//
// It prints the milliseconds of each product of 4096 by 14336 weights, the size that ggml's own `test-backend-ops perf` uses.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

constexpr int ROWS = 4096, LENGTH = 14336;
// The rows repeat, which keeps quantising and checking short.
constexpr int DISTINCT_ROWS = 7;
// The bound of `test-backend-ops` on the squared error over the squared result. A back end quantises the columns too.
constexpr double TOLERANCE = 5e-4;

std::vector<float> numbers(size_t count) {
  std::minstd_rand source(count);
  std::vector<float> all(count);
  for (float &number : all) number = std::uniform_real_distribution<float>(-1, 1)(source);
  return all;
}

// The median of 5 rounds. The rounds before them, for a third of a second, compile the kernels and raise the GPU's clock.
double milliseconds(ggml_backend_t backend, ggml_cgraph *graph) {
  auto round = [&] {
    int64_t start = ggml_time_us();
    ggml_backend_graph_compute(backend, graph);
    return (ggml_time_us() - start) / 1000.0;
  };
  round();
  for (double spent = 0; spent < 330;) spent += round();
  std::vector<double> times(5);
  std::generate(times.begin(), times.end(), round);
  std::sort(times.begin(), times.end());
  return times[2] / ggml_graph_n_nodes(graph);
}

bool is_right(const std::vector<float> &weights, const std::vector<float> &columns, const std::vector<float> &found) {
  double error = 0, size = 0;
  for (size_t column = 0; column < columns.size() / LENGTH; column++) {
    double expected[DISTINCT_ROWS] = {};
    for (int row = 0; row < DISTINCT_ROWS; row++)
      for (int k = 0; k < LENGTH; k++) expected[row] += weights[row * LENGTH + k] * columns[column * LENGTH + k];
    for (int row = 0; row < ROWS; row++) {
      error += std::pow(found[column * ROWS + row] - expected[row % DISTINCT_ROWS], 2);
      size += std::pow(expected[row % DISTINCT_ROWS], 2);
    }
  }
  return error <= TOLERANCE * size;
}

bool run(ggml_backend_t backend, ggml_type type, int count) {
  ggml_context *context = ggml_init({16 << 20, nullptr, true});
  ggml_tensor *left = ggml_new_tensor_2d(context, type, LENGTH, ROWS);
  ggml_tensor *right = ggml_new_tensor_2d(context, GGML_TYPE_F32, LENGTH, count);
  ggml_tensor *product = ggml_mul_mat(context, left, right);
  ggml_backend_buffer_t memory = ggml_backend_alloc_ctx_tensors(context, backend);

  std::vector<float> weights = numbers(DISTINCT_ROWS * LENGTH), columns = numbers(count * LENGTH), found(count * ROWS);
  std::vector<char> quantised(ggml_nbytes(left));
  size_t distinct_bytes = ggml_quantize_chunk(type, weights.data(), quantised.data(), 0, DISTINCT_ROWS, LENGTH, nullptr);
  for (size_t byte = distinct_bytes; byte < quantised.size(); byte++) quantised[byte] = quantised[byte - distinct_bytes];
  ggml_get_type_traits(type)->to_float(quantised.data(), weights.data(), weights.size());
  ggml_backend_tensor_set(left, quantised.data(), 0, ggml_nbytes(left));
  ggml_backend_tensor_set(right, columns.data(), 0, ggml_nbytes(right));

  ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, product);
  while (ggml_graph_n_nodes(graph) < (count > 8 ? 10 : 200)) ggml_graph_add_node(graph, product);
  printf("%s,%d %.5f\n", ggml_type_name(type), count, milliseconds(backend, graph));
  fflush(stdout);

  ggml_backend_tensor_get(product, found.data(), 0, ggml_nbytes(product));
  ggml_backend_buffer_free(memory);
  ggml_free(context);
  return is_right(weights, columns, found);
}

int main(int count, char **arguments) {
  if (count < 2 || !ggml_backend_load(arguments[1]) || ggml_backend_dev_count() == 0) {
    fprintf(stderr, "the first argument is not a back end with a device\n");
    return 2;
  }
  ggml_backend_t backend = ggml_backend_dev_init(ggml_backend_dev_get(0), nullptr);
  // The CPU back end would take four threads, however many cores there are.
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(ggml_backend_dev_get(0));
  if (void *set_threads = ggml_backend_reg_get_proc_address(registry, "ggml_backend_set_n_threads"))
    ((ggml_backend_set_n_threads_t)set_threads)(backend, std::thread::hardware_concurrency());
  for (int index = 2; index < count; index++) {
    std::string word = arguments[index], name = word.substr(0, word.find(','));
    int type = 0;
    while (type < GGML_TYPE_COUNT && name != ggml_type_name(ggml_type(type))) type++;
    if (type == GGML_TYPE_COUNT || name == word) {
      fprintf(stderr, "`%s` is not a type and a number of columns\n", word.c_str());
      return 2;
    }
    if (!run(backend, ggml_type(type), std::stoi(word.substr(name.size() + 1)))) {
      fprintf(stderr, "%s is wrong\n", word.c_str());
      return 1;
    }
  }
  ggml_backend_free(backend);
}
