"""Draw a load step by step: the files that it leaves, and whether an orchestrator would count it as done."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import drawsvg
import ipywidgets

from dagschool.i18n import N_, _
from dagschool.models.markers import Attempt, Evidence, Night, Record, World, Writing, endings, steps
from dagschool.views.drawing import Paper, letters, phrase
from dagschool.views.explorer import Explorer
from dagschool.views.page import View, card, code, listing, prose, stack, strong, table
from dagschool.views.states import FAINT, INK, PAPER, badge, colours

WRITINGS = {"append": N_("Append"), "overwrite": N_("Overwrite in place"), "rename": N_("Temporary file, then rename")}
EVIDENCE = {"file": N_("The data file"), "marker": N_("The marker"), "record": N_("The task's state")}
AFTERWARDS = {"nothing": N_("Nothing more"), "delete": N_("The file is deleted"), "rerun": N_("A rerun is forced")}
STEPS = {
    "open": N_("Open the file"),
    "row 1": N_("Row 1"),
    "row 2": N_("Row 2"),
    "row 3": N_("Row 3"),
    "rename": N_("Rename"),
    "mark": N_("Leave a marker"),
    "report": N_("Report success"),
    "crash": N_("Crash"),
}
ENDINGS = {
    "right": N_("Every row, once"),
    "partial": N_("Rows are missing"),
    "doubled": N_("Rows are doubled"),
    "missing": N_("The file is gone"),
}
LABEL, COLUMN, ROW, CHIP = 150, 100, 30, 14


def night(night: Night) -> View:
    """The first try, the decision to run again or not, and the rows in the end."""
    parts: list[View | str] = [strong(_("The first try")), _strip(night, night.first)]
    if night.afterwards == "delete":
        parts.append(_("Then someone deletes the data file."))
    if not night.second:
        parts.append(strong(_("The work counts as done, so there is no second try")))
    elif night.found.says_done(night.evidence):
        parts += [strong(_("The work counts as done, but someone forces a second try")), _strip(night, night.second)]
    else:
        parts += [strong(_("The work does not count as done, so there is a second try")), _strip(night, night.second)]
    verdict = [_("In the end: {ending}.", ending=_(ENDINGS[night.ending]))]
    if night.ending != "right":
        return stack(*parts, card(*verdict, tone="bad"))
    if night.ever_misleads:
        return stack(
            *parts,
            card(*verdict, _("But for a while the work counted as done, although the file was wrong."), tone="warn"),
        )
    return stack(*parts, card(*verdict, tone="good"))


def matrix() -> View:
    """For each way of writing and each kind of evidence, the worst that one crash can do."""

    def worst(writing: Writing, evidence: Evidence) -> View:
        wrong = sorted(endings(writing, evidence) - {"right"})
        return prose(" · ".join(f"✗ {_(ENDINGS[ending])}" for ending in wrong) or f"✓ {_(ENDINGS['right'])}")

    rows = ([strong(_(WRITINGS[way])), *(worst(way, seen) for seen in get_args(Evidence))] for way in get_args(Writing))
    return table([_("How it writes"), *map(_, EVIDENCE.values())], rows)


def explorer() -> Explorer:
    def draw(writing: Writing, evidence: Evidence, crash_before: str, afterwards: str) -> View:
        if crash_before == "rename" and crash_before not in steps(writing):
            crash_before = "mark"  # With nothing to rename, it is the same moment.
        return night(Night(writing, evidence, crash_before or None, afterwards))  # type: ignore[arg-type]

    def menu(labels: dict[str, str], value: str) -> ipywidgets.Dropdown:
        return ipywidgets.Dropdown(options={_(label): key for key, label in labels.items()}, value=value)

    crashes = {"": N_("No crash")} | {step: label for step, label in STEPS.items() if step != "crash"}
    return Explorer(
        draw,
        writing=(_("How it writes"), menu(WRITINGS, "append")),
        evidence=(_("What counts as done"), menu(EVIDENCE, "record")),
        crash_before=(_("It crashes just before"), menu(crashes, "row 3")),
        afterwards=(_("What happens next"), menu(AFTERWARDS, "nothing")),
    )


def files(folder: Path) -> View:
    """The files of a real folder, with their lines."""
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    rows = (
        [code(path.relative_to(folder)), listing(path.read_text("utf-8-sig", "replace").rstrip())] for path in found
    )
    return table([_("File"), _("File contents")], rows) if found else stack(_("The folder is empty."))


def records(records: Iterable[Record]) -> View:
    """Rows of Airflow's database, and under them the errors of the tries that failed."""
    records = list(records)
    rows = (
        [
            code(row.run_id),
            code(row.logical_date and f"{row.logical_date:%Y-%m-%d %H:%M %Z}"),
            code(row.task_id),
            badge(row.state),
            code(row.try_number),
        ]
        for row in records
    )
    header = ["`run_id`", "`logical_date`", "`task_id`", "`state`", "`try_number`"]
    return stack(table(header, rows), *(card(code(row.error), tone="bad") for row in records if row.error))


