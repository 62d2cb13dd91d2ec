"""Tells what in a class's files is an answer, what belongs to one, and what is neither."""

import os.path
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from pathlib import Path, PurePosixPath

from nnembed.core.errors import InputError
from nnembed.firmware.images import IMAGE_SUFFIXES
from nnembed.formats.answers import ANSWER_SUFFIXES
from nnembed.marking.listing import Item, list_items, refused

SKETCH_SUFFIXES = (".ino", ".pde")
FORMS = (
    "Hand in units (.toml), a model or a saved worksheet (.json), equations (.txt), a table, a sketch, or "
    "its .hex or .uf2."
)
_SOURCE_SUFFIXES = (*SKETCH_SUFFIXES, ".c", ".cpp", ".h", ".hpp")
_ANSWERS = (*ANSWER_SUFFIXES, *IMAGE_SUFFIXES, *SKETCH_SUFFIXES)
_MOST_ANSWERS = 20  # in one student's zip
# What Gradescope, Blackboard and Moodle add to an export.
_RECEIPT = re.compile(r"submission_metadata\.yml|.*_attempt_[\d-]{19}\.txt|index\.html")


@dataclass(frozen=True)
class Submission:
    main: Item
    companions: tuple[Item, ...] = ()  # a sketch's other sources, and its exported binary
    folder: tuple[str, ...] = ()  # of the student, if it has one

    @property
    def name(self) -> str:
        return str(self.main.path)

    @property
    def may_be_a_note(self) -> bool:
        return bool(self.folder) and _may_be_a_note(self.main)


def find_submissions(paths: Sequence[Path], own_files: Sequence[Path]) -> list[Submission]:
    """`own_files` are the teacher's, which may lie among the class's: the spec and the reports."""
    for path in (path for path in paths if not os.path.exists(path)):  # noqa: PTH110 (a name may be too long)
        raise InputError("there is no such file or folder.", path)
    places = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100 (keeps links)
    found: list[Submission] = []
    for place in places:
        is_class = len(places) == 1 and (place.is_dir() or place.suffix.lower() == ".zip")
        base = place if is_class else _common_folder(places, place)
        shown = PurePosixPath(place.relative_to(base).as_posix())
        own = {os.path.normcase(os.path.abspath(path)) for path in own_files} - {os.path.normcase(place)}  # noqa: PTH100
        items = [item for item in list_items(place, shown) if os.path.normcase(base / item.path) not in own]
        items = [_named(item, place.name) for item in items if not _RECEIPT.fullmatch(item.path.name)]
        found += _of_class(items, place.name)
    if not found:
        raise InputError("holds nothing to mark.", paths[0] if paths else "the list of submissions")
    return found


def _common_folder(places: Sequence[Path], place: Path) -> Path:
    with suppress(ValueError):  # they are on several drives
        return Path(os.path.commonpath([each.parent for each in places]))
    return place.parent


def _named(item: Item, name: str) -> Item:
    """A zip that cannot be opened has only its own name to go by."""
    return item if item.path.name else Item(PurePosixPath(name), item.read)


def _of_class(items: list[Item], title: str) -> Iterator[Submission]:
    """Each file or folder at the first level that has several is one student's."""
    folders = zip(*(item.path.parent.parts for item in items), strict=False)
    level = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    is_sketch = any(
        _is_sketch(item)
        and len(item.path.parts) == level + 1
        and item.path.stem == (item.path.parent.name or title)
        for item in items
    )
    is_zip = bool(items) and any(part.lower().endswith(".zip") for part in items[0].path.parts[:level])
    if is_sketch or (is_zip and len(items) <= _MOST_ANSWERS):
        yield from _of_student(items, items[0].path.parts[:level])
        return
    for _, group in groupby(items, lambda item: item.path.parts[: level + 1]):
        files = list(group)
        if len(files[0].path.parts) == level + 1:
            yield from map(Submission, files)
        else:
            yield from _of_student(files, files[0].path.parts[: level + 1])


