"""The options that the commands for a class share."""

import click

from dagschool.cli.common import PATH
from dagschool.i18n import N_

class_option = click.option(
    "--class",
    "place",
    type=PATH,
    default="class",
    show_default=True,
    metavar="DIR",
    help=N_("Where the class's roster and hub are kept."),
)
sheet_option = click.option("--sheet", metavar="NAME", help=N_("The sheet to read, if the class list has several."))
