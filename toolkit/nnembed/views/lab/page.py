"""Puts the page together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.problem import TruthTable
from nnembed.core.registry import RULES
from nnembed.core.stamps import blank_stamp
from nnembed.firmware.manifest import Build
from nnembed.learn.one_unit.run import Run
from nnembed.learn.rules.backprop import Descent
from nnembed.views import explanation, model, training
from nnembed.views.classifier import classifier_text, shape_text
from nnembed.views.lab import lessons, live, parts, wiring
from nnembed.views.plot.canvas import inline_svg, label, signed
from nnembed.views.plot.curves import error_picture
from nnembed.views.plot.network import network_picture
from nnembed.views.text import counted, printable

if TYPE_CHECKING:
    from nnembed.learn.classifier.training import ClassifierResult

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
    runs: Sequence[Run]
    descent: Descent | None
    classifier: "ClassifierResult | None"


def lab_page(subject: Subject, edition: Edition) -> str:
    build, is_blank = subject.build, edition == "worksheet"
    wired = parts.connections(build)
    is_live = subject.table is not None and not is_blank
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
            network=inline_svg(network_picture(build.model, row=0 if is_live else None), "net-"),
            sources=_sources(build),
            **(
                _gate_sections(subject, subject.table, is_blank)
                if subject.table
                else _classifier_section(subject)
            ),
        )
    )


def _gate_sections(subject: Subject, table: TruthTable, is_blank: bool) -> dict[str, Any]:
    verdicts = lessons.one_unit_verdicts(table)
    runs = subject.runs[: lessons.MOST_LESSONS] or lessons.demonstrations(table, verdicts)
    descent = subject.descent and {
        "text": training.descent_text(subject.descent),
        "picture": inline_svg(error_picture((), subject.descent), "error-"),
        "trace": lessons.descent_summary(subject.descent, table),
    }
    return {
        "live": live.live_values(subject.build.model, table),
        "units": subject.build.model.units[: live.MOST_UNITS],
        "verdicts": verdicts,
        "rule": RULES[subject.runs[0].rule if subject.runs else "perceptron"].title,
        "lessons": [lessons.lesson(run, f"lesson{at}-", is_blank) for at, run in enumerate(runs)],
        "descent": descent,
    }


def _classifier_section(subject: Subject) -> dict[str, Any]:
    result = subject.classifier
    return {
        "live": None,
        "summary": classifier_text(result, result.held_out) if result else shape_text(subject.build.model),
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
        "PROOF_NOTE": explanation.PROOF_NOTE,
        "LANE_LENGTH": wiring.LANE_LENGTH,
        "MOST_C_LINES": _MOST_C_LINES,
        "MOST_PRINTED_C_LINES": _MOST_PRINTED_C_LINES,
    }
    return templates
