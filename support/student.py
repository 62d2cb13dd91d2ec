"""Works a worksheet as a student would: from the words and tables on the page, with no code of nnembed's."""

import json
import math
import re
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from itertools import product
from pathlib import Path

NUMBER = r"-?[\d.]+(?:e-?\d+)?"


@dataclass
class Cell:
    text: str = ""
    ids: list = field(default_factory=list)  # These are the ids of the cell's input fields.

    @property
    def numbers(self):
        return [float(each) for each in re.findall(NUMBER, self.text)]


class Handout(HTMLParser):
    """Reads the page's tables, its definitions and its prose."""

    def __init__(self, path):
        super().__init__()
        source = Path(path).read_text("utf-8")
        self.heading = json.loads(re.search(r'id="data">(.*?)</script>', source)[1])["worksheet"]["heading"]
        self.tables, self.words, self._cell = [], "", None
        self.ids = re.findall(r'data-cell="([^"]+)"', source.partition("<script")[0])
        self.feed(re.sub(r"(?s)<(svg|script|style)\b.*?</\1>", "", source).replace("−", "-"))
        self.terms = dict(re.findall(r"<li><b>(.*?)</b> (.*?)</li>", source.replace("−", "-")))
        self.formulas = dict(re.findall(r"(?m)^ +(\S+) += (.*)$", self.words.partition("Flash it and")[0]))
        self.words = " ".join(self.words.split())

    def handle_starttag(self, tag, attributes):
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append(cell := Cell())
            self._cell = cell
        elif self._cell and (id := dict(attributes).get("data-cell")):
            self._cell.ids.append(id)

    def handle_endtag(self, tag):
        if tag == "table":
            self._cell = None

    def handle_data(self, text):
        self.words += text
        if self._cell:
            self._cell.text = " ".join(f"{self._cell.text} {text}".split())

    def table(self, *headings):
        """Yields each table that has these headings, as lines that map a heading to its cell."""
        for header, *lines in self.tables:
            names = [cell.text for cell in header]
            if set(headings) <= set(names):
                # An output may be called y or t, as a column of the trace is.
                names = [name + "'" * names[at + 1 :].count(name) for at, name in enumerate(names)]
                yield [dict(zip(names, line, strict=True)) for line in lines]


def passes(test, total):
    """Tells whether a sum passes a test such as "above 0.2" or "0 or more"."""
    edge, total = float(re.search(NUMBER, test)[0]), round(total, 9)
    return total > edge if test.startswith("above") else total >= edge


def dot(weights, inputs):
    return sum(weight * value for weight, value in zip(weights, inputs, strict=True))


@cache
def smallest_weights(rows):
    """Tries whole weights in order of size. The lowest sum of a true row comes last."""
    for weights in sorted(product(range(-3, 4), repeat=len(rows[0][0])), key=lambda w: sum(map(abs, w))):
        true, false = ([dot(weights, x) for x, fires in rows if fires is side] for side in (True, False))
        if min(true, default=9) > max(false, default=-9):
            return (*weights, min(true, default=-9))
    raise AssertionError("the page asks for weights that do not exist")


