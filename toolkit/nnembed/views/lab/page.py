"""Puts the page together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.problem import TruthTable
from nnembed.core.registry import RULES
from nnembed.core.stamps import blank_stamp
from nnembed.firmware.manifest import Build
from nnembed.learn.one_unit.run import Run
from nnembed.learn.rule import Learned
from nnembed.views import conversion, explanation, model, training
from nnembed.views.classifier import classifier_text, shape_text
from nnembed.views.lab import lessons, live, parts, wiring
from nnembed.views.plot.canvas import inline_svg, label, signed
from nnembed.views.plot.curves import error_picture
from nnembed.views.plot.network import network_picture
from nnembed.views.text import counted, printable

Edition = Literal["lab sheet", "worksheet", "answer key"]
_MOST_C_LINES = 400
_MOST_PRINTED_C_LINES = 110


@dataclass(frozen=True, eq=False)
class Subject:
    """What a sheet is about."""

    title: str
    build: Build
    arguments: str  # the spec and options, as they are typed after a command
    table: TruthTable | None  # None for a classifier
    learned: Learned


def lab_page(subject: Subject, edition: Edition) -> str:
    build, is_blank = subject.build, edition == "worksheet"
    wired = parts.connections(build)
    sections = (
        _gate_sections(subject, subject.table, is_blank)
        if subject.table
        else _classifier_sections(subject, is_blank)
    )
    first_row = sections["live"].listed[0].number if subject.table and not is_blank else None
    return (
        _templates()
        .get_template("page.html")
        .render(
            subject=subject,
            edition=edition,
            blank=is_blank,
            board=build.board,
            manifest=build.manifest,
            model=build.model,
            connections=wired,
            parts=parts.parts_list(build, wired),
            resistor=parts.resistor_text(build),
            drawing=wiring.draw_wiring(build.board, wired),
            network=inline_svg(network_picture(build.model, row=first_row), "net-"),
            sources=_sources(build),
            **sections,
        )
    )


def _gate_sections(subject: Subject, table: TruthTable, is_blank: bool) -> dict[str, Any]:
    verdicts = lessons.one_unit_verdicts(table)
    return {
        "live": live.live_values(subject.build.model, table),
        "units": subject.build.model.units[: live.MOST_UNITS],
        "verdicts": verdicts,
        **_training_section(
            subject.learned, subject.learned.runs or lessons.demonstrations(table, verdicts), is_blank
        ),
    }


def _classifier_sections(subject: Subject, is_blank: bool) -> dict[str, Any]:
    result, network = subject.learned.classifier, subject.build.model
    summary = classifier_text(result, result.held_out) if result else shape_text(network)
    if subject.learned.conversion:
        summary += f"\n{model.scaling_text(network)}"
    return {
        "live": None,
        "summary": summary,
        **_training_section(subject.learned, subject.learned.runs, is_blank),
    }


def _training_section(learned: Learned, runs: Sequence[Run], is_blank: bool) -> dict[str, Any]:
    descent = learned.descent and {
        "text": training.descent_text(learned.descent),
        "picture": inline_svg(error_picture((), learned.descent), "error-"),
        "trace": lessons.descent_summary(learned.descent),
        "steps": lessons.descent_steps(learned.descent),
    }
    # The weights on paper are the answer to a worksheet's exercise.
    steps = (
        tuple(step._replace(weights=()) for step in learned.conversion) if is_blank else learned.conversion
    )
    return {
        "rule": RULES[runs[0].rule if runs else "perceptron"].title,
        "lessons": [
            lessons.lesson(run, f"lesson{at}-", is_blank)
            for at, run in enumerate(runs[: lessons.MOST_LESSONS])
        ],
        "descent": descent,
        "conversion": conversion.conversion_lines(steps),
    }


def _sources(build: Build) -> dict[str, list[str]]:
    """The lines of each file, the network's first."""
    files = {Path(name).name: content for name, content in build.files.items() if name.endswith((".c", ".h"))}
    names = sorted(files, key=lambda name: (name != "network.c", name))
    return {name: files[name].decode().splitlines() for name in names}


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else value,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {"cut": label, "signed": signed, "printable": printable, "counted": counted}
    templates.filters |= {"unit_text": model.unit_text, "size_text": model.size_text}
    templates.globals |= {
        "STAMP": blank_stamp("lab"),
        "CURVE_SCALES": CURVE_SCALES,
        "CONVERSION_TITLE": conversion.TITLE,
        "PROOF_NOTE": explanation.PROOF_NOTE,
        "LANE_LENGTH": wiring.LANE_LENGTH,
        "MOST_C_LINES": _MOST_C_LINES,
        "MOST_PRINTED_C_LINES": _MOST_PRINTED_C_LINES,
    }
    return templates
