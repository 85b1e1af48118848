"""When the learner's Airflow may sleep."""

import os
import time
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from airflow.sdk import DAG, task
from sqlalchemy import create_engine, text

from dagschool.lab.inside.sleep import CALLED, LOOKED, SECONDS_AWAKE, Sleep
from dagschool.rehearsal import Rehearsal


@pytest.fixture
def clock():
    with time_machine.travel(datetime.now(UTC), tick=False) as clock:
        yield clock


@pytest.fixture
def sleep(airflow_db, migrated_db, tmp_path, clock):
    sleep = Sleep(tmp_path, f"sqlite:///{migrated_db}", needed=time.time())
    call(sleep)
    for table in "task_instance", "dag_run":  # Each test leaves its runs behind.
        sql(sleep, f"DELETE FROM {table}")
    sql(sleep, "UPDATE dag SET is_paused = 1")
    return sleep


def look(sleep, file=LOOKED):
    os.utime(sleep.folder / file, (time.time(), time.time()))


def call(sleep):
    look(sleep)
    look(sleep, CALLED)


def sql(sleep, statement, **values):
    with create_engine(sleep.database).begin() as connection:
        connection.execute(text(statement), values)


def store_a_dag():
    with DAG("nightly", schedule="@daily", start_date=datetime(2025, 1, 1, tzinfo=UTC)) as dag:
        task(lambda: None, task_id="load")()
    return Rehearsal(dag)


@pytest.mark.parametrize("need", [look, Sleep.edit])
def test_a_look_or_an_edit_keeps_it_awake_for_a_while(sleep, clock, need):
    clock.shift(SECONDS_AWAKE + 1)
    assert sleep.is_time(checking=False)
    need(sleep)
    clock.shift(SECONDS_AWAKE - 1)
    assert not sleep.is_time(checking=False)
    clock.shift(2)
    assert sleep.is_time(checking=False)


@pytest.mark.parametrize(("request_", "sleeps"), [(look, True), (call, False)])
def test_it_sleeps_through_a_check_unless_a_request_needs_it(sleep, clock, request_, sleeps):
    clock.shift(1)
    assert sleep.is_time(checking=True)
    clock.shift(1)
    request_(sleep)
    assert sleep.is_time(checking=True) == sleeps


def test_a_run_that_the_learner_watches_goes_on_during_a_check(sleep, clock):
    store_a_dag().trigger(datetime.now(UTC) - timedelta(days=1))
    sql(sleep, "UPDATE dag_run SET state = 'queued'")
    clock.shift(SECONDS_AWAKE + 1)
    assert sleep.is_time(checking=True)
    clock.shift(2)
    look(sleep)
    assert not sleep.is_time(checking=True) and sleep.is_left_alone_in_a_check()


def test_a_call_between_two_checks_does_not_keep_it_awake_through_the_second(sleep, clock):
    clock.shift(1)
    assert sleep.is_time(checking=True)
    clock.shift(0.3)
    call(sleep)
    assert not sleep.is_time(checking=False)
    clock.shift(0.3)
    sleep.begin_check()
    assert sleep.is_time(checking=True)


def test_an_edit_is_parsed_after_a_long_check(sleep, clock):
    sleep.edit()
    for _second in range(5 * SECONDS_AWAKE):
        clock.shift(1)
        assert sleep.is_time(checking=True)
    clock.shift(2)
    assert not sleep.is_time(checking=False)


@pytest.mark.parametrize(("paused", "hours_ahead", "sleeps"), [(0, 0, False), (0, 1, True), (1, 0, True)])
def test_it_is_awake_when_a_run_is_due(sleep, clock, paused, hours_ahead, sleeps):
    store_a_dag()
    clock.shift(SECONDS_AWAKE + 1)
    due = f"{datetime.now(UTC) + timedelta(hours=hours_ahead):%Y-%m-%d %H:%M:%S.%f}"
    sql(sleep, "UPDATE dag SET is_paused = :paused, next_dagrun_create_after = :due", paused=paused, due=due)
    assert sleep.is_time(checking=False) == sleeps


@pytest.mark.parametrize(("state", "sleeps"), [("running", False), ("deferred", False), ("up_for_retry", True)])
def test_a_check_never_interrupts_a_task(sleep, clock, state, sleeps):
    store_a_dag().trigger(datetime.now(UTC) - timedelta(days=1))
    sql(sleep, "UPDATE dag SET is_paused = 1")
    sql(sleep, "UPDATE task_instance SET state = :state", state=state)
    sql(sleep, "UPDATE dag_run SET state = 'running'")
    clock.shift(SECONDS_AWAKE + 1)
    assert sleep.is_time(checking=True) == sleeps
    clock.shift(SECONDS_AWAKE + 1)
    assert not sleep.is_time(checking=False)
