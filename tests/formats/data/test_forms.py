"""Data sets in the forms in which people publish them."""

from pathlib import Path

import numpy as np
import pytest

import nnembed
from support.readings import read_saved, refusal
from support.system import nnembed as run

ROWS = [(0.5, 12, "dry"), (1.5, -3, "wet"), (0.25, 7, "dry"), (2.5, 4, "wet")]
ARFF = """% soil
@RELATION 'soil samples'
@attribute 'mass, g' NUMERIC
@attribute note string
@attribute heat real
@attribute kind {dry, 'wet'}
@data
0.5,'a, b',12,dry
1.5, "it's", -3, 'wet'  % rained
% checked
{0 0.25, 1 x, 2 7}
2.5,?,4,wet
"""


def lines(form, rows=ROWS):
    return "".join(form.format(*row, n=at + 1) + "\n" for at, row in enumerate(rows))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


@pytest.mark.parametrize(
    ("text", "label", "said"),
    [
        (lines("{0},{1},{2}"), "last", "no header"),
        (lines("{0},{1},'{2}',"), "LAST", "column1 to column3"),
        (lines("{2}  {0} {1}"), "first", "no header"),
        (lines("{0};{2};{1}").replace(".", ","), 2, "no header"),
        (lines("{0}\t{1}\t{2}").replace("1.5\t", "1.5\t\t"), "3", "no header"),
        (lines("plot{n} {0} {1} {2}"), "last", "1 column of text: 'column1'"),
        ("Soil, 2024\nmass,heat,kind\n" + lines("{0},{1},{2}"), "last", ""),
        ("0,1,2,3\n" + lines("{0},{1},a,{2}"), "last", "text: '2'"),
        ('"day","mass","heat","kind"\n' + lines('"{n}","2024-03-0{n}",{0},{1},"{2}"'), "4", "time: 'day'"),
        ("mass heat kind\n" + lines("plot{n} {0} {1} {2}"), "kind", "the rows' names"),
        ("Twenty samples\nmass,heat\n" + lines("{2},{0},{1}"), "first", ""),
        ("timestamp,mass,heat,kind\n" + lines("{n}250,{0},{1},{2}"), "kind", "time: 'timestamp'"),
        ("t (ms),mass,spare,heat,kind\n" + lines("{n}250,{0},,{1},{2}"), "kind", "empty cells: 'spare'"),
        ("12:01:07.100 -> Ready\n" + lines("12:01:07.53{n} -> {0}, {1}, {2}"), "last", "no header"),
        ("Ready\n" + lines("12:01:07.53{n} -> mass:{0} heat:{1} kind:{2}"), "kind", ""),
        ("4,wet\n" + lines("{0},{1},{2}"), "last", "no header"),
        (ARFF, "last", "text: 'note'"),
        (lines("{0},{1},{2}") + "?,1,wet\n1,NA,dry\n1,2,\n", "last", "Left out 3 of the 7 rows"),
        ("a,b,k\n1,#NUM!,wet\n" + lines("{0},{1},{2}"), "k", "missing values in 'b': line 2."),
    ],
)
def test_each_form_gives_the_same_rows_and_says_what_it_passed_over(tmp_path, text, label, said):
    data = read_saved(tmp_path, "soil.txt", text, label=label).problem
    got = [
        (*row, data.classes[number]) for row, number in zip(data.readings.tolist(), data.labels, strict=True)
    ]
    assert got == ROWS
    assert said in " ".join(data.notes)
    answers = nnembed.predict(nnembed.train(data).model, "soil.txt")
    assert "dry wet dry wet" in " ".join(answers)


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        (lines("{0},{1},{2}").replace("7", "ovf"), "last", "line 3: column 'column2' holds 'ovf'"),
        (lines("{0},{1},{2}").replace("12", "ovf"), "last", "line 1: column 'column2' holds 'ovf'"),
        (lines("{0},{1},{2}"), "0", "Positions count from 1 to 3"),
        (lines("{0},{1},{2}"), "first", "'column1' is a measurement"),
        ("v,mm\n" + "".join(f"1,{180 + n % 9 + n % 13}\n" for n in range(117)), "mm", "is a measurement"),
        ("400,450,500,kind\n9,2,3,a\n4,8,6,b\n", "last", "could be a header"),
        ("light,heat\n512,3,dark\n90,4,sun\n", "last", "'dark' stands in column 3, which has no name"),
        (lines("a,b,{2}"), "last", "no column of numbers"),
        ("a,b,k\n1,,x\n,2,y\n", "k", "no row is whole"),
        (ARFF.replace("2.5,?,", "2.5,"), "last", "line 12: has 3 values, but there are 4"),
        (ARFF.replace("2 7", "9 7"), "last", "line 11: a sparse row"),
        (ARFF.replace("string", "relational"), "last", "line 4"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, label, message):
    assert message in refusal(read_saved, tmp_path, "soil.txt", text, label=label)


