"""`dagschool classroom ...`: the roster, and collecting the class's work."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dagschool.cli import hub
from dagschool.cli.class_options import class_option, sheet_option
from dagschool.cli.common import PATH, Group, json_option, say, say_json
from dagschool.errors.class_list import NotALanguage
from dagschool.errors.classroom import BadAddress, FolderNotEmpty
from dagschool.i18n import N_, _, language

if TYPE_CHECKING:
    from dagschool.classroom.matching import Matches
    from dagschool.classroom.roster import Roster, Slip

app = Group("classroom", help=N_("Host a class on JupyterHub."))


def _roster(place: Path) -> "Roster":
    from dagschool.classroom.roster import Roster

    return Roster(place)


def _tell(text: str) -> None:
    """On stderr, so that stdout holds only what a program would read."""
    say(text, sys.stderr)


def _hand_out(roster: "Roster", made: list["Slip"]) -> None:
    from dagschool.classroom import slips

    for slip in made:
        say(f"{slip.login}\t{slip.password}\t{slip.name}")
    _tell(_("New passwords: {count}.", count=len(made)))
    if made:
        path = slips.write(roster.folder, made, roster.address)
        _tell(_("Print the slips in `{path}`, then delete that file.", path=path))
    if made and not roster.address:
        _tell(_("The slips get the hub's address from `dagschool classroom serve` or `dagschool classroom address`."))


@app.command(
    help=N_("Give each new learner of a list a login, a password and a slip. `--lang` is their default language.")
)
@click.argument(
    "names", type=PATH, metavar="FILE", help=N_("An `.xlsx` or CSV file, or a text file with one name on each line.")
)
@sheet_option
@class_option
def enrol(names: Path, sheet: str | None, place: Path) -> None:
    from dagschool.classroom.class_list import read_list

    roster, found = _roster(place), read_list(names, sheet)
    is_new = not roster.exists
    made, matches = roster.enrol(found.entries, language())
    for notice in [*found.notices, *_not_enrolled(roster, matches)]:
        _tell(notice)
    if is_new:
        notice = _(
            "A new class was started in `{folder}`. If you meant a class that exists, run the command again with `--class` and its folder.",
            folder=place.resolve(),
        )
        _tell(notice)
    _hand_out(roster, made)


def _not_enrolled(roster: "Roster", matches: "Matches") -> list[str]:
    learners = roster.learners
    notices = [_("Line {line} repeats `{name}`.", line=each.line, name=each.name) for each in matches.repeated]
    for login, entry in matches.known.items():
        who = {"line": entry.line, "name": entry.name, "login": login}
        if login not in learners:
            notices.append(
                _("Line {line}: `{name}` was removed. To undo that: `dagschool classroom restore {login}`", **who)
            )
            continue
        notices.append(_("Line {line}: `{name}` is already enrolled as `{login}`.", **who))
        if entry.language not in ("", learners[login]["language"]):
            notices.append(
                _(
                    "The list gives another language. To change it: `dagschool classroom language {login} {code}`",
                    login=login,
                    code=entry.language,
                )
            )
    if any(not entry.id and not entry.email for entry in matches.known.values()):
        notices.append(_("To enrol another person of the same name, add something to the name in the list."))
    return notices


@app.command("list", help=N_("Show who is enrolled."))
@click.option("--removed", is_flag=True, help=N_("List the learners who were removed."))
@json_option
@class_option
def show(removed: bool, as_json: bool, place: Path) -> None:
    learners = _roster(place).removed if removed else _roster(place).learners
    rows = [
        {"name": learner["name"], "login": login, "id": learner["id"], "language": learner["language"]}
        for login, learner in learners.items()
    ]
    if as_json:
        say_json(rows)
        return
    _tell("\t".join([_("Login"), _("Language"), _("Student number"), _("Learner")]))
    for row in rows:
        say("\t".join(row[key] for key in ("login", "language", "id", "name")))


@app.command(help=N_("Give a learner, or `teacher`, a new password."))
@click.argument("login")
@class_option
def password(login: str, place: Path) -> None:
    _hand_out(roster := _roster(place), [roster.renew(login)])


@app.command(help=N_("Correct a learner's name. Their login, password and work stay."))
@click.argument("login")
@click.argument("name")
@click.option("--id", "number", metavar="NUMBER", help=N_("Also set the student number."))
@class_option
def rename(login: str, name: str, number: str | None, place: Path) -> None:
    (roster := _roster(place)).rename(login, name, number)
    say(f"✓ {login}\t{roster.accounts[login]['id']}\t{roster.accounts[login]['name']}")


@app.command("language", help=N_("Change the language of some logins, or of `all` learners."))
@click.argument("logins", nargs=-1, required=True, metavar="LOGIN...")
@click.argument("chosen", metavar="ar|ko|en")
@class_option
def change_language(logins: tuple[str, ...], chosen: str, place: Path) -> None:
    from dagschool.classroom.headers import language_of

    if not (code := language_of(chosen)):
        raise NotALanguage(text=chosen)
    roster = _roster(place)
    roster.set_language(list(roster.learners if logins == ("all",) else logins), code)
    say(_("The language is now `{code}`. A server that is running changes at its next start.", code=code))


@app.command(help=N_("Take learners out of the class. Their work is kept."))
@click.argument("logins", nargs=-1, required=True, metavar="LOGIN...")
@class_option
def remove(logins: tuple[str, ...], place: Path) -> None:
    (roster := _roster(place)).remove(*logins)
    for login in logins:
        say(
            _(
                "`{name}` was removed, and their work is kept. To undo that: `dagschool classroom restore {login}`",
                name=roster.removed[login]["name"],
                login=login,
            )
        )


@app.command(help=N_("Bring back a removed learner, with their work and a new password."))
@click.argument("login")
@class_option
def restore(login: str, place: Path) -> None:
    _hand_out(roster := _roster(place), [roster.restore(login)])


@app.command(help=N_("Put the hub's address on the slips."))
@click.argument("url")
@class_option
def address(url: str, place: Path) -> None:
    if not re.fullmatch(r"https?://[^\s/]+\S*", url):
        raise BadAddress(address=url)
    _roster(place).set_address(url)
    say(f"✓ {url}")


@app.command(help=N_("Copy every learner's labs into a new folder, for `dagschool grade`."))
@click.argument("into", type=PATH, metavar="FOLDER")
@class_option
def collect(into: Path, place: Path) -> None:
    from dagschool.classroom import collect
    from dagschool.classroom.image import image

    if _roster(place).learners and into.exists() and (not into.is_dir() or any(into.iterdir())):
        raise FolderNotEmpty(folder=into)
    if not collect.collect(_roster(place), image(), into, say):
        sys.exit(2)


app.commands.update(hub.app.commands)
