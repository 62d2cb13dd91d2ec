import csv
import json
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import pytest

from nnembed.core.errors import InputError
from nnembed.kits.result import Check, KitResult, WrongRow
from nnembed.views.report.file import Report

SUFFIXES = [".csv", ".xml", ".json", ".html"]
GOOD = KitResult(
    port="COM3", name="Zoë", board="uno", build_id="5f0c2a9e41d7b368", checks=(Check("logic", 4, 4),)
)
WRONG = KitResult(
    port="COM4",
    location="1-2",
    build_id="1234567890123e45",
    inputs=("a", "b"),
    outputs=("carry",),
    checks=(Check("logic", 4, 4), Check("pins", 4, 4, 1, (WrongRow(2, (1, 0), (0,), (1,)),))),
    diagnoses=("input b (D3) is stuck at 1",),
)
HOSTILE = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    " =x",
    "a;=x",
    "</script><img src=x>",
    '"&]]>\0\x1b\n\ufffe',
    "{{ 7 * 7 }}",
]


def save(name, *results, spec="xor", afresh=False):
    assert Report(Path(name), spec, afresh).try_to_save(results) is None
    return Path(name).read_text("utf-8-sig")


def rows(text, **dialect):
    return list(csv.DictReader(StringIO(text), **dialect))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_has_the_kit_the_build_the_checks_and_the_rows_of_each_batch(suffix):
    save(f"class{suffix}", GOOD)
    text = save(f"class{suffix}", WRONG)
    for fact in ("Zoë", GOOD.build_id, "COM4", WRONG.build_id, "logic", "pins", "carry", "stuck at 1"):
        assert fact in text
    third = Report(Path(f"class{suffix}"), "xor")
    assert (third.try_to_save([GOOD]), third.batch) == (None, 3)
    assert "Zoë" not in save(f"class{suffix}", WRONG, afresh=True)


def test_csv_is_a_grade_book():
    good, wrong = rows(save("class.csv", GOOD, WRONG))
    assert (good["kit"], good["result"], good["checks"], good["wrong rows"]) == ("Zoë", "pass", "logic", "0")
    assert wrong["failing rows"] == "pins row 2 (a=1 b=0): carry is 1, not 0"
    assert (wrong["kit"], wrong["build id"]) == ("USB 1-2", "'1234567890123e45")  # no date, and no number


def test_junit_counts_across_batches_and_passes_nothing_unchecked():
    save("class.xml", GOOD, WRONG)
    root = ElementTree.fromstring(save("class.xml", KitResult(port="COM5")))
    assert [(node.get("tests"), node.get("failures")) for node in (root, *root)] == [
        ("3", "2"),
        ("2", "1"),
        ("1", "1"),
    ]


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_stays_text(text):
    kit = KitResult(
        port=text,
        name=text,
        inputs=(text, "b"),
        outputs=(text,),
        checks=WRONG.checks,
        problems=(text,),
        notes=(text,),
    )
    for _ in range(2):
        sheet, junit, record, page = (save(f"class{suffix}", kit, spec=text) for suffix in SUFFIXES)
    for separator in ",;":
        cells = [cell for row in csv.reader(StringIO(sheet), delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] == []
    assert len(rows(sheet)) == len(ElementTree.fromstring(junit).findall(".//testcase")) == 2
    assert [entry["name"] for entry in json.loads(record)["kits"]] == [text] * 2
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(page)
    assert (tags.count("script"), tags.count("img"), "49" in page.split("<title>")[1][:30]) == (1, 0, False)


@pytest.mark.parametrize("afresh", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("marks.csv", b"student,result\nAda,pass\n"),
        ("marks.csv", b"PK\x03\x04\0\0\xff\xfe"),
        ("pytest.xml", b'<testsuites name="pytest tests"/>'),
        ("bomb.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><testsuites name="nnembed">&b;</testsuites>'),
        ("model.json", b'{"format": 1, "inputs": ["a"]}'),
        ("later.json", b'{"report": "nnembed", "format": 2, "passed": true, "kits": []}'),
        ("lab.html", b"<!doctype html><h1>Lab 3</h1>"),
    ],
)
def test_another_file_is_never_overwritten(name, content, afresh):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        Report(Path(name), "xor", afresh)
    assert Path(name).read_bytes() == content


@pytest.mark.parametrize("name", ["folder.csv", "file/class.csv"])
def test_a_place_that_cannot_take_a_report_is_refused_at_the_start(name):
    Path("folder.csv").mkdir()
    Path("file").touch()
    with pytest.raises(InputError):
        Report(Path(name), "xor")


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16")])
def test_a_sheet_that_a_teacher_has_worked_on_is_joined(separator, encoding):
    lines = [
        "Period 3",
        "",
        "Student|Kit|Result|Build ID|Checks|Batch|Mark",
        "Zoë|bench 1|pass|5f|logic|4|=2*5",
        "||||||",
    ]
    Path("class.csv").write_text("\n".join(lines).replace("|", separator), encoding)
    text = save("class.csv", WRONG)
    assert text.startswith("Period 3\n\n")
    old, new = rows(text.split("\n", 2)[2], delimiter=separator)
    assert (old["Student"], old["Mark"]) == ("Zoë", "=2*5")
    assert (new["Student"], new["Kit"], new["Result"], new["Batch"], new["port"]) == (
        "",
        "USB 1-2",
        "fail",
        "5",
        "COM4",
    )


def test_names_that_were_saved_in_another_code_page_are_not_garbled():
    Path("class.csv").write_text("kit;result;checks;build id;student\nb1;pass;logic;5f;Łucja Wąs\n", "cp1250")
    assert Report(Path("class.csv"), "xor").try_to_save([WRONG]) is None
    assert [row["student"] for row in rows(Path("class.csv").read_text("cp1250"), delimiter=";")] == [
        "Łucja Wąs",
        "",
    ]


def test_results_wait_while_a_spreadsheet_has_the_file_locked(monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    before, report = save("class.csv", GOOD), Report(Path("class.csv"), "xor")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        assert "was not saved" in report.try_to_save([WRONG])
    assert Path("class.csv").read_text("utf-8-sig") == before
    assert report.try_to_save([WRONG, GOOD]) is None
    assert len(rows(Path("class.csv").read_text("utf-8-sig"))) == 3
