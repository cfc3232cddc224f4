"""Install conda-forge packages into a folder: conda_install.py FOLDER SPEC...

Needs only py-rattler, from PyPI, so it works where there is no conda or micromamba.
"""

import asyncio
import os
import sys

import rattler


async def install(folder: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=folder, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # rattler's threads can abort an interpreter that is shutting down, so skip the shutdown.
    os._exit(0)
