"""The Airflow that the learner sees: what we say about it is true, and its link lets in only them."""

from itertools import takewhile

import httpx
import pytest

from dagschool import Lab
from dagschool.lab.host.container import Engine
from dagschool.lab.manifest import Manifest
from tests.end_to_end.learner import SOLUTION, STARTER, Learner, until, until_line


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    with Learner(tmp_path_factory.mktemp("workspace"), DAGSCHOOL_RUNTIME="docker") as learner:
        learner.ok("up", "10")
        yield learner


def test_ready_means_that_the_labs_dags_are_listed(learner):
    assert Lab(10, learner.workspace.root).api().get("dags/daily_report").is_success


def test_the_lab_that_was_asked_for_has_the_newest_dag_file(learner):
    """Airflow starts to parse the newest file first. It parses two at once, so either may be stored first."""
    newest_first = "ls -t /tmp/lab/airflow/playground_*/*/dags/*.py"
    files = Engine("docker")("exec", learner.session.place, "sh", "-c", newest_first).stdout.split()
    assert len(files) > 2 and files[0].endswith("/10-join-rules/dags/daily_report.py")


def test_a_scheduler_with_no_tasks_has_no_workers(learner):
    log = Lab(10, learner.workspace.root).log("scheduler", 10_000).text
    assert "Starting the scheduler" in log and "Worker starting up" not in log


def test_the_link_logs_in_and_a_wrong_key_does_not(learner):
    link = learner.session.link(Manifest.load(10))
    for address, status in (link.replace("key=", "key=0"), 401), (link.replace("key=", "other="), 401), (link, 200):
        with httpx.Client(base_url=learner.session.url, trust_env=False) as browser:
            browser.get(address)
            assert browser.get("api/v2/dags").status_code == status
    assert "<img" not in httpx.get(link + '"><img src=x>', trust_env=False).text


def test_a_second_backfill_is_refused_with_409_until_the_first_is_marked_as_finished(learner):
    """As lab 01 says. The Dag is paused, so its first backfill stays unfinished."""
    (lab := Lab(1, learner.workspace.root)).start()
    (dag_id,) = lab.manifest.dags
    asked = {"dag_id": dag_id, "from_date": "2025-03-06T00:00:00Z", "to_date": "2025-03-12T00:00:00Z"}
    assert [lab.api().post("backfills", json=asked).status_code for _try in range(2)] == [200, 409]


def test_the_container_has_caps(learner):
    caps = Engine("docker")(
        "inspect", "--format={{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}", learner.session.place
    )
    assert caps.stdout.split() == [str(3 << 30), "1024"]


def test_a_huge_data_file_is_named_and_airflow_goes_on(learner):
    lab = Lab(10, learner.workspace.root)
    (huge := lab.folder / "data" / "huge.bin").write_bytes(bytes(21 << 20))
    learner.dag.write_text(SOLUTION)
    until(lambda: "labs/10-join-rules/data` is too large" in learner.ok("status"))
    task = "dags/daily_report/tasks/notify_shops"
    until(lambda: lab.api().get(task).json()["trigger_rule"] == "none_failed_min_one_success")
    assert lab.data("inbox/*")
    huge.unlink()
    until(lambda: not learner.json("status")["problems"])


@pytest.mark.parametrize("name", ["airflow.cfg", "pools.json"])
def test_settings_that_a_lab_does_not_read_are_refused(learner, name):
    (stray := learner.dag.parents[1] / name).write_text("")
    code, printed = learner("check", "10")
    assert code == 1 and f"does not read `{name}`" in printed and f"does not read `{name}`" in learner.ok("status")
    stray.unlink()


def test_a_copy_of_a_dag_file_is_named(learner):
    learner.dag.write_text(SOLUTION)
    (copy := learner.dag.with_name("daily_report-Copy1.py")).write_text(STARTER)
    assert "`dags/daily_report.py` and `dags/daily_report-Copy1.py` both define" in learner("check", "10")[1]
    copy.unlink()


def test_watch_checks_each_save_and_a_hint_follows_the_last_check(learner):
    learner.dag.write_text(SOLUTION)
    with learner.begin("watch", "10") as watch:
        try:
            assert any("Lab `10` passed" in line for line in watch.stdout)
            learner.dag.write_text("from airflow.sdk import dag(\n")
            assert any("could not import" in line for line in watch.stdout)
            hint = learner.ok("hint", "10")
            assert "SyntaxError" in hint and "Hint `1`" in hint
            learner.dag.write_text(STARTER.replace("day = delivery(params)", "day = __import__('time').sleep(999)"))
            for _check in "first", "sleeping":
                until_line(watch, "1/5")
            learner.dag.write_text(STARTER)
            assert any("Watching" in line for line in watch.stdout)  # After the import error.
            verdict = "".join(takewhile(lambda line: "Watching" not in line, watch.stdout))
            assert "notify_shops | skipped" in verdict and "stopped after" not in verdict
        finally:
            watch.terminate()


def test_moving_to_another_lab_says_what_is_lost_and_old_links_say_so_too(learner):
    link = learner.session.link(Manifest.load(10))
    assert "Their runs are gone" in learner.ok("up", "08")
    answer = httpx.get(link, trust_env=False)
    assert answer.status_code == 409 and "Airflow now shows 08" in answer.text


def test_a_start_brings_back_a_killed_component(learner):
    (lab := Lab(8, learner.workspace.root)).kill("scheduler-2")
    assert "have stopped: `scheduler-2`" in learner.ok("status")
    lab.start()
    assert all(learner.json("status")["components"].values())
    assert lab.api().get("jobs", params={"job_type": "SchedulerJob"}).json()["total_entries"] == 3


def test_a_container_whose_record_was_lost_is_replaced(learner):
    token = learner.session.token
    (learner.workspace.private / "lab.json").unlink()
    learner.ok("up")
    assert learner.session.token != token and learner.json("status")["state"] == "up"


def test_a_workspace_that_was_moved_still_ends_its_lab(learner, tmp_path):
    container = learner.session.place
    moved = Learner(learner.workspace.root.rename(tmp_path / "moved"))
    assert "The lab is stopped" in moved.ok("down")
    assert Engine("docker")("container", "inspect", container).returncode


def test_a_new_image_replaces_the_old_one():
    docker = Engine("docker")
    current = docker.image(print)
    docker("tag", current, old := "localhost/dagschool-lab:older").check_returncode()
    docker.remove_other_versions(current)
    assert docker("image", "inspect", old).returncode and not docker("image", "inspect", current).returncode
