"""A Gantt chart that keeps waiting apart from running, and writes over each wait what caused it."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import drawsvg

from dagschool.i18n import _
from dagschool.models.scheduler import Limit, Period, Sensor, Simulation, TaskKey
from dagschool.views.amounts import number
from dagschool.views.drawing import letters, phrase
from dagschool.views.graph import text_width
from dagschool.views.page import Part, View, card, inline, option_label, side_by_side, stack
from dagschool.views.scheduler.axis import DatedSheet, Stretch
from dagschool.views.scheduler.reasons import Names, label, when
from dagschool.views.sheet import Sheet
from dagschool.views.states import badge, colours

MOST_ROWS, WIDEST_NAME = 40, 280
SHORTEST_CUT = 600  # Seconds. A shorter simulation is drawn in seconds, without dates.
MOST_BARS = 200  # In one row. Past that, as for a sensor that is rescheduled all night, alike bars are merged.
WAITING = (None, "scheduled", "queued", "deferred", "up_for_retry", "up_for_reschedule")
BRIEF = ("worker", "next_pass")
GIVEN_UP = ("catchup", "behind_backfill")  # The run will never be created.

Span = tuple[float, float, str | None]


def gantt(simulation: Simulation, only: Collection[str] | None = None) -> View:
    """One row for each task instance, or for those whose Dag or task id is in `only`."""
    names, end = Names(simulation), when(simulation.end, simulation.workload.clock)
    if simulation.ending == "stuck" and simulation.start:  # Draw on, so that the last wait has room for its reason.
        last = min(simulation.workload.until, simulation.workload.next_due or math.inf)
        simulation = replace(simulation, end=max(simulation.end, last))
    wanted = {only} if isinstance(only, str) else None if only is None else set(only)
    tasks = simulation.tasks
    keys = [key for key in tasks if wanted is None or wanted & {key.dag_id, key.task_id, tasks[key].task_id}]
    held = simulation.held(keys[:MOST_ROWS])
    spans = {key: _spans(simulation, key, periods) for key, periods in held.items()}
    labels = [_fitted(names[key]) for key in spans]
    sheet = _sheet(simulation, spans, 16 + max((text_width(name, 12) for name in labels), default=0))
    sheet.time_axis()
    for row, (key, name) in enumerate(zip(spans, labels, strict=True)):
        y = sheet.y(row)
        sheet.append(letters(name, 8, y + 3, 12))
        sheet.extend(_bars(spans[key], sheet, y))
        sheet.extend(_causes(held[key], sheet, y))

    summary = "\n".join(f"{names[key]}: {_summary(its, tasks[key].state)}" for key, its in spans.items())
    seen = {state for key in spans for state in tasks[key].states}
    legend = [badge(state) for state in (*WAITING, "running", "failed", "skipped", "upstream_failed") if state in seen]
    parts = [sheet.view(summary), View(side_by_side(*_key(simulation, sheet), *legend).html, "")]
    if len(keys) > len(spans):
        parts.append(
            card(_("The first {shown} of {count} rows. Choose others with `only`.", shown=len(spans), count=len(keys)))
        )
    if simulation.ending == "stuck":
        stuck = _("Stuck at {time}: the tasks that are left will wait until somebody steps in.", time=end)
        parts.append(card(stuck, *_last_limits(held.values(), simulation.end), tone="bad"))
    elif simulation.ending == "until":
        parts.append(card(_("Still unfinished at {time}, when the simulation ends.", time=end), tone="warn"))
    return stack(*parts)


def _last_limits(held: Iterable[Sequence[Period]], end: float) -> list[Part]:
    """What holds the tasks that are left. A bar can be too short for that name."""
    last = (periods[-1].limit for periods in held if periods and periods[-1].end >= end)
    names = [option_label(label(limit)) for limit in dict.fromkeys(last) if limit not in GIVEN_UP]
    return [inline([_("What holds them:"), inline(names, " · ", " · ")])] if names else []


def _fitted(name: str) -> str:
    """The end of a name tells rows apart, so a long one loses its beginning."""
    if text_width(name, 12) <= WIDEST_NAME:
        return name
    endings = ("…" + name[-letters_kept:] for letters_kept in range(WIDEST_NAME // 7, 0, -1))
    return next(ending for ending in endings if text_width(ending, 12) <= WIDEST_NAME)


def _spans(simulation: Simulation, key: TaskKey, held: Sequence[Period]) -> list[Span]:
    """The task's (start, end, state) periods, from when its run fell due, even if the run was created later."""
    run, task = simulation.run(key.dag_id, key.run), simulation.tasks[key]
    given_up = (period.start for period in held if period.limit in GIVEN_UP)
    end = simulation.end if task.history else next(given_up, simulation.end)
    moments = [(max(run.due, 0), None), *task.history[1:], (end, None)]
    return [(start, stop, state) for (start, state), (stop, _next) in pairwise(moments) if start <= end]


