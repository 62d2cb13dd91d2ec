"""Random truth tables and machines, written as sheets. Nothing here uses the readers."""

import io
from dataclasses import dataclass, field
from itertools import product

import openpyxl

INPUT_NAMES = ["a", "b", "x", "go", "coin", "en", "T", "D", "push", "x1"]
OUTPUT_NAMES = ["y", "z", "F", "lamp", "alarm", "motor", "busy", "open", "LED (on=1)"]
STATE_WORDS = ["state", "current", "from", "present", "PS"]
NEXT_WORDS = ["to", "next", "NS", "next_state"]
TITLES = [
    ("state", "next"),
    ("Present state", "Next state"),
    ("PS", "NS"),
    ("current", "to"),
    ("from", "to"),
    ("current state", "new state"),
    ("State", "State+"),
]
STATE_NAMES = [
    "A B C D E",
    "S0 S1 S2 S3 S4",
    "idle run done wait stop",
    "off on dim flash fault",
    "0 1 2 3 4",
    "00 01 10 11",
    "D F T N X",
    "low high mid top none",
]
VALUE_LIKE_NAMES = {*"01DFTNX", "off", "on", "low", "high"}
SPELLINGS = ["0 1"] * 6 + ["L H", "false TRUE", "off on", "N Y", "-1 +1"]
REMARKS = ["", "", "fine", "trip=0 is normal", "see 2", "-"]
SLIPS = ["dropped", "doubled", "contradicted", "emptied", "mistyped", "cut", "lengthened"]


def rows_of(count):
    return ["".join(bits) for bits in product("01", repeat=count)]


@dataclass
class Intent:
    """A truth table is a machine whose one state is None. `steps` leaves out what the sheet does not list."""

    inputs: list
    outputs: list
    start: str | None
    steps: dict  # from a state and the inputs' digits, to the next state and the outputs' digits
    codes: dict = field(default_factory=dict)  # of the states, if a column gives them


@dataclass
class Sheet:
    intent: Intent
    header: list  # one or more rows
    body: list
    may_ask: bool = False  # the manual lets a reader ask which of two readings is meant
    passed_over: list = field(default_factory=list)
    in_volts: list = field(default_factory=list)  # the signals that are written as H and L


def spelled(dice):
    low, high = dice.choice(SPELLINGS).split()
    return {"0": low, "1": high, "x": dice.choice("x-X")}


def random_steps(dice, states, inputs, width, is_moore, digits="0011x"):
    """Each state leads to the following one for some row, so all of them are reached."""
    steps, rows = {}, rows_of(len(inputs))
    for at, state in enumerate(states):
        onward, shown = dice.choice(rows), "".join(dice.choices(digits, k=width))
        for row in rows:
            successor = states[(at + 1) % len(states)] if row == onward else dice.choice(states)
            steps[state, row] = successor, shown if is_moore else "".join(dice.choices(digits, k=width))
    return steps


def leave_gap(dice, steps, spare):
    """Returns the key of a step that the sheet then leaves out. The machine loses no state by it."""
    first = next(iter(steps))
    pairs = [(state, successor) for (state, _), (successor, _) in steps.items()]
    keys = [key for key, pair in zip(steps, pairs, strict=True) if key != first and pairs.count(pair) > 1]
    if keys and spare and dice.random() < 0.25:
        del steps[key := dice.choice(keys)]
        return key
    return None


def add_column(sheet, at, heading, cells):
    for depth, row in enumerate(sheet.header):
        row.insert(at, "" if depth else heading)
    for row, cell in zip(sheet.body, cells, strict=True):
        row.insert(at, cell)


def with_extras(dice, sheet):
    """A column of remarks, and one that numbers the rows."""
    if dice.random() < 0.3:
        heading = dice.choice(["note", "Comments", "description"])
        add_column(sheet, len(sheet.body[0]), heading, ["so", *dice.choices(REMARKS, k=len(sheet.body) - 1)])
        sheet.passed_over.append(heading)
    if dice.random() < 0.15 and len(sheet.body) > 2:
        add_column(sheet, 0, "Row", map(str, range(1, len(sheet.body) + 1)))
        sheet.passed_over.append("Row")
    return sheet


