"""Writes each fuzz target's first inputs, and its dictionary of words. Usage: seeds.py FOLDER"""

import io
import itertools
import sys
from pathlib import Path

import numpy as np


def npy_files():
    types = ["<f8", ">f4", "<f2", "<i8", ">i2", "<u8", "|u1", "|b1", "<c16", ">c8"]
    shapes = [(5,), (1, 4), (3, 3), (2, 3), (2, 1, 3, 2)]
    for number, (dtype, shape) in enumerate(itertools.product(types, shapes)):
        values = np.arange(np.prod(shape)).reshape(shape).astype(dtype, order="CF"[number % 2])
        file = io.BytesIO()
        np.lib.format.write_array(file, values, version=(1 + number % 3, 0))
        yield file.getvalue()


def matrix_market_files():
    banner = "%%MatrixMarket matrix coordinate"
    long_row = "".join(f"1 {60 - k}\n" for k in range(60))
    yield f"{banner} real general\n% note\n3 4 3\n1 2 0.5\n3 4 -1e3\n1 2 1.25D-3\n".encode()
    yield f"{banner} integer symmetric\r\n3 3 2\r\n2 1 7\r\n3 3 -2\r\n".encode()
    yield f"{banner} real skew-symmetric\n2 2 1\n2 1 0.1234567890123456789\n".encode()
    yield f"{banner} pattern general\n1 60 60\n{long_row}".encode()


def sweeps():
    yield b"--size 1Ki:16Ki:x4,max --variant all --steps=1:9:2 --colour red,green"
    yield b"--real 0.1:0.4:0.1,-2^-3 --count 1:1000:x1.5 --seed 0,2^40 --data copy --json"
    yield b"--any=-5:5 --anyreal 1e-9:1:x10 --block 32,64 --threads 1 --memory pageable --force"
    yield b"--repeats 3 --budget 0.5 --max-seconds 1k --pieces 4 --burn-in 2 --device 0 --mpi"
    yield b"--verify full --save a --out b --study-label c --machine-label d --no-spin --dry-run"


EXTREMES = "0 -0 1e308 -1e308 1e-320 inf nan 2147483647 9007199254740993 9223372036854775807"
TARGETS = {
    "npy": (npy_files, "descr shape fortran_order True False L, 0, 4294967296,"),
    "matrix_market": (matrix_market_files, "hermitian double unsigned-integer complex array e-27"),
    "sweep": (sweeps, ":x ^ ^- max all Ki Ti 0x1p"),
}

if __name__ == "__main__":
    for name, (inputs, words) in TARGETS.items():
        corpus = Path(sys.argv[1], name)
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(inputs()):
            (corpus / f"seed-{number}").write_bytes(seed)
        entries = f"{words} {EXTREMES}".split()
        corpus.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in entries))