def _strip(night: Night, attempt: Attempt) -> View:
    """Draw one attempt, with a column for each step in the direction of reading."""
    attempt = tuple((step, world) for step, world in attempt if step != "mark" or night.evidence == "marker")
    labels = {"draft": N_("A temporary file")} if night.writing == "rename" else {}
    labels |= {name: EVIDENCE[name] for name in ("file", night.evidence)} | {"done": N_("Counts as done?")}
    width, height = LABEL + COLUMN * len(attempt) + 8, ROW * (len(labels) + 1) + 8
    drawing = Paper(width, height)
    across = drawing.across

    for line, (name, label) in enumerate(labels.items(), 1):
        y = 4 + ROW * (line + 0.5)
        if name in (night.evidence, "done"):
            drawing.append(drawsvg.Rectangle(4, y - ROW / 2 + 1, width - 8, ROW - 2, fill="#eef3fb", rx=4))
        drawing.append(phrase(_(label), across(LABEL / 2), y, 12, font_weight="bold"))
        for column, (_step, world) in enumerate(attempt):
            drawing.extend(_cell(name, night, world, across(LABEL + COLUMN * (column + 0.5)), y))
    for column, (step, _world) in enumerate(attempt):
        ink = colours("failed")[1] if step == "crash" else INK
        drawing.append(phrase(_(STEPS[step]), across(LABEL + COLUMN * (column + 0.5)), 4 + ROW / 2, 12, fill=ink))
    summary = (f"{_(STEPS[step])}: {list(world.file or ())}, {_done(night, world)}" for step, world in attempt)
    return drawing.view("\n".join(summary))


def _done(night: Night, world: World) -> str:
    if night.misleads(world):
        return _("yes, wrongly")
    return _("yes, rightly") if world.says_done(night.evidence) else _("not yet")


def _cell(name: str, night: Night, world: World, x: float, y: float) -> list[drawsvg.DrawingElement]:
    if name == "done":
        state = "failed" if night.misleads(world) else "success" if world.says_done(night.evidence) else None
        return [phrase(_done(night, world), x, y, 12, fill=colours(state)[1], font_weight="bold")]
    if name == "record":
        return _box(str(world.record), world.record, x, y, 70)
    if name == "marker":
        return _box("_SUCCESS", None, x, y, 70) if world.marker else []
    if (rows := getattr(world, name)) is None:
        return []
    shapes = [drawsvg.Rectangle(x - 46, y - 12, 92, 24, fill=PAPER, stroke=FAINT, rx=2)]
    for place, row in enumerate(rows):
        state = "failed" if row in rows[:place] else "up_for_reschedule"
        shapes += _box(str(row), state, x - 37.5 + (CHIP + 1) * place, y, CHIP - 1)
    return shapes


def _box(text: str, state: str | None, x: float, y: float, width: float) -> list[drawsvg.DrawingElement]:
    fill, outline = colours(state)
    box = drawsvg.Rectangle(x - width / 2, y - 9, width, 18, fill=fill, stroke=outline, rx=3)
    return [box, letters(text, x, y, 12, text_anchor="middle")]
