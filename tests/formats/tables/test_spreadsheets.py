import io
import itertools
import random
import zipfile

import openpyxl
import pytest

from nnembed.core.model import Signal
from support.readings import columns, read_saved, refusal

PLAIN = "a,b,s,c\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
HALF_ADDER = {"s": "0110", "c": "0001"}
CELLS = [line.split(",") for line in PLAIN.splitlines()]


def rewritten(line, header=None):
    rows = [line.format(*cells, number=number - 1) for number, cells in enumerate(CELLS)]
    return "\n".join([header or rows[0], *rows[1:]])


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


SAVED_FORMS = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", "  "),
    "padded": PLAIN.replace(",", " , "),
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "windows": ("\ufeff" + PLAIN.replace("\n", "\r\n")),
    "old mac": PLAIN.replace("\n", "\r"),
    "utf-16": PLAIN.encode("utf-16"),
    "cp1252": ("Übung für Anfänger\n" + PLAIN).encode("cp1252"),
    "title and footer": "Half adder, week 2\nVersion,1\n,,,\nIn,,Out,\n" + PLAIN + "\nChecked on Monday,,,\n",
    "comments": "# one\n" + PLAIN.replace("\n1,0", "\n// two\n\n1,0"),
    "repeated header": PLAIN.replace("\n1,0", "\na,b,s,c\n1,0"),
    "underlined": PLAIN.replace("\n", "\n-,-,-,-\n", 1),
    "quoted": rewritten('"{}","{}","{}","{}"'),
    "margins": rewritten(",,{},{},{},{},,"),
    "empty column": rewritten("{},{},,{},{}"),
    "bar column": rewritten("{},{},|,{},{}"),
    "row numbers": rewritten("{number},{},{},{},{}", header=",a,b,s,c"),
    "named row numbers": rewritten("{number},{},{},{},{}", header="#,a,b,s,c"),
    "notes": rewritten("{},{},{},{},fine", header="a,b,s,c,Notes"),
    "markdown": rewritten("| {} | {} | {} | {} |").replace("\n", "\n|---|:-:|---|---|\n", 1),
    "words": PLAIN.replace("0", "False").replace("1", "TRUE"),
    "german": PLAIN.replace(",", ";").replace("0", "FALSCH").replace("1", "WAHR"),
    "letters": PLAIN.replace("0", "F").replace("1", "T"),
    "bipolar": PLAIN.replace("1", "+1").replace("0", "−1"),
    "decimal commas": PLAIN.replace(",", ";").replace("0", "0,0").replace("1", "1,0"),
    "shuffled": "a,b,s,c\n1,1,0,1\n0,0,0,0\n1,0,1,0\n0,1,1,0",
}


@pytest.mark.parametrize("suffix", [".csv", ".txt"])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, form, suffix):
    spec = read_saved(tmp_path, "table" + suffix, SAVED_FORMS[form])
    assert (spec.problem.inputs, columns(spec), spec.signals) == (("a", "b"), HALF_ADDER, {})


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,f\n0,1\n1,0", {}, {"f": "10"}),
        ("4,2,,y\n0,0,,1\n0,1,,0\n1,-,,x", {}, {"y": "10xx"}),
        ("y,a\n1,0\n0,1", {"outputs": ["Y"]}, {"y": "10"}),
        ("a,b,,s,c\n0,x,,0,1\n1,x,,1,1", {"outputs": ["c"]}, {"c": "1111"}),
        ("a,b,y\n0,1,1\n1,1,x", {"outputs": ["y"], "missing": "zero"}, {"y": "010x"}),
        ("a,b,,y\n0,1,,1\n1,1,,0", {"missing": "dont-care"}, {"y": "x1x0"}),
        ("a,|,y\nx,|,x\n1,|,1", {}, {"y": "x1"}),
        ('A[1..0],,"|",D:1,D[0]\n0,-,"|",0,1\n1,-,"|",1,-', {}, {"D[1]": "0011", "D[0]": "11xx"}),
        ("A,B,,F,G\n1,X,,1,0\nX,1,,0,1", {"minimised": True}, {"F": "0011", "G": "0101"}),
        ("%Table\nA,B,,F\n1,1,,1 % both, at once", {"minimised": True}, {"F": "0001"}),
        (
            "%Table\nA,B,,F,G\n1,1,,1,0",
            {"minimised": True, "missing": "dont-care"},
            {"F": "xxx1", "G": "xxx0"},
        ),
    ],
)
def test_outputs_dont_cares_and_exports(tmp_path, text, options, expected):
    assert columns(read_saved(tmp_path, "table.csv", text, **options)) == expected