def output_columns(dice, spelling):
    """The headings, the signals, and what writes the cells. One column may hold two or three bits."""
    headings = dice.sample(OUTPUT_NAMES, dice.randint(1, 2))
    width = dice.choice([1, 1, 2, 3]) if headings[0].isalpha() and spelling["1"] == "1" else 1
    names = [f"{headings[0]}{at}" for at in reversed(range(width))] if width > 1 else headings[:1]

    def cells(digits):
        return [
            digits[:width] if width > 1 else spelling[digits[0]],
            *(spelling[each] for each in digits[width:]),
        ]

    return headings, [*names, *headings[1:]], cells, "0011x" if width == 1 else "01"


def truth_table(dice):
    spelling = spelled(dice)
    inputs = dice.sample(INPUT_NAMES, dice.randint(2, 3))
    headings, outputs, cells, digits = output_columns(dice, spelling)
    if has_state := dice.random() < 0.7:
        inputs[dice.randrange(len(inputs))] = dice.choice(STATE_WORDS)
    if has_next := dice.random() < 0.6:
        if dice.random() < 0.3:
            inputs.append(dice.choice(NEXT_WORDS))
        elif headings[-1] == outputs[-1]:
            headings[-1] = outputs[-1] = dice.choice(NEXT_WORDS)
    steps = random_steps(dice, [None], inputs, len(outputs), False, digits)
    between = dice.choice([[], [""], ["|"]])
    leave_gap(dice, steps, between)
    body = [
        [*(spelling[bit] for bit in row), *between, *cells(said)] for (_, row), (_, said) in steps.items()
    ]
    if between and dice.random() < 0.3:
        dice.shuffle(body)
    columns = zip(*(said for _, said in steps.values()), strict=True)
    is_unclear = not between and (any(len(set(each)) == 1 for each in columns) or inputs[0] == "T")
    intent = Intent(inputs, outputs, None, steps)
    sheet = Sheet(intent, [[*inputs, *between, *headings]], body, (has_state and has_next) or is_unclear)
    sheet.in_volts = inputs if any("H" in row[: len(inputs)] for row in body) else []
    return with_extras(dice, sheet)


def named_states(dice):
    names = dice.choice(STATE_NAMES).split()
    states = names[: dice.randint(2, len(names))]
    dice.shuffle(states)
    return states


def add_codes(dice, sheet, states, at):
    """`states` has the state of each row."""
    codes = dict(zip(dict.fromkeys(states), dice.sample(rows_of(3), 8), strict=False))
    sheet.intent.codes = codes
    add_column(sheet, at, dice.choice(["code", "Encoding"]), [codes[state] for state in states])


def line_for_each_transition(dice):
    spelling, states, (state_title, next_title) = spelled(dice), named_states(dice), dice.choice(TITLES)
    inputs = dice.sample(INPUT_NAMES, dice.randint(0, 2))
    headings, outputs, cells, digits = output_columns(dice, spelling)
    steps = random_steps(dice, states, inputs, len(outputs), dice.random() < 0.5, digits)
    is_once, is_state_first = dice.random() < 0.2, dice.random() < 0.8
    leave_gap(dice, steps, True)
    body, listed = [], []
    for (state, row), (successor, said) in steps.items():
        if row and steps.get((state, row[:-1] + "0")) == steps.get((state, row[:-1] + "1")):
            if row[-1] == "1":
                continue
            row = row[:-1] + "x"
        own, given = ["" if is_once and state in listed else state], [spelling[bit] for bit in row]
        body.append([*(own + given if is_state_first else given + own), successor, *cells(said)])
        listed.append(state)
    left = [state_title, *inputs] if is_state_first else [*inputs, state_title]
    sheet = Sheet(Intent(inputs, outputs, states[0], steps), [[*left, next_title, *headings]], body)
    are_values = sum(state not in VALUE_LIKE_NAMES for state in listed) < 2
    sheet.may_ask = are_values and state_title != "Present state"
    sheet.in_volts = outputs if any("H" in row[-len(headings) :] for row in body) else []
    if dice.random() < 0.2:
        add_codes(dice, sheet, listed, left.index(state_title) + 1)
    return with_extras(dice, sheet)


def conditions(dice, inputs, rows):
    style = dice.choice(["each", "spaced", "joined", "first"])
    if style == "each" or (len(inputs) > 1 and inputs != ["a", "b"]):
        return [" ".join(f"{name}={bit}" for name, bit in zip(inputs, row, strict=True)) for row in rows]
    sign = " = " if style == "spaced" else "="
    return [
        row if at and style == "first" else f"{''.join(inputs)}{sign}{row}" for at, row in enumerate(rows)
    ]


def spanning(title, count):
    return [title, *[""] * (count - 1)]


