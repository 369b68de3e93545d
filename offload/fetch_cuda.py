"""Installs conda-forge packages, without their dependencies, where there is no conda.

Usage: fetch_cuda.py PREFIX NAME=VERSION...
"""

import asyncio
import sys

import rattler


async def fetch(prefix: str, specs: list[str]) -> None:
    names = {spec.partition("=")[0] for spec in specs}
    solved = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    wanted = [record for record in solved if record.name.normalized in names]
    await rattler.install(wanted, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], sys.argv[2:]))
