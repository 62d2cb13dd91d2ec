"""However a function is written, and whatever slips in, the result is that function or a refusal."""

import itertools
import random

import pytest

import nnembed
from nnembed.core.spec import Spec
from nnembed.formats.source import read_table_text
from support.readings import columns

CASES = 400
NAMES = [
    ("A B C D", "Y Z"),
    ("x y w t", "f h"),
    ("a b c d", "y n"),
    ("x1 x2 x3 x4", "F G"),
    ("X Y Cin En", "Sum Cout"),
    ("door key night rain", "lamp horn"),
]
VALUES = ["0 1", "-1 +1", "F T", "false TRUE", "N Y", "no yes", "off on", "L H", "FALSCH WAHR", "0.0 1.0"]


class Function:
    def __init__(self, dice, cells):
        inputs, outputs = map(str.split, dice.choice(NAMES))
        self.inputs = tuple(inputs[: dice.randint(1, 4)])
        self.rows = list(itertools.product("01", repeat=len(self.inputs)))
        self.columns = {
            name: "".join(dice.choices(cells, k=len(self.rows))) for name in outputs[: dice.randint(1, 2)]
        }

    def check(self, text, options, may_be_refused):
        """Returns whether it was read."""
        try:
            table = read_table_text(text, options).problem
        except nnembed.InputError as error:
            assert may_be_refused, f"{text}\n{options}\n{error}"
            return False
        found = (table.inputs, columns(Spec("", table)))
        assert found == (self.inputs, self.columns), f"{text}\n{options}"
        return True


def sheet(dice, function, is_marked):
    """The lines above the rows, the rows, and the options. Unless marked, nothing tells the outputs."""
    spelling = dict(zip("01x", [*dice.choice(VALUES).split(), dice.choice("xX-d")], strict=True))
    separator = dice.choice([",", ";", "\t", " ", ", "])
    marking = dice.choice(["bar", "gap", "option", "first"]) if is_marked else dice.choice(["none", "first"])
    between = {"bar": ["|"], "gap": ["|" if separator == " " else ""]}.get(marking, [])
    heading = dice.choice([None, None, "Row", "No", "Zeile"])
    first_number = dice.choice([0, 1]) if len(function.rows) > 2 or not is_marked else 1

    def line(number, inputs, outputs):
        cells = [*outputs, *inputs] if marking == "first" else [*inputs, *between, *outputs]
        return separator.join([str(number)] * bool(heading) + cells)

    order = list(range(len(function.rows)))
    # Shuffled and unmarked, XOR with its output first is in no way different from XOR with it last.
    if is_marked and dice.random() < 0.4:
        dice.shuffle(order)
    elif dice.random() < 0.3:
        order.reverse()
    rows = [
        line(
            at + first_number,
            [spelling[bit] for bit in function.rows[at]],
            [spelling[column[at]] for column in function.columns.values()],
        )
        for at in order
    ]
    above = dice.choice([[], [], ["Exercise", ""], ["# mine"], ["% mine"]])
    options = {"outputs": list(function.columns)} if is_marked and not between else {}
    return [*above, line(heading, function.inputs, function.columns)], rows, options


def slipped(dice, above, rows, contradiction):
    at = dice.randrange(len(rows))
    slip = dice.choice(["dropped", "doubled", "contradicted", "quote"])
    if slip == "dropped":
        del rows[at]
    elif slip == "quote":
        cut = dice.randint(0, len(rows[at]))
        rows[at] = f'{rows[at][:cut]}"{rows[at][cut:]}'
    else:
        rows.insert(dice.randint(0, len(rows)), rows[at] if slip == "doubled" else contradiction[at])
    return "\n".join([*above, *rows])


def test_a_sheet_whose_outputs_are_marked_is_read():
    for seed in range(CASES):
        dice = random.Random(seed)
        function = Function(dice, "0011x")
        above, rows, options = sheet(dice, function, is_marked=True)
        function.check("\n".join([*above, *rows]), options, may_be_refused=False)


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_sheet_with_a_slip_is_never_another_table(is_marked):
    read = 0
    for seed in range(CASES):
        dice = random.Random(seed)
        function, opposite = Function(dice, "01"), Function(random.Random(seed), "10")
        twin = random.Random()
        twin.setstate(dice.getstate())
        above, rows, options = sheet(dice, function, is_marked)
        _, contradiction, _ = sheet(twin, opposite, is_marked)
        # An unmarked output that copies or inverts an input could as well be that input.
        inputs = {"".join(bits) for bits in zip(*function.rows, strict=True)}
        if is_marked or (
            len(inputs) > 1 and not inputs & {*function.columns.values(), *opposite.columns.values()}
        ):
            read += function.check("\n".join([*above, *rows]), options, may_be_refused=True)
            function.check(slipped(dice, above, rows, contradiction), options, may_be_refused=True)
    assert read > CASES // 4