def line_for_each_state(dice):
    spelling, states, (state_title, next_title) = spelled(dice), named_states(dice), dice.choice(TITLES)
    inputs = dice.choice([["x"], ["go"], ["a", "b"], ["coin", "push"]])
    rows = dice.sample(rows_of(len(inputs)), 2 ** len(inputs))
    style, labels = dice.choice(["slash", "comma", "moore", "columns"]), conditions(dice, inputs, rows)
    headings, outputs, cells, digits = output_columns(dice, spelling)
    if style in ("slash", "comma"):
        outputs, spelling = dice.choice([["y"], ["y0", "y1"], ["z"], ["z1", "z0"]]), {"1": "1"}
    elif style == "columns":
        headings = outputs = dice.sample(OUTPUT_NAMES[:-1], dice.randint(1, 2))
    steps = random_steps(dice, states, inputs, len(outputs), style == "moore", digits)
    leave_gap(dice, steps, style != "moore")

    mark = {"slash": dice.choice(["/", " / "]), "comma": dice.choice([",", ", "])}.get(style)
    if mark and outputs[0][0] == "z":
        next_title += mark + "".join(outputs)
    upper, lower, body = [state_title, *spanning(next_title, len(rows))], ["", *labels], []
    if style == "moore":
        upper, lower = upper + headings, lower + [""] * len(headings)
    for name in outputs if style == "columns" else ():
        upper, lower = upper + spanning(dice.choice([name, f"Output {name}"]), len(rows)), lower + labels
    for state in states:
        found = [steps.get((state, row)) for row in rows]
        body.append([state, *((mark.join(each) if mark else each[0]) if each else "" for each in found)])
        if style == "moore":
            body[-1] += cells(found[0][1])
        for at in range(len(outputs)) if style == "columns" else ():
            body[-1] += [spelling[each[1][at]] if each else "" for each in found]
    header = dice.choice([[upper, lower], [["", *upper[1:]], [state_title, *lower[1:]]]])
    if style != "columns" and not (mark and outputs[0][0] == "z") and dice.random() < 0.5:
        header = [[below or above for above, below in zip(upper, lower, strict=True)]]
    sheet = Sheet(Intent(inputs, outputs, states[0], steps), header, body)
    if dice.random() < 0.2:
        add_codes(dice, sheet, states, 1)
    return with_extras(dice, sheet)


def coded_machine(dice):
    """Its states are bits, which are outputs too."""
    bits = dice.choice([["Q"], ["A", "B"], ["Q1", "Q0"], ["q2", "q1", "q0"]])
    inputs = dice.choice([[], ["x"], ["T"], ["a", "b"]][bits == ["Q"] :])
    inputs = [] if inputs == ["a", "b"] and "A" in bits else inputs
    outputs = dice.choice([[], ["y"], ["lamp"]])
    states = rows_of(len(bits))
    states = dice.choice([states, dice.sample(states, dice.randint(2, len(states)))])
    steps = random_steps(dice, states, inputs, len(outputs), False, "01")
    steps = {key: (successor, key[0] + said) for key, (successor, said) in steps.items()}
    return bits, states, Intent(inputs, [*bits, *outputs], states[0], steps)


def column_for_each_bit(dice):
    bits, states, intent = coded_machine(dice)
    spelling, order, outputs = spelled(dice), list(range(len(bits))), intent.outputs[len(bits) :]
    dice.shuffle(order)
    mark = dice.choice(["next({})", "{}(t+1)", "{}+", "{}", "{}"])
    present = [f"{bit}(t)" if "t+1" in mark else bit for bit in bits]
    between = dice.choice([[], [""]]) if mark != "{}" else []
    header = [[*present, *intent.inputs, *between, *(mark.format(bits[at]) for at in order), *outputs]]
    if is_spanned := mark == "{}" or (not between and dice.random() < 0.3):
        titles = [dice.choice(TITLES[:3])[at] for at in (0, 1)]
        spans = [(titles[0], bits), ("Input", intent.inputs), (titles[1], bits), ("Output", outputs)]
        header.insert(0, [cell for title, names in spans if names for cell in spanning(title, len(names))])
    body = [
        [
            *(spelling[bit] for bit in state + row),
            *between,
            *(spelling[bit] for bit in [*(successor[at] for at in order), *said[len(bits) :]]),
        ]
        for (state, row), (successor, said) in intent.steps.items()
    ]
    intent.start = min(states) if "1" not in min(states) else states[0]
    return Sheet(intent, header, body, may_ask=mark == "{}+" and not is_spanned)


