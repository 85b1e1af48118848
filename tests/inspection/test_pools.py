"""`pool_deadlock`, against the scheduler model, which is itself compared with Airflow's scheduler."""

from datetime import timedelta

import pendulum
import pytest

from dagschool import simulate
from dagschool.inspection.project import Pool
from tests.inspection.project import Written

DAGS = """
LOAD = dict(external_dag_id="ingest", external_task_id="load", pool="db")
with DAG("ingest", schedule="0 2 * * *", start_date=start(), catchup=True):
    work("prepare") >> {ingest}
with DAG("report", start_date=start(), {report}):
    {tasks}
"""
USUAL = {"ingest": 'work("load", pool="db")', "report": 'schedule="0 2 * * *"'}
TWO = 'ExternalTaskSensor(task_id="a", **LOAD){} ExternalTaskSensor(task_id="b", **LOAD)'
CATCHUP = 'schedule="0 2 * * *", catchup=True'


def wait(more=""):
    return f'ExternalTaskSensor(task_id="wait", **LOAD, {more})'


def dags(tmp_path, tasks, pool, parallelism=None, **parts):
    source = DAGS.format(tasks=tasks, **USUAL | parts)
    return Written(tmp_path, source, pools={"db": pool} if pool else {}, parallelism=parallelism)


def is_stuck(written, pool):
    """Whether `ingest` is still unfinished two hours after the scheduler starts."""
    start = pendulum.datetime(2025, 1, 4, 2, 30)
    pools = {"db": pool._asdict()}
    settings = {"parallelism": written.options["parallelism"] or 32}
    simulation = simulate(written.dags.values(), pools, settings, start + timedelta(hours=2), start=start, seconds=30)
    return any(task.state == "scheduled" for key, task in simulation.tasks.items() if key.dag_id == "ingest")


@pytest.mark.parametrize(
    ("tasks", "pool", "parts"),
    [
        (wait(), Pool(1), {}),
        (wait("pool_slots=2"), Pool(2), {}),
        (wait(), Pool(2), {"ingest": 'work("load", pool="db", pool_slots=2)'}),
        (wait(), Pool(1), {"ingest": 'work("copy", pool="db") >> work("load")'}),
        (wait("deferrable=True"), Pool(1, include_deferred=True), {}),
        (TWO.format(","), Pool(2), {}),
        (wait(), Pool(4), {"report": CATCHUP}),
    ],
)
def test_the_scheduler_sticks_until_the_repair_is_made(tmp_path, tasks, pool, parts):
    written = dags(tmp_path, tasks, pool, **parts)
    assert (written.kinds, is_stuck(written, pool)) == (["pool_deadlock"], True)
    assert (written.repaired().kinds, is_stuck(written.repaired(), pool)) == ([], False)


@pytest.mark.parametrize(
    ("tasks", "pool", "parts"),
    [
        (wait(), Pool(2), {}),
        (wait(), Pool(-1), {}),
        (wait("mode='reschedule'"), Pool(1), {}),
        (wait("deferrable=True"), Pool(1), {}),
        (wait(), Pool(1), {"ingest": 'work("load") >> work("later", pool="db")'}),
        (wait(), Pool(1), {"ingest": 'EmptyOperator(task_id="load", pool="db")'}),
        (wait("pool_slots=2"), Pool(3), {"report": CATCHUP}),
        (TWO.format(" >>"), Pool(2), {}),
        (TWO.format(","), Pool(2), {"report": 'schedule="0 2 * * *", max_active_tasks=1'}),
        (wait(), Pool(4), {"report": f"{CATCHUP}, max_active_runs=3"}),
        (wait("max_active_tis_per_dag=3"), Pool(4), {"report": CATCHUP}),
        (wait("depends_on_past=True"), Pool(2), {"report": CATCHUP}),
    ],
)
def test_a_pool_that_keeps_a_slot_free_is_not_reported(tmp_path, tasks, pool, parts):
    written = dags(tmp_path, tasks, pool, **parts)
    assert (written.kinds, is_stuck(written, pool)) == ([], False)


@pytest.mark.parametrize(
    ("tasks", "size", "parts", "is_found"),
    [
        (f'task.branch(lambda ds: ds, task_id="pick")() >> [{TWO.format(",")}]', 2, {}, False),
        ('ExternalTaskSensor.partial(task_id="wait", **LOAD).expand(poke_interval=[1, 2, 3])', 3, {}, True),
        (
            'TriggerDagRunOperator(task_id="go", trigger_dag_id="ingest", pool="db", wait_for_completion=True)',
            1,
            {},
            True,
        ),
        ('TriggerDagRunOperator(task_id="go", trigger_dag_id="ingest", pool="db")', 1, {}, False),
        (wait("execution_date_fn=lambda day: day.replace(hour=2)"), 3, {"report": 'schedule="@hourly"'}, True),
    ],
)
def test_branches_mapping_triggers_and_runs_that_pile_up(tmp_path, tasks, size, parts, is_found):
    assert dags(tmp_path, tasks, Pool(size), **parts).kinds == ["pool_deadlock"] * is_found


def test_a_pool_of_unknown_size_is_noted(tmp_path):
    written = dags(tmp_path, wait(), None)
    assert (written.kinds, written.notes) == ([], ["pool_size"])


OUTSIDE_THE_POOL = {"ingest": 'work("load")', "report": CATCHUP}


@pytest.mark.parametrize(
    ("tasks", "pool", "parallelism", "is_found"),
    [
        (wait(), Pool(-1), 4, True),
        (wait(), Pool(4), 4, True),
        (wait(), Pool(3), 4, False),
        (wait("pool_slots=2"), Pool(7), 4, False),
        (wait("pool_slots=2"), Pool(8), 4, True),
        (wait("max_active_tis_per_dag=3"), Pool(-1), 4, False),
        (wait("mode='reschedule'"), Pool(-1), 1, False),
        (wait("deferrable=True"), Pool(100, include_deferred=True), 1, False),
    ],
)
def test_sensors_can_fill_the_executor_as_far_as_their_pool_lets_them(tmp_path, tasks, pool, parallelism, is_found):
    started_first = tasks.replace("**LOAD", "**LOAD, priority_weight=9")
    written = dags(tmp_path, started_first, pool, parallelism, **OUTSIDE_THE_POOL)
    assert (written.kinds, is_stuck(written, pool)) == (["pool_deadlock"] * is_found, is_found)
    if is_found:
        assert f"`parallelism={parallelism}`" in written.finding["reason"]
        assert (written.repaired().kinds, is_stuck(written.repaired(), pool)) == ([], False)


def test_sensors_that_fill_both_their_pool_and_the_executor_make_one_finding(tmp_path):
    assert dags(tmp_path, wait(), Pool(1), parallelism=1).finding["details"]["pool"] == "db"


@pytest.mark.parametrize(("tasks", "notes"), [(wait(), []), (TWO.format(","), ["parallelism"])])
def test_with_no_airflow_cfg_a_full_executor_is_only_noted(tmp_path, tasks, notes):
    written = dags(tmp_path, tasks, Pool(-1), **OUTSIDE_THE_POOL)
    assert (written.kinds, written.notes) == ([], notes)
