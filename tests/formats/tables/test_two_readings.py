"""A table that could be read in two ways is refused, and an option gives each reading."""

import pytest

import nnembed
from support import system
from support.readings import columns, read_saved, refusal

OVERLAPPING = "p,q,,u,v\nX,1,,1,0\n1,X,,0,1\n"


def table(folder, text, **options):
    spec = read_saved(folder, "table.csv", text, **options)
    return " ".join(spec.problem.inputs), columns(spec)


@pytest.mark.parametrize(
    ("text", "message", "options", "inputs", "expected"),
    [
        (
            OVERLAPPING,
            "line 2 makes u 1 and line 3 makes it 0",
            {"minimised": True},
            "p q",
            {"u": "0101", "v": "0011"},
        ),
        ("p,q,,u\nX,1,,1\n1,0,,1", "p q = 00", {"missing": "dont-care"}, "p q", {"u": "x111"}),
        ("% mine\np,q,,u\n0,0,,1\n1,1,,1\n0,1,,0", "p q = 10", {"missing": "zero"}, "p q", {"u": "1001"}),
        (
            "Zeile,p,u\n0,0,1\n1,1,0",
            "--inputs p --outputs u",
            {"inputs": ["p"], "outputs": ["u"]},
            "p",
            {"u": "10"},
        ),
        ("no,p,,u\n1,1,,0\n0,0,,1", "could number the rows", {"inputs": ["p"]}, "p", {"u": "10"}),
        ("p,u,v\n0,0,1\n1,1,0", "after --inputs", {"inputs": ["p"]}, "p", {"u": "01", "v": "10"}),
        (
            "u,p,q\n1,0,0\n0,0,1\n0,1,0\n1,1,1",
            "--outputs u or --outputs q",
            {"outputs": ["u"]},
            "p q",
            {"u": "1001"},
        ),
        ("out,p\n1,0\n0,1", "--outputs out or --outputs p", {"outputs": ["out"]}, "p", {"out": "10"}),
        (
            "key,lamp\nGP2,GP9\n0,1\n1,0",
            "line 1 (key, lamp) or on line 2",
            {"outputs": ["lamp"]},
            "key",
            {"lamp": "10"},
        ),
        ("key,lamp\nGP2,GP9\n0,1\n1,0", "as in --outputs lamp", {"outputs": ["GP9"]}, "GP2", {"GP9": "10"}),
        ("p,hex,u\n0,A,1\n1,B,0", "'hex' holds 'A'", {"inputs": ["p"], "outputs": ["u"]}, "p", {"u": "10"}),
    ],
)
def test_the_refusal_names_the_choice(tmp_path, text, message, options, inputs, expected):
    assert message in refusal(table, tmp_path, text)
    assert table(tmp_path, text, **options) == (inputs, expected)


def test_a_capital_x_says_no_more_than_a_small_one(tmp_path):
    assert refusal(table, tmp_path, OVERLAPPING) == refusal(table, tmp_path, OVERLAPPING.lower())


def test_minimised_on_the_command_line_and_in_a_project(tmp_path):
    (tmp_path / "terms.csv").write_text(OVERLAPPING)
    assert "--minimised" in system.nnembed("train", "terms.csv").stderr
    assert system.nnembed("train", "terms.csv", "--minimised", "--inputs", "q,p").exit_code == 0
    (tmp_path / "nnembed.toml").write_text('spec = "terms.csv"\nminimised = true')
    assert system.nnembed("train").exit_code == 0
    assert "add --minimised" in refusal(nnembed.read, minimised=False)


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("a,b,c,d,,f\n0,x,x,0,,d\n0,x,x,1,,D\n1,x,x,-,,1", "a b c d", {"f": "x" * 8 + "1" * 8}),
        ("x,y,f\nN,N,N\nN,Y,Y\nY,N,Y\nY,Y,d", "x y", {"f": "011x"}),
        ("x,y,f1\n0,0,0\n0,1,1\n1,0,1\n1,1,0", "x y", {"f1": "0110"}),
        ("Week 2,Ann,Monday\nx,y,f\n0,0,0\n0,1,1\n1,0,1\n1,1,0", "x y", {"f": "0110"}),
        ("2,1,Y\n0,0,0\n0,1,1\n1,0,1\n1,1,1", "2 1", {"Y": "0111"}),
        ("n,p,q,u\n3,1,1,1\n2,1,0,0\n1,0,1,0\n0,0,0,0", "p q", {"u": "0001"}),
        ("term,p,q,u\nm2,1,0,0\nm0,0,0,0\nm3,1,1,1\nm1,0,1,0", "p q", {"u": "0001"}),
        ("#,p,u\n0,0,1\n1,1,0", "p", {"u": "10"}),
        ("Row,p,u\n1,0,1\n2,1,0", "p", {"u": "10"}),
        ("p,q,s\n0,0,0\n0,1,1\n1,1,0\n1,0,1", "p q", {"s": "0110"}),
        ("در\u200cباز,\u200fچراغ\n0,1\n1,0", "در\u200cباز", {"چراغ": "10"}),
        ("CS# WE#\nT F # idle\nF T #busy", "CS#", {"WE#": "10"}),
        ('p,u,note\n0,1,"first line,\nand more"\n1,0,', "p", {"u": "10"}),
    ],
)
def test_ordinary_sheets_need_no_option(tmp_path, text, inputs, expected):
    assert table(tmp_path, text) == (inputs, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('p,,u,note\n0,,1,"first\n1,,1,second"', "line 2: a quotation mark is left open"),
        ('p,u"\n0,1\n1,0', "stray quotation mark"),
        ("p,,u\n0,,1\n#ЗНАЧ!,,1", "line 3: column 'p' holds '#ЗНАЧ!'"),
        ("en,D,,Q\n1,x,,D\n0,x,,0", "line 2: 'D' could be a value, or stand for the input D"),
    ],
)
def test_slips_are_refused_even_where_rows_may_be_missing(tmp_path, text, message):
    assert message in refusal(table, tmp_path, text, missing="zero")


def test_an_active_low_name_keeps_its_hash_in_logisim_text(tmp_path):
    spec = read_saved(tmp_path, "t.txt", "CS# | WE#  # why\n0 | 1\n1 | 0")
    assert (spec.problem.inputs, columns(spec)) == (("CS#",), {"WE#": "10"})


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Tür;Fenster;Größe"),
        ("cp1252", "entrée a;entrée b;résultat"),
        ("cp1252", "señal;botón;saída"),
        ("cp1252", "A;B;A·B"),
        ("cp1250", "tlačítko;dveře;světlo"),
        ("cp1251", "Кнопка;Дверь;Лампа"),
        ("cp1253", "πόρτα;κουμπί;φως"),
        ("cp1254", "kapı;düğme;ışık"),
        ("gbk", "开关一;开关二;灯"),
        ("big5", "溫度;濕度;類別"),
        ("shift_jis", "スイッチA;スイッチB;ランプ"),
        ("euc_kr", "온도;습도;분류"),
    ],
)
def test_names_are_read_as_they_were_typed(tmp_path, encoding, names):
    found = read_saved(tmp_path, "t.csv", f"{names}\n0;0;0\n0;1;1\n1;0;1\n1;1;1\n".encode(encoding)).problem
    assert ";".join([*found.inputs, *found.outputs]) == names
