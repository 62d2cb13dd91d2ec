"""Reads a student's answer, and pairs its signals with the teacher's."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import read_text
from nnembed.core.kind import KINDS
from nnembed.core.options import Options
from nnembed.core.spec import Spec
from nnembed.formats.built_in import built_in
from nnembed.formats.project.project_file import read_own_work
from nnembed.formats.sheet_kind import first_that_reads
from nnembed.formats.sheets.names import position_of
from nnembed.formats.source import read_file

ANSWER_SUFFIXES = (
    *(".toml", ".json", ".txt", ".md", "", ".eq", ".eqn", ".csv", ".tsv", ".xlsx"),
    *(".pla", ".tru", ".truth", ".kiss2", ".kiss", ".fsm"),
)


def read_answer(path: Path, wanted: Spec) -> Spec:
    """Reads a student's file as an answer to the task `wanted`.

    Where the file leaves something open, such as which columns are outputs, the task's names settle it.
    Raises InputError if the file is unreadable, only names a built-in, is of another kind than the task, or
    has signals that do not match the task's.
    """
    if path.suffix.lower() in (".txt", "") and _names_a_built_in(text := read_text(path).strip()):
        raise InputError(f"only names {text!r}, which is no answer. Write your own equations or table.")
    inputs, outputs = wanted.signal_names
    hints: tuple[Options, ...] = ({}, {"outputs": outputs}, {"inputs": inputs})
    return first_that_reads(*(partial(_read, path, wanted, hint) for hint in hints))


def match_signals(answer: Spec, wanted: Spec) -> tuple[list[int], list[int]]:
    """Pairs an answer's signals with the task's by name, or raises InputError if that fails.

    Returns the index of each of the answer's inputs among the task's, and the index of each of the task's
    outputs among the answer's. Case is ignored. An answer may omit an input or add outputs, and if both have
    a single output, it may have any name.
    """
    (inputs, outputs), (wanted_inputs, wanted_outputs) = answer.signal_names, wanted.signal_names
    if strangers := [name for name in inputs if position_of(name, wanted_inputs) is None]:
        raise InputError(f"{strangers[0]!r} is not an input. Call the inputs {', '.join(wanted_inputs)}.")
    places = [position_of(name, outputs) for name in wanted_outputs]
    if len(outputs) == len(wanted_outputs) == 1:
        places = [0]
    if None in places:
        raise InputError(
            f"nothing in it gives the output {wanted_outputs[places.index(None)]!r}. "
            f"Call the {'outputs' if len(places) > 1 else 'output'} {', '.join(wanted_outputs)}."
        )
    return [position_of(name, wanted_inputs) or 0 for name in inputs], [place or 0 for place in places]


def _read(path: Path, wanted: Spec, hint: Options) -> Spec:
    # A row that is left out counts as unanswered. A sheet that could be a table or a machine is read as the
    # kind that the task asks for.
    options: Options = {"missing": "dont-care", "kind": wanted.subject.kind, **hint}
    is_project = path.name.lower().endswith((".toml", ".toml.txt"))
    answer = read_own_work(path, wanted, options) if is_project else read_file(path, options)
    if answer.subject.kind != wanted.subject.kind:
        found, asked = KINDS[answer.subject.kind], wanted.program_kind
        raise InputError(f"holds {found.title}, and the task asks for {asked.title}. {asked.advice}".strip())
    match_signals(answer, wanted)
    return answer


def _names_a_built_in(text: str) -> bool:
    with suppress(InputError):
        return len(text) < 40 and built_in(text) is not None
    return False
