"""Measures what pinned host memory would give and cost here, through NVIDIA's driver."""

import ctypes
import time
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p

from msgspec import Struct

PROBE_BYTES = 128 * 2**20


class Pinning(Struct):
    rates: dict[str, float]  # by direction, in B/s
    seconds_a_byte: float  # to allocate and free it


def _seconds(call: Callable[..., int], *arguments: object) -> float:
    start = time.perf_counter()
    if error := call(*arguments):
        raise OSError(f"the driver answered {error}")
    return time.perf_counter() - start


def measure() -> Pinning | None:
    """None where this machine has no card to spare, as when the program ran on another."""
    context, host, device, size = c_void_p(), c_void_p(), c_void_p(), c_size_t(PROBE_BYTES)
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
        _seconds(cuda.cuInit, 0)
        _seconds(cuda.cuDevicePrimaryCtxRetain, byref(context), 0)
        try:
            _seconds(cuda.cuCtxSetCurrent, context)
            _seconds(cuda.cuMemAlloc_v2, byref(device), size)
            pinning = _seconds(cuda.cuMemAllocHost_v2, byref(host), size)
            up = min(_seconds(cuda.cuMemcpyHtoD_v2, device, host, size) for _ in range(3))
            down = min(_seconds(cuda.cuMemcpyDtoH_v2, host, device, size) for _ in range(3))
            pinning += _seconds(cuda.cuMemFreeHost, host)
        finally:
            cuda.cuDevicePrimaryCtxRelease_v2(0)
    except OSError:
        return None
    return Pinning({"to": PROBE_BYTES / up, "from": PROBE_BYTES / down}, pinning / PROBE_BYTES)
