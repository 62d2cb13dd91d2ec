"""Turns a truth table that has an input q and an output next(q) into a machine whose state is such bits."""

import re
from collections.abc import Sequence

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import MAX_STATES, UNSPECIFIED, Machine, check_size
from nnembed.core.options import Options
from nnembed.core.problem import TruthTable, row_bits, row_numbers
from nnembed.core.wording import listed

# These patterns match the heading of a bit's next value. The later they come, the more else they could mean.
_NAME = r"[^\W\d][\w\[\]]*?"
# This matches headings such as Q(t+1) and Qn+1.
_IN_TIME = rf"({_NAME}) ?[(\[] ?[tnk] ?\+ ?1 ?[)\]]|([A-HJ-Zq]\d*_?[tn]) ?\+ ?1"
_CERTAIN = rf"(?i:next) ?\( ?(.+?) ?\)|{_IN_TIME}"
_LIKELY = rf"{_CERTAIN}|({_NAME}) ?[+⁺*]|({_NAME})[ _-]?(?i:next)|(?i:next)[ _-]?({_NAME})$"
_POSSIBLE = rf"{_LIKELY}|({_NAME})['’′]"
# The two columns of a bit may also differ in a word or its initials, as PS1 and NS1 do.
_PRESENT_WORD = re.compile(r"(?i)^(present|current|state|[pc]s|s(?![a-z]))[ _-]?| ?\((present|current)\)$")
_NEXT_WORD = re.compile(r"(?i)^(next([ _-]?state)?|ns|s['’′]|n(?=\d))[ _-]?| ?\(next\)$")


def next_name(bit: str) -> str:
    """Returns the name of a state bit's next value, as "next(q)" for q."""
    return f"next({bit})"


def bit_of(name: str, function: str) -> str | None:
    """Returns the argument in a name such as next(q), if it starts with `function`, and otherwise None.

    So bit_of("next(q)", "next") is "q".
    """
    found = re.fullmatch(rf"(?i){function} ?\( ?(.*?) ?\)", name)
    return found[1] if found else None


def untimed(name: str) -> str:
    """Removes the present time from a name, so that Q(t) becomes Q."""
    return re.sub(r" ?(\([tnk]\)|\[[tnk]\])", "", name) or name


def marked_bits(heading: str, is_told: bool = False) -> list[str]:
    """Returns the bits whose next values a heading stands for: Q for Q(t+1), A and B for A+B+, or else none.

    Q' counts as a next value, and not as a negation, only if `is_told` says that the sheet is a machine.
    """
    pattern, bits, rest = re.compile(_POSSIBLE if is_told else _LIKELY), [], heading[:200]
    while found := pattern.match(rest):
        bits.append(found[found.lastindex or 0])
        rest = rest[found.end() :].lstrip(" ,")
    return [] if rest else bits


def state_bits(names: Sequence[str], is_certain: bool = False, is_told: bool = False) -> dict[int, int]:
    """Maps the index of each state bit among the columns' names to the index of its next value.

    With `is_certain`, only next(Q) and forms such as Q(t+1) count. Otherwise so do Q+, Q_next and pairs such
    as PS1 and NS1, and with `is_told` also Q'.
    """
    plain, pairs = [untimed(name) for name in names], dict[int, int]()
    for at, name in enumerate(names):
        bits = marked_bits(name, is_told)
        if len(bits) == 1 and bits[0] in plain and (not is_certain or re.fullmatch(_CERTAIN, name)):
            pairs.setdefault(plain.index(bits[0]), at)
    if pairs or is_certain:
        return pairs
    present, following = _named_after(_PRESENT_WORD, names), _named_after(_NEXT_WORD, names)
    return {at: following[bit] for bit, at in present.items() if following.get(bit, at) != at}


def _named_after(word: re.Pattern[str], names: Sequence[str]) -> dict[str, int]:
    """Maps what is left of each name that has the word, once the word is removed, to the name's index."""
    return {rest: at for at, name in enumerate(names) if (rest := word.sub("", name)) not in ("", name)}


def machine_names(names: list[str], bits: dict[int, int]) -> list[str]:
    """Returns the columns' names with Q(t) as Q, and Q(t+1) or Q+ as next(Q). `bits` is from `state_bits`."""
    plain = [untimed(name) for name in names]
    for bit, following in bits.items():
        plain[following] = next_name(plain[bit])
    return plain


def asks_for_machine(options: Options, state_columns: Sequence[str]) -> bool | None:
    """Tells whether the options ask for a machine, or returns None if they do not say.

    An option that names a state's column makes it a plain signal, and so asks for a truth table.
    """
    if "kind" in options:
        return options["kind"] == Machine.kind
    named = {name.casefold() for name in (*options.get("inputs", ()), *options.get("outputs", ()))}
    if options.get("on_chip") or any(name.casefold() in named for name in state_columns):
        return False
    return True if "clock" in options else None


