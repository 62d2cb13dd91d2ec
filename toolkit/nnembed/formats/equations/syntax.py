"""Parses Boolean equations.

Tokens that stand side by side get their AND here. A word such as AB is cut into names later, once the names
are known.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from nnembed.core.errors import InputError
from nnembed.formats.equations.minterms import LISTS
from nnembed.formats.equations.products import is_letter, splits, without_bars

MAX_NESTING = 50
MAX_CHARACTERS = 200_000

# The class \w leaves out accents and bars, the vowel signs of some scripts, and the joiners of Persian.
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0dff\u0e31-\u0e4e\u200c\u200d"
_NAME = rf"[^\W\d][\w{_MARKS}]*(?:\[\d+\])?"
_WORD_END = rf"(?![\w{_MARKS}])"

# An output is a name with "=" after it. So an equation may run over several lines, and be named "xor".
_GRAMMAR = rf"""
start: _END* (equation _END*)+
equation: OUTPUT "=" (either | LISTS)
?either: differ ((OR | NOR) differ)*
?differ: both ((XOR | XNOR) both)*
?both: negated ((AND | NAND | BESIDE) negated)*
?negated: NOT* atom PRIME*
?atom: NAME | CONSTANT | group
group: "(" either ")"

NAME: /{_NAME}/
OUTPUT.4: /{_NAME}([+⁺*]|[ \t]*\([^()=]*\))?(?=\s*=(?!=))/
LISTS.3: /{LISTS}/
OR.2: /\|\|?|[+∨]|or{_WORD_END}/i
NOR.2: /[↓⊽]|nor{_WORD_END}/i
XOR.2: /[\^⊕⊻]|xor{_WORD_END}/i
XNOR.2: /⊙|xnor{_WORD_END}/i
AND.2: /&&?|[*·⋅∙•×∧]|\.(?!\d)|and{_WORD_END}/i
NAND.2: /[↑⊼]|nand{_WORD_END}/i
NOT.2: /[~!¬]|not{_WORD_END}/i
PRIME: /['’‘′´`]/
CONSTANT.2: /(0|1|true|false){_WORD_END}/i
_END: /[;,]/
COMMENT: /#[^\n]*/
%declare BESIDE
%ignore /\s+/
%ignore COMMENT
"""
_NEXT_VALUE = re.compile(rf"({_NAME})(?:[+⁺*]|[ \t]*\( ?t ?\+ ?1 ?\))")  # This matches Q+, Q* and Q(t+1).
_OPERAND_STARTS = ("NAME", "CONSTANT", "LPAR", "NOT")
_OPERAND_ENDS = ("NAME", "CONSTANT", "RPAR", "PRIME")
# These match the product term that follows a # if that is CUPL's OR. Words with only a space between are
# prose.
_FACTOR = rf"[!~¬(\s]*+(?>{_NAME})['’′)]*+"
_JOINT = r"\s*[&*·∧$]+|\s+\.|\.(?!\s)|(?<=['’′)])|\s*(?=[!~¬(]|\w\d*\b)"
_TERM = re.compile(rf"{_FACTOR}(?:(?:{_JOINT}){_FACTOR})*+\s*(?=[;#+|∨]|[&$]?$)")


class Equation(NamedTuple):
    """One parsed equation. `head` is the token before its equals sign, and `body` is what follows the sign.

    For F(A,B) = A + B, the `output` is F, and the `declared` inputs are A and B.
    """

    head: Token
    output: str
    declared: list[str]
    body: Tree[Token] | Token
    tokens: list[Token]  # These are the body's tokens, without its parentheses.


def parse(text: str) -> list[Equation]:
    """Returns the equations of a text, in order, or raises InputError at the first syntax error."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the equations are longer than the limit of {MAX_CHARACTERS:,} characters.")
    if re.search(r"\( ?t ?\+ ?1 ?\)\s*=", text):
        text = text.replace("(t)", "   ")  # Q(t) then means Q, and not a product.
    parser, depth = _parser().parse_interactive(), 0
    try:
        for token in _tokens(text):
            depth += (token == "(") - (token == ")")
            if depth > MAX_NESTING:
                cause = f"parentheses nest deeper than the limit of {MAX_NESTING}."
                raise error_at(text, token.start_pos, cause)
            parser.feed_token(token)
        equations: list[Tree[Token]] = parser.feed_eof().children  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        cause = f"{error.char!r} has no meaning here. Use names, 0, 1, & | ^ ~ and parentheses."
        if error.char in "\u0304\u0305":
            cause = "a bar can stand only over a name. For a longer one, write (A + B)'."
        raise error_at(text, error.pos_in_stream, cause) from None
    except UnexpectedToken as error:
        ended = error.token.type == "$END"
        found = "the end" if ended else repr(error.token.value[:40])
        position = len(text.rstrip()) if ended else error.token.start_pos
        raise error_at(text, position, f"expected {_wanted(error, depth)}, but found {found}.") from None
    return [_equation(text, tree) for tree in equations]


