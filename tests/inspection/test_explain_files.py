"""`explain` on files: what it says of those that it cannot read, and what it keeps them from doing."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dagschool import explain
from dagschool.errors import inspection as errors

HEAD = "from airflow.sdk import DAG\nfrom airflow.providers.standard.operators.python import PythonOperator\n"


def written(tmp_path, source):
    path = tmp_path / "dag.py"
    path.write_text(HEAD + source)
    return path


def test_a_missing_or_huge_file_is_refused_at_once(tmp_path):
    with pytest.raises(errors.NoSuchFile):
        explain(tmp_path / "missing.py")
    with pytest.raises(errors.FileTooLarge):
        explain(written(tmp_path, "#" * 6 * 2**20))


def test_an_endless_import_is_stopped_with_all_that_it_started(tmp_path):
    os.mkfifo(held := tmp_path / "held")
    reader = os.open(held, os.O_RDONLY | os.O_NONBLOCK)
    path = tmp_path / "dag.py"
    path.write_text(f"import os, time\nheld = open({str(held)!r}, 'w')\nos.fork()\ntime.sleep(600)")
    with pytest.raises(errors.ImportTimedOut):
        explain(path, timeout=0.5)
    os.set_blocking(reader, True)
    with os.fdopen(reader) as pipe:
        assert pipe.read() == ""  # It returns only when no process holds the other end.


def command(*arguments, cwd, **variables):
    program = Path(sys.executable).with_name("dagschool")
    options = {"capture_output": True, "encoding": "utf-8", "cwd": cwd, "env": os.environ | variables}
    return subprocess.run([program, "explain", *arguments], **options)


def test_the_command_runs_no_task_and_leaves_the_users_airflow_alone(tmp_path):
    folder = tmp_path / "مجلد 내 폴더"
    folder.mkdir()
    (folder / "names.py").write_text("LAST = 'cleanup'")
    source = f"""{HEAD}from names import LAST
def work(): open({str(tmp_path / "ran")!r}, "w")
print("not JSON")
with DAG("d") as dag:  # 설명
    PythonOperator(task_id="load", python_callable=work) >> PythonOperator(
        task_id=LAST, python_callable=work, trigger_rule="all_done"
    )
dag.test()
from airflow.sdk import CronTriggerTimetable
old = DAG("old", timetable=CronTriggerTimetable("@daily", timezone="UTC"))
"""
    (folder / "<b>.py").write_text(source, encoding="utf-8-sig", newline="\r\n")
    before = set(tmp_path.rglob("*"))
    theirs = {"AIRFLOW_HOME": str(tmp_path / "home"), "HOME": str(tmp_path), "LANG": "C"}
    theirs["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = f"sqlite:///{tmp_path}/theirs.db"
    done = command(folder / "<b>.py", "--json", "--html", "report.html", "--lang", "ko", cwd=tmp_path, **theirs)
    [finding] = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["kind"], finding["tasks"]) == (1, "hidden_failure", ["load"])
    assert "티어다운" in finding["repair"]
    assert set(tmp_path.rglob("*")) - before == {tmp_path / "report.html"}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<img" in page
    assert "<b>" not in page


def test_parallelism_is_read_from_the_airflow_cfg_beside_the_dags(tmp_path):
    (dags := tmp_path / "dags").mkdir()
    source = """
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
with DAG("child"): PythonOperator(task_id="load", python_callable=print)
with DAG("parent"): TriggerDagRunOperator(task_id="go", trigger_dag_id="child", wait_for_completion=True)
"""
    written(dags, source)
    (tmp_path / "airflow.cfg").write_text("[core]\nparallelism = 1")
    assert [finding.kind for finding in explain(dags).findings] == ["pool_deadlock"]


def test_the_command_exits_with_2_for_a_file_with_no_dag(tmp_path):
    (tmp_path / "empty.py").touch()
    done = command("empty.py", cwd=tmp_path)
    assert (done.returncode, "makes no Dag" in done.stderr) == (2, True)