def _sheet(simulation: Simulation, spans: Mapping[TaskKey, list[Span]], left: float) -> Sheet:
    if simulation.start is None or simulation.end < SHORTEST_CUT:
        return Sheet(len(spans), simulation.end, left)
    cuts = _quiet(simulation, spans)
    if sum(stop - start for start, stop in cuts) < simulation.end / 2:
        cuts = []
    return DatedSheet(len(spans) + bool(cuts), simulation.end, left, simulation.workload.clock, cuts)


def _quiet(simulation: Simulation, spans: Mapping[TaskKey, list[Span]]) -> list[Stretch]:
    """The long stretches in which no task changes its state, and none but a sensor runs."""
    dags = simulation.workload.dags
    sensors = {(dag.dag_id, task.task_id) for dag in dags for task in dag.tasks if isinstance(task, Sensor)}
    busy = [(simulation.end, simulation.end)]
    for key, its in spans.items():
        works = (key.dag_id, simulation.tasks[key].task_id) not in sensors
        busy += [(start, stop if works and state == "running" else start) for start, stop, state in its]
    quiet, reached = [], 0.0
    for start, stop in sorted(busy):
        if start - reached >= SHORTEST_CUT:
            quiet.append((reached, start))
        reached = max(reached, stop)
    return quiet


def _key(simulation: Simulation, sheet: Sheet) -> list[Part]:
    clock = simulation.workload.clock
    if clock.start is None:
        return [_("Time in seconds. Thin bars wait, thick bars run.")]
    zone = str(clock.start.tzinfo)
    if not isinstance(sheet, DatedSheet):
        return [_("Seconds since {time} (`{zone}`). Thin bars wait, thick bars run.", time=when(0, clock), zone=zone)]
    key: list[Part] = [_("Times are in `{zone}`. Thin bars wait, thick bars run.", zone=zone)]
    if sheet.cuts:
        key.append(_("Nothing changes in the grey stretches, which are drawn shorter than they are."))
    return key


def _bars(spans: list[Span], sheet: Sheet, y: float) -> Iterator[drawsvg.DrawingElement]:
    for start, end, state in _merged(spans, sheet) if len(spans) > MOST_BARS else spans:
        fill, outline = colours(state)
        width = round(sheet.x(end) - sheet.x(start), 1)
        if state == "running":
            yield drawsvg.Rectangle(sheet.x(start), y - 6, max(width, 1), 17, fill=fill, stroke=outline, rx=2)
        elif state in WAITING:
            yield drawsvg.Rectangle(sheet.x(start), y + 1, width, 6, fill=fill, stroke=outline)
        elif state != "success":
            yield drawsvg.Circle(sheet.x(start), y + 3, 5, fill=fill, stroke=outline, stroke_width=2)


def _merged(spans: list[Span], sheet: Sheet) -> list[Span]:
    """Leave out the pokes that are too brief to see between two waits for the next one."""
    merged: list[Span] = []
    wait = None  # Where in `merged` the last `up_for_reschedule` stands.
    for start, end, state in spans:
        if state == "up_for_reschedule":
            if wait is not None and sheet.x(start) - sheet.x(merged[wait][1]) < 1:
                start, merged[wait:] = merged[wait][0], []
            wait = len(merged)
        merged.append((start, end, state))
    return merged


def _causes(periods: Iterable[Period], sheet: Sheet, y: float) -> Iterator[drawsvg.DrawingElement]:
    """Write each limit's name over the period in which it held the task, if the name fits."""
    joined: list[tuple[float, float, Limit]] = []
    for period in periods:
        start, end = sheet.x(period.start), sheet.x(period.end)
        if period.limit not in BRIEF and (period.limit == "poke_interval" or end - start >= 0.5):
            goes_on = joined and joined[-1][2] == period.limit and start - joined[-1][1] < 1
            joined.append((joined.pop()[0] if goes_on else start, end, period.limit))
    for start, end, limit in joined:
        name = _("never created") if limit in GIVEN_UP else label(limit)  # Nothing holds such a run any more.
        if text_width(name, 11) * 0.95 < end - start:
            yield phrase(name, (start + end) / 2, y + 2 if limit == "sensor" else y - 6, 11)


def _summary(spans: list[Span], last: str | None) -> str:
    return _(
        "waited {waited} s, ran {ran} s, {state}",
        waited=number(sum(end - start for start, end, state in spans if state in WAITING)),
        ran=number(sum(end - start for start, end, state in spans if state == "running")),
        state=last or "none",
    )
