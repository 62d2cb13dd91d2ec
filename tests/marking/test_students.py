"""Every student has a row, however the class's files are laid out."""

import zipfile
from pathlib import Path

import pytest

import nnembed
from nnembed.marking.sketch_files import is_sketch
from nnembed.marking.students import display_names
from nnembed.marking.submissions import find_submissions
from support.class_work import hand_in, zipped
from support.student import Handout, Student

RIGHT, WRONG, BROKEN, PROSE = "y = a & b\n", "y = a | b\n", "y = a &\n", "I ran out of time.\n"
SKETCH = "void setup() {}\nvoid loop() {}\n"
DIAGRAM = '{"version": 1, "parts": [], "connections": []}'


def packed(files):
    return zipped("packed.zip", files).read_bytes()


def write(files, folder="class"):
    for name, content in files.items():
        hand_in(folder, {name: [""]})
        content = packed(content) if isinstance(content, dict) else content
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())


def students(*paths):
    """Returns the student of each submission, without judging any."""
    found = [each for each in find_submissions([*map(Path, paths)], []).submissions if not each.is_stray]
    names = display_names(each.student for each in found)
    return [names[each.student] for each in found]


def rows(path="class"):
    return [
        (mark.student, mark.result, mark.score) for mark in nnembed.grade("and", path, jobs=1).submissions
    ]


FLAT = {"ann.txt": RIGHT, "bob.txt": PROSE, "cyd.jpg": "?"}
FOLDERS = {"ann/and.txt": RIGHT, "ann/me.jpg": "?", "bob/and.txt": PROSE, "cyd/photo.jpg": "?"}


def within(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        FLAT,
        FOLDERS,
        {
            "ann.txt": RIGHT,
            "bob/keywords.txt": "",
            "bob/And.h": "",
            "cyd.zip": {"a/" * 3000 + "a.txt": RIGHT},
        },
        {
            "ann.ino": "#include <Key.h>\n" + SKETCH,
            "Key/Key.h": "",
            "Key/keywords.txt": "",
            "bob.v": "",
            "cyd": "",
        },
        {"export.zip": FLAT},
        {"export.zip": FOLDERS},
        {"export.zip": FLAT, "readme.txt": "Marks are due on Friday."},
        {"README.md": "score = rows", **within("week 3", FOLDERS)},
        {"readme.txt": "Hello", "a/b/export.zip": within("Lab 3", FLAT)},
        {"Group 1/ann.txt": RIGHT, "Group 1/bob.jpg": "?", "Group 2/cyd/and.txt": RIGHT},
        {"blue/ann/and.txt": RIGHT, "blue/bob/photo.jpg": "?", "cyd/and.txt": RIGHT},
        {
            "ann/v1/and.txt": RIGHT,
            "ann/photos/1.jpg": "?",
            "bob.zip": {"and.txt": RIGHT},
            "cyd.zip": "no zip",
        },
        {
            "ann.ino": '#include "pins.h"\n' + SKETCH,
            "pins.h": "",
            "bob.ino": "",
            "cyd.hex": "",
            "cyd.elf": "",
        },
        {"ann.ino": SKETCH, "bob.txt": RIGHT, "cyd.circ": "", "diagram.json": DIAGRAM, "IMG_0042.jpg": "?"},
        {
            "ann/and/and.ino": SKETCH,
            "bob/src/main.cpp": SKETCH,
            "cyd/x.txt": RIGHT,
            "libraries/Key/Key.h": "",
        },
        {
            "ann_11_501_and.txt": RIGHT,
            "bob_LATE_12_502_and-1.txt": RIGHT,
            "cyd_13_text.html": "<p>y = ab</p>",
        },
        {
            "Lab 3_ann_attempt_2027-01-02-10-00-00.txt": "Name: Ann",
            "Lab 3_ann_attempt_2027-01-02-10-00-00_and.txt": RIGHT,
            "Lab 3_bob_attempt_2027-01-02-10-00-00.txt": "Name: Bob",
            "Lab 3_cyd_attempt_2027-01-02-10-00-00_me.png": "?",
        },
    ],
)
def test_three_students_in_any_layout(files):
    write(files)
    assert sorted(students("class")) == ["ann", "bob", "cyd"]
    zipped(
        "all.zip", {path.as_posix(): path.read_bytes() for path in Path("class").rglob("*") if path.is_file()}
    )
    assert sorted(students("all.zip")) == ["ann", "bob", "cyd"]


