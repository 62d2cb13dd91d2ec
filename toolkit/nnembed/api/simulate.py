"""Virtual kits: the real image, in an emulator, behind a pyserial URL."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.build import board_of, build_in_memory
from nnembed.api.read import read
from nnembed.errors import InputError
from nnembed.firmware.builder import saved_if_possible
from nnembed.settings import Options
from nnembed.sim.emulator import prepare_emulator
from nnembed.sim.faults import share_out
from nnembed.sim.virtual_kit import VirtualKit
from nnembed.spec.spec import SpecSource

MAX_KITS = 64


@contextmanager
def simulate(
    spec: SpecSource = None,
    *,
    count: int = 1,
    bootloader: str | PathLike[str] | None = None,
    faults: Sequence[str] = (),
    **options: Unpack[Options],
) -> Iterator[list[VirtualKit]]:
    """Builds if stale, and serves `count` virtual kits on loopback until the `with` block ends.

    Each kit's `url` opens with pyserial, and its `apply` works the pads. With a `bootloader` (a HEX file),
    the kits are Arduinos that can be flashed; they are blank unless `spec` is given. `faults` are spelled as
    for `--fault`, such as "stuck:b=0" or "mute@3", and `seed` decides which bytes a line fault strikes.
    """
    if not 1 <= count <= MAX_KITS:
        raise InputError(f"cannot serve {count} kits. Ask for 1 to {MAX_KITS}.")
    shares = share_out([faults] if isinstance(faults, str) else list(faults), count)
    chosen = read(spec, **options)
    board = board_of(chosen)
    prepare_emulator(board)  # while the build runs
    source = board if bootloader and spec is None else saved_if_possible(build_in_memory(chosen))
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                VirtualKit(
                    source,
                    bootloader=Path(bootloader) if bootloader else None,
                    faults=share,
                    seed=chosen.training.seed * MAX_KITS + number,
                )
            )
            for number, share in enumerate(shares)
        ]
