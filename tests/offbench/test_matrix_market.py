"""spmv's reader against SciPy's, and what it says of a bad file."""

import gzip
import io
from dataclasses import dataclass

import numpy as np
import pytest
from driver import GPU, USAGE, usable
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io as scipy_io
from scipy import sparse

BANNER = "%%MatrixMarket matrix coordinate real general\n"


@dataclass
class Matrix:
    field: str
    symmetry: str
    shape: tuple
    entries: list  # of lists of words

    def lines(self):
        banner = ["%%MatrixMarket", "matrix", "coordinate", self.field, self.symmetry]
        return [banner, [*map(str, self.shape), str(len(self.entries))], *self.entries]

    def by_scipy(self):
        text = "".join(" ".join(line) + "\n" for line in self.lines())
        return sparse.csr_array(scipy_io.mmread(io.BytesIO(text.encode())), dtype=float)


@st.composite
def matrices(draw):
    field = draw(st.sampled_from(["real", "integer", "pattern"]))
    symmetry = draw(st.sampled_from(["general", "symmetric", "skew-symmetric"]))
    rows = draw(st.integers(2, 9))
    columns = draw(st.integers(1, 9)) if symmetry == "general" else rows
    places = st.tuples(st.integers(1, rows), st.integers(1, columns))
    if symmetry != "general":
        places = places.map(lambda at: sorted(at, reverse=True))
    if symmetry == "skew-symmetric":
        places = places.filter(lambda at: at[0] != at[1])
    values = {
        "real": st.floats(-1e6, 1e6).map(lambda value: [repr(value)]),
        "integer": st.integers(-999, 999).map(lambda value: [str(value)]),
        "pattern": st.just([]),
    }[field]
    entries = draw(st.lists(st.tuples(places, values), max_size=30))
    words = [[*map(str, place), *value] for place, value in entries]
    return Matrix(field, symmetry, (rows, columns), words)


def as_typed(lines, random):
    end = random.choice(["\n", "\r\n", "\r"])
    case = random.choice([str, str.upper, str.lower])
    text = random.choice(["", "\ufeff"])
    for line in lines:
        blank = random.choice([" ", "\t", "   "])
        text += random.choice(["", blank]) + case(blank.join(line)) + random.choice(["", blank])
        text += random.choice([end, end, 2 * end, f"{end}% Müller's 3 by 3{end}"])
    return (text.rstrip() if random.random() < 0.5 else text).encode()


def product(offbench, content, folder, **options):
    """The matrix that it read, and its x and y."""
    (folder / "a.mtx").write_bytes(content)
    offbench.passes("spmv", matrix=folder / "a.mtx", save=folder, **options)
    saved = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    parts = saved["values"], saved["columns"], saved["row_starts"]
    return sparse.csr_array(parts, (len(saved["y"]), len(saved["x"]))), saved["x"], saved["y"]


@settings(max_examples=60)
@given(matrices(), st.randoms(use_true_random=False))
def test_a_file_as_people_type_it_gives_scipys_matrix(host, tmp_path_factory, matrix, random):
    content = as_typed(matrix.lines(), random)
    found, x, y = product(host, content, tmp_path_factory.mktemp("typed"))
    wanted = matrix.by_scipy()
    assert found.has_canonical_format
    np.testing.assert_allclose(found.toarray(), wanted.toarray(), rtol=0, atol=1e-8, strict=True)
    np.testing.assert_allclose(y, wanted @ x, rtol=0, atol=1e-7)


def test_every_number_is_rounded_as_python_rounds_it(sanitized, tmp_path):
    random = np.random.default_rng(1)
    values = random.normal(size=3000) * 10.0 ** random.integers(-30, 30, 3000)
    words = [format(v, f) for v in values for f in (".17g", ".18e", ".6E", "+.25f", ".3g")]
    words += ["9007199254740993", "9007199254740993.0", "1e23", "5e-324", ".5", "5.", "1D+02"]
    lines = "".join(f"{row} 1 {word}\n" for row, word in enumerate(words, 1))
    content = f"{BANNER}{len(words)} 1 {len(words)}\n{lines}".encode()
    found, _, _ = product(sanitized, content, tmp_path)
    assert found.data.tolist() == [float(word.replace("D", "e")) for word in words]


