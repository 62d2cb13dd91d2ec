"""Sketches as students write them, for a full adder on an Uno's default pins."""

from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from nnembed.core.board import find_board
from nnembed.marking.sketches import compile_sketch
from support.system import need

SET_UP = """for (int pin = 2; pin <= 4; pin++) pinMode(pin, INPUT_PULLUP);
  pinMode(A0, OUTPUT);
  pinMode(A1, OUTPUT);"""
READ = "bool a = !digitalRead(2), b = !digitalRead(3), cin = !digitalRead(4);"
LOGIC = "bool sum = a ^ b ^ cin, cout = a + b + cin >= 2;"
WRITE = "digitalWrite(A0, sum);\n  digitalWrite(A1, cout);"


def adder(top="", set_up=SET_UP, then="", read=READ, twist="", write=WRITE, last=""):
    """A right one, unless a part is replaced or added."""
    loop = "\n  ".join(filter(None, [read, LOGIC, twist, write, last]))
    return f"{top}\nvoid setup() {{\n  {set_up}\n  {then}\n}}\n\nvoid loop() {{\n  {loop}\n}}\n"


def compiled(source, folder, board="uno"):
    """The ELF file, with the HEX files beside it. Sketches that share `folder` share the core's build."""
    need("arduino-builder", "arduino-builder")
    sources = {PurePosixPath("work.ino"): source.encode()}
    return compile_sketch(sources, find_board(board), Path(mkdtemp(dir=folder)), folder / "cores")
