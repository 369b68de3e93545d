"""Imports in offlab run one way, as docs/architecture.md describes."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import offlab

PACKAGE = Path(offlab.__file__).parent
LAYERS = [
    *("errors", "words", "streams", "files", "installation", "launcher", "wheel"),
    *("records", "program", "model", "run"),
    *(
        "fleet",
        "cpu_profilers",
        "figures",
        "report",
        "profile",
        "check",
        "commands",
        "cli",
        "__main__",
    ),
]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_layer_imports_only_those_below_it():
    layers = {
        path: path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for path in PACKAGE.rglob("*.py")
    }
    del layers[PACKAGE / "__init__.py"]
    assert set(layers.values()) == set(LAYERS)
    upwards = [
        (path.name, name)
        for path, layer in layers.items()
        for name in imported_by(path)
        if name.startswith("offlab.") and LAYERS.index(name.split(".")[1]) > LAYERS.index(layer)
    ]
    assert upwards == []


@pytest.mark.parametrize(
    ("command", "needed"),
    [("run", {"msgspec", "tqdm"}), ("peers", {"msgspec", "numpy", "tabulate"})],
)
def test_the_commands_for_a_bare_node_need_few_packages(command, needed):
    others = {
        "jinja2",
        "markdown_it",
        "matplotlib",
        "numpy",
        "PIL",
        "sympy",
        "tabulate",
        "textalloc",
        "tqdm",
    } - needed
    code = f"import sys; sys.modules.update(dict.fromkeys({others})); import offlab.__main__"
    done = subprocess.run(
        [sys.executable, "-c", code, command, "--help"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
