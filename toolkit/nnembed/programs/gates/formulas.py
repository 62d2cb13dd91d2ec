"""A gate network as plain arithmetic in C: a line for each unit, as a textbook would write it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.model import Model
from nnembed.firmware.c_text import identifiers, signed_sum
from nnembed.programs.logic.stored import stored_values

_INT_LIMIT = 2**15  # an int may have only 16 bits
# What could be a macro, a type, a keyword of C or C++, or a name that the function around the units uses.
_TAKEN = re.compile(
    r"[A-Z][A-Z0-9_]{2,}|\w+_t|(network|flip)_\w+|\w+_(eq|cast)|co_\w+|in|out|inputs|outputs|memory|"
    r"next_memory|linux|unix|i386|"
    r"align(as|of)|and|asm|auto|bit(and|or)|bool|break|case|catch|char|class|compl|concept|const\w*|continue|"
    r"decltype|default|delete|do|double|else|enum|explicit|export|extern|false|float|for|friend|goto|if|inline|"
    r"int|long|mutable|namespace|new|noexcept|not|nullptr|operator|or|private|protected|public|register|"
    r"requires|restrict|return|short|signed|sizeof|static\w*|struct|switch|template|this|thread_local|throw|"
    r"true|try|type\w+|union|unsigned|using|virtual|void|volatile|while|xor|errno|mips|sparc|sun|vector|pixel"
)


@dataclass(frozen=True)
class Statement:
    name: str  # the unit's
    type: str
    variable: str
    expression: str


@dataclass(frozen=True)
class Field:
    """Of the structure that holds a network's memory."""

    type: str
    variable: str
    next: str  # the variable of its unit
    is_read: bool


@dataclass(frozen=True)
class Formulas:
    inputs: dict[str, str]  # the variable of each that is read
    units: tuple[Statement, ...]
    outputs: dict[str, str]  # the expression of each
    memory: dict[str, Field]


def plan_formulas(model: Model) -> Formulas:
    units, bounds = model.live_units(), model.bounds()
    tails = identifiers([*model.sources, *(unit.name for unit in units)])
    variables = {
        name: f"n_{tail}_" if tail[0].isdigit() else tail + "_" * bool(_TAKEN.fullmatch(tail))
        for name, tail in tails.items()
    }
    steps = {unit.name for unit in units if unit.activation == "step"}
    kinds = {
        name: "bool" if stored.next in steps else "int16_t" for name, stored in stored_values(model).items()
    }
    ranges = model.source_ranges() | {name: each.value for name, each in bounds.items()}
    statements = []
    truths = {
        name: variables[name] if kind == "bool" else f"({variables[name]} != 0)"
        for name, kind in kinds.items()
    }
    for unit in units:
        most = abs(unit.bias) + sum(
            abs(weight) * max(1, *map(abs, ranges[name])) for name, weight in unit.weights.items()
        )
        terms = [(weight, variables[name]) for name, weight in unit.weights.items()]
        is_long = most >= _INT_LIMIT or unit.shift > 15
        total = formula(terms, unit.bias, is_long)
        variable, argument = variables[unit.name], f"({total}) >> {unit.shift}" if unit.shift else total
        if unit.activation == "step":  # no shift changes a sign
            statements.append(Statement(unit.name, "bool", variable, f"{total} >= 0"))
            truths[unit.name] = variable
        else:
            if is_long and unit.activation != "linear":  # A long may be wider than the function's argument.
                argument = f"(int32_t)({argument})"
            value = argument if unit.activation == "linear" else f"network_{unit.activation}({argument})"
            bits = 16 if max(map(abs, bounds[unit.name].value)) < _INT_LIMIT else 32
            statements.append(
                Statement(
                    unit.name,
                    f"int{bits}_t",
                    variable,
                    f"(int{bits}_t)({value})" if unit.activation == "linear" else value,
                )
            )
            truths[unit.name] = f"({variable} >= {ACTIVATIONS[unit.activation].true_from})"
    read = {name: variables[name] for name in model.inputs if any(name in unit.weights for unit in units)}
    used = {*model.outputs.values(), *(name for unit in units for name in unit.weights)}
    memory = {
        name: Field(kinds[name], variables[name], variables[stored.next], name in used)
        for name, stored in stored_values(model).items()
    }
    outputs = {output: truths[name] for output, name in model.outputs.items()}
    return Formulas(read, tuple(statements), outputs, memory)


def formula(terms: Sequence[tuple[int, str]], bias: int, is_long: bool = False) -> str:
    """A long one starts from its bias, as the bounds on its partial sums do, and has only long products."""
    suffix = "L" * is_long
    parts = [(weight, f"{abs(weight)}{suffix}*" * (abs(weight) != 1) + name) for weight, name in terms]
    if is_long or bias or not parts:
        parts.insert(0 if is_long else len(parts), (bias, f"{abs(bias)}{suffix}"))
    return signed_sum(parts)
