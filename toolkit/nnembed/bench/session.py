"""Keeps the kits of one pytest session. Each is built, flashed and connected only when its spec changes."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from nnembed.bench.flashed import FlashedBoard, flash_firmware
from nnembed.bench.fleet import Builds
from nnembed.bench.foreign import ForeignKit, open_foreign_kit
from nnembed.bench.kit import Kit, open_kit
from nnembed.bench.tester_place import TesterPlace
from nnembed.core.board import DEFAULT_BOARD
from nnembed.core.errors import CheckError, HaltError, NnembedError
from nnembed.core.options import Options
from nnembed.core.spec import Spec, SpecSource
from nnembed.formats.reading import read_spec
from nnembed.kits.batch.flashing import flash_kit
from nnembed.kits.batch.job import Job
from nnembed.kits.capabilities import Lessons, Memory
from nnembed.kits.discovery.devices import Device, named_kits
from nnembed.views.verification import result_text


@dataclass
class _Slot:
    """A real kit, or a virtual board, and what it is running now."""

    place: Device | None
    key: Hashable = None
    # A failure is kept too, so that later tests need not wait for it again.
    outcome: Kit | FlashedBoard | NnembedError | None = None
    resources: ExitStack = field(default_factory=ExitStack)

    def clear(self) -> None:
        """Lets go of the kit. A halt has been reported by the test that met it."""
        self.key = self.outcome = None
        with suppress(HaltError):
            self.resources.close()


class Bench:
    """Hands out kits to tests, and reuses builds and connections between them.

    It builds under `folder`, which no other process may share. `notes` gathers what the user should be told.
    `testers` has the tester of each real kit that has one, by the kit's port.
    """

    def __init__(self, folder: Path, rewired: bool, testers: Mapping[str, TesterPlace]) -> None:
        self.notes: list[str] = []
        self._folder, self._rewired, self._testers = folder, rewired, testers
        self._slots: dict[str | None, _Slot] = {}
        self._builds: dict[Hashable, Builds] = {}
        self._foreign = _Slot(None)

    def kit(
        self,
        key: Hashable,
        source: SpecSource,
        port: str | None,
        faults: Sequence[str] = (),
        **options: Unpack[Options],
    ) -> Kit:
        """Returns a kit that runs this spec, with its memory cleared and its pins let go.

        The real kit on `port` is flashed if need be. With no port, the kit is virtual. `key` must be equal
        for equal specs, options and faults. A failure is raised again for each test with the same key.
        """
        name = port or options.get("board")
        slot, tester = self._slot(name, port), self._testers.get(port or "")
        is_first_use = slot.key is None
        has_halted = isinstance(slot.outcome, Kit) and slot.outcome.pads and slot.outcome.pads.halt
        # Some faults strike only once, and one leaves the kit unplugged.
        if slot.key != key or faults or has_halted:
            slot.clear()
            try:
                builds = self._builds_for((key, name), source, options, is_virtual=not port)
                port = self._flash(slot, builds)
                slot.outcome = slot.resources.enter_context(open_kit(builds, port, faults, tester))
                self.notes += (f"{port}: {note}" for note in slot.outcome.notes)
            except NnembedError as error:
                slot.outcome = error
            slot.key = key
        if isinstance(slot.outcome, NnembedError):
            raise slot.outcome
        kit = slot.outcome
        assert isinstance(kit, Kit)
        kit.start_test()
        if kit.build and not faults and (memory := Memory.find(kit.spec)):
            lessons = Lessons.of(kit.link.identity.kind) if is_first_use else None
            if lessons and (taught := lessons.taught(kit.link)):
                self.notes.append(taught.note)  # A student's weights are about to be forgotten.
            memory.clear(kit.link, kit.build)
        return kit

    def foreign_kit(
        self,
        key: Hashable,
        source: SpecSource,
        port: str | None,
        firmware: str,
        faults: Sequence[str] = (),
        baud: int | None = None,
        **options: Unpack[Options],
    ) -> ForeignKit:
        """Returns a kit that runs `firmware` from its start, as far as a real one can be restarted.

        The real kit on `port` is flashed when `key` changes. With no port, the kit is virtual and new.
        """
        spec = read_spec(source, **options) if source else Spec("", board=options.get("board"))
        self.notes += spec.notes
        spec = replace(spec, board=spec.board or DEFAULT_BOARD)
        if not port:
            self._foreign.clear()
            return self._foreign.resources.enter_context(open_foreign_kit(spec, firmware, faults))
        slot = self._slot(port, port)
        if slot.key != key:
            slot.clear()
            assert slot.place
            job = Job(slot.place)
            try:
                flashing = flash_firmware(job, spec, firmware, baud, self._testers.get(port), self._rewired)
                slot.outcome = slot.resources.enter_context(flashing)
            except NnembedError as error:
                slot.outcome = error
            finally:
                self._take_note(slot, job)
            slot.key = key
        if isinstance(slot.outcome, NnembedError):
            raise slot.outcome
        assert isinstance(slot.outcome, FlashedBoard)
        return slot.outcome.kit()

    def close(self) -> None:
        """Disconnects every real kit, and stops every virtual one."""
        for slot in (self._foreign, *self._slots.values()):
            slot.clear()

    def _slot(self, name: str | None, port: str | None) -> _Slot:
        if name not in self._slots:
            self._slots[name] = _Slot(named_kits(port)[0] if port else None)
        return self._slots[name]

    def _take_note(self, slot: _Slot, job: Job) -> None:
        slot.place = job.device  # A kit with its own USB may come back on another port.
        self.notes += (f"{job.device.port}: {note}" for note in job.notes)

    def _builds_for(self, key: Hashable, source: SpecSource, options: Options, is_virtual: bool) -> Builds:
        if key not in self._builds:
            spec = read_spec(source, **options)
            self.notes += spec.notes
            if is_virtual and not spec.board:
                spec = replace(spec, board=DEFAULT_BOARD)
            self._builds[key] = Builds(spec, self._folder / str(len(self._builds)))
        return self._builds[key]

    def _flash(self, slot: _Slot, builds: Builds) -> str | None:
        """Flashes a real kit, and returns the port that it is on afterwards. A virtual kit gives None."""
        if slot.place is None:
            return None
        job = Job(slot.place)
        try:
            result = flash_kit(job, builds, builds.board, rewired=self._rewired)
        finally:
            self._take_note(slot, job)
        if not result.passed:
            raise CheckError(result_text(job.complete(result)))
        return job.device.port
