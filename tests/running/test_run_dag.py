"""`run_dag` against `dag.test()`, which runs the same Dag with a database and an API server."""

import os
import signal
import subprocess
import sys
from datetime import timedelta

import pendulum
import pytest
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, CronDataIntervalTimetable, CronPartitionTimetable, Param, Variable, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from dagschool import Schedule, run_dag
from dagschool.errors import running as errors
from dagschool.views.dag_run import dag_run

START = pendulum.datetime(2025, 1, 1, tz="Asia/Seoul")
DAY = pendulum.datetime(2025, 1, 10, 2, tz="Asia/Seoul")


def busy_dag(seen):
    timetable = CronDataIntervalTimetable("0 2 * * *", timezone="Asia/Seoul")
    retried = {"retries": 2, "retry_delay": timedelta()}
    with DAG("run_dag_busy", schedule=timetable, start_date=START, params={"city": "seoul"}) as dag:

        @task(multiple_outputs=True)
        def dates(ds, logical_date, data_interval_start, data_interval_end, params, run_id):
            seen["dates"] = [ds, logical_date, data_interval_start, data_interval_end, params["city"], run_id]
            return {"day": ds, "pair": (1, 2), "when": logical_date}

        @task(**retried)
        def flaky(ti, pair, when):
            seen.setdefault("flaky", []).append([ti.try_number, pair, when, ti.xcom_pull("flaky", key="left")])
            ti.xcom_push("left", "over")
            if ti.try_number < 2:
                raise ConnectionError("not yet")

        @task(**retried, on_failure_callback=lambda context: seen.update(callback=str(context["exception"])))
        def hopeless():
            raise AirflowFailException("no use")

        @task
        def skips():
            raise AirflowSkipException

        @task.branch
        def choose():
            return "chosen"

        @task.short_circuit
        def stop():
            return False

        @task(trigger_rule="none_failed")
        def join(ti):
            seen["join"] = [ti.xcom_pull("chosen"), ti.xcom_pull("unchosen"), ti.xcom_pull(["chosen", "skips"])]

        found = dates()
        flaky(pair=found["pair"], when=found["when"])
        chosen = BashOperator(task_id="chosen", bash_command="echo {{ ds_nodash }} {{ params.city }}")
        choose() >> [chosen, EmptyOperator(task_id="unchosen")] >> (joined := join())
        skips() >> joined
        hopeless() >> EmptyOperator(task_id="after_failure")
        stop() >> EmptyOperator(task_id="stopped") >> EmptyOperator(task_id="also_stopped", trigger_rule="all_done")
    return dag


def test_tasks_see_and_end_as_in_a_run_with_a_database():
    from dagschool.rehearsal import Rehearsal

    real, ours = {}, {}
    records = Rehearsal(busy_dag(real)).schedule(DAY)
    dag = busy_dag(ours)
    result = run_dag(dag, Schedule.from_dag(dag).run_dated(DAY))
    assert ours == real and len(real) == 4
    assert result.states == {record.task_id: record.state for record in records}
    assert set(result.states.values()) == {"success", "failed", "skipped", "upstream_failed"}
    assert [result.tasks[name].tries for name in ("flaky", "hopeless")] == [2, 1]
    assert result.state == "failed"
    with pytest.raises(AirflowFailException):
        result.returned("after_failure")
    assert "echo 20250109 seoul" in dag_run(result).text and "AirflowFailException: no use" in dag_run(result).text


def one_task(function, **options):
    with DAG("one", **options) as dag:
        task(task_id="only")(function)()
    return dag


def test_a_manual_run_with_no_date_has_no_ds():
    result = run_dag(one_task(lambda **context: context["ds"]))
    assert isinstance(result.tasks["only"].error, KeyError) and result.state == "failed"


def test_conf_variables_and_the_clock_reach_the_task():
    def work(params):
        return [params["n"], Variable.get("a"), Variable.get("b", default=0), pendulum.now("UTC").day]

    dag = one_task(work, params={"n": 1})
    assert run_dag(dag, DAY, conf={"n": 2}, variables={"a": "x"}).returned("only") == [2, "x", 0, 9]
    assert run_dag(dag, DAY, variables={"a": "x"}, now=DAY.add(days=3)).returned("only") == [1, "x", 0, 12]


