"""In every layout, and with any slip, a sheet is read as the table or machine that was meant, or refused."""

import random
import re
import shlex
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

import nnembed
from nnembed.core.machine import Machine
from nnembed.formats.machines import state_header
from nnembed.formats.sheets import signal_columns
from support.sheets import LAYOUTS, rows_of, saved, slipped

CASES = 100


def differences(spec, intent, missing):
    """Walks the intended machine and the one that was read side by side, through every state and row."""
    found = spec.problem
    if isinstance(found, Machine) != (intent.start is not None):
        return f"it was read as a {type(found).__name__}"
    if (sorted(found.inputs), sorted(found.outputs)) != (sorted(intent.inputs), sorted(intent.outputs)):
        return f"its signals are {found.inputs} and {found.outputs}"
    pairs = [(intent.start, 0)]
    for state, twin in pairs:
        if (
            intent.codes
            and "".join(f"{bits[twin]:d}" for bits in found.codes.values()) != intent.codes[state]
        ):
            return f"state {state} has another code"
        for row in rows_of(len(intent.inputs)):
            unlisted = (state, "0" * len(intent.outputs)) if missing == "zero" else (None, "x" * 9)
            successor, said = intent.steps.get((state, row), unlisted)
            number = int("0" + "".join(row[intent.inputs.index(name)] for name in found.inputs), 2)
            place = number if state is None else (twin, number)
            for name, value, care in zip(found.outputs, found.values[place], found.care[place], strict=True):
                if said[intent.outputs.index(name)] != (f"{value:d}" if care else "x"):
                    return f"{name} differs in state {state} on row {row}"
            if state is not None:
                pair = (successor, int(found.successors[place]))
                if (successor is None) != (pair[1] < 0):
                    return f"the next state differs in state {state} on row {row}"
                if successor is not None and pair not in pairs:
                    pairs.append(pair)
    return None


def remedies(dice, message, intent):
    """Those of the options in a message that someone who means `intent` would take, in one of its ways."""
    offered = [shlex.split(each) for each in re.findall(r'--[a-z]+ (?:"[^"]+"|[^\s"]*[^\s".,])', message)]
    kind = "gates" if intent.start is None else "machine"
    ways = [{"kind": kind}] if ["--kind", kind] in offered else []
    if kind == "gates" and any(flag == "--outputs" for flag, _ in offered):
        is_named = any(set(names.split(",")) == set(intent.outputs) for _, names in offered)
        if is_named or "as in --outputs" in message:
            ways = (
                [ways[0] | {"outputs": intent.outputs}]
                if ways and not is_named
                else [*ways, {"outputs": intent.outputs}]
            )
    ways += [{"missing": value} for flag, value in offered if flag == "--missing" and has_gaps(intent, value)]
    if "Name all of the inputs with --inputs" in message:
        ways = [{"inputs": intent.inputs}] if intent.inputs else []
    return dice.choice(ways) if ways else {}


def has_gaps(intent, missing):
    """In a table of bits, --missing zero would add the state in which all of them are 0."""
    states = {state for state, _ in intent.steps}
    bits = (
        len(intent.start or "")
        if all(said.startswith(state or "?") for (state, _), (_, said) in intent.steps.items())
        else 0
    )
    return len(intent.steps) < len(states) << len(intent.inputs) or (
        len(states) < 2**bits and missing != "zero"
    )


def follow(dice, path, intent):
    """Reads the file, and follows each remedy. Returns the spec or None, the options and the messages."""
    options, said = {}, []
    while True:
        try:
            spec = nnembed.read(path, **options)
        except nnembed.InputError as error:
            spec, text = None, str(error)
        else:
            text = " ".join(note for note in spec.notes if "--kind machine" in note)
        said.append(text)
        more = remedies(dice, text, intent)
        if more.items() <= options.items():
            return spec, options, said
        options |= more


def check(layout, seed):
    """Returns what became of the sheet, and of the same sheet with a slip."""
    dice = random.Random(f"{layout.__name__} {seed}")
    sheet, outcomes = layout(dice), []
    for body in (sheet.body, slipped(dice, sheet.body)):
        suffix, content = saved(dice, sheet.header, body)
        (path := Path(f"sheet{suffix}")).write_bytes(content)
        is_clean = body is sheet.body
        spec, options, said = follow(dice, path, sheet.intent)
        shown = "\n".join([f"seed {seed}, {path}, {options}", *map(",".join, [*sheet.header, *body]), *said])
        if is_clean:
            assert spec, shown
            assert sheet.may_ask or options.keys() <= {"missing"} or "encoding" in said[-2], shown
            assert all(repr(heading) in " ".join(spec.notes) for heading in sheet.passed_over), shown
            is_active_high = {name for name, signal in spec.signals.items() if signal.active == "high"}
            assert is_active_high >= set(sheet.in_volts), shown
        if spec and (is_clean or "missing" not in options):  # --missing vouches for what a slip left out
            assert not (found := differences(spec, sheet.intent, options.get("missing"))), f"{found}\n{shown}"
        outcomes.append("refused" if not spec else "asked" if options else "read")
    return outcomes


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_the_result_is_the_intended_one_or_a_refusal(layout):
    clean, with_slips = map(Counter, zip(*(check(layout, seed) for seed in range(CASES)), strict=True))
    assert clean["read"] > CASES // 4 and with_slips["refused"] > CASES // 4


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_many_more_sheets(layout):
    for seed in range(CASES, 4000):
        check(layout, seed)


FAULTS = {
    "bits paired by position": (
        state_header,
        "_partners",
        lambda bits, _: {at: at for at in range(len(bits))},
    ),
    "words passed over": (
        signal_columns.Column,
        "is_remarks",
        property(lambda column: not column.is_one_bit),
    ),
    "every sheet a machine": (state_header.StateHeader, "has_full_titles", True),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_seeded_fault_is_caught(monkeypatch, fault):
    """It must show as a wrong result, and not only as a refusal."""
    monkeypatch.setattr(*fault)

    def failures():
        for seed, layout in product(range(CASES), LAYOUTS):
            try:
                check(layout, seed)
            except AssertionError as error:
                yield str(error)

    assert any(re.match(r".* differs in|its signals are|it was read as", text) for text in failures())
