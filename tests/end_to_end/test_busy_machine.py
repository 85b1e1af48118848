"""A verdict depends on the learner's code alone: not on a slow machine, and not on a fault of Airflow's."""

import signal
from pathlib import Path

import pytest

from dagschool.lab.host.container import Engine
from dagschool.lab.manifest import Manifest
from dagschool.lab.processes import signal_each, working_in
from tests.end_to_end.learner import SOLUTION, Learner, until, until_line
from tests.end_to_end.variants import solved

LIVE = Manifest.load(1)
LOAD = "dags/incremental_load.py"


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    with Learner(tmp_path_factory.mktemp("workspace"), DAGSCHOOL_RUNTIME="local") as learner:
        learner.ok("check", "10", "--solution")
        yield learner


@pytest.fixture
def right_answer(learner):
    (learner.workspace.private / "progress.json").unlink(missing_ok=True)
    return solved(LIVE, learner.workspace.lab(LIVE.name)) / LOAD


def in_the_task(dag, line):
    """Make this the first line of `load`."""
    before, definition, after = dag.read_text().partition("    def load(")
    signature, newline, body = after.partition(":\n")
    dag.write_text(f"{before}{definition}{signature}{newline}        {line}\n{body}")


def signal_in_check(learner, component, number):
    """As soon as the check has started this component."""

    def processes():
        folders = Path(learner.session.place).glob(f"airflow/check_*/{component}")
        return [process for folder in folders for process in working_in(folder)]

    signal_each(until(processes), number)


def test_a_right_answer_passes_on_a_twentieth_of_a_core(tmp_path):
    with Learner(tmp_path, DAGSCHOOL_RUNTIME="docker") as learner:
        learner.ok("check", "10", "--solution")
        Engine("docker")("update", "--cpus=0.05", learner.session.place).check_returncode()
        # About a second of work, which under the cap outlasts the scenario's limit of 20 s.
        slow = (
            "if params['day'].endswith('16'):\n            while __import__('time').thread_time() < began + 1.2: pass"
        )
        first = "began = __import__('time').thread_time()\n        "
        learner.dag.write_text(
            SOLUTION.replace("day = delivery(params)", f"{first}{slow}\n        day = delivery(params)")
        )
        assert "This machine is busy" in learner.ok("check", "10")


def test_a_stalled_api_server_costs_a_second_try_and_not_the_verdict(learner, right_answer):
    check = learner.begin("check", "01")
    until_line(check, "1/")
    signal_in_check(learner, "api-server", signal.SIGSTOP)
    printed, progress = check.communicate()
    assert check.returncode == 0 and "starting again" in progress, printed + progress


def test_trouble_in_every_try_gives_no_verdict_and_records_nothing(learner, right_answer):
    check = learner.begin("check", "01")
    for _try in range(3):
        until_line(check, "1/")
        signal_in_check(learner, "api-server", signal.SIGKILL)
    assert "there is no verdict" in check.communicate()[1] and check.returncode == 2
    assert learner.workspace.read("progress") == {}


@pytest.mark.parametrize("victim", ["getpid", "getppid"], ids=["the task", "its worker"])
def test_a_task_that_the_machine_kills_is_tried_again(learner, right_answer, tmp_path, victim):
    (once := tmp_path / "once").touch()
    in_the_task(
        right_answer,
        f"import os; os.path.exists(once := {str(once)!r}) and (os.remove(once), os.kill(os.{victim}(), 9))",
    )
    assert "starting again" in learner.ok("check", "01")


@pytest.mark.parametrize(
    "body", ["pass", "sum(range(100_000)), __import__('time').sleep(0.0001)"], ids=["busy", "pausing"]
)
def test_an_endless_loop_on_the_live_scheduler_is_stopped_by_its_cpu_time(learner, right_answer, body):
    in_the_task(right_answer, f"while True: {body}")
    problem = learner.json("check", "01")["problem"]
    assert problem["kind"] == "too_long" and "after `5` s" in problem["message"]
    assert "incremental_load.load: running" in problem["message"]
    assert "has not returned" in learner.ok("hint", "01")


def test_a_task_that_fails_on_the_live_scheduler_shows_its_error_and_log(learner, right_answer):
    in_the_task(right_answer, "print('about to divide'); 1 / 0")
    code, printed = learner("check", "01")
    assert code == 1 and "load: ZeroDivisionError" in printed
    assert "about to divide" in printed and f'File "{LOAD}", line' in printed


def test_a_task_that_ends_its_own_process_is_the_learners_fault(learner, right_answer):
    in_the_task(right_answer, "__import__('os')._exit(0)")
    assert learner("check", "01")[0] == 1
