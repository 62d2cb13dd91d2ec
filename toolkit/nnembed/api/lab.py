"""A page to hand out: wiring, the live network, training, proofs, C and commands."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.build import board_of, build_in_memory
from nnembed.api.read import read
from nnembed.api.train import Trained, train
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.core.stamps import check_replaceable, stamped
from nnembed.core.writing import write_together
from nnembed.views.command_line import arguments_text
from nnembed.views.lab.page import Edition, Subject, lab_page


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
    found, path = read(spec, **options), Path(path)
    board_of(found)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("a lab sheet's name must end in .html.", path)
    if worksheet and not (found.has_table or found.training.rule):
        raise InputError(
            "a classifier has no trace for students to fill in. Add a --rule, or leave out --worksheet."
        )
    pages: dict[Path, Edition] = {path: "lab sheet"}
    if worksheet:
        pages = {path: "worksheet", path.with_stem(f"{path.stem}-answers"): "answer key"}
    for page in pages:
        check_replaceable(page, "lab", "a lab sheet")

    trained = train(found)
    source = "starter" if found.is_starter else spec  # flash never falls back to it
    arguments = arguments_text(source if isinstance(source, str | PathLike | None) else "SPEC", options)
    build = build_in_memory(replace(found, model=trained.checked_model()))
    table = trained.table if found.has_table else None
    subject = Subject(_title(trained), build, arguments, table, trained)
    write_together({page: stamped(lab_page(subject, edition).encode()) for page, edition in pages.items()})
    return list(pages)


def _title(trained: Trained) -> str:
    """A built-in's name, a table file's, or short equations. Failing those, the outputs."""
    name, model = trained.spec.name, trained.model
    if "=" not in name:
        name = Path(name).stem
    if name in ("nnembed", "model", "the table", "the model", "the data set") or len(name) > 60:
        return model.label or ", ".join(model.outputs)
    return name.removeprefix("the ")
