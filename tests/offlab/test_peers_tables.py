"""How comparisons with peers are shown: by kind of peer, and each peer for what it is."""

from pathlib import Path

import pytest

import report_records as made
from offlab.figures.peers import peers_figure
from offlab.report import peers, results


@pytest.fixture
def load(tmp_path):
    return lambda records: results.load([made.write(tmp_path / "all.jsonl", records)])


def test_vendor_libraries_stand_apart_and_only_large_sizes_make_the_headline(load):
    found = load(
        [
            made.peer("plate", 4.0, name="Triton", kind="compiled", advantage="temporal blocking"),
            made.peer("order", 1.1, kind="library"),
            made.peer("small order 2^16", 0.95, size=2**16, kind="library", standard=None),
            made.peer("small order 2^20", 0.85, size=2**20, kind="library", standard=None),
            made.peer("tasks 10000", 0.5, kind="own"),
        ]
    )
    assert [[row[0], row[2], row[-1]] for row in peers.headline_table(found.peers).rows] == [
        ["order", "Rival", "1.10×"],
        ["plate", "its limit", "78% of memory"],
    ]
    assert len(peers.full_table(found.peers).rows) == 5
    summary = peers.against_peers(found).summary
    assert made.numbers(summary) == [1.1, 4]
    labels = [text.get_text() for text in peers_figure(found.peers).axes[0].texts]
    assert [text for text in labels if text.startswith(("against", "order", "small", "pla"))] == [
        "against vendor libraries", "order", "against compiled Python", "plate: temporal blocking",
    ]  # fmt: skip


def test_released_records_name_their_peers_for_what_they_were(load):
    stored = [("matmul f64", "cuBLAS"), ("matmul i8", "cuBLAS"), ("heat", "torch.compile")]
    found = load([made.peer(row, name=name) for row, name in stored])
    named = [row[2] for row in peers.headline_table(found.peers).rows]
    assert named == ["cuBLAS", "torch._int_mm", "its limit"]
    assert peers.full_table(found.peers).rows[2][-1] == "temporal blocking"
    assert peers.full_table(found.peers).rows[1][3] == "torch._int_mm (compiled)"


def test_the_records_stored_with_the_release_still_show():
    found = results.load([Path(__file__).parent / "data" / "format-1" / "records.jsonl"])
    shown = [row[0] for row in peers.headline_table(found.peers).rows]
    assert shown
    assert set(shown) <= {point.record.peer.row for point in found.peers}
