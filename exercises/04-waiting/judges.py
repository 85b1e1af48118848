from datetime import timedelta
from functools import partial

import pendulum

from dagschool import History, Schedule, Sensor, gantt, show_wait, simulate
from dagschool.exercises import Answer, Cases

SEOUL, RIYADH, CAIRO = "Asia/Seoul", "Asia/Riyadh", "Africa/Cairo"
DAYS = [pendulum.datetime(2025, month, day, 12) for month, day in [(1, 7), (3, 1), (7, 15), (12, 31)]]


def cron(dag_id, text, zone):
    return Schedule(text, pendulum.datetime(2025, 1, 1, tz=zone), dag_id=dag_id)


def wired_sensor(answer, cases, dag_id, task, external_dag_id, external_task_id):
    """The task `wait`, which must still watch the same task and hold back the work."""
    dag = answer.dag(dag_id, "wait", task)
    sensor = Sensor.from_dag(dag, "wait")
    with cases("wiring", target=f"{external_dag_id}.{external_task_id}", task=task) as case:
        case.expect(True, (sensor.external_dag_id, sensor.external_task_ids) == (external_dag_id, (external_task_id,)))
        case.expect(True, task in dag.get_task("wait").get_flat_relative_ids(upstream=False))
    return sensor


def expect_schedules(answer, cases, *schedules):
    for schedule in schedules:
        with cases("schedule", dag=schedule.dag_id) as case:
            theirs = Schedule.from_dag(answer.dag(schedule.dag_id))
            case.expect(True, all(theirs.latest(day) == schedule.latest(day) for day in DAYS[::2]))


def expect_newest(case, sensor, run, waiting, upstream):
    """The sensor must look for the last upstream run that is due."""
    dates = [date.in_timezone(upstream.zone) for date in sensor.looks_for(run)]
    case.picture = lambda: show_wait(sensor.wait(run, upstream), waiting)
    wanted = upstream.latest(run.run_after).logical_date.in_timezone(upstream.zone)
    case.expect([wanted], dates)


def delta(answer: Answer, cases: Cases):
    count, order = cron("count_stock", "30 23 * * *", SEOUL), cron("order_goods", "0 7 * * *", RIYADH)
    expect_schedules(answer, cases, count, order)
    sensor = wired_sensor(answer, cases, "order_goods", "order", "count_stock", "count")
    for run in map(order.latest, DAYS):
        with cases("scheduled", due=run.run_after.in_timezone(RIYADH)) as case:
            expect_newest(case, sensor, run, order, count)


def weekly(answer: Answer, cases: Cases):
    prices, report = cron("load_prices", "0 3 * * 0", CAIRO), cron("price_report", "0 8 * * *", RIYADH)
    expect_schedules(answer, cases, prices, report)
    sensor = wired_sensor(answer, cases, "price_report", "publish", "load_prices", "load")
    for month, day in (1, 7), (4, 23), (10, 28):  # The last two weeks hold Cairo's clock changes.
        first = pendulum.datetime(2025, month, day)
        for run in report.between(first, first.add(weeks=1)):
            with cases("scheduled", due=run.run_after.in_timezone(RIYADH)) as case:
                expect_newest(case, sensor, run, report, prices)
    for sunday in "2025-01-12", "2025-04-27", "2025-07-13", "2025-11-02":
        for time in "10:15:42.5", "00:30", "02:59", "03:00", "23:59":
            moment = pendulum.parse(f"{sunday} {time}", tz=CAIRO)
            with cases("manual", due=moment) as case:
                expect_newest(case, sensor, report.manual(moment), report, prices)


def longest_pause(sensor):
    """In seconds. A pause that backs off grows up to `max_wait`, or else up to the timeout. A trigger's does not."""
    if sensor.exponential_backoff and not sensor.deferrable:
        return sensor.max_wait.total_seconds() if sensor.max_wait else sensor.timeout
    return sensor.poke_interval


def states(answer: Answer, cases: Cases):
    sensor = wired_sensor(answer, cases, "daily_report", "publish", "ingest_sales", "load")
    report, ingest = cron("daily_report", "0 8 * * *", SEOUL), cron("ingest_sales", "0 2 * * *", SEOUL)
    run = report.latest(DAYS[0])
    date = ingest.latest(run.run_after).logical_date
    endings = {"success": "success", "failed": "failed", "upstream_failed": "failed", "skipped": "skipped"}
    for state, wanted in (endings | {"running": "failed"}).items():
        with cases("state", state=state) as case:
            wait = sensor.wait(run, History(ingest).ends(date, state))
            case.picture = partial(show_wait, wait, report)
            case.expect([wanted, timedelta(hours=0 if state in endings else 3)], [wait.state, wait.waited])
    for minutes in 30, 170:
        with cases("late", minutes=minutes) as case:
            history = History(ingest).ends(date, "running").clear(date, at=run.run_after.add(minutes=minutes))
            case.expect("success", sensor.wait(run, history).state)
    task = answer.dag("daily_report").get_task("wait")
    with cases("retries") as case:
        case.expect(False, task.retries > 0)
    with cases("pause") as case:
        pause = longest_pause(task)
        case.expect("≤ 300", pause, ok=pause <= 300)
    with cases("slot") as case:
        case.expect(True, task.mode == "reschedule" or task.deferrable)


def assets(answer: Answer, cases: Cases):
    sales, costs = ["load_sales", "check_sales"], ["load_costs", "check_costs"]
    dags = [answer.dag("ingest_sales", *sales), answer.dag("ingest_costs", *costs), answer.dag("margin_report")]
    midnight = pendulum.datetime(2025, 1, 1, tz=SEOUL)

    def one_day(case, **what_happens):
        """The simulation of the first day, and the report's runs in it."""
        day = simulate(dags, start=midnight.add(hours=1), until=midnight.add(hours=23), **what_happens)
        case.picture = partial(gantt, day)
        return day, [run for run in day.runs if run.key.dag_id == "margin_report" and run.started is not None]

    for task in sales + costs:
        with cases("failure", task=task) as case:
            _day, runs = one_day(case, seconds=600, failures={task: 100})
            case.expect(0, len(runs))
    for slow in "check_costs", "check_sales":
        runs = []
        with cases("count", slow=slow) as case:
            day, runs = one_day(case, seconds={slow: 3 * 3600})
            case.expect(1, len(runs))
        if runs:
            with cases("start", slow=slow) as case:
                case.picture = partial(gantt, day)
                ready = max(task.first("success") or 0 for task in day.tasks.values() if task.task_id == slow)
                case.expect(True, ready <= runs[0].started <= ready + 60)
