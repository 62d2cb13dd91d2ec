"""Finds the faults that lie in the teacher's spec, for which no student may be blamed."""

from nnembed.core.board import DEFAULT_BOARD, built_in_boards, find_board
from nnembed.core.errors import InputError
from nnembed.core.registry import KINDS
from nnembed.core.spec import Spec


class SpecError(Exception):
    """A fault in the spec stops the whole run. An InputError would only become one submission's result."""


def check_wiring(spec: Spec) -> None:
    """Raises SpecError unless the signals fit the spec's board or, if it names none, some board."""
    kind, causes = KINDS[spec.kind_name], []
    if not kind.has_buttons:
        return
    for board in [find_board(spec.board)] if spec.board else [find_board(DEFAULT_BOARD), *built_in_boards()]:
        try:
            kind.wiring(board, spec)
            return
        except InputError as error:
            causes.append(error.cause)
    raise SpecError(causes[0])
