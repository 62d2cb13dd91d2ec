"""Times `grade` on a mixed class, and `verify --firmware` on sketches of several speeds.

    python -m benchmarks.marking

It needs Debian's arduino-builder and arduino-core-avr.
"""

import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import nnembed
from support.class_work import SKETCHES, WRITTEN, hand_in, misjudged
from support.sketches import adder, compiled
from support.system import python


def marking() -> None:
    print("| Submissions | Sketches | Misjudged | Command, s | API, s |\n|--:|--:|--:|--:|--:|")
    for copies in (1, 10):
        answers = {
            f"{n} {name}": answer for n in range(copies) for name, answer in (WRITTEN | SKETCHES).items()
        }
        hand_in(f"class{copies}", answers)
        started = time.perf_counter()
        marks = nnembed.grade("full-adder", f"class{copies}").submissions
        api, by_command = time.perf_counter() - started, ""
        if copies == 1:
            python("-m", "nnembed", "grade", "full-adder", "class1", "--report", "marks.csv")
            by_command = f"{time.perf_counter() - started - api:.1f}"
        wrong = len(misjudged(marks, answers))
        print(f"| {len(answers)} | {copies * len(SKETCHES)} | {wrong} | {by_command} | {api:.1f} |")


def judging() -> None:
    print("\n| A right full adder, whose loop ends with | Command, s | API, s |\n|---|--:|--:|")
    for last in ("", "delay(100);", "delay(1000);"):
        image, started = compiled(adder(last=last), Path.cwd()), time.perf_counter()
        assert nnembed.verify("full-adder", board="uno", sim=True, firmware=image)
        api = time.perf_counter() - started
        assert not python(
            "-m", "nnembed", *["verify", "full-adder", "--board", "uno", "--sim", "--firmware"], image
        ).returncode
        print(
            f"| {f'`{last}`' if last else 'nothing'} | {time.perf_counter() - started - api:.1f} | "
            f"{api:.1f} |"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        judging()
        marking()
