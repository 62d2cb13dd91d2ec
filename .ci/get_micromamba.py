"""Installs conda-forge's micromamba into the folder named, on a machine with no conda client."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str) -> None:
    packages = await solve(["conda-forge"], ["micromamba"], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


asyncio.run(main(sys.argv[1]))