def test_voltages_make_the_pins_active_high(tmp_path):
    spec = read_saved(tmp_path, "table.csv", "a,y\nL,H\nH,L")
    assert columns(spec) == {"y": "10"}
    assert spec.signals == dict.fromkeys("ay", Signal(active="high"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b,y\n", "no rows"),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0", "line 1: values begin here, with no header"),
        ("a,b,y\n0,0,0\n0,1,1\n1,0,1", "--outputs y"),
        ("a,b,c,y\n0,0,1,1\n0,1,0,1\n1,0,0,1\n1,1,1,1", "--outputs"),
        ("a,b,,y\n0,0,,0\n0,1,,1", "a b = 10, 11. If the table is not cut short, add --missing"),
        ("a,b,,y\n0,X,,0\n1,0,,1", "--missing"),
        ("a,b,,y\n0,x,,1\n1,x,,0\n\n0,1,,0", "line 2 makes y 1 and line 5 makes it 0, for a b = 01"),
        ("%\nA,B,,Y\n0,X,,1\n0,1,,0", "line 3 makes Y 1 and line 4 makes it 0"),
        (PLAIN.replace("1,1,0,1", "1,1,0,2"), "line 5: column 'c' holds '2'"),
        (PLAIN.replace("0,0,0,0", "0,0,O,O"), "line 2: column 's' holds 'O'"),
        (PLAIN.replace("0,0,0,0", "#REF!,0,0,0"), "line 2: column 'a' holds '#REF!'"),
        (PLAIN.replace("0,1,1,0", "0,1,,0"), "line 3: column 's' is empty"),
        (PLAIN.replace("1,1,0,1", "1"), "line 5: column 'b' is empty"),
        (PLAIN.replace("0,1,1,0", "0,1,1,0,1"), "line 3: '1' is in a column"),
        (PLAIN.replace("a,b,s,c", "a,b,,c"), "column 3 has values, but no name"),
        (PLAIN.replace("a,b,s,c", "a,b,a,c"), "2 signals are named 'a'"),
        (PLAIN.replace("a,b", "a\x9b2J,b"), "cannot be shown"),
        ("a,b,y\n0,0,-1\n0,1,0\n1,0,1\n1,1,1", "0 on line 3 and -1 on line 2"),
        ("A[1..0],y,z\n0,1,1\n1,0,1", "a column for each of its bits"),
        ("height,kind\n1.5,cat\n2.5,dog", "--label"),
        (",".join(f"x{at}" for at in range(17)) + ",,y\n" + "x," * 17 + ",1", "17 inputs"),
        ("a,,y\n" + "0,,1\n" * 270_000, "more rows than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_whatever_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    said = refusal(read_saved, tmp_path, "table.csv", text)
    assert "table.csv" in said
    assert message in said


def test_random_cubes_agree_with_matching_each_row(tmp_path):
    generator = random.Random(2)
    for _ in range(30):
        cubes = [(generator.choices("01XX", k=6), generator.choices("01", k=64)) for _ in range(8)]
        header = [*"abcdef", "", *(f"y{at}" for at in range(64))]
        lines = [header, *([*inputs, "", *outputs] for inputs, outputs in cubes)]
        found = columns(read_saved(tmp_path, "table.csv", "\n".join(map(",".join, lines)), minimised=True))
        for row, bits in enumerate(itertools.product("01", repeat=6)):
            covering = [
                out for cube, out in cubes if all(c in (b, "X") for b, c in zip(bits, cube, strict=True))
            ]
            expected = [max(column) for column in zip("0" * 64, *covering, strict=True)]
            assert [rows[row] for rows in found.values()] == expected


def test_a_workbook_gives_its_one_table(tmp_path):
    rows = [[], ["Week 2"], [None, *CELLS[0]]]
    rows += [[None, int(a), float(b), s == "1", c] for a, b, s, c in CELLS[1:]]
    content = workbook(Notes=[["Read", "this"], ["and", "that"]], Table=rows)
    assert columns(read_saved(tmp_path, "book.XLSX", content)) == HALF_ADDER
    rows[4][2] = 7
    assert "line 5: column 'b' holds '7'" in refusal(read_saved, tmp_path, "book.xlsx", workbook(Table=rows))


def test_workbooks_that_are_refused(tmp_path):
    assert "'One', 'Two'" in refusal(read_saved, tmp_path, "two.xlsx", workbook(One=CELLS, Two=CELLS))
    assert "damaged" in refusal(read_saved, tmp_path, "cut.xlsx", workbook(One=CELLS)[:-200])
    assert "Save it as .xlsx" in refusal(read_saved, tmp_path, "old.xls", b"")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(far := io.BytesIO())
    assert "far from the table" in refusal(read_saved, tmp_path, "far.xlsx", far.getvalue())
    bomb = io.BytesIO(workbook(One=CELLS))
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/padding.xml", b" " * 20 * 2**20)
    assert "unpacks to 20 MB" in refusal(read_saved, tmp_path, "bomb.xlsx", bomb.getvalue())


def test_an_output_that_was_not_named_is_not_taken_for_an_input_unasked(tmp_path):
    said = refusal(read_saved, tmp_path, "table.csv", PLAIN, outputs=["s"])
    assert "with c among the inputs" in said and "--inputs a,b" in said
    assert columns(read_saved(tmp_path, "table.csv", PLAIN, inputs=["a", "b"], outputs=["s"])) == {
        "s": "0110"
    }
    meant = read_saved(tmp_path, "table.csv", PLAIN, outputs=["s"], missing="dont-care")
    assert meant.problem.inputs == ("a", "b", "c")


def test_blank_lines_count_toward_the_limit_only_above_the_last_row(tmp_path):
    blank = "\n" * 2_000_000
    assert columns(read_saved(tmp_path, "table.csv", PLAIN + blank)) == HALF_ADDER
    assert "more lines than the limit" in refusal(read_saved, tmp_path, "table.csv", blank + PLAIN)
