"""A stamp, such as `nnembed lab (0f3a…)`, says which command made a file and holds a digest of the rest.

It tells the next run whether the file can be replaced with nothing lost, on this computer or any other.
"""

import hashlib
import re
import zlib
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.core.writing import check_writable

_MAX_STAMPED_BYTES = 256 * 2**20
# In text the stamp has a line to itself. In a PNG it is a chunk: a type, a keyword, the text and a CRC.
_STAMP = re.compile(
    rb"(?:(?P<chunk>tEXtSoftware\0)|^(?:\xef\xbb\xbf)?[ -~]{0,80}?)"
    rb"nnembed (?P<command>\w+) \((?P<digest>[0-9a-f]{16})\)(?(chunk)(?s:.{4})|.*\n)",
    re.MULTILINE,
)


def digest(content: bytes) -> str:
    """Returns a hash of the content, as 16 hexadecimal digits."""
    return hashlib.sha256(content).hexdigest()[:16]


def has_digest(content: bytes, expected: str) -> bool:
    """Tells whether the content has this digest, even if Git or an editor gave it Windows line endings."""
    return expected in (digest(content), digest(content.replace(b"\r\n", b"\n")))


def blank_stamp(command: str) -> str:
    """Returns a stamp with a digest of zeros. It goes near the top of a file, for `stamped` to fill in."""
    return f"nnembed {command} ({'0' * 16})"


def stamped(content: bytes) -> bytes:
    """Returns the content with its blank stamp filled in, by a digest of everything else."""
    match = _STAMP.search(content)
    assert match
    filled = bytearray(content)
    filled[slice(*match.span("digest"))] = digest(_without(match)).encode()
    if match["chunk"]:
        crc_at = match.end() - 4
        filled[crc_at : match.end()] = zlib.crc32(filled[match.start() : crc_at]).to_bytes(4)
    return bytes(filled)


def stamp_of(content: bytes) -> tuple[str, str] | None:
    """Returns the command and the digest in the content's stamp, or None if it has no stamp."""
    match = _STAMP.search(content)
    return (match["command"].decode(), match["digest"].decode()) if match else None


def is_edited(content: bytes) -> bool:
    """Tells whether the content has changed since it was stamped. Content with no stamp has not."""
    match = _STAMP.search(content)
    return bool(match and not has_digest(_without(match), match["digest"].decode()))


def check_replaceable(path: Path, command: str, kind: str) -> None:
    """Raises InputError unless the file is new, empty, or just as `command` left it.

    `kind` names what the file should be, as in "a lab sheet".
    """
    check_writable(path)
    if content := path.exists() and read_bytes(path, _MAX_STAMPED_BYTES):
        stamp, remedy = stamp_of(content), "so it was left as it is. Move or delete it, or give another name."
        if not stamp or stamp[0] != command:
            raise InputError(f"exists and is not {kind} with nnembed's stamp, {remedy}", path)
        if is_edited(content):
            raise InputError(f"has been edited, {remedy}", path)


def _without(match: re.Match[bytes]) -> bytes:
    return match.string[: match.start()] + match.string[match.end() :]
