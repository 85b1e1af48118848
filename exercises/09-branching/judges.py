from functools import partial

import pendulum
from babel.dates import format_date

from dagschool import Schedule, run_dag
from dagschool.exercises import Answer, Cases
from dagschool.i18n import language
from dagschool.views.dag_run import dag_run


def expect_to_run(case, result, tasks, wanted):
    """Of `tasks`, exactly those in `wanted` must succeed."""
    case.picture = partial(dag_run, result)
    case.expect(wanted, [task for task in tasks if result.states[task] == "success"])


def refunds(answer: Answer, cases: Cases):
    paths = ["pay_refunds", "tell_manager", "record_none"]
    dag = answer.dag("refunds", *paths)
    for amounts in [[], [500], [501], [500.5], [300, 450], [20, 900, 35]]:
        with cases("day", size=len(amounts), amounts=repr(amounts)) as case:
            wanted = ["pay_refunds"] if amounts else ["record_none"]
            wanted += ["tell_manager"] * any(amount > 500 for amount in amounts)
            expect_to_run(case, run_dag(dag, conf={"amounts": amounts}), paths, wanted)


def orders(answer: Answer, cases: Cases):
    paths = ["ship", "record_none"]
    dag = answer.dag("web_orders", *paths)
    for status, total, sent in [("down", 0, 0), ("ok", 0, 0), ("ok", 3, 3), ("ok", 3, 2), ("ok", 1, 0), ("busy", 1, 1)]:
        reply = {"status": status, "total": total, "orders": list(range(71, 71 + sent))}
        complete, result = status == "ok" and sent == total, None
        with cases("paths", reply=repr(reply)) as case:
            result = run_dag(dag, conf={"reply": reply})
            expect_to_run(case, result, paths, ["ship" if sent else "record_none"] if complete else [])
        if result:
            with cases("state", reply=repr(reply)) as case:
                case.picture = partial(dag_run, result)
                case.expect("success" if complete else "failed", result.state)


def stock(answer: Answer, cases: Cases):
    tasks = ["open_shops", "stock.count_food", "stock.order_food", "stock.count_clothes", "stock.order_clothes"]
    dag = answer.dag("morning", *tasks)
    for day in range(7):
        date = pendulum.datetime(2026, 3, 2 + day)
        weekday = date.format("dddd", locale="en")
        with cases("day", weekday=format_date(date, "EEEE", locale=language())) as case:
            expect_to_run(case, run_dag(dag, date), tasks, tasks[: {"Monday": 5, "Thursday": 3}.get(weekday, 1)])


def dashboard(answer: Answer, cases: Cases):
    tasks = ["load_sales", "archive", "refresh_dashboard"]
    dag = answer.dag("dashboard", *tasks)
    first = pendulum.datetime(2026, 3, 1, 2)
    run = Schedule("0 2 * * *").between(first, first.add(hours=1))[0]
    for hours_late in (50, 25, 23, 1):
        now = first.add(hours=hours_late)
        with cases("scheduled", due=first, now=now) as case:
            expect_to_run(case, run_dag(dag, run, now=now), tasks, tasks if hours_late < 24 else tasks[:2])
    with cases("manual") as case:
        expect_to_run(case, run_dag(dag, first, now=first.add(days=9)), tasks, tasks)
    for task in tasks[1:]:
        with cases("order", task=task) as case:
            case.expect(True, "load_sales" in dag.get_task(task).get_flat_relative_ids(upstream=True))
