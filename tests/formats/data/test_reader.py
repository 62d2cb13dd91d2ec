"""Sheets of readings, as people save them."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import nnembed
from nnembed.formats.data import files as data_files
from nnembed.formats.data import layout as data_sheet
from support import system
from support.classifiers import clusters, linear
from support.readings import read_saved, refusal

PLAIN = "width,height,kind\n1.5,1200,b\n-2,30,a\n0.25,4,b\n"
READINGS = [[1.5, 1200], [-2, 30], [0.25, 4]]


def read(folder, text, **options):
    return read_saved(folder, "data.csv", text, **{"label": "kind", **options}).problem


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        PLAIN.replace("1200", '"1,200"').replace("-2", "−2"),
        "Sizes by kind\n\n" + PLAIN + ",,\n# measured twice, by hand, on Monday, indoors\n",
        f"```csv\n{PLAIN}```\n",
        "kind,,\n" + PLAIN.replace("\n", ",\n"),
        PLAIN.replace("-2,", "width,height,kind\n-2,"),
        ",width,height,kind\n7,1.5,1200,b\n3,-2,30,a\n5,0.25,4,b\n",
        "Id,kind,width,height\n1,b,1.5,1.2e3\n2,a,-2,30\n3,b,.25,+4\n",
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, text):
    data = read(tmp_path, text)
    assert (data.features, data.classes, data.adc_bits) == (("width", "height"), ("a", "b"), None)
    assert (data.readings.tolist(), data.labels.tolist()) == (READINGS, [1, 0, 1])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["width", "height", "kind"],
        *([*row, kind] for row, kind in zip(READINGS, (10, 9, 10), strict=True)),
    ]:
        book.active.append(row)
    book.save("data.xlsx")
    data = nnembed.read("data.xlsx", label="KIND").problem
    assert (data.readings.tolist(), data.classes, data.label) == (READINGS, ("9", "10"), "kind")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("30", ""), "line 3: no row of the class 'a' is whole"),
        (PLAIN.replace("30", "tall"), "line 3: column 'height' holds 'tall'"),
        (PLAIN.replace("30", "1e999"), "line 3: column 'height' holds '1e999'"),
        (PLAIN.replace("30", "3_0"), "line 3: column 'height' holds '3_0'"),
        (PLAIN.replace("-2", '"3,5"'), "line 3: column 'width' holds '3,5', but its decimal mark"),
        ("a;kind\n1,200;x\n5;y\n", "line 2: column 'a' holds '1,200', and nothing shows"),
        (PLAIN.replace("30,a", "3,0,a"), "line 3: 'a' stands in column 4"),
        ("a,kind\n1,dark\n2,Dark\n", "line 3: in column 'kind', the class 'Dark' is already spelled 'dark'"),
        (PLAIN.replace(",a\n", ",b\n"), "every row has the class 'b'"),
        (PLAIN.replace("kind", "kinds"), "line 1: there is no column 'kind'. Did you mean kinds?"),
        (PLAIN.replace("height", "width"), "2 features are named 'width'"),
        ("a,kind\n", "no rows"),
        ("", "is empty"),
        ("kind\nx\ny\n", "1 to 1,024 features"),
        ("a,kind\n" + "".join(f"1,{n}.5\n" for n in range(70)), "more than 64 different values"),
        ("a,kind,adc_bits\n1,x,10\n2,y,12\n", "line 3: adc_bits is 12 here, not 10"),
        ("a,kind,adc_bits\n1,x,10\n1024,y,10\n", "line 3: column 'a' holds 1024, but a 10-bit ADC"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_place(tmp_path, text, message):
    complaint = refusal(read, tmp_path, text)
    assert "data.csv" in complaint
    assert message in complaint


def test_columns_are_left_out_on_request(tmp_path):
    text = "time,width,note,kind\n12:00,1.5,,b\n12:01,2,wet,a\n"
    assert "line 2: column 'time' holds '12:00'" in refusal(read, tmp_path, text, inputs=["time", "width"])
    data = read(tmp_path, text, ignore=["Time", "note"])
    assert (data.readings.tolist(), data.notes) == ([[1.5], [2]], ())
    assert "no column 'tim'. Did you mean time?" in refusal(read, tmp_path, text, ignore=["tim"])
    assert "--ignore is for a data set" in refusal(nnembed.read, "xor", ignore=["a"])


def test_numeric_classes_are_in_the_order_of_their_values(tmp_path):
    classes = ("-10", "-1", "1.25", "1.5", "2", "10", "zone 9", "zone 10")
    assert read(tmp_path, "a,kind\n" + "".join(f"1,{name}\n" for name in sorted(classes))).classes == classes


def test_the_adc_comes_from_the_recording_or_the_option_and_they_must_agree(tmp_path):
    recording = "a,kind,adc_bits\n1,x,10\n2,y,10\n"
    assert (read(tmp_path, recording).features, read(tmp_path, recording).adc_bits) == (("a",), 10)
    assert read(tmp_path, "a,kind\n1,x\n2,y\n", adc_bits=12).adc_bits == 12
    assert "adc_bits is 10 here, not 12" in refusal(read, tmp_path, recording, adc_bits=12)


def test_adc_bits_are_never_ignored():
    counts = replace(clusters(adc_bits=10), adc_bits=None)
    assert nnembed.train(counts, adc_bits=10).model.adc_bits == 10
    assert "outside 0 to 255" in refusal(nnembed.read, counts, adc_bits=8)
    for spec in ("xor", linear([[1], [2]], [0, 0]), clusters(adc_bits=12)):
        assert "cannot change" in refusal(nnembed.read, spec, adc_bits=10)


def test_a_long_sheet_is_read_in_blocks_and_still_names_its_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(data_sheet, "_ROWS_AT_ONCE", 10)
    text = "a;kind\n" + "".join(f"{n}{',5' * (n > 40)};{n % 3}\n" for n in range(100))
    assert np.array_equal(read(tmp_path, text).readings[:, 0], np.arange(100) + 0.5 * (np.arange(100) > 40))
    assert "line 92: column 'a' holds '90.5'" in refusal(read, tmp_path, text.replace("90,5", "90.5"))


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(data_files, "MAX_DATA_BYTES", 20)
    assert "larger than the limit" in refusal(read, tmp_path, PLAIN)


@pytest.mark.parametrize(
    ("text", "features", "readings"),
    [
        ("NO,CO,kind\n31,1,a\n8,2,b\n55,3,a", "NO CO", [[31, 1], [8, 2], [55, 3]]),
        ("index,CO,kind\n3,1,a\n9,2,b\n5,3,a", "index CO", [[3, 1], [9, 2], [5, 3]]),
        ("No,CO,kind\n3,1,a\n2,2,b\n1,3,a", "CO", [[1], [2], [3]]),
        ("CO,id,kind\n7,1,a\n4,2,b", "CO", [[7], [4]]),
        ("row,kind\n1,a\n2,b", "row", [[1], [2]]),
        ("mass,size,kind\n1.250,3,a\n900,4,b", "mass size", [[1.25, 3], [900, 4]]),
        ("mass\tkind\n1.250\ta\n2.125\tb", "mass", [[1.25], [2.125]]),
        ("mass;size;kind\n1,250;0,5;a\n2;4;b", "mass size", [[1.25, 0.5], [2, 4]]),
        ("mass;kind\n1.250;a\n1.000.000;b", "mass", [[1250], [1e6]]),
        ("mass;size;kind\n1.5;2,5;a\n1.250;1,250;b", "mass size", [[1.5, 2.5], [1.25, 1.25]]),
        ("400,450,500,kind\n1,2,3,a\n4,5,6,b", "400 450 500", [[1, 2, 3], [4, 5, 6]]),
        ("0,1,kind\n1,2,a\n4,5,b", "0 1", [[1, 2], [4, 5]]),
        ("#the kind of each\nmass kind\n1 a # first\n#a second try\n2 b #ok", "mass", [[1], [2]]),
    ],
)
def test_columns_and_numbers_that_look_like_something_else(tmp_path, text, features, readings):
    data = read(tmp_path, text)
    assert (" ".join(data.features), data.readings.tolist()) == (features, readings)


@pytest.mark.parametrize(
    ("text", "message", "options", "readings"),
    [
        ("mass;kind\n2.400;a\n730;b", "2.4 or 2400", {"decimal": "comma"}, [[2400], [730]]),
        ("mass\tkind\n2.400\ta\n730\tb", "--decimal point for 2.4", {"decimal": "point"}, [[2.4], [730]]),
        ('u,v,kind\n2.125,"0,5",a\n3,1,b', "'u' holds '2.125'", {"ignore": ["v"]}, [[2.125], [3]]),
        ("id,v,kind\n71,1,a\n15,2,b", "--ignore id", {"ignore": ["id"]}, [[1], [2]]),
        ("index,v,kind\n5,1,a\n4,2,b", "--ignore index", {"ignore": ["index"]}, [[1], [2]]),
        ("No,v,kind\n1,1,a\n4,2,b", "after --inputs", {"inputs": ["No", "v"]}, [[1, 1], [4, 2]]),
        ("7.5,2,a\n1,3,b", "--label column3", {"label": "column3"}, [[7.5, 2], [1, 3]]),
        ("7.5,2,kind\n1,3,b", "could be a header", {"label": "column3"}, [[7.5, 2], [1, 3]]),
    ],
)
def test_an_option_chooses_between_two_readings(tmp_path, text, message, options, readings):
    assert message in refusal(read, tmp_path, text)
    assert read(tmp_path, text, **options).readings.tolist() == readings


@pytest.mark.parametrize("label", ["rock", "column3"])
def test_without_a_header_every_row_is_data(tmp_path, label):
    data = read(tmp_path, "0.5,0.25,rock\n1,2,mine\n3,4,rock\n", label=label)
    assert (data.features, data.labels.tolist()) == (("column1", "column2"), [1, 0, 1])
    assert len(nnembed.predict(data, "data.csv")) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v,kind\n1,a\n####,a\n2,b\n", "line 3: column 'v' holds '####'"),
        ('v,kind\n1,a\n2,"b\n3,a\n', "line 3: a quotation mark is left open"),
        ('v,kind\n1,a\n2,"b\n3,a"\n4,b\n', "line 3: a quotation mark is left open"),
        ('v,kind\n1,a\n2,b"\n', "stray quotation mark"),
        ("1,2,a\n3,4,b\nu,v,kind\n5,6,a\n7,8,b\n", "line 1: readings stand above the header"),
        (",v,kind\n0.5,1,a\n0.7,2,b\n", "line 2: '0.5' stands in column 1, which has no name"),
        ("1,2,3,kind\n" + "4,5,6,b\n" * 60 + "7,8,9,kind\n", "line 62: the class 'kind' is also"),
    ],
)
def test_no_row_or_column_is_lost_in_silence(tmp_path, text, message):
    assert message in refusal(read, tmp_path, text)


def test_a_hash_within_a_class_is_no_comment(tmp_path):
    assert read(tmp_path, "hz kind\n349 F\n370 F#\n9 #2\n").classes == ("#2", "F", "F#")


def test_a_numeric_cell_is_its_number_whatever_text_stands_near(tmp_path):
    book = openpyxl.Workbook()
    for row in (["u", "v", "kind"], [4.375, "0,5", "a"], [950, 1.125, "b"]):
        book.active.append(row)
    book.save("data.xlsx")
    assert nnembed.read("data.xlsx", label="kind").problem.readings.tolist() == [[4.375, 0.5], [950, 1.125]]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("day,v\nmon,1\ntue,\nwed,900\n", []),
        ("v,day\n1,mon\n#DIV/0!,tue\n900,wed\n", []),
        ("v\n1\n\n900\n\n", []),
        ("v;day\n1,000;mon\nNA;tue\n900;wed\n", ["--decimal", "comma"]),
    ],
)
def test_predict_prints_a_line_for_every_row(tmp_path, rows, options):
    (tmp_path / "data.csv").write_text("v,kind\n" + "0,low\n100,low\n800,high\n1000,high\n" * 3)
    (tmp_path / "rows.csv").write_text(rows)
    result = system.nnembed("predict", "data.csv", "rows.csv", "--label", "kind", *options)
    assert (result.exit_code, result.stdout) == (0, "low\n?\nhigh\n")
    assert "missing in 1 of the 3 rows" in result.stderr


def test_a_row_of_totals_is_never_learned(tmp_path):
    path = tmp_path / "sums.csv"
    rows = "plant,height,ripe\nfig,2.5,0\nyew,4.5,1\nash,3.5,1\n"
    path.write_text(rows + "Total,10.5,2\n")
    with pytest.raises(nnembed.InputError, match="line 5: the row 'Total' seems to sum up"):
        nnembed.read(path, label="ripe")
    path.write_text(rows + "Total,10.5,\n")
    assert len(nnembed.read(path, label="ripe").problem.labels) == 3
