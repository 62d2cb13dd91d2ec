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


# A sketch may notice its clock in these ways. Each is the `top`, `then` and `loop` of `machine_sketch`.
PRESSED = "!digitalRead(9)"
_POLLED = f"bool is = {PRESSED}; if (is && !was) step(); was = is; show();"
_ON_PIN_9 = "PCMSK0 = 2; PCICR = 1;"
STYLES = {
    "polled": ("", "", _POLLED),
    "polled, with a delay": ("", "", f"{_POLLED} delay(150);"),
    "debounced by millis": (
        "bool raw; unsigned long since;",
        "",
        f"if ({PRESSED} != raw) {{ raw = !raw; since = millis(); }}"
        "if (millis() - since > 50 && raw != was) { was = raw; if (was) step(); } show();",
    ),
    "debounced by a second look": (
        "",
        "",
        f"if ({PRESSED} != was) {{ delay(30); if ({PRESSED} != was && (was = !was)) step(); }} show();",
    ),
    "by interrupt": (f"ISR(PCINT0_vect) {{ if ({PRESSED}) step(); }}", _ON_PIN_9, "show();"),
    "by interrupt, with a lock-out": (
        "volatile bool due; unsigned long last;"
        f"ISR(PCINT0_vect) {{ if ({PRESSED} && millis() - last > 200) {{ due = true; last = millis(); }} }}",
        _ON_PIN_9,
        "if (due) { due = false; step(); } show();",
    ),
    "on release": ("", "", f"bool is = {PRESSED}; if (was && !is) step(); was = is; show(); delay(5);"),
    "after waiting for the release": (
        "",
        "",
        f"if ({PRESSED}) {{ while ({PRESSED}); delay(40); step(); }} show();",
    ),
    "shown at the press, and then waiting": (
        "",
        "",
        f"if ({PRESSED}) {{ step(); show(); while ({PRESSED}) delay(10); }} show();",
    ),
    "shown after waiting": ("", "", f"show(); if ({PRESSED}) {{ step(); while ({PRESSED}); delay(20); }}"),
    "with a lamp test and printing": (
        "",
        "Serial.begin(9600); for (int i = 1; i < 7; i++) { digitalWrite(A0, i & 1); delay(300); }",
        f'{_POLLED} Serial.print("the state is "); Serial.println(state);',
    ),
    "with a pause after each step": (
        "",
        "",
        f"bool is = {PRESSED}; if (is && !was) {{ step(); show(); delay(700); }} was = is; show();",
    ),
}


def machine_sketch(successors, outputs, top="", then="", loop=_POLLED, start=0):
    """Returns a table-driven sketch for an Uno's default pins. Each table has a line for each state.

    An item of `outputs` is a number whose lowest bit goes to A0, and its next to A1 and A2.
    """
    input_count = len(successors[0]).bit_length() - 1
    row = " + ".join(f"{1 << (input_count - 1 - at)} * !digitalRead({2 + at})" for at in range(input_count))
    tables = ", ".join(str(table).replace("[", "{").replace("]", "}") for table in (successors, outputs))
    return f"""volatile byte table[2][{len(successors)}][{len(successors[0])}] = {{{tables}}};
volatile byte state = {start};
bool was;
byte row() {{ return {row or 0}; }}
void step() {{ state = table[0][state][row()]; }}
void show() {{ PORTC = table[1][state][row()]; }}
{top}
void setup() {{
  for (int pin = 2; pin <= 9; pin++) pinMode(pin, INPUT_PULLUP);
  DDRC = 7;
  {then}
}}
void loop() {{ {loop} }}
"""
