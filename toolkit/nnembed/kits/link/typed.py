"""Types at a kit as a person would. Such lines have no checksum, so a wrong reply is asked for again."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from nnembed.kits.link.protocol import Link, LinkError

_PATIENCE_SECONDS = 0.25  # the silence after which a reply counts as over, at the first try
_SAME_REPLIES = 3  # noise on the line does not spoil a reply in the same way so often


def row_line(inputs: Iterable[int], outputs: Iterable[int]) -> str:
    """A row as a kit shows it, such as `101 -> 01`."""
    return f"{digits(inputs)} -> {digits(outputs)}"


def digits(bits: Iterable[int]) -> str:
    return "".join("01"[int(bit)] for bit in bits)


def type_line(
    link: Link, text: str, expected: Sequence[str], patience: float = _PATIENCE_SECONDS
) -> list[str]:
    """The lines of the kit's reply, until it is as long as the expected one, or the kit falls silent."""
    length = sum(len(f"{line}\r\n".encode()) for line in expected)
    heard, last_heard = b"", time.monotonic()
    try:
        link.port.write(f"{text}\n".encode())
        while len(heard) < length and time.monotonic() - last_heard < patience:
            if fresh := link.port.read(length - len(heard)):
                heard = (heard + fresh).lstrip(
                    b"\r\n"
                )  # the end of the last reply may still have been unread
                last_heard = time.monotonic()
    except OSError:  # pyserial's exceptions are among these
        raise LinkError("the connection to the kit was lost. Check its cable.") from None
    return heard.decode(errors="replace").splitlines()


def wrong_reply(link: Link, text: str, expected: Sequence[str]) -> str | None:
    """Says what the kit answers wrongly when `text` is typed, or gives None if it answers as expected."""
    replies, started = Counter[tuple[str, ...]](), time.monotonic()
    while True:
        reply = type_line(link, text, expected, _PATIENCE_SECONDS * (1 + replies.total()))
        if reply == list(expected):
            return None
        link.request("I")  # This clears away the rest of the reply, and waits for a kit that has been reset.
        replies[tuple(reply)] += 1
        is_certain = reply and replies[tuple(reply)] == _SAME_REPLIES
        if is_certain or (replies.total() >= _SAME_REPLIES and time.monotonic() - started > link.timeout):
            break
    pairs = zip([*reply, *[""] * len(expected)], [*expected, ""], strict=False)
    got, wanted = next(pair for pair in pairs if pair[0] != pair[1])
    return f"when {text!r} is typed at the kit, it answers {got!r} and not {wanted!r}. Flash it."
