// What cudarun and clrun share: their command line, and a capture of three buffers and a count.
//
//     RUNNER KERNEL CAPTURE_DIR OUT_DIR REPEATS
//
// A runner writes OUT_DIR/alloc-2.bin after the first launch, and prints the median milliseconds of the others.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

static void check(bool is_fine, const std::string &problem) {
  if (!is_fine) std::cerr << problem << "\n", exit(1);
}

static std::string contents(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  check(bool(file), "cannot read " + path);
  std::ostringstream all;
  all << file.rdbuf();
  return all.str();
}

struct Capture {
  std::string kernel, out, buffers[3], count;
  unsigned grid[3], block[3];
  int repeats;

  Capture(int length, char **arguments) {
    check(length == 5, std::string("usage: ") + arguments[0] + " KERNEL CAPTURE_DIR OUT_DIR REPEATS");
    std::string folder = arguments[2], manifest = contents(folder + "/manifest.txt");
    kernel = arguments[1], out = arguments[3], repeats = std::max(atoi(arguments[4]), 1);
    std::istringstream(manifest.substr(manifest.find("launch") + 6)) >> grid[0] >> grid[1] >> grid[2] >> block[0] >> block[1] >> block[2];
    for (int index = 0; index < 3; index++) buffers[index] = contents(folder + "/alloc-" + std::to_string(index) + ".bin");
    count = contents(folder + "/args.bin").substr(24, 4);
  }

  void write_result() const { check(bool(std::ofstream(out + "/alloc-2.bin", std::ios::binary) << buffers[2]), "cannot write the result"); }
};

static void print_median(std::vector<float> times) {
  std::sort(times.begin(), times.end());
  std::cout << times[times.size() / 2] << "\n";
}