def _of_student(items: list[Item], folder: tuple[str, ...]) -> list[Submission]:
    """Every answer in the folder gets its row, since nobody can tell which was meant."""
    sketches = list(_sketches(items))
    taken = {item for sketch in sketches for item in (sketch.main, *sketch.companions)}
    rest = [item for item in items if item not in taken and _suffix(item) in _ANSWERS]
    builds = {item.path.parent for item in rest if item.path.name == "manifest.json"}
    built = [item for item in rest if builds.intersection(item.path.parents)]
    passed_over = {*built, *_named_by_projects(rest)}
    written = [item for item in rest if item not in passed_over]
    if not sketches and all(map(_may_be_a_note, written)):
        written += [item for item in built if _suffix(item) in IMAGE_SUFFIXES]
    found = [*sketches, *map(Submission, _without_twins(written))]
    if len(found) > _MOST_ANSWERS and any(part.lower().endswith(".zip") for part in found[0].main.path.parts):
        return [_refusal(folder, f"holds {len(found):,} answers. Hand in one.")]
    if not found and len(items) > 1:
        return [
            _refusal(
                folder, f"holds no answer, but only {', '.join(i.path.name for i in items[:5])}. {FORMS}"
            )
        ]
    found = [replace(submission, folder=folder) for submission in found]
    return sorted(found, key=lambda submission: submission.name) or [Submission(items[0])]


def _sketches(items: list[Item]) -> Iterator[Submission]:
    """In a folder that is named after a sketch, other sketch files are its tabs."""
    for folder in dict.fromkeys(item.path.parent for item in items if _is_sketch(item)):
        inside = [item for item in items if folder in item.path.parents]
        files = [item for item in inside if item.path.parent == folder and _is_sketch(item)]
        mains = [item for item in files if item.path.stem == folder.name or _has_loop(item)] or files
        sources = [
            item
            for item in inside
            if _suffix(item) in _SOURCE_SUFFIXES
            and item not in mains
            and (item.path.parent == folder or folder / "src" in item.path.parents)
        ]
        for main in mains:
            images = [
                i
                for i in inside
                if i.path.name.startswith(f"{main.path.name}.") and _suffix(i) in IMAGE_SUFFIXES
            ]
            yield Submission(main, (*sources, *sorted(images, key=_preference)))


def _has_loop(item: Item) -> bool:
    return bool(re.search(rb"\bvoid\s+loop\s*\(", _content(item)))


def _named_by_projects(items: list[Item]) -> Iterator[Item]:
    """Of a project file and the table that it names, the one that is not the answer."""
    for project in (item for item in items if _suffix(item) == ".toml"):
        content = _content(project)
        for table in items:
            if (
                table.path.parent == project.path.parent
                and f'"{table.path.name}"'.encode(errors="replace") in content
            ):
                yield table if re.search(rb"(?m)^\s*\[?units\b", content) else project


def _without_twins(items: list[Item]) -> list[Item]:
    """A compiler leaves one program in several files."""
    kept: dict[object, Item] = {}
    for item in sorted(items, key=_preference):
        program = item.path.parent, item.path.stem.removesuffix(".with_bootloader")
        kept.setdefault(program if _suffix(item) in IMAGE_SUFFIXES else item, item)
    return list(kept.values())


def _preference(item: Item) -> tuple[bool, int]:
    return _suffix(item) == ".elf", len(item.path.name)


def _refusal(folder: tuple[str, ...], cause: str) -> Submission:
    return Submission(refused(PurePosixPath(*folder), cause))


def _content(item: Item) -> bytes:
    with suppress(InputError):
        return item.read()
    return b""


def _may_be_a_note(item: Item) -> bool:
    return _suffix(item) in (".txt", ".md", "")


def _is_sketch(item: Item) -> bool:
    return _suffix(item) in SKETCH_SUFFIXES


def _suffix(item: Item) -> str:
    return item.path.suffix.lower()
