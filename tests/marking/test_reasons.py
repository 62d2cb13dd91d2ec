"""Whatever is wrong with a file, its reason is a sentence that a student can act on."""

import random
import re
from pathlib import Path, PurePosixPath

import pytest

import nnembed
from nnembed.marking.judging import mark_files
from support.class_work import EQUATIONS, TABLE, UNITS

# A reason must hold no option, no library's jargon, no fragment without a subject, and no path of ours.
NOT_FOR_A_STUDENT = re.compile(
    r"(?<!['\"-])--[a-z]{3}|`|\n|starting at\.|^Line \d+: |^(Has|Is|Holds) |answer\.[a-z]"
)


def mark(name, text):
    return mark_files({PurePosixPath(name): text.encode()}, nnembed.read("full-adder"), Path.cwd())


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", "I could not\ndo this one,\nsorry.\n", "Write a table with the heading a,b,cin,sum,cout"),
        (
            "a.json",
            '{"format": 1,\n"inputs": ["a',
            "In line 2, the file is not valid JSON, so it was cut short",
        ),
        ("a.json", "[1, 2]", "The file is neither a model nor a saved worksheet"),
        ("a.json", '{"format": 1, "inputs": ["a"]}', 'The model lacks an entry "units".'),
        ("a.json", '{"format": 1, "inputs": [5]}', "The model has a wrong value at inputs[0]."),
        ("a.toml", UNITS.replace(" }", "", 1), "In line 2, a comma or a } is missing"),
        ("a.toml", UNITS + UNITS, "In line 7, a key or a section is given twice."),
        ("a.toml", UNITS.partition("\n")[2], "Start each unit with [units.NAME]."),
        (
            "a.txt",
            "sum = a ^ (b\n",
            """In line 1, the equation "sum = a ^ (b" cannot be read: nnembed expected ')'""",
        ),
        ("a.hex", ":02000000FFCF31\n:00000001FF\n", "The file is a damaged HEX file."),
    ],
)
def test_reasons(name, text, words):
    found = mark(name, text)
    assert words in found.reason and not NOT_FOR_A_STUDENT.search(found.reason) and found.score == 0


def test_every_slip_in_a_file_gets_whole_sentences():
    rng = random.Random(0)
    nnembed.train("full-adder").save("model.json")
    answers = {
        "a.toml": UNITS,
        "a.txt": EQUATIONS,
        "a.csv": TABLE,
        "a.json": Path("model.json").read_text("utf-8"),
    }
    reasons = set()
    for name, text in answers.items():
        for _ in range(25):
            at = rng.randrange(len(text))
            slipped = rng.choice(
                [text[:at], text[:at] + text[at + 3 :], text[:at] + rng.choice('",(') + text[at:]]
            )
            reasons.add(mark(name, slipped).reason)
    assert len(reasons) > 30
    assert [each for each in reasons if NOT_FOR_A_STUDENT.search(each) or each[-1] not in ".?"] == []
