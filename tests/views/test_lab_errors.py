"""The errors that a lab's verdict and its panel show, and the advice beside them."""

import pytest

from dagschool.errors.lab import DagImportFailed, event_of
from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.manifest import Manifest
from dagschool.views.playground import runs, task_log
from dagschool.views.verdict import verdict

LAB = Manifest.load(3)
FIRST, SECOND = list(LAB.scenarios)[:2]
RUN = {"dag_id": "warehouse_load", "run_id": "monday"}


def ended(state):
    """A finding that the run should have ended the other way."""
    other = "failed" if state == "success" else "success"
    states = {"actual": {"load": state}, "expected": {"load": other}, "run_state": state, "expected_run_state": other}
    return {"kind": "states", "ok": False, **RUN, **states, "upstream": {"load": []}, "rules": {}, "errors": {}}


def failure(error):
    return {**RUN, "task_id": "load", "error": error, "log": ""}


def shown(*scenarios):
    return verdict(Verdict(LAB, list(scenarios)), pictures=False).text


@pytest.mark.parametrize(
    ("error", "words"),
    [
        ("AirflowTimetableInvalid: Exactly 5, 6 or 7 columns has to be specified", "minute, hour"),
        ("Traceback (most recent call last):\nTypeError: missing a required argument: 'date'", "Check the spelling"),
        ("TypeError: unsupported operand type(s) for >>: 'list' and 'list'", "cannot join a list to a list"),
    ],
)
def test_an_import_error_gets_the_advice_that_an_exercise_gives(error, words):
    assert words in verdict(Verdict(LAB, [], event_of(DagImportFailed(file="a.py", detail=error)))).text
    assert words in runs({}, [], [{"filename": "a.py", "stack_trace": error}]).text


def test_a_task_that_lacks_a_date_gets_advice():
    error, words = "TypeError: load() missing 1 required positional argument: 'ds'", "A run with no logical date"
    assert words in task_log({"task_id": "load", "state": "failed", "try_number": 1}, error, [], 20).text
    assert words in shown(ScenarioResult(FIRST, [ended("failed")], [failure(error)]))


def test_a_run_that_succeeded_is_not_shown_with_the_error_of_another_try():
    before, _title, after = shown(ScenarioResult(FIRST, [ended("success")], [failure("OSError")])).partition(
        "Other tasks"
    )
    assert "OSError" not in before and "OSError" in after


def test_each_scenario_shows_its_own_error_when_both_use_one_run_id():
    text = shown(
        ScenarioResult(FIRST, [ended("failed")], [failure("OSError")]),
        ScenarioResult(SECOND, [ended("failed")], [failure("ValueError")]),
    )
    assert text.index("OSError") < text.index(LAB.scenarios[SECOND]["title"]["en"]) < text.index("ValueError")


def test_a_scenario_shows_the_error_of_a_run_that_an_earlier_scenario_made():
    text = shown(
        ScenarioResult(FIRST, [{"kind": "equal", "ok": True}], [failure("OSError")]),
        ScenarioResult(SECOND, [ended("failed")]),
    )
    assert "OSError" in text and "Other tasks" not in text


def test_the_panel_shows_the_learners_line_of_an_import_error():
    theirs = '  File "/tmp/lab/10/dags/a.py", line 7, in <module>\n    load()\n'
    airflows = '  File "/venv/airflow/operator.py", line 1, in __init__\n    call()\n' * 9
    text = runs({}, [], [{"filename": "a.py", "stack_trace": f"{theirs}{airflows}TypeError: retrys"}]).text
    assert 'File "dags/a.py", line 7' in text and "operator.py" not in text


def test_a_finding_that_a_scenario_repeats_is_shown_once():
    once, thrice = (shown(ScenarioResult(FIRST, [ended("success")] * times)) for times in (1, 3))
    assert once == thrice != shown(ScenarioResult(FIRST, [ended("success"), ended("failed")]))


def test_runs_that_ended_alike_share_one_table_with_the_error_of_each():
    tuesday = {"run_id": "tuesday"}
    findings, failures = (
        [ended("failed"), ended("failed") | tuesday],
        [failure("KeyError"), failure("OSError") | tuesday],
    )
    text = shown(ScenarioResult(FIRST, findings, failures))
    assert "2 runs ended like this" in text and text.count("What happened") == 1
    assert "KeyError" in text and "OSError" in text and "Other tasks" not in text
