"""The commands that the README and docs/ show are run, page by page, after `offlab env`.

Large sizes are cut down. The commands that cannot be run here still have their options checked.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from installs import ROOT, after_env
from test_docs import PAGES, tokens

from offlab import cli, installation

OURS = re.compile(r"(offbench|offlab|clang|clang\+\+|cp|mkdir|\./\w+) ")
NOT_RUN = {
    "is a synopsis": r" \[(OPTIONS|--)",
    "needs a GPU, or its libraries": r"offlab (explain|peers|accept)|--counters",
    "needs a scheduler, or counters": r"offlab (status|likwid)|submit(?!.*--dry-run)",
    "needs the reader's own files": r"my-|before\.jsonl|before after|--import|fftw3|last-year|h200",
    "takes too long": r"offlab (run|calibrate|gprof)(?!.*--dry-run)|offbench ceilings",
    "reads what those would write": r"offlab \w+ results\b",
}
SMALLER = {"Mi": "Ki", "--size 2048": "--size 128", "--size 20000": "--size 200"}


def commands_of(page):
    blocks = (t.content for t in tokens(page) if t.type == "code_block" or t.info == "sh")
    lines = (line for block in blocks for line in block.replace("\\\n", "").splitlines())
    parts = (part.strip() for line in lines for part in line.partition(" #")[0].split("&&"))
    return [part for part in parts if OURS.match(part + " ")]


def as_tested(command):
    if command.endswith("rod.c"):  # which has mistakes
        return f"{command} || [ $? = 1 ]"
    if not any(re.search(pattern, command) for pattern in NOT_RUN.values()):
        return re.sub("|".join(SMALLER), lambda large: SMALLER[large[0]], command)
    program, *arguments = shlex.split(command.replace("$n", "1"))
    if program == "offlab" and " [--" not in command:
        cli.parse(arguments)
    return f"{command} --dry-run" if re.match(r"offbench run \w+ ", command) else ":"


@pytest.mark.parametrize(
    "page", list(filter(commands_of, PAGES)), ids=lambda page: str(page.relative_to(ROOT))
)
def test_a_pages_commands_work(page, tmp_path):
    if not (offload := installation.existing("offload/offbench")):
        pytest.skip("no clang can offload here")
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    shutil.copy(ROOT / "docs/example/stencil.c", tmp_path)
    script = "\n".join(["set -x", *map(as_tested, commands_of(page))])
    after_env(
        Path(sys.executable).with_name("offlab"), script, cwd=tmp_path, OMP_WAIT_POLICY="passive",
        XDG_CACHE_HOME=tmp_path, OFFBENCH_BUILD=offload.parents[1],
    )  # fmt: skip
