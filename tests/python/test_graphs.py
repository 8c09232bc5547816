"""Graphs and models, beside NumPy and beside ONNX Runtime's recorded results."""

from pathlib import Path

import anywarp
import numpy as np
import pytest

MODELS = Path(__file__).resolve().parent.parent / "models"


def test_operators_agree_with_numpy() -> None:
    random = np.random.default_rng(0)
    values, weights = random.random((5, 24), np.float32), random.random((24, 16), np.float32)
    graph = anywarp.Graph()
    x, gain = graph.input("x", np.float32, [None, 24]), graph.input("gain", np.float32)
    y = 1 - (x @ weights) * gain
    graph.output("shares", y.softmax())
    graph.output("picked", graph.concat([y[1:, ::2], (y > -2).select(y, 0)[-1:, :8]], 0))
    outputs = graph.compile().run(x=values, gain=0.5)

    wanted = 1 - values @ weights * 0.5
    assert y.shape == (None, 16)
    np.testing.assert_allclose(outputs["shares"], np.exp(wanted) / np.exp(wanted).sum(-1, keepdims=True), rtol=1e-5)
    np.testing.assert_allclose(
        outputs["picked"], np.concatenate([wanted[1:, ::2], np.where(wanted > -2, wanted, 0)[-1:, :8]]), rtol=1e-5
    )


def test_a_mistake_names_its_line_and_leaves_the_graph_usable() -> None:
    graph = anywarp.Graph()
    x = graph.input("x", np.int32, [3])
    with pytest.raises(anywarp.Error, match=r"test_graphs.py, line \d+: `\+` of i32\[3\] and i32\[2\]"):
        x + graph.constant([1, 2], np.int32)
    with pytest.raises(anywarp.Error, match="already is an input"):
        graph.input("x", np.int32, [3])
    with pytest.raises(TypeError, match="no value"):
        bool(x > 1)
    graph.output("y", x * x)
    assert graph.compile().run(x=[1, 2, 3])["y"].tolist() == [1, 4, 9]
    with pytest.raises(TypeError, match="floats cannot be given as int32"):
        graph.compile().run(x=[1.5, 2, 3])


def test_a_result_on_the_device_outlives_later_runs() -> None:
    graph = anywarp.Graph()
    graph.output("y", graph.input("x", np.float32, [2]) + 1)
    compiled = graph.compile()
    results = [compiled.run_on_device(x=[0, 10])["y"]]
    for _ in range(5):
        results.append(compiled.run_on_device(x=results[-1])["y"])
    assert [result.numpy().tolist() for result in results] == [[count, 10 + count] for count in range(1, 7)]


def test_a_model_runs() -> None:
    model = anywarp.Model(MODELS / "encoder.onnx")
    assert model.outputs == [anywarp.Port("states", np.dtype(np.float32), (None, None, 32))]
    inputs = {port.name: np.load(MODELS / f"encoder-0-{port.name}.npy") for port in model.inputs}
    np.testing.assert_allclose(model.compile().run(inputs)["states"], np.load(MODELS / "encoder-0-states.npy"), atol=1e-5)


def test_a_model_names_what_is_unsupported() -> None:
    model = anywarp.Model((MODELS / "unsupported.onnx").read_bytes())
    assert model.unsupported == ["Det", "NonZero", "com.example.Mine", "the type f64"]
    with pytest.raises(anywarp.Error) as raised:
        model.compile()
    assert raised.value.kind == "unsupported"
