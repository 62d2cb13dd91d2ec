"""Verifies a batch of kits that run nnembed's own firmware."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import NamedTuple

from nnembed.bench.fleet import Batch, BatchRun, Ports
from nnembed.bench.kit import kit_on, virtual_kit
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.firmware.builder import board_of
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.devices import named_kits
from nnembed.kits.link.names import Nameplate
from nnembed.kits.pads import Pinout
from nnembed.kits.person import Person
from nnembed.kits.result import KitResult
from nnembed.kits.tester.lines import Tester
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.emulator import emulator_of


class SecondBoard(NamedTuple):
    """The board that is to work a kit's wires, as the caller of `verify` described it."""

    place: str  # This is its port or, for a virtual kit, the name of a board to emulate.
    board: str | None  # This says what is on that port, if it cannot be told.
    confirm: Callable[[str], bool] | None  # This is asked whether the board may be overwritten.
    wire_up: Callable[[Tester], None] | None  # This is called once it is safe to attach the wires.

    @contextmanager
    def as_tester(self, kit: VirtualBoard | Pinout) -> Iterator[Tester]:
        """Makes the board a tester for a virtual kit, or for a real kit's pins, until the block ends."""
        from nnembed.kits.tester.setting_up import open_tester, virtual_tester

        with (
            open_tester(self.place, kit, self.board, self.confirm)
            if isinstance(kit, Pinout)
            else virtual_tester(self.place, kit)
        ) as tester:
            if self.wire_up:
                self.wire_up(tester)
            yield tester


def verify_kits(
    batch: BatchRun,
    ports: Ports,
    sim: bool,
    faults: Sequence[str],
    pins: bool,
    person: Person | None,
    second: SecondBoard | None,
) -> Batch:
    """Checks the kits on `ports` or, with `sim`, one virtual kit. `nnembed.verify` describes the rest."""
    if sim:  # The emulators load while the builds run. The list holds each one's place until all have one.
        boards = [board_of(batch.spec), *([find_board(second.place)] if second else [])]
        [emulator_of(board.chip).prepare() for board in boards]
    (builds, kits), virtual, tester = batch.prepare(ports), None, None
    if (person or second) and not sim and len(kits) != 1:
        raise InputError(
            f"--guided and --tester check one kit at a time, and there are {len(kits)}. Give one --port."
        )

    def work(job: Job) -> KitResult:
        job.infers_board = builds.board is None
        with virtual.reporting_a_halt() if virtual else nullcontext(), job.open_link() as link:
            if virtual:  # No report may pass a virtual kit off as a real one.
                job.nameplate = Nameplate(f"virtual {virtual.board.name}")
            kit = kit_on(link, builds, virtual)
            return kit.check(pins=pins, tester=tester, person=person, progress=job.show)

    with ExitStack() as stack:
        if sim:
            virtual = stack.enter_context(virtual_kit(builds, faults))
            virtual.answers_at_once = True  # Nothing here depends on how long a reply takes.
            kits = named_kits(virtual.raw_url)
        if second:
            from nnembed.kits.tester.setting_up import pinout_on

            wired_to = virtual or pinout_on(kits[0], builds, builds.board, second.place)
            tester = stack.enter_context(second.as_tester(wired_to))
        return batch.run(work, kits)
