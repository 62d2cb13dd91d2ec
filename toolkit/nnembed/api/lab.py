"""A page to hand out: wiring, the live network, training, proofs, C and commands."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.build import board_of, build_in_memory
from nnembed.api.read import read
from nnembed.api.train import Trained, is_classifier, train
from nnembed.errors import InputError
from nnembed.settings import Options
from nnembed.spec.spec import Spec, SpecSource
from nnembed.stamps import check_replaceable, stamped
from nnembed.views.command_line import arguments_text
from nnembed.views.lab.page import Edition, Subject, lab_page
from nnembed.writing import write_together


def lab(
    spec: SpecSource = None,
    *,
    path: str | PathLike[str] = "lab.html",
    worksheet: bool = False,
    **options: Unpack[Options],
) -> list[Path]:
    """Writes a self-contained lab sheet for the spec on its board, and returns the paths written.

    A worksheet leaves the tables blank for students, and its key goes beside it as NAME-answers.html.
    Raises CheckError if the model is not exact, and InputError rather than replace a file that is not
    a lab sheet, or one that has been edited.
    """
    found = read(spec, **options)
    pages = planned_pages(found, Path(path), worksheet)
    return write_pages(train(found), pages, spec, options)


def planned_pages(spec: Spec, path: Path, worksheet: bool) -> dict[Path, Edition]:
    """Checks what can be checked before training, which may take minutes."""
    board_of(spec)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("a lab sheet's name must end in .html.", path)
    pages: dict[Path, Edition] = {path: "lab sheet"}
    if worksheet and is_classifier(spec):
        raise InputError("a data set has no table or trace for students to fill in. Leave out --worksheet.")
    if worksheet:
        pages = {path: "worksheet", path.with_stem(f"{path.stem}-answers"): "answer key"}
    for page in pages:
        check_replaceable(page, "lab", "a lab sheet")
    return pages


def write_pages(
    trained: Trained, pages: dict[Path, Edition], source: SpecSource, options: Mapping[str, object]
) -> list[Path]:
    """`source` and `options` are as the user gave them, for the commands that students are to type."""
    spec, model = trained.spec, trained.checked_model()
    if spec.is_starter:
        source = "starter"  # flash never falls back to it
    arguments = arguments_text(source if isinstance(source, str | PathLike | None) else "SPEC", options)
    build, table = build_in_memory(replace(spec, model=model)), None if model.is_classifier else trained.table
    subject = Subject(
        _title(trained), build, arguments, table, trained.runs, trained.descent, trained.classifier
    )
    write_together({path: stamped(lab_page(subject, edition).encode()) for path, edition in pages.items()})
    return list(pages)


def _title(trained: Trained) -> str:
    """A built-in's name, a table file's, or short equations. Failing those, the outputs."""
    name, model = trained.spec.name, trained.model
    if "=" not in name:
        name = Path(name).stem
    if name in ("nnembed", "model", "the table", "the model", "the data set") or len(name) > 60:
        return model.label or ", ".join(model.outputs)
    return name.removeprefix("the ")
