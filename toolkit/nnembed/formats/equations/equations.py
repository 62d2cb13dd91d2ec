"""Evaluates Boolean equations, such as "sum = a ^ b; carry = a & b" or "F(A,B,C) = A'B + BC"."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise

import numpy as np
from lark import Token, Tree

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.problem import MAX_INPUTS, Bits, TruthTable, all_rows, check_signals, row_numbers
from nnembed.formats.built_in import GATES
from nnembed.formats.equations.minterms import read_lists
from nnembed.formats.equations.products import factors
from nnembed.formats.equations.syntax import Equation, error_at, parse
from nnembed.formats.equations.undeclared_inputs import NEEDS_A_TICK, undeclared_inputs
from nnembed.formats.tables.next_state import with_memory

_Node = Tree[Token] | Token
_OPERATORS = {name.upper(): function for name, function in GATES.items()} | {"BESIDE": GATES["and"]}


def read_logic(text: str, named: Sequence[str] = ()) -> TruthTable | Machine:
    """Reads equations as a truth table, or as a state machine if one defines a next state, as next(q) does.

    `named` gives the inputs in order, as it does for `read_equations`.
    """
    return with_memory(read_equations(text, named))


def read_equations(text: str, named: Sequence[str] = ()) -> TruthTable:
    """Returns the truth table of the equations, in which any next(q) is an output and q an input.

    The inputs are those `named`, or else those that the equations declare, or else the names that none
    defines.
    """
    text = unicodedata.normalize("NFC", text)
    equations = parse(text)
    of_one_name = [each for each in equations if len(each.declared) == 1]
    bits = [each.declared[0] for each in of_one_name if each.output.lower() == "next"]
    if not bits:
        return _table(text, equations, named)
    written = [_named_for_its_bit(text, each, bits) for each in equations]
    # A next value is needed only at the tick, so its equation may use any output.
    in_order = sorted(written, key=lambda each: "(" in each.output)
    inputs = [name for name in named or undeclared_inputs(text, in_order) if name not in bits]
    if len(inputs) + len(set(bits)) > MAX_INPUTS:
        raise InputError(f"there are too many state bits and inputs: together, the limit is {MAX_INPUTS}.")
    table = _table(text, in_order, [*inputs, *dict.fromkeys(bits)])
    return table.only([table.outputs.index(each.output) for each in written])


def _named_for_its_bit(text: str, equation: Equation, bits: list[str]) -> Equation:
    """Makes next(q) or start(q) the name of the equation's output, and counts q as a name in use.

    Any other equation is returned as it is.
    """
    if equation.output in bits:
        cause = f"{equation.output} has both a next(…) and an equation of its own. Keep one."
        raise error_at(text, equation.head.start_pos, cause)
    if equation.output.lower() not in ("next", "start") or len(equation.declared) != 1:
        return equation
    (bit,) = equation.declared
    tokens = [*equation.tokens, Token.new_borrow_pos("NAME", bit, equation.head)]
    return equation._replace(output=f"{equation.output.lower()}({bit})", declared=[], tokens=tokens)


def _table(text: str, equations: list[Equation], named: Sequence[str]) -> TruthTable:
    outputs = _outputs(text, equations)
    declared = list(dict.fromkeys(name for each in equations for name in each.declared))
    inputs = list(named) or [name for name in declared if name not in outputs]
    for equation in equations:
        if not inputs and _kind(equation.body) == "LISTS":
            cause = (
                f"rows' numbers need the inputs in order. Declare them, as in {equation.output}(A,B,C) = …"
            )
            raise error_at(text, equation.head.start_pos, cause)
    inputs = inputs or undeclared_inputs(text, equations)
    check_signals(inputs, outputs)

    known = dict(zip(inputs, np.ascontiguousarray(all_rows(len(inputs)).T), strict=True))
    values, care = np.ones((2, 1 << len(inputs), len(outputs)), bool)
    for at, equation in enumerate(equations):
        if unknown := [name for name in equation.declared if name not in known]:
            cause = f"{unknown[0]} is no input, and no output above this one. Define it first."
            raise error_at(text, equation.head.start_pos, cause)
        own_inputs = equation.declared or inputs
        if _kind(equation.body) == "LISTS":
            with _blaming(text, equation.tokens[0]):
                values[:, at], care[:, at] = _listed(equation, own_inputs, known)
        else:
            scope = {name: known[name] for name in (*own_inputs, *outputs[:at]) if name in known}
            values[:, at] = _Evaluation(text, scope, outputs).value(equation.body)
        if care[:, at].all():  # A later equation cannot build on a value that is left open.
            known[equation.output] = values[:, at].copy()
    return TruthTable(tuple(inputs), tuple(outputs), values, care)


@contextmanager
def _blaming(text: str, token: Token) -> Iterator[None]:
    """Makes any InputError point at the token."""
    try:
        yield
    except InputError as error:
        raise error_at(text, token.start_pos, error.cause) from None


def _kind(node: _Node) -> str:
    return node.type if isinstance(node, Token) else ""


def _outputs(text: str, equations: list[Equation]) -> list[str]:
    outputs: dict[str, None] = {}
    for equation in equations:
        if equation.output in outputs:
            cause = f"{equation.output} is defined twice. Give each output its own name."
            raise error_at(text, equation.head.start_pos, cause)
        outputs[equation.output] = None
    check_signals((), list(outputs), needs_input=False)
    # Unless it is the fourth segment of a display, a list called d is how some books give don't-cares.
    for above, equation in pairwise(equations):
        is_lists = _kind(above.body) == _kind(equation.body) == "LISTS"
        if is_lists and equation.output.lower() in ("d", "dc") and above.output.lower() != "c":
            cause = (
                f"{equation.output} could be an output, or the don't-cares of {above.output}. "
                f"Give the output another name, or write {above.output} = Σm(…) + d(…)."
            )
            raise error_at(text, equation.head.start_pos, cause)
    return list(outputs)


def _listed(equation: Equation, order: list[str], known: dict[str, Bits]) -> tuple[Bits, Bits]:
    """Returns the values of an equation that lists minterms or maxterms, and which of them matter."""
    check_signals(order, [equation.output])
    values, care = read_lists(str(equation.body), len(order))
    rows = row_numbers(np.column_stack([known[name] for name in order]))
    return values[rows], care[rows]


class _Evaluation:
    """Evaluates an equation's parse tree on every row, given the columns of the names that it may use."""

    def __init__(self, text: str, known: dict[str, Bits], outputs: list[str]) -> None:
        self._text, self._known, self._outputs = text, known, outputs

    def value(self, node: _Node) -> Bits:
        if _kind(node) == "CONSTANT":
            return np.full_like(next(iter(self._known.values())), str(node).lower() in ("1", "true"))
        if isinstance(node, Token):
            return reduce(np.logical_and, self._factors(node))
        if node.data == "negated":
            kinds = [*map(_kind, node.children)]
            operand = node.children[kinds.count("NOT")]
            # As in a textbook, ~AB negates only A, and AB' only B.
            parts = self._factors(operand) if _kind(operand) == "NAME" else [self.value(operand)]
            parts[0] = parts[0] ^ bool(kinds.count("NOT") % 2)
            parts[-1] = parts[-1] ^ bool(kinds.count("PRIME") % 2)
            return reduce(np.logical_and, parts)
        result = self.value(node.children[0])
        for operator, operand in zip(node.children[1::2], node.children[2::2], strict=True):
            assert isinstance(operator, Token)
            if operator.type in ("NAND", "NOR", "XNOR") and len(node.children) > 3:
                cause = f"a chain with {operator} is ambiguous. Add parentheses."
                raise error_at(self._text, operator.start_pos, cause)
            result = _OPERATORS[operator.type](result, self.value(operand))
        return result

    def _factors(self, word: _Node) -> list[Bits]:
        assert isinstance(word, Token)
        with _blaming(self._text, word):
            if word in self._outputs and word not in self._known:
                raise InputError(
                    f"{word} cannot be used here: it is defined further on, or has don't-cares. "
                    f"{NEEDS_A_TICK}"
                )
            return [self._known[name] ^ is_barred for name, is_barred in factors(str(word), self._known)]
