"""Tells whose each of a class's files is, by the names that course systems give or else by the folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from nnembed.marking.file_kinds import TYPED_TEXT, is_prose, is_stray, may_be_an_answer
from nnembed.marking.listing import Item
from nnembed.marking.sketch_files import (
    LIBRARIES,
    TAB_SUFFIXES,
    find_sketches,
    holds_a_sketch,
    library_folders,
    sources_reached,
    spare_sources,
)

System = Literal["Canvas", "Moodle", "Blackboard"]

# Each pattern matches one file or folder of a download. `file` is the student's own name for it.
_SYSTEMS: dict[System, re.Pattern[str]] = {
    "Moodle": re.compile(
        r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?:(?P<typed>onlinetext)|[a-z]+)(?:_(?P<file>.*))?"
    ),
    "Blackboard": re.compile(
        r"(?P<id>(?:.*_)?(?P<name>.+))_attempt_[\d-]{19}(?:(?P<typed>\.txt)|_(?P<file>.+))"
    ),
    "Canvas": re.compile(
        r"(?:LATE_)?(?P<name>anon|[^\sA-Z.]*?)(?:_LATE|[_-]late)?_(?P<id>(?<=anon_)[^\W_]{5}|[1-9]\d*)"
        r"_(?:(?P<typed>(?:text|link)\.html)|(?P<upload>[1-9]\d*)_(?P<file>.+))"
    ),
}
_GROUP_NAME = re.compile(
    r"(?i)(.*[\W_])?(groups?|section|class|period|cohort|submissions|students|hand(ed)?.?ins?|downloads?|late"
    r"|gruppe|groupe|grupo|klasse|classe|abgaben|(mon|tues|wednes|thurs|fri)day)([\W\d_].*|[a-h])?"
)
# One student keeps the parts or the versions of a piece of work in folders with these names.
_PART_NAME = re.compile(
    r"(?i)(\.pio|src|source|code|sketch|firmware|include|lib|libraries|build|out|tests?|docs?|report|data"
    r"|im(a?ge?)s?|pic(ture)?s|photos?|fotos?|screenshots?|media|old|new|final|draft|backup|copy"
    r"|v(?!\d{4})|version|try|attempt|part|task)[\W\d_]*"
)
# V2 is a version, but V00812345 is a student's number.
_VERSION = re.compile(
    r"(?i)(^|[\W_])(v(?!\d{4})|version|try|attempt|old|new|final|draft|copy)[\W\d_]*$|\(\d{1,3}\)$"
)
_SUFFIXES = re.compile(r"(?i)(\.(ino(\.\w+)?|toml|worksheet|with_bootloader))*\.\w+$")
_FILES_OF_A_GROUP = 3  # A folder with this many answers of one kind is taken to hold several students.


@dataclass(frozen=True)
class Submitter:
    """Identifies a student, or a team that hands in together."""

    name: str
    id: str  # The course system's number, or else the path, tells two students of one name apart.
    system: System | None = None
    # The name comes from a loose file, which lies among those of other students.
    is_a_file_name: bool = False


class Work(NamedTuple):
    """Holds all the files of one student."""

    student: Submitter
    items: list[Item]
    place: str  # The work is in this file or folder.
    is_stray: bool = False  # Stray files belong to no student, unless they turn out to be an answer.


def split_by_student(items: Sequence[Item], title: str) -> list[Work]:
    """Groups a class's files by student. `title` names the folder that the paths start from."""
    works, rest = _named_by_systems(items)
    if not rest:
        return works
    root = _Folder(PurePosixPath(), title.removesuffix(".zip"), rest)
    if not works and root.is_one_project():
        return [root.as_work()]
    return [*works, *root.works(is_whole_class=not works)]


def display_names(students: Iterable[Submitter]) -> dict[Submitter, str]:
    """Returns the name to show for each student. Students who share a name have their ids added to it."""
    distinct = list(dict.fromkeys(students))
    counts = Counter(student.name for student in distinct)
    return {each: each.name if counts[each.name] == 1 else f"{each.name} ({each.id})" for each in distinct}


def without_version(name: str) -> str:
    """Drops an ending such as "v2" or "(1)", which marks a later copy of a file."""
    return _VERSION.sub("", name)


def _named_by_systems(items: Sequence[Item]) -> tuple[list[Work], list[Item]]:
    """Returns the work that a course system has named, at any depth, and the remaining files."""
    found = {item: _system_name(item.path) for item in items}
    # Canvas gives each upload a number of its own, so lab_1_2_ann.txt and lab_1_2_bob.txt are not its names.
    # Two downloads may hold one upload, and only one of them may call it late.
    matches = [match for system, match, _ in filter(None, found.values()) if system == "Canvas"]
    files = {match.group("id", "upload", "name", "file") for match in matches if match["upload"]}
    uploads = Counter(file[:2] for file in files)
    works: dict[Submitter, Work] = {}
    rest = []
    for item, named in found.items():
        if not named or uploads[named[1]["id"], named[1].groupdict().get("upload")] > 1:
            rest.append(item)
            continue
        system, match, depth = named
        student = Submitter(match["name"] or match["id"], match["id"] or "", system)
        folder = TYPED_TEXT if match["typed"] else ""
        own = PurePosixPath(folder, match["file"] or "", *item.path.parts[depth + 1 :])
        work = works.setdefault(student, Work(student, [], "/".join(item.path.parts[: depth + 1])))
        work.items.append(item.moved(own if own.name else PurePosixPath(match.string)))
    return list(works.values()), rest