@pytest.mark.parametrize("build", ["sanitized", "emulated", GPU])
def test_long_rows_among_empty_ones_give_scipys_product(build, tmp_path):
    """Rows that span several tiles, and tiles that hold nothing but empty rows."""
    random = np.random.default_rng(2)
    longest = 3000 if build == "emulated" else 90000  # a CPU tiles only very uneven rows
    lengths = [0, longest, 1, *[0] * (longest // 2), 5, longest // 3, *[3] * 200, 0]
    columns = np.concatenate([random.permutation(longest)[:length] for length in lengths if length])
    parts = random.normal(size=len(columns)), columns, np.cumsum([0, *lengths])
    wanted, file = sparse.csr_array(parts, (len(lengths), longest)), io.BytesIO()
    scipy_io.mmwrite(file, wanted)
    _, x, y = product(usable(build), file.getvalue(), tmp_path)
    np.testing.assert_allclose(y, wanted @ x, rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    ("lengths", "fallback"),
    [([40000, 40000], "naive"), ([20000, 1], "naive"), ([40000, 1], None)],
)
def test_a_cpu_uses_tiles_only_where_balance_repays_them(host, lengths, fallback, tmp_path):
    rows = sparse.coo_array(np.arange(40000) < np.array(lengths)[:, None], dtype=float)
    scipy_io.mmwrite(tmp_path / "two-rows.mtx", rows)
    [record] = host.run("spmv", matrix=tmp_path / "two-rows.mtx", threads=2)
    if record["status"] == "skipped":
        pytest.skip(record["reason"])
    assert (record["status"], record.get("fallback")) == ("pass", fallback)


@pytest.mark.parametrize("build", ["sanitized", "emulated", GPU])
def test_column_panels_give_scipys_product(build, tmp_path):
    """The columns of a row are in no order and repeat, so it may come back to a panel."""
    random = np.random.default_rng(3)
    starts = np.cumsum([0, 0, 2500, 1, 0, 0, 5, *[3] * 300, 0])
    arrays = {
        "row_starts": starts,
        "columns": random.integers(400, size=starts[-1], dtype="i4"),
        "values": random.normal(size=starts[-1]),
        "x": random.normal(size=400),
    }
    for name, values in arrays.items():
        np.save(tmp_path / name, values)
    [record] = usable(build).passes("spmv", load=tmp_path, save=tmp_path, variant="panels")
    matrix = sparse.csr_array((arrays["values"], arrays["columns"], starts), (len(starts) - 1, 400))
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npy"), matrix @ arrays["x"], rtol=0, atol=1e-10
    )
    assert record["facts"]["reformat_seconds"] > 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", ": the file is empty"),
        ("2 2 1\n1 1 1\n", "line 1: expected the banner"),
        (BANNER.replace("coordinate", "array"), "line 1: expected coordinate"),
        (BANNER.replace("real", "complex"), "line 1: expected real, integer or pattern"),
        (BANNER.replace("general", "symmetric") + "2 3 0\n", "line 2: a symmetric matrix is"),
        (BANNER.replace("general", "skew-symmetric") + "2 2 1\n1 1 3\n", "line 3: a skew-symm"),
        (BANNER + "%\r\n\r\n2 2 1\r\n0 1 1\r\n", "line 5: expected a row from 1 to 2"),
        (BANNER + "2 2 1\n1 3 1\n", "line 3: expected a column from 1 to 2, but found '3'"),
        (BANNER + "2 2 1\n1 1.5 1\n", "line 3: expected a column"),
        (BANNER + "2 2 1\n1 1\n", "line 3: expected a finite value, but the line ends"),
        (BANNER + "2 2 1\n1 1 nan\n", "line 3: expected a finite value, but found 'nan'"),
        (BANNER + "2 2 1\n1 1 0,5\n", "line 3: expected a finite value, but found '0,5'; numbers"),
        (BANNER + "2 2 2\n1 2 1e308\n1 2 1e308\n", "row 1, column 2 have no finite sum"),
        (BANNER + "2 2 1\n1 1 1 0\n", "line 3: expected the line's end"),
        (BANNER + "2 2 2\n1 1 1.00\n", "line 4: the file ends after 1 of its 2 entries"),
        (BANNER + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there is more than the 1 entries"),
        (BANNER + "2 2 999999999999\n1 1 1\n", "line 2: 999999999999 entries cannot be in the 7"),
        (BANNER + "2000000000 2 1\n1 1 1\n", "line 2: a matrix of 2000000000 by 2 with 1 entries"),
        (gzip.compress(BANNER.encode(), mtime=0), "the file is compressed"),
        (BANNER.encode("utf-16"), "the file is in UTF-16"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(sanitized, cgroup, tmp_path, content, complaint):
    path = tmp_path / "bad.mtx"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    said = sanitized("run", "spmv", "--matrix", path, env=cgroup(10**9), status=USAGE).stderr
    assert str(path) in said
    assert complaint in said


def test_a_record_knows_a_file_by_its_name_and_its_bytes(host, tmp_path):
    def record(name, value):
        (tmp_path / name).write_text(f"{BANNER}3 2 1\n1 1 {value}\n")
        [found] = host.passes("spmv", matrix=tmp_path / name, size=[5, 6])
        return found

    first, renamed, changed = record("a, b.mtx", 1), record("c.mtx", 1), record("c.mtx", 2)
    assert (first["params"]["matrix"], first["params"]["size"]) == ("a, b.mtx", 3)
    assert first["flops"] == 2
    assert first["loaded"] == renamed["loaded"] != changed["loaded"]


@pytest.mark.parametrize(
    ("row_starts", "columns", "complaint"),
    [([0, 1, 3], [0, 1], "must begin with 0"), ([0, 3, 2], [0, 1], "row_starts[2] is less"),
     ([0, 1, 2], [0, 2], "columns[1] is 2")],
)  # fmt: skip
def test_loaded_arrays_that_lead_out_of_bounds_are_refused(
    host, tmp_path, row_starts, columns, complaint
):
    arrays = {"row_starts": row_starts, "columns": columns, "values": [1, 2], "x": [1, 2]}
    for name, values in arrays.items():
        np.save(tmp_path / name, values)
    assert complaint in host.rejects("spmv", load=tmp_path)


def test_the_generated_matrices_have_their_patterns(host, tmp_path):
    def generated(matrix, size):
        host.passes("spmv", matrix=matrix, size=size, save=tmp_path)
        parts = [np.load(tmp_path / f"{name}.npy") for name in ("values", "columns", "row_starts")]
        return sparse.csr_array(tuple(parts), (size**3, size**3))

    line = np.eye(5, k=-1) + np.eye(5) + np.eye(5, k=1)
    assert ((generated("stencil", 5).toarray() != 0) == np.kron(line, np.kron(line, line))).all()
    graph = generated("power-law", 30)
    lengths = np.diff(graph.indptr)
    assert graph.has_canonical_format
    assert 25 < lengths.mean() < 28
    assert lengths.max() > 1000 * np.median(lengths)