def unreached_notes(states: Sequence[str], machine: Machine) -> list[str]:
    """Returns a note that names those of the `states` that the machine lacks, or no note if it has them all.

    A machine lacks a listed state if it can never reach it.
    """
    reached = set(machine.states)
    if not (lost := [state for state in states if state not in reached]):
        return []
    noun = "state" if len(lost) == 1 else "states"
    return [f"Passed over the {noun} {listed(lost)}, which cannot be reached from {machine.states[0]!r}."]


def machine_with_notes(table: TruthTable) -> tuple[Machine, list[str]]:
    """Returns the machine of a table with next(…) columns, and notes for the user.

    The notes name the states that cannot be reached, and say if it does not start in the table's first state.
    """
    machine = with_memory(table)
    assert isinstance(machine, Machine)
    states = [f"{code:0{len(machine.codes)}b}" for code in _listed_states(table, list(machine.codes))]
    notes = unreached_notes(states, machine)
    if states and states[0] != machine.states[0] and not any(bit_of(name, "start") for name in table.outputs):
        notes.append(
            f"The machine starts in the state {machine.states[0]}, and its table in {states[0]}. "
            f"To start a bit at 1, add a column such as start({next(iter(machine.codes))}) that is all 1."
        )
    return machine, notes


def _listed_states(table: TruthTable, bits: list[str]) -> list[int]:
    """Returns the codes of the states for which a sheet gives a next state, in the sheet's order."""
    if table.listed is None:
        return []
    first_next = next(at for at, name in enumerate(table.outputs) if bit_of(name, "next"))
    rows = row_bits(table.listed[table.care[table.listed, first_next]], len(table.inputs))
    return list(dict.fromkeys(row_numbers(rows[:, [table.inputs.index(bit) for bit in bits]]).tolist()))


def with_memory(table: TruthTable) -> TruthTable | Machine:
    """Turns a table that has next(…) columns into a machine, and returns any other table as it is.

    Each state bit is an output too, in the place of its next(…). It starts at its start(…), or at 0.
    A sheet that does not list the state in which every bit is 0 starts in its first row instead.
    """
    bits = {bit: at for at, name in enumerate(table.outputs) if (bit := bit_of(name, "next"))}
    starts = {bit: at for at, name in enumerate(table.outputs) if (bit := bit_of(name, "start"))}
    if not bits:
        return table
    for bit in (*bits, *starts):
        if bit not in table.inputs or bit not in bits:
            raise InputError(f"the state bit {bit!r} needs both its present value and its {next_name(bit)}.")
    start_values = table.values if table.listed is None else table.values[table.listed]
    if varying := [bit for bit, at in starts.items() if len(set(start_values[:, at])) > 1]:
        raise InputError(f"start({varying[0]}) must be 0 or 1.")
    inputs = [name for name in table.inputs if name not in bits]

    # The arrays are rearranged as states × rows of inputs × outputs.
    order = [*(table.inputs.index(name) for name in (*bits, *inputs)), len(table.inputs)]
    by_input, by_state = (*[2] * len(table.inputs), -1), (1 << len(bits), 1 << len(inputs), -1)
    values = table.values.reshape(by_input).transpose(order).reshape(by_state)
    care = table.care.reshape(by_input).transpose(order).reshape(by_state)
    columns = list(bits.values())
    if (care[..., columns].any(axis=2) != care[..., columns].all(axis=2)).any():
        raise InputError("a row leaves only some bits of the next state open. Give all of them, or none.")
    successors = np.where(care[..., columns[0]], row_numbers(values[..., columns]), UNSPECIFIED)

    start = int(row_numbers([bit in starts and start_values[0, starts[bit]] for bit in bits]))
    if not starts and (in_sheet := _listed_states(table, list(bits))) and start not in in_sheet:
        start = in_sheet[0]
    codes, reached = [start], {start, UNSPECIFIED}
    for code in codes:  # The list grows as new states are reached.
        codes += (fresh := sorted(set(successors[code].tolist()) - reached))
        reached.update(fresh)
        if len(codes) > MAX_STATES:
            check_size(len(codes), len(inputs))
    numbers = np.full((1 << len(bits)) + 1, UNSPECIFIED)
    numbers[codes] = range(len(codes))
    present = row_bits(codes, len(bits))
    values, care = values[codes], care[codes]
    values[..., columns], care[..., columns] = present[:, None], True
    shown = [at for at in range(len(table.outputs)) if at not in starts.values()]
    return Machine(
        tuple(inputs),
        tuple(bit_of(table.outputs[at], "next") or table.outputs[at] for at in shown),
        tuple(f"{code:0{len(bits)}b}" for code in codes),
        numbers[successors[codes]],
        values[..., shown],
        care[..., shown],
        dict(zip(bits, present.T, strict=True)),
    )
