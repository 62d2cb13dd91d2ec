"""Tells what kind of file a student has handed in, by its name and the start of its content."""

import re

from nnembed.firmware.images import IMAGE_SUFFIXES
from nnembed.formats.answers import ANSWER_SUFFIXES
from nnembed.marking.listing import Item
from nnembed.marking.mark import FaultyWorkError
from nnembed.marking.sketch_files import holds_a_sketch

FORMS = (
    "Hand in units (.toml), a model or a saved worksheet (.json), equations (.txt), a table, a sketch, or "
    "its .hex or .uf2."
)
TEXT_SUFFIXES = (".txt", ".md", "")
TYPED_TEXT = "online text"  # This folder name stands for whatever a student typed into a course system.

_HDL = "Simulate it on every row, and hand in the results as a .csv table, or its equations in a .txt file."
_CODE = "Write the weights that it found as [units] in a .toml file, or save its truth table as .csv."
# nnembed does not read these files. Each kind has a description, and advice on what to hand in instead.
_UNREAD = {
    (".circ",): (
        "a Logisim circuit",
        "Choose Project > Analyze Circuit, then Export Table, and hand in that file.",
    ),
    (".dig",): (
        "a circuit from Digital",
        "Choose Analysis > Analysis, save the table from that window as a .tru file, and hand that in.",
    ),
    (".cv",): ("a CircuitVerse circuit", "Hand in its truth table as a .csv file."),
    (".v", ".sv"): ("Verilog", _HDL),
    (".vhd", ".vhdl"): ("VHDL", _HDL),
    (".ipynb",): ("a notebook", _CODE),
    (".py", ".m"): ("a script", _CODE),
    (".xls", ".ods", ".numbers"): ("a workbook of another format", "Save it as .xlsx or .csv."),
    (".gsheet", ".gdoc", ".lnk", ".url", ".webloc"): (
        "only a link",
        "Download the file that it points to, and hand that in.",
    ),
    (".rar", ".7z", ".tar", ".gz", ".tgz"): ("an archive that is no zip", "Hand in a .zip, or the files."),
}
_BY_SUFFIX = {suffix: kind for suffixes, kind in _UNREAD.items() for suffix in suffixes}
# These patterns find the same work when it was saved as text, because a course system takes nothing else.
_BY_CONTENT = {
    ".circ": re.compile(r"<project\s+source="),
    ".dig": re.compile(r"<visualElements"),
    ".v": re.compile(r"(?m)^[ \t]*endmodule\b"),
    ".vhd": re.compile(r"(?im)^[ \t]*architecture \w+ of \w+ is\b"),
    ".ipynb": re.compile(r'"cell_type"\s*:'),
}
# Wokwi, the Arduino IDE, PlatformIO, other build tools and course systems add these files.
_TOOLS_FILE = re.compile(
    r"(?i)wokwi(-project\.txt|\.toml)|libraries\.txt|platformio\.ini|sketch\.(json|yaml)|debug_custom\.json"
    r"|compile_commands\.json|CMakeLists\.txt|Makefile|requirements\.txt|pyproject\.toml"
    r"|submission_metadata\.yml|index\.html"
)
_COMMON_NAME = re.compile(
    r"(?i)(read[ _-]?me|liesmich|l[eé]eme|lisez-?moi|notes?|comments?|licen[cs]e|instructions?|handout"
    r"|(lab.?)?report|write-?up|photo|foto|pic(ture)?|image|scan|video|diagram|wiring|schematic|circuit)[\W\d_]*"
    r"|(img|pxl|dsc|screen ?shot|whatsapp image)([\W_]*\d.*)?"
)
_LOGIC = re.compile(r"=|[01][\s,;|]+[01]|^\s*[{<.]")


def may_be_an_answer(item: Item) -> bool:
    """Tells whether the file is of a kind that can be marked, or is unreadable and may hide an answer."""
    if item.refusal:  # A link or a damaged zip may hide an answer, but an empty folder does not.
        return not isinstance(item.refusal, FaultyWorkError)
    if is_a_tools_file(item) or unread_work(item):
        return False
    return item.suffix in (*ANSWER_SUFFIXES, *IMAGE_SUFFIXES) or holds_a_sketch(item)


def unread_work(item: Item) -> str | None:
    """Returns advice on what to hand in instead, if this is work that nnembed does not read, or else None.

    A Logisim circuit, Verilog and text that was typed into a course system are such work.
    """
    if is_typed(item):
        return f"only text or a link was typed into the course system, and nnembed reads only files. {FORMS}"
    suffix = item.suffix
    if suffix in (".txt", ".xml", ".json", ""):
        suffix = next((kind for kind, mark in _BY_CONTENT.items() if mark.search(item.preview)), suffix)
    if suffix not in _BY_SUFFIX:
        return None
    title, advice = _BY_SUFFIX[suffix]
    return f"the file {item.path.name} is {title}, which nnembed does not read. {advice}"


def is_typed(item: Item) -> bool:
    """Tells whether this is text or a link that a student typed into a course system, and not an upload."""
    return item.path.parts[0] == TYPED_TEXT


def is_a_tools_file(item: Item) -> bool:
    """Tells whether a tool made this file for its own use, as with platformio.ini or Wokwi's diagram.json."""
    is_diagram = item.suffix == ".json" and '"parts"' in item.preview and '"connections"' in item.preview
    return (
        is_diagram or item.original_name == "diagram.json" or bool(_TOOLS_FILE.fullmatch(item.original_name))
    )


def is_stray(item: Item) -> bool:
    """Tells whether the file's name tells no student: it is a tool's, or like readme.txt or IMG_0042.jpg."""
    if is_a_tools_file(item):
        return True
    is_work = unread_work(item) or holds_a_sketch(item) or item.refusal
    is_text_or_picture = item.suffix in TEXT_SUFFIXES or not may_be_an_answer(item)
    return is_text_or_picture and not is_work and bool(_COMMON_NAME.fullmatch(item.path.stem))


def is_prose(item: Item) -> bool:
    """Tells whether the file is text with no sign of equations, a table or a sketch."""
    return item.suffix in TEXT_SUFFIXES and not (_LOGIC.search(item.preview) or holds_a_sketch(item))
