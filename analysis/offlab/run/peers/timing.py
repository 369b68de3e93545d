"""Finding the fastest of a peer's forms, and timing it as offbench was timed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median

from offlab.errors import MachineError, warn
from offlab.run.peers.libraries import cause
from offlab.run.peers.problem import Arrays, Form, Forms

SEARCH_SECONDS = 4.0  # after which optional forms are not tried
TRIAL_SHARE = 1 / 30  # of our runs' duration: the length of one brief trial
FINALISTS, FINAL_ROUNDS = 5, 3
FINALIST_MARGIN = 1.25  # of the best first trial; throttling and noise explain less
FEWEST_SAMPLES = 3


@dataclass(frozen=True)
class Outcome:
    """In seconds for our amount of work."""

    form: str
    samples: list[float]
    forms: dict[str, float]  # of all that worked
    peer: str | None = None  # where the form has its own

    @staticmethod
    def of_fastest(samples: dict[str, list[float]]) -> "Outcome":
        forms = {name: median(times) for name, times in samples.items()}
        best = fastest_first(forms)[0]
        return Outcome(best, samples[best], forms)


def fastest_first(forms: dict[str, float]) -> list[str]:
    if not forms:
        raise MachineError("no form of the peer ran")
    return sorted(forms, key=forms.__getitem__)


def run_once(form: Form) -> float:
    run, wait = form.run, form.wait
    form.reset()
    wait()
    start = time.perf_counter()
    run()
    wait()
    return time.perf_counter() - start


def results_of(form: Form) -> Arrays:
    run_once(form)
    return form.results()


def sample(form: Form, total_seconds: float, fewest: int = 1) -> list[float]:
    """Runs whose times add up to `total_seconds`."""
    samples: list[float] = []
    while len(samples) < fewest or total_seconds > 0:
        samples.append(run_once(form))
        total_seconds -= samples[-1]
    return samples


class FormSearch:
    """`amount` is our work in one run, and `total_seconds` the length of all our timed runs."""

    def __init__(self, amount: float, total_seconds: float) -> None:
        self.amount, self.total_seconds = amount, total_seconds
        self.made: dict[str, Form] = {}
        self.seconds: dict[str, float] = {}

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a library may raise anything, and the next form may work
            warn(f"the peer's form {name!r} failed: {cause(error)}")
            self.seconds.pop(name, None)

    def times(self, name: str, total_seconds: float, fewest: int = 1) -> list[float]:
        form = self.made[name]
        scale = self.amount / form.amount if form.amount else 1
        return [seconds * scale for seconds in sample(form, total_seconds, fewest)]

    def trial(self, name: str) -> float:
        return median(self.times(name, TRIAL_SHARE * self.total_seconds))

    def try_form(self, name: str, make: Callable[[], Form], late: bool) -> None:
        form = self.made[name] = make()
        if late and form.optional:
            warn(f"the peer's form {name!r} is not tried: the search is out of time")
            return
        run_once(form)  # compiles, or loads its kernel
        form.check()
        self.seconds[name] = self.trial(name)

    def ranking(self) -> list[str]:
        """Fastest first. The best are timed in turns, since a GPU throttles the later trials."""
        ranked = fastest_first(self.seconds)[:FINALISTS]
        reach = FINALIST_MARGIN * self.seconds[ranked[0]]
        trials: dict[str, list[float]] = {n: [] for n in ranked if self.seconds[n] <= reach}
        rounds = FINAL_ROUNDS if len(trials) > 1 else 0
        for name in list(trials) * rounds:
            if name in self.seconds:
                with self.attempt(name):
                    trials[name].append(self.trial(name))
                    self.seconds[name] = median(trials[name])
        return sorted(fastest_first(self.seconds), key=lambda name: name not in trials)

    def outcome(self, forms: Forms) -> Outcome:
        deadline = time.monotonic() + SEARCH_SECONDS
        for name, make in forms.items():
            with self.attempt(name):
                self.try_form(name, make, time.monotonic() > deadline)
        for name in self.ranking():
            with self.attempt(name):
                # Our timed runs follow the host's check, during which the GPU was idle.
                time.sleep(self.total_seconds / 2)
                samples = self.times(name, self.total_seconds, FEWEST_SAMPLES)
                self.seconds[name] = median(samples)
                return Outcome(name, samples, self.seconds, self.made[name].peer)
        raise MachineError("no form of the peer ran")
