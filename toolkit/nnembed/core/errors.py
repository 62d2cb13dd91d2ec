"""Expected failures. Anything else that is raised is a bug."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import PurePath


class NnembedError(Exception):
    """A failure that a user can act on. Its message gives the cause and the remedy."""

    exit_status = 1


class CheckError(NnembedError):
    """The input was fine, but a check failed: a wrong or missing kit, a rule that did not converge."""


class HaltError(CheckError):
    """A virtual kit cannot go on: the program uses a part that is not emulated, or has halted the chip."""


class KitTimeoutError(CheckError, AssertionError):
    """A kit did not send the text, or make the edge, that a test was waiting for."""


class InputError(NnembedError):
    """Bad input or usage. The message starts with the file and the line, where those are known."""

    exit_status = 2

    def __init__(self, cause: str, file: PurePath | str | None = None, line: int | None = None) -> None:
        place = ", ".join(text for text, known in ((str(file), file), (f"line {line}", line)) if known)
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.file, self.line = cause, file, line


class BenchError(InputError):
    """A test has asked a real kit for something that its bench cannot do, such as setting a voltage."""


def choices(wanted: str, known: Iterable[str]) -> str:
    """Returns a hint for an unknown name: "Did you mean …?" if one is close, and then all the known names."""
    names = list(known)
    guess = "".join(f"Did you mean {name}? " for name in get_close_matches(wanted, names, n=1))
    return f"{guess}Choose from: {', '.join(names)}."


@contextmanager
def blaming(file: PurePath | None = None, line: int | None = None) -> Iterator[None]:
    """Adds this file and line to any InputError from the `with` block that lacks its own."""
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.file or file, error.line or line) from None
