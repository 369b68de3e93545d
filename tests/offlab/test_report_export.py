"""`offlab export`."""

import csv
import io

import report_records as made
from offlab.cli import main


def export(tmp_path, capsys, records, *options):
    assert main(["export", str(made.write(tmp_path / "r.jsonl", records)), *options]) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out, newline="")))


def test_every_field_of_every_record_has_a_column(tmp_path, capsys):
    records = [made.run(options={"left": -1.5}), made.task_graph("tasks"), made.peer()]
    plain, graph, peer = export(tmp_path, capsys, records)
    assert float(plain["seconds"]) == records[0]["seconds"]
    assert (plain["params.left"], plain["steady"], plain["peer.ratio"]) == ("-1.5", "true", "")
    assert [float(x) for x in plain["samples"].strip("[]").split(",")] == records[0]["samples"]
    assert graph["functions.long.seconds"] == "0.0009"
    assert peer["peer.standard.variant"] == "naive"


def test_failed_records_keep_their_status_unless_left_out(tmp_path, capsys):
    records = [made.without_a_time(made.run(), "fail"), made.run()]
    failed, _ = export(tmp_path, capsys, records)
    assert (failed["status"], failed["seconds"]) == ("fail", "")
    assert [row["status"] for row in export(tmp_path, capsys, records, "--passed")] == ["pass"]


def test_text_stays_text(tmp_path, capsys):
    (row,) = export(tmp_path, capsys, [made.run("=1+1", 'a,"b"\nµ')])
    assert (row["workload"], row["variant"]) == ("'=1+1", 'a,"b"\nµ')


def test_out_writes_a_file_but_never_over_the_records(tmp_path, capsys):
    path = made.write(tmp_path / "r.jsonl", [made.run()])
    before = path.read_bytes()
    assert main(["export", str(tmp_path), "--out", str(tmp_path / "r.csv")]) == 0
    assert (tmp_path / "r.csv").read_text().startswith("workload,variant,status,")
    assert main(["export", str(tmp_path), "--out", str(path)]) == 2
    assert path.read_bytes() == before
    assert main(["export", str(path), "--out", str(tmp_path / "absent" / "r.csv")]) == 2
    assert "absent/r.csv: No such file" in capsys.readouterr().err
