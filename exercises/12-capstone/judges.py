from functools import partial

import pendulum

from dagschool import Schedule, gantt, run_dag, show_run, simulate
from dagschool.exercises import Answer, Cases

SEOUL = "Asia/Seoul"


def prices(answer: Answer, cases: Cases):
    dag = answer.dag("price_list", "download", "validate", "publish", "alert")

    def one_day(reply, good, kind, **values):
        def supplier_prices():
            if isinstance(reply, Exception):
                raise reply
            return list(reply)

        answer.replace("supplier_prices", supplier_prices)
        with cases(kind, **values) as case:
            result = run_dag(dag)
            case.picture = partial(show_run, result)
            ran = [name for name in ("publish", "alert") if result.tasks[name].tries]
            case.expect(["publish", "success"] if good else ["alert", "failed"], [*ran, result.state])

    one_day(ConnectionError("the supplier is down"), False, "down")
    for reply in [1200, -5, 800], [1200, 0], []:
        one_day(reply, min(reply, default=0) >= 0, "reply", prices=repr(reply))


def flowers(answer: Answer, cases: Cases):
    dag = answer.dag("order_flowers", "send_order", "update_ledger")
    monday = pendulum.datetime(2025, 3, 10, tz=SEOUL)
    week = {"start": monday.add(hours=7), "until": monday.add(days=7), "pools": {"supplier": 2}, "seconds": 60}
    with cases("kept") as case:
        due = [run.run_after for run in Schedule.from_dag(dag).between(monday, week["until"])]
        case.expect(True, due == [monday.add(days=day, hours=7) for day in range(7)])
        send = dag.get_task("send_order")
        case.expect(True, send.pool == "supplier" and "update_ledger" in send.get_flat_relative_ids(upstream=False))
    if case.wrong:
        return

    both = "send_order", "update_ledger"
    for failing, wanted in (None, [7, 7]), (1, [6, 0]), (4, [6, 3]):
        with cases("failure", day=failing) if failing else cases("week") as case:
            days = simulate(dag, failures={("send_order", failing): 100} if failing else {}, **week)
            case.picture = partial(gantt, days)
            done = [task.task_id for task in days.tasks.values() if task.state == "success"]
            case.expect(dict(zip(both, wanted, strict=True)), {task: done.count(task) for task in both})


def bread(answer: Answer, cases: Cases):
    dag = answer.dag("order_bread", "send_order")
    weekdays = Schedule("0 7 * * 1-5", pendulum.datetime(2025, 1, 1, tz=SEOUL), timetable="data_interval")
    for month, day, hours_late in (3, 12, 0), (3, 12, 24), (3, 10, 0), (7, 1, 3), (12, 1, 200):
        due = pendulum.datetime(2025, month, day, 7, tz=SEOUL)
        run, now = weekdays.latest(due), due.add(hours=hours_late)
        with cases("schedule") as case:
            case.expect(True, Schedule.from_dag(dag).latest(due) == run)
        with cases("number", due=due, now=now) as case:
            case.expect(f"bread-{due.date()}", run_dag(dag, run, now=now).returned("send_order"))
