"""Usage: conda-create.py PREFIX PACKAGE...

Makes an environment of conda-forge's packages with rattler, the conda project's library.
install-device-tools runs this where there is no micromamba.
"""

import asyncio
import sys

import rattler


async def create(prefix: str, packages: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
