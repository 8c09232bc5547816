"""Launching and checking kernels."""

import array
import subprocess
import sys
import threading
import time
from pathlib import Path

import anywarp
import numpy as np
import pytest

TESTS = Path(__file__).resolve().parent.parent


def saxpy(module: str = "hip/kernels.hsaco", name: str = "saxpy") -> anywarp.Kernel:
    return anywarp.Module(TESTS / "corpus" / module).kernel(name)


@pytest.mark.parametrize(
    ("module", "name", "offset"),
    [
        ("hip/kernels.hsaco", "saxpy", 0),
        ("../cuda/kernels.ptx", "saxpy", 0),
        ("opencl/kernels.spv", "saxpy", 0),
        ("sm86/saxpy/shader.json", "main", 0x700),
    ],
)
def test_a_kernel_writes_a_numpy_array(module: str, name: str, offset: int) -> None:
    x, result = np.arange(2048, dtype=np.float32), np.zeros(2048, np.float32)
    saxpy(module, name).launch(2, 256, x, x, result, np.uint32(2048), offset=offset)
    np.testing.assert_array_equal(result, 3.5 * x)


class OnlyDlpack:
    def __init__(self, values: np.ndarray) -> None:
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def test_arrays_cross_by_dlpack_and_by_the_buffer_protocol() -> None:
    on_device, result = anywarp.default_device().array([1, 2, 3, 4], np.float32), array.array("f", [0] * 4)
    saxpy().launch(1, 256, OnlyDlpack(np.full(4, 2, np.float32)), on_device, result, np.uint32(4))
    assert result.tolist() == [6, 7, 8, 9]
    assert np.from_dlpack(on_device).tolist() == np.asarray(on_device).tolist() == [1, 2, 3, 4]


def test_an_argument_that_could_be_misread_is_refused() -> None:
    x, count = np.ones(8, np.float32), np.uint32(4)
    with pytest.raises(TypeError, match="give it a type"):
        saxpy().launch(1, 256, x, x, x, 4)
    with pytest.raises(anywarp.Error, match="argument 3 has 4 bytes, and is given 8"):
        saxpy().launch(1, 256, x, x, x, np.int64(4))
    with pytest.raises(ValueError, match="without gaps"):
        saxpy().launch(1, 256, x[::2], x, x, count)
    with pytest.raises(ValueError, match="overlap"):
        saxpy().launch(1, 256, x[:6], x[2:], x, count)
    with pytest.raises(ValueError, match="read-only"):
        saxpy().launch(1, 256, x, x, bytes(16), count)
    with pytest.raises(ValueError, match="another device"):
        saxpy().launch(1, 256, x, x, anywarp.Device("cpu").zeros(4), count)


def launch_planted(name: str) -> None:
    anywarp.Module(TESTS / "check/bugs.hsaco").kernel(name).launch(2, 128, np.zeros(1024, np.int32))


@anywarp.check()
def test_a_sound_kernel_passes_a_check() -> None:
    assert anywarp.default_device().name == "check"
    launch_planted("shared_sound")


def test_a_check_raises_its_findings() -> None:
    with pytest.raises(anywarp.FindingsError, match="kernel `global_race`: race in global memory") as raised, anywarp.check():
        launch_planted("global_race")
    assert {finding.kind for finding in raised.value.findings} == {"race"}
    with pytest.raises(anywarp.FindingsError, match="out-of-bounds"), anywarp.check():
        saxpy().launch(1, 256, *[np.ones(4, np.float32)] * 3, np.uint32(8))


def test_other_threads_run_during_a_launch() -> None:
    device = anywarp.Device("cpu")
    kernel, bodies = anywarp.Module(TESTS / "corpus/hip/kernels.hsaco").kernel("nbody", device), device.zeros((1 << 20, 4))
    kinds: list[str] = []

    def launch() -> None:
        try:
            kernel.launch(8192, 128, bodies, bodies, bodies, np.uint32(1 << 20), timeout=0.5)
        except anywarp.Error as error:
            kinds.append(error.kind)

    thread, turns = threading.Thread(target=launch), 0
    thread.start()
    while thread.is_alive():
        turns += 1
        time.sleep(0.001)
    assert kinds == ["timeout"]
    assert turns > 10


def test_the_installed_command_runs_a_hip_program() -> None:
    command = [Path(sys.executable).with_name("anywarp"), "exec", "--", TESTS.parent / "examples/sum"]
    assert subprocess.check_output(command, text=True) == "The numbers from 1 to 256 add up to 32896.\n"
