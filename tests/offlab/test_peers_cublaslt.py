"""The calls of cuBLASLt, against a mock that is compiled with the real header."""

import ctypes
import gc
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from offlab.errors import MachineError
from offlab.run.peers.cublaslt import CublasLt, Product
from offlab.run.peers.problem import Problem, Uniform
from offlab.run.peers.timing import FormSearch

N = 24
SHAPES = [(dtype, layout) for dtype in ("float64", "float32") for layout in ("NN", "TN", "NT")]


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"])
    headers = [Path(home, "include") for home in homes if Path(home, "include/cublasLt.h").exists()]
    if not headers:
        pytest.skip("no CUDA toolkit with cublasLt.h")
    built = tmp_path_factory.mktemp("mock") / "libmock.so"
    source = Path(__file__).with_name("mock_cublaslt.c")
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{headers[0]}", source, "-o", built], check=True)
    return CublasLt(str(built))


def launches(mock, dtype, layout):
    random = np.random.default_rng(1)
    a, b = (Uniform((N, N), dtype).draw(random) for _ in "ab")
    a, b = (np.asarray(m, order="CF"[x == "T"]) for m, x in ((a, layout[1]), (b, layout[0])))
    c, room = np.full((N, N), 7, "int32" if dtype == "int8" else dtype), np.zeros(256, "uint8")
    addresses = (array.ctypes.data for array in (a, b, c, room))
    return mock.algorithms(Product(N, dtype, layout, *addresses, 256, stream=2**40)), a, b, c, room


@pytest.mark.parametrize(("dtype", "layout"), [*SHAPES, ("int8", "TN")])
def test_each_layout_gives_the_row_major_product(mock, dtype, layout):
    (refuses, *_, right), a, b, c, room = launches(mock, dtype, layout)
    gc.collect()  # a launch must keep its own arguments alive
    right()
    tolerance = {"float64": 1e-14, "float32": 1e-6, "int8": 0}[dtype]
    assert np.abs(c - a.astype(float) @ b.astype(float)).max() <= tolerance
    assert (room[-1], ctypes.c_void_p.in_dll(mock.library, "last_stream").value) == (1, 2**40)
    with pytest.raises(MachineError, match="cublasLtMatmul gave status 15"):
        refuses()


def test_a_layout_without_algorithms_is_an_error(mock):
    with pytest.raises(MachineError, match="cublasLtMatmulAlgoGetHeuristic gave status 15"):
        launches(mock, "int8", "NN")


@pytest.mark.parametrize(
    ("dtype", "right", "own_name"),
    [
        ("float64", {f"layout {x}, algorithm 4" for x in ("NN", "TN", "NT")}, "cuBLAS"),
        ("float32", {f"layout {x}, algorithm 4" for x in ("NN", "TN", "NT")}, "cuBLAS"),
        ("int8", {"layout TN, algorithm 3", "layout TN, algorithm 4"}, "torch._int_mm"),
    ],
)
def test_an_algorithm_that_refuses_idles_or_rounds_to_tf32_is_left_out(
    mock, monkeypatch, dtype, right, own_name
):
    pytest.importorskip("torch", reason="PyTorch is an optional peer")
    from offlab.run.peers import torch_matmul

    monkeypatch.setattr(torch_matmul, "cublaslt", lambda device: mock)
    forms = torch_matmul.matmul(Problem(N, inputs=dict.fromkeys("AB", Uniform((N, N), dtype))))
    tried = FormSearch(1, 0.001).outcome(forms).forms
    assert {name for name in tried if forms[name]().peer == "cuBLASLt"} == right
    assert {forms[name]().peer for name in tried} == {"cuBLASLt", own_name}
