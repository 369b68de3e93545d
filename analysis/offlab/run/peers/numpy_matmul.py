"""NumPy's matrix product, which is that of its BLAS library, on all cores."""

import numpy as np

from offlab.run.peers.problem import Form, Forms, Problem


def matmul(problem: Problem) -> Forms:
    data = problem.host_arrays()
    a, b = data["A"], data["B"]
    c = np.empty_like(a)
    form = Form(lambda: np.matmul(a, b, out=c), results=lambda: {"C": c})
    return {"matmul": lambda: form}
