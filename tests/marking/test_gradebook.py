"""Marks go into a copy of Canvas's or Moodle's file, and no student comes to harm there."""

import csv
import html
import io
from pathlib import Path

import pytest

import nnembed
from nnembed.marking.class_marks import students_marks
from nnembed.marking.gradebook.filling import fill_in
from nnembed.marking.gradebook.layout import points
from nnembed.marking.gradebook.reading import open_gradebook
from nnembed.marking.mark import Mark
from nnembed.marking.submissions import find_submissions
from support.class_work import zipped
from support.readings import refusal
from support.system import nnembed as command

RIGHT, WRONG = "y = a & b\n", "y = a | b\n"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Notes,Quiz (70),Lab 3 (71),Current Score (2027)
,,,,,,,Manual Posting,
    Points Possible,,,,,,5.00,10.00,(read only)
"Ash, Ann",101,s1,aash,A,,4.00,,80.00
"Kim, Lee",102,s2,lkim,A,,,,
"Kim, Lee",103,s3,lkim2,B,,,,
"Birch, Bob",104,s4,bbirch,A,,,7.00,
"Cole, Cyd",105,s5,ccole,A,,,EX,
"Dunn, Dev",106,s6,ddunn,A,,,,
"Núñez, Zoë",107,s7,znunez@example.org,A,,,,
"Student, Test",108,,0123456789abcdef0123456789abcdef01234567,A,,,,
"""
ENGLISH = (
    "Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Online text,Last modified (grade),Feedback comments"
)
GERMAN = (
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert werden,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar"
)
MOODLE = f"""\ufeff{ENGLISH}
Participant 7,Ann Ash,ann@example.org,Submitted,,20.00,Yes,"Monday, 4 January 2027, 9:00 AM",,-,
Participant 8,Lee Kim,lee@example.org,Submitted,,20.00,Yes,-,"<p>Two
lines</p>",-,Well laid out.
Participant 9,Lee Kim,kim@example.org,Submitted,,20.00,No,-,,-,
"""


def table(path, separator=","):
    return list(csv.reader(io.StringIO(Path(path).read_text("utf-8-sig")), delimiter=separator))


def filled(book, scores, assignment=None, reason="Why."):
    """Fills in `book` for files of these names and scores, which need no judging."""
    Path("book.csv").write_bytes(book if isinstance(book, bytes) else book.encode())
    found, passed_over = find_submissions([zipped("class.zip", dict.fromkeys(scores, RIGHT))], [])
    outcomes = {}
    for at, each in enumerate(found):
        score = scores[each.name]
        result = "pass" if score == 1 else "fail" if score else "error"
        right = round((score or 0) * 1000)
        outcomes[at] = Mark(
            submission="", result=result, rows_right=right, rows=1000, reason=reason, score=score
        )
    marked, _ = students_marks(found, outcomes, passed_over)
    return fill_in(open_gradebook(Path("book.csv"), assignment, "and"), marked)


def column(path, heading, separator=","):
    header, *rows = table(path, separator)
    return [row[header.index(heading)] for row in rows]


def test_from_canvass_zip_to_its_grade_book(monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("book.csv").write_text(CANVAS, "utf-8")
    files = {
        "ashann_101_1_first.txt": WRONG,
        "ashann_101_2_second.txt": RIGHT,
        "kimlee_LATE_102_3_and-1.txt": WRONG,
        "kimlee_103_4_and.txt": "y = a &",
        "birchbob_104_5_and.txt": RIGHT,
        "colecyd_105_6_and.txt": RIGHT,
        "dunndev_106_7_and.ino": "void setup() {}\nvoid loop() {}",
        "dunndev_106_8_and.txt": WRONG,
        "leftlou_109_9_and.txt": RIGHT,
    }
    done = command(
        "grade", "and", zipped("all.zip", files), "--gradebook", "book.csv", "--assignment", "lab 3"
    )
    assert Path("book.csv").read_text("utf-8") == CANVAS
    expected = table("book.csv")
    for row, grade in zip(expected[3:], ["10.00", "5.00", "0.00"], strict=False):
        row[7] = grade
    assert table("book-marked.csv") == expected
    assert done.exit_code == 1
    for words in (
        "Birch, Bob (has 7.00, earned 10.00); Cole, Cyd (has EX, earned 10.00).",
        "Mark it yourself: Dunn, Dev.",
        "can be read: Kim, Lee (103).",
        "was found: Núñez, Zoë.",
        "enter them yourself: leftlou (score 1).",
    ):
        assert words in done.stderr


def test_canvas_with_semicolons_decimal_commas_and_split_names():
    book = (
        "\ufeffLastName;FirstName;ID;SIS Login ID;Section;Labor (5)\r\n    Points Possible;;;;;7,50\r\n"
        "Ash;Ann;101;aash;A;\r\nBirch;Bob;104;bbirch;A;\r\n"
    )
    done = filled(book, {"ashann_101_1_a.txt": 0.5, "teamblue_104_2_a.txt": 1})
    assert (
        done.path.read_bytes()
        == book.replace("aash;A;", "aash;A;3,75").replace("h;A;\r", "h;A;7,50\r").encode()
    )
    assert "other members their grades yourself: Birch, Bob (teamblue)." in done.notes[0]


def test_plain_folders_are_matched_by_name_or_login_and_never_by_a_guess():
    scores = {
        "Ann Ash/a.txt": 1,
        "zoe_nunez/a.txt": 0.5,
        "ddunn.txt": 0.25,
        "Lee Kim/a.txt": 1,
        "Bo/a.txt": 1,
    }
    done = filled(CANVAS.replace(",103,", ",10006,"), scores | {"anon_10006_7_a.txt": 1}, "71")
    assert column(done.path, "Lab 3 (71)")[2:] == ["10.00", "", "", "7.00", "EX", "2.50", "5.00", ""]
    assert all(name in done.problems[0] for name in ("Lee Kim", "Bo (", "anon"))


def test_moodle_gets_points_and_reasons():
    folder = "{}_assignsubmission_file/a.txt".format
    scores = {
        folder("Ann Ash_7"): 1,
        folder("Lee Kim_8"): 0.75,
        folder("Lee Kim_9"): 1,
        folder("Ann Ash_70"): 0,
    }
    done = filled(MOODLE, scores)
    expected = table("book.csv")
    expected[1][4], expected[1][-1] = "20.00", "Why."
    expected[2][4], expected[2][-1] = "15.00", "Well laid out. Why."
    assert table(done.path) == expected and done.path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert (
        "cannot be changed: Lee Kim (Participant 9) (earned 20.00)" in done.notes[0]
        and "Ann Ash (70)" in done.problems[0]
    )


def test_a_translated_worksheet_with_groups():
    people = [
        (1, "Ann Ash", "Rot"),
        (2, "Bob Birch", "Rot"),
        (3, "Cyd Cole", "Blau_2"),
        (4, "Dev Dunn", "Gelb"),
    ]
    lines = [
        f'Teilnehmer/in{n},{name},{n}@example.org,Abgabe,{group},,"10,00",Ja,-,-,'
        for n, name, group in people
    ]
    # The groups' numbers are also those of participants in other groups.
    scores = {f"{name}_assignsubmission_file/a.txt": 0.5 for name in ("Rot_3", "Grün_4")}
    done = filled("\n".join([GERMAN, *lines]), scores | {"Blau 2_1_assignsubmission_file/a.txt": 1})
    assert column(done.path, "Bewertung") == ["5,00", "5,00", "10,00", ""]
    assert column(done.path, "Feedback als Kommentar") == ["Why."] * 3 + [""] and "Grün" in done.problems[0]


def test_a_blind_worksheet_with_a_scale_and_no_room_for_feedback():
    header = (
        "Identifier,Status,Grade,Scale,Grade can be changed,Last modified (submission),Last modified (grade)"
    )
    lines = [f'Participant {n},Submitted,,"Poor\n Fair\n Good",Yes,-,-' for n in (1, 2, 3, 4)]
    scores = {
        f"Participant_{n}_assignsubmission_file_a.txt": s for n, s in enumerate([1, 0.999, 0.25, None], 1)
    }
    done = filled("\n".join([header, *lines]), scores)
    assert column(done.path, "Grade") == ["Good", "Fair", "Poor", ""]
    assert column(done.path, "Last modified (grade)") == ["-"] * 4


def test_a_reason_stays_text_in_moodle_and_in_a_spreadsheet():
    reason = "=SUM(1); = 2 <img src=x> a >= b & c"
    done = filled(MOODLE, {"Ann Ash_7_assignsubmission_file/a.txt": 0.5}, reason=reason)
    feedback = column(done.path, "Feedback comments")[0]
    assert html.unescape(feedback) == reason and "<" not in feedback
    assert not any(part.strip().startswith("=") for part in feedback.split(";"))


def test_a_worksheet_that_excel_has_saved_and_one_with_a_huge_cell():
    text = io.StringIO()
    rows = list(csv.reader(io.StringIO(MOODLE[1:].replace("20.00", "20").replace("Ann Ash", "Zoë Núñez"))))
    rows[2][8], rows[3][4] = "words " * 30_000, "ill"
    rows.insert(1, ["", "", "", "", "(points)"])
    csv.writer(text, delimiter=";").writerows(rows)
    done = filled(f"sep=;\r\n{text.getvalue()};;\r\n".encode("cp1252"), {"Zoe Nunez/a.txt": 0.5})
    assert "Zoë Núñez;ann@example.org;Submitted;10.00;20;" in done.path.read_text("cp1252")
    assert done.path.read_text("cp1252").startswith("Identifier;")
    assert "Save it as CSV UTF-8" in " ".join(done.notes)


def test_an_earlier_copy_is_never_lost_and_is_no_submission():
    scores = {"ashann_101_1_a.txt": 1}
    first = filled(CANVAS, scores, "Quiz").path
    assert filled(CANVAS, scores, "Quiz").path == first
    first.write_text("typed by the teacher")
    assert filled(CANVAS, scores, "Quiz").path.name == "book-marked-2.csv"
    Path("class.zip").unlink()
    Path("Ann Ash.txt").write_text(RIGHT)
    marks = nnembed.grade("and", ".", gradebook="book.csv", assignment="Lab 3")
    assert [mark.submission for mark in marks.submissions if "book" in mark.submission] == []
    assert marks.gradebook.name == "book-marked-3.csv" and first.read_text() == "typed by the teacher"


@pytest.mark.parametrize(
    ("book", "assignment", "words"),
    [
        (
            CANVAS,
            None,
            "has several assignments. Give --assignment with the title or the number of one: 'Quiz",
        ),
        (CANVAS, "Lab 4", "has no assignment 'Lab 4'"),
        (CANVAS.replace("10.00", "0.00"), "Lab 3", "no points"),
        (CANVAS.replace("Points Possible", ""), "Lab 3", "no row called Points Possible"),
        (CANVAS.replace('Bob"', "Bob"), "Lab 3", "quotation mark"),
        (MOODLE, "Lab 3", "Leave out --assignment"),
        (MOODLE.replace("20.00,", ""), None, "has no grade beside a maximum"),
        ("name,mark\nAnn,\n", None, "is not a grade book"),
        ("", None, "is not a grade book"),
    ],
)
def test_a_file_that_cannot_be_filled_in_is_refused_before_any_marking(book, assignment, words):
    Path("book.csv").write_text(book, "utf-8")
    assert words in refusal(nnembed.grade, "and", "nowhere", gradebook="book.csv", assignment=assignment)


def test_rounding_never_gives_full_points_to_work_that_failed():
    assert [points("10.00")(score) for score in (1, 0.9999, 0.3333, 0)] == ["10.00", "9.99", "3.33", "0.00"]
    assert points("1.000,00")(0.5) == "500,00" and points("1")(0.996) == "0.99"


def lab_3(scores, book=CANVAS):
    """Returns the grades of Ann Ash and Dev Dunn, and the words on work that matched no row."""
    done = filled(book, scores, "Lab 3")
    grades = column(done.path, "Lab 3 (71)")
    return grades[2], grades[7], " ".join(done.problems)


@pytest.mark.parametrize(
    "name",
    ["Ann Ash - Lab 3", "and - Ann Ash", "and - Ann Ash(1)", "Ann Ash (2)", "ann_ash_final", "aash v2"],
)
def test_a_name_beside_a_title_or_a_version_is_matched_and_the_best_answer_counts(name):
    assert lab_3({"Ann Ash.txt": 0.5, f"{name}.txt": 1, "Dev Dunn.txt": 0.25}) == ("10.00", "2.50", "")


def test_work_that_may_be_a_classmates_is_named_and_changes_no_grade():
    scores = {
        "Ann Ash/a.txt": 0.5,
        "Annie/Ann Ash.txt": 1,
        "Ann Ash - Dev Dunn.txt": 1,
        "blue/ddunn.txt": 0.25,
    }
    ann, dev, problems = lab_3(scores)
    assert (ann, dev) == ("5.00", "2.50") and "Annie (score 1)" in problems and "Dev Dunn (score" in problems


def test_a_login_that_is_another_students_first_name_matches_neither():
    book = CANVAS.replace("aash", "dev@example.org")
    ann, dev, problems = lab_3({"Dev.txt": 1, "s6.txt": 0.5}, book)
    assert (ann, dev) == ("", "5.00") and "Dev (score 1)" in problems


def test_moodles_groups_that_differ_only_in_punctuation_keep_their_own_marks():
    groups = ["C++", "C#", "Team 1.1", "Team 11", "Tom's A/B"]
    lines = [f'Teilnehmer/in{n},Kim {n},,Abgabe,{group},,"10,00",Ja,-,-,' for n, group in enumerate(groups)]
    scores = {"C++_21": 1, "C#_22": 0.5, "Team 1.1_23": 0.25, "Toms AB_24": 0.75, "C_25": 1}
    files = {f"{name}_assignsubmission_file/a.txt": score for name, score in scores.items()}
    done = filled("\n".join([GERMAN, *lines]), files)
    assert column(done.path, "Bewertung") == ["10,00", "5,00", "2,50", "", "7,50"]
    assert "C (score 1)" in done.problems[0]


def test_a_number_and_a_family_name_do_not_make_a_match_in_moodle():
    scores = {"Team Ash_7_assignsubmission_file/a.txt": 1, "Red-Lee Kim_8_assignsubmission_file/a.txt": 0.5}
    done = filled(MOODLE, scores)
    assert column(done.path, "Grade") == ["", "10.00", ""] and "Team Ash" in done.problems[0]
