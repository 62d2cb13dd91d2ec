"""Finds the sketches among a student's files, and gathers the tabs, libraries and exports of each."""

import os.path
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nnembed.core.errors import InputError
from nnembed.firmware.images import IMAGE_SUFFIXES
from nnembed.marking.listing import Item, list_folder, list_items

TAB_SUFFIXES = (".ino", ".pde")
CODE_SUFFIXES = (".c", ".cpp")
SOURCE_SUFFIXES = (*TAB_SUFFIXES, *CODE_SUFFIXES, ".h", ".hpp")
LIBRARIES = "libraries"  # A gathered sketch keeps its libraries in this folder.
CORE_HEADER = re.compile(r"(?i)Arduino\.h|avr/io\.h")  # A whole program for an Arduino includes one.

_LIBRARY_MARKS = ("library.properties", "library.json", "keywords.txt")
_NOT_OF_A_LIBRARY = {"examples", "example", "extras", "test", "tests"}
_PROJECT_FOLDERS = ("src", "include", "lib", LIBRARIES, ".pio")
# A quotation that is left open ends with its line, as it does for the compiler.
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.S
)
_INCLUDED = re.compile(r'#[ \t]*include[ \t]*[<"]([^>"\n]{1,200})')
_DEFINED = re.compile(r"\b(\w+)\s*\([^(){};]*\)\s*\{")


class Sketch(NamedTuple):
    """Holds a sketch's files. Their paths are relative to its own folder, as the compiler needs them."""

    main: Item
    sources: tuple[Item, ...] = ()
    exports: tuple[Item, ...] = ()  # These binaries were made from the sketch. The best comes first.


def without_comments(code: str) -> str:
    """Replaces each comment of C++ code with a space. What only looks like one, in a string, is kept."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", code)


def is_sketch(name: str, text: str) -> bool:
    """Tells whether a file is a sketch. Course systems often refuse .ino, so it may come as text or C++."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in CODE_SUFFIXES and _defines(text, "main"):
        return bool(CORE_HEADER.search(text))
    return suffix in TAB_SUFFIXES or (suffix in (*CODE_SUFFIXES, ".txt", "") and _defines(text, "loop"))


def holds_a_sketch(item: Item) -> bool:
    """Tells whether the item is a sketch or a tab of one. It is read only if its name leaves that open."""
    may_be_one = item.suffix in (*CODE_SUFFIXES, ".txt", "")
    return is_sketch(item.path.name, item.preview if may_be_one else "")


def library_folders(items: Sequence[Item]) -> set[PurePosixPath]:
    """Returns the folders that are Arduino libraries, without those that lie within another.

    A library has headers and no sketch. It has a file such as library.properties, or lies in a folder
    such as lib.
    """
    marked = {item.path.parent for item in items if item.path.name in _LIBRARY_MARKS}
    with_headers = {folder for item in items if item.suffix in (".h", ".hpp") for folder in item.path.parents}
    shelved = {
        folder
        for folder in with_headers
        if folder.parent.name in ("lib", LIBRARIES) or folder.parent.parent.name == "libdeps"
    }
    with_a_tab = {item.path.parent for item in items if item.suffix in TAB_SUFFIXES}
    found = {folder for folder in (marked & with_headers) | shelved if folder.name} - with_a_tab
    return {folder for folder in found if found.isdisjoint(folder.parents)}


def find_sketches(items: Sequence[Item]) -> tuple[list[Sketch], list[Item]]:
    """Returns the sketches among one student's files, and the files that belong to none of them."""
    libraries = library_folders(items)
    # Where there is nothing else, the library is the work, and its example is the sketch.
    own = [item for item in items if libraries.isdisjoint(item.path.parents)] or list(items)
    own = [item for item in own if ".pio" not in item.path.parts]
    by_folder = defaultdict(list)
    for item in filter(holds_a_sketch, own):
        by_folder[item.path.parent].append(item)
    mains = [main for folder, files in by_folder.items() for main in _mains(files, folder.name)]
    sketches = [_gathered(main, set(mains), items, libraries) for main in mains]
    taken = {item.shown for sketch in sketches for item in (sketch.main, *sketch.sources, *sketch.exports)}
    return sketches, [item for item in own if item.shown not in taken]


