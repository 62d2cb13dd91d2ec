"""Mounts a boot drive on a Linux that does not do so by itself."""

import subprocess
from contextlib import suppress

_UDISKS_SECONDS = 10.0


def mount(partition: str) -> None:
    """Asks udisks to mount a partition, as a file manager would.

    It raises nothing, so only the list of mounts tells whether that has worked.
    """
    command = ["udisksctl", "mount", "--no-user-interaction", "--block-device", partition]
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_UDISKS_SECONDS)
