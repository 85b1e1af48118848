"""The kernel, the command and the container, each killed in the middle of a start, a check and a reset.

tests/workspace kills a reset at every one of its steps.
"""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from dagschool.lab.host.container import Engine
from dagschool.lab.processes import is_alive
from tests.end_to_end.learner import SOLUTION, STARTER, Learner, until, until_line

ENDLESS = STARTER.replace("day = delivery(params)", "while True: pass")
MIDDLE = {"start": "loading Airflow", "check": "1/5"}


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    with Learner(tmp_path_factory.mktemp("workspace"), DAGSCHOOL_RUNTIME="docker") as learner:
        learner.ok("check", "10", "--solution")
        yield learner


@contextmanager
def kernel_running(learner, code):
    manager, client = start_new_kernel(startup_timeout=300, env=learner.environment)
    try:
        client.execute(f"import dagschool; lab = dagschool.Lab(10, {str(learner.workspace.root)!r}); {code}")
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)  # SIGKILL, to its whole group.


def kill_kernel(learner, action):
    with kernel_running(learner, f"lab.{action}()") as client:
        while MIDDLE[action] not in str(client.get_iopub_msg(timeout=300)["content"].get("data")):
            pass


def begin(learner, action):
    command = learner.begin("up" if action == "start" else action, "10")
    until_line(command, MIDDLE[action])
    return command


def kill_command(learner, action):
    with begin(learner, action) as command:
        command.kill()


def kill_container(learner, action):
    command = begin(learner, action)
    Engine("docker")("kill", learner.session.place).check_returncode()
    assert "Traceback" not in command.communicate()[1] and command.returncode == 2


@pytest.mark.parametrize("kill", [kill_kernel, kill_command, kill_container])
@pytest.mark.parametrize("action", MIDDLE)
def test_nothing_is_lost_and_the_next_command_works(learner, action, kill):
    learner.ok("down") if action == "start" else learner.ok("up")
    learner.dag.write_text(ENDLESS)
    kill(learner, action)
    assert learner.dag.read_text() == ENDLESS
    learner.dag.write_text(SOLUTION)
    learner.ok("up")
    learner.ok("check", "10")
    listing = ["exec", learner.session.place, "ls", "/tmp/lab/airflow"]
    until(lambda: "last-check" in (left := Engine("docker")(*listing).stdout) and "check_" not in left)


def test_a_reset_needs_no_container(learner):
    learner.ok("up")
    learner.dag.write_text("# mine\n")
    reset = learner.begin("reset", "10")
    Engine("docker")("kill", learner.session.place).check_returncode()
    assert reset.communicate() and reset.returncode == 0
    assert learner.dag.read_text() == STARTER
    assert [path.read_text() for path in learner.workspace.root.glob("backups/*/dags/*.py")] == ["# mine\n"]
    learner.ok("check", "10", "--solution")


def test_a_local_lab_killed_while_it_makes_its_first_database_leaves_nothing_running(tmp_path):
    def migrating():
        ours = [each for each in psutil.process_iter(["cwd", "cmdline"]) if each.info["cwd"] == learner.session.place]
        return [each for each in ours if "migrate" in (each.info["cmdline"] or ())]

    variables = {"DAGSCHOOL_RUNTIME": "local", "DAGSCHOOL_CACHE": str(tmp_path / "cache")}
    with Learner(tmp_path / "workspace", **variables) as learner:
        command = begin(learner, "start")
        first = until(migrating)[0].parent()
        started, place = first.children(recursive=True), Path(learner.session.place)
        os.kill(first.pid, signal.SIGKILL)
        assert "did not start" in command.communicate()[1]
        until(lambda: not any(map(is_alive, started)), 20)
        assert not place.exists()
        learner.ok("check", "10", "--solution")
