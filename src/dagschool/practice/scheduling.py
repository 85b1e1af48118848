"""Questions on what the scheduler does: retries, limits, weights, assets and hung tasks."""

import math
from random import Random
from typing import Any

from dagschool.models.recovery import Limits, recover
from dagschool.models.scheduler import Dag, Task, simulate
from dagschool.models.scheduler.workload import Assets
from dagschool.practice.question import Question, call, options

CITIES = ["seoul", "riyadh", "cairo"]
LIMITS = ["missing_pool", "pool_too_small", "pool_full", "max_active_tasks", "upstream", "parallelism"]
NEVER, ENDLESS = "never", "endless"
DEFAULT_RETRY_DELAY = 300  # Airflow's, in seconds. The code that a question shows sets none.


def _dag(**given: Any) -> str:
    return "with " + call("DAG", '"ingest"', **given) + " as ingest:"


def _operator(task_id: str, **given: Any) -> str:
    return f"    {task_id} = {call('BashOperator', task_id=task_id, bash_command=f'./{task_id}.sh', **given)}"


def tries(chance: Random) -> Question:
    shared, own, failures = chance.choice([None, 1, 2, 3]), chance.choice([None, None, 0, 1, 2]), chance.randint(1, 4)
    retries = (shared or 0) if own is None else own
    code = "\n".join([_dag(default_args=shared and {"retries": shared}), _operator("load", retries=own)])
    load = Task("load", seconds=60, retries=retries, retry_delay=DEFAULT_RETRY_DELAY, failures=failures)
    played = simulate(Dag("ingest", [load]))
    record = played.task("ingest", "load")
    count = record.states.count("running")
    answer = f"{count}, {record.state}"
    wrong = (f"{n}, {state}" for n in (count - 1, count, count + 1) if n for state in ("success", "failed"))
    return Question("tries", code, {"failures": failures}, options(chance, answer, wrong), answer, played)


def waiting(chance: Random) -> Question:
    """Start from limits that leave room for every task, and make one of them too tight."""
    cause = chance.choice(LIMITS)
    roomy = {name: chance.choice([4, 5, 8]) for name in ("pool_full", "max_active_tasks", "parallelism")}
    slots, active, parallelism = (2 if name == cause else room for name, room in roomy.items())
    pool = "warehouse_db" if cause == "missing_pool" else "warehouse"
    needs = slots + 1 if cause == "pool_too_small" else 1
    *others, last = chance.sample(CITIES, 3)
    after = others[:1] if cause == "upstream" else []

    lines = [_dag(max_active_tasks=active)]
    lines += [_operator(city, pool="warehouse", priority_weight=5) for city in others]
    lines += [_operator(last, pool=pool, pool_slots=needs), *(f"    {parent} >> {last}" for parent in after)]
    tasks = [Task(city, 60, pool="warehouse", priority_weight=5) for city in others]
    tasks.append(Task(last, 60, pool=pool, pool_slots=needs, after=after))
    played = simulate(Dag("ingest", tasks, max_active_tasks=active), {"warehouse": slots}, {"parallelism": parallelism})
    wait = played.why("ingest", last, at=30)
    assert wait
    values = {"task": last, "slots": slots, "parallelism": parallelism}
    return Question("waiting", "\n".join(lines), values, options(chance, wait.limit, LIMITS), wait.limit, played)


def order(chance: Random) -> Question:
    while True:
        own = {city: chance.randint(1, 6) for city in CITIES}
        parent, extra = chance.choice(CITIES), chance.randint(1, 6)
        rule = chance.choice([None, None, "absolute"])
        tasks = [Task(city, 5, pool="db", priority_weight=own[city], weight_rule=rule or "downstream") for city in own]
        tasks.append(Task("publish", 5, after=[parent], priority_weight=extra, weight_rule=rule or "downstream"))
        played = simulate(Dag("ingest", tasks), {"db": 1})
        if len({played.task("ingest", city).weight for city in CITIES}) == len(CITIES):  # A tie has no one answer.
            break
    lines = [_dag(default_args=rule and {"weight_rule": rule})]
    lines += [_operator(city, pool="db", priority_weight=own[city]) for city in CITIES]
    lines += [_operator("publish", priority_weight=extra), f"    {parent} >> publish"]
    return Question("order", "\n".join(lines), {}, tuple(CITIES), played.order[0], played)


def assets(chance: Random) -> Question:
    first, second, third = chance.sample(CITIES, 3)
    inner_all, outer_all = chance.random() < 0.5, chance.random() < 0.6
    condition = Assets((Assets((first, second), inner_all), third), outer_all)
    inner, outer = ("&" if needs_all else "|" for needs_all in (inner_all, outer_all))
    lines = [f'{city} = Asset("{city}")' for city in CITIES]
    lines.append(f'report = DAG("report", schedule=({first} {inner} {second}) {outer} {third})')
    updates = [chance.choice(CITIES) for _ in range(4)]
    met = [count for count in range(1, len(updates) + 1) if not condition.missing(updates[:count])]
    answer = str(met[0]) if met else NEVER
    choices = (*map(str, range(1, len(updates) + 1)), NEVER)
    return Question("assets", "\n".join(lines), {"updates": ", ".join(updates)}, choices, answer, (condition, updates))


def hung(chance: Random) -> Question:
    timeout, retries, delay = chance.choice([None, 15, 20, 30, 40]), chance.randint(0, 2), chance.choice([2, 5])
    given = [f"retries={retries}", f"retry_delay=timedelta(minutes={delay})"]
    given += [f"execution_timeout=timedelta(minutes={timeout})"] if timeout else []
    arguments = "".join(f"        {argument},\n" for argument in ['task_id="load"', 'bash_command="./load.sh"', *given])
    result = recover(Limits(timeout or math.inf, retries, delay), "hangs", times=1, minutes=10)
    answer = ENDLESS if result.state == "running" else f"{result.end:g}, {result.state}"
    limit = timeout or 10
    wrong = [ENDLESS, f"{limit}, failed", f"{limit + delay + 10}, success", f"{limit + 10}, success"]
    code = f"{_dag()}\n    load = BashOperator(\n{arguments}    )"
    return Question("hung", code, {}, options(chance, answer, wrong), answer, result)
