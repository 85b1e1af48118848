"""`dagschool grade FOLDER`"""

import os
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import click

from dagschool import course
from dagschool.cli.class_options import sheet_option
from dagschool.cli.common import PATH, Command, json_option, progress, say, say_json
from dagschool.errors.workspace import CannotSave
from dagschool.i18n import N_, _
from dagschool.lab.manifest import Manifest
from dagschool.record_shapes import Collected
from dagschool.storage import save


@click.command(cls=Command, help=N_("Judge a class's collected labs, and write the grades as CSV."))
@click.argument(
    "collected",
    type=PATH,
    metavar="FOLDER",
    help=N_("One sub-folder or archive for each learner, or an export of Moodle or Canvas."),
)
@click.option("--lab", "numbers", multiple=True, metavar="NN", help=N_("Grade only this lab. May be repeated."))
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help=N_("By default, `FOLDER/grades.csv`."),
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help=N_("Checks to run at once. By default, one for every two cores."),
)
@click.option(
    "--list",
    "listed",
    type=PATH,
    metavar="FILE",
    help=N_("A class list, for student numbers and for who handed in nothing."),
)
@sheet_option
@json_option
def grade(
    collected: Path,
    numbers: tuple[str, ...],
    out: Path | None,
    jobs: int | None,
    listed: Path | None,
    sheet: str | None,
    as_json: bool,
) -> None:
    from dagschool.classroom.class_list import read_list
    from dagschool.grading import gradebook, grades, hand_ins
    from dagschool.grading.sandbox import Sandbox, find_engine

    labs = list({lab.name: lab for lab in map(Manifest.load, numbers or course.lab_names())}.values())
    out = out or (
        collected.with_name(f"{collected.stem}-grades.csv") if collected.is_file() else collected / "grades.csv"
    )
    workbook = out.with_suffix(".xlsx")
    out = out.with_suffix(".csv") if out.suffix.lower() == ".xlsx" else out
    with tempfile.TemporaryDirectory() as scratch, progress() as report:
        found = hand_ins.find(collected, Path(scratch))
        if listed:
            entries = read_list(listed, sheet).entries
            found = hand_ins.with_class_list(found, [Collected(each.name, id=each.id) for each in entries])
        _require_writable(out)  # Now, and not after an hour of checks.
        engine = find_engine()
        sandbox, at_once = Sandbox(engine, engine.image(report)), jobs or max(1, (os.cpu_count() or 1) // 2)
        learners = grades.grade(found, labs, sandbox, Path(scratch), at_once, report)
    _replace(out, gradebook.as_csv(learners, labs))
    _replace(workbook, gradebook.as_workbook(learners, labs))
    if as_json:
        say_json({"csv": out, "xlsx": workbook, "learners": gradebook.as_json(learners)})
    else:
        say(gradebook.summary(learners, labs).text)
        say("\n" + _("Each learner's results: `{workbook}`, and the same in `{path}`", workbook=workbook, path=out))
    sys.exit(2 if any(g.status == "not_checked" for each in learners for g in each.grades.values()) else 0)


def _require_writable(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise CannotSave(path=path, reason=error.strerror) from error


def _replace(path: Path, content: bytes) -> None:
    """An earlier file is kept under a dated name, because the teacher may have written in it."""
    if path.is_file() and (before := path.read_bytes()) != content:
        save(path.with_stem(f"{path.stem}_{datetime.now():%Y-%m-%d_%H.%M.%S}"), before)
    save(path, content)
