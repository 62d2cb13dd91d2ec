"""Finds the inputs of equations that declare none, and refuses a word that has two fair readings."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase

from lark import Token

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_INPUTS, MAX_OUTPUTS, check_signals
from nnembed.formats.equations.products import LETTER, cut_at_bars, is_letter, splits, without_bars
from nnembed.formats.equations.syntax import Equation, error_at
from nnembed.formats.tables.next_state import next_name

NEEDS_A_TICK = "A loop needs a tick in it, as in next(q) = d."
_TEXTBOOK_LETTERS = ("abcdef", "ghijk", "jklmn", "pqrs", "uvwxyz")


def undeclared_inputs(text: str, equations: list[Equation]) -> list[str]:
    """Returns the names that no equation defines, in the order in which they first appear.

    Raises InputError if a word could be one input or a product, if two names differ only in case and may be
    one, or if an output is used before it is defined.
    """
    outputs = [equation.output for equation in equations]
    # Each word has the index of its first equation, and its token there.
    first_use: dict[str, tuple[int, Token]] = {}
    for at, equation in enumerate(equations):
        for token in (token for token in equation.tokens if token.type == "NAME"):
            for word in [str(token)] if token in outputs else cut_at_bars(token):
                first_use.setdefault(word, (at, token))
        if equation.output in first_use:
            cause = f"{equation.output} is used before it is defined. Define it first. {NEEDS_A_TICK}"
            raise error_at(text, equation.head.start_pos, cause)
    words = [word for word in first_use if word not in outputs]
    if len(words) > MAX_INPUTS * MAX_OUTPUTS:
        check_signals(words, outputs)  # So many words are refused before each is compared with each.

    tokens = [token for equation in equations for token in equation.tokens]
    products, doubtful = _products(words, list(first_use), tokens)
    names = (name for word in words for name in products.get(word, [word]))
    inputs = [name for name in dict.fromkeys(names) if name not in outputs]
    if doubtful:
        raise InputError(
            f"{doubtful[0]} could be one input, or the product {' & '.join(products[doubtful[0]])}. "
            f"Declare the inputs, as in {_declaration(outputs, inputs)} or "
            f"{_declaration(outputs, words)}",
            line=first_use[doubtful[0]][1].line if "\n" in text else None,
        )
    for at, name in enumerate(inputs):
        number, token = first_use[name]
        # Sum beside sum is most likely a slip. But a display's segment a may well depend on an input A.
        for other in (*inputs[:at], *(outputs[:number] if is_letter(name) else outputs)):
            if _folded(other) == _folded(name):
                cause = (
                    f"{name} could be {other}, or an input of its own. Spell the two alike, "
                    f"or declare the inputs, as in {_declaration(outputs, inputs)}"
                )
                raise error_at(text, token.start_pos, cause)
    _refuse_letters_as_operators(text, tokens)
    return inputs


def _declaration(outputs: list[str], inputs: list[str]) -> str:
    """Returns an example of how to declare the inputs. next(q) has no room for them, so it needs --inputs."""
    if any("(" in output for output in outputs):
        return f"--inputs {','.join(name for name in inputs if next_name(name) not in outputs)}"
    return f"{outputs[0]}({','.join(inputs)}) = …"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _refuse_letters_as_operators(text: str, tokens: list[Token]) -> None:
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_between_factors = before.type == after.type == "BESIDE"
        if is_between_factors and re.match(r"[vVxXU]\s", text[token.start_pos : after.end_pos]):
            cause = f"{token} could be an operator, or an input. Write | or &, or declare the inputs."
            raise error_at(text, token.start_pos, cause)


def _products(
    words: list[str], used: list[str], tokens: list[Token]
) -> tuple[dict[str, list[str]], list[str]]:
    """Returns the factors of each word that may be a product, and the words that may also be a name."""
    kinds = {token.type for token in tokens}
    barred = [token for token in set(tokens) if token not in used and without_bars(token) != token]
    is_beside = "BESIDE" in kinds or any(len(cut_at_bars(token)) > 1 for token in barred)
    is_textbook = is_beside or bool(barred) or "PRIME" in kinds or "+" in tokens or "⊕" in tokens
    products, doubtful = {}, []
    for word in (word for word in words if not is_letter(word)):
        others = [other for other in used if other != word]
        ways = splits(word, others)
        factors = ways[0] if ways else _likely_factors(word, others, is_textbook, "AND" in kinds)
        # Once names stand side by side, any word may be a product, a misspelt operator or half a name.
        if factors or is_beside:
            products[word] = factors or re.findall(rf"{LETTER}|.", word)
            # In A'B + AB', the input AB is no fair reading.
            if not (is_beside and ways):
                doubtful.append(word)
    return products, doubtful


def _likely_factors(word: str, others: Sequence[str], is_textbook: bool, has_and: bool) -> list[str]:
    """Returns the factors that a word may be made of, or none for a sure name such as door or SW1."""
    letters = re.findall(LETTER, word)
    is_letters = "".join(letters) == word and len(set(letters)) == len(letters)
    if is_letters and all(len(letter) > 1 for letter in letters):  # The word is like x1x2.
        return letters
    # Among words such as WR and clk, CE is a word too. AB is a product in any company.
    is_algebra = all(is_letter(other) or _is_run(other) for other in others)
    if _is_run(word) and (is_textbook or is_algebra or word.lower() in ascii_lowercase):
        return letters
    if has_and or not is_textbook:  # Whoever writes AND, or C's operators, does not leave AND out.
        return []
    has_vowel = bool(set(word.lower()) & set("aeiou"))
    is_short = word.islower() and word.isalpha() and (len(word) == 2 or (is_algebra and not has_vowel))
    is_initials = word.isupper() and word.isalpha() and (len(word) <= 3 or not has_vowel)
    is_indexed = len(letters) <= 3 and any(len(letter) > 1 for letter in letters[:-1])
    if is_letters and (is_short or is_initials or is_indexed):  # The word is like st, KD or S0A.
        return letters
    parts = re.findall(r"[A-Z][a-z]*\d*", word)
    # A word such as BCin is cut before each of its capitals.
    return parts if "".join(parts) == word and not word.isupper() and any(map(is_letter, parts)) else []


def _is_run(word: str) -> bool:
    """Tells whether the word is made of the letters that textbooks give to inputs, as BC and xyz are."""
    letters = set(word.lower())
    is_one_case = word.isupper() or word.islower()
    return is_one_case and len(letters) == len(word) and any(letters <= set(run) for run in _TEXTBOOK_LETTERS)