def test_numbered_classes_are_no_measurement(tmp_path):
    for classes in (range(26), [3, 4, 5, 6, 7, 8, 9], [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5]):
        text = "v,k\n" + "".join(f"1,{name}\n" for name in classes) * 3
        assert len(read_saved(tmp_path, "data.csv", text, label="k").problem.classes) == len(classes)


@pytest.mark.parametrize(
    ("first", "kind"),
    [
        (np.arange(1, 41), "row numbers"),
        (np.arange(40) * 250 + np.arange(40) % 3, "time"),
        (np.random.default_rng(0).integers(10**6, 10**7, 40), "ids"),
        (np.random.default_rng(0).integers(1024, size=40), None),
        (np.random.default_rng(0).integers(1000, size=40) + 10**5 * (1 + np.arange(40) // 20), None),
    ],
    ids=["count", "clock", "id", "readings", "large readings that tell the class"],
)
def test_a_first_column_with_no_name_may_only_count_the_rows(tmp_path, first, kind):
    text = "".join(f"{number},{at % 7}.5,{'ab'[at // 20]}\n" for at, number in enumerate(first))
    data = read_saved(tmp_path, "data.csv", text, label="last").problem
    assert data.features == (("column2",) if kind else ("column1", "column2"))
    assert (f"of {kind}: 'column1'" in data.notes[-1]) == bool(kind)
    assert len(nnembed.read("data.csv", label="last", inputs=["column1", "column2"]).problem.features) == 2


def test_an_arff_file_needs_no_label(tmp_path):
    data = read_saved(tmp_path, "soil.arff", ARFF).problem
    assert (data.features, data.label) == (("mass, g", "heat"), "kind")


@pytest.mark.parametrize(
    "names",
    [
        ("dry.a.csv", "dry.b.CSV", "wet.1.csv", "wet.2.txt"),
        ("dry/1.csv", "dry/more/2.csv", "wet/1.csv", "wet/2.csv"),
        ("dry_1.csv", "dry_2.csv", "wet (1).csv", "wet (2).csv"),
    ],
)
def test_a_folder_names_its_classes(names):
    texts = ["a,b\n1,2\n", "B;a\n4,5;3\n", "a,b\n15,16\n", "a,b\n17,18\n19,20\n"]
    write({f"soil/{name}": text for name, text in zip(names, texts, strict=True)})
    write({"soil/README.txt": "Soil\n", "soil/._dry.csv": "\0", "soil/photo.jpg": ""})
    data = nnembed.read("soil").problem
    assert (data.classes, data.labels.tolist(), data.groups.tolist()) == (
        ("dry", "wet"),
        [0, 0, 1, 1, 1],
        [0, 1, 2, 3, 3],
    )
    assert data.readings[:3].tolist() == [[1, 2], [3, 4.5], [15, 16]]
    assert data.notes == ("Passed over 2 files: 'README.txt', 'photo.jpg'.",)
    write({"nnembed.toml": 'spec = "soil"\n'})
    result = run("predict", "soil")
    assert (result.stdout.split(), "100.0%" in result.stderr) == (["dry"] * 2 + ["wet"] * 3, True)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.md": ""}, "no sheets"),
        ({"a.csv": "x,y\n1,2\n"}, "every row has the class 'a'"),
        ({"a.csv": "x,y\n1,2\n", "b.csv": "x,z\n1,2\n"}, "b.csv: has the columns 'x', 'z'"),
        ({"a.csv": "x,y\n1,2\n3,4\n", "b.csv": "x,y\n1,ovf\n"}, "b.csv, line 2: column 'y' holds 'ovf'"),
        ({"tea.1.csv": "x\n1\n", "Tea.2.csv": "x\n2\n"}, "already spelled"),
        ({"training/a.csv": "x\n1\n", "testing/a.csv": "x\n2\n"}, "parts of a data set, not classes"),
    ],
)
def test_a_doubtful_folder_is_refused(files, message):
    write({f"data/{name}": text for name, text in files.items()})
    assert message in refusal(nnembed.read, "data")


