"""Times `grade` on a mixed class, and `verify --firmware` on sketches of several kinds.

    python -m benchmarks.marking

It needs Debian's arduino-builder and arduino-core-avr. The times are those of all processes.
"""

from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import nnembed
from support.class_work import SKETCHES, WRITTEN, hand_in, misjudged
from support.sketches import STYLES, adder, compiled, machine_sketch

COUNTER = [[1], [2], [3], [0]], [[0], [2], [1], [3]]
DETECTOR = [[0, 1], [0, 2], [3, 2], [0, 1]], [[0, 0], [0, 0], [0, 0], [1, 1]]
RIGHT_SKETCHES = {
    "a full adder": (adder(), "full-adder", None),
    "a full adder with `delay(1000)`": (adder(last="delay(1000);"), "full-adder", None),
    "`detector:110`, debounced": (
        machine_sketch(*DETECTOR, *STYLES["debounced by millis"]),
        "detector:110",
        None,
    ),
    "`counter:2` at 1 Hz": (
        machine_sketch(*COUNTER, loop="show(); delay(1000); step();"),
        "counter:2",
        "1Hz",
    ),
}


def timed(work: Callable):
    """What the work gives, and its processor time with that of the emulators and workers."""

    def used() -> float:
        own = psutil.Process()
        return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))

    before = used()
    return work(), used() - before


def marking() -> None:
    answers = WRITTEN | SKETCHES
    hand_in("class", answers)
    marks, seconds = timed(partial(nnembed.grade, "full-adder", "class"))
    print("| Submissions | Sketches | Misjudged | Processor time, s |\n|--:|--:|--:|--:|")
    print(
        f"| {len(answers)} | {len(SKETCHES)} | {len(misjudged(marks.submissions, answers))} | {seconds:.1f} |"
    )


def judging() -> None:
    print("\n| A right sketch for | Processor time, s |\n|---|--:|")
    for name, (source, spec, clock) in RIGHT_SKETCHES.items():
        image = compiled(source, Path.cwd())
        batch, seconds = timed(
            partial(nnembed.verify, spec, board="uno", clock=clock, sim=True, firmware=image)
        )
        assert batch.passed
        print(f"| {name} | {seconds:.1f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        marking()
        judging()