def spare_sources(items: Sequence[Item]) -> list[Item]:
    """Returns the source files that define no setup(), loop() or main(), such as headers and helper tabs."""
    return [item for item in items if item.suffix in SOURCE_SUFFIXES and not _is_a_program(item)]


def sources_reached(main: Item, spare: Sequence[Item]) -> list[Item]:
    """Returns those of the `spare` sources that a sketch includes or calls, directly or through another."""
    reached = [main]
    for source in reached:
        code = without_comments(source.preview)
        stems = {PurePosixPath(name).stem.casefold() for name in _INCLUDED.findall(code)}
        called = set(re.findall(r"\b(\w+)\s*\(", code)) - set(_DEFINED.findall(code))
        for item in spare:
            if item.suffix in TAB_SUFFIXES:
                is_needed = not called.isdisjoint(_functions(item))
            else:
                is_needed = not stems.isdisjoint(_stems(item))
            if is_needed and item.shown not in (each.shown for each in reached):
                reached.append(item)
    return reached[1:]


def sketch_on_disk(path: Path) -> Sketch | None:
    """Returns the sketch at this file, folder or zip, with the files that belong to it, or else None.

    Raises InputError if a folder or a zip holds several sketches.
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100 (keeps links)
    if path.is_dir() or path.suffix.lower() == ".zip":
        sketches, _ = find_sketches(list(list_items(path, PurePosixPath(path.stem))))
        if len(sketches) > 1:
            raise InputError(f"holds {len(sketches)} sketches. Name the file of one.", path)
        return sketches[0] if sketches else None
    (named,) = list_items(path, PurePosixPath(path.name))
    if not holds_a_sketch(named):
        return None
    is_platformios = path.parent.name == "src" and (
        named.suffix in CODE_SUFFIXES or path.parent.with_name("platformio.ini").exists()
    )
    home = path.parent.parent if is_platformios else path.parent
    named = named.moved(PurePosixPath(path.relative_to(home).as_posix()))
    is_own = is_platformios or any((home / f"{home.name}{suffix}").exists() for suffix in TAB_SUFFIXES)
    folders = _PROJECT_FOLDERS if is_own else (LIBRARIES, "src") if '"src/' in named.preview else (LIBRARIES,)
    listed = list_folder(
        home, PurePosixPath(), lambda each: each.suffix.lower() in SOURCE_SUFFIXES or each.name in folders
    )
    items = [item for item in listed if item.path != named.path]
    if not is_own:
        beside = [item for item in items if len(item.path.parts) == 1]
        items = [*sources_reached(named, spare_sources(beside)), *(i for i in items if len(i.path.parts) > 1)]
    sketches, _ = find_sketches([item.moved(home.name / item.path) for item in (named, *items)])
    own = (each for each in sketches if named.shown in (item.shown for item in (each.main, *each.sources)))
    return next(own, Sketch(named))


def image_preference(item: Item) -> tuple[bool, int]:
    """Returns a key that sorts the files of one program, with the plain HEX or UF2 file first."""
    return item.suffix == ".elf", len(item.path.name)


def _mains(files: list[Item], folder_name: str) -> list[Item]:
    """Returns those of a folder's sketch files that are not tabs of another sketch."""
    tabs = [item for item in files if item.suffix in TAB_SUFFIXES]
    others = [item for item in files if item not in tabs]
    with_setup, with_loop = (
        [tab for tab in tabs if _defines(tab.preview, name)] for name in ("setup", "loop")
    )
    if len(with_setup) > 1 or len(with_loop) > 1:
        return [item for item in files if item in (*with_setup, *with_loop, *others)]
    if others and not with_loop:  # The Arduino IDE needs an .ino file even if all of the code is in C++.
        return others
    named = [tab for tab in tabs if tab.path.stem == folder_name]
    return [*(named or with_setup or with_loop or tabs)[:1], *others]