def test_a_folders_own_class_column_is_no_feature():
    write({"data/a.csv": "x,label\n1,0\n2,0\n", "data/b.csv": "x,label\n1,1\n5,1\n"})
    assert nnembed.read("data").problem.features == ("x",)
    assert nnembed.read("data", label="label").problem.classes == ("0", "1")


def takes(sign, count=4, length=5):
    return "x,y\n" + "".join(
        "".join(f"{sign * row + take / 8},{row % 2}\n" for row in range(length)) + "\n"
        for take in range(count)
    )


@pytest.mark.parametrize("ending", ["\n", "\r\r\n"])
def test_takes_are_examples_when_the_user_says_so(ending):
    for name, text in {"up": takes(1) + "1,1\n2,2\n", "down": takes(-1)}.items():
        write({f"moves/{name}.csv": text.replace("\n", ending)})
    assert "add --takes. If each row is, add --no-takes" in refusal(nnembed.read, "moves")
    assert "trained on all 42 rows" in run("train", "moves", "--no-takes", "--hidden", "0").stdout
    data = nnembed.read("moves", takes=True).problem
    assert (data.readings.shape, data.features[:3]) == ((8, 10), ("x@1", "y@1", "x@2"))
    assert data.readings[-1, :4].tolist() == [0.375, 0, 1.375, 1]
    assert "Left out 1 of the 9 takes" in data.notes[-1]
    nnembed.train(data).save("model.json")
    assert nnembed.predict("model.json", "moves") == ["down"] * 4 + ["up"] * 4 + ["?"]
    write({"short.csv": takes(1, length=4)})
    assert "line 2: this take has 4 rows, not 5" in refusal(nnembed.predict, "model.json", "short.csv")


def test_blank_lines_between_classes_are_no_takes(tmp_path):
    text = "v,k\n" + "\n".join(f"{at},{name}\n" * 5 for at, name in enumerate("abc"))
    assert len(read_saved(tmp_path, "data.csv", text, label="k").problem.labels) == 15
    assert "several classes" in refusal(
        read_saved, tmp_path, "data.csv", text.replace("\n\n", "\n"), label="k", takes=True
    )


def test_rows_with_no_names_are_taken_in_order():
    write({"soil.csv": lines("{2},{0},{1}"), "rows.csv": lines("{0},{1}")})
    result = run("predict", "soil.csv", "rows.csv", "--label", "first")
    assert (result.stdout.split(), "in their order" in result.stderr) == (["dry", "wet"] * 2, True)


