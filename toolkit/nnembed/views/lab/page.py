"""Puts the page together."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from nnembed.core.stamps import blank_stamp, digest
from nnembed.core.wording import counted
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Planner
from nnembed.learn.learning import Outcome
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import runs_of
from nnembed.learn.rule import RULES
from nnembed.programs.gates.views import explanation
from nnembed.views import conversion, model, training
from nnembed.views.lab import lessons, method, network, parts, wiring
from nnembed.views.lab.course import Course
from nnembed.views.lab.exercises import Exercises
from nnembed.views.lab.grid import LEAST_TEXT_PIXELS, PAPER_PIXELS
from nnembed.views.lab.weight_questions import weights_grid
from nnembed.views.plot.canvas import Picture, inline_svg, label, labels, least_width
from nnembed.views.plot.curves import error_picture
from nnembed.views.plot.network import bare_network_picture, written_of
from nnembed.views.text import printable

Edition = Literal["lab sheet", "worksheet", "answer key"]
_MOST_C_LINES = 400
_MOST_PRINTED_C_LINES = 110


class PageFigure(NamedTuple):
    svg: str
    least_width: int  # in pixels, for its text to be read

    @staticmethod
    def of(picture: Picture, prefix: str) -> "PageFigure":
        svg = inline_svg(picture, prefix)
        return PageFigure(svg, least_width(svg, LEAST_TEXT_PIXELS))


@dataclass(frozen=True, eq=False, kw_only=True)
class LabSheet:
    """What all the pages of one run share."""

    title: str
    build: Build
    arguments: str  # the spec and options of that build, as they are typed after a command
    made_with: str  # those of the exercises
    course: Course
    outcome: Outcome  # The build was made from this.
    is_trained: bool  # the build holds what was learned, and so gives answers away
    is_stopped_early: bool  # the exercises end before the rule is right, so the build is not their outcome
    questions: Sequence[str]
    _figures: dict[str, PageFigure] = field(default_factory=dict)  # Variants share most of their drawings.

    def html(self, exercises: Exercises, edition: Edition) -> str:
        build, is_blank = self.build, edition == "worksheet"
        live, figure = self._network(exercises, edition)
        hides_build = is_blank and self.is_trained and bool(exercises.unknown or not exercises.network)
        is_copied_on = bool(build.board.chip.drive_usb_id) and not hides_build  # to the board's drive
        steps = self.outcome.learned.conversion if edition == "lab sheet" and self.is_trained else ()
        return (
            _templates()
            .get_template("page.html")
            .render(
                self._wiring,
                sheet=self,
                exercises=exercises,
                edition=edition,
                blank=is_blank,
                board=build.board,
                manifest=build.manifest,
                model=build.model,
                live=live,
                figure=figure,
                truth=live and live.grid(exercises),
                summary="" if live or is_blank or exercises.own else self._summary,
                own_figures=self._own_figures(exercises, is_blank),
                rule=RULES[exercises.runs[0].rule].title if exercises.runs else "",
                descent=exercises.descent and _descent(exercises.descent),
                conversion=conversion.conversion_lines(steps),
                sources={} if hides_build else self._sources,
                download=b64encode(build.image_bytes).decode() if is_copied_on else "",
                data={
                    "network": live and live.data(exercises.rows) | {"showsBias": edition != "lab sheet"},
                    "lessons": [
                        each.plot | {"frames": [] if is_blank else each.frames} for each in exercises.lessons
                    ],
                    "paperPixels": PAPER_PIXELS,
                    "worksheet": self._worksheet(exercises) if is_blank else None,
                },
            )
        )

    def _network(
        self, exercises: Exercises, edition: Edition
    ) -> tuple[network.PageNetwork | None, PageFigure]:
        table, built = exercises.table, self.build.model
        if exercises.own or (not table and edition == "worksheet"):
            return None, PageFigure("", 0)
        if not table:
            return None, self._figure("", lambda: bare_network_picture(built, written_of(built)))
        if edition == "worksheet":
            live = network.for_a_worksheet(table, exercises)
        elif edition == "answer key":
            live = network.for_a_key(table, exercises)
        elif self.is_trained:
            live = network.as_built(table, built)
        else:
            live = network.as_it_starts(table, runs_of(self.outcome.learned))
        # Drawing is slow, so variants share a picture, into which the page's script writes their weights.
        drawn = live.without_numbers() if exercises.variant and not exercises.network else live
        return live, self._figure(repr(drawn.units), drawn.picture)

    def _figure(self, content: str, draw: Callable[[], Picture]) -> PageFigure:
        if content not in self._figures:
            self._figures[content] = PageFigure.of(draw(), "net-")
        return self._figures[content]

    def _own_figures(self, exercises: Exercises, is_blank: bool) -> list[tuple[str, PageFigure]]:
        pictures = exercises.own.pictures if exercises.own and not is_blank else ()
        return [(caption, PageFigure.of(each, f"own{at}-")) for at, (caption, each) in enumerate(pictures)]

    def _worksheet(self, exercises: Exercises) -> dict[str, Any]:
        """What the saved file starts with, and the name under which the browser keeps the entries."""
        heading = {
            "worksheet": exercises.worksheet,
            "exercises": exercises.digest,
            "options": self.made_with,
            "variant": exercises.variant,
        }
        return {
            "heading": heading,
            "title": self.title,
            "id": digest(repr((heading, self.title, self.questions)).encode()),
        }

    @cached_property
    def _wiring(self) -> dict[str, Any]:
        wired = parts.connections(self.build)
        drawing = wiring.draw_wiring(self.build.board, wired)
        return {
            "connections": wired,
            "drawing": drawing,
            "lane_names": labels((each.wire.name for each in wired), 11),
            "parts": parts.parts_list(self.build, wired, drawing.feeds),
            "resistor": parts.resistor_text(self.build),
            "instructions": Planner.of(self.build.spec).instructions(self.build),
        }

    @cached_property
    def _summary(self) -> str:
        return self.course.summary(self.outcome)

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        """The lines of each file, the network's first."""
        files = {
            Path(name).name: text for name, text in self.build.files.items() if name.endswith((".c", ".h"))
        }
        names = sorted(files, key=lambda name: (name != "network.c", name))
        return {name: files[name].decode().splitlines() for name in names}


def _descent(descent: Descent) -> dict[str, Any]:
    picture = error_picture(descent)
    assert picture
    return {
        "text": training.descent_text(descent),
        "figure": PageFigure.of(picture, "error-"),
        "summary": lessons.descent_summary(descent),
    }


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
    templates.filters |= {"cut": label, "printable": printable, "counted": counted}
    templates.filters |= {"unit_text": model.unit_text, "size_text": model.size_text}
    templates.globals |= {
        "STAMP": blank_stamp("lab"),
        "method": method,
        "weights_grid": weights_grid,
        "CONVERSION_TITLE": conversion.TITLE,
        "PROOF_NOTE": explanation.PROOF_NOTE,
        "LANE_LENGTH": wiring.LANE_LENGTH,
        "PAPER_PIXELS": PAPER_PIXELS,
        "MOST_UNITS": network.MOST_UNITS,
        "MOST_C_LINES": _MOST_C_LINES,
        "MOST_PRINTED_C_LINES": _MOST_PRINTED_C_LINES,
    }
    return templates
