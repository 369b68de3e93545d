"""Figures that are saved side by side."""

import multiprocessing
import os

import pytest
from matplotlib.textpath import TextToPath

from offlab.figures import saver, style


def bar(height):
    figure = style.new_figure(1, 1)
    figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[], ylim=(0, 9)).bar(0, height)
    figure.set_layout_engine("none")
    return figure


def save_all(stems, workers):
    saver.save_all([(bar(height), stem) for height, stem in enumerate(stems)], workers)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_bytes_do_not_depend_on_the_number_of_cores(tmp_path):
    for workers in (1, 2):
        save_all([tmp_path / str(workers) / name for name in "abcd"], workers)
    assert len(set(contents(tmp_path / "2").values())) == 8
    assert contents(tmp_path / "2") == contents(tmp_path / "1")


def test_an_error_in_a_child_is_raised_once_and_leaves_no_process(tmp_path, capfd):
    (tmp_path / "b.png").mkdir()
    with pytest.raises(IsADirectoryError, match=r"b\.png"):
        save_all([tmp_path / name for name in "abcd"], 2)
    assert not multiprocessing.active_children()
    assert capfd.readouterr().err == ""


def test_figures_are_saved_where_no_process_may_be_started(tmp_path, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    save_all([tmp_path / name for name in "abc"], 2)
    assert len(contents(tmp_path)) == 6


def test_no_child_is_started_once_memory_is_short(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(saver, "MOST_BYTES", 1e12)
    assert saver.affordable_workers() == saver.MOST_WORKERS
    monkeypatch.setattr(saver, "MOST_BYTES", 1e6)
    assert saver.affordable_workers() == 1


def test_text_is_laid_out_as_wide_as_a_pdf_draws_it():
    figure = style.new_figure()
    text = figure.text(0, 0, "H100: tuned, copy every step, size 71,896", fontsize=9)
    outline, _, _ = TextToPath().get_text_width_height_descent(
        text.get_text(), text.get_fontproperties(), ismath=False
    )
    assert text.get_window_extent().width * 72 / figure.dpi == pytest.approx(outline, abs=1)


def test_what_a_killed_worker_leaves_is_saved_all_the_same(tmp_path, monkeypatch):
    parent, save = os.getpid(), style.save
    monkeypatch.setattr(
        style, "save", lambda *job: save(*job) if os.getpid() == parent else os._exit(9)
    )
    save_all([tmp_path / name for name in "abc"], 2)
    assert len(contents(tmp_path)) == 6
