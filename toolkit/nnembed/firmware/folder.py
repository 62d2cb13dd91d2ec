"""Reads and writes a build folder, without ever losing a file that a user has put there or edited."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from nnembed.core.errors import InputError
from nnembed.core.stamps import blank_stamp, digest, has_digest, is_edited, stamped
from nnembed.core.writing import locked, write_together
from nnembed.firmware.manifest import Manifest

_MANIFEST = "manifest.json"
_REMEDY = "Move or delete it, or build in another folder with -o."


def current_build(folder: Path, build_id: str) -> tuple[Manifest, dict[str, bytes]] | None:
    """Returns the folder's manifest and files, or None unless they are that build and are unchanged."""
    manifest = _read_manifest(folder)
    if manifest is None or manifest.build_id != build_id:
        return None
    files = _read_files(folder, _inside(folder, manifest.files))
    is_whole = {name: digest(content) for name, content in files.items()} == manifest.files
    is_whole &= _read_files(folder, [_MANIFEST]) == {_MANIFEST: _manifest_json(manifest)}
    return (manifest, files) if is_whole else None


def write_folder(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> list[str]:
    """Replaces an earlier build's files, all or none, and returns notes for the user.

    `-o` may name any folder, so this raises InputError rather than overwrite a file that no build made, or
    that has been edited. A compiled file that has changed is kept under another name.
    """
    files, notes = {**files, _MANIFEST: _manifest_json(manifest)}, []
    if _read_files(folder, files) == files:
        return []
    with locked(folder / _MANIFEST):
        earlier = _read_manifest(folder)
        built = {**earlier.files, _MANIFEST: ""} if earlier else {}
        changes: dict[str, bytes | None] = {**dict.fromkeys(_inside(folder, built)), **files}
        for name, present in _read_files(folder, changes).items():
            if present == changes[name]:
                del changes[name]
            elif present and name not in built:
                raise InputError(f"is in the way, and no build made it. {_REMEDY}", folder / name)
            elif present and _has_changed(name, present, built[name]):
                if not name.startswith("firmware."):
                    raise InputError(f"has been edited. {_REMEDY}", folder / name)
                # Nobody edits a compiled file, so this is damage, or a copy of some other build.
                kept = f"changed-{digest(present)}{Path(name).suffix}"
                changes[kept] = present
                notes.append(f"{folder / name} had changed since it was built. That file is now {kept}.")
        write_together({folder / name: content for name, content in changes.items()})
    return notes


def _has_changed(name: str, content: bytes, built_digest: str) -> bool:
    return is_edited(content) if name == _MANIFEST else not has_digest(content, built_digest)


def _manifest_json(manifest: Manifest) -> bytes:
    fields = {"stamp": blank_stamp("build"), **msgspec.to_builtins(manifest)}
    return stamped(msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n")


def _inside(folder: Path, names: Iterable[str]) -> list[str]:
    """Returns the names that stay within the folder. No name in a manifest may lead out of it."""
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]


def _read_files(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        with suppress(OSError):  # A file that is there but cannot be read cannot be written either.
            files[name] = (folder / name).read_bytes()
    return files


def _read_manifest(folder: Path) -> Manifest | None:
    try:
        return msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError):
        return None
