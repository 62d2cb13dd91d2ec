"""Tests zipped data sets, as Windows, macOS and Kaggle make them."""

import io
import unicodedata
import zipfile
from pathlib import Path

import openpyxl
import pytest

import nnembed
from nnembed.formats.data import files as data_files
from support.readings import refusal
from support.system import nnembed as run

TEA, COFFEE = "x,y\n1,2\n2,1\n", "x,y\n8,9\n9,8\n"
SHEET, OTHER = "x,y,kind\n1,2,tea\n2,1,tea\n8,9,café\n9,8,café\n", "x,y,kind\n0,1,tea\n9,9,café\n"


def save_zip(files, name="data.zip", packing=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", packing) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return Path(name)


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for line in SHEET.splitlines():
        book.active.append(line.split(","))
    book.save(content)
    return content.getvalue()


def rows_of(data):
    return sorted(
        (*row, data.classes[at]) for row, at in zip(data.readings.tolist(), data.labels, strict=True)
    )


ROWS = [(1, 2, "tea"), (2, 1, "tea"), (8, 9, "café"), (9, 8, "café")]


@pytest.mark.parametrize(
    ("files", "label"),
    [
        ({"tea.csv": TEA, "café.csv": COFFEE}, None),
        (
            {
                "drinks/": "",
                "drinks/tea.csv": TEA,
                "drinks/café.csv": COFFEE,
                "__MACOSX/drinks/._tea.csv": "\0",
            },
            None,
        ),
        ({"drinks\\tea\\1.csv": TEA, "drinks\\café\\1.csv": COFFEE, "drinks\\Thumbs.db": "\0"}, None),
        ({"README.txt": "Drinks", "a/b/tea/1.csv": TEA, "a/b/café/1.csv": COFFEE}, None),
        ({"/../tea.csv": TEA, "./café.csv": COFFEE}, None),
        ({"drinks.csv": SHEET, "__MACOSX/._drinks.csv": "\0", ".DS_Store": "\0"}, "kind"),
        ({"archive/drinks.csv": SHEET.encode("utf-16")}, "last"),
        ({"drinks.xlsx": workbook()}, "kind"),
        (
            {
                "d.arff": "@relation d\n@attribute x real\n@attribute y real\n@attribute k string\n@data"
                + SHEET[8:]
            },
            None,
        ),
    ],
    ids=["flat", "macOS", "PowerShell", "nested", "odd paths", "sheet", "Kaggle", "workbook", "ARFF"],
)
def test_a_zip_reads_as_what_it_holds(files, label):
    path = save_zip(files, "Data.ZIP")
    data = nnembed.read(path, label=label).problem
    assert rows_of(data) == ROWS
    assert sorted(nnembed.predict(nnembed.train(data).model, path)) == ["café", "café", "tea", "tea"]
    assert list(Path().rglob("*.csv")) == []


def test_a_name_is_read_as_macos_and_windows_write_it():
    for written in (unicodedata.normalize("NFD", "café").encode(), "café".encode("cp437")):
        stand_in = "Z" * len(written)
        path = save_zip({"tea.csv": TEA, f"{stand_in}.csv": COFFEE})
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), written))
        assert rows_of(nnembed.read(path).problem) == ROWS


def test_a_path_leads_into_a_zip():
    save_zip({"d/train.csv": SHEET, "d/test.csv": OTHER})
    assert str(Path("data.zip/d/train.csv")) in refusal(nnembed.read, "data.zip")
    for source in ("data.zip/d/train.csv", "data.zip"):
        spec = nnembed.read(source, label="kind", test="data.zip/d/test.csv")
        assert (rows_of(spec.problem), len(spec.test.labels)) == (ROWS, 2)
    assert "holds 'd/train.csv', 'd/test.csv'" in refusal(nnembed.read, "data.zip/train.csv", label="kind")
    save_zip({"training/tea.csv": TEA, "training/café.csv": COFFEE, "testing/tea.csv": "x,y\n0,0\n"})
    Path("nnembed.toml").write_text('spec = "data.zip/training"\ntest = "data.zip/testing"\n')
    assert "Accuracy on 1 row" in run("train").stdout


def test_a_zip_of_one_classs_folder_is_a_test():
    save_zip({"drinks.csv": SHEET})
    save_zip({"tea/monday.csv": "x,y\n0,1\n", "tea/tuesday.csv": "x,y\n1,0\n"}, "tea.zip")
    assert nnembed.train("data.zip", label="kind", test="tea.zip").evaluation.recall == {"tea": 1}


def test_a_zip_that_cannot_be_read_is_refused_with_its_cause(monkeypatch):
    def complaint(files, **options):
        return refusal(nnembed.read, save_zip(files, **options))

    assert "with --label" in complaint({"drinks.csv": SHEET})
    assert "no sheets in it" in complaint({"photo.jpg": ""})
    assert f"{Path('data.zip/tea.csv')}, line 4: " in complaint({"tea.csv": TEA + "ovf,1\n", "b.csv": COFFEE})
    assert "Unpack the zip" in complaint({"tea.csv": TEA, "b.csv": COFFEE}, packing=zipfile.ZIP_BZIP2)
    whole = save_zip({"tea.csv": TEA, "b.csv": COFFEE}, packing=zipfile.ZIP_STORED).read_bytes()
    for content, message in [
        (whole[:-30], "is damaged, or no zip"),
        (whole.replace(b"8,9", b"8,7"), "b.csv: is damaged"),
    ]:
        Path("data.zip").write_bytes(content)
        assert message in refusal(nnembed.read, "data.zip")
    monkeypatch.setattr(data_files, "MAX_DATA_BYTES", 2**20)
    assert "limit of 1 MB" in complaint({"tea.csv": "1,2\n" * 2**18, "b.csv": COFFEE})