def bits_under_conditions(dice):
    bits, states, intent = coded_machine(dice)
    if not intent.inputs:
        return bits_in_one_cell(dice, bits, states, intent)
    rows, outputs = rows_of(len(intent.inputs)), intent.outputs[len(bits) :]
    labels, order = conditions(dice, intent.inputs, rows), dice.sample(range(len(bits)), len(bits))
    is_joined = dice.random() < 0.4
    if is_joined:
        upper = ["".join(bits), *spanning("".join(f"{bit}+" for bit in bits), len(rows))]
        header = [upper, ["", *labels]]
    else:
        upper = [*spanning("Present state", len(bits)), *spanning("Next state", len(bits) * len(rows))]
        middle = [*[""] * len(bits), *(cell for label in labels for cell in spanning(label, len(bits)))]
        header = [upper, middle, [*bits, *[bits[at] for at in order] * len(rows)]]
    for name in outputs:
        more = [spanning(name if is_joined else "Output", len(rows)), labels, [name] * len(rows)]
        header = [row + cells for row, cells in zip(header, more, strict=False)]
    body = []
    for state in states:
        found = [intent.steps[state, row] for row in rows]
        codes = [to if is_joined else to[at] for to, _ in found for at in ([0] if is_joined else order)]
        body.append([*([state] if is_joined else state), *codes, *(said[-1] for _, said in found if outputs)])
    return Sheet(intent, header, body)


def bits_in_one_cell(dice, bits, states, intent):
    mark, order = dice.choice(["{}+", "{}*", "{}(t+1)"]), dice.sample(range(len(bits)), len(bits))
    header = [
        "".join(bits),
        "|",
        "".join(mark.format(bits[at]) for at in order),
        *intent.outputs[len(bits) :],
    ]
    body = [
        [state, "|", "".join(to[at] for at in order), *said[len(bits) :]]
        for (state, _), (to, said) in intent.steps.items()
    ]
    return Sheet(intent, [header], body)


LAYOUTS = [
    truth_table,
    line_for_each_transition,
    line_for_each_state,
    column_for_each_bit,
    bits_under_conditions,
]


def slipped(dice, body):
    """The rows with one slip. None of these can turn one right sheet into another."""
    body, at = [list(row) for row in body], dice.randrange(len(body))
    column = dice.choice([place for place, cell in enumerate(body[at]) if cell not in ("", "|")])
    match dice.choice(SLIPS):
        case "dropped":
            del body[at]
        case "doubled":
            body.insert(at, list(body[at]))
        case "contradicted":
            body.insert(at + 1, [*body[at][:-1], dice.choice(body)[-1]])
            if {body[at][-1], body[at + 1][-1]} & {*"xX-"} or "x" in body[at][-1] + body[at + 1][-1]:
                del body[at + 1]  # a don't-care contradicts nothing
        case "emptied":
            body[at][column] = ""
        case "mistyped":
            body[at][column] = dice.choice(["O", "?", body[at][column] + "q"])
        case "cut":
            del body[at][max(column, 1) :]
        case "lengthened":
            body[at].append("1")
    return body


def saved(dice, header, body):
    """The file's suffix and content, in one of the forms that the cells allow."""
    rows = [*header, *body]
    cells = [cell for row in rows for cell in row]
    forms = [",", ",", ";", "\t", "xlsx"]
    if "|" not in cells:
        forms.append("markdown")
    if all(cell and " " not in cell and "," not in cell for cell in cells):
        forms += [" ", " "]
    form, title = dice.choice(forms), dice.choice([[], [], [["Lab 7"]], [["# mine"]]])
    if form == "xlsx":
        book, content, margin = openpyxl.Workbook(write_only=True), io.BytesIO(), [None] * dice.randint(0, 1)
        page = book.create_sheet()
        for row in [*title, *rows]:
            page.append(margin + [int(cell) if cell in ("0", "1") else cell or None for cell in row])
        book.save(content)
        return ".xlsx", content.getvalue()
    if form == "markdown":
        lines = [f"| {' | '.join(row)} |" for row in rows]
        lines.insert(1, "|---" * len(rows[0]) + "|")
    else:
        lines = [form.join(f'"{cell}"' if form in cell else cell for cell in row) for row in rows]
    suffix = {"markdown": ".md", " ": ".txt"}.get(form) or dice.choice([".csv", ".txt"])
    return suffix, dice.choice(["\n", "\r\n"]).join([*(each[0] for each in title), *lines]).encode()
