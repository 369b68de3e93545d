"""Time each tuned workload beside its fastest peer, and check that the two agree.

On a GPU the peers are cuBLASLt, cuSPARSE, CuPy, PyTorch, torch.compile and Triton; on a CPU,
likwid-bench, NumPy and the sequential reference. A row whose peer is not installed is reported and
passed over. A ratio is our speed over the peer's. The exit status is 1 if a result was wrong or
disagreed, and 3 if a run failed.

examples:
  offlab peers --out results/peers.jsonl
  offlab peers matmul heat --quick
  offlab peers small-sort tasks
  offlab peers matmul-f64 --program host
"""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path

from offlab import program, records
from offlab.commands import _arguments, _terminal
from offlab.errors import MachineError
from offlab.model.roofs import roof_label
from offlab.records.record import Peer
from offlab.run.peers import rows
from offlab.run.peers.comparison import Comparer
from offlab.run.peers.libraries import MissingPeerError
from offlab.run.peers.ours import Ours
from offlab.words import quantity, with_prefix

BUDGET_SECONDS, SMALL_BUDGET_SECONDS = 0.3, 0.003
HEADERS = (
    *("row", "peer", "its time", "ours", "our rate", "ratio", "goal"),
    *("agree", "standard", "ceiling", "odd size"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rows", nargs="*", metavar="ROW", help="(default: all of the device's)")
    _arguments.add_program(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="append the records to this file")
    parser.add_argument("--small", action="store_true", help="tiny sizes, to try the set-up")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="leave out agreement, odd sizes, standard variants and ceilings",
    )


def cells(peer: Peer) -> list[str]:
    assert peer.ours and peer.goal
    ratio, ours = peer.ratio, peer.ours
    standard, ceiling, odd = peer.standard, peer.ceiling, peer.odd
    return [
        peer.row,
        peer.name,
        quantity(peer.seconds, "s"),
        with_prefix(ours.seconds, "s"),
        with_prefix(ours.rate, ours.unit),
        f"{ratio:.3f}" if ratio else "-",
        f"{peer.goal:g} {'met' if ratio and ratio >= peer.goal else 'missed'}",
        {True: "yes", False: "NO", None: "-"}[peer.agrees],
        f"{standard.ratio:.2f} {standard.variant}" if standard and ratio else "-",
        f"{ceiling.share:.0%} of {roof_label(ceiling.name)}" if ceiling else "-",
        f"{odd.kept:.0%}" if odd else "-",
    ]


def tell_progress(peer: Peer, elapsed: float) -> None:
    ours = quantity(peer.ours.seconds if peer.ours else None, "s")
    theirs = f"{peer.name} {quantity(peer.seconds, 's')} ({peer.form}; {len(peer.forms)} tried)"
    print(f"[{elapsed:3.0f} s] {peer.row}: ours {ours}; {theirs}", file=sys.stderr, flush=True)


def compare_all(comparer: Comparer, chosen: list[rows.Row], out: Path | None) -> list[Peer]:
    start = time.monotonic()
    comparer.prepare(chosen)
    peers = []
    for row in chosen:
        try:
            record = comparer.compare(row)
        except MissingPeerError as error:
            print(f"{row.name}: passed over, because {error}", file=sys.stderr)
            continue
        except Exception as error:  # a library may raise anything, and the next row may work
            comparer.report_failure(row, "no comparison", error)
            continue
        if out:
            records.append(out, record)
        assert record.peer
        tell_progress(record.peer, time.monotonic() - start)
        peers.append(record.peer)
    return peers


def main(args: argparse.Namespace) -> int:
    offbench = program.find(args.program)
    if not offbench.info.usable:
        raise MachineError(offbench.info.reason)
    device = offbench.info.device
    chosen = rows.select(rows.CPU_ROWS if device.kind == "host" else rows.GPU_ROWS, args.rows)
    if args.out:  # fail now, not after the first row
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.open("ab").close()
    budget = SMALL_BUDGET_SECONDS if args.small else BUDGET_SECONDS
    comparer = Comparer(Ours(offbench, budget), args.quick)
    chosen = [rows.shrunk(row) if args.small else row for row in chosen]
    with closing(comparer.worker):
        peers = compare_all(comparer, chosen, args.out)
    if peers:
        print(f"{device.name}\n{_terminal.table(map(cells, peers), HEADERS, 'llrrrrlllll')}")
    return 1 if comparer.wrong else 3 if comparer.incomplete else 0
