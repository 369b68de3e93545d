"""--load takes any clean .npy form, and names the file and the cause for the rest."""

import io
import pickle

import numpy as np
import pytest
from driver import USAGE, execute, usable
from hypothesis import given, settings
from hypothesis import strategies as st

MATRIX = np.arange(25.0).reshape(5, 5) - 7


def npy(values, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asanyarray(values), version)
    return stream.getvalue()


def with_element(value):
    values = MATRIX.copy()
    values[1, 2] = value
    return values


def crunch_inputs(folder, matrix):
    np.save(folder / "u.npy", np.arange(5.0))
    np.save(folder / "v.npy", np.ones(5))
    (folder / "A.npy").write_bytes(matrix)
    return folder


FORMS = {
    "Fortran order": npy(np.asfortranarray(MATRIX)),
    "version 2": npy(MATRIX, (2, 0)),
    "version 3": npy(MATRIX, (3, 0)),
    "all at once": npy(np.asfortranarray(MATRIX.astype(">i8")), (2, 0)),
    **{kind: npy(MATRIX.astype(kind)) for kind in (">f8", "<i8", ">i4", "<i2", "i1", "<f4", "<f2")},
}

FAULTS = {
    "empty": (b"", "cut short"),
    "cut in the header": (npy(MATRIX)[:40], "cut short"),
    "cut in the data": (npy(MATRIX)[:-1], "cut short"),
    "not square": (npy(MATRIX[:, :4]), "wrong shape (5, 4); A must be (5, 5)"),
    "flat": (npy(MATRIX.ravel()), "wrong shape (25)"),
    "three axes": (npy(MATRIX[:, :, None]), "wrong shape (5, 5, 1)"),
    "NaN": (npy(with_element(np.nan)), "element 7 is NaN"),
    "infinity": (npy(with_element(-np.inf)), "element 7 is -inf"),
    "objects": (npy(MATRIX.astype(object)), "pickled"),
    "a pickle": (pickle.dumps(MATRIX), "pickle"),
    "complex": (npy(MATRIX.astype(complex)), "element type"),
    "strings": (npy(MATRIX.astype(str)), "element type"),
    "fields": (npy(np.zeros((5, 5), [("shape", "f8")])), "element type"),
    "text": (b"1,2,3,4,5\n" * 5, "not a .npy file"),
}


@pytest.mark.parametrize("form", FORMS)
def test_another_form_gives_the_same_result(sanitized, form, tmp_path):
    sanitized.passes("crunch", load=crunch_inputs(tmp_path, FORMS[form]), save=tmp_path / "out")
    assert (tmp_path / "out/A.npy").read_bytes()[-200:] == MATRIX.tobytes()
    assert (np.load(tmp_path / "out/y.npy") == MATRIX.sum(axis=1) * np.arange(1, 6)).all()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_named_with_the_cause(host, fault, tmp_path):
    content, cause = FAULTS[fault]
    message = host.rejects("crunch", load=crunch_inputs(tmp_path, content))
    assert f"{tmp_path}/A.npy: " in message
    assert cause in message


def test_a_missing_file_is_named(host, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(3))
    assert f"{tmp_path}/y.npy: No such file" in host.rejects("saxpy", load=tmp_path)


@pytest.mark.parametrize("key", [0.5, 2**31, -(2**31) - 1])
def test_a_value_is_never_changed_to_fit_an_integer(host, key, tmp_path):
    np.save(tmp_path / "keys.npy", [1, key, 3])
    assert f"keys.npy: element 1 is {key}," in host.rejects("sort", load=tmp_path)


def test_a_file_sets_the_size(host, tmp_path):
    crunch_inputs(tmp_path, npy(MATRIX))
    host.passes("crunch", load=tmp_path, size=5)
    assert "u.npy sets the size to 5" in host.rejects("crunch", load=tmp_path, size=6)


@pytest.mark.parametrize("shape", [(41, 1), (1, 41)])
def test_a_matrix_of_one_row_or_column_is_a_vector(host, shape, tmp_path):
    values = np.arange(41, dtype="f4")
    np.save(tmp_path / "x.npy", np.asfortranarray(values.reshape(shape)))
    np.save(tmp_path / "y.npy", values.reshape(shape[::-1]))
    host.passes("saxpy", load=tmp_path, save=tmp_path)
    assert np.load(tmp_path / "y.npy").tolist() == (3 * values).tolist()


@pytest.mark.parametrize(
    ("workload", "name", "shape", "wanted"),
    [
        ("nbody", "bodies", (5, 50), "(n, 5), so transpose it"),
        ("nbody", "bodies", (50, 4), "(n, 5)"),
        ("heat", "grid", (5, 50), "(n, n)"),
        ("saxpy", "x", (5, 50), "(n)"),
    ],
)
def test_a_wrong_shape_does_not_set_the_size(host, workload, name, shape, wanted, tmp_path):
    np.save(tmp_path / name, np.ones(shape))
    message = host.rejects(workload, load=tmp_path)
    assert message.endswith(f"wrong shape {shape}; {name} must be {wanted}\n")


def test_loaded_data_is_known_by_its_values(host, tmp_path):
    def identity(content):
        [record] = host.run("crunch", load=crunch_inputs(tmp_path, content), dry_run=True)
        assert record["params"]["seed"] is None
        return record["loaded"]

    [clean] = {identity(content) for content in FORMS.values()}
    others = [npy(MATRIX.T), npy(with_element(np.nextafter(MATRIX[1, 2], 9))), npy(-MATRIX)]
    assert len({clean, None, *map(identity, others)}) == 5
    assert host.run("crunch", dry_run=True)[0]["loaded"] is None


def test_a_file_under_the_least_size_is_refused(host, tmp_path):
    np.save(tmp_path / "grid.npy", MATRIX)
    assert "sizes from 8" in host.rejects("heat", load=tmp_path)


def test_a_folder_may_have_any_name(host, tmp_path):
    folder = tmp_path / "new folder" / "résumé $x %s 'a'"
    host.passes("saxpy", size=9, save=folder)
    host.passes("saxpy", load=folder)
    assert {path.name for path in folder.glob("*.npy")} == {"x.npy", "y.npy"}


@settings(max_examples=40)
@given(st.dictionaries(st.integers(0, 79), st.sampled_from(b"\0\xff09(),'<TO "), min_size=1))
def test_a_damaged_header_never_crashes_the_reader(tmp_path_factory, damage):
    content = bytes(damage.get(place, byte) for place, byte in enumerate(npy(MATRIX)))
    folder = crunch_inputs(tmp_path_factory.mktemp("damaged"), content)
    done = execute(usable("sanitized").path, "run", "crunch", "--load", folder, "--repeats", 1)
    assert done.returncode == 0 or (done.returncode == USAGE and "A.npy: " in done.stderr)
