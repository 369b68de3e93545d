"""CuPy's sort, which is the radix sort of NVIDIA's CUB."""

import cupy

from offlab.run.peers.problem import Form, Forms, Problem


def sort(problem: Problem) -> Forms:
    keys = cupy.asarray(problem.host_arrays()["keys"])
    work = cupy.empty_like(keys)
    form = Form(
        run=work.sort,
        wait=cupy.cuda.get_current_stream().synchronize,
        results=lambda: {"sorted": cupy.asnumpy(work)},
        reset=lambda: cupy.copyto(work, keys),
    )
    return {"in place": lambda: form}
