"""Turns a reader's error, which is written for someone at the command line, into sentences for a student."""

import re

from nnembed.core.errors import InputError
from nnembed.core.spec import Spec
from nnembed.kits.capabilities import Judge
from nnembed.marking.mark import FaultyWorkError, Mark, sentence, unjudged, with_subject

_SAVE_AGAIN = "Hand it in just as nnembed or the worksheet saved it."
_TOML = "is not valid TOML: "
# Each pattern matches a library's or a reader's error, and maps to plain words. The first match is used.
_PLAINLY = {
    r"is not valid JSON: .*": f"is not valid JSON, so it was cut short or edited. {_SAVE_AGAIN}",
    r'this nnembed reads model files with "format".*|Expected `object`, got [^$]*': (
        f"is neither a model nor a saved worksheet that nnembed can read. {_SAVE_AGAIN}"
    ),
    r"Object missing required field `(\w+)`.*": rf'the model lacks an entry "\1". {_SAVE_AGAIN}',
    r"Object contains unknown field `([^`]*)`.*": rf'the model has an unknown entry "\1". {_SAVE_AGAIN}',
    r".* - at `(?:key` in `)?\$\.?([^`]*)`": rf"the model has a wrong value at \1. {_SAVE_AGAIN}",
    r".*maximum recursion depth.*": "has too many brackets within brackets to be read.",
    _TOML + r"(?:Unterminated string|Illegal character '\\n').*": "a quotation mark is left open. Close it.",
    _TOML + r"(?:Cannot (?:overwrite|declare)|Duplicate).*": "a key or a section is given twice. Keep one.",
    _TOML + r"Unclosed inline table at column (\d+)\.(.*)": r"a comma or a } is missing at column \1.\2",
    _TOML + r"Unclosed array at column (\d+)\.(.*)": r"a comma or a ] is missing at column \1.\2",
    _TOML + r"Expected '(.)' [^.]* at column (\d+)\.(.*)": r"the sign \1 is missing at column \2.\3",
    _TOML + r".*? at column (\d+)\.(.*)": r"the text at column \1 is not valid TOML.\2",
    _TOML + r".*": "ends in the middle of a value. Close each bracket and quotation mark.",
    r"unknown key ('[^']*')\. .*Choose from: format, spec.*": (
        r"the key \1 stands above every section, where it means nothing. Start each unit with [units.NAME]."
    ),
    r"unknown (key .*?)\.( .*)": r"the \1 is unknown.\2",
    r"syntax error at column \d+: expected ([^\n]*)\n *([^\n]*)\n.*": (
        r'the equation "\2" cannot be read: nnembed expected \1'
    ),
    r"syntax error at column \d+: ([^\n]*)\n *([^\n]*)\n.*": r'the equation "\2" cannot be read: \1',
    r"has (\d+ values, .*)": r"there are \1",
    r"is not an Intel HEX file: .*": "is a damaged HEX file. Export the compiled binary again.",
    r"is a damaged ELF file: .*": "is a damaged ELF file. Compile the program again.",
    r"is not well-formed XML \(.*\)\.(.*)": r"is not well-formed XML, so it was cut short or edited.\1",
    r"is not a text file\.": "is not plain text, though its name says so. Save it again as text, in UTF-8.",
}
_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z])")
_OPTION = re.compile(r"(?<![\w'\"-])--[a-z]{2}|\bnnembed [a-z]+ [A-Z]")


def error_mark(error: InputError, spec: Spec) -> Mark:
    """Returns the mark of work that raised `error`, with the cause in words for a student.

    It scores 0 if the work itself is at fault, and otherwise has no score.
    """
    return unjudged(_reason(error, spec), 0.0 if isinstance(error, FaultyWorkError) else None)


def _reason(error: InputError, spec: Spec) -> str:
    cause = error.cause
    for pattern, plain in _PLAINLY.items():
        if match := re.fullmatch(pattern, cause, re.S):
            cause = match.expand(plain)
            break
    # A student cannot give `grade` an option, so advice to give one is replaced by what the task needs.
    sentences = _SENTENCE_END.split(" ".join(cause.split()))
    if isinstance(error, FaultyWorkError) and any(map(_OPTION.search, sentences)):
        kept = [each for each in sentences if not _OPTION.search(each)] or ["is not clear as it stands."]
        sentences = [*kept, _what_to_write(spec)]
    cause = with_subject(" ".join(sentences))
    if cause.startswith("cannot "):
        cause = f"nnembed {cause}"
    is_of_one_line = error.line and not re.match(r"the file (has no |is empty)|line \d|this line", cause)
    if error.line and cause.startswith("this line"):
        cause = f"line {error.line}{cause.removeprefix('this line')}"
    text = sentence(f"in line {error.line}, {cause}" if is_of_one_line else cause)
    return re.sub(r"^Nnembed", "nnembed", text)


def _what_to_write(spec: Spec) -> str:
    inputs, outputs = spec.signal_names
    if judge := Judge.find(spec):
        return judge.answer_advice.format(names=",".join((*inputs, *outputs)))
    return "Hand in the file that your worksheet saves."
