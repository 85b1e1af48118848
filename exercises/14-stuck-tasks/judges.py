import math
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product

from airflow.sdk.exceptions import AirflowTaskTimeout

from dagschool import Schedule, recovery, run_dag, show_recovery
from dagschool.exercises import Answer, Cases


def play(case, *arguments, **options):
    result = recovery(*arguments, **options)
    case.picture = partial(show_recovery, *arguments, **options)
    return result


def limits(answer: Answer, cases: Cases):
    dag = answer.dag("catalogue", "fetch_prices", "build_index")
    for task, longest in ("fetch_prices", 4), ("build_index", 50):
        for minutes in 1, longest / 2, longest:
            with cases("healthy", task=task, minutes=f"{minutes:g}") as case:
                case.expect("success", play(case, dag, task, "hangs", times=0, minutes=minutes).state)
    for times, minutes in product((1, 2), (4, 2, 1)):
        with cases("recovers", size=times, times=times, minutes=minutes) as case:
            result = play(case, dag, "fetch_prices", "hangs", times=times, minutes=minutes)
            case.expect(True, result.state == "success" and result.end <= 30)
    with cases("stopped", size=1) as case:
        case.expect(True, play(case, dag, "build_index", "hangs", minutes=50).spans[0].end <= 75)


def fallback(answer: Answer, cases: Cases):
    dag = answer.dag("exchange_rates", "get_rates")
    for timeouts, refuses in product(range(4), (False, True)):
        rates = f"USD at {1390 + 7 * timeouts}"
        replies = [AirflowTaskTimeout("Timeout")] * timeouts + [ConnectionError("refused") if refuses else rates]

        def ask_bank(replies=replies):
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            if isinstance(reply, BaseException):
                raise reply
            return reply

        answer.replace("ask_bank", ask_bank)
        kind = "gives_up" if timeouts == 3 else "refuses" if refuses else "answers"
        with cases(kind, size=timeouts, timeouts=timeouts, rates=rates) as case:
            task = run_dag(dag).tasks["get_rates"]
            wanted = "failed" if timeouts == 3 else "yesterday's rates" if refuses else rates
            got = task.returned if task.state == "success" else task.state
            if timeouts < 3:
                case.expect([wanted, f"try_number={timeouts + 1}"], [got, f"try_number={task.tries}"])
            else:
                case.expect(wanted, got)
    with cases("limit", size=4) as case:
        case.expect(True, bool(dag.get_task("get_rates").execution_timeout))


def deadline(answer: Answer, cases: Cases):
    dag = answer.dag("stock_count", "count")
    with cases("schedule") as case:
        runs = Schedule.from_dag(dag).runs(datetime(2025, 1, 15, tzinfo=UTC), 3)
        days = [
            (f"{run.run_after.astimezone(UTC):%H:%M}", run.run_after - (run.logical_date or run.run_after))
            for run in runs
        ]
        case.expect(True, days == [("17:00", timedelta(days=1))] * 3)
    for start, minutes in product((0, 30, 120), (20, 59, 179, 181, 300)):
        with cases("alert", start=start, minutes=minutes) as case:
            result = play(case, dag, "count", "hangs", times=0, minutes=minutes, start=start)
            case.expect(start + minutes > 180, result.alert is not None)
        with cases("when", size=1, start=start) as case:
            due = play(case, dag, "count", "hangs", start=start).deadline
            case.expect(180, round(due) if due < math.inf else None)