def test_a_partitioned_run_has_its_key_and_its_date():
    timetable = CronPartitionTimetable("0 2 * * *", timezone="Asia/Seoul", run_offset=-1, key_format="%Y-%m-%d")
    dag = one_task(
        lambda partition_key, partition_date: [partition_key, partition_date], schedule=timetable, start_date=START
    )
    [run] = Schedule.from_dag(dag).between(DAY, DAY)
    assert run_dag(dag, run).returned("only") == ["2025-01-09", DAY.subtract(days=1)]


def test_conf_that_a_param_refuses_is_a_message():
    with pytest.raises(errors.BadParams, match="'x' is not of type 'integer'"):
        run_dag(one_task(lambda: 1, params={"n": Param(1, type="integer")}), conf={"n": "x"})


def test_a_triggered_run_is_recorded():
    with DAG("parent") as dag:
        TriggerDagRunOperator(task_id="start", trigger_dag_id="child", logical_date="{{ logical_date }}")
    result = run_dag(dag, DAY)
    assert result.state == "success" and [(run.dag_id, run.logical_date) for run in result.triggered] == [
        ("child", DAY)
    ]


def test_a_template_that_fails_is_the_tasks_error_and_is_not_logged(caplog):
    with DAG("typo") as dag:
        BashOperator(task_id="only", bash_command="echo {{ dss }}")
    assert "'dss' is undefined" in str(run_dag(dag, DAY).tasks["only"].error) and not caplog.records


def test_a_run_dated_before_the_start_has_no_tasks():
    result = run_dag(one_task(lambda: 1, start_date=START), START.subtract(days=1))
    assert (result.state, result.tasks) == ("success", {}) and "no tasks" in dag_run(result).text


def test_a_sensor_looks_once_and_leaves_the_run_unfinished():
    with DAG("waits") as dag:
        PythonSensor(task_id="wait", python_callable=lambda: False) >> EmptyOperator(task_id="then")
    result = run_dag(dag, DAY)
    assert (result.state, result.states) == ("running", {"wait": "running", "then": None})


def test_what_needs_a_scheduler_or_a_database_is_refused_by_name():
    with DAG("mapped") as mapped:
        BashOperator.partial(task_id="each").expand(bash_command=["true"])
    with DAG("asks") as asks:
        ExternalTaskSensor(task_id="wait", external_dag_id="other")
    with pytest.raises(errors.NotCovered, match="`each` uses `expand`"):
        run_dag(mapped)
    with pytest.raises(errors.RequestNotCovered, match="GetDRCount"):
        run_dag(asks, DAY)


def test_the_process_is_left_as_it_was():
    before = dict(os.environ), signal.getsignal(signal.SIGTERM), pendulum.now().year
    run_dag(one_task(lambda: 1), pendulum.datetime(2001, 1, 1))
    assert (dict(os.environ), signal.getsignal(signal.SIGTERM), pendulum.now().year) == before


def test_setting_the_clock_neither_loads_pytest_nor_keeps_a_learner_from_it():
    code = "import sys, dagschool.running.clock; assert '_pytest' not in sys.modules; import pytest"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_cleared_task_counts_on_and_has_its_retries_again():
    numbers = []

    def fails(ti):
        numbers.append(ti.try_number)
        raise ConnectionError

    result = run_dag(one_task(fails, default_args={"retries": 1}), earlier_tries=2)
    assert (numbers, result.tasks["only"].tries, result.state) == ([3, 4], 2, "failed")


def test_a_task_can_read_the_states_of_its_own_run_only():
    with DAG("report") as dag:

        @task(trigger_rule="all_done")
        def look(ti, params):
            return ti.get_task_states(dag_id=params["dag"], run_ids=[ti.run_id])[ti.run_id]

        task(lambda: 1 / 0, task_id="load")() >> look() >> EmptyOperator(task_id="later")
    assert run_dag(dag, conf={"dag": "report"}).returned("look") == {"load": "failed", "look": "running", "later": None}
    with pytest.raises(errors.RequestNotCovered):
        run_dag(dag, conf={"dag": "another"})


def test_a_task_that_waits_for_its_triggered_run_leaves_the_run_unfinished():
    with DAG("parent") as dag:
        TriggerDagRunOperator(task_id="start", trigger_dag_id="child", trigger_run_id="one", wait_for_completion=True)
    result = run_dag(dag, DAY)
    assert (result.states, [run.run_id for run in result.triggered]) == ({"start": "running"}, ["one"])
    assert run_dag(one_task(lambda run_id: run_id), run_id="one").returned("only") == "one"
