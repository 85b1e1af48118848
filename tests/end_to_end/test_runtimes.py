"""Lab 10 from start to finish under Docker, Podman and local processes, with the faults that each can meet."""

import shutil
import signal
import socket
import sys
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
import pytest

from dagschool import Lab
from dagschool.lab.host.container import Engine
from dagschool.lab.processes import kill_all, signal_each, working_in
from tests.end_to_end.learner import SOLUTION, STARTER, Learner, until, until_line


@pytest.fixture(scope="module", params=["docker", "podman", "local"])
def learner(request, tmp_path_factory):
    """With an awkward folder, locale and zone, and an Airflow of their own that must stay untouched."""
    home = tmp_path_factory.mktemp("home")
    (own := home / "their-airflow").mkdir()
    variables = {"LANG": "C", "LC_ALL": "C", "TZ": "Asia/Seoul", "AIRFLOW_HOME": str(own)}
    variables |= {
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{own}/theirs.db",
        "DAGSCHOOL_RUNTIME": request.param,
    }
    if request.param == "local":  # A machine with neither an engine nor PostgreSQL.
        variables |= {"PATH": str(Path(sys.executable).parent), "DAGSCHOOL_RUNTIME": ""}
    with Learner(home / "مساحة, 작업 공간", **variables) as learner:
        learner.runtime = request.param
        learner.greeting = learner.ok("up")
        yield learner
    assert list(own.iterdir()) == []


def kill(learner):
    if learner.runtime == "local":
        place = learner.session.place
        signal_each([each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == place], signal.SIGKILL)
    else:
        Engine(learner.runtime)("kill", learner.session.place).check_returncode()


def test_it_says_where_it_runs(learner):
    status = learner.json("status")
    assert status["runtime"] == learner.runtime
    assert status["database"] == ("sqlite" if learner.runtime == "local" else "postgresql")
    assert ("SQLite" if learner.runtime == "local" else learner.runtime) in learner.greeting


def test_only_loopback_reaches_it_and_only_with_the_password(learner):
    session = learner.session
    if learner.runtime == "local":
        ours = {process.pid for process in working_in(Path(session.place))}
        sockets = [each for each in psutil.net_connections() if each.pid in ours]
        addresses = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    else:
        published = Engine(learner.runtime)("port", session.place).stdout.splitlines()
        addresses = {line.split()[-1].rpartition(":")[0] for line in published}
    assert addresses == {"127.0.0.1"}
    with httpx.Client(base_url=session.url, trust_env=False) as stranger:
        assert stranger.get("api/v2/dags").status_code == 401
        assert stranger.post("auth/token", json={"username": "admin", "password": "admin"}).status_code == 401
    with socket.create_connection(("127.0.0.1", session.control_port), timeout=60) as control:
        control.sendall(b'{"token": "a guess"}\n')
        assert control.recv(1) == b""


def test_the_ui_follows_an_edit_and_runs_it(learner):
    lab = Lab(10, learner.workspace.root)
    api = lab.api()

    def rule():
        return api.get("dags/daily_report/tasks/notify_shops").json().get("trigger_rule")

    assert until(rule) == "all_success"
    learner.dag.write_bytes(b"\xef\xbb\xbf" + SOLUTION.replace("\n", "\r\n").encode())
    until(lambda: rule() == "none_failed_min_one_success")
    api.patch("dags/daily_report", json={"is_paused": False}).raise_for_status()
    api.post("dags/daily_report/dagRuns", json={"logical_date": None}).raise_for_status()
    assert list(until(lambda: lab.data("reports/*/notice.txt"))) == ["reports/2026-03-16/notice.txt"]
    assert not (lab.folder / "data" / "reports").exists()
    [run] = api.get("dags/daily_report/dagRuns").json()["dag_runs"]
    log = api.get(f"dags/daily_report/dagRuns/{quote(run['dag_run_id'])}/taskInstances/choose_paths/logs/1")
    assert "publish_sales" in log.text


def test_check_hint_repair_and_reset(learner):
    learner.dag.write_text(STARTER)
    code, printed = learner("check", "10", "--lang", "ko")
    assert code == 1 and "아직 통과하지 못했습니다" in printed
    assert "التلميح `1`" in learner.ok("hint", "10", "--lang", "ar")
    assert "none_failed_min_one_success" in learner.ok("solution", "10")
    learner.dag.write_bytes(mine := b"\xef\xbb\xbf" + SOLUTION.replace("\n", "\r\n").encode())
    result = learner.json("check", "10")
    assert result["passed"] and len(result["scenarios"]) == 5
    learner.ok("reset", "10")
    assert Lab(10, learner.workspace.root).api().get("dags/~/dagRuns").json()["dag_runs"] == []
    assert learner.dag.read_text() == STARTER and learner.workspace.passed() == {"10-join-rules"}
    assert [path.read_bytes() for path in learner.workspace.root.glob("backups/*/dags/*.py")] == [mine]


def test_dying_in_a_check_is_reported_and_the_next_command_recovers(learner):
    learner.dag.write_text(STARTER.replace("day = delivery(params)", "day = __import__('time').sleep(15)"))
    check = learner.begin("check", "10")
    until_line(check, "1/5")
    if learner.runtime == "local":
        kill_all(Path(learner.session.place))
    else:
        kill(learner)
    assert "stopped in the middle" in check.communicate()[1] and check.returncode == 2
    until(lambda: learner.json("status")["state"] == "died")
    assert "stopped unexpectedly" in learner.ok("check", "10", "--solution")


def test_nothing_is_left_after_down_even_if_the_first_process_died(learner):
    learner.ok("up")
    session = learner.session
    kill(learner)
    learner.ok("down")
    if learner.runtime == "local":
        assert not working_in(Path(session.place)) and not Path(session.place).exists()
    else:
        assert session.place not in Engine(learner.runtime)("ps", "--all").stdout
    assert learner.json("status")["state"] == "down"


def test_a_stopped_engine_is_named_with_a_way_forward(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "docker").symlink_to(shutil.which("docker"))
    stopped = {"DOCKER_HOST": f"unix://{tmp_path}/stopped.sock", "PATH": str(tmp_path / "bin"), "DAGSCHOOL_RUNTIME": ""}
    with Learner(tmp_path / "workspace", DAGSCHOOL_RUNTIME="docker") as learner:
        learner.ok("check", "10", "--solution")
        code, printed = learner("check", "10", **stopped)
        assert code == 1  # Its container still answers, so the engine is not needed.
        Engine("docker")("kill", learner.session.place)
        code, printed = learner("check", "10", **stopped)
        assert code == 2 and "`docker` is not answering" in printed and "--local" in printed
        learner.ok("down")
        printed = learner.ok("up", **stopped)
        assert "`docker` is installed but not answering" in printed and "SQLite" in printed
