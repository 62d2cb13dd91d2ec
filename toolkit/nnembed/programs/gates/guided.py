"""Guides a person through the wiring check. The kit reports its inputs, and the person reports the LEDs."""

import time
from dataclasses import replace
from itertools import combinations

import numpy as np

from nnembed.core.problem import Bits, all_rows, row_bits, row_numbers
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import resting_row
from nnembed.kits.person import GaveUpError, Person, Prompt
from nnembed.programs.gates.diagnosis import Observation
from nnembed.programs.logic.requests import read_pads

# Every row is asked for up to so many inputs. Beyond that, nobody has the patience or the fingers.
_ALL_ROWS_UP_TO = 4
_STEADY_SECONDS = 0.15  # A row must last so long, so that one that fingers only pass through does not count.
_POLL_SECONDS = 0.03  # The pads are read several times within the steady time.


def choose_rows(build: Build, table: Bits) -> dict[int, list[int]]:
    """Returns the numbers of the rows to ask a person for, in order, each with the LEDs to ask about.

    `table` has the outputs on every row, and an LED goes by its output's index. A wide table gets only a
    sample of its rows.
    """
    count = len(build.manifest.inputs)
    rest = int(row_numbers(resting_row(build.manifest.inputs)))
    by_effort = np.argsort(all_rows(count).sum(axis=1), kind="stable") ^ rest
    # Each LED is seen dark and lit, and each pair is seen to differ, with as few buttons as can do it.
    singles = [([at], table[:, at] == value) for at in range(table.shape[1]) for value in (False, True)]
    pairs = [([a, b], table[:, a] != table[:, b]) for a, b in combinations(range(table.shape[1]), 2)]
    questions: dict[int, set[int]] = {}
    for outputs, telling in (*singles, *pairs):
        if not telling.any() or any(telling[row] and asked >= {*outputs} for row, asked in questions.items()):
            continue
        row = next((row for row in questions if telling[row]), int(by_effort[telling[by_effort].argmax()]))
        questions.setdefault(row, set()).update(outputs)
    if count <= _ALL_ROWS_UP_TO:
        # In a Gray code, one button changes at a time.
        rows = [step ^ (step >> 1) ^ rest for step in range(1 << count)]
    else:
        rows = [*(rest ^ (1 << bit) for bit in reversed(range(count))), *questions]
    # Every button is let go at the end, since a short to an output can latch an input once it is pressed.
    return {row: sorted(questions.get(row, ())) for row in (*(row for row in rows if row != rest), rest)}


def guide(link: Link, build: Build, rows: dict[int, list[int]], person: Person) -> Observation:
    """Takes the person through the rows from `choose_rows`, and returns what the kit and the person saw.

    If the person gives up, the observation ends there.
    """
    inputs, outputs = build.manifest.inputs, build.manifest.outputs
    asked_rows = row_bits(list(rows), len(inputs))
    seen_rows, shown_rows = [], []
    try:
        for number, (asked, leds) in enumerate(zip(asked_rows, rows.values(), strict=True), 1):
            pressed = tuple(inputs[at].name for at in np.flatnonzero(asked != resting_row(inputs)))
            step = Prompt(number, len(rows), inputs, tuple(asked.tolist()), pressed)
            seen, shown = _await_row(link, step, person)
            for at in leds:
                shown[at] = person.sees_lit(outputs[at])
            person.tick_off(replace(step, seen=tuple(seen.tolist())))
            seen_rows.append(seen)
            shown_rows.append(shown)
    except GaveUpError:
        pass
    return Observation(
        asked_rows[: len(seen_rows)],
        np.array(shown_rows, np.int8).reshape(-1, len(outputs)),
        np.array(seen_rows, np.bool_).reshape(-1, len(inputs)),
        np.array([np.isin(range(len(outputs)), leds) for leds in rows.values()])[: len(seen_rows)],
    )


def _await_row(link: Link, step: Prompt, person: Person) -> tuple[Bits, Bits]:
    """Returns the kit's pads once they have held the asked row for a moment, or when the person insists."""
    steady = _STEADY_SECONDS + max(wire.debounce_ms for wire in step.inputs) / 500
    right_since = None
    while True:
        seen, shown = read_pads(link)
        step = replace(step, seen=tuple(seen.tolist()))
        right_since = (right_since or time.monotonic()) if step.seen == step.asked else None
        if right_since and time.monotonic() - right_since >= steady:
            return seen, shown
        if person.insists(step, _POLL_SECONDS) and not right_since:
            return read_pads(link)
