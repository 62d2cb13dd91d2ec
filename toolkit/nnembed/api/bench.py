"""The kits of one test session. Each is built, flashed and connected only when its spec changes."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from nnembed.api.build import board_of, build
from nnembed.api.connect import Kit, connect
from nnembed.api.flash import refuse_starter
from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.errors import CheckError, NnembedError
from nnembed.firmware.board import Board
from nnembed.firmware.manifest import Build
from nnembed.kits.discovery import Kit as Place
from nnembed.kits.discovery import named_kits
from nnembed.kits.flashing import flash_kit
from nnembed.kits.job import Job
from nnembed.kits.result import KitResult
from nnembed.settings import Options
from nnembed.spec.spec import Spec, SpecSource
from nnembed.views.verification import result_text

DEFAULT_BOARD = "uno"  # of a virtual kit


@dataclass
class _Slot:
    """A real kit, or a virtual board, and what it is running now."""

    place: Place | None
    key: Hashable = None
    outcome: Kit | NnembedError | None = None  # a failure is kept too, so that each test need not wait for it
    resources: ExitStack = field(default_factory=ExitStack)


class Bench:
    """Builds under `folder`, which no other process may share. `notes` gathers what flashing has to say."""

    def __init__(self, folder: Path, rewired: bool) -> None:
        self.notes: list[str] = []
        self._folder, self._rewired = folder, rewired
        self._slots: dict[str | None, _Slot] = {}
        self._specs: dict[Hashable, tuple[Spec, Path]] = {}

    def kit(
        self,
        key: Hashable,
        source: SpecSource,
        port: str | None,
        faults: Sequence[str] = (),
        **options: Unpack[Options],
    ) -> Kit:
        """`key` is equal for equal specs, options and faults. With no port, the kit is virtual."""
        name = port or options.get("board")
        if name not in self._slots:
            self._slots[name] = _Slot(named_kits(port)[0] if port else None)
        slot = self._slots[name]
        if slot.key != key:
            slot.resources.close()
            slot.key = None
            try:
                slot.outcome = self._start(slot, *self._trained((key, name), source, options), faults)
            except NnembedError as error:
                slot.outcome = error
            slot.key = key
        if isinstance(slot.outcome, NnembedError):
            raise slot.outcome
        assert slot.outcome
        if slot.outcome.pads and not slot.outcome.model.is_classifier:
            slot.outcome.press()  # lets go of whatever the last test held
        return slot.outcome

    def close(self) -> None:
        for slot in self._slots.values():
            slot.resources.close()

    def _trained(self, key: Hashable, source: SpecSource, options: Options) -> tuple[Spec, Path]:
        if key not in self._specs:
            spec = read(source, **options)
            trained = replace(spec, model=train(spec).checked_model())
            self._specs[key] = trained, self._folder / str(len(self._specs))
        return self._specs[key]

    def _start(self, slot: _Slot, spec: Spec, folder: Path, faults: Sequence[str]) -> Kit:
        if slot.place is None:
            board = spec.board or DEFAULT_BOARD
            return slot.resources.enter_context(connect(spec, board=board, faults=faults, folder=folder))
        job = Job(slot.place)
        try:
            result = self._flash(job, refuse_starter(spec), folder)
        finally:
            slot.place = job.kit  # a Pico may come back on another port
            self.notes += (f"{job.kit.port}: {note}" for note in job.notes)
        if not result.passed:
            raise CheckError(result_text(result))
        return slot.resources.enter_context(connect(spec, port=result.port, folder=folder))

    def _flash(self, job: Job, spec: Spec, folder: Path) -> KitResult:
        def build_for(board: Board) -> Build:
            return build(spec, folder=folder, board=spec.board or board.name)

        wanted = board_of(spec) if spec.board else None
        return job.complete(flash_kit(job, build_for, wanted, problem=spec.problem, rewired=self._rewired))
