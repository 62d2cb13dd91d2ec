"""The build folder: what is in it, whether it is current, and how it is replaced."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from nnembed.errors import InputError
from nnembed.files import write_whole
from nnembed.firmware.manifest import Manifest

_MANIFEST = "manifest.json"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def current_manifest(folder: Path, build_id: str, expected: Mapping[str, bytes]) -> Manifest | None:
    """The folder's manifest, if it is of this very build and no file has changed since."""
    manifest = _read_manifest(folder)
    if manifest is None or manifest.build_id != build_id:
        return None
    digests = [*manifest.files.items(), *((name, digest(content)) for name, content in expected.items())]
    is_whole = all(
        (folder / name).is_file() and digest((folder / name).read_bytes()) == d for name, d in digests
    )
    return manifest if is_whole else None


def write_folder(folder: Path, manifest: Manifest, contents: Mapping[str, bytes]) -> None:
    """Replaces an earlier build's files and touches no others, since `-o` may name a folder of the user's."""
    earlier = _read_manifest(folder)
    ours = {*earlier.files, _MANIFEST} if earlier else set()
    contents = {**contents, _MANIFEST: msgspec.json.format(msgspec.json.encode(manifest), indent=2) + b"\n"}
    for name, content in contents.items():
        path = folder / name
        if name not in ours and path.is_file() and path.read_bytes() != content:
            raise InputError("is in the way, and no build made it. Move it, or pick a folder with -o.", path)
    for name, content in contents.items():  # the manifest last: until then the folder counts as stale
        write_whole(folder / name, content)
    # Found by listing, so that no name in a manifest can lead out of the folder.
    for path in [*folder.glob("firmware.*"), *folder.glob("src/*")]:
        if path.relative_to(folder).as_posix() in ours - contents.keys():
            path.unlink(missing_ok=True)


def _read_manifest(folder: Path) -> Manifest | None:
    try:
        return msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError):
        return None