def test_a_gates_outputs_are_written_as_its_table_writes_them():
    write({"and.csv": "a,b,y\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1\n", "ones.csv": "a,b\n1,1\n1,0\n"})
    assert nnembed.predict("and.csv", "ones.csv") == ["1", "-1"]
    assert nnembed.predict("and", "ones.csv", rule="hebb", values="bipolar") == ["1", "-1"]
    assert nnembed.predict(nnembed.train("and.csv").model, "and.csv") == ["1", "-1", "-1", "-1"]
    assert nnembed.predict("and", "and.csv") == ["1", "0", "0", "0"]


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("0.33l 0.75l 1.0l 1.5l", "0.33l 0.75l 1.0l 1.5l"),
        ("3.3V.a 3.3V.b 3.7V.a 5V.a", "3.3V 3.7V 5V"),
        ("1.0kg_1 1.0kg_2 1.5kg_1 1.5kg_2", "1.0kg 1.5kg"),
        ("ph6.5 ph7.0 ph7.5", "ph6.5 ph7.0 ph7.5"),
        ("1.0 1.5", "1.0 1.5"),
        ("0.1 0.2 1.1 1.2", "0 1"),
        ("co2.1 co2.2 air.1 air.2", "air co2"),
        ("fan1.1658166033086 fan1.3r7u502o fan2.2mjkqk5b", "fan1 fan2"),
        ("null NA hit", "NA hit null"),
        ("__background__ hit", "__background__ hit"),
    ],
)
def test_a_files_name_keeps_its_class(names, classes):
    write({f"data/{name}.csv": f"x\n{at}\n" for at, name in enumerate(names.split())})
    data = nnembed.read("data").problem
    assert " ".join(data.classes) == classes
    model = nnembed.train(data, hidden=0, epochs=1).model
    assert nnembed.read(model, test="data").test.labels.tolist() == data.labels.tolist()


def test_names_with_two_readings_are_asked_about():
    names = ("2.0", "2.5", "3.0", "3.5")
    write({f"data/{name}.csv": "x\n1\n" for name in names})
    assert "could hold the class '2' or '2.0'. To say which, put" in refusal(nnembed.read, "data")
    write({f"sorted/{name}/{name}.csv": "x\n1\n" for name in names})
    assert nnembed.read("sorted").problem.classes == names


def test_a_number_is_one_class_in_any_notation():
    write({"a.csv": "x,k\n1,1.000e+01\n2,2.0e+00\n3,2\n4,5.000000000000000000e-01\n5,+2\n"})
    write(
        {"b.csv": "x,k\n6,10\n7,2.00\n8,0.5\n", "c.csv": "x,k\n1,1.1\n2,1.10\n", "d.csv": "x,k\n1,01\n2,1\n"}
    )
    spec = nnembed.read("a.csv", label="k", test="b.csv")
    assert (spec.problem.labels.tolist(), spec.test.labels.tolist()) == ([2, 1, 1, 0, 1], [2, 1, 0])
    assert "already spelled" in refusal(nnembed.read, "c.csv", label="k")
    assert len(nnembed.read("d.csv", label="k").problem.classes) == 2


def test_null_in_a_column_is_a_class_if_the_model_has_it():
    write(
        {
            "data/null.csv": "x\n0\n1\n",
            "data/hit.csv": "x\n8\n9\n",
            "test.csv": "x,class\n0.5,null\n7,hit\n3,NA\n",
        }
    )
    assert nnembed.train("data", test="test.csv").evaluation.recall == {"hit": 1, "null": 1}


def test_every_column_that_is_passed_over_is_named():
    texts = [f"word{at}" for at in range(9)]
    write({"data.csv": f"a,b,k,{','.join(texts)}\n" + lines("{0},{1},{2}" + ",w" * 9)})
    for arguments in (
        ["train"],
        ["train", "--inputs", "a,b"],
        ["predict", "--ignore", ",".join(texts), "data.csv"],
    ):
        assert ", ".join(map(repr, texts)) in run(*arguments, "data.csv", "--label", "k").output


def test_the_remedies_for_a_column_work():
    write({"data.csv": 'a,"mass, g",k\n' + lines("{0},{1},{2}").replace("7", "ovf")})
    command = ["train", "data.csv", "--label", "k"]
    assert "name it after --ignore" in run(*command).stderr
    assert """as in '"mass, g"'""" in run(*command, "--ignore", "mass, g").stderr
    assert "leave it out of --inputs" in run(*command, "--inputs", 'a,"mass, g"').stderr
    assert "1 feature: a" in run(*command, "--ignore", '"mass, g"').stdout
    write({"moves/up.csv": takes(1), "moves/down.csv": takes(-1)})
    assert nnembed.read("moves", takes=True, inputs=["x"]).problem.features[:2] == ("x@1", "x@2")
