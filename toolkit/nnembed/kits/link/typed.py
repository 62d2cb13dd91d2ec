"""Types at a kit as a person would. Such lines have no checksum, so a wrong reply is asked for again."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from nnembed.kits.link.protocol import Link, LinkError

_PATIENCE = 2.5  # A reply is over after so many times the silence after which a request is sent again.
_SAME_REPLIES = 3  # Noise on the line does not spoil a reply in the same way so often.


def row_line(inputs: Iterable[int], outputs: Iterable[int]) -> str:
    """Writes a row as a kit shows it, such as `101 -> 01`."""
    return f"{digits(inputs)} -> {digits(outputs)}"


def digits(bits: Iterable[int]) -> str:
    """Writes bits as a text of 0s and 1s."""
    return "".join("01"[int(bit)] for bit in bits)


def type_line(link: Link, text: str, expected: Sequence[str], tries_so_far: int = 0) -> list[str]:
    """Sends a line of plain text to the kit, as if typed, and returns the lines of its reply.

    It reads until the reply is as long as the `expected` one, or the kit falls silent. Each earlier try makes
    it wait longer. Raises LinkError if the connection is lost.
    """
    length = sum(len(f"{line}\r\n".encode()) for line in expected)
    patience = _PATIENCE * link.retry_seconds * (1 + tries_so_far)
    heard, last_heard = b"", time.monotonic()
    try:
        link.port.write(f"{text}\n".encode())
        while len(heard) < length and time.monotonic() - last_heard < patience:
            if fresh := link.port.read(length - len(heard)):
                # The line ending of the reply before this one may not have been read yet.
                heard, last_heard = (heard + fresh).lstrip(b"\r\n"), time.monotonic()
    except OSError:  # The exceptions of pyserial are among these.
        raise LinkError("the connection to the kit was lost. Check its cable.") from None
    return heard.decode(errors="replace").splitlines()


def wrong_reply(link: Link, text: str, expected: Sequence[str]) -> str | None:
    """Types `text`, and returns a sentence on what is wrong with the reply, or None if it is as expected.

    Only a wrong reply that keeps coming is believed. Raises LinkError if the line is too noisy to tell.
    """
    replies, deadline = Counter[tuple[str, ...]](), time.monotonic() + link.timeout
    while (reply := type_line(link, text, expected, replies.total())) != list(expected):
        link.request("I")  # This clears away the rest of the reply, and waits for a kit that has been reset.
        replies[tuple(reply)] += 1
        if reply and replies[tuple(reply)] == _SAME_REPLIES:
            pairs = zip_longest(reply, expected, fillvalue="")
            got, wanted = next(pair for pair in pairs if pair[0] != pair[1])
            return f"when {text!r} is typed at the kit, it answers {got!r} and not {wanted!r}. Flash it."
        if replies.total() >= _SAME_REPLIES and time.monotonic() > deadline:
            raise LinkError(f"no usable reply came when {text!r} was typed at the kit. Check its cable.")
    return None
