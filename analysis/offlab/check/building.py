"""The compiler, the tools beside it, and the flags that instrument a program."""

import json
import platform
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from offlab import installation
from offlab.errors import MachineError, UsageError
from offlab.files import write_text
from offlab.program import run_tool

CXX_ENDINGS = (".cpp", ".cc", ".cxx", ".c++", ".C")
MACHINE = platform.machine()


@cache
def clang() -> Path:
    found = installation.existing("bin/clang") or installation.provide("bin/clang", "offload")
    if not found:
        raise MachineError("checking needs a clang that can offload, which `make offload` gets")
    return found


@cache
def tool(name: str) -> str:
    return run_tool([clang(), f"-print-prog-name={name}"]).stdout.strip()


def _library(*names: str) -> Path | None:
    answers = (run_tool([clang(), f"-print-file-name={name}"]).stdout.strip() for name in names)
    return next((Path(each).resolve() for each in answers if Path(each).is_absolute()), None)


def archer() -> Path | None:
    """conda-forge renames it, so that the runtime does not load it unasked."""
    resources = Path(run_tool([clang(), "-print-resource-dir"]).stdout.strip())
    return next(iter(sorted(resources.parents[1].glob("**/libarcher.so*"))), None)


def libraries() -> list[Path]:
    """Ours stands in front of ThreadSanitizer's."""
    if not (tsan := _library(f"libclang_rt.tsan-{MACHINE}.so", "libclang_rt.tsan.so")):
        raise MachineError(
            "checking needs clang's ThreadSanitizer. On Debian it is in libclang-rt-19-dev"
        )
    return [installation.require("host/libofflab-check.so", "host"), tsan]


def flags() -> list[str]:
    """For compiling and for linking alike."""
    return ["-fopenmp", f"-fopenmp-targets={MACHINE}-pc-linux-gnu", *instrumentation()]


def _instrumenting_flags() -> Iterator[str]:
    yield from ("-fsanitize=thread", "-fno-sanitize-thread-func-entry-exit")
    for option in (
        "-sanitizer-early-opt-ep",  # before vectorising, since wide accesses get no call
        "-disable-licm-promotion",  # which moves accesses out of loops, and loses their places
        "-tsan-instrument-read-before-write",
        "-tsan-instrument-memintrinsics",
    ):
        yield from ("-Xclang", "-mllvm", "-Xclang", option)
    # ThreadSanitizer leaves out most accesses to arrays on the stack, so the host has other hooks.
    yield from ("-Xarch_host", "-fsanitize-coverage=func,trace-loads,trace-stores")
    yield from ("-Xarch_host", "-fno-sanitize-thread-memory-access")
    ours, tsan = libraries()
    yield "-fno-sanitize-link-runtime"
    for word in (
        "--push-state",
        "--no-as-needed",
        ours,
        tsan,
        "--pop-state",
        "-rpath",
        tsan.parent,
    ):
        yield from ("-Xlinker", str(word))
    yield from ("-Xoffload-linker", "--unresolved-symbols=ignore-all")


def instrumentation() -> list[str]:
    """Most are in a file, since CMake drops a word that it has seen before."""
    text = "".join(f"{json.dumps(word, ensure_ascii=False)}\n" for word in _instrumenting_flags())
    file = installation.cache_folder() / "check" / f"{installation.digest([text.encode()])}.cfg"
    file.parent.mkdir(parents=True, exist_ok=True)
    write_text(file, text)
    return ["-O1", "-g", f"--config={file}"]


def require_files(sources: Sequence[Path]) -> None:
    for source in sources:
        if not source.is_file():
            raise UsageError(f"{source}: no such file")


def build(sources: Sequence[Path], own_flags: Sequence[str], program: Path) -> None:
    """The compiler's messages go to stderr. C stays C beside C++."""
    require_files(sources)
    has_cxx = any(source.suffix in CXX_ENDINGS for source in sources)
    compiler = clang().with_name("clang++") if has_cxx else clang()
    files = [
        word
        for source in sources
        for word in ("-x", "c" if source.suffix == ".c" else "none", as_file(source))
    ]
    command = [compiler, *flags(), *files, "-x", "none", *own_flags, "-lm", "-o", program]
    quiet = "-Wno-unused-command-line-argument"
    done = subprocess.run(
        [*map(str, command), quiet], stdin=subprocess.DEVNULL, stdout=2, check=False
    )
    if done.returncode:
        raise UsageError("the program does not build")


def as_file(path: Path) -> str:
    return f"./{path}" if str(path).startswith(("-", "@")) else str(path)
