"""Each city's runs fall due at 02:00 on its own clock, and file each local day's sales under that day."""

import functools
import shutil
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dagschool.lab.checks import Airflow, DagRun, Expect
from dagschool.lab.checks.replay import at_rest, make_run
from dagschool.lab.checks.timing import due_all_year, every_day_at, runs_due

ZONES = {"seoul": "Asia/Seoul", "riyadh": "Asia/Riyadh", "cairo": "Africa/Cairo"}
WEEKDAYS = {"seoul": range(7), "riyadh": (6, 0, 1, 2, 3), "cairo": range(7)}
DAY = timedelta(days=1)


class Period(NamedTuple):
    """Some nights in a row. Their runs should file each day from the eve of the first to the eve of the last."""

    city: str
    first: date
    length: int

    @property
    def nights(self) -> list[date]:
        return [self.first + number * DAY for number in range(self.length)]

    def midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), ZoneInfo(ZONES[self.city])).astimezone(UTC)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(ZONES[self.city]))


class Outcome(NamedTuple):
    runs: list[DagRun]
    reports: dict[str, list[dict[str, str]]]


SEOUL, RIYADH = Period("seoul", date(2025, 3, 4), 2), Period("riyadh", date(2025, 3, 6), 5)
SPRING, AUTUMN = Period("cairo", date(2025, 4, 25), 2), Period("cairo", date(2025, 10, 31), 2)
THURSDAY = Period("riyadh", date(2025, 2, 27), 1)  # By itself, to show a run that files days which have not ended.
NEW_YEAR = {city: Period(city, date(2025, 1, 1), 1) for city in ZONES}
# A city's periods go one at a time and the latest first, so that none finds a run from months before it.
ROUNDS = [[SEOUL, RIYADH, AUTUMN], [NEW_YEAR["seoul"], THURSDAY, SPRING], [NEW_YEAR["riyadh"], NEW_YEAR["cairo"]]]


def bounded(airflow: Airflow, city: str) -> bool:
    dag = airflow.serialized(f"{city}_filing")
    return not dag.catchup and bool(dag.end_date) and dag.end_date.year == 2025


def sell_around_midnight(airflow: Airflow, period: Period) -> None:
    """Add a sale in the first and in the last second of each day."""
    midnights = [period.midnight(day) for day in (period.first - DAY, *period.nights)]
    moments = [midnight - timedelta(seconds=back) for midnight in midnights for back in (1, 0)]
    sales = airflow.rows(source := f"{period.city}.csv")
    new = sorted({moment.isoformat() for moment in moments} - {sale["sold_at"] for sale in sales})
    rows = [f"{number},{moment},50\n" for number, moment in enumerate(new, len(sales) + 1)]
    airflow.write(source, airflow.read(source) + "".join(rows))


def start(airflow: Airflow, period: Period) -> list[str]:
    dag_id = f"{period.city}_filing"
    sell_around_midnight(airflow, period)
    runs = [make_run(airflow, dag_id, str(night), ZONES[period.city]) for night in period.nights]
    airflow.unpause(dag_id)
    return [run.run_id for run in runs if run]


def collect(airflow: Airflow, period: Period, run_ids: list[str]) -> Outcome:
    """Take the period's reports away, so that the next period is judged by its own."""
    dag_id, folder = f"{period.city}_filing", f"reports/{period.city}"
    runs = at_rest(airflow, dag_id, most=len(airflow.runs(dag_id)))
    reports = {name: airflow.rows(f"{folder}/{name}") for name in airflow.texts(f"{folder}/*.csv")}
    shutil.rmtree(airflow.data / folder, ignore_errors=True)
    return Outcome([run for run in runs if run.run_id in run_ids], reports)


@functools.cache
def outcomes(airflow: Airflow) -> dict[Period, Outcome]:
    seen = {}
    for periods in ROUNDS:
        started = {period: start(airflow, period) for period in periods if bounded(airflow, period.city)}
        seen |= {period: collect(airflow, period, run_ids) for period, run_ids in started.items()}
    return seen


def due(airflow: Airflow, expect: Expect, period: Period) -> None:
    ends = period.midnight(period.first), period.midnight(period.nights[-1] + DAY)
    runs = islice(runs_due(airflow, f"{period.city}_filing", *ends), 8)
    wanted = [f"{night} 02:00" for night in period.nights if night.weekday() in WEEKDAYS[period.city]]
    expect.equal("due", [f"{period.local(run.run_after):%Y-%m-%d %H:%M}" for run in runs], wanted)


def filed(airflow: Airflow, expect: Expect, period: Period) -> bool:
    """The period's days have a report and no other day has; each holds its own sales."""

    def times(rows: list[dict[str, str]]) -> list[str]:
        moments = sorted(datetime.fromisoformat(row["sold_at"]) for row in rows)
        return [period.local(moment).isoformat(" ") for moment in moments]

    if not expect.that("period", bounded(airflow, period.city)):
        return False
    runs, reports = outcomes(airflow)[period]
    if not expect.succeeded(runs, "file_sales"):
        return False
    names = {f"{night - DAY}.csv": str(night - DAY) for night in period.nights}
    right = expect.equal("files", *([f"{period.city}/{name}" for name in files] for files in (reports, names)))
    sales = times(airflow.rows(f"{period.city}.csv"))
    for name, day in names.items():
        if name in reports:
            title, own = f"{period.city}/{name}", [sale for sale in sales if sale.startswith(day)]
            right &= expect.equal("sales", [title, *times(reports[name])], [title, *own])
    return right


def seoul(airflow: Airflow, expect: Expect) -> None:
    due(airflow, expect, SEOUL)
    filed(airflow, expect, SEOUL)


def riyadh_week(airflow: Airflow, expect: Expect) -> None:
    due(airflow, expect, RIYADH)


def riyadh_weekend(airflow: Airflow, expect: Expect) -> None:
    if filed(airflow, expect, RIYADH):
        expect.case("thursday")
        filed(airflow, expect, THURSDAY)


def cairo_spring(airflow: Airflow, expect: Expect) -> None:
    due(airflow, expect, SPRING)
    filed(airflow, expect, SPRING)


def cairo_autumn(airflow: Airflow, expect: Expect) -> None:
    due(airflow, expect, AUTUMN)
    filed(airflow, expect, AUTUMN)


def new_year(airflow: Airflow, expect: Expect) -> None:
    for period in NEW_YEAR.values():
        filed(airflow, expect, period)


def all_year(airflow: Airflow, expect: Expect) -> None:
    for city, zone in ZONES.items():
        actual, wanted = due_all_year(airflow, f"{city}_filing", zone), every_day_at("02:00", WEEKDAYS[city])
        expect.same_list("year", [f"{city} {run}" for run in actual], [f"{city} {run}" for run in wanted])
