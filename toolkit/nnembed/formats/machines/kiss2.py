"""Reads KISS2 files: a PLA's header, and then lines of inputs, present state, next state and outputs."""

import re

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.formats.machines.transitions import Transition, check_successors, machine_of, undefined_state
from nnembed.formats.tables.pla import Keywords, check_promised, count_of, signal_names

_ANY_STATE = ("*", "-", "ANY")


def read_kiss2(text: str) -> Machine:
    """Reads the text of a KISS2 file as a machine, without the states that it cannot reach.

    The machine starts in the state that .r names, or else in the first one.
    """
    keywords: Keywords = {}
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        first, *rest = line.partition("#")[0].split() or [""]
        if first.lower() in (".e", ".end", ".end_kiss"):
            break
        if first.startswith("."):
            keywords[first.lower()] = (number, rest)
        elif first and keywords:  # A line before the first keyword is a title.
            rows.append((number, [first, *rest]))
    inputs, outputs = signal_names(keywords)
    transitions = [_transition(line, words, len(inputs), len(outputs)) for line, words in rows]
    check_promised(keywords, len(rows), "transitions")

    defined = list(dict.fromkeys(each.state for each in transitions if each.state))
    states = list(dict.fromkeys([*defined, *(each.successor for each in transitions if each.successor)]))
    if not states:
        raise InputError(
            "has no transitions. Each line gives the inputs, the state, the next state and outputs."
        )
    # A next state needs no lines of its own if .s counts it. Nothing is then asked of it.
    if ".s" not in keywords or count_of(keywords, ".s") != len(states):
        check_successors(transitions, defined)
    number, words = keywords.get(".r", (0, states[:1]))
    if (start := " ".join(words)) not in states:
        raise undefined_state(start, defined, number)
    return machine_of(inputs, outputs, states, transitions)[0].reachable(states.index(start))


def is_kiss2(text: str) -> bool:
    """Tells a KISS2 file from a PLA, whose headers look alike, by its .s, .r or .start_kiss line."""
    return bool(re.search(r"(?im)^[ \t]*\.(s[ \t]+\d|r[ \t]+\S|start_kiss)", text))


def _transition(line: int, words: list[str], input_count: int, output_count: int) -> Transition:
    if len(words) != 3 + bool(input_count):
        raise InputError(
            "a line needs four words: the inputs, the state, the next state and the outputs.", line=line
        )
    condition, state, successor, outputs = ["", *words][-4:]
    for side, digits, count in (("inputs", condition, input_count), ("outputs", outputs, output_count)):
        if not re.fullmatch(f"[-01xX2]{{{count}}}", digits):
            raise InputError(f"the {side} must be {count} of 0, 1 and -, not {digits[:70]!r}.", line=line)
    present, following = (None if name in _ANY_STATE else name for name in (state, successor))
    as_dashes = str.maketrans("xX2", "---")
    return Transition(line, present, condition.translate(as_dashes), following, outputs.translate(as_dashes))
