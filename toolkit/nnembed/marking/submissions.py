"""Finds the answers in a class's files. Every student gets a submission, even if it has to be refused."""

import os.path
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nnembed.core.errors import InputError
from nnembed.firmware.images import IMAGE_SUFFIXES
from nnembed.marking.file_kinds import (
    FORMS,
    TEXT_SUFFIXES,
    TYPED_TEXT,
    is_prose,
    is_stray,
    is_typed,
    may_be_an_answer,
    unread_work,
)
from nnembed.marking.listing import Item, list_items
from nnembed.marking.mark import FaultyWorkError
from nnembed.marking.sketch_files import find_sketches, image_preference, sketch_on_disk
from nnembed.marking.students import Submitter, Work, split_by_student

_MOST_ANSWERS = 20  # One student may hand in this many answers in a zip.
_SHOWN_FILES = 5
_LONGEST_NAME = 80
_OWN_HEADER = re.compile(r'#[ \t]*include[ \t]*"')


@dataclass(frozen=True)
class Submission:
    """One answer of one student, which gets one mark: its main file, and any files that go with that."""

    name: str  # This is the path at which the teacher would look for it.
    student: Submitter
    main: Item
    companions: tuple[Item, ...] = ()  # These are a sketch's other sources, and its exported binary.
    refusal: InputError | None = None  # This says why there is nothing to judge.
    # Such a file is passed over if it cannot be read and its student has an answer.
    may_be_a_note: bool = False
    is_stray: bool = False  # A stray file is passed over if it cannot be read.
    # A source, such as a circuit, is passed over if its student has exported an answer.
    is_a_source: bool = False


class ClassFiles(NamedTuple):
    """Holds what was found in a class's files: the submissions, and the files that are part of none."""

    submissions: list[Submission]
    passed_over: Counter[str]  # This counts, by name, the files that are no part of any answer.


def find_submissions(paths: Sequence[Path], own_files: Sequence[Path]) -> ClassFiles:
    """Finds every student's submissions in these files, folders and zips. Raises InputError if all are empty.

    It skips `own_files`, which are the teacher's spec, reports and grade books, unless `paths` names them.
    """
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (a name may be too long)
            raise InputError("there is no such file or folder.", path)
    places = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100 (keeps links)
    own = {os.path.normcase(os.path.abspath(path)) for path in own_files}  # noqa: PTH100
    own -= set(map(os.path.normcase, places))
    is_one_folder = len(places) == 1 and (places[0].is_dir() or places[0].suffix.lower() == ".zip")
    items: dict[PurePosixPath, Item] = {}
    named_files, title = {}, ""
    order: dict[str, int] = {}  # The rows keep the order in which the paths were given.
    for place in places:
        base = place if is_one_folder else _common_folder(places, place)
        shown, title = PurePosixPath(place.relative_to(base).as_posix()), base.name
        order.setdefault(str(shown), len(order))
        for item in list_items(place, shown):
            if os.path.normcase(base / item.path) not in own:
                # A zip that cannot be opened has only its own name to go by.
                _add(items, item if item.path.name else replace(item, path=PurePosixPath(place.name)))
        if place.is_file():
            named_files[str(shown)] = place
    if not items:
        raise InputError("holds nothing to mark.", paths[0] if paths else "the list of submissions")

    found, neighbours = ClassFiles([], Counter()), Counter(path.parent for path in named_files.values())
    for work in split_by_student(list(items.values()), title or "class"):
        answers, others = _answers(work)
        for each in answers:
            # Where many files of a folder were named, any tabs are among them, but a header may not be.
            file = named_files.get(each.name)
            may_need_more = file and (neighbours[file.parent] == 1 or _OWN_HEADER.search(each.main.preview))
            found.submissions.append(_with_neighbours(each, file) if file and may_need_more else each)
        found.passed_over.update(TYPED_TEXT if TYPED_TEXT in i.path.parts else i.path.name for i in others)
    found.submissions.sort(key=lambda submission: _position(PurePosixPath(submission.name), order))
    return found


def signed(submissions: Sequence[Submission], signatures: Sequence[str]) -> list[Submission]:
    """Returns the submissions, with each worksheet's student renamed to the name that was typed on it.

    `signatures` has that name for each submission, or "". A course system's name for the student is kept. So
    is a folder's, unless its worksheets bear several names, which makes it a group's folder.
    """
    names = [signature.strip()[:_LONGEST_NAME] for signature in signatures]
    signers = defaultdict(set)
    for each, name in zip(submissions, names, strict=True):
        if name and not each.student.system:
            signers[each.student].add(name.casefold())
    return [
        replace(each, student=replace(each.student, name=name))
        if name and (each.student.is_a_file_name or len(signers[each.student]) > 1)
        else each
        for each, name in zip(submissions, names, strict=True)
    ]


def _position(path: PurePosixPath, order: dict[str, int]) -> tuple[int, tuple[str, ...]]:
    places = (order[str(each)] for each in (path, *path.parents) if str(each) in order)
    return next(places, len(order)), path.parts


