"""Proves that kits compute what the spec says."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Unpack

from nnembed.bench.fleet import Batch, BatchOptions, BatchRun, Ports
from nnembed.bench.verification import SecondBoard, verify_kits
from nnembed.core.errors import InputError
from nnembed.core.spec import SpecSource
from nnembed.kits.capabilities import Buttons, Judge
from nnembed.kits.person import Person
from nnembed.kits.tester.lines import Tester
from nnembed.kits.verify import Checker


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
    if person:
        Buttons.require(batch.spec)
    if tester:
        Checker[Any].of(batch.spec).require_wires()
    if person and sim:
        raise InputError("--guided is for a real kit. To work a virtual one by hand, use monitor --sim.")

    second = SecondBoard(tester, tester_board, confirm, wire_up) if tester else None
    if firmware or (tester and not sim and not ports):
        from nnembed.bench.foreign import verify_foreign

        if batch.spec.is_starter:
            raise InputError("what should the firmware compute? Give a SPEC, such as xor or a table's file.")
        Judge.of(batch.spec).problem()  # A spec that can judge nothing is refused before any work.
        return verify_foreign(batch, firmware, faults, second)
    return verify_kits(batch, ports, sim, faults, pins, person, second)
