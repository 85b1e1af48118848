"""`dagschool lab ...`"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from dagschool.cli.common import (
    Group,
    chosen_workspace,
    global_options,
    json_option,
    port_option,
    progress,
    say,
    say_json,
)
from dagschool.errors import CourseError
from dagschool.errors.workspace import CannotSave
from dagschool.i18n import N_, _
from dagschool.lab.manifest import Manifest
from dagschool.storage import save
from dagschool.workspace import Workspace

if TYPE_CHECKING:
    from dagschool.lab.host.actions import LabActions
    from dagschool.lab.host.runtime import Runtime
    from dagschool.lab.host.verdict import Verdict

app = Group("lab", help=N_("Run a lab on real Airflow and check your work."))
number_argument = click.argument("number", metavar="NN", help=N_("The lab's number."))


@contextmanager
def _runtime(update: bool = True) -> Iterator["Runtime"]:
    """A start and a check update the workspace themselves."""
    from dagschool.lab.host.runtime import Runtime

    workspace = chosen_workspace()
    if (lang := global_options()[0].lang) and not workspace.language:
        workspace.choose(lang)
    if update:
        workspace.update()
    with progress() as report:
        yield (runtime := Runtime(workspace, report))
    for notice in runtime.notices:
        say(notice, sys.stderr)


@contextmanager
def _actions(number: str, update: bool = True) -> Iterator["LabActions"]:
    from dagschool.lab.host.actions import LabActions

    lab = Manifest.load(number)
    with _runtime(update) as runtime:
        yield LabActions(lab, runtime)


@app.command(help=N_("Start Airflow and print the address of its UI."))
@click.argument(
    "number",
    required=False,
    metavar="[NN]",
    help=N_("The lab to show. Needed for one with pools or configuration of its own."),
)
@click.option("--local", is_flag=True, help=N_("Use local processes, not a container."))
@port_option
def up(number: str | None, local: bool, port: int) -> None:
    from dagschool.views import lab as views

    lab = Manifest.load(number) if number else None
    with _runtime(update=False) as runtime:
        session = runtime.up(lab, local=local, port=port)
    say(views.status(runtime.status(lab), lab, session).text)


@app.command(help=N_("Stop everything that the lab started."))
def down() -> None:
    from dagschool.lab.host.runtime import Runtime
    from dagschool.views import lab as views

    say(views.stopped(Runtime(chosen_workspace()).down()).text)


@app.command(help=N_("Say whether the lab is running, and where."))
@json_option
def status(as_json: bool) -> None:
    from dagschool.views import lab as views

    with _runtime() as runtime:
        state = runtime.status()
        if "runtime" not in state:  # Where the next lab would run.
            state["runtime"] = runtime.choose(local=False)
    say_json(state) if as_json else say(views.status(state).text)


@app.command(help=N_("Judge your Dags. Exits with 0 if they pass, 1 if not yet, 2 if it could not check."))
@number_argument
@click.option("--solution", is_flag=True, help=N_("Check the course's solution, not your files."))
@json_option
def check(number: str, solution: bool, as_json: bool) -> None:
    with _actions(number, update=False) as actions:
        result = actions.check(solution)
    say_json(result.as_json()) if as_json else _say_verdict(result, actions.runtime.workspace)
    sys.exit(0 if result.passed else 1)


def _say_verdict(result: "Verdict", workspace: Workspace) -> None:
    from dagschool.views.page import document
    from dagschool.views.verdict import verdict

    say(verdict(result, pictures=False).text)
    if result.failed:
        page = workspace.root / "verdicts" / f"{result.lab.name}.html"
        with suppress(CannotSave):  # The verdict stands without its pictures.
            save(page, document(result.lab.name, verdict(result)).encode())
            say(_("The same with pictures: `{path}`", path=page))


@app.command(help=N_("Check now, and again whenever you save a file. Ctrl+C ends it."))
@number_argument
def watch(number: str) -> None:
    from rich.console import Console

    from dagschool.lab.host.actions import Abandoned

    with _actions(number) as actions:
        stamp = actions.stamp()

    def saved() -> bool:
        return actions.stamp() != stamp

    with suppress(KeyboardInterrupt):
        while True:
            stamp = actions.stamp()
            try:
                with _actions(number) as actions:
                    result = actions.check(abandon=saved)
                Console().clear()
                _say_verdict(result, actions.runtime.workspace)
            except Abandoned:
                continue
            except CourseError as error:
                say(str(error), sys.stderr)
            say(_("Watching `{folder}`. Save a file to check again, or press Ctrl+C to end.", folder=actions.folder))
            while not saved():
                time.sleep(0.1)


@app.command(help=N_("Give the next hint for your last check."))
@number_argument
def hint(number: str) -> None:
    from dagschool.views import lab as views

    with _actions(number) as actions:
        given = actions.hint()
    say(views.hint(given, fold=False).text)


@app.command(help=N_("Explain the solution and show what it changes."))
@number_argument
def solution(number: str) -> None:
    from dagschool.views import lab as views

    say(views.solution(Manifest.load(number), fold=False).text)


@app.command(help=N_("Put the starter back, keeping a dated copy of your files."))
@number_argument
def reset(number: str) -> None:
    with _actions(number) as actions:
        lines = actions.reset()
    if actions.runtime.workspace.backups(actions.lab.name):
        lines.append(_("`dagschool lab restore {lab}` brings it back.", lab=actions.lab.number))
    say("\n".join(lines))


@app.command(help=N_("Bring back the files that a reset moved away."))
@number_argument
@click.argument("backup", required=False, help=N_("A folder in `backups`. By default, the latest."))
def restore(number: str, backup: str | None) -> None:
    with _actions(number) as actions:
        lines = actions.restore(backup)
    say("\n".join(lines))
