"""Boolean equations, such as "sum = a ^ b; carry = a & b"."""

import re
from collections.abc import Callable
from functools import cache
from string import ascii_lowercase

import numpy as np
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from nnembed.errors import InputError
from nnembed.problem import Bits, TruthTable, all_rows, check_signals

MAX_NESTING = 50
MAX_CHARACTERS = 200_000

# An output is a name with "=" after it. So an equation may run over several lines, and be named "xor".
_GRAMMAR = r"""
start: _END* (equation _END*)+
equation: OUTPUT "=" either
?either: differ ((OR | NOR) differ)*
?differ: both ((XOR | XNOR) both)*
?both: negated ((AND | NAND) negated)*
?negated: NOT* atom PRIME*
?atom: NAME | CONSTANT | "(" either ")"

NAME: /[^\W\d]\w*(\[\d+\])?/
OUTPUT.3: NAME /(?=\s*=(?!=))/
OR.2: /\|\|?|[+∨]|or\b/i
NOR.2: /nor\b/i
XOR.2: /[\^⊕]|xor\b/i
XNOR.2: /xnor\b/i
AND.2: /&&?|[*·⋅∧]|and\b/i
NAND.2: /nand\b/i
NOT.2: /[~!¬]|not\b/i
PRIME: /['’′]/
CONSTANT.2: /(0|1|true|false)\b/i
_END: /[;,]/
%ignore /\s+|#[^\n]*/
"""
_OPERATORS: dict[str, Callable[[Bits, Bits], Bits]] = {
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
}
_OPERAND_STARTS = ("NAME", "CONSTANT", "LPAR", "NOT")


def read_equations(text: str) -> TruthTable:
    """The inputs are the names that no equation defines, in the order in which they first appear."""
    equations = _parse(text)
    inputs, outputs = _signals(text, equations)
    check_signals(inputs, outputs)
    _refuse_implied_and(equations, inputs)
    known = dict(zip(inputs, np.ascontiguousarray(all_rows(len(inputs)).T), strict=True))

    def value(node: Tree[Token] | Token) -> Bits:
        if isinstance(node, Token):
            constant = node.type == "CONSTANT"
            return np.full(1 << len(inputs), node.lower() in ("1", "true")) if constant else known[node]
        if node.data == "negated":
            (operand,) = (part for part in node.children if _kind(part) not in ("NOT", "PRIME"))
            return value(operand) if len(node.children) % 2 else ~value(operand)
        result = value(node.children[0])
        for operator, operand in zip(node.children[1::2], node.children[2::2], strict=True):
            if _kind(operator) in ("NAND", "NOR", "XNOR") and len(node.children) > 3:
                assert isinstance(operator, Token)
                raise _error(
                    text, operator.start_pos, f"a chain with {operator} is ambiguous. Add parentheses."
                )
            result = _OPERATORS[_kind(operator)](result, value(operand))
        return result

    for name, equation in zip(outputs, equations, strict=True):
        known[name] = value(equation.children[1])
    values = np.column_stack([known[name] for name in outputs])
    return TruthTable(tuple(inputs), tuple(outputs), values, np.ones_like(values))


def _kind(node: Tree[Token] | Token) -> str:
    return node.type if isinstance(node, Token) else ""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _parse(text: str) -> list[Tree[Token]]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the equations are longer than the limit of {MAX_CHARACTERS:,} characters.")
    parser, depth = _parser().parse_interactive(text), 0
    try:
        for token in parser.iter_parse():
            depth += (token == "(") - (token == ")")
            if depth > MAX_NESTING:
                raise _error(
                    text, token.start_pos, f"parentheses nest deeper than the limit of {MAX_NESTING}."
                )
        equations: list[Tree[Token]] = parser.feed_eof().children  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        cause = f"{error.char!r} has no meaning here. Use names, 0, 1, & | ^ ~ and parentheses."
        raise _error(text, error.pos_in_stream, cause) from None
    except UnexpectedToken as error:
        ended = error.token.type == "$END"
        found = "the end" if ended else repr(error.token.value)
        position = len(text.rstrip()) if ended else error.token.start_pos
        raise _error(text, position, f"expected {_wanted(error, depth)}, but found {found}.") from None
    return equations


def _wanted(error: UnexpectedToken, depth: int) -> str:
    if "NAME" in error.expected:
        return "a name, 0, 1 or '('"
    if not error.expected & {"OR", "RPAR"} and "OUTPUT" in error.expected and error.token.type != "RPAR":
        return "an equation such as y = a & b"
    if depth > 0 and error.token.type not in _OPERAND_STARTS:
        return "')'"
    return "an operator such as & | ^"


def _signals(text: str, equations: list[Tree[Token]]) -> tuple[list[str], list[str]]:
    inputs: dict[str, None] = {}
    outputs: dict[str, None] = {}
    for equation in equations:
        output, *used = equation.scan_values(lambda token: _kind(token) in ("OUTPUT", "NAME"))
        inputs.update({str(name): None for name in used if name not in outputs})
        assert isinstance(output, Token)
        if output in outputs:
            raise _error(text, output.start_pos, f"{output} is defined twice. Give each output its own name.")
        if output in inputs:
            cause = f"{output} is used before it is defined. Define it first; nothing can feed back."
            raise _error(text, output.start_pos, cause)
        outputs[str(output)] = None
    return list(inputs), list(outputs)


def _refuse_implied_and(equations: list[Tree[Token]], inputs: list[str]) -> None:
    """A textbook's AB + BC + AC would otherwise pass for the OR of three inputs."""
    letters = "".join(sorted(set("".join(inputs).lower())))
    is_textbook = ascii_lowercase.startswith(letters) or letters in "wxyz"
    products = [name for name in inputs if 1 < len(name) == len(set(name.lower()))]
    if is_textbook and products and not any(next(each.find_data("both"), None) for each in equations):
        raise InputError(
            f"{products[0]} could be one input or a product. "
            f"Write {' & '.join(products[0])}, or give the input another name."
        )


def _error(text: str, position: int | None, cause: str) -> InputError:
    """Shows the surroundings of the position, with a caret under it."""
    above = text[:position].split("\n")
    before, after = above[-1], text[position:].split("\n")[0]
    shown = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", before[-50:] + after[:20]).rstrip()
    return InputError(
        f"syntax error at column {len(before) + 1}: {cause}\n  {shown}\n  {' ' * len(before[-50:])}^",
        line=len(above) if "\n" in text else None,
    )
