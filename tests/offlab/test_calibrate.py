"""offlab calibrate: the search against known laws, and the command with the real program."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offlab.run.studies.calibration import OutOfRangeError, search
from study_helpers import offlab, stand_in

# Makes a run "take" a nanosecond for each element and step, so that no test depends on a clock.
STEADY_CLOCK = r"""awk '{
    if (match($0, /"size":[0-9]+,"steps":[0-9]+/)) {
        split(substr($0, RSTART, RLENGTH), field, /[:,]/)
        sub(/"seconds":[^,]*/, "\"seconds\":" field[2] * field[4] * 1e-9)
    }
    print
}'"""


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from([1, 2, 3]), st.floats(0.5, 600), st.floats(1, 5), st.floats(0, 1e-3))
def test_the_search_meets_the_target_without_far_overshooting(power, target, cliff, overhead):
    times = []

    def time_of(size):
        work = size**power
        out_of_cache = 1 + (cliff - 1) * work / (work + 1e7)
        times.append(overhead + work * 1e-9 * out_of_cache)
        return times[-1]

    found = search(time_of, lambda size: size**power, range(1, 2**50), target, 0.05)
    assert found.seconds == pytest.approx(target, rel=0.05)
    assert sum(times) < 4 * target


def test_coarse_steps_give_the_nearest():
    assert search(lambda steps: 25.0 * steps, float, range(1, 99), 60, 0.05) == (2, 50)


def test_a_first_value_that_is_too_slow_is_the_answer():
    assert search(lambda _: 100.0, float, range(8, 99), 60, 0.05) == (8, 100)


def test_a_target_beyond_memory_is_seen_without_filling_it():
    def time_of(size):
        assert size < 10**9
        return size * 1e-9

    with pytest.raises(OutOfRangeError) as caught:
        search(time_of, float, range(1, 10**10), 60, 0.05)
    assert math.isclose(caught.value.largest.seconds, 10, rel_tol=0.01)


@pytest.mark.parametrize(
    ("fixed", "size", "steps"),
    [([], 1e5, 1), (["--steps", 4], 25e3, 4), (["--size", "1k"], 1e3, 100)],
)
def test_the_command_finds_a_size_or_steps(tmp_path, capsys, fixed, size, steps):
    arguments = ["saxpy", "--seconds", 1e-4, "--set", "alpha=3", "--json", *fixed]
    assert (
        offlab("calibrate", *arguments, "--program", stand_in(tmp_path, through=STEADY_CLOCK)) == 0
    )
    answer = json.loads(capsys.readouterr().out)
    assert (answer["size"], answer["steps"]) == pytest.approx((size, steps), rel=0.05)
    assert answer["within_tolerance"]
    assert "--variant reference" in answer["command"]
    assert "--alpha 3" in answer["command"]


def test_steps_take_over_when_memory_runs_out(tmp_path, capsys):
    small = 'set -- "${@/#max/1000}"; [[ $* != run* || $* == *--size* ]] || set -- "$@" --size 500'
    command = ["calibrate", "saxpy", "--seconds", 1e-4, "--program"]
    command.append(stand_in(tmp_path, small, STEADY_CLOCK))
    assert offlab(*command, "--json") == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 200
    assert offlab(*command, "--steps", 1) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["saxpi"], "'saxpy'"),
        (["saxpy", "--seconds", "nan"], "--seconds"),
        (["saxpy", "--tolerance", "5"], "--tolerance"),
        (["saxpy", "--set", "alfa=1"], "'alpha'"),
        (["saxpy", "--size", "1,2"], "one value"),
    ],
)
def test_bad_arguments_name_the_cause(capsys, arguments, message):
    assert offlab("calibrate", *arguments) == 2
    assert message in capsys.readouterr().err