class Student:
    """Writes `places` decimals, and works on from what was written unless `keeps_digits` is set.

    `slips` maps a cell to a function that spoils its first number. The slip is carried on, unless the
    cell is among `typos`.
    """

    def __init__(self, page, slips=None, typos=(), places=4, keeps_digits=False):
        self.page, self.cells, self.last_weights = page, {}, []
        self._slips, self._typos, self._places, self._keeps_digits = slips or {}, typos, places, keeps_digits
        self._truth = next(page.table("Row"), [])
        self._inputs = list(self._truth[0])[1:] if self._truth else []
        self._inputs = self._inputs[: next((at for at, n in enumerate(self._inputs) if n[0] == "Σ"), 0)]
        for at, lines in enumerate(page.table("sum", "y", "t")):
            self._descent(lines) if "δ" in lines[0] else self._trace(lines, at)
        self._network()
        self._proofs()
        self._state_table()

    def save(self, path, **changes):
        saved = self.page.heading | {"name": "", "cells": self.cells, "written": {}} | changes
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(json.dumps(saved, ensure_ascii=False), "utf-8")
        return path

    def filled_by(self, entry):
        """Returns cells in which each number is `entry()`. Questions of yes or no are left empty."""
        lengths = {id: text.count(",") + 1 for id, text in self.cells.items() if text not in ("yes", "no")}
        return {id: ", ".join(str(entry()) for _ in range(length)) for id, length in lengths.items()}

    def copied(self, up, left):
        """Returns cells that each repeat a neighbour, which lies `up` lines above and `left` columns left."""
        numbers = {}
        for _, *lines in self.page.tables:
            grid = {(row, at): cell for row, line in enumerate(lines) for at, cell in enumerate(line)}
            for (row, at), cell in grid.items():
                source = grid.get((row - up, at - left), Cell())
                known = [numbers[id] for id in source.ids] or source.numbers or [0]
                numbers |= dict.fromkeys(cell.ids, known[0])
        return {
            id: text.replace("?", str(numbers.get(id, 0))) for id, text in self.filled_by(lambda: "?").items()
        }

    def _write(self, id, *numbers):
        meant = list(numbers)
        if id in self._slips:
            numbers = [self._slips[id](numbers[0]), *numbers[1:]]
        written = [round(number, self._places) + 0.0 for number in numbers]
        self.cells[id] = ", ".join(f"{number:.12g}" for number in written)
        return meant if id in self._typos else list(numbers) if self._keeps_digits else written

    def _spread(self, cells, numbers):
        """Writes the numbers as a list into a single field, or one into each of several."""
        ids = [id for cell in cells for id in cell.ids]
        if len(ids) == 1:
            return self._write(ids[0], *numbers)
        return [self._write(id, number)[0] for id, number in zip(ids, numbers, strict=True)]

    def _trace(self, lines, at):
        terms, names = self.page.terms, list(lines[0])
        changes = [name for name in names if name.startswith("Δ")]
        inputs, new = names[names.index("epoch") + 1 : names.index("t")], names[-len(changes) :]
        weights = [number for name in new for number in lines[0][name].numbers]
        rate, total, epoch, rows = float(re.search(NUMBER, terms["Δw"])[0]), 0, "", []
        for line in lines[1:]:
            x = [number for name in inputs for number in line[name].numbers]
            x += [1] if "always 1" in terms["x"] else []
            (t,), y_words = line["t"].numbers, terms["y"]
            rows.append((x, t))
            (y,) = self._spread([line["sum"]], [dot(weights, x)])
            if test := re.match("is 1 if the sum is (.*?),", y_words):
                below = re.search(f"-1 if it is below ({NUMBER})", y_words)
                otherwise = float(re.search(r"otherwise (-?\d)", y_words)[1])
                y = 1 if passes(test[1], y) else -1 if below and round(y, 9) < float(below[1]) else otherwise
            (y,) = self._spread([line["y"]], [y])
            if "(t-y)²" in line:
                (square,) = self._spread([line["(t-y)²"]], [(t - y) ** 2])
                total = total if line["epoch"].text == epoch else 0
                (total,), epoch = self._spread([line["Σ(t-y)²"]], [total + square]), line["epoch"].text
            factor = t - y if "(t - y)" in terms["Δw"] else 0 if "differs" in terms["Δw"] and y == t else t
            steps = self._spread([line[name] for name in changes], [rate * factor * each for each in x])
            moved = [weight + step for weight, step in zip(weights, steps, strict=True)]
            weights = self._spread([line[name] for name in new], moved)
        self.last_weights.append(weights)
        if f"right-{at}" in self.page.ids:
            test = re.search(r"The unit fires if its sum is (.*?)\. It should", self.page.words)[1]
            is_right = all(passes(test, dot(weights, x)) == (t > 0.5) for x, t in rows)
            self.cells[f"right-{at}"] = "yes" if is_right != (f"right-{at}" in self._slips) else "no"

    def _descent(self, lines):
        terms = self.page.terms
        reads = {
            unit: sources.split(", ")
            for units, sources in re.findall(r"for (.*?) they are (.*?)[;.]", terms["x"])
            for unit in units.split(", ")
        }
        outputs = [unit for unit in reads if not any(unit in sources for sources in reads.values())]
        rate = float(re.search(f"plus ({NUMBER})", terms["weights, bias"])[1])

        def curve(unit):
            if "exp" in terms["y"]:
                return lambda s: 1 / (1 + math.exp(-s)), lambda y: y * (1 - y)
            if "tanh" in terms["y"]:
                return math.tanh, lambda y: 1 - y * y
            if "max" in terms["y"] and unit not in outputs:
                return lambda s: max(s, 0), lambda y: y > 0
            return lambda s: s, lambda _: 1

        weights = {line["unit"].text: line["weights, bias"].numbers for line in lines[: len(reads)]}
        for first in range(len(reads), len(lines), len(reads)):
            step = {line["unit"].text: line for line in lines[first : first + len(reads)]}
            values = dict(zip(next(iter(reads.values())), lines[first]["x"].numbers, strict=True))
            inputs, deltas, misses = {}, {}, []
            for unit, line in step.items():
                inputs[unit] = [*(values[source] for source in reads[unit]), 1]
                (total,) = self._spread([line["sum"]], [dot(weights[unit], inputs[unit])])
                (values[unit],) = self._spread([line["y"]], [curve(unit)[0](total)])
            for unit, line in reversed(step.items()):
                if unit in outputs:
                    misses += [target - values[unit] for target in line["t"].numbers] or [0]
                    blame = misses[-1]
                else:
                    readers = [other for other in reads if unit in reads[other]]
                    blame = sum(deltas[each] * weights[each][reads[each].index(unit)] for each in readers)
                (deltas[unit],) = self._spread([line["δ"]], [blame * curve(unit)[1](values[unit])])
            self._spread([lines[first + len(reads) - 1]["E"]], [dot(misses, misses) / 2])
            for unit, line in step.items():
                moved = [
                    w + rate * deltas[unit] * x for w, x in zip(weights[unit], inputs[unit], strict=True)
                ]
                weights[unit] = self._spread([line["weights, bias"]], moved)

    def _smallest(self, output):
        task = re.search(r"on every row\. (.*?), and the unit fires if its sum is (.*?)\. ", self.page.words)
        low = -1 if "-1" in task[1] else 0
        rows = [
            (tuple(line[name].numbers[0] or low for name in self._inputs), line[output].text == "1")
            for line in self._truth
            if line[output].text != "x"
        ]
        *weights, lowest = smallest_weights(tuple(rows))
        return [*weights, float(re.search(NUMBER, task[2])[0]) + 0.25 - lowest]

    def _network(self):
        formulas, outputs, trained = {}, {}, iter(self.last_weights)
        for line in next(self.page.table("Unit", "Weights"), []):
            unit, *named = line["Unit"].text.split(" → ")
            if line["Weights"].ids and "Copy your last weights" in self.page.words:
                self._spread([line["Weights"]], next(trained))
            elif line["Weights"].ids:
                outputs[unit] = (named or [unit])[0]
                self._spread([line["Weights"]], self._smallest(outputs[unit]))
            else:
                formulas[unit] = line["Weights"].text
        for line in self._truth:
            if any(cell.ids for cell in line.values()):
                values = {name: int(line[name].text) for name in self._inputs}
                values |= {unit: int(line[output].text) for unit, output in outputs.items()}
                for unit, formula in formulas.items():
                    total = weighted_sum(formula, values)
                    if f"Σ {unit}" in line:
                        (total,) = self._spread([line[f"Σ {unit}"]], [total])
                    values[unit] = activated(formula, total)

    def _proofs(self):
        outputs = re.findall(r"with which one unit gives (\S+) on every row", self.page.words)
        smallest = [lines[0] for lines in self.page.table("bias") if len(lines) == 1]
        for output, line in zip(outputs, smallest, strict=True):
            self._spread(line.values(), self._smallest(output))
        for lines in self.page.table("", "bias"):
            group = []
            for title, *cells in (line.values() for line in lines):
                if title.text.startswith("total"):
                    self._spread(cells, [sum(column) for column in zip(*group, strict=True)])
                    group = []
                else:
                    times = re.search(r"(\d+) times", title.text)
                    group += [[cell.numbers[0] for cell in cells]] * int(times[1] if times else 1)

    def _state_table(self):
        for line in next(self.page.table("line"), []):
            values = {name: int(cell.text) for name, cell in line.items() if not cell.ids}
            for unit, formula in self.page.formulas.items():
                if formula in values:
                    values[unit] = values[formula]
                else:
                    values[unit] = activated(formula, weighted_sum(formula, values))
                if unit in line and line[unit].ids:
                    (values[unit],) = self._spread([line[unit]], [values[unit]])


def weighted_sum(formula, values):
    inner = re.fullmatch(r"[^(]*\((.*)\)", formula)[1]
    if scaled := re.fullmatch(r"\((.*)\) (>>|/) \d+", inner):
        inner = scaled[1]
    total = 0
    for term in inner.replace(" - ", " + -").split(" + "):
        size, _, name = term.lstrip("-").rpartition("·")
        total += (
            (-1 if term[0] == "-" else 1) * int(size or 1) * (int(name) if name.isdigit() else values[name])
        )
    return total


def activated(formula, total):
    name = re.match(r"(?:\d+·)?(\w+)", formula)[1]
    if shift := re.search(r">> (\d+)\)$", formula):
        total //= 2 ** int(shift[1])
    if name in ("sigmoid", "tanh"):
        steps = {"sigmoid": 16, "tanh": 32}[name]
        s = min(max(math.floor(total / int(re.search(r"/ (\d+)\)$", formula)[1]) * steps), -128), 127) / steps
        return round(255 / (1 + math.exp(-s)) if name == "sigmoid" else 127 * math.tanh(s))
    whole = {"step": total >= 0, "relu": min(max(total, 0), 255), "signum": (total > 0) - (total < 0)}
    return int(whole.get(name, total))
