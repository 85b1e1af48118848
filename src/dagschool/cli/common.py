"""What every command shares. `main` has already put `--lang` into effect."""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

from dagschool.i18n import N_
from dagschool.workspace import Workspace

PATH = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help=N_("Print JSON, for a program to read."))
port_option = click.option("--port", default=0, help=N_("The port. By default, a free one."))


class Command(click.Command):
    """Every command takes `--lang` and `--dir`. `global_options` reads them, so here they are only for the help."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params += [
            click.Option(["--lang"], metavar="ar|ko|en", help=N_("The language. By default, the workspace's.")),
            click.Option(["--dir"], metavar="DIR", help=N_("The workspace. By default, `./workspace`.")),
        ]

    def invoke(self, context: click.Context) -> Any:
        del context.params["lang"], context.params["dir"]
        try:
            return super().invoke(context)
        except KeyboardInterrupt:  # Click would exit with 1, which says that a check failed.
            sys.exit(130)


class Group(click.Group):
    command_class = Command

    def list_commands(self, _context: click.Context) -> list[str]:
        """In the order in which a user needs them."""
        return list(self.commands)


def say(text: str, file: TextIO | None = None) -> None:
    """Print text that may quote the user's, without any control codes. A command in it is printed so that it works."""
    text = re.sub(r"`dagschool( [^`]*)`", lambda found: f"`{_command(found[1])}`", text)
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), file=file, flush=True)


def _command(arguments: str) -> str:
    """After `make start` the program is not on the PATH, and a workspace that was named must be named again."""
    script = Path(sys.executable).with_name("dagschool")
    if (found := shutil.which("dagschool")) and (not script.exists() or script.samefile(found)):
        program = ["dagschool"]
    elif script.exists():
        program = [os.path.relpath(script) if script.parent.parent.is_relative_to(Path.cwd()) else str(script)]
    else:
        program = [sys.executable, "-m", "dagschool"]
    folder = global_options()[0].dir
    return (
        shlex.join(program) + arguments + (f" --dir {shlex.quote(folder)}" if folder and " lab " in arguments else "")
    )


def global_options() -> tuple[argparse.Namespace, list[str]]:
    """`--lang` and `--dir`, wherever they stand on the command line, and the rest of it."""
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--lang", nargs="?")
    early.add_argument("--dir", nargs="?")
    return early.parse_known_args()


def chosen_workspace() -> Workspace:
    return Workspace.find(global_options()[0].dir)


def say_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=1, default=str))


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that reports a step on stderr: beside a spinner in a terminal, line by line otherwise."""
    if not sys.stderr.isatty():
        yield lambda text: print(text, file=sys.stderr, flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(text))
