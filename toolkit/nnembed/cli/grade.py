"""The command `nnembed grade`."""

import sys
from typing import Any

import click

import nnembed
from nnembed.cli.observer import conclude
from nnembed.cli.options import report_options, spec_command


@spec_command("board", "clock", "on_chip")
@click.argument("submissions", metavar="FILE_OR_FOLDER...", nargs=-1)
@report_options
@click.option(
    "--gradebook",
    metavar="FILE",
    help="Fill in a copy of Canvas's grade-book export, or of Moodle's grading worksheet.",
)
@click.option("--assignment", metavar="TITLE", help="The column to fill in, if Canvas's export has several.")
@click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Submissions at a time.  [default: one a core]"
)
def command(source: str | None, submissions: tuple[str, ...], **options: Any) -> None:
    """Mark a class's work against SPEC.

    A submission is a project file with hand-written units, a model file, equations, a table, a sketch, a
    HEX, UF2 or ELF file, or a saved worksheet. Give them one by one, or as the folder or zip that a course
    system exports. For worksheets, give the training options that `lab` had. Exits 1 unless all pass.

    \b
    Example:
      nnembed grade full-adder submissions.zip --board uno --report marks.csv
      nnembed grade full-adder submissions.zip --gradebook grades.csv --assignment "Lab 3"
    """
    from nnembed.marking.text import marks_text

    if not submissions:
        raise click.UsageError("give the SPEC, and then the files or folders to mark.")
    marks = nnembed.grade(source, submissions, progress=_count if sys.stderr.isatty() else None, **options)
    click.echo(marks_text(marks.submissions))
    conclude(marks)


def _count(done: int, total: int) -> None:
    text = f"Marked {done} of {total}."
    click.echo(f"\r{text if done < total else ' ' * len(text)}\r", err=True, nl=False)
