"""Three nights on the live scheduler, judged by the reports written, so that a sensor and an asset can both pass."""

import functools
from datetime import datetime, timedelta
from itertools import islice
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from airflow.timetables.base import TimeRestriction

from dagschool.lab.checks import Airflow, DagRun, Expect, timing
from dagschool.lab.checks.replay import at_rest, hold, make_run, release, standing_by, waiting_sensors

INGEST, REPORT, SEOUL = "seoul_ingest", "seoul_report", "Asia/Seoul"
MONDAY, TUESDAY, WEDNESDAY = NIGHTS = "2025-01-06", "2025-01-07", "2025-01-08"
TOTALS = {"2025-01-05": "245", "2025-01-06": "155", "2025-01-07": "180"}
LATE = "2025-01-06"  # Its file is missing on Tuesday.


def local(moment: datetime) -> datetime:
    return moment.astimezone(ZoneInfo(SEOUL))


def due(run: DagRun) -> str:
    return f"{local(run.run_after):%a %Y-%m-%d %H:%M}"


def replayed(airflow: Airflow, dag_id: str) -> list[str]:
    """The first few runs that the scheduler would make between the Dag's own dates."""
    dag, runs = airflow.serialized(dag_id), [None]
    dates = TimeRestriction(dag.start_date, dag.end_date, catchup=True)
    while dag.catchup and dag.start_date and len(runs) <= 4:
        if not (run := dag.timetable.next_dagrun_info_v2(last_dagrun_info=runs[-1], restriction=dates)):
            break
        runs.append(run)
    return [due(run) for run in islice(runs, 1, None)]


@functools.cache
def schedules(airflow: Airflow) -> list[tuple[str, list[str], list[str]]]:
    """Each fact with its actual and its wanted value: the three days, and then every other day.

    The ingest's schedule is to be left alone. Every ingest needs its report, so a timed one is due each day too.
    """
    compared = []
    for dag_id, fact, hour in (INGEST, "ingests_due", "02:00"), (REPORT, "reports_due", "08:00"):
        if dag_id == REPORT and not airflow.serialized(REPORT).timetable.periodic:
            continue
        year = timing.every_day_at(hour)
        week = [run for run in year if run.split()[1] in NIGHTS]
        for actual, wanted in (replayed(airflow, dag_id), week), (timing.due_all_year(airflow, dag_id, SEOUL), year):
            early = dict(zip(wanted, actual, strict=False)) if dag_id == REPORT else {}
            compared.append((fact, actual, [earlier_that_day(early.get(run, run), run) for run in wanted]))
    return compared


def earlier_that_day(actual: str, latest: str) -> str:
    """What to expect of a report, which may be due before 08:00."""
    return min(actual, latest) if actual.split()[1] == latest.split()[1] else latest


def on_schedule(airflow: Airflow, expect: Expect) -> bool:
    """Says nothing if both Dags are. Otherwise their runs would be the wrong ones, or depend on today's date."""
    return all(
        actual == wanted or expect.same_list(fact, actual, wanted) for fact, actual, wanted in schedules(airflow)
    )


def reports_at_rest(airflow: Airflow) -> SimpleNamespace:
    """With the ingest standing still, wait until each report has ended or would wait until its timeout."""
    timetable = airflow.serialized(REPORT).timetable
    runs = at_rest(airflow, REPORT, most=len(NIGHTS) if timetable.periodic and not timetable.asset_triggered else None)
    reports = {name.removesuffix(".txt"): text.strip() for name, text in airflow.texts("reports/*.txt").items()}
    return SimpleNamespace(runs=runs, reports=reports, waiting=[due(run) for run in runs if not run.ended])


@functools.cache
def while_the_ingest_is_late(airflow: Airflow) -> SimpleNamespace:
    """Tuesday's ingest has not begun, and the other two are in the middle of `load`."""
    for night in MONDAY, WEDNESDAY:
        hold(airflow, make_run(airflow, INGEST, night, SEOUL), "load")
    airflow.unpause(REPORT, INGEST)
    at_rest(airflow, INGEST)
    return reports_at_rest(airflow)


