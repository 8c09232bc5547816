# A GitHub workflow that tests GPU kernels with no GPU. Copy it to .github/workflows, and put your own commands last.
# It expects anywarp as a submodule in third_party/anywarp.
name: kernels
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      ANYWARP_DEVICE: cpu
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - id: version
        run: echo "commit=$(git -C third_party/anywarp rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/anywarp
          key: anywarp-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.commit }}
      - if: steps.cache.outputs.cache-hit != 'true'
        working-directory: third_party/anywarp
        run: mkdir ~/anywarp && tar -C ~/anywarp --strip-components=1 -xzf "$(tools/package)"
      - run: echo ~/anywarp/bin >>"$GITHUB_PATH"

      # A whole HIP or OpenCL program. A finding fails the step.
      - run: anywarp exec --check -- ~/anywarp/examples/sum
      # A recorded launch, beside the results of a real GPU:
      #   anywarp diff kernels.hsaco KERNEL capture --saved capture/after --type f32 --tolerance 4
      # Tests that call d4r's dump runner:
      #   D4R_DUMP_RUNNER=$(command -v anywarp-replay) D4R_RUN_GPU_TESTS=1 python3 -m unittest discover -s tests -p '*_test.py'
