"""Quantities that no test machine reaches, through src/base/units.c itself."""

import ctypes

import pytest
from driver import ROOT, c_compiler, execute
from hypothesis import given
from hypothesis import strategies as st

SHOW = """
#include "base/units.c"
const char *show(double value, const char *unit) {
    static Quantity shown;
    shown = unit ? with_prefix(value, unit) : as_duration(value);
    return shown.text;
}
"""


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    path = tmp_path_factory.mktemp("units") / "units.so"
    flags = ("-shared", "-fPIC", f"-I{ROOT}/src", "-x", "c", "-", "-o", path)
    done = execute(c_compiler(), *flags, input=SHOW)
    assert done.returncode == 0, done.stderr
    function = ctypes.CDLL(str(path)).show
    function.argtypes, function.restype = [ctypes.c_double, ctypes.c_char_p], ctypes.c_char_p
    return lambda value, unit=None: function(value, unit and unit.encode()).decode()


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (4.8e12, "B/s", "4.80 TB/s"),
        (900e-9, "s", "900 ns"),
        (1e9, "B", "1.00 GB"),
        (999.7e6, "B", "1.00 GB"),
        (0, "s", "0 s"),
        (90, None, "90.0 s"),
        (3 * 3600, None, "3 hours"),
    ],
)
def test_examples(show, value, unit, text):
    assert show(value, unit) == text


@given(st.floats(-9, 20))
def test_any_quantity_has_three_true_digits(show, exponent):
    number, unit = show(10**exponent, "B").split()
    scale = 1000 ** (["nB", "uB", "mB", "B", "kB", "MB", "GB", "TB", "PB", "EB"].index(unit) - 3)
    assert len(number.replace(".", "")) == 3
    assert float(number) * scale == pytest.approx(10**exponent, rel=0.0051)
