// Application kernels that nobody tuned for anywarp. hipcc and nvcc both build this; `tools/bench wider` runs both.
//
//     wider [--results FOLDER] [--reference FOLDER] [--shrink BITS] [--memory managed] [KERNEL...]
//
// It prints the milliseconds of each kernel. One run's results are another's reference.
#include "graphics.h"
#include "hashing.h"
#include "inference.h"
#include "simulation.h"
#include "sparse.h"

int main(int count, char **arguments) {
  std::map<std::string, std::string> options = {{"--results", ""}, {"--reference", ""}, {"--shrink", "0"}, {"--memory", "device"}};
  std::vector<std::string> names;
  for (int index = 1; index < count; index++) {
    std::string word = arguments[index];
    if (options.count(word) && index + 1 < count) {
      options[word] = arguments[++index];
    } else if (cases.count(word)) {
      names.push_back(word);
    } else {
      fprintf(stderr, "`%s` is neither a kernel nor an option with a value\n", word.c_str());
      return 2;
    }
  }
  if (names.empty())
    for (auto &entry : cases) names.push_back(entry.first);

  bool are_right = true;
  for (auto &name : names) {
    Run run;
    run.name = name;
    run.results = options["--results"];
    run.reference = options["--reference"];
    run.shrink = atoi(options["--shrink"].c_str());
    run.is_managed = options["--memory"] == "managed";
    cases[name](run);
    printf("%s %.5f\n", name.c_str(), run.milliseconds);
    fflush(stdout);
    are_right &= run.is_right;
  }
  return !are_right;
}
