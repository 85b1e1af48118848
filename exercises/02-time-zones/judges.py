from datetime import UTC, datetime, time, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import pendulum

from dagschool import Schedule, run_dag, run_table, timeline
from dagschool.exercises import Answer, Cases
from dagschool.views.weekdays import local_weekdays

SEOUL, RIYADH, CAIRO = "Asia/Seoul", "Asia/Riyadh", "Africa/Cairo"


def at(month, day, hour=0, minute=0, zone="UTC"):
    return pendulum.datetime(2025, month, day, hour, minute, tz=zone)


def local(moment, zone):
    """As text with its offset, so that the two passes of a repeated hour differ."""
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        return moment
    return datetime.fromtimestamp(moment.timestamp(), ZoneInfo(zone)).isoformat(" ", "seconds")


def run_due(dag, due, cases):
    """The Dag's run at this tick, or None if its schedule was changed."""
    with cases("due", due=due) as case:
        run = Schedule.from_dag(dag).latest(due)
        case.expect(due, run and run.run_after)
    return None if case.wrong else run


def closed_day(answer: Answer, cases: Cases):
    dag = answer.dag("head_office", "closed_days")
    # In UTC, Seoul closes at 13:00, Riyadh at 19:00, and Cairo at 20:00 in winter and 19:00 in summer.
    closing = [at(1, 10, hour) for hour in (13, 12, 16, 18, 19, 20)] + [at(7, 10, 18), at(7, 10, 19)]
    for due in [*closing, at(1, 1, 3), at(4, 25, 19), at(4, 25, 21), at(10, 30, 19), at(10, 31, 19)]:
        if not (run := run_due(dag, due, cases)):
            continue
        result = run_dag(dag, run, now=due.add(days=3, hours=5))
        for zone in SEOUL, RIYADH, CAIRO:
            with cases("day", due=due, zone=zone, local=local(due, zone)[:16]) as case:
                case.picture = partial(run_table, [run], pendulum.timezone(zone))
                clock, days = due.in_timezone(zone), result.returned("closed_days")
                wanted = clock.date().subtract(days=int(clock.hour < 22))
                case.expect(str(wanted), days.get(zone) if isinstance(days, dict) else days)


def night_shift(answer: Answer, cases: Cases):
    function = answer["night_shift"]
    days = (1, 10), (4, 24), (4, 25), (10, 30), (10, 31), (2, 22), (4, 5), (3, 29), (12, 31)
    for zone in CAIRO, SEOUL, "Africa/Casablanca", "Asia/Beirut":
        for day in (pendulum.date(2025, *each) for each in days):
            with cases("shift", day=day, zone=zone) as case:
                start = datetime.combine(day, time(22), ZoneInfo(zone))
                end = datetime.combine(day + timedelta(days=1), time(6), ZoneInfo(zone))
                got = function(day, zone)
                got = [local(moment, zone) for moment in got] if isinstance(got, tuple | list) else got
                case.expect([local(start, zone), local(end, zone)], got)


def bakery(answer: Answer, cases: Cases):
    dag = answer.dag("order_bread")
    for month, day in (7, 6), (1, 12), (4, 20), (4, 27), (10, 26), (11, 2), (12, 21):
        sunday, runs = at(month, day, zone=CAIRO), []
        wanted = [sunday.add(days=days).at(1, 30) for days in (-3, 0, 1, 2, 3, 4)]
        with cases("week", sunday=sunday.date()) as case:
            runs = Schedule.from_dag(dag).between(sunday, sunday.add(days=7))
            case.picture = partial(run_table, runs[:7], pendulum.timezone(CAIRO))
            due = [run.run_after.in_timezone(CAIRO) for run in runs]
            case.expect(
                *([local_weekdays(each.format("ddd HH:mm")) for each in moments] for moments in (wanted[1:], due))
            )
        for run, start in zip(runs, [] if case.wrong else wanted, strict=False):
            with cases("interval", size=1, due=local(run.run_after, CAIRO)[:16]) as case:
                case.expect(local(start, CAIRO), local(run.data_interval_start, CAIRO))


def hourly(answer: Answer, cases: Cases):
    dag, owners = answer.dag("count_visitors", "name_file"), {}
    autumn = [at(10, 30, hour, 30) for hour in (19, 20, 21, 22)]
    next_autumn = [pendulum.datetime(2026, 10, 29, hour, 30, tz=UTC) for hour in (20, 21)]
    for due in [*autumn, at(4, 24, 22, 30), *next_autumn]:
        if not (run := run_due(dag, due, cases)):
            continue
        tick, start = local(due, CAIRO), f"{due.in_timezone(CAIRO):%Y-%m-%d_%H-%M}"
        with cases("start", due=tick) as case:
            name = run_dag(dag, run).returned("name_file")
            case.expect(f"{start}…", name, ok=isinstance(name, str) and name.startswith(start))
        if case.wrong:
            continue
        with cases("rerun", due=tick) as case:
            again = run_dag(dag, run, now=due.add(days=200, minutes=7), earlier_tries=1)
            case.expect(name, again.returned("name_file"))
        with cases("unique", name=name) as case:
            case.picture = partial(timeline, dag, now=due.subtract(hours=2))
            case.expect([tick], sorted({owners.setdefault(name, tick), tick}, reverse=True))
