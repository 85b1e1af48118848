from copy import deepcopy
from datetime import timedelta
from functools import partial

import pendulum
from airflow.sdk.exceptions import ParamValidationError
from babel.dates import format_date

from dagschool import Flow, Schedule, draw, run_dag, show
from dagschool.exercises import Answer, Cases
from dagschool.i18n import language
from dagschool.views.dag_run import dag_run


def run_and_draw(case, dag, *arguments, **options):
    result = run_dag(dag, *arguments, **options)
    case.picture = partial(dag_run, result)
    return result


def first(answer: Answer, cases: Cases):
    dag = answer.dag("open_shop", "unlock", "count_cash")
    with cases("order") as case:
        case.picture = partial(draw, dag)
        case.expect(True, "unlock" in dag.get_task("count_cash").get_flat_relative_ids(upstream=True))
    with cases("tasks") as case:
        case.picture = partial(draw, dag)
        case.expect(["count_cash", "unlock"], sorted(dag.task_ids))
    for task in dag.task_ids:
        with cases("state", task=task) as case:
            case.expect("success", run_and_draw(case, dag).states[task])


def wiring(answer: Answer, cases: Cases):
    sends = ["send_seoul", "send_riyadh"]
    stops = {"download": [*sends, "archive", "confirm"], "archive": [], "confirm": []}
    stops |= {send: ["confirm"] for send in sends}
    dag = answer.dag("price_update", *stops)
    flow = Flow.from_dag(dag)
    for failing, stopped in stops.items():
        outcomes = flow.outcomes(fail=[failing])
        for task in (task for task in stops if task != failing):
            with cases("failure", failing=failing, task=task) as case:
                case.picture = partial(show, flow, [task], fail=[failing])
                for outcome in outcomes:
                    case.expect("upstream_failed" if task in stopped else "success", outcome.states[task])
    with cases("cities") as case:
        result = run_and_draw(case, dag)
        case.expect(["prices sent to seoul", "prices sent to riyadh"], [result.returned(send) for send in sends])


def evenings(answer: Answer, cases: Cases):
    schedule = Schedule.from_dag(answer.dag("stock_count"))
    start = pendulum.datetime(2025, 3, 2, tz="Asia/Riyadh")

    def on_the_clock(runs):
        return [pendulum.instance(run.run_after).in_timezone("Asia/Riyadh").format("YYYY-MM-DD HH:mm") for run in runs]

    for days in [*range(14), *range(60, 400, 23), *range(-7, 0)]:
        day = start.add(days=days)
        with cases("day", day=day.date(), weekday=format_date(day.date(), "EEEE", language())) as case:
            due = days >= 0 and day.weekday() not in (pendulum.FRIDAY, pendulum.SATURDAY)
            runs = schedule.between(day, day.end_of("day"))
            case.expect([f"{day.date()} 18:30"] if due else [], on_the_clock(runs)[:3])
    with cases("late") as case:
        case.expect(["2025-03-02 18:30"], on_the_clock(schedule.runs(now=start.add(days=18), count=1)))


def dates(answer: Answer, cases: Cases):
    dag = answer.dag("compare_weeks", "name_file", "week_before")
    for day, week_before in ("2025-03-10", "2025-03-03"), ("2026-01-04", "2025-12-28"):
        date = pendulum.parse(f"{day}T02:00Z")
        result = run_dag(dag, date, now=(today := date.add(days=3)))
        for task, wanted in ("name_file", f"sales_{day}.csv"), ("week_before", week_before):
            with cases("returns", day=day, today=today.date(), task=task) as case:
                case.picture = partial(dag_run, result)
                case.expect(wanted, result.returned(task))


def discount(answer: Answer, cases: Cases):
    dag = answer.dag("sale_prices", "read_prices", "reduce_prices")
    # Workers share no variables, so the first task runs in another copy of the cell.
    worker = answer.again()
    dag.get_task("read_prices").python_callable = worker.dag("sale_prices").get_task("read_prices").python_callable
    for prices, percent in ([200, 1000], None), ([300], 25), ([100, 900, 4000], 50), ([700], 0):
        worker.names["PRICES"] = prices
        with cases("default" if percent is None else "given", prices=repr(prices), percent=percent) as case:
            result = run_and_draw(case, dag, conf={} if percent is None else {"percent": percent})
            kept = 90 if percent is None else 100 - percent
            case.expect([price * kept // 100 for price in prices], result.returned("reduce_prices"))
    for percent in 51, -1, 2.5, "half", None:
        with cases("refused", percent=repr(percent)) as case:
            case.expect(True, refuses(dag.params, "percent", percent))


def refuses(params, name, value):
    try:
        deepcopy(params)[name] = value
    except ParamValidationError:
        return True
    return False


def retries(answer: Answer, cases: Cases):
    most_tries = {"get_rates": 4, "get_balance": 4, "pay": 1}
    dag = answer.dag("supplier_payments", *most_tries)
    for task, tries in most_tries.items():

        def call_bank(request, failing=task):
            if request == failing:
                raise ConnectionError("the bank did not answer")

        answer.replace("call_bank", call_bank)
        with cases("tries", task=task) as case:
            if (asked := dag.get_task(task).retries or 0) > 10:  # Too many to try them all.
                case.expect(tries, asked + 1)
            else:
                case.expect(tries, run_and_draw(case, dag).tasks[task].tries)
    for task in "get_rates", "get_balance":
        with cases("delay", task=task) as case:
            case.expect(timedelta(minutes=2), dag.get_task(task).retry_delay)
        with cases("steady", task=task) as case:
            operator = dag.get_task(task)
            grows = operator.retry_exponential_backoff not in (None, 0, 1) or operator.retry_exponential_backoff is True
            case.expect(True, not grows or operator.max_retry_delay == operator.retry_delay)
