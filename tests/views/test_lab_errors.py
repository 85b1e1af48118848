"""The errors that a lab's verdict and its panel show, and the advice beside them."""

import pytest

from dagschool.errors.lab import DagImportFailed, event_of
from dagschool.lab.checks.expect import Expect
from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.manifest import Manifest
from dagschool.views.playground import runs, task_log
from dagschool.views.verdict import verdict

LAB = Manifest.load(3)
FIRST, SECOND = list(LAB.scenarios)[:2]
RUN = {"dag_id": "warehouse_load", "run_id": "monday"}


def ended(state, *errors, should=None):
    """A finding about a run with these failures. By default it should have ended the other way."""
    other = should or ("failed" if state == "success" else "success")
    states = {"actual": {"load": state}, "expected": {"load": other}, "run_state": state, "expected_run_state": other}
    shape = {"upstream": {"load": []}, "rules": {}, "errors": {}, "waiting": {}}
    return {"kind": "states", "ok": state == other, **RUN, **states, **shape, "failed": list(errors)}


def failure(error):
    return {**RUN, "id": error, "task_id": "load", "error": error, "log": ""}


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
    assert words in shown(ScenarioResult(FIRST, [ended("failed", error)], [failure(error)]))


def test_a_run_that_succeeded_is_not_shown_with_the_error_of_another_try():
    before, _title, after = shown(ScenarioResult(FIRST, [ended("success")], [failure("OSError")])).partition(
        "Other tasks"
    )
    assert "OSError" not in before and "OSError" in after


def test_each_scenario_shows_its_own_error_when_both_use_one_run_id():
    text = shown(
        ScenarioResult(FIRST, [ended("failed", "OSError")], [failure("OSError")]),
        ScenarioResult(SECOND, [ended("failed", "ValueError")], [failure("ValueError")]),
    )
    assert text.index("OSError") < text.index(LAB.scenarios[SECOND]["title"]["en"]) < text.index("ValueError")


def test_a_scenario_shows_the_error_of_a_run_that_an_earlier_scenario_made():
    text = shown(
        ScenarioResult(FIRST, [{"kind": "equal", "ok": True}], [failure("OSError")]),
        ScenarioResult(SECOND, [ended("failed", "OSError")]),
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
        [ended("failed", "KeyError"), ended("failed", "OSError") | tuesday],
        [failure("KeyError"), failure("OSError") | tuesday],
    )
    text = shown(ScenarioResult(FIRST, findings, failures))
    assert "2 runs ended like this" in text and text.count("What happened") == 1
    assert "KeyError" in text and "OSError" in text and "Other tasks" not in text


def test_an_error_that_a_passed_scenario_wanted_is_kept_apart_from_the_learners_own():
    wanted = ScenarioResult(FIRST, [ended("failed", "OSError", should="failed")], [failure("OSError")])
    text = shown(wanted, ScenarioResult(SECOND, [ended("success")], [failure("KeyError")]))
    places = [text.index(words) for words in ("Other tasks", "KeyError", "on purpose", "OSError")]
    assert places == sorted(places)


def test_a_failed_scenario_shows_the_errors_of_a_run_that_ended_as_it_should():
    """Such as an alert that crashes, in a run that was meant to fail."""
    expect = Expect()
    expect.equal("rows", 1, 2)
    findings = [ended("failed", "TypeError", should="failed"), *expect.findings]
    text = shown(ScenarioResult(FIRST, findings, [failure("TypeError")]), ScenarioResult(SECOND, [ended("success")]))
    assert text.index("on purpose") < text.index("TypeError") < text.index(LAB.scenarios[SECOND]["title"]["en"])


def test_only_the_cases_that_went_wrong_get_their_headings():
    expect = Expect()
    for case, rows in ("no_rows_yet", "111"), ("grown", "right"), ("empty_marker", "333"):
        expect.case(case)
        expect.equal("rows", rows, "right")
    text = shown(ScenarioResult(FIRST, expect.findings))
    order = LAB.cases["no_rows_yet"]["en"], "111", LAB.cases["empty_marker"]["en"], "333"
    assert sorted(order, key=text.index) == list(order) and LAB.cases["grown"]["en"] not in text