def test_students_zips_in_a_class_zip_in_a_folder_and_several_folders_by_name():
    write({"export.zip": {"ann.zip": packed({"and.txt": RIGHT}), "bob.zip": packed({"lab/and.txt": RIGHT})}})
    assert students("class") == ["ann", "bob"]
    write(FOLDERS, "named")
    assert students("named/cyd", "named/ann", "named/bob") == ["cyd", "ann", "bob"]


def test_a_folder_that_may_be_a_groups_loses_no_attempt_and_names_what_it_passes_over():
    write({"red/ann.txt": RIGHT, "red/bob.txt": BROKEN, "red/thanks.txt": PROSE, "dev/and.txt": WRONG})
    write({"dev/thanks.txt": PROSE, "readme.txt": "Marks are due on Friday."})
    marks = nnembed.grade("and", "class", jobs=1)
    results = {mark.submission: mark.result for mark in marks.submissions}
    assert results.items() >= {"red/ann.txt": "pass", "red/bob.txt": "error", "dev/and.txt": "fail"}.items()
    assert not {"readme.txt", "dev/thanks.txt"} & results.keys()
    assert "readme.txt" in marks.notes[0] and "thanks.txt" in marks.notes[0] and not marks


def test_one_students_folder_is_not_taken_for_a_group():
    write({"submission_11/and.txt": RIGHT, "submission_11/essay.pdf": "?"})
    write({"student2/and.txt": RIGHT, "student2/why.txt": PROSE, "student2/thanks.txt": PROSE})
    write({"Team 3/main.ino": SKETCH, "Team 3/pins.ino": "int pin;", "Team 3/state.ino": "int state;"})
    assert set(students("class")) == {"submission_11", "student2", "Team 3"}


def test_canvas_names():
    files = {
        "kimlee_101_9001_and.txt": RIGHT,
        "kimlee_101_9002_diagram.json": DIAGRAM,
        "kimlee_101_9003_me.png": "?",
        "kimlee_LATE_102_9004_1_and-2.txt": WRONG,
        "kimlee_LATE_102_9005_why.txt": "y = whatever I could find",
        "सिंहअमित_103_9006_lab.zip": packed({"lab/and.txt": RIGHT}),
        "LATE_anon_Xk3pQ_9007_and.txt": RIGHT,
        "ortizsam_104_link.html": "<a>",
    }
    assert rows(zipped("submissions.zip", files)) == [
        ("anon", "pass", 1),
        ("kimlee (101)", "pass", 1),
        ("kimlee (102)", "fail", 0.5),
        ("ortizsam", "error", None),
        ("सिंहअमित", "pass", 1),
    ]


def test_names_that_only_look_like_canvass():
    write({"lab_1_2_ann.txt": RIGHT, "lab_1_2_bob.txt": RIGHT, "cyd_2027_01_02_and.txt": RIGHT})
    assert students("class") == ["cyd_2027_01_02_and", "lab_1_2_ann", "lab_1_2_bob"]


def test_moodle_names_with_and_without_folders():
    files = {
        "Ann Ash_7_assignsubmission_file/and.txt": RIGHT,
        "Ann Ash_7_assignsubmission_onlinetext/onlinetext.html": "<p>Here it is.</p>",
        "Bob Birch_8_assignsubmission_onlinetext_/onlinetext.html": "<p>y = a & b</p>",
        "Cyd Cole_9_assignsubmission_file_and.txt": WRONG,
        "Cyd Cole_9_assignsubmission_file_photo.jpg": "?",
        "Cyd Cole_9_assignsubmission_onlinetext_onlinetext.html": "<p>Sorry.</p>",
        "Default group_assignsubmission_file/and.txt": BROKEN,
    }
    assert rows(zipped("export.zip", files)) == [
        ("Ann Ash", "pass", 1),
        ("Bob Birch", "error", None),
        ("Cyd Cole", "fail", 0.5),
        ("Default group", "error", 0),
    ]


