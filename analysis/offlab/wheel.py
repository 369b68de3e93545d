"""The step that gathers this package for a wheel. Only setuptools imports it."""

import shutil
import subprocess
from pathlib import Path

from setuptools.command.build_py import build_py


class GatherPackage(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "offlab")
        # setuptools would ship what an earlier version left here, and Make would compile it.
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if not self.editable_mode:
            tools = (Path(self.get_package_dir("offlab")) / "source/tools").resolve()
            commit = subprocess.check_output([tools / "commit.sh"], cwd=tools.parent)
            (package / "source/COMMIT").write_bytes(commit)