@functools.cache
def after_the_ingest(airflow: Airflow) -> SimpleNamespace:
    while_the_ingest_is_late(airflow)
    with standing_by(airflow, REPORT):
        make_run(airflow, INGEST, TUESDAY, SEOUL)
        release(airflow)
        at_rest(airflow, INGEST, most=len(NIGHTS))
    return reports_at_rest(airflow)


def clear_tuesday(airflow: Airflow) -> SimpleNamespace:
    """The file has come. Clear the ingest, and then any failed report."""
    after_the_ingest(airflow)
    airflow.write(f"inbox/{LATE}.txt", "60\n95\n")
    failed_reports = [run for run in airflow.runs(REPORT) if run.state == "failed"]
    with standing_by(airflow, REPORT):
        airflow.clear(airflow.runs(INGEST)[1])
        at_rest(airflow, INGEST, most=len(NIGHTS))
        for run in failed_reports:
            airflow.clear(run)
    return reports_at_rest(airflow)


def nothing_published(airflow: Airflow, expect: Expect, seen: SimpleNamespace) -> None:
    expect.states(airflow.runs(INGEST)[1], {}, "failed")
    expect.equal("late_report", seen.reports.get(LATE), None)
    expect.equal("waiting", seen.waiting, [])


def late_ingest(airflow: Airflow, expect: Expect) -> None:
    if on_schedule(airflow, expect):
        seen = while_the_ingest_is_late(airflow)
        expect.equal("reports", seen.reports, {})
        expect.equal("gave_up", [due(run) for run in seen.runs if run.ended], [])
        for run in seen.runs[:1]:
            begins = local(run.run_after)
            ahead = max(begins.replace(hour=2, minute=0) - begins, timedelta()) / timedelta(hours=1)
            for sensor in waiting_sensors(run):
                hours = timing.seconds_until_giving_up(airflow, REPORT, sensor) / 3600
                expect.at_least("patience", round(hours, 3), round(2 + ahead, 3))


def good_nights(airflow: Airflow, expect: Expect) -> None:
    if on_schedule(airflow, expect):
        published = {day: total for day, total in after_the_ingest(airflow).reports.items() if day != LATE}
        expect.equal("reports", published, {day: total for day, total in TOTALS.items() if day != LATE})


def failed_night(airflow: Airflow, expect: Expect) -> None:
    if on_schedule(airflow, expect):
        nothing_published(airflow, expect, seen := after_the_ingest(airflow))
        # An asset makes no run for a failed night, so a run that waited for one is another night's, whatever its date.
        timed = not airflow.serialized(REPORT).timetable.asset_gated
        for run in seen.runs:
            if timed and run.ended and TUESDAY in due(run):
                expect.states(run, {}, "failed")
                expect.at_most("delay", round(timing.seconds_to_notice(airflow, run) / 60, 1), 60)


def failed_load(airflow: Airflow, expect: Expect) -> None:
    if on_schedule(airflow, expect):
        green = {run.run_id for run in after_the_ingest(airflow).runs if run.state == "success"}
        warehouse, away = airflow.data / "warehouse", airflow.home / "warehouse"
        warehouse.mkdir(exist_ok=True)
        warehouse.rename(away)
        warehouse.touch()  # Nothing can be written into a plain file.
        seen = clear_tuesday(airflow)
        warehouse.unlink()
        away.rename(warehouse)
        nothing_published(airflow, expect, seen)
        expect.may_fail(*(run for run in seen.runs if TUESDAY in due(run)))
        expect.equal("green", sum(run.state == "success" and run.run_id not in green for run in seen.runs), 0)


def recovery(airflow: Airflow, expect: Expect) -> None:
    if on_schedule(airflow, expect):
        expect.equal("reports", clear_tuesday(airflow).reports, TOTALS)