def _add(items: dict[PurePosixPath, Item], item: Item) -> None:
    """Adds an item, and numbers it if its path is taken, since a zip may hold two files of one name."""
    path, number = item.path, 1
    while path in items:
        number += 1
        path = item.path.with_name(f"{item.path.stem} [{number}]{item.path.suffix}")
    items[path] = replace(item, path=path)


def _common_folder(places: Sequence[Path], place: Path) -> Path:
    with suppress(ValueError):  # Paths on several drives have nothing in common.
        return Path(os.path.commonpath([each.parent for each in places]))
    return place.parent


def _answers(work: Work) -> tuple[list[Submission], list[Item]]:
    """Returns all of a student's answers, since nobody can tell which was meant, and their other files."""
    sketches, rest = find_sketches([item for item in work.items if not is_typed(item)])
    rest += filter(is_typed, work.items)
    candidates = [item for item in rest if may_be_an_answer(item)]
    others = [item for item in rest if not may_be_an_answer(item)]
    builds = {item.path.parent for item in candidates if item.path.name == "manifest.json"}
    built = [item for item in candidates if builds.intersection(item.path.parents)]
    parts = {*built, *_named_by_projects(candidates)}
    written = [item for item in candidates if item not in parts]
    if not sketches and all(item.suffix in TEXT_SUFFIXES for item in written):
        written += [item for item in built if item.suffix in IMAGE_SUFFIXES]

    found = [_submission(work, each.main, (*each.sources, *each.exports)) for each in sketches]
    found += [_submission(work, item) for item in _one_file_per_program(written)]
    if len(found) > _MOST_ANSWERS and any(".zip/" in each.name.lower() for each in found):
        return [_refused(work, work.place, InputError(f"there are {len(found):,} answers. Hand in one."))], []
    unread = [item for item in others if unread_work(item) and not is_typed(item)]
    if not unread and all(each.may_be_a_note and is_prose(each.main) for each in found):
        unread = list(filter(is_typed, others))[:1]
    for item in unread[:_MOST_ANSWERS]:
        refused = _refused(work, item.shown, InputError(unread_work(item) or ""))
        found.append(replace(refused, main=item, is_a_source=not work.student.is_a_file_name))
        others.remove(item)
    if not found and not work.is_stray:
        return [_without_an_answer(work, others or work.items)], []
    return found, [item for item in others if not item.refusal]


def _submission(work: Work, main: Item, companions: tuple[Item, ...] = ()) -> Submission:
    """Makes a submission. In a plain folder, which may be a group's, only prose may be taken for a note."""
    is_text = main.suffix in TEXT_SUFFIXES and not (main.refusal or work.student.is_a_file_name)
    may_be_a_note = is_text and (bool(work.student.system) or is_stray(main) or is_prose(main))
    return Submission(main.shown, work.student, main, companions, main.refusal, may_be_a_note, work.is_stray)


def _refused(work: Work, name: str, error: InputError) -> Submission:
    return Submission(name, work.student, work.items[0], refusal=error)


def _without_an_answer(work: Work, items: list[Item]) -> Submission:
    files = [item for item in items if not item.refusal]
    if not files:
        return _refused(work, items[0].shown, items[0].refusal or InputError("is empty."))
    if len(files) == 1:
        place, cause = files[0].shown, "is not of a kind that can be marked."
    else:
        names = ", ".join(item.path.name for item in files[:_SHOWN_FILES])
        place, cause = work.place, f"there is no answer, but only {names}."
    return _refused(work, place, FaultyWorkError(f"{cause} {FORMS}"))


def _with_neighbours(submission: Submission, path: Path) -> Submission:
    """Adds the tabs and headers that lie beside a sketch, if the user named only its file."""
    if submission.refusal or submission.student.system or not (sketch := sketch_on_disk(path)):
        return submission
    exports = (item for item in submission.companions if item.suffix in IMAGE_SUFFIXES)
    return replace(submission, main=sketch.main, companions=(*sketch.sources, *exports))


def _named_by_projects(items: list[Item]) -> Iterator[Item]:
    """Yields the project file or the table that it names, whichever of the two is not the answer."""
    for project in (item for item in items if item.suffix == ".toml"):
        has_units = re.search(r"(?m)^[ \t]*\[?units\b", project.preview)
        for table in items:
            is_named = any(f'"{name}"' in project.preview for name in (table.path.name, table.original_name))
            if is_named and table is not project and table.path.parent == project.path.parent:
                yield table if has_units else project


def _one_file_per_program(items: list[Item]) -> list[Item]:
    """Returns the items with only the best image of each program, since a compiler leaves several."""
    kept: dict[object, Item] = {}
    for item in sorted(items, key=image_preference):
        program = item.path.parent, item.path.stem.removesuffix(".with_bootloader")
        kept.setdefault(program if item.suffix in IMAGE_SUFFIXES else item, item)
    return list(kept.values())
