"""Every card of a fleet in one picture."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from offlab.figures import style
from offlab.figures.axes import MUTED, shorten
from offlab.fleet.verdicts import AGAINST, JudgedCard, State
from offlab.records.selection import group
from offlab.words import counted

MOST_NAMED = 12  # in a panel
MOST_PANELS = 8
LOOKS = {
    State.SOUND: (style.PALETTE[0], "o"),
    State.UNJUDGED: (MUTED, "o"),
    State.SLOW: (style.PALETTE[4], "v"),
    State.WRONG: (style.PALETTE[1], "X"),
    State.MISSING: ("black", "s"),
}


def _share(card: JudgedCard) -> float:
    """A card that has no speed to show stands on the floor."""
    return 0 if card.state in (State.WRONG, State.MISSING) else card.speed or 0


def _panel(axes: Axes, model: str, verdicts: list[JudgedCard]) -> None:
    ordered = sorted(verdicts, key=lambda verdict: verdict.card)
    placed = list(enumerate(ordered, 1))
    for state, members in group(placed, lambda each: each[1].state).items():
        colour, marker = LOOKS[state]
        size = 7 if state != State.SOUND else max(1.5, 7 - 1.6 * math.log10(len(ordered)))
        xs, ys = [x for x, _ in members], [_share(verdict) for _, verdict in members]
        label = f"{len(members):,} {state}"
        axes.plot(xs, ys, marker, color=colour, markersize=size, label=label, clip_on=False)
    named = [each for each in placed if each[1].state.is_fault]
    for x, verdict in named if len(named) <= MOST_NAMED else ():
        axes.annotate(
            shorten(str(verdict.card), 24), (x, _share(verdict)), (0, 7),
            textcoords="offset points", fontsize=7.5,
            rotation=0 if _share(verdict) else 90, va="bottom", ha="center",
        )  # fmt: skip
    axes.axhline(1, color=MUTED, linewidth=0.8)
    against = any(AGAINST in verdict.speeds for verdict in verdicts)
    axes.set_ylabel(
        "speed over " + ("the median card's or the reference's" if against else "the median card's")
    )
    axes.set(ylim=(0, 1.08 * max(1, *map(_share, ordered))), xlabel="cards, in order of node")
    axes.set_xlim(0.5 - 0.03 * len(ordered), 0.5 + 1.03 * len(ordered))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title(f"{shorten(model)}: {counted(len(ordered), 'card')}", fontsize=10)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def fleet_figure(verdicts: list[JudgedCard]) -> Figure:
    """A panel for each model. Cards of which nothing is known join the commonest."""
    models = group(verdicts, lambda verdict: verdict.model)
    unknown = models.pop("", [])
    ranked = sorted(models.items(), key=lambda model: -len(model[1])) or [("no records", [])]
    ranked[0][1].extend(unknown)
    if others := [verdict for _, found in ranked[MOST_PANELS:] for verdict in found]:
        ranked[MOST_PANELS:] = [("other models", others)]
    figure = style.new_figure(9, 0.4 + 3.4 * len(ranked))
    for place, (model, found) in enumerate(ranked, 1):
        _panel(figure.add_subplot(len(ranked), 1, place), model, found)
    return figure
