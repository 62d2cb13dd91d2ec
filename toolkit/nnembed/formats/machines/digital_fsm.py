"""Reads the .fsm files of the simulator Digital: XML with states, and transitions that refer to them."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import UNSPECIFIED, Machine, check_size
from nnembed.core.problem import Bits, all_rows, check_signals
from nnembed.formats.equations.equations import read_equations
from nnembed.formats.machines.transitions import row_text
from nnembed.formats.sheets.names import signal_name
from nnembed.formats.tables.digital import digital_xml

_MOST_TAGS = 200_000
_NAME = r"[^\W\d](?:\\?\w)*"
_WORDS = ("and", "or", "not", "xor")
_OPERAND = r"(?:\bi\d+|\b[01])\b"

_Values = dict[str, str]  # This maps some of the outputs to 0, 1 or x.


def read_digital_fsm(text: str) -> Machine:
    """Reads the text of a .fsm file as a machine, without the states that it cannot reach."""
    if text.count("<") > _MOST_TAGS:
        raise InputError("holds far more states and transitions than the limits allow.")
    root = digital_xml(text)
    states, transitions = root.findall("states/state"), root.findall("transitions/transition")
    if root.tag != "fsm" or not states:
        raise InputError("holds no states. Save it from Digital's state machine editor, as .fsm.")
    names = _state_names(states)
    conditions = [each.findtext("condition", "").strip() for each in transitions]
    words = {word for condition in conditions for word in re.findall(_NAME, condition)}
    inputs = sorted(word for word in words if word.lower() not in _WORDS)
    values = {element: _values(element) for element in (*states, *transitions)}
    outputs = sorted({name for each in values.values() for name in each})
    check_size(len(states), len(inputs))
    check_signals(inputs, outputs, needs_input=False)

    # With no transition that applies, a state stays, and shows its own values.
    is_open = [state.findtext("defaultDC") == "true" for state in states]
    successors = np.where(is_open, UNSPECIFIED, range(len(states)))[:, None].repeat(1 << len(inputs), 1)
    own = [
        [values[state].get(name, "0x"[dc]) for name in outputs]
        for state, dc in zip(states, is_open, strict=True)
    ]
    shown = np.array(own)[:, None].repeat(1 << len(inputs), 1)
    rows_of = {condition: _rows(condition, inputs) for condition in set(conditions)}
    # Transitions with a condition come last, and so overrule those without.
    for is_conditional in (False, True):
        taken = np.zeros(successors.shape, np.bool_)
        for transition, condition in zip(transitions, conditions, strict=True):
            if bool(condition) == is_conditional:
                start, end = (_state(transition, key, len(states)) for key in ("fromState", "toState"))
                rows = rows_of[condition]
                if len(clashes := np.flatnonzero(taken[start] & rows)):
                    raise InputError(
                        f"two transitions conflict: in state {names[start]}, both apply "
                        f"{f'with {row_text(inputs, clashes[0])}' if is_conditional else 'always'}. "
                        f"Tell their conditions apart."
                    )
                taken[start, rows], successors[start, rows] = True, end
                shown[start, rows] = list(map(values[transition].get, outputs, own[start]))
    machine = Machine(tuple(inputs), tuple(outputs), names, successors, shown == "1", shown != "x")
    return machine.reachable(_start(states))


def _state_names(states: Sequence[Element]) -> tuple[str, ...]:
    """Returns the states' names. If any is missing or repeated, each gets its state's number too."""
    names = [signal_name(state.findtext("name", "")) for state in states]
    if all(names) and len(set(names)) == len(names):
        return tuple(names)
    return tuple(f"{name} {states[at].findtext('number', '')}".strip() for at, name in enumerate(names))


def _start(states: Sequence[Element]) -> int:
    """Returns the index of the initial state. Older files mark none, and start in the state numbered 0."""
    for key, wanted in (("isInitial", "true"), ("number", "0")):
        for at, state in enumerate(states):
            if state.findtext(key, "").strip() == wanted:
                return at
    raise InputError("has no initial state. Mark one in Digital.")


def _state(transition: Element, key: str, count: int) -> int:
    """Returns the index of the state that the transition refers to under `key`."""
    reference = "" if (end := transition.find(key)) is None else end.get("reference", "")
    found = re.fullmatch(r"[./]*states/state(?:\[(\d{1,9})\])?", reference)
    if not found or not 1 <= int(found[1] or 1) <= count:
        raise InputError("a transition joins a state that is never defined. Save it again from Digital.")
    return int(found[1] or 1) - 1


def _values(element: Element) -> _Values:
    """Returns the outputs that a state or a transition sets. The setting S=011 sets S2, S1 and S0."""
    values: _Values = {}
    for setting in filter(str.strip, re.split("[,;]", element.findtext("values", ""))):
        if not (found := re.fullmatch(r"\s*([^=]*[^=\s])\s*=\s*([01xX]+)\s*", setting)):
            raise InputError(f"cannot read the value {setting.strip()[:40]!r}. Write it like R=1 or S=0110.")
        name, digits = signal_name(found[1]), found[2].lower()
        values |= {f"{name}{at}" if digits[1:] else name: digit for at, digit in enumerate(reversed(digits))}
    return values


def _rows(condition: str, inputs: list[str]) -> Bits:
    """Tells for each row of inputs whether it meets the condition.

    Digital's = and != bind tighter than AND, and its # is OR. The rest is as in our own equations.
    """
    if not condition:
        return np.ones(len(all_rows(len(inputs))), np.bool_)
    aliases = {name: f"i{at}" for at, name in enumerate(inputs)}
    plain = re.sub(_NAME, lambda word: aliases.get(word[0], word[0]), condition)
    plain = re.sub(
        rf"({_OPERAND})\s*(!=|==?)\s*({_OPERAND})",
        lambda test: f"({test[1]} {'xor' if test[2] == '!=' else 'xnor'} {test[3]})",
        plain.replace("#", "|"),
    )
    try:
        table = read_equations(f"y = {plain}", [f"i{at}" for at in range(max(1, len(inputs)))])
    except InputError:
        raise InputError(f"cannot read the condition {condition[:60]!r}. Write it like A=1 & B=0.") from None
    return table.values[: 1 << len(inputs), 0]
