"""What one step of each built-in workload must compute and move, as formulas in its size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sympy  # type: ignore[import-untyped, unused-ignore]

Expr = Any  # sympy has no type annotations

n = sympy.Symbol("N", positive=True, integer=True)
TYPE_BYTES = {
    "f64": (8, 8),
    "f32": (4, 4),
    "i8": (1, 4),
}  # of matmul's inputs, and its result


@dataclass(frozen=True)
class Cost:
    name: str
    flops: Expr
    accesses: Expr  # elements read from or written to main memory
    bytes: Expr
    team_accesses: Expr = 0
    team_bytes: Expr = 0

    @property
    def intensity(self) -> Expr:
        return sympy.factor(sympy.sympify(self.flops) / self.bytes)

    @property
    def limit(self) -> Expr:
        """The intensity for large N, where rounding up no longer matters."""
        return sympy.limit(self.intensity.replace(sympy.ceiling, lambda x: x), n, sympy.oo)

    def with_element_bytes(self, size: int) -> "Cost":
        return replace(self, bytes=size * self.accesses, team_bytes=size * self.team_accesses)


@dataclass(frozen=True)
class Model:
    costs: list[Cost]
    declared: str  # the cost that offbench states for the reference
    precision: str
    notes: str


def value(formula: Expr, size: int) -> float:
    return float(sympy.sympify(formula).subs(n, size))


def text(formula: Expr) -> str:
    written = str(formula).replace("**2", "²").replace("**3", "³").replace("*", "·")
    return (
        written.replace("ceiling(N/2)", "⌈N/2⌉")
        .replace("·N", "N")
        .replace("·(", "(")
        .replace("oo", "∞")
    )


def words(name: str, flops: Expr, accesses: Expr, word_bytes: int) -> Cost:
    return Cost(name, flops, accesses, word_bytes * accesses)


def total(name: str, parts: list[Cost]) -> Cost:
    return words(name, sum(part.flops for part in parts), sum(part.accesses for part in parts), 8)


CRUNCH_FUNCTIONS = {
    cost.name: cost
    for cost in (
        words("function_a", 2 * n, 2 * n, 8),
        words("function_b", n, 3 * n, 8),
        words("function_c", 2 * n**2, n**2 + 2 * n, 8),
        words("function_d", n + sympy.ceiling(n / 2), 3 * n, 8),
    )
}


def crunch(_: dict[str, Any]) -> Model:
    a, b, c, d = CRUNCH_FUNCTIONS.values()
    plain_c = words("function_c, every access", c.flops, 4 * n**2 + n, 8)
    costs = [a, b, c, d, total("all", [a, b, c, d])]
    costs += [plain_c, total("all, every access", [a, b, plain_c, d])]
    notes = (
        "The first five rows move each word once. The last two count every access of function_c's "
        "plain loop: y is zeroed, then y, A and x are read and y is written for each element."
    )
    return Model(costs, "all", "f64", notes)


def saxpy(_: dict[str, Any]) -> Model:
    notes = "An element takes a product and a sum; x and y are read and y is written."
    return Model([words("saxpy", 2 * n, 3 * n, 4)], "saxpy", "f32", notes)


def particles(_: dict[str, Any]) -> Model:
    notes = (
        "Each of three axes takes a product and two sums, as dt is 1. A particle's six numbers are "
        "read and written."
    )
    return Model([words("particles", 9 * n, 12 * n, 4)], "particles", "f32", notes)


def tiles(options: dict[str, Any]) -> Model:
    threads = 32 * options["rows"] * n
    in_team = 2 * options["accesses"] * threads
    notes = (
        f"There is no floating-point work. Each of a tile's 32 × {options['rows']} threads writes "
        f"one word to main memory, after {2 * options['accesses']:,} accesses to team memory."
    )
    cost = Cost("tiles", 0, threads, 4 * threads, in_team, 4 * in_team)
    return Model([cost], "tiles", "i32", notes)


def sort(_: dict[str, Any]) -> Model:
    costs = [words("least", 0, 2 * n, 4), words("odd-even, no cache", 0, n**2 + 2 * n, 4)]
    notes = (
        "There is no floating-point work. At the least each key is read and written once; "
        "odd-even transposition also reads every key in each of N phases."
    )
    return Model(costs, "least", "i32", notes)


def fractal(options: dict[str, Any]) -> Model:
    notes = (
        f"An iteration takes 7 flops, and a pixel at most {options['iterations']:,} iterations; "
        "its count is written once. Most pixels stop sooner, so these flops, and any time made "
        "from them, are the worst case. A run's record has the true count."
    )
    cost = words("worst case", 7 * options["iterations"] * n**2, n**2, 4)
    return Model([cost], "worst case", "f64", notes)


def heat(_: dict[str, Any]) -> Model:
    notes = "An interior cell takes four sums and two products. The grid is read and written once."
    return Model([words("heat", 6 * (n - 2) ** 2, 2 * n**2, 8)], "heat", "f64", notes)


def nbody(_: dict[str, Any]) -> Model:
    notes = (
        "A pair takes 12 flops, with the root and the division as one each. A body's five numbers "
        "are read, and all but its mass written."
    )
    return Model([words("nbody", 12 * n**2, 9 * n, 8)], "nbody", "f64", notes)


def matmul(options: dict[str, Any]) -> Model:
    source, result = TYPE_BYTES[options["type"]]
    tile = options["tile"]

    def with_reads(name: str, reads: Expr, team_reads: Expr = 0) -> Cost:
        moved = source * reads + result * n**2
        return Cost(name, 2 * n**3, reads + n**2, moved, team_reads, source * team_reads)

    costs = [
        with_reads("least", 2 * n**2),
        with_reads("naive, no cache", 2 * n**3),
        with_reads(f"blocked, {tile} × {tile}", 2 * n**3 / tile, 2 * n**3),
    ]
    notes = (
        "C is written once. At the least A and B are read once; naive reads both for every "
        "product; blocked reads them once for each tile, and from team memory for every product."
    )
    return Model(costs, "least", options["type"], notes)


# Each workload's model, and the options that it depends on, with their defaults.
MODELS: dict[str, tuple[Callable[[dict[str, Any]], Model], dict[str, Any]]] = {
    "crunch": (crunch, {}),
    "saxpy": (saxpy, {}),
    "particles": (particles, {}),
    "tiles": (tiles, {"rows": 32, "accesses": 512}),
    "matmul": (matmul, {"type": "f64", "tile": 32}),
    "sort": (sort, {}),
    "fractal": (fractal, {"iterations": 500}),
    "heat": (heat, {}),
    "nbody": (nbody, {}),
}
