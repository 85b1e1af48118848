"""`dagschool classroom build`, `serve`, `stop` and `service`"""

import getpass
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dagschool.cli.class_options import class_option
from dagschool.cli.common import PATH, Group, say
from dagschool.errors.hub import AlreadyRunning, HubMissing
from dagschool.i18n import N_, _, language

if TYPE_CHECKING:
    import psutil

    from dagschool.classroom.roster import Roster
    from dagschool.classroom.site import Options, Site

app = Group()


def serving_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        class_option,
        click.option(
            "--domain",
            default="",
            metavar="NAME",
            help=N_("Give each learner a subdomain of this name. It needs a wildcard DNS record."),
        ),
        click.option("--key", type=PATH, metavar="FILE", help=N_("The certificate's private key.")),
        click.option("--cert", type=PATH, metavar="FILE", help=N_("The certificate, for HTTPS.")),
        click.option("--port", default=8000, show_default=True),
        click.option(
            "--host",
            default="127.0.0.1",
            show_default=True,
            help=N_("The address to listen on. `0.0.0.0` opens the hub to the room."),
        ),
    ):
        command = option(command)
    return command


@app.command(help=N_("Build the learners' image, and print its name."))
def build() -> None:
    from dagschool.classroom.image import image

    say(image())


@app.command(help=N_("Run JupyterHub for the class, until Ctrl+C."))
@serving_options
def serve(place: Path, **given: Any) -> None:
    roster = _roster(place)
    from dagschool.classroom.process import Hub, wait_for_end
    from dagschool.classroom.site import Options

    hub = Hub(roster.folder)
    site, process = _started(roster, Options.checked(**given))
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_signal: hub.ask_to_stop(process))
    if hub.answers(site, process):
        _announce(roster, site)
    wait_for_end(process)
    with hub.lock:
        if not hub.running():
            hub.clear_up()
    if not hub.was_asked_to_stop(process):
        raise hub.failure()
    say(_("The hub has stopped. The learners' work is kept."))


@app.command(help=N_("Stop the hub and every learner's server."))
@class_option
def stop(place: Path) -> None:
    roster = _roster(place)
    from dagschool.classroom.image import DOCKER
    from dagschool.classroom.process import Hub, wait_for_end

    hub = Hub(roster.folder)
    with hub.lock:
        if process := hub.running():
            hub.ask_to_stop(process)
            wait_for_end(process)
        hub.clear_up()
        if left := DOCKER("ps", "--quiet", f"--filter=network={roster.prefix}").stdout.split():
            DOCKER("stop", *left)
    say(_("The hub has stopped. The learners' work is kept."))


@app.command(help=N_("Print a systemd unit that runs `serve` with these options whenever the machine starts."))
@serving_options
def service(place: Path, **given: Any) -> None:
    roster = _roster(place)
    from dagschool.classroom.process import systemd_unit
    from dagschool.classroom.site import Options

    options = asdict(Options.checked(**given)) | {"class": roster.folder, "lang": language()}
    arguments = [f"--{name}={value}" for name, value in options.items() if value]
    print(systemd_unit(getpass.getuser(), ["classroom", "serve", *arguments]))


def _roster(place: Path) -> "Roster":
    """Refuse a folder with no class, and a machine without the hub's packages, before anything imports them."""
    from dagschool.classroom.roster import Roster
    from dagschool.doctor import missing_for_hub

    Roster(place).prefix  # noqa: B018
    if missing := missing_for_hub():
        raise HubMissing(program=missing[0])
    return Roster(place.resolve())


def _started(roster: "Roster", options: "Options") -> tuple["Site", "psutil.Process"]:
    """A new hub, or the one that went on running when its terminal was closed."""
    from dagschool.classroom.image import image
    from dagschool.classroom.process import Hub
    from dagschool.classroom.site import Site

    hub = Hub(roster.folder)
    with hub.lock:
        last = Site.last(roster.folder)
        if process := hub.running():
            if not last or last.options != options:
                raise AlreadyRunning
            return last, process
        hub.clear_up()
        site = Site.settle(roster.folder, options)
        built = image()
        if roster.address in ("", last and last.url()):  # Any other address is the teacher's own choice.
            roster.set_address(site.url())
        say(_("Starting the hub at `{url}`. Learners enrolled: {count}.", url=site.url(), count=len(roster.learners)))
        return site, hub.start(site, built)


def _announce(roster: "Roster", site: "Site") -> None:
    from dagschool.classroom.certificate import fingerprint
    from dagschool.classroom.roster import TEACHER

    say(_("The learners' address: `{url}`", url=site.url()))
    say(_("The teacher's page: `{url}`", url=site.teacher_url))
    if TEACHER not in roster.accounts:
        # A service's output goes to the system's log, which is no place for a password.
        if sys.stdout.isatty() and (slip := roster.ensure_teacher(language())):
            say(_("Your login is `{login}`. Your password, shown this once: `{password}`", **asdict(slip)))
        else:
            say(_("To get a password for that page, run `dagschool classroom password teacher`."))
    if site.cert and not site.options.cert:
        say(
            _(
                "The hub made its own certificate, so each browser warns about it at first. Its SHA-256 fingerprint: `{fingerprint}`",
                fingerprint=fingerprint(Path(site.cert)),
            )
        )
    say(_("If you close this terminal, the hub goes on. Stop it with Ctrl+C or `dagschool classroom stop`."))
