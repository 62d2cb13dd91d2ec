"""Keeps the kits of one pytest session. Each is built, flashed and connected only when its spec changes."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from nnembed.bench.fleet import Builds
from nnembed.bench.foreign import ForeignKit, open_foreign_kit
from nnembed.bench.kit import Kit, open_kit
from nnembed.core.board import DEFAULT_BOARD
from nnembed.core.errors import CheckError, NnembedError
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
    outcome: Kit | NnembedError | None = None
    resources: ExitStack = field(default_factory=ExitStack)


class Bench:
    """Hands out kits to tests, and reuses builds and connections between them.

    It builds under `folder`, which no other process may share. `notes` gathers what the user should be told.
    """

    def __init__(self, folder: Path, rewired: bool) -> None:
        self.notes: list[str] = []
        self._folder, self._rewired = folder, rewired
        self._slots: dict[str | None, _Slot] = {}
        self._builds: dict[Hashable, Builds] = {}
        self._foreign = ExitStack()

    def kit(
        self,
        key: Hashable,
        source: SpecSource,
        port: str | None,
        faults: Sequence[str] = (),
        **options: Unpack[Options],
    ) -> Kit:
        """Returns a kit that runs this spec, with its memory cleared and, if it is virtual, its pins let go.

        The real kit on `port` is flashed if need be. With no port, the kit is virtual. `key` must be equal
        for equal specs, options and faults. A failure is raised again for each test with the same key.
        """
        name = port or options.get("board")
        if name not in self._slots:
            self._slots[name] = _Slot(named_kits(port)[0] if port else None)
        slot = self._slots[name]
        is_first_use = slot.key is None
        if slot.key != key or faults:  # Some faults strike only once, and one leaves the kit unplugged.
            slot.resources.close()
            slot.key = None
            try:
                builds = self._builds_for((key, name), source, options, is_virtual=not port)
                port = self._flash(slot, builds)
                slot.outcome = slot.resources.enter_context(open_kit(builds, port, faults))
            except NnembedError as error:
                slot.outcome = error
            slot.key = key
        if isinstance(slot.outcome, NnembedError):
            raise slot.outcome
        kit = slot.outcome
        assert kit
        if kit.pads:
            kit.let_go()  # The last test may have left something held.
            if kit.buttons:
                kit.press()
        if kit.build and not faults and (memory := Memory.find(kit.spec)):
            lessons = Lessons.of(kit.link.identity.kind) if is_first_use else None
            if lessons and (taught := lessons.taught(kit.link)):
                self.notes.append(taught.note)  # A student's weights are about to be forgotten.
            memory.clear(kit.link, kit.build)
        return kit

    def foreign_kit(
        self, source: SpecSource, firmware: str, faults: Sequence[str] = (), **options: Unpack[Options]
    ) -> ForeignKit:
        """Returns a freshly powered virtual kit that runs `firmware`, and closes the one before it."""
        self._foreign.close()
        spec = read_spec(source, **options) if source else Spec("", board=options.get("board"))
        self.notes += spec.notes
        spec = replace(spec, board=spec.board or DEFAULT_BOARD)
        return self._foreign.enter_context(open_foreign_kit(spec, firmware, faults))

    def close(self) -> None:
        """Disconnects every real kit, and stops every virtual one."""
        self._foreign.close()
        for slot in self._slots.values():
            slot.resources.close()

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
            slot.place = job.device  # A kit with its own USB may come back on another port.
            self.notes += (f"{job.device.port}: {note}" for note in job.notes)
        if not result.passed:
            raise CheckError(result_text(job.complete(result)))
        return job.device.port
