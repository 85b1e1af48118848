from datetime import timedelta
from functools import partial
from itertools import pairwise

import pendulum

from dagschool import Clear, gantt, simulate
from dagschool.exercises import Answer, Cases

FIRST_NIGHT = pendulum.datetime(2025, 3, 1, 2, tz="Asia/Seoul")


def nights(dag, count, **what_happens):
    return simulate(dag, start=FIRST_NIGHT, until=timedelta(days=count, hours=-1), **what_happens)


def every_try(dag, task):
    """The `failures` with which the task fails on the first day, whatever retries it has."""
    return {(task, 1): (dag.get_task(task).retries or 0) + 1}


def in_order(days, dag_id, first, then):
    """Each of `first` and `then` is a task and a run. If `then` ever started, `first` had succeeded before."""
    done, began = days.task(dag_id, *first).first("success"), days.task(dag_id, *then).first("running")
    return began is None or (done is not None and done <= began)


def retry(answer: Answer, cases: Cases):
    dag = answer.dag("supplier_prices", "download")
    calls = []
    with cases("rate", size=99) as case:
        outage = simulate(dag, failures={"download": 12}, until=timedelta(hours=2))
        tries = [moment for moment, state in outage.task("supplier_prices", "download").history if state == "running"]
        calls = [(moment - tries[0]) / 60 for moment in tries]
        case.picture = partial(gantt, outage)
        case.expect(True, all(later - call >= 8 for call, later in pairwise(calls)))
    if case.crash or (case.wrong and len(calls) > 12):
        return  # The calls were too many to follow to the end of the outage.
    for minutes in range(1, 46):
        with cases("outage", size=minutes, minutes=minutes) as case:
            case.picture = partial(gantt, outage)
            case.expect(True, any(minutes <= call <= minutes + 15 for call in calls))


def balance(answer: Answer, cases: Cases):
    tasks = ["download", "update_balance", "send_statement"]
    dag = answer.dag("accounts", *tasks)
    for failing in reversed(tasks):
        days = None
        for task in tasks:
            with cases("failure", size=tasks.index(task), failing=failing, task=task) as case:
                days = days or nights(dag, 2, failures=every_try(dag, failing))
                case.picture = partial(gantt, days)
                goes_on = task == "download" or failing == "send_statement"
                case.expect(goes_on, days.task("accounts", task, 2).state == "success")
    with cases("week", size=len(tasks)) as case:
        days = nights(dag, 7, failures=every_try(dag, "update_balance"))
        case.picture = partial(gantt, days)
        case.expect(7, sum(task.task_id == "download" and task.state == "success" for task in days.tasks.values()))


def shared_file(answer: Answer, cases: Cases):
    dag = answer.dag("deliveries", "extract", "validate", "load", "notify")
    for task in ("validate", "load", "notify"):
        troubles = {"failure": {"failures": every_try(dag, task)}, "slow": {"seconds": {(task, 1): timedelta(days=3)}}}
        for kind, trouble in troubles.items():
            with cases(kind, task=task) as case:
                days = nights(dag, 2, **trouble)
                case.picture = partial(gantt, days)
                case.expect(task == "notify", days.task("deliveries", "extract", 2).first("running") is not None)
    with cases("third_day", size=1) as case:
        days = nights(dag, 3, failures=every_try(dag, "notify"))
        case.picture = partial(gantt, days)
        case.expect(3, sum(task.task_id == "extract" and task.state == "success" for task in days.tasks.values()))
    with cases("order") as case:
        days = nights(dag, 1, seconds=60)
        case.picture = partial(gantt, days)
        links = pairwise((task, 1) for task in ("extract", "validate", "load", "notify"))
        case.expect(True, all(in_order(days, "deliveries", *link) for link in links))


def recover(answer: Answer, cases: Cases):
    dag = answer.dag("ledger", "post")
    for later in (1, 2, 4, 7):
        clear = Clear("ledger", 1, at=timedelta(days=later, hours=7))
        with cases("cleared", size=later, later=later) as case:
            days = nights(dag, later + 1, seconds=600, failures=every_try(dag, "post"), actions=[clear])
            case.picture = partial(gantt, days)
            case.expect(["success"] * (later + 1), [run.state or "none" for run in days.runs])
        if not case.wrong:
            with cases("order", size=later, later=later) as case:
                case.picture = partial(gantt, days)
                links = pairwise(("post", run.key.run) for run in days.runs)
                case.expect(True, all(in_order(days, "ledger", *link) for link in links))
