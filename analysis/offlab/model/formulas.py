"""A workload's costs as formulas in its size N, fitted to the numbers that offbench gives."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy  # type: ignore[import-untyped, unused-ignore]

from offlab.records.listing import Cost, Workload

Expr = Any  # sympy has no type annotations

N = sympy.Symbol("N", positive=True)
AMOUNTS = ("accesses", "flops", "bytes", "shared_bytes")
SAMPLES, MOST_DEGREE = 7, 4  # two samples more than a polynomial needs, to put it to the test
STRIDE = 32  # so that halves and tiles come out whole


def polynomial(values: Mapping[int, float]) -> Expr | None:
    """The one that goes through all of the values, by size; None if there is none."""
    exact = [(n, sympy.Rational(value).limit_denominator(10**4)) for n, value in values.items()]
    found = sympy.interpolate(exact, N)
    return found if len(values) == SAMPLES and sympy.degree(found, N) <= MOST_DEGREE else None


def fit(workload: Workload, costs_at: Callable[[int], list[Cost]]) -> dict[str, dict[str, Expr]]:
    """For each cost, its AMOUNTS that are polynomials, with `intensity` and its `limit`."""
    size = workload.parameter("size")
    first = -int(-(size.min or 1) // STRIDE) * STRIDE
    sizes = [n for n in range(first, first + SAMPLES * STRIDE, STRIDE) if n <= (size.max or n)]
    samples = {n: costs_at(n) for n in sizes}
    formulas = {}
    for name in (cost.name for cost in workload.costs):
        at = {n: cost for n, costs in samples.items() for cost in costs if cost.name == name}
        fits = {key: at and polynomial({n: getattr(at[n], key) for n in at}) for key in AMOUNTS}
        found = {key: each for key, each in fits.items() if isinstance(each, sympy.Expr)}
        if "flops" in found and found.get("bytes"):
            found["intensity"] = sympy.factor(found["flops"] / found["bytes"])
            found["limit"] = sympy.limit(found["intensity"], N, sympy.oo)
        formulas[name] = found
    return formulas


def formula_text(formula: Expr) -> str:
    text = str(formula)
    for plain, shown in {"**2": "²", "**3": "³", "**4": "⁴", "*": "", "oo": "∞"}.items():
        text = text.replace(plain, shown)
    return text
