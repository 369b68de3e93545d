"""Settings and fixtures for every test."""

import pytest
from hypothesis import settings

# The same examples in every run, and no deadline, since the machine may be busy.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cgroup(tmp_path_factory):
    """A mock /sys/fs/cgroup, of either version, with a limit on an ancestor of every group."""

    def limit_to(limit, used=0, cached=0):
        root = tmp_path_factory.mktemp("cgroup")
        (root / "memory").mkdir()
        files = {
            "memory.max": limit,
            "memory.current": used,
            "memory.stat": f"anon 1\ninactive_file {cached}",
            "memory/memory.limit_in_bytes": limit,
            "memory/memory.usage_in_bytes": used,
            "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {cached}",
        }
        for name, text in files.items():
            (root / name).write_text(f"{text}\n")
        return {"OFFBENCH_CGROUP_ROOT": root}

    return limit_to
