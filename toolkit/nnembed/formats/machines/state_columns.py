"""Sorts the columns of a state table into inputs, outputs, codes and remarks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.formats.machines.state_codes import States, is_code_column, is_next_code_column
from nnembed.formats.machines.state_header import StateHeader
from nnembed.formats.machines.state_headings import OUTPUT_HEADING, output_name
from nnembed.formats.machines.transitions import MAX_LINES
from nnembed.formats.sheets.names import word_names
from nnembed.formats.sheets.sheet import Row, padded
from nnembed.formats.sheets.signal_columns import Column, columns_under, passed_over

_BEFORE_OUTPUTS = re.compile(r"/|,(?=[-01xXHL, ]{1,200}$)")
_MOST_CELLS = 100 * MAX_LINES


@dataclass
class Roles:
    """The indices of a state table's inputs, outputs and state codes, and notes on what was passed over."""

    inputs: list[int]
    outputs: list[int]
    code: int | None
    next_code: int | None
    notes: list[str]


def transition_rows(header: StateHeader, rows: list[Row]) -> list[Row]:
    """Returns the rows under the header, without a repeated header, its underline and any remarks."""
    headers = [row.cells for row in rows[: header.body]]
    body = [row for row in rows[header.body :] if row.cells not in headers]
    if len(body) * len(header.following) > MAX_LINES:
        raise InputError(f"has more transitions than the limit of {MAX_LINES:,}.")
    if body and set(body[0].cells) <= {"-", "", "|"}:
        del body[0]
    written = {cell for _, cells in body for cell in cells[header.present[0] + 1 :]}
    mentioned = {cell_parts(cell)[0] for cell in written}

    def is_remark(cells: list[str], is_last: bool) -> bool:
        if len(cells) - cells.count("") > 1:
            return False
        return (text := "".join(cells)) not in mentioned and (is_last or " " in text)

    while len(body) > 1 and is_remark(body[-1].cells, is_last=True):
        body.pop()
    return [row for row in body if not is_remark(row.cells, is_last=False)]


def columns_of(header: StateHeader, body: list[Row]) -> list[Column]:
    """Returns the columns of a state table's body, each under its name from the header, if it has one."""
    width = max([len(header.headings), *(len(row.cells) for row in body)])
    if width * len(body) > _MOST_CELLS:
        raise InputError(f"has more cells than the limit of {_MOST_CELLS:,}.")
    return columns_under(padded([heading.name for heading in header.headings], width), body)


def cell_parts(cell: str) -> tuple[str, str]:
    """Splits B/1 or B,1 into the next state and the outputs' digits, which are "" if the cell has none."""
    if not (mark := _BEFORE_OUTPUTS.search(cell)):
        return cell, ""
    return cell[: mark.start()].strip(), "".join(cell[mark.end() :].replace(",", " ").split())


def roles_of(header: StateHeader, columns: list[Column], present: States, options: Options) -> Roles:
    """Sorts the columns other than the present and the next state into inputs, outputs and state codes.

    Unless the options name them, inputs stand left of the next state and outputs right of it. Remarks and row
    numbers are passed over with a note. `present` gives each line's state.
    """
    roles = Roles([], [], None, None, [])
    first_next, state_columns = min(header.following[0].columns), set(header.state_columns)
    has_inputs_at_left = not (header.has_conditions or "inputs" in options)
    for at, column in enumerate(columns):
        if at in state_columns or column.is_gap:
            continue
        title, is_left = column.title, at < first_next
        is_input = _is_named(column, options.get("inputs", ()))
        is_output = _is_named(column, options.get("outputs", ()))
        has_condition = at < len(header.headings) and bool(header.headings[at].condition)
        if is_input or is_output:
            (roles.inputs if is_input else roles.outputs).append(at)
        elif roles.code is None and not has_condition and is_code_column(column, present, is_left):
            roles.code = at
            if is_left and not header.has_conditions:
                _refuse_code_as_input(column, present, options)
            if not is_left:
                roles.notes.append(f"Took {title} for the states' codes. If it is an output, rename it.")
        elif roles.code is not None and not header.has_conditions and is_next_code_column(column):
            roles.next_code = at
        elif column.is_remarks and not has_condition:
            roles.notes.append(passed_over(title, "holds no bits"))
        elif at < header.present[0] and column.numbers_rows(is_first=True):
            roles.notes.append(passed_over(title, "numbers the rows"))
        elif not column.is_named:
            filled = next(line for line, cell in zip(column.lines, column.cells, strict=True) if cell)
            raise column.unnamed_error(filled)
        elif is_left and has_inputs_at_left and not OUTPUT_HEADING.fullmatch(column.heading):
            roles.inputs.append(at)
        else:
            roles.outputs.append(at)
            if "outputs" in options:
                roles.notes.append(passed_over(title, "--outputs does not name"))
    return replace(roles, notes=list(dict.fromkeys(roles.notes)))


def _refuse_code_as_input(column: Column, states: States, options: Options) -> None:
    """Refuses a column called "code" that may be an input, as in a lock that awaits one in each state."""
    is_open = "missing" in options and "inputs" not in options and len(set(states)) == len(states)
    if is_open and column.heading.lower() == "code":
        raise InputError(
            f"the column {column.heading!r} could be an input, or hold the states' codes. Name all of the "
            "inputs with --inputs or, if it holds codes, call it encoding."
        )


def _is_named(column: Column, wanted: Sequence[str]) -> bool:
    """Tells whether an option names the column, or one of its bits."""
    if not wanted:
        return False
    heading = output_name(column.heading)
    own = {name.casefold() for name in (column.heading, heading, *word_names(heading, column.width))}
    return any(name.casefold() in own for name in wanted)