def test_zips_as_windows_and_macos_make_them():
    files = {"Lab\\": "", "Lab\\ann\\": "", "Lab\\ann\\AND.TXT": RIGHT.encode("utf-16"), "Lab\\bob\\": ""}
    files |= {"./Lab/cyd.ZIP": packed({"__MACOSX/._and.txt": "?", ".DS_Store": "?", "and.txt": WRONG})}
    assert rows(zipped("CLASS.ZIP", files)) == [("ann", "pass", 1), ("bob", "error", 0), ("cyd", "fail", 0.5)]


def test_a_name_in_utf_8_that_its_zip_does_not_flag():
    content = packed({"ZoXX.txt": RIGHT, "ann.txt": RIGHT}).replace(b"ZoXX", "Zoë".encode())
    Path("class.zip").write_bytes(content)
    assert students("class.zip") == ["Zoë", "ann"]


def test_two_files_of_one_name_in_a_zip_both_count():
    with zipfile.ZipFile("class.zip", "w") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("and.txt", RIGHT)
        archive.writestr("and.txt", WRONG)
    assert sorted(result for _, result, _ in rows("class.zip")) == ["fail", "pass"]


def test_work_that_nnembed_does_not_read_is_named_with_what_to_export():
    words = {
        "gate.circ": ("Logisim", "Export Table"),
        "gate.dig": ("Digital", ".tru"),
        "gate.v": ("Verilog", ".csv"),
        "gate.ipynb": ("notebook", "[units]"),
        "verilog.txt": ("Verilog", ".csv"),
        "circuit.txt": ("Logisim", "Export Table"),
    }
    write(dict.fromkeys(words, "?") | {"ann/gate.circ": "?", "ann/table.txt": RIGHT})
    write({"verilog.txt": "module g;\nassign y = a & b;\nendmodule", "circuit.txt": '<project source="3.8">'})
    marks = {mark.submission: mark for mark in nnembed.grade("and", "class", jobs=1).submissions}
    assert marks.pop("ann/table.txt").passed and marks.keys() == words.keys()
    for name, mark in marks.items():
        assert mark.score is None and all(word in mark.reason for word in words[name]), mark


def test_a_zip_that_unpacks_to_too_much_is_refused_alone():
    bomb = packed({f"{n}.txt": bytes(2**23) for n in range(9)})
    assert rows(zipped("class.zip", {"ann.zip": packed({"a.txt": RIGHT}), "bob.zip": bomb})) == [
        ("ann", "pass", 1),
        ("bob", "error", None),
    ]


def test_student_numbers_that_start_with_v_are_no_versions():
    files = {"V00811001/and.txt": RIGHT, "V00811002/and.txt": WRONG, "V00811003/me.jpg": "?"}
    assert students(zipped("class.zip", within("Lab 3", files))) == ["V00811001", "V00811002", "V00811003"]


def test_a_folder_of_late_work_holds_several_students():
    write({"ann.txt": RIGHT, "Late/bob.txt": RIGHT, "Late/cyd.jpg": "?"})
    assert sorted(students("class")) == ["ann", "bob", "cyd"]


def test_two_of_canvass_downloads_of_which_one_calls_an_upload_late():
    write({"first.zip": {"ann_LATE_11_501_and.txt": RIGHT}, "second.zip": {"ann_11_501_and.txt": RIGHT}})
    assert students("class") == ["ann", "ann"]


def test_a_link_to_a_shared_drive_has_no_score():
    write({"ann.gsheet": '{"doc_id": "1"}', "bob.url": "[InternetShortcut]"})
    assert rows() == [("ann", "error", None), ("bob", "error", None)]


def test_worksheets_with_two_names_in_one_folder_are_two_students():
    student = Student(Handout(nnembed.lab("and", board="uno", worksheet=True)[0]))
    names = {"blue/1.json": "Ann", "blue/2.json": "Bob", "cyd/1.json": "C. Cole", "cyd/2.json": "c. cole"}
    Path("class").mkdir()
    for path, name in names.items():
        student.save(f"class/{path}", name=name)
    assert [name for name, _, _ in rows()] == ["Ann", "Bob", "cyd", "cyd"]


def test_a_string_that_looks_like_a_comment_hides_no_sketch():
    sketch = 'char *accept = "*/*";\nchar *url = "http://kit"; void loop() {}\nvoid setup() {}\n'
    assert is_sketch("ann.txt", sketch) and not is_sketch("bob.txt", "// void loop() {}\n/* void loop() {}")
