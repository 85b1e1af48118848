import json
import subprocess
import sys

import pytest

from dagschool import doctor
from dagschool.workspace import Workspace


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty PATH, and a way to put a program on it."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def add(name, script=""):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


def examine(folder):
    return {finding.topic: finding for finding in doctor.examine(Workspace(folder))}


def test_a_bare_machine_can_start_and_is_told_what_it_goes_without(tmp_path, programs):
    command = [sys.executable, "-m", "dagschool", "doctor", "--json", "--lang=ko"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    lacking = {
        each["topic"]: each["message"] for each in json.loads(result.stdout)["findings"] if each["level"] != "ok"
    }
    assert result.returncode == 0
    assert "컨테이너 엔진" in lacking["engine"] and "initdb" in lacking["postgresql"]
    assert "npm install" in lacking["classroom"]
    assert not (tmp_path / "workspace").exists()


@pytest.mark.parametrize(
    ("script", "level", "advice"),
    [
        ("echo 'Got permission denied' >&2; exit 1", "optional", "usermod"),
        ("echo 'Cannot connect' >&2; exit 1", "optional", "systemctl start docker"),
        ('[ "$1" = ps ]', "ok", "needs the internet"),
        ("", "ok", "need no internet"),
    ],
)
def test_each_state_of_docker_has_its_own_advice(tmp_path, programs, script, level, advice):
    programs("docker", script)
    found = examine(tmp_path)
    assert found["docker"].level == level and advice in found["docker"].message
    assert ("postgresql" in found) == (level != "ok")


def test_a_missing_or_wrong_package_is_named(tmp_path, programs, monkeypatch):
    installed = doctor._version
    monkeypatch.setattr(
        doctor, "_version", lambda name: {"apache-airflow": "2.11.2", "click": ""}.get(name, installed(name))
    )
    found = examine(tmp_path)["packages"]
    assert found.level == "missing" and "install 'apache-airflow==3.4.1' 'click==" in found.message


def test_a_workspace_that_cannot_be_used_stops_the_start(tmp_path, programs):
    (tmp_path / "file").touch()
    assert examine(tmp_path / "file/workspace")["workspace"].level == "missing"
    (tmp_path / ".dagschool").mkdir()
    (tmp_path / ".dagschool/progress.json").write_text("{")
    result = subprocess.run(
        [sys.executable, "-m", "dagschool", "doctor", "--dir", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 1 and "progress.json` is damaged" in result.stdout
