"""Numbers, lists and ranges, and the points that they make."""

from itertools import product

import pytest
from driver import USAGE, execute, parse_records
from hypothesis import given, settings
from hypothesis import strategies as st

SUFFIXES = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}

numbers = st.one_of(
    st.builds(
        lambda n, suffix: (f"{n}{suffix}", n * SUFFIXES[suffix]),
        st.integers(1, 9999),
        st.sampled_from(list(SUFFIXES)),
    ),
    st.builds(lambda n, e: (f"{n}e{e}", n * 10**e), st.integers(1, 99), st.integers(0, 12)),
    st.builds(lambda e: (f"2^{e}", 2**e), st.integers(0, 52)),
    st.builds(lambda n: (f"{n / 1000}k", n), st.integers(1, 99999)),
)
few = settings(max_examples=40)


def values_of(host, text, name="size"):
    return [record["params"][name] for record in host.run("saxpy", dry_run=True, **{name: text})]


@few
@given(st.lists(numbers, min_size=1, max_size=8))
def test_a_list_keeps_its_values_in_order(host, items):
    assert values_of(host, [text for text, _ in items]) == [value for _, value in items]


@few
@given(st.integers(1, 10**12), st.integers(1, 10**9), st.integers(0, 20), st.floats(0, 0.99))
def test_a_range_includes_both_ends(host, first, step, strides, beyond):
    last = first + strides * step + int(beyond * step)
    assert values_of(host, f"{first}:{last}:{step}") == list(range(first, last + 1, step))


@few
@given(st.integers(1, 1000), st.integers(2, 10), st.integers(1, 12), st.booleans())
def test_a_geometric_range_ends_at_or_before_its_last(host, first, factor, strides, one_short):
    values = [first * factor**k for k in range(strides + 1)]
    text = f"{first}:{values[-1] - one_short}:x{factor}"
    assert values_of(host, text) == (values[:-1] if one_short else values)


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("size", "1e4:3e4:1e4", [10000, 20000, 30000]),
        ("size", "1Ki:16Ki:x4,7,2:4", [1024, 4096, 16384, 7, 2, 3, 4]),
        ("size", "1:4:x1.2", [1, 2, 3, 4]),
        ("size", "1:999999999999:x1000", [1, 10**3, 10**6, 10**9]),
        ("alpha", "0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("alpha", "0.1:0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
        ("alpha", "-1.5,2^-2,-2^2", [-1.5, 0.25, -4]),
    ],
)
def test_examples(host, name, text, values):
    assert values_of(host, text, name) == values


@few
@given(st.text("0123456789,:xeKi^.-", min_size=1, max_size=8))
def test_any_text_is_a_sweep_or_a_clear_error(sanitized, text):
    done = execute(sanitized.path, "run", "saxpy", "--dry-run", "--json", f"--block={text}")
    if done.returncode == 0:
        assert all(record["params"]["block"] >= 1 for record in parse_records(done.stdout))
    else:
        assert done.returncode == USAGE
        assert done.stderr.startswith("offbench: ")


def test_the_run_is_the_product_of_its_lists(host):
    lists = {"size": [5, 9], "steps": [1, 2], "alpha": [1, 3], "block": [16, 32], "threads": [0, 1]}
    modes = {"variant": ["naive", "tuned"], "data": ["resident", "copy"]}
    modes["memory"] = ["pinned", "pageable"]
    points = [
        (*(record["params"][name] for name in lists), *(record[name] for name in modes))
        for record in host.passes("saxpy", **lists, **modes)
    ]
    assert sorted(points) == sorted(product(*lists.values(), *modes.values()))


def test_more_threads_than_the_machine_has_are_declined(host):
    [record] = host.run("saxpy", size=10, threads=60000)
    assert record["status"] == "skipped"
    assert "CPU threads are available" in record["reason"]
