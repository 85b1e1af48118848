from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from random import Random

from airflow.configuration import AirflowConfigParser

from dagschool import Failover, Trigger, gantt, run_dag, show_run, simulate, takeover
from dagschool.exercises import Answer, Cases

OPENED = {"count": 1, "rebuild": 3, "email": 0}
LAST = 10_000  # The size of a case that is shown only if no generated case is wrong.
# The task dies in the database, since it may have read all the sales before it writes the first.
DIES_WHILE_WRITING = """
    CREATE TEMP TRIGGER dies BEFORE INSERT ON points WHEN (SELECT count(*) FROM points WHERE day = '{day:%F}') >= {rows}
    BEGIN SELECT raise(ABORT, 'the scheduler died'); END
"""


def most_connections(simulation):
    periods = [
        (start, end, OPENED.get(task.task_id, 0))
        for task in simulation.tasks.values()
        for (start, state), (end, _next) in pairwise(task.history)
        if state == "running"
    ]
    return max((sum(n for start, end, n in periods if start <= at < end) for at, _end, _n in periods), default=0)


def connections(answer: Answer, cases: Cases):
    dag, random, picture = answer.dag("stock", *OPENED), Random(8), None
    for runs in [2, 3, 4] * 4:
        seconds = {task_id: random.randint(4, 12) for task_id in OPENED}
        actions = [Trigger("stock", at=random.randint(0, 5)) for _ in range(runs)]
        with cases("busy", size=runs, runs=runs) as case:
            day = simulate(dag, pools={"warehouse": 4}, seconds=seconds, actions=actions)
            case.picture = partial(gantt, day)
            picture = picture or case.picture
            most = most_connections(day)
            case.expect("≤ 4", most, ok=most <= 4)
    for task_id, count in OPENED.items():
        with cases("slots", size=LAST, task=task_id) as case:
            case.picture = picture
            task = dag.get_task(task_id)
            case.expect(count, task.pool_slots if task.pool == "warehouse" else 0)


def attempt(answer, day, sales, dies_after=None, earlier_tries=0):
    """Run the task once. If it dies, the database rolls back what it had not committed."""

    def dying(day):
        yield from sales
        raise ConnectionError

    answer.names["read_sales"] = dying if dies_after == len(sales) else lambda day: list(sales)
    db = answer["db"]
    if dies_after is not None:
        db.execute(DIES_WHILE_WRITING.format(day=day, rows=dies_after))
    result = run_dag(answer.dag("loyalty", "award_points"), day, earlier_tries=earlier_tries)
    db.rollback()
    db.execute("DROP TRIGGER IF EXISTS dies")
    return result


def twice(answer: Answer, cases: Cases):
    """Load days into one table, out of order. Each has two equal purchases, and is interrupted somewhere else."""
    random, fresh, wanted = Random(8), answer.again(), []
    deaths = [(2, None), (3, 1), (3, 2), (2, 0), (4, None), (4, 3), (5, 5), (6, 4)]
    for number, (count, dies_after) in zip(random.sample(range(1, 29), len(deaths)), deaths, strict=True):
        day = datetime(2026, 3, number, tzinfo=UTC)
        sales = [(random.choice(["sara", "jun", "ali"]), random.randint(1, 40)) for _ in range(count - 1)]
        sales.append(sales[0])
        wanted += [(f"{day:%F}", *sale) for sale in sales]
        about = {} if dies_after is None else {"written": dies_after}
        with cases("halfway" if about else "finished", day=f"{day:%F}", sales=count, **about) as case:
            attempt(fresh, day, sales, dies_after)
            case.picture = partial(show_run, attempt(fresh, day, sales, earlier_tries=1))
            rows = sorted(fresh["db"].execute("SELECT day, customer, amount FROM points"))
            case.expect([str(row) for row in sorted(wanted)], [str(row) for row in rows])
        if case.wrong:
            return  # The wrong rows would spoil every later day.


def failovers(cases, **options):
    random = Random(8)
    for _ in range(60):
        at, gap = 5 * random.randint(1, 60), random.randint(20, 70)
        with cases("deployment", size=at, at=at, gap=gap) as case:
            stop = Failover(at=at, how="stop", task_seconds=at + gap, **options).play()
            case.picture = partial(takeover, stop)
            case.expect(1, len(stop.attempts))
        with cases("failure", size=at, at=at) as case:
            crash = Failover(at=at, task_seconds=at + gap, **options).play()
            case.picture = partial(takeover, crash)
            delay = crash.noticed - crash.last_heartbeat
            case.expect("≤ 90", delay, ok=delay <= 90)


def recovery(answer: Answer, cases: Cases):
    parser = AirflowConfigParser()
    parser.read_string(answer["airflow_cfg"])
    threshold = parser.getint("scheduler", "scheduler_health_check_threshold")
    interval = parser.getfloat("scheduler", "orphaned_tasks_check_interval")
    if 5 <= threshold <= 600 and 1 <= interval <= 3600:  # Other values are not worth drawing, and fail below.
        failovers(cases, scheduler_health_check_threshold=threshold, orphaned_tasks_check_interval=interval)
    with cases("healthy", size=LAST) as case:
        case.expect("> 70", threshold, ok=threshold > 70)
    with cases("crash", size=LAST) as case:
        case.expect("≤ 90", threshold + interval, ok=threshold + interval <= 90)
    with cases("load", size=LAST) as case:
        case.expect("≥ 10", interval, ok=interval >= 10)
