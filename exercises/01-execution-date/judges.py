from functools import partial
from itertools import pairwise

import pendulum

from dagschool import Schedule, change_timeline, run_dag, timeline
from dagschool.exercises import Answer, Cases


def at(month, day, hour=0, year=2025):
    return pendulum.datetime(year, month, day, hour)


def interval(start, end):
    return f"{start:%Y-%m-%d %H:%M} → {end:%Y-%m-%d %H:%M}"


def file_name(answer: Answer, cases: Cases):
    dag, owners = answer.dag("save_stock", "name_file"), {}
    # Each differs from the first in one part of the date. 18:00 and 06:00 look alike on a 12-hour clock.
    dues = [at(1, 3, 6), at(1, 3, 12), at(1, 3, 18), at(1, 4, 6), at(2, 3, 6), at(1, 3, 6, year=2026)]
    for due in [*dues, at(1, 13, 6), at(11, 3, 6)]:  # These two look alike without leading zeros.
        name = run = None
        with cases("due", due=due) as case:
            run = Schedule.from_dag(dag).latest(due)
            case.expect(due, run and run.run_after)
        if case.wrong:
            continue
        with cases("text", due=due) as case:
            name = run_dag(dag, run).returned("name_file")
            case.expect("str", type(name).__name__)
        if case.wrong:
            continue
        later = due.add(days=2, hours=7, minutes=5)
        with cases("rerun", due=due, later=later) as case:
            case.expect(name, run_dag(dag, run, now=later, earlier_tries=1).returned("name_file"))
        owner = owners.setdefault(name, due)
        with cases("unique", due=due, name=name) as case:
            case.expect([due], sorted({owner, due}))


def timetables(answer: Answer, cases: Cases):
    for month, day in (1, 10), (2, 28), (7, 5):
        first = at(month, day)
        orders = [first.add(hours=hour) for hour in (-6, 9, 13, 18, 33)]
        mornings = [first.add(days=days, hours=8) for days in range(3)]
        wanted = {"send_orders": [*pairwise(orders)], "best_sellers": [(end.subtract(days=7), end) for end in mornings]}
        for dag_id, intervals in wanted.items():
            dag, runs = answer.dag(dag_id), []
            picture = partial(timeline, dag, now=first)
            with cases("due", dag=dag_id, first=first) as case:
                case.picture = picture
                runs = Schedule.from_dag(dag).between(first, intervals[-1][1])
                case.expect([end for _start, end in intervals], [run.run_after for run in runs])
            for run, (start, end) in zip(runs, [] if case.wrong else intervals, strict=False):
                with cases("interval", dag=dag_id, due=end) as case:
                    case.picture = picture
                    dates = run.data_interval_start, run.data_interval_end
                    case.expect(interval(start, end), interval(*dates) if all(dates) else None)


def first_month(answer: Answer, cases: Cases):
    dag = answer.dag("invoices")
    for now in at(1, 1, 9), at(1, 20, 15), at(2, 1), at(2, 14, 10), at(3, 3, 9), at(4, 30, 23):
        for month in range(1, 7):
            with cases("run", now=now, number=month) as case:
                case.picture = partial(timeline, dag, now=now, count=max(month, 3))
                runs = Schedule.from_dag(dag).runs(now, month)[month - 1 :]
                got = [interval(run.data_interval_start, run.data_interval_end) for run in runs if run.logical_date]
                case.expect([interval(at(month, 1), at(month + 1, 1))], got)


def move(answer: Answer, cases: Cases):
    dag, old = answer.dag("email_shops"), Schedule("0 2 * * *", at(1, 1))
    for hour in 12, 3, 7, 8, 9, 23:
        with cases("deployed", deployed=at(1, 9, hour)) as case:
            change = Schedule.from_dag(dag).after_change(old, at(1, 9, hour), count=3)
            case.picture = partial(change_timeline, change)
            case.expect([at(1, day, 8) for day in (10, 11, 12)], [run.run_after for run in change.runs])
    with cases("later", size=1) as case:
        runs = Schedule.from_dag(dag).between(at(7, 1), at(7, 8))
        case.expect([at(7, day, 8) for day in range(1, 8)], [run.run_after for run in runs])
