"""Sheets of readings, as people save them."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import nnembed
from nnembed.spec import data_set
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
        (PLAIN.replace("30", ""), "line 3: column 'height' is empty"),
        (PLAIN.replace("30", "tall"), "line 3: column 'height' holds 'tall'"),
        (PLAIN.replace("30", "NaN"), "line 3: column 'height' holds 'NaN'"),
        (PLAIN.replace("30", "1e999"), "line 3: column 'height' holds '1e999'"),
        (PLAIN.replace("30", "3_0"), "line 3: column 'height' holds '3_0'"),
        (PLAIN.replace("30", '"3,5"'), "line 3: column 'height' holds '3,5', but other numbers"),
        ("a;kind\n1,200;x\n5;y\n", "line 2: column 'a' holds '1,200', and nothing shows"),
        (PLAIN.replace(",a\n", "\n"), "line 3: in column 'kind', the class is missing"),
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


def test_a_column_of_text_is_left_out_on_request(tmp_path):
    text = "time,width,note,kind\n12:00,1.5,,b\n12:01,2,wet,a\n"
    assert "line 2: column 'time' holds '12:00'" in refusal(read, tmp_path, text)
    assert "name it after --ignore" in refusal(read, tmp_path, text, ignore=["time"])
    assert read(tmp_path, text, ignore=["Time", "note"]).readings.tolist() == [[1.5], [2]]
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
    monkeypatch.setattr(data_set, "_CELLS_AT_ONCE", 20)
    text = "a;kind\n" + "".join(f"{n}{',5' * (n > 40)};{n % 3}\n" for n in range(100))
    assert np.array_equal(read(tmp_path, text).readings[:, 0], np.arange(100) + 0.5 * (np.arange(100) > 40))
    assert "line 92: column 'a' holds '90.5'" in refusal(read, tmp_path, text.replace("90,5", "90.5"))


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(data_set, "MAX_DATA_BYTES", 20)
    assert "larger than the limit" in refusal(read, tmp_path, PLAIN)
