"""OpenCV's own OpenCL kernels on the driver, beside its CPU code. Run it as `.ci/run` does."""

import contextlib
import os
import tempfile
import unittest
from collections.abc import Iterator

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(1)


def small_integers(*shape: int) -> np.ndarray:
    """Their products are exact in any order of summing."""
    return RANDOM.integers(-4, 5, shape).astype(np.float32)


class OpenCV(unittest.TestCase):
    @contextlib.contextmanager
    def launching(self, kernel: str) -> Iterator[None]:
        """OpenCV falls back to its CPU code in silence, so the driver's log must show the kernel."""
        with tempfile.TemporaryFile("w+") as log:
            standard_error = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                yield
            finally:
                os.dup2(standard_error, 2)
                os.close(standard_error)
            log.seek(0)
            self.assertRegex(log.read(), f"anywarp: launch: kernel `[^`]*{kernel}")

    def test_gemm(self) -> None:
        for rows, depth, columns in [(32, 32, 32), (64, 96, 128), (37, 20, 51)]:
            for flags in [0, cv2.GEMM_1_T, cv2.GEMM_2_T, cv2.GEMM_1_T | cv2.GEMM_2_T]:
                a = small_integers(*(depth, rows) if flags & cv2.GEMM_1_T else (rows, depth))
                b = small_integers(*(columns, depth) if flags & cv2.GEMM_2_T else (depth, columns))
                c = small_integers(rows, columns)
                with self.launching("(?i:gemm)"):
                    found = cv2.gemm(cv2.UMat(a), cv2.UMat(b), 2, cv2.UMat(c), 1, flags=flags).get()
                np.testing.assert_array_equal(found, cv2.gemm(a, b, 2, c, 1, flags=flags))

    def test_colour_conversions(self) -> None:
        picture = RANDOM.integers(0, 256, (61, 97, 3), np.uint8)
        for code in [cv2.COLOR_BGR2HSV, cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2YCrCb, cv2.COLOR_BGR2XYZ, cv2.COLOR_BGR2RGBA]:
            with self.launching("RGB"):
                found = cv2.cvtColor(cv2.UMat(picture), code).get()
            np.testing.assert_array_equal(found, cv2.cvtColor(picture, code))

    def test_a_network_with_a_matrix_product(self) -> None:
        x = small_integers(32, 64)
        graph = helper.make_graph(
            [helper.make_node("MatMul", ["x", "weights"], ["y"])],
            "product",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, x.shape)],
            [helper.make_tensor_value_info("y", TensorProto.FLOAT, [32, 96])],
            [numpy_helper.from_array(small_integers(64, 96), "weights")],
        )
        model = np.frombuffer(helper.make_model(graph).SerializeToString(), np.uint8)

        def forward(target: int) -> np.ndarray:
            network = cv2.dnn.readNetFromONNX(model)
            network.setPreferableTarget(target)
            network.setInput(x)
            return network.forward()

        with self.launching("(?i:gemm)"):
            found = forward(cv2.dnn.DNN_TARGET_OPENCL)
        np.testing.assert_array_equal(found, forward(cv2.dnn.DNN_TARGET_CPU))


if __name__ == "__main__":
    unittest.main()
