"""Writes a kit's result as text: the checks that ran, the wrong rows, and what may be the matter."""

from nnembed.core.wording import counted
from nnembed.kits.result import Check, KitResult
from nnembed.kits.tester.lines import Tester
from nnembed.views.text import printable, text_table

_SHOWN_ROWS = 32
_SHOWN_INPUTS = 16  # With more inputs than this, a row is shown by its number only.


def result_text(result: KitResult) -> str:
    """Reports one kit in full: its verdict, its problems, each check, the diagnoses and the notes."""
    board = "" if result.board in result.name.split() else result.board
    details = [result.name, board, result.build_id and f"build {result.build_id}", result.action]
    known = ", ".join(filter(None, details))
    lines = [f"{result.port}{known and f' ({known})'}", *result.problems]
    earlier: Check | None = None
    for check in result.checks:
        lines.append(f"{check.name}: {check.summary}{check.method and f' ({check.method})'}")
        if earlier and check.wrong_rows and check.wrong_rows == earlier.wrong_rows:
            lines.append(f"  the same {check.noun}s as in the {earlier.name} check")
        elif check.wrong_rows:
            lines += (f"  {line}" for line in wrong_rows_text(result, check).splitlines())
        earlier = check
    if len(result.diagnoses) > 1:
        lines += ["diagnosis, any one of:", *(f"  {fault}" for fault in result.diagnoses)]
    else:
        lines += (f"diagnosis: {fault}" for fault in result.diagnoses)
    lines += (f"note: {note}" for note in result.notes)
    return f"{result.verdict.upper()} " + "\n  ".join(map(printable, lines))


def wrong_rows_text(result: KitResult, check: Check) -> str:
    """Returns a table of a check's first wrong rows, with what was expected beside what the kit gave.

    A star marks each wrong value, and a dash one that was not driven.
    """
    inputs = result.inputs if len(result.inputs) <= _SHOWN_INPUTS else ()
    header = [check.noun, *inputs, "| expected", *result.outputs, "| got", *result.outputs]
    rows = [
        [row.row, *row.inputs[: len(inputs)], "|", *row.expected, "|", *map(_marked, row.expected, row.got)]
        for row in check.wrong_rows[:_SHOWN_ROWS]
    ]
    hidden = check.wrong_count - len(rows)
    more = f"\nand {counted(hidden, f'more {check.noun}')}" if hidden else ""
    return text_table(header, rows, right={0}) + more


def cable_text(tester: Tester) -> str:
    """Says how to wire the tester to the kit, with a table of the pins to join."""
    pinout = tester.pinout
    rows = [
        [f"{side} {wire.name}", wire.pin, tester.cable[wire.pin]]
        for side, wires in (("input", pinout.worked), ("output", pinout.outputs))
        for wire in wires
    ]
    table = text_table(["signal", "kit", "tester"], [["ground", "GND", "GND"], *rows])
    advice = "Join the grounds first, and no supply pins. 1 kΩ in each signal's wire guards against a slip."
    title = f"Wire the {pinout.board.title} ({pinout.board.volts:g} V) and the tester like this:"
    return "\n".join([*map(printable, tester.notes), title, "", table, "", advice])


def _marked(expected: int, got: int | None) -> str:
    return f"{'-' if got is None else got}{'' if got == expected else '*'}"