def _system_name(path: PurePosixPath) -> tuple[System, re.Match[str], int] | None:
    """Finds the first part of the path that a course system has named, and returns it with its depth."""
    for depth, part in enumerate(path.parts):
        is_file = depth == len(path.parts) - 1 or part.lower().endswith(".zip")
        for system, pattern in _SYSTEMS.items():
            if (is_file or system == "Moodle") and (match := pattern.fullmatch(part[:400])):
                return system, match, depth
    return None


class _Folder:
    """Stands for a folder or a zip that no course system has named. It may hold one student or several."""

    def __init__(self, path: PurePosixPath, name: str, items: list[Item]) -> None:
        self._path, self._name, self._items = path, name, items
        depth = len(path.parts)
        libraries = library_folders(items)
        self._libraries = [item for item in items if libraries.intersection(item.path.parents)]
        self._files = [item for item in items if len(item.path.parts) == depth + 1]
        self._inner: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            if len(item.path.parts) > depth + 1:
                self._inner[item.path.parts[depth]].append(item)
        # A library belongs to the sketches beside it that include it. Another may be a student's whole work.
        self._shared = [item for item in self._libraries if item.path.parts[depth] == LIBRARIES]
        for library in (each for each in libraries if each.parent == path):
            inside = self._inner[library.name]
            if any(sources_reached(main, inside) for main in filter(holds_a_sketch, self._files)):
                self._shared += self._inner.pop(library.name)

    def as_work(self) -> Work:
        items = self._items
        # The paths must hold the folder's name, since a sketch may be named after it.
        if not self._path.name:
            items = [item.moved(self._name / item.path) for item in items]
        return Work(
            Submitter(self._name, str(self._path)), items, str(self._path) if self._path.name else self._name
        )

    def is_one_project(self) -> bool:
        """Tells whether this is a sketch's own folder, with no other answer in it."""
        if not self._is_a_project():
            return False
        sketches, rest = find_sketches(self.as_work().items)
        return len(sketches) == 1 and not any(may_be_an_answer(item) and not is_stray(item) for item in rest)

    def works(self, is_whole_class: bool = False) -> Iterator[Work]:
        """Yields the work of each student in the folder. `is_whole_class` says that there are no others."""
        loose, folders = self._loose_works(), self._folders()
        students = [work for work in loose if not work.is_stray]
        with_work = [folder for folder in folders if not folder._is_spare()]
        if is_whole_class and not students and not with_work:
            yield self.as_work()
            return
        is_wrapper = is_whole_class and not students and len(with_work) == 1
        found = list(loose)
        for folder in folders:
            if folder not in with_work:
                found.append(folder.as_work()._replace(is_stray=True))
            elif folder._holds_several(is_alone=is_wrapper):
                found += folder.works(is_wrapper)
            else:
                found.append(folder.as_work())
        for work in found:
            yield work if work.is_stray else work._replace(items=[*work.items, *self._shared])

    def _folders(self) -> list["_Folder"]:
        return [
            _Folder(self._path / name, re.sub(r"(?i)\.zip$", "", name), items)
            for name, items in self._inner.items()
        ]

    def _loose_works(self) -> list[Work]:
        """Groups the loose files by their names without suffixes, and adds what each sketch includes."""
        sources = spare_sources(self._files)
        needs = {item: sources_reached(item, sources) for item in self._files if holds_a_sketch(item)}
        needed = {source for each in needs.values() for source in each}
        by_name = defaultdict(list)
        for item in self._files:
            if item not in needed or needs.get(item):
                by_name[_SUFFIXES.sub("", item.path.name) or item.path.name].append(item)
        return [
            Work(
                Submitter(name, str(self._path / name), is_a_file_name=True),
                list(dict.fromkeys([*items, *(source for item in items for source in needs.get(item, ()))])),
                items[0].shown,
                is_stray=all(map(is_stray, items)),
            )
            for name, items in by_name.items()
        ]

    def _holds_several(self, is_alone: bool) -> bool:
        """Tells whether several students share the folder. `is_alone` means the class has nothing else."""
        if self.is_one_project():
            return False
        loose = [work for work in self._loose_works() if not work.is_stray]
        folders = [folder for folder in self._folders() if not _PART_NAME.fullmatch(folder._name)]
        plain_folders = [folder for folder in folders if not folder._is_a_project()]
        if is_alone or _GROUP_NAME.fullmatch(self._name):
            return len(loose) + len(folders) > 1 or bool(plain_folders)
        answers = [
            item
            for work in loose
            for item in work.items[:1]
            if may_be_an_answer(item) and not _VERSION.search(work.student.name)
        ]
        if self._are_of_several(answers):
            return not self._is_a_project()
        if len(folders) == 1 and not loose:
            return folders[0]._holds_several(is_alone=False)
        return not answers and (len(plain_folders) > 1 or len(folders) >= _FILES_OF_A_GROUP)

    @staticmethod
    def _are_of_several(answers: list[Item]) -> bool:
        """Tells whether these are several answers of one kind, and not one answer with its tabs or notes."""
        for suffix, count in Counter(item.suffix for item in answers).items():
            if count >= _FILES_OF_A_GROUP:
                sketches, rest = find_sketches([item for item in answers if item.suffix == suffix])
                if len(sketches) + sum(not is_prose(item) for item in rest) > 1:
                    return True
        return False

    def _is_a_project(self) -> bool:
        marks = {"platformio.ini", "wokwi-project.txt", *(self._name + suffix for suffix in TAB_SUFFIXES)}
        return "src" in self._inner or any(item.path.name in marks for item in self._files)

    def _is_spare(self) -> bool:
        """Tells whether this is a folder such as `photos` or `libraries`, with no answer in it."""
        own = set(self._items).difference(self._libraries)
        answers = (item for item in own if may_be_an_answer(item) and not is_stray(item))
        return bool(_PART_NAME.fullmatch(self._name)) and not any(answers)
