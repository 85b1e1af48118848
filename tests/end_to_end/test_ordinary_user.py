"""A user who is not root, in an awkward folder, zone and locale, with an Airflow of their own."""

import contextlib
import grp
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.end_to_end.learner import SOLUTION, copy_course, until

NOBODY = 65534
DAG = "workspace/labs/10-join-rules/dags/daily_report.py"


class User:
    """Under root, this is `nobody` in Docker's group, with the system's Python, since root's own may be private."""

    def __init__(self, home):
        self.course, self.own_airflow = home / "دورة Airflow 강좌", home / "their airflow"
        self.own_airflow.mkdir()
        copy_course(self.course)
        root = os.geteuid() == 0
        python = shutil.which("python3", path=os.defpath) if root else sys.executable
        uv = [sys.executable, "-m", "uv"]  # The system's Python may have no `venv` of its own.
        for command in (
            [*uv, "venv", "--python", python],
            [*uv, "pip", "install", "--python=.venv", "uv"],
            ["make", "setup"],
        ):
            subprocess.run(command, cwd=self.course, env=os.environ | {"UV_LINK_MODE": "copy"}, check=True)
        self.who = {"user": NOBODY, "group": NOBODY, "extra_groups": [grp.getgrnam("docker").gr_gid]} if root else {}
        if root:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", home], check=True)
        self.environment = {
            **{"HOME": str(home), "PATH": f"{Path(shutil.which('docker')).parent}:{os.defpath}"},
            **{"LANG": "C", "LC_ALL": "C", "TZ": "America/St_Johns", "AIRFLOW_HOME": str(self.own_airflow)},
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{self.own_airflow}/theirs.db",
        }

    def __call__(self, program, *arguments, code=0, **variables):
        command = [self.course / ".venv/bin" / program, *arguments]
        options = {"cwd": self.course, "env": self.environment | variables, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run(command, **options, **self.who)
        assert done.returncode == code, done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout or done.stderr


@pytest.fixture(scope="module")
def user():
    with tempfile.TemporaryDirectory() as home:
        yield (user := User(Path(home)))
        user("dagschool", "lab", "down")
        assert not list(user.own_airflow.iterdir()) and not Path(home, "airflow").exists()


def test_the_arabic_lessons_pass_in_new_kernels(user):
    assert " passed" in user("python", "-m", "pytest", "-n2", "--dist=loadscope", "notebooks/ar")


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_a_lab_is_started_repaired_and_reset(user, runtime):
    user("dagschool", "lab", "down")
    user("dagschool", "lab", "up", "--lang=ko", DAGSCHOOL_RUNTIME=runtime)
    assert json.loads(user("dagschool", "lab", "status", "--json"))["runtime"] == runtime
    user("dagschool", "lab", "check", "10", code=1)
    (user.course / DAG).write_text(SOLUTION)
    user("dagschool", "lab", "check", "10")
    user("dagschool", "lab", "check", "04", "--solution")
    user("dagschool", "lab", "reset", "10")


def lab_processes(account):
    every = psutil.process_iter(["uids", "cmdline"])
    return {
        each
        for each in every
        if each.info["uids"].real == account and "dagschool.lab.inside" in (each.info["cmdline"] or ())
    }


def is_hidden(process):
    """Linux gives the files of a process that may not be inspected to root."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{process.pid}/environ").stat().st_uid == 0
    return False


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_airflow_runs_as_them_and_down_finds_the_workers_of_a_dead_scheduler(user, runtime):
    user("dagschool", "lab", "down")
    before = lab_processes(account := user.who.get("user", os.getuid()))
    user("dagschool", "lab", "up", "05", DAGSCHOOL_RUNTIME=runtime)
    # Its Dags start unpaused. A worker that has run a task hides its working directory from all but root.
    wait = "import dagschool; api = dagschool.Lab(5).api()\nwhile 'failed' not in api.get('dags/refunds/dagRuns').text: pass"
    user("python", "-c", wait)
    worker = min(filter(is_hidden, lab_processes(account) - before), key=lambda process: process.pid)
    worker.parent().kill()
    user("dagschool", "lab", "down")
    until(lambda: not lab_processes(account) - before, 20)


def test_a_lab_notebook_passes(user):
    assert " passed" in user("python", "-m", "pytest", "labs/ko/10-join-rules.ipynb", DAGSCHOOL_RUNTIME="docker")


@pytest.mark.parametrize("name", [DAG, "workspace/.dagschool/settings.json"])
def test_a_file_that_they_cannot_read_is_named_and_kept(user, name):
    user("dagschool", "lab", "status", "--lang=ko")
    (file := user.course / name).chmod(0)
    try:
        assert f"Could not read `{file}`" in user("dagschool", "lab", "check", "10", "--lang=en", code=2)
    finally:
        file.chmod(0o600)
