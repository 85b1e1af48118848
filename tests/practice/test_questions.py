"""The code that a question shows, built by real Airflow and read back, gives the question's answer."""

import subprocess
import sys
from collections import Counter
from datetime import timedelta
from random import Random

import pendulum
import pytest
from airflow import sdk
from airflow.configuration import conf
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import BranchPythonOperator

from dagschool import Flow, Schedule, i18n, quiz, recovery, simulate
from dagschool.models.scheduler import AssetEvent
from dagschool.models.waiting import deltas
from dagschool.practice.dates import delta
from dagschool.practice.session import PARTS, Quiz, Session
from dagschool.views.practice import Practice
from dagschool.views.questions import asked, explained
from dagschool.views.reference import limit_defaults

NAMES = {name: getattr(sdk, name) for name in ("DAG", "Asset", "CronDataIntervalTimetable", "CronPartitionTimetable")}
NAMES |= {
    "pendulum": pendulum,
    "timedelta": timedelta,
    "BashOperator": BashOperator,
    "BranchPythonOperator": BranchPythonOperator,
}


def from_real_dags(question):
    exec(question.code, names := dict(NAMES))
    kind, given, ingest, report = question.kind, question.values, names.get("ingest"), names.get("report")
    if kind == "first_run":
        run = Schedule.from_dag(ingest).runs(pendulum.parse(given["now"], tz=given["zone"]), 1)[0]
        return run.run_after.in_timezone(given["zone"]).format("YYYY-MM-DD HH:mm")
    if kind in ("ds", "partition_key"):
        due = pendulum.parse(given["due"], tz=given["zone"])
        return getattr(Schedule.from_dag(ingest).between(due, due)[0], kind)
    if kind == "delta":
        found = deltas(report, ingest, report.start_date + timedelta(days=5)).delta
        return "none" if found is None else f"timedelta(hours={found.total_seconds() / 3600:g})"
    if kind == "tries":
        load = simulate(ingest, failures={"load": given["failures"]}, seconds=60).task("ingest", "load")
        assert load.history == question.evidence.task("ingest", "load").history  # The chart draws this code's delays.
        return f"{load.states.count('running')}, {load.state}"
    if kind == "waiting":
        played = simulate(ingest, {"warehouse": given["slots"]}, {"parallelism": given["parallelism"]}, seconds=60)
        return played.why("ingest", given["task"], at=30).limit
    if kind == "hung":
        result = recovery(ingest, "load", "hangs")
        return "endless" if result.state == "running" else f"{result.end:g}, {result.state}"
    if kind == "order":
        return simulate(ingest, {"db": 1}).order[0]
    if kind == "assets":
        BashOperator(task_id="publish", bash_command="true", dag=report)
        updates = enumerate(given["updates"].split(", "), 1)
        events = [AssetEvent(names[name], at=timedelta(minutes=number)) for number, name in updates]
        runs = [run for run in simulate(report, actions=events, until=timedelta(minutes=9)).runs if run.state]
        return str(int(runs[0].created // 60)) if runs else "never"
    choose = {"choose": report.get_task("choose").python_callable()} if report.has_task("choose") else {}
    [outcome] = Flow.from_dag(report).outcomes(fail=given["failing"].split(), choose=choose)
    return outcome.run_state if kind == "run_state" else outcome.states[given.get("task", "join")]


@pytest.mark.parametrize("maker", PARTS["all"], ids=lambda maker: maker.__name__)
def test_the_shown_code_gives_the_answer_and_no_one_option_is_usually_right(maker):
    questions = [maker(Random(seed)) for seed in range(8 if maker.__name__ == "delta" else 25)]
    for question in questions:
        assert from_real_dags(question) == question.answer, question
        assert question.options.count(question.answer) == 1 < len(question.options)
    assert max(Counter(question.options.index(question.answer) for question in questions).values()) < 0.85 * len(
        questions
    )
    for language, question in zip(i18n.LANGUAGES, questions, strict=False):
        with i18n.using(language):
            assert question.code in asked(question).text and explained(question).text


def test_a_kind_that_was_answered_wrongly_comes_back_more_often_until_it_is_answered_rightly():
    session, kinds = Session("branching", seed=1), Counter()
    for _, question in zip(range(60), session.questions(), strict=False):
        session.record(question, question.answer if question.kind == "join" else "no")
        kinds[question.kind] += 1
    assert kinds["run_state"] > 4 * kinds["join"]
    for _, question in zip(range(10), session.questions(), strict=False):
        session.record(question, question.answer)
    assert set(session.weights.values()) == {1}


@pytest.mark.parametrize("part", PARTS)
def test_a_seed_gives_a_fixed_quiz_of_ten(part):
    def texts(seed):
        return [asked(question).text for question in Quiz(part, seed).questions()]

    assert len(set(texts(1))) == 10 and texts(1) == texts(1) != texts(2)


def test_the_widget_takes_one_answer_for_each_question_and_gives_the_score():
    widget = quiz("branching")
    for number in range(10):
        assert f"Question {number + 1} of 10" in widget.top.value and not widget.result.value and widget.next.disabled
        question = widget.question
        widget.choice.value = question.answer if number < 7 else min(set(question.options) - {question.answer})
        assert ("Correct." in widget.result.value) == (number < 7) and "<img" in widget.result.value
        if not widget.next.disabled:
            widget.next.click()
    assert "Your score is 7 of 10" in widget.result.value and isinstance(widget, Practice)


def test_practice_and_the_reference_import_no_airflow():
    program = """
import sys, dagschool
from dagschool.practice.dates import delta
from dagschool.practice.session import Quiz
from dagschool.views.questions import explained
[explained(question) for seed in (1, 2) for question in Quiz("all", seed).questions()]
dagschool.practise(), dagschool.date_table(), dagschool.state_table(), dagschool.limit_table()
assert "airflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_references_defaults_are_airflows():
    with sdk.DAG("defaults") as dag:
        task = BashOperator(task_id="task", bash_command="true")
    real = {"parallelism": conf.getint("core", "parallelism")}
    real["default_pool"] = conf.getint("core", "default_pool_task_slot_count")
    real |= {name: getattr(dag, name) for name in ("max_active_runs", "max_active_tasks")}
    real |= {name: getattr(task, name) for name in ("max_active_tis_per_dag", "max_active_tis_per_dagrun")}
    assert limit_defaults() == real


def test_the_picture_for_a_delta_names_both_dags():
    text = explained(delta(Random(1))).text
    assert "ingest: Cron" in text and "report: Cron" in text and "Airflow 3" not in text
