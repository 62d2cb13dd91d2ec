"""A class's answers to the full adder, each with the result that it deserves and words of its reason."""

import zipfile
from pathlib import Path

from support.sketches import READ, SET_UP, adder

UNITS = """[units.cout]
weights = { a = 1, b = 1, cin = 1 }
threshold = 2
[units.sum]
weights = { a = 1, b = 1, cin = 1, cout = -2 }
threshold = 1
"""
WRONG_UNITS = UNITS.replace("threshold = 2", "threshold = 3")
EQUATIONS = "sum = a ^ b ^ cin\ncout = a & b | cin & (a ^ b)\n"
ROWS = [f"{n >> 2},{n >> 1 & 1},{n & 1},{n.bit_count() & 1},{n.bit_count() >> 1}\n" for n in range(8)]
TABLE = "a,b,cin,sum,cout\n" + "".join(ROWS)

WRITTEN = {
    "units.toml": (f'spec = "full-adder"\n{UNITS}', "pass", "all 8 rows"),
    "spare unit.toml": (UNITS + "[units.h]\nweights = { a = 1 }\nthreshold = 1", "pass", "all 8 rows"),
    "wrong.toml": (f'spec = "full-adder"\n{WRONG_UNITS}', "fail", "Row 3 (a=0 b=1 cin=1): sum should be 0"),
    "no spec.toml": (WRONG_UNITS, "fail", "5 of 8"),
    "own spec.toml": (f'spec = "sum = a; cout = b"\n{WRONG_UNITS}', "fail", "5 of 8"),
    "built-in.toml": ('spec = "full-adder"\nrule = "backprop"', "error", "no answer"),
    "built-in.txt": ("full-adder\n", "error", "no answer"),
    "broken.toml": (UNITS.replace("]", "", 1), "error", "In line 1"),
    "empty.toml": ("", "error", "is empty"),
    "equations.txt": (EQUATIONS, "pass", "all 8 rows"),
    "capitals.txt": ("t = A ^ B\nSum = t ^ Cin\nCout = A & B | Cin & t", "pass", "all 8 rows"),
    "inverted.txt": (EQUATIONS.replace("= a ^", "= ~a ^"), "fail", "sum is the opposite"),
    "other names.txt": (EQUATIONS.replace("cin", "z"), "error", "Call the inputs a, b, cin"),
    "half.txt": ("sum = a ^ b ^ cin", "error", "'cout'"),
    "table.csv": (TABLE, "pass", "all 8 rows"),
    "short.csv": (TABLE.removesuffix(ROWS[-1]), "fail", "7 of 8"),
    "broken.json": ('{"format": 1, ', "error", "not valid JSON"),
    "essay.pdf": ("%PDF-1.7", "error", "not of a kind"),
    "cut.hex": (":02000000FFCF30\n", "error", "cut short"),
    "looping.hex": (":02000000FFCF30\n:00000001FF\n", "fail", "endless loop"),
}
SKETCHES = {
    "right.ino": (adder(), "pass", "emulated Arduino Uno"),
    "slow.ino": (adder(then="delay(2000);", last="delay(250);"), "pass", "all 8 rows"),
    "printing.ino": (adder(then="Serial.begin(9600);", last="Serial.println(sum);"), "pass", "all 8 rows"),
    "one row.ino": (adder(twist="if (a && !b && cin) sum = 1;"), "fail", "Row 5"),
    "floating.ino": (adder(set_up=SET_UP.replace("_PULLUP", "")), "fail", "no pull-up"),
    "inverted.ino": (adder(read=READ.replace("!", "")), "fail", "inverted"),
    "looping.ino": (adder(then="while (true) {}"), "fail", "endless loop"),
    "crashing.ino": (adder(twist="if (a && b) ((void (*)())0x3000)();"), "fail", "crashes"),
    "typo.ino": (adder(last="dealy(10);"), "error", "typo.ino, line 14"),
    "template.ino": ("void setup() {}\nvoid loop() {}", "fail", "never driven"),
}


def hand_in(folder, answers):
    for name, (text, *_) in answers.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return Path(path)


def misjudged(marks, answers):
    """What was not marked as it deserves, by its file's name."""
    found = {mark.submission: mark for mark in marks}
    wrong = {name: found.get(name) for name in found.keys() ^ answers.keys()}
    for name in found.keys() & answers.keys():
        if found[name].result != answers[name][1] or answers[name][2] not in found[name].reason:
            wrong[name] = found[name]
    return wrong
