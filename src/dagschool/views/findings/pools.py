"""A pool or an executor that is full of tasks which wait for a task that it keeps out."""

from collections import Counter

import drawsvg

from dagschool.i18n import N_, _
from dagschool.inspection.pools import Deadlock, Holder
from dagschool.inspection.report import DagReport, Finding
from dagschool.views.drawing import Paper, letters, phrase
from dagschool.views.findings.wording import Told, literal, task_call
from dagschool.views.graph import text_width
from dagschool.views.page import Part
from dagschool.views.reasons import names
from dagschool.views.states import FAINT, INK, colours

MOST_ROWS, LONGEST_NAME = 6, 44
ROW, BOX, GAP, TOP = 54, 44, 170, 44
FULL_POOL = N_(
    "While waiting, {sensors} can hold {held} of the {size} slots of the pool `{pool}`. The wait ends only "
    "after {needed} has run, which then finds too few free slots. Nothing moves until the wait times out."
)
FULL_EXECUTOR = N_(
    "While waiting, {sensors} can fill one scheduler's executor, which has `parallelism={size}`. The wait ends only "
    "after {needed} has run, which then cannot start. Nothing moves until the wait times out."
)


def _sensor(holder: Holder) -> str:
    return f"{holder.dag.dag_id}.{holder.waiter.task_id}"


def _needed(holder: Holder) -> str:
    return f"{holder.upstream.dag_id}.{holder.needed}"


def tell(dag: DagReport, finding: Finding) -> Told:
    found: Deadlock = finding.detail
    sensors, needed = (list(dict.fromkeys(map(name, found.holders))) for name in (_sensor, _needed))
    held = sum(one.slots for one in found.holders)
    reason = FULL_POOL if found.pool else FULL_EXECUTOR
    reasons = [_(reason, sensors=names(sensors), held=held, size=found.size, pool=found.pool, needed=names(needed))]
    if len(found.holders) > len(sensors):
        reasons.append(_("That counts the instances of one task that wait at once, in several runs or by mapping."))
    lines = list(dict.fromkeys(map(_freeing, found.all_holders)))
    details = {"pool": found.pool, "slots": found.size, "held": held, "waiting": sensors, "needed": needed}
    return Told(
        " ".join(reasons), _("Make the waiting tasks give their slots back."), lines, lambda: _picture(found), details
    )


def _freeing(holder: Holder) -> str:
    waiter = holder.waiter
    if waiter.triggers:
        arguments = {"deferrable": "True"} if waiter.holds_a_slot == "always" else {"pool": literal("default_pool")}
    else:
        arguments = {"mode": literal("reschedule")} | (
            {} if waiter.holds_a_slot == "always" else {"deferrable": "False"}
        )
    return f"{task_call(holder.dag, waiter.task_id, **arguments)}  # {holder.dag.dag_id}"


def _picture(found: Deadlock) -> list[Part]:
    """The pool with the tasks that hold it, and an arrow from each to the task that is kept out."""
    counts = Counter((_sensor(one), _needed(one), one.waiter.holds_a_slot) for one in found.holders)
    rows = list(counts)[:MOST_ROWS]
    outside = list(dict.fromkeys(needed for _sensor_id, needed, _holds in rows))
    title = f"{_short(found.pool or 'parallelism')}: {sum(one.slots for one in found.holders)} / {found.size}"
    width = (
        max(
            text_width(_short(name), 13)
            for name in (title, "16 × running", *(name for row in rows for name in row[:2]))
        )
        + 28
    )
    paper = Paper(2 * width + GAP + 40, TOP + ROW * len(rows) + 16 + 18 * (len(counts) > len(rows)))
    paper.append(
        drawsvg.Rectangle(8, 8, width + 20, paper.height - 16, rx=8, fill="none", stroke=FAINT, stroke_width=2)
    )
    paper.append(letters(title, 18, 25, 13, font_weight="bold"))
    paper.append(phrase(_("waits for"), width + 28 + GAP / 2, TOP + 8))

    def box(name: str, state: str, count: int, x: float, row: int) -> None:
        fill, outline = colours(state)
        paper.append(drawsvg.Rectangle(x, TOP + ROW * row, width, BOX, rx=5, fill=fill, stroke=outline))
        for text, down, size in (_short(name), 14, 13), (f"{count} × {state}" if count > 1 else state, 31, 11):
            paper.append(letters(text, x + width / 2, TOP + ROW * row + down, size, text_anchor="middle"))

    summary, right = [title], width + GAP + 30
    for number, row in enumerate(rows):
        sensor, needed, holds = row
        box(sensor, state := "running" if holds == "always" else "deferred", counts[row], 18, number)
        start, end = (TOP + ROW * each + BOX / 2 for each in (number, outside.index(needed)))
        curve = f"M{width + 18},{start} C{right - GAP / 2},{start} {right - GAP / 2},{end} {right - 8},{end}"
        paper.append(drawsvg.Path(curve, fill="none", stroke=INK, stroke_width=1.5))
        paper.append(drawsvg.Path(f"M{right},{end} l-10,-5 v10z", fill=INK))
        summary.append(f"  {sensor}: {counts[row]} × {state} → {needed}: scheduled")
    for number, needed in enumerate(outside):
        box(needed, "scheduled", 1, right, number)
    if len(counts) > len(rows):
        paper.append(letters("…", 18 + width / 2, TOP + ROW * len(rows) + 4, 13))
    return [paper.view("\n".join(summary))]


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :]
