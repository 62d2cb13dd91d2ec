"""KISS2: a PLA's header, and then lines of inputs, present state, next state and outputs."""

import re

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.formats.machines.transitions import Transition, machine_of, undefined_state
from nnembed.formats.tables.pla import Keywords, count_of, names_of

_ANY_STATE = ("*", "-", "ANY")


def read_kiss2(text: str) -> Machine:
    keywords: Keywords = {}
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        first, *rest = line.partition("#")[0].split() or [""]
        if first.lower() in (".e", ".end", ".end_kiss"):
            break
        if first.startswith("."):
            keywords[first.lower()] = (number, rest)
        elif first and keywords:  # or it is a title
            rows.append((number, [first, *rest]))
    inputs, outputs = names_of(keywords, ".i", ".ilb", "x"), names_of(keywords, ".o", ".ob", "y")
    transitions = [_transition(line, words, len(inputs), len(outputs)) for line, words in rows]
    if ".p" in keywords and (due := count_of(keywords, ".p")) > len(rows):
        cause = f".p promises {due} transitions, but {len(rows)} follow. If none is lost, correct it."
        raise InputError(cause, line=keywords[".p"][0])

    defined = list(dict.fromkeys(each.state for each in transitions if each.state))
    states = list(dict.fromkeys([*defined, *(each.successor for each in transitions if each.successor)]))
    if not states:
        raise InputError(
            "has no transitions. Each line gives the inputs, the state, the next state and outputs."
        )
    # A state that .s counts may be one of which nothing is asked.
    if ".s" not in keywords or count_of(keywords, ".s") != len(states):
        for each in (each for each in transitions if each.successor in states[len(defined) :]):
            raise undefined_state(each, defined)
    number, words = keywords.get(".r", (0, states[:1]))
    if (start := " ".join(words)) not in states:
        raise undefined_state(Transition(number, None, "", start, ""), defined)
    return machine_of(inputs, outputs, states, transitions)[0].reachable(states.index(start))


def is_kiss2(text: str) -> bool:
    """Of a text that has a PLA's header."""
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
    return Transition(
        line, present, re.sub("[xX2]", "-", condition), following, re.sub("[xX2]", "-", outputs)
    )
