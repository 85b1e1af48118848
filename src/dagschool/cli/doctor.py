"""`dagschool doctor`"""

import sys
from dataclasses import asdict

import click

from dagschool.cli.common import Command, chosen_workspace, json_option, say, say_json
from dagschool.i18n import N_, _

MARKS = {"ok": "✓", "optional": "!", "missing": "✗"}


@click.command(cls=Command, help=N_("Say what this machine lacks for the course, and how to get it."))
@json_option
def doctor(as_json: bool) -> None:
    from dagschool.doctor import examine

    findings = list(examine(chosen_workspace()))
    ready = all(finding.level != "missing" for finding in findings)
    if as_json:
        say_json({"ready": ready, "findings": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            say(f"{MARKS[finding.level]} {finding.message}")
        say(_("You can start: `dagschool start`.") if ready else _("Mend the lines marked ✗ first."))
    sys.exit(0 if ready else 1)
