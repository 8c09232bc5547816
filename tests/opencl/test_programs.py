"""Real programs on the driver, through the standard loader and compiler. Run it as `.ci/run` does."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath, scan

CONTEXT = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.GPU))
QUEUE = cl.CommandQueue(CONTEXT)
RANDOM = np.random.default_rng(1)
ANYWARP = os.environ["ANYWARP"]

CHILD = """
import numpy as np, pyopencl as cl, sys
context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 16)
program = cl._cl._Program(context, sys.argv[1])
program._build(b"")
cl.Kernel(program, "k")(queue, (4,), None, out)
found = np.zeros(4, np.int32)
cl.enqueue_copy(queue, found, out)
print(found)
"""

RELEASED = """
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 16)
kernel = cl.Program(context, "kernel void k(global int *o) { o[0] = 1; }").build().k
kernel.set_args(out)
out.release()
cl.enqueue_nd_range_kernel(queue, kernel, (1,), None).wait()
"""


def child(source: str, *before: str, **environment: str) -> subprocess.CompletedProcess[str]:
    """Runs the kernel `k` on four words, in a process of its own."""
    command = [*before, sys.executable, "-c", CHILD, source]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def first_word(source: str, options: list[str]) -> int:
    out = array.zeros(QUEUE, 1, np.int32)
    cl.Program(CONTEXT, source).build(options).k(QUEUE, (1,), None, out.data)
    return int(out.get()[0])


class Arrays(unittest.TestCase):
    def test_arithmetic(self) -> None:
        for dtype in (np.int32, np.float32, np.float64):
            x, y = (RANDOM.uniform(1, 1000, 10_007).astype(dtype) for _ in range(2))
            a, b = array.to_device(QUEUE, x), array.to_device(QUEUE, y)
            np.testing.assert_array_equal((a * b - a).get(), x * y - x)
            np.testing.assert_array_equal((a > b).get(), x > y)
            if dtype != np.int32:
                np.testing.assert_array_equal(clmath.sqrt(a / b).get(), np.sqrt(x / y))

    def test_reduction(self) -> None:
        x = RANDOM.integers(-1000, 1000, 300_001)
        a = array.to_device(QUEUE, x)
        self.assertEqual([array.sum(a).get(), array.max(a).get(), array.dot(a, a).get()], [x.sum(), x.max(), x @ x])

    def test_scan(self) -> None:
        x = RANDOM.integers(0, 10, 300_001, np.int32)
        inclusive = scan.InclusiveScanKernel(CONTEXT, np.int32, "a + b", "0")
        np.testing.assert_array_equal(inclusive(array.to_device(QUEUE, x)).get(), x.cumsum())


class Compiler(unittest.TestCase):
    def test_an_error_reaches_the_log(self) -> None:
        with self.assertRaisesRegex(cl.Error, r"2:1: error: use of undeclared identifier 'absent'"):
            cl.Program(CONTEXT, "kernel void k() {\nabsent = 1; }").build()

    def test_options_meet_no_shell(self) -> None:
        source = "#define TEXT(x) #x\n#define SIZE(x) sizeof(TEXT(x))\nkernel void k(global int *o) { *o = SIZE(A); }"
        self.assertEqual(first_word(source, ["-D", '"A=$(echo 1)"']), len("$(echo 1)") + 1)

    def test_a_changed_header_is_read_again(self) -> None:
        with tempfile.TemporaryDirectory(" with spaces") as folder:
            for number in (1, 2):
                Path(folder, "number.h").write_text(str(number))
                self.assertEqual(
                    first_word('kernel void k(global int *o) { *o =\n#include "number.h"\n; }', [f'-I"{folder}"']), number
                )

    def test_the_cache_serves_a_machine_without_one_and_survives_damage(self) -> None:
        source = "kernel void k(global int *o) { o[get_global_id(0)] = intel_sub_group_shuffle_xor((int)get_global_id(0), 1); }"
        with tempfile.TemporaryDirectory() as cache:
            self.assertIn("BUILD_PROGRAM_FAILURE", child(source, ANYWARP_CACHE_DIR=cache, PATH="").stderr)
            for path in (os.environ["PATH"], ""):
                self.assertEqual(child(source, ANYWARP_CACHE_DIR=cache, PATH=path).stdout, "[1 0 3 2]\n")
            (entry,) = Path(cache, "opencl").glob("*/*")
            entry.write_bytes(entry.read_bytes()[:-8])
            self.assertEqual(child(source, ANYWARP_CACHE_DIR=cache).stdout, "[1 0 3 2]\n")


class Launches(unittest.TestCase):
    def test_printf(self) -> None:
        call = 'printf("%s %+d %v2hhx %.1v2hlf|\\n", "text", -7, (uchar2)(171, 7), (float2)(0.5f, 7))'
        done = child(f"kernel void k(global int *o) {{ o[get_global_id(0)] = get_global_id(0) == 2 ? {call} : 5; }}")
        self.assertEqual(done.stdout, "text -7 ab,7 0.5,7.0|\n[5 5 0 5]\n")

    def test_a_stray_access_fails_the_next_read(self) -> None:
        done = child("kernel void k(global int *o) { o[get_global_id(0) + 1] = 1; }", ANYWARP_DEVICE="cpu")
        self.assertRegex(done.stderr, r"(?s)kernel `k`: out-of-bounds.*OpStore.*pyopencl.*Error")

    def test_a_check_finds_unwritten_and_released_buffers(self) -> None:
        done = child("kernel void k(global int *o) { o[get_global_id(0)] += 1; }", ANYWARP, "exec", "--check", "--")
        self.assertEqual((done.returncode, done.stdout), (4, "[1 1 1 1]\n"))
        self.assertRegex(done.stderr, r"(?s)read of uninitialised global memory.*OpLoad.*1 finding")
        done = subprocess.run([ANYWARP, "exec", "--check", "--", sys.executable, "-c", RELEASED], capture_output=True, text=True)
        self.assertRegex(done.stderr, r"(?s)use after free of global memory.*OpStore")

    def test_a_fault_shows_its_source_and_the_calls_that_led_there(self) -> None:
        source = (
            "void put(global int *o, int i) {\n  o[i + 1] = i;\n}\nkernel void k(global int *o) {\n  put(o, get_global_id(0));\n}"
        )
        report = child(source, ANYWARP, "exec", "--check", "--").stderr
        self.assertRegex(report, r"at <source>:2:\d+ in `put`\n +2 \| o\[i \+ 1\] = i;\n +from <source>:5 in `k`")
        self.assertIn("with the option `-g`", child(source).stderr)

    def test_a_capture_replays(self) -> None:
        source = "constant int t[] = {9, 8, 7, 6}; kernel void k(global int *o) { o[get_global_id(0)] = t[get_global_id(0)]; }"
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(child(source, ANYWARP, "exec", "--capture", folder, "--").stdout, "[9 8 7 6]\n")
            capture, out = Path(folder, "0000-k"), Path(folder, "out")
            subprocess.run([ANYWARP, "replay", capture / "module.spv", "k", capture, out, "0"], check=True, capture_output=True)
            self.assertEqual(np.fromfile(out / "alloc-0.bin", np.int32).tolist(), [9, 8, 7, 6])

    def test_clinfo_meets_no_error(self) -> None:
        done = subprocess.run(["clinfo"], capture_output=True, text=True, check=True)
        self.assertIn("cl_intel_media_block_io", done.stdout)
        self.assertNotRegex(done.stdout + done.stderr, r"<\w+:\d+:|anywarp: ")


if __name__ == "__main__":
    unittest.main()
