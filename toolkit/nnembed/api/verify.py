"""Proves that kits compute what the spec says."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Unpack

from nnembed.bench.fleet import Batch, BatchOptions, BatchRun, Ports
from nnembed.bench.kit import kit_on, virtual_kit
from nnembed.core.errors import InputError
from nnembed.core.spec import SpecSource
from nnembed.firmware.builder import board_of
from nnembed.kits.batch.job import Job
from nnembed.kits.capabilities import Buttons, Judge
from nnembed.kits.discovery.devices import Device, named_kits
from nnembed.kits.link.names import Nameplate
from nnembed.kits.pads import Pinout
from nnembed.kits.person import Person
from nnembed.kits.result import KitResult
from nnembed.kits.tester.lines import STEP_SECONDS, Tester
from nnembed.kits.virtual.emulator import emulator_of

if TYPE_CHECKING:
    from nnembed.kits.virtual.board import VirtualBoard

_TesterFor = Callable[["VirtualBoard | Pinout"], AbstractContextManager[Tester]]


def verify(
    spec: SpecSource = None,
    ports: Ports = (),
    *,
    sim: bool = False,
    firmware: str | PathLike[str] | None = None,
    faults: Sequence[str] = (),
    pins: bool = False,
    person: Person | None = None,
    tester: str | None = None,
    tester_board: str | None = None,
    confirm: Callable[[str], bool] | None = None,
    wire_up: Callable[[Tester], None] | None = None,
    **options: Unpack[BatchOptions],
) -> Batch:
    """Builds if stale, and compares each kit with the model. A kit's fault is a result, not an error.

    The kits are those on `ports`, whose handshakes name their boards if the spec does not, or with `sim` a
    virtual one, with any `faults` planted in it. The logic check always runs. The pins check runs with `sim`,
    and on real kits with `pins`: their outputs will toggle.

    The wiring check takes one kit, and a `person` or a `tester`: the port of a second board or, with `sim`, a
    board's name. That board is overwritten only if `confirm` says yes to its question. `wire_up` is called
    before the first row, when it is safe to attach the wires of `Tester.cable`.

    Someone else's firmware is judged at its pins alone: a sketch or an image as `firmware`, with `sim`, or
    whatever a real kit runs, with a `tester` and no `ports`.

    >>> verify("full-adder", board="uno", sim=True).passed
    True
    """
    batch = BatchRun(spec, **options)
    if sim and ports:
        raise InputError("give --sim or real kits, not both.")
    if firmware and not sim:
        raise InputError(
            "--firmware runs in an emulator, with --sim. For a real kit, upload the program, and give "
            "--board and --tester alone."
        )
    if faults and not sim:
        raise InputError("--fault is for a virtual kit. Use it with --sim.")
    if tester_board and (sim or not tester):
        raise InputError("--tester-board says what is on the port that --tester names. Leave it out.")
    if person and tester:
        raise InputError("give --guided or --tester, not both.")
    if person or tester:
        Buttons.of(batch.spec)  # This refuses a kind that has none.
    if person and sim:
        raise InputError("--guided is for a real kit. To work a virtual one by hand, use monitor --sim.")

    @contextmanager
    def tester_for(kit: "VirtualBoard | Pinout") -> Iterator[Tester]:
        from nnembed.kits.tester.setting_up import open_tester, virtual_tester

        assert tester
        with (
            open_tester(tester, kit, tester_board, confirm)
            if isinstance(kit, Pinout)
            else virtual_tester(tester, kit)
        ) as ready:
            if wire_up:
                wire_up(ready)
            yield ready

    if firmware or (tester and not sim and not ports):
        return _verify_by_pins(batch, firmware, faults, tester_for if tester else None)
    if sim:
        emulator_of(board_of(batch.spec).chip).prepare()
    (builds, kits), virtual, working = batch.prepare(ports), None, None
    if (person or tester) and not sim and len(kits) != 1:
        raise InputError(
            f"--guided and --tester check one kit at a time, and there are {len(kits)}. Give one --port."
        )

    def work(job: Job) -> KitResult:
        job.infers_board = builds.board is None
        with job.open_link() as link:
            if virtual:  # so that no report can pass it off as a real one
                job.nameplate = Nameplate(f"virtual {virtual.board.name}")
            kit = kit_on(link, builds, virtual)
            return kit.check(pins=pins, tester=working, person=person, progress=job.show)

    with ExitStack() as stack:
        if sim:
            virtual = stack.enter_context(virtual_kit(builds, faults))
            kits = named_kits(virtual.raw_url)
        if tester:
            from nnembed.kits.tester.setting_up import pinout_on

            working = stack.enter_context(
                tester_for(virtual or pinout_on(kits[0], builds, builds.board, tester))
            )
        return batch.run(work, kits)


def _verify_by_pins(
    batch: BatchRun,
    firmware: str | PathLike[str] | None,
    faults: Sequence[str],
    tester_for: _TesterFor | None,
) -> Batch:
    from nnembed.bench.foreign import pinout_of, start_firmware
    from nnembed.kits.foreign.judging import judge, virtual_probe
    from nnembed.kits.foreign.probe import Probe

    if batch.spec.is_starter:
        raise InputError("what should the firmware compute? Give a SPEC, such as xor or a table's file.")
    Judge.of(batch.spec)  # This refuses a kind that has none, before anything is trained or compiled.
    spec, pinout, virtual = batch.spec, pinout_of(batch.spec), None
    with ExitStack() as stack:
        if firmware:
            virtual = stack.enter_context(start_firmware(firmware, pinout, faults))
            stack.enter_context(virtual.hurrying())
            probe = virtual_probe(virtual)
        if tester_for:
            method = "wires worked by a tester board, to which an output that is not driven reads high"
            probe = Probe(stack.enter_context(tester_for(virtual or pinout)), pinout, method, STEP_SECONDS)
            if board := virtual:
                probe.clock = lambda: board.seconds

        def work(job: Job) -> KitResult:
            job.nameplate = Nameplate(f"virtual {pinout.board.name}" if virtual else "")
            probe.progress = partial(job.show, "pins")
            return judge(probe, spec, job.device.port)

        return batch.run(work, [Device(str(firmware or "the kit at the tester"))])
