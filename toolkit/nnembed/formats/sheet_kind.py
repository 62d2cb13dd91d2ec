"""Reads a sheet as a state table or as a truth table, and asks the user if it could be either."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice

from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import Spec
from nnembed.formats.machines.state_columns import columns_of, transition_rows
from nnembed.formats.machines.state_header import StateHeader, find_state_header
from nnembed.formats.machines.state_table import read_state_table
from nnembed.formats.sheets.cells import EITHER, is_bit, meaning, word_digits
from nnembed.formats.sheets.names import option_text, word_names
from nnembed.formats.sheets.sheet import Row
from nnembed.formats.sheets.signal_columns import Column
from nnembed.formats.sheets.table_text import HEAD, table_rows
from nnembed.formats.tables.layout import MAX_ROWS, MOST_TITLE_ROWS, is_decoration
from nnembed.formats.tables.next_state import asks_for_machine, marked_bits, untimed
from nnembed.formats.tables.truth_table import read_truth_table

_Reader = Callable[[], Spec]


def is_state_table(text: str) -> bool:
    """Tells whether a text is a state table, and not equations that use the words state and next."""
    try:
        top = list(islice(table_rows(text[:HEAD]), MOST_TITLE_ROWS))
        header = find_state_header(top)
    except InputError:
        return False
    if not header:
        return False
    below = top[header.body :]
    return len(header.following) > 1 or 2 * sum("=" not in "".join(row.cells) for row in below) > len(below)


def read_rows(rows: Iterator[Row], options: Options) -> Spec:
    """Reads a sheet's rows as a truth table or a machine, and returns a spec that has no name yet.

    If both readings are fair and no option chooses, it raises InputError, which names the options that do.
    """
    rows = (row for row in rows if not is_decoration(row.cells))
    top = list(islice(rows, MOST_TITLE_ROWS))
    if not (header := find_state_header(top)):
        return read_truth_table(chain(top, rows), options)
    sheet = [*top, *islice(rows, MAX_ROWS + 1)]
    sample, first_next = columns_of(header, transition_rows(header, top)), header.following[0]
    is_in_bits = not header.has_conditions and _holds_values(header, sample)
    has_bit_columns = is_in_bits and len(header.bits) == len(header.present) == len(first_next.columns)

    def as_table() -> Spec:
        return read_truth_table(iter(sheet), options)

    def as_machine(options: Options = options) -> Spec:
        if has_bit_columns:
            return read_truth_table(header.as_truth_table(sheet), options)
        return read_state_table(header, transition_rows(header, sheet), options)

    if is_in_bits and header.has_marked_titles:
        return as_table()  # That reader knows what columns such as Q and Q+ mean.
    if has_bit_columns and (not header.has_everyday_titles or _repeats_its_bits(header)):
        return as_machine()
    asked = asks_for_machine(options, _state_signals(header, sample))
    if asked:
        return as_machine()
    if has_bit_columns or _could_be_truth_table(header, sample):
        return as_table() if asked is False else _only_reading(header, sample, as_table, as_machine)
    if asked is False:  # If it is a machine after all, the option is refused as for any other machine.
        return first_that_reads(as_table, as_machine)
    if header.has_everyday_titles:  # The row may be a title, such as "From, Ann, To, Bob".
        return first_that_reads(as_machine, lambda: read_truth_table(iter(sheet[header.body :]), options))
    return as_machine()


def first_that_reads(first: _Reader, *others: _Reader) -> Spec:
    """Returns the spec of the first reader that succeeds. If none does, it raises the first one's error."""
    try:
        return first()
    except InputError:
        for reader in others:
            with suppress(InputError):
                return reader()
        raise


def _holds_values(header: StateHeader, columns: list[Column]) -> bool:
    """Tells whether the state's columns hold single bits. One other cell may be a slip."""
    return sum(not is_bit(cell) for at in header.state_columns for cell in columns[at].cells) < 2


def _state_signals(header: StateHeader, columns: list[Column]) -> list[str]:
    """Returns the names that the state's columns would have as signals of a truth table."""
    own = [columns[at] for at in header.state_columns]
    return [name for each in own for name in (each.heading, *word_names(each.heading, each.width))]


def _repeats_its_bits(header: StateHeader) -> bool:
    """Tells whether the next state's columns are named after the present state's bits."""
    following = [header.headings[at].name for at in header.following[0].columns]
    return header.bits == ["".join(marked_bits(name)) or untimed(name) for name in following]


def _could_be_truth_table(header: StateHeader, columns: list[Column]) -> bool:
    if len(header.following) > 1 or header.has_full_titles or header.has_marked_titles:
        return False
    others = [each for at, each in enumerate(columns) if at not in header.state_columns and not each.is_gap]
    own = {cell.lower() for at in header.state_columns for cell in columns[at].cells}
    if not _holds_values(header, columns):
        return header.has_everyday_titles and not others and all(map(word_digits, own))
    if header.has_everyday_titles or not others or not all(cell.isalpha() or cell == "-" for cell in own):
        return True
    # States may be called off and on. They are names if no signal is written so.
    written = {cell.lower() for each in others if not each.is_remarks for cell in each.cells}
    return any(meaning(cell) != EITHER for cell in own & written)


def _attempt(reader: _Reader) -> Spec | InputError:
    """Returns the reader's spec, or else the error that it raised."""
    try:
        return reader()
    except InputError as error:
        return error


def _only_reading(
    header: StateHeader, columns: list[Column], as_table: _Reader, as_machine: Callable[..., Spec]
) -> Spec:
    """Returns the truth table if the sheet can be nothing else, and otherwise asks the user to choose."""
    table, (state, following) = _attempt(as_table), header.titles
    signals = [at for at, each in enumerate(columns) if not each.is_gap and not each.is_remarks]
    spare = [columns[at].heading for at in signals if at not in header.state_columns]
    if isinstance(table, InputError):
        outputs = [columns[at].heading for at in signals if at >= min(header.following[0].columns)]
        remedy = f"--kind gates and name its outputs, as in {option_text('outputs', outputs)}"
    else:
        inputs, table_outputs = table.signal_names
        readings = [as_machine]
        if spare[1:] and not header.has_everyday_titles:  # Its inputs may stand right of the next state.
            readings.append(lambda: as_machine({"inputs": spare[:-1], "missing": "dont-care"}))
        has_other_sides = not spare or following in inputs or state not in inputs
        if has_other_sides and all(isinstance(_attempt(each), InputError) for each in readings):
            return table
        remedy = "--kind gates"
        if set(table_outputs) & set(_state_signals(header, columns)):
            remedy += f", or {option_text('outputs', table_outputs)}"
    raise InputError(
        f"this could be a state table, with the state under {state!r} and the next one under "
        f"{following or 'its condition'!r}, or a truth table. For the machine, add --kind machine. "
        f"For the truth table, add {remedy}.",
        line=header.line,
    )