def test_a_pla_with_a_slip_is_never_another_table():
    for seed in range(CASES):
        dice = random.Random(seed)
        function = Function(dice, "01")
        above = [f".i {len(function.inputs)}", f".o {len(function.columns)}", f".p {len(function.rows)}"]
        above += [".ilb " + " ".join(function.inputs), ".ob " + " ".join(function.columns), ".type fr"]
        gap, results = dice.choice(["", " ", "|", "\t"]), zip(*function.columns.values(), strict=True)
        cubes = [
            ("".join(bits) + gap, "".join(result))
            for bits, result in zip(function.rows, results, strict=True)
        ]
        rows = [bits + result for bits, result in cubes]
        contradiction = [bits + result.translate({48: "1", 49: "0"}) for bits, result in cubes]
        function.check("\n".join([*above, *rows]), {}, may_be_refused=False)
        function.check(slipped(dice, above, rows, contradiction), {}, may_be_refused=True)


def formula(dice, function, column):
    """A sum of minterms or a product of maxterms, each of which names every input in order."""
    negate = dice.choice(["{}'", "{}’", "~{}", "!{}", "¬{}", "not {}", "{}\u0304"])
    times = dice.choice(
        [" & ", " && ", "*", "·", ".", " ∧ ", " and ", *([""] * 4 + [" "]) * ("not" not in negate)]
    )
    plus = dice.choice([" + ", "+", " + ", " | ", " || ", " ∨ ", " OR "])
    is_sum = "0" not in column or ("1" in column and dice.random() < 0.6)
    terms = [
        (times if is_sum else plus).join(
            name if (bit == "1") == is_sum else negate.format(name)
            for name, bit in zip(function.inputs, bits, strict=True)
        )
        for bits, value in zip(function.rows, column, strict=True)
        if (value == "1") == is_sum
    ]
    return plus.join(terms) if is_sum else times.join(f"({term})" for term in terms)


def row_lists(dice, column):
    def rows(value):
        return dice.choice([",", ", "]).join(str(at) for at, cell in enumerate(column) if cell == value)

    if dice.random() < 0.5:
        listed, free = (
            f"{dice.choice(['Σm', '∑', 'Σ m', 'sum m', 'SUM', 'm', 'minterms'])}({rows('1')})",
            " + d",
        )
    else:
        listed, free = (
            f"{dice.choice(['ΠM', '∏', 'Π M', 'prod M', 'PI', 'M', 'maxterms'])}({rows('0')})",
            " · D",
        )
    return listed + f"{free}({rows('x')})" * ("x" in column)


def test_equations_that_declare_their_inputs_are_read():
    for seed in range(CASES):
        dice = random.Random(seed)
        function = Function(dice, dice.choice(["01", "01", "0011x"]))
        lines = [
            f"{name}({','.join(function.inputs)}) = "
            + (
                row_lists(dice, column)
                if "x" in column or dice.random() < 0.3
                else formula(dice, function, column)
            )
            for name, column in function.columns.items()
        ]
        function.check(dice.choice(["\n", "; "]).join(lines), {}, may_be_refused=False)
        text = "\n".join(lines)
        cut = dice.randrange(len(text))
        for slip in (f'{text[:cut]}"{text[cut:]}', f"{text}\n{lines[0]}", text[:cut] + ")" + text[cut:]):
            function.check(slip, {}, may_be_refused=True)


def test_equations_that_do_not_are_never_another_table():
    read = 0
    for seed in range(CASES):
        dice = random.Random(seed)
        function = Function(dice, "01")
        text = "\n".join(
            f"{name} = {formula(dice, function, column)}" for name, column in function.columns.items()
        )
        # Run together, doorkey is a name to any reader.
        if function.inputs[0] != "door":
            read += function.check(text, {}, may_be_refused=True)
        if (
            function.inputs[0] != "door" and " and " not in text and "not " not in text
        ):  # after a #, those make a remark
            function.check(text.replace(" + ", " # "), {}, may_be_refused=True)
    assert read > CASES // 2
