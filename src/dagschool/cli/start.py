"""`dagschool start`: make or update the workspace, and open it in JupyterLab."""

import os
import sys

import click

from dagschool import course, i18n
from dagschool.cli.common import Command, chosen_workspace, global_options, port_option, say
from dagschool.errors.workspace import LanguageNeeded
from dagschool.i18n import N_, _


@click.command(cls=Command, help=N_("Open the course in JupyterLab."))
@port_option
@click.option("--no-browser", is_flag=True, help=N_("Print the address and open no browser."))
def start(port: int, no_browser: bool) -> None:
    from dagschool.jupyter.command import jupyterlab_command
    from dagschool.lab.wire import free_port

    workspace = chosen_workspace()
    i18n.use(language := global_options()[0].lang or workspace.language or _ask())
    free_port(port)
    new_language = language != workspace.language
    workspace.choose(language)
    for path in workspace.update():
        name = path.relative_to(workspace.root)
        if newer := workspace.newer(name.as_posix()):
            say(_("You have saved `{path}`, so it stays. Its newer edition is `{newer}`.", path=name, newer=newer.name))
        else:
            say(_("The course has a newer `{path}`. Yours has changes, so it stays.", path=name))
    say(
        _(
            "Your workspace is `{path}`. Press Ctrl+C twice to close JupyterLab; `dagschool lab down` stops a lab.",
            path=workspace.root,
        )
    )
    first = course.first_notebook(language)
    os.execve(sys.executable, *jupyterlab_command(workspace, first, port, not no_browser, new_language))


def _ask() -> str:
    answers: dict[str, str] = {}
    for number, (code, name) in enumerate(i18n.LANGUAGES.items(), 1):
        answers |= dict.fromkeys([code, name.lower(), str(number), chr(ord("٠") + number)], code)
        say(f"  {number}  {code}  {name}")
    try:
        while (answer := input("اللغة / 언어 / Language: ").strip().lower()) not in answers:
            pass
    except EOFError:
        raise LanguageNeeded from None
    return answers[answer]
