"""`dagschool explain PATH...`: exit 0 if nothing is found, 1 with findings, 2 if a Dag could not be read."""

import math
import sys
from pathlib import Path

import click

from dagschool.cli.common import PATH, Command, json_option, say, say_json
from dagschool.errors import require_choice
from dagschool.errors.inspection import CannotWriteReport, ReportOverFile
from dagschool.i18n import N_, _

ANY_PATH = click.Path(path_type=Path, readable=False)
"""We say ourselves, in the learner's language, that a file cannot be read."""


def _a_number(_context: click.Context, _option: click.Parameter, value: float) -> float:
    """Click's range lets `nan` through."""
    if math.isnan(value):
        raise click.BadParameter("nan is not a number.")
    return value


@click.command(cls=Command, help=N_("Check the dates, sensors, branches and joins of your own Dags."))
@click.argument(
    "paths", type=ANY_PATH, nargs=-1, required=True, metavar="PATH...", help=N_("Dag files, or folders of them.")
)
@click.option(
    "--python", metavar="PYTHON", help=N_("Import the files with this Python, which has your Airflow 2 or 3.")
)
@click.option("--variables", type=ANY_PATH, metavar="FILE", help=N_("A JSON file with the values of your Variables."))
@click.option(
    "--format",
    default="text",
    show_default=True,
    metavar="text|json|github",
    help=N_("How to print the report. `github` adds annotations for GitHub Actions."),
)
@json_option
@click.option("--html", type=PATH, metavar="FILE", help=N_("Also write a web page, with pictures."))
@click.option(
    "--timeout",
    type=click.FloatRange(1, 3600),
    callback=_a_number,
    default=30,
    show_default=True,
    metavar="SECONDS",
    help=N_("How long importing one file may take."),
)
def explain(
    paths: tuple[Path, ...],
    python: str | None,
    variables: Path | None,
    format: str,
    as_json: bool,
    html: Path | None,
    timeout: float,
) -> None:
    from dagschool import explanation
    from dagschool.views import findings

    require_choice(("text", "json", "github"), **{"--format": format})
    if html and html.suffix.lower() not in (".html", ".htm"):  # A slip of the hand must not overwrite a Dag file.
        raise ReportOverFile(file=html.name)
    report = explanation.explain(list(paths), timeout, python=python, variables=variables)
    if html:
        try:
            html.write_text(findings.web_page(report), encoding="utf-8")
        except OSError as error:
            raise CannotWriteReport(file=str(html), error=error.strerror) from None
    if as_json or format == "json":
        say_json(findings.as_data(report))
    elif format == "github":
        say(findings.github(report))
    else:
        say(findings.terminal(report).strip())
        if report.findings and not html:
            say("\n" + _("To see the pictures, add `--html report.html` and open that file."))
    is_unread = report.unread or any(file.status == "unread" for file in report.files)
    sys.exit(1 if report.findings else 2 if is_unread else 0)