def _gathered(main: Item, mains: set[Item], items: Sequence[Item], libraries: set[PurePosixPath]) -> Sketch:
    """Returns the sketch of `main`, with the sources, libraries and exports that belong to it."""
    folder = main.path.parent
    home = folder.parent if folder.name == "src" else folder  # A PlatformIO project keeps its sketch in src.
    sources: list[Item] = []
    exports = []
    for item in items:
        library = next((each for each in item.path.parents if each in libraries), None)
        if library and home / "src" not in item.path.parents:
            sources += _in_library(item, library)
        elif home in item.path.parents and item not in mains:
            inside = item.moved(item.path.relative_to(home))
            if _is_export(item, main):
                exports.append(inside)
            elif _is_source(inside, is_beside_main=item.path.parent == folder):
                sources.append(inside)
    main = main.moved(main.path.relative_to(home))
    return Sketch(main, tuple(_as_included(main, sources)), tuple(sorted(exports, key=image_preference)))


def _is_source(item: Item, is_beside_main: bool) -> bool:
    """Tells whether to compile the file. A program with its own main() would replace the core's."""
    if item.suffix in TAB_SUFFIXES:
        return is_beside_main
    if item.suffix in CODE_SUFFIXES:
        is_in_src = item.path.parts[0] == "src" and _NOT_OF_A_LIBRARY.isdisjoint(item.path.parts)
        return (is_beside_main or is_in_src) and not _defines(item.preview, "main")
    return item.suffix in SOURCE_SUFFIXES and item.path.parts[0] not in (LIBRARIES, ".pio", "build")


def _is_export(item: Item, main: Item) -> bool:
    if item.suffix not in IMAGE_SUFFIXES:
        return False
    is_platformios = ".pio" in item.path.parts and item.path.stem == "firmware"
    return is_platformios or item.original_name.startswith((f"{main.path.name}.", f"{main.original_name}."))


def _in_library(item: Item, library: PurePosixPath) -> Iterator[Item]:
    first, *rest = item.path.relative_to(library).parts
    if item.suffix in SOURCE_SUFFIXES and item.suffix not in TAB_SUFFIXES and first not in _NOT_OF_A_LIBRARY:
        name = re.sub(r"[^\w-]", "_", library.name)
        yield item.moved(PurePosixPath(LIBRARIES, name, "src" if first == "include" else first, *rest))


def _as_included(main: Item, sources: list[Item]) -> Iterator[Item]:
    """Renames each header to the name that the code includes, if only its case or a copy's number differs."""
    included = {
        PurePosixPath(name).name for item in (main, *sources) for name in _INCLUDED.findall(item.preview)
    }
    lost = {name.casefold(): name for name in sorted(included - {item.path.name for item in sources})}
    for item in sources:
        name = lost.get(item.path.name.casefold()) or lost.get(item.original_name.casefold())
        yield item.moved(item.path.with_name(name)) if name and item.path.name not in included else item


def _stems(item: Item) -> set[str]:
    return {PurePosixPath(name).stem.casefold() for name in (item.path.name, item.original_name)}


def _functions(item: Item) -> set[str]:
    return set(_DEFINED.findall(without_comments(item.preview))) - {"if", "for", "while", "switch"}


def _is_a_program(item: Item) -> bool:
    return any(_defines(item.preview, name) for name in ("setup", "loop", "main"))


def _defines(text: str, function: str) -> bool:
    pattern = rf"\b(?:void|int)\s+{function}\s*\([^(){{}};]*\)\s*\{{"
    return function in text and bool(re.search(pattern, without_comments(text)))