def _equation(text: str, tree: Tree[Token]) -> Equation:
    head, *tokens = tree.scan_values(lambda node: isinstance(node, Token))
    output, bracket, arguments = _NEXT_VALUE.sub(r"next(\1)", head).partition("(")
    declared = [name.strip() for name in arguments[:-1].split(",")] if bracket else []
    if len(set(declared)) < len(declared) or not all(re.fullmatch(_NAME, name) for name in declared):
        raise error_at(text, head.start_pos, "list each input once, with commas between, as in F(A,B,C).")
    return Equation(head, output.strip(), declared, tree.children[1], tokens)


def error_at(text: str, position: int | None, cause: str) -> InputError:
    """Returns an InputError for a syntax error, which quotes the text with a caret under the position."""
    above = text[:position].split("\n")
    before, after = above[-1], text[position:].split("\n")[0]
    shown = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", before[-50:] + after[:20]).rstrip()
    return InputError(
        f"syntax error at column {len(before) + 1}: {cause}\n  {shown}\n  {' ' * len(before[-50:])}^",
        line=len(above) if "\n" in text else None,
    )


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _tokens(text: str) -> Iterator[Token]:
    """Yields the text's tokens without comments, and with a BESIDE token between factors that lack an AND."""
    tokens = [token for token in _parser().lex(text, dont_ignore=True) if not token.isspace()]
    names = {str(token) for token in tokens if token.type == "NAME"}
    previous = Token("_END", "")
    for at, token in enumerate(tokens):
        is_open = previous.type in _OPERAND_ENDS
        if token.type == "COMMENT":
            is_bare = at > 1 and tokens[at - 2] == "="
            if is_open and _could_be_or(token[1:], names, is_bare or token.start_pos == previous.end_pos):
                cause = (
                    "this # could be OR, as in CUPL, or start a comment. Write | for OR, or ## for a comment."
                )
                raise error_at(text, token.start_pos, cause)
            continue
        if is_open and _is_factor(token, previous, tokens[at + 1 : at + 3]):
            yield Token.new_borrow_pos("BESIDE", "", token)
        yield token
        previous = token


def _is_factor(token: Token, previous: Token, following: list[Token]) -> bool:
    """Tells whether the token starts another factor of a product.

    One on a new line does not, since that line has more likely lost its "y =". Nor does an index, as in a(1).
    """
    is_index = token == "(" and [each.type for each in following] == ["CONSTANT", "RPAR"]
    is_start = token.type in ("NAME", "LPAR") or token in ("~", "!", "¬")
    return is_start and not is_index and previous.type != "CONSTANT" and token.line == previous.end_line


def _could_be_or(comment: str, names: set[str], is_expected: bool) -> bool:
    """Tells whether the text after a # could be a product term, so that the # may be CUPL's OR."""
    if not (term := _TERM.match(comment)):
        return False
    word, following = term[0].strip(), comment[term.end() :][:1]
    has_operator = re.search(r"[&*·.∧$!~¬'’′]", word) or without_bars(word) != word
    if is_expected or has_operator or following in (";", "#", "&"):
        return True
    if following:  # More follows the term, as in "sum = a ^ b  # a + b".
        return is_letter(word) and word not in names
    # A single word is a remark, such as "carry", unless it looks like one of the inputs.
    is_gate = word.lower() in ("and", "or", "not", "xor", "nand", "nor", "xnor")
    is_short = not is_gate and re.fullmatch(r"[a-zA-Z]\d*|[A-Z]{2,3}\d*", word)
    return bool(is_short or splits(word.replace(" ", ""), names))


def _wanted(error: UnexpectedToken, depth: int) -> str:
    """Returns the words for what the parser expected where it failed."""
    if "NAME" in error.expected:
        return "a name, 0, 1 or '('"
    if not error.expected & {"OR", "RPAR"} and "OUTPUT" in error.expected and error.token.type != "RPAR":
        return "an equation such as y = a & b"
    if depth > 0 and error.token.type not in _OPERAND_STARTS:
        return "')'"
    return "an operator such as & | ^"
