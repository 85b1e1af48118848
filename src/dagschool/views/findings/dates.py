"""The findings about a run's dates: a shift from Airflow 2 to 3, and an empty data interval."""

from datetime import datetime, timedelta
from itertools import islice

from dagschool.i18n import _
from dagschool.inspection.code.date_reads import REMOVED
from dagschool.inspection.dates import NoPeriod, Shift
from dagschool.inspection.facts import DagFacts
from dagschool.inspection.report import DagReport, Finding
from dagschool.inspection.sensors import OtherRun
from dagschool.models.schedule import Run, Schedule
from dagschool.views.findings.sensors import tell_other_run
from dagschool.views.findings.wording import Told, dag_call, interval_timetable, old_timetables
from dagschool.views.outcomes import draw
from dagschool.views.page import Part
from dagschool.views.reasons import names
from dagschool.views.timeline.canvas import Canvas, zone_name
from dagschool.views.timeline.runs import clock, draw_run, heading, run_legend, run_name

RUNS_DRAWN = 3
# For a name that Airflow 3 has removed, the template expression that has the same value in a scheduled run.
REPLACEMENTS = {
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "yesterday_ds_nodash": "macros.ds_add(ds, -1) | replace('-', '')",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "tomorrow_ds_nodash": "macros.ds_add(ds, 1) | replace('-', '')",
}


def tell_shift(dag: DagReport, finding: Finding) -> Told:
    assert dag.facts
    if isinstance(finding.detail, OtherRun):
        return tell_other_run(dag.facts, finding.detail)
    shift: Shift = finding.detail
    old, on_2, on_3 = dag.facts.origin.airflow2, dag.facts.timing.on_2, dag.facts.timing.on_3
    assert old and on_2 and on_3
    reasons = [
        _(
            "The run that is due at `{due}` ({zone}) has `ds={old}` on Airflow 2, and `ds={new}` on Airflow 3. "
            "These tasks read {dates}: {tasks}.",
            due=clock(shift.on_2.run_after, on_2.zone),
            zone=zone_name(on_2.zone),
            old=shift.on_2.ds,
            new=shift.on_3.ds,
            dates=names(shift.names),
            tasks=names(finding.tasks),
        )
    ]
    if shift.empties_the_period:
        reasons.append(_("On Airflow 3 the data interval is also empty."))
    if not old.certain:
        reasons.append(_("Only `{evidence}` suggests that this file is written for Airflow 2.", evidence=old.evidence))
    advice = [_("Name the timetable in place of the schedule. It gives the same dates on Airflow 2 and 3.")]
    if old.catchup and not old.catchup_is_written:
        advice.append(_("Write `catchup=True` to keep creating missed runs: Airflow 3 turns it off by default."))
    advice += _replace_removed_names(dag.facts)
    if shift.linked:
        linked = names([one.dag_id for one in shift.linked])
        advice.append(
            _("Sensors tie this Dag to {dags}. Change them together, or a sensor finds another run.", dags=linked)
        )
    details = {"reads": shift.names, "airflow_2": _dates(shift.on_2), "airflow_3": _dates(shift.on_3)}
    code = old_timetables([on_2, *shift.unreported])
    return Told(
        " ".join(reasons), " ".join(advice), code, lambda: _picture([on_2, on_3], shift.on_2.run_after), details
    )


def _replace_removed_names(dag: DagFacts) -> list[str]:
    read = {name for task in dag.tasks.values() for name in task.dates.names}
    advice = [
        _(
            "Airflow 3 has no `{name}`: in a template, `{value}` gives its value.",
            name=name,
            value="{{ " + value + " }}",
        )
        for name, value in REPLACEMENTS.items()
        if name in read
    ]
    if others := [name for name in REMOVED if name in read and name not in REPLACEMENTS]:
        advice.append(_("Airflow 3 has no {dates}: work it out from `logical_date`.", dates=names(others)))
    return advice


def tell_empty(dag: DagReport, finding: Finding) -> Told:
    found: NoPeriod = finding.detail
    assert dag.facts
    run, schedule = found.run, dag.facts.timing.on_3
    values = {"tasks": names(finding.tasks), "start": found.names[0]}
    reason = _("These tasks read the period from `{start}` to `data_interval_end`: {tasks}.", **values)
    if run and schedule and run.data_interval_end:
        moment, zone = clock(run.data_interval_end, schedule.zone), zone_name(schedule.zone)
        reason += " " + _(
            "The timetable gives no period: in one run, both are `{moment}` ({zone}).", moment=moment, zone=zone
        )
    else:
        reason += " " + _(
            "The runs of `{timetable}` have no data interval at all.", timetable=dag.facts.timing.timetable
        )

    def picture() -> list[Part]:
        return _picture([schedule], run.run_after) if run and schedule else [draw(dag.flow, marked=finding.tasks)]

    details = {"reads": found.names, "run": run and _dates(run)}
    return Told(reason, *_give_a_period(dag.facts), picture, details)


def _give_a_period(dag: DagFacts) -> tuple[str, list[str]]:
    schedule = dag.timing.on_3
    if schedule and schedule.ticks and schedule.timetable == "trigger":
        imports, timetable = interval_timetable(
            schedule, "airflow.timetables.interval" if dag.origin.airflow2 else "airflow.sdk"
        )
        advice = _(
            "Use a timetable whose runs cover the time from one tick to the next. `logical_date` and `ds` then name "
            "the start of that period."
        )
        return advice, [*imports, dag_call(dag.dag_id, schedule=timetable)]
    if schedule and schedule.timetable == "partition":
        return _("Choose the data by the run's partition key."), [
            'key = get_current_context()["dag_run"].partition_key'
        ]
    end = '["data_interval_end"]' if schedule else '["dag_run"].run_after'
    code = [f"end = get_current_context(){end}", "start = end - timedelta(days=1)"]
    return _("Work out the period in the task, with the length that you need."), code


def _dates(run: Run) -> dict[str, str | None]:
    fields = ("run_after", "logical_date", "data_interval_start", "data_interval_end")
    return {name: getattr(run, name) and getattr(run, name).isoformat() for name in fields} | {"ds": run.ds}


def _picture(schedules: list[Schedule], since: datetime) -> list[Part]:
    """The same few runs under each schedule."""
    lanes = [(one, list(islice(one.due_from(since - timedelta(seconds=1)), RUNS_DRAWN))) for one in schedules]
    zone = schedules[0].zone
    canvas = Canvas([since, *(date for _one, runs in lanes for run in runs for date in run.moments)], [zone])
    summary = []
    for schedule, runs in lanes:
        canvas.lane(f"Airflow {schedule.airflow}", title := heading(schedule).partition("  catchup=")[0])
        summary.append(f"Airflow {schedule.airflow}: {title}")
        for run in runs:
            draw_run(canvas, run, zone)
            summary.append(f"  {run_name(run)}  run_after={clock(run.run_after, zone)}")
    canvas.legend(*run_legend())
    return [canvas.view("\n".join(summary))]
