"""Fetching the pinned tools, from mocks of the programs that download."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from driver import ROOT, execute, script

GET = ROOT / "tools/toolchains/get.sh"


@pytest.fixture
def machine(tmp_path):
    """Its conda makes an empty prefix, its curl brings rubbish, and both note each call."""
    note = f'echo "${{0##*/}} $*" >>{tmp_path}/calls'
    value_of = 'while [ "$1" != {} ]; do shift; done'.format
    script(tmp_path / "bin/micromamba", f'{note}\n{value_of("--prefix")}\nmkdir -p "$2/bin"')
    script(tmp_path / "bin/curl", f'{note}\n{value_of("--output")}\necho rubbish >"$2"')
    script(tmp_path / "bin/apt-get", "exit 1")
    script(tmp_path / "bin/uname", "echo x86_64")
    (tmp_path / "calls").touch()
    path = f"{tmp_path}/bin:/usr/bin:/bin"
    return {"PATH": path, "TOOLCHAINS": tmp_path / "store", "INSTALL_PACKAGES": "yes"}


def callers(folder):
    return [line.split()[0] for line in (folder / "calls").read_text().splitlines()]


def test_a_tool_is_fetched_once_and_kept(machine, tmp_path):
    assert execute(GET, "--present", "cuda-12", env=machine).returncode == 1
    first, second = (execute(GET, "cuda-12", env=machine) for _ in range(2))
    assert first.stdout == second.stdout == f"{tmp_path}/store/cuda-12\n"
    assert callers(tmp_path) == ["micromamba"]
    assert "--override-channels --channel conda-forge" in (tmp_path / "calls").read_text()


def test_a_wrong_source_is_refused_and_the_next_attempt_goes_on_from_there(machine, tmp_path):
    for _ in range(2):
        done = execute(GET, "llvm-19", env=machine)
        assert (done.returncode, done.stdout) == (1, "")
        assert "does not have the SHA-256 checksum" in done.stderr
    assert callers(tmp_path) == ["micromamba", "curl", "curl"]
    assert not list(tmp_path.rglob("source*.xz"))
    assert execute(GET, "--present", "llvm-19", env=machine).returncode == 1


def test_a_failed_installation_is_not_taken_for_a_tool(machine, tmp_path):
    script(tmp_path / "bin/micromamba", 'mkdir -p "$4/bin"; exit 1')
    assert "Run make again" in execute(GET, "cuda-12", env=machine).stderr
    assert execute(GET, "--present", "cuda-12", env=machine).returncode == 1


@pytest.mark.parametrize(
    ("tool", "settings", "cause"),
    [
        ("cuda-12", {"INSTALL_PACKAGES": "no"}, "INSTALL_PACKAGES is no"),
        ("cuda-12", {"TOOLCHAINS": "my tools"}, "without spaces"),
        ("cuda-12", {"TOOLCHAINS": "calls/below"}, "cannot write"),
        ("llvm-7", {}, "the pinned tools are"),
    ],
)
def test_what_cannot_be_fetched_is_refused_at_once(machine, tool, settings, cause, tmp_path):
    done = execute(GET, tool, env=machine | settings, cwd=tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr
    assert callers(tmp_path) == []


def test_a_python_that_is_too_old_gives_way_to_the_pinned_one(machine, tmp_path):
    script(tmp_path / "bin/python3", 'case "$*" in *version_info*) exit 1 ;; esac')
    pinned = tmp_path / "store/python"
    script(tmp_path / "installer", f'echo "pip $*" >>{tmp_path}/calls')
    script(pinned / "bin/python3", f'install -D {tmp_path}/installer "$3/bin/python"')
    (pinned / "complete").touch()
    done = execute(ROOT / "tools/venv.sh", tmp_path / "venv", env=machine | {"PYTHON": ""})
    assert done.returncode == 0, done.stderr
    assert callers(tmp_path) == ["pip", "pip"]
    assert (tmp_path / "calls").read_text().count("requirements.lock") == 2


def test_a_users_folder_with_a_tools_name_is_kept(machine, tmp_path):
    script(tmp_path / "store/python/mine", "")
    assert execute(GET, "python", env=machine).returncode == 1
    assert [path.name for path in (tmp_path / "store/python").iterdir()] == ["mine"]


def test_conda_has_the_users_settings_and_leaves_their_home_alone(machine, tmp_path):
    script(tmp_path / "home/.condarc", "")
    script(tmp_path / "bin/micromamba", 'mkdir -p "$4" ~/.conda; cp ~/.condarc "$4"')
    assert execute(GET, "python", env=machine | {"HOME": tmp_path / "home"}).returncode == 0
    assert (tmp_path / "store/python/.condarc").is_file()
    assert [path.name for path in (tmp_path / "home").iterdir()] == [".condarc"]


def test_micromamba_is_not_fetched_for_another_cpu(machine, tmp_path):
    (tmp_path / "bin/micromamba").unlink()
    script(tmp_path / "bin/uname", "echo aarch64")
    done = execute(GET, "python", env=machine | {"PYTHON": "false"})
    assert (done.returncode, callers(tmp_path)) == (1, [])
    assert "aarch64" in done.stderr


def test_a_download_starts_afresh_where_the_server_cannot_resume_it(tmp_path):
    whole = bytes(range(256)) * 100
    (tmp_path / "whole").write_bytes(whole)
    (tmp_path / "got").write_bytes(whole[:1000])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever).start()
        url = f"http://127.0.0.1:{web.server_port}/whole"
        download = f"download {url} {tmp_path}/got {hashlib.sha256(whole).hexdigest()}"
        done = execute("bash", "-c", f"source {GET.parent}/download.sh; {download}",
                       env={"no_proxy": "127.0.0.1"})  # fmt: skip
        web.shutdown()
    assert (done.returncode, (tmp_path / "got").read_bytes()) == (0, whole)
