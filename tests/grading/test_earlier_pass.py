"""What a check records, and how an earlier pass gets from the workspace to the grade."""

import io
import shutil
import subprocess
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from dagschool import workspace as module
from dagschool.classroom import collect
from dagschool.classroom.entries import Entry
from dagschool.classroom.pack import pack
from dagschool.classroom.roster import Roster
from dagschool.errors.classroom import NotChecked
from dagschool.exercises import catalogue, judging
from dagschool.exercises.answer import Crash
from dagschool.grading import gradebook
from dagschool.jupyter import kernel
from dagschool.lab.host.actions import LabActions
from dagschool.lab.host.progress import record_check
from dagschool.lab.host.verdict import ScenarioResult, Verdict, request
from dagschool.storage import save
from dagschool.workspace import Workspace
from tests.grading.collected import DAG, LAB, SOLUTION, STARTER, WRONG
from tests.grading.desk import FIRST, Desk, graded, only_grade, verdict


@pytest.fixture
def workspace(tmp_path):
    (workspace := Workspace(tmp_path / "class" / "Ann")).update()
    return workspace


def passes(workspace, source=SOLUTION):
    (workspace.lab(LAB.name) / DAG).write_text(source)
    return replace(verdict(), files=request(LAB, workspace.lab(LAB.name))["files"])


def packed(workspace):
    pack(workspace, content := io.BytesIO())
    return content.getvalue()


def test_a_reset_or_a_later_experiment_costs_nothing(workspace, tmp_path):
    passed = passes(workspace)
    (workspace.lab(LAB.name) / DAG).write_text(WRONG)  # While the check was running.
    record_check(workspace, passed)
    grade = only_grade(tmp_path / "class")
    assert (grade.status, grade.present.status) == ("passed", "failed")
    workspace.reset(LAB.name)
    save(tmp_path / "collected/Ann.zip", packed(workspace))
    shutil.make_archive(tmp_path / "zipped/Ann", "zip", workspace.root / "labs")
    for folder in ("class", "collected", "zipped"):
        (learner,) = graded(tmp_path / folder)
        assert learner.passed == 1
        assert "The present files: Starter unchanged" in gradebook.as_csv([learner], [LAB]).decode()


def test_a_check_keeps_the_learners_files_and_never_the_solution(workspace):
    events = [{"event": "scenario", **asdict(each)} for each in verdict().scenarios]
    session = SimpleNamespace(events=lambda _action, **_request: (event for event in events))
    actions = LabActions(LAB, SimpleNamespace(workspace=workspace, report=print, ready_to_check=lambda _lab: session))
    assert actions.check(solution=True).passed and not workspace.last_passed(LAB.name).exists()
    actions.check()
    with zipfile.ZipFile(workspace.last_passed(LAB.name)) as kept:
        assert {name: kept.read(name).decode() for name in kept.namelist()} == {f"{LAB.name}/{DAG}": STARTER}


def test_kept_files_are_checked_and_never_trusted(workspace, tmp_path):
    record_check(workspace, passes(workspace, WRONG))
    workspace.reset(LAB.name)
    assert only_grade(tmp_path / "class", desk := Desk()).status == "untouched"
    assert {files[DAG] for files in desk.given} == {STARTER, WRONG}
    workspace.last_passed(LAB.name).write_bytes(b"PK damaged")
    assert only_grade(tmp_path / "class").status == "untouched"


def test_kept_files_that_could_not_be_checked_are_no_failure(workspace, tmp_path):
    class Failing(Desk):
        def judge(self, lab, folder):
            if (found := super().judge(lab, folder)).passed:
                raise NotChecked(detail="")
            return found

    record_check(workspace, passes(workspace))
    workspace.reset(LAB.name)
    assert only_grade(tmp_path / "class", Failing()).status == "not_checked"


@pytest.mark.parametrize("opened_since", [False, True])
def test_a_pass_in_a_released_workspace_is_found_in_its_backup(tmp_path, opened_since):
    workspace = Workspace(tmp_path / "old")
    shutil.copytree(Path(__file__).parents[1] / "workspace/format-1", workspace.private)
    with workspace.edit("progress") as record:
        record["labs"][LAB.name]["passed"] = "2026-03-16T08:00:00+00:00"
    for day, source in [(10, WRONG), (18, SOLUTION), (20, WRONG)]:
        save(workspace.root / f"backups/{LAB.name}_2026-03-{day}_08.00.00.000000" / DAG, source.encode())
    if opened_since:
        workspace.update()
        shutil.rmtree(workspace.root / "backups")
    save(tmp_path / "collected/Ann.zip", packed(workspace))
    assert only_grade(tmp_path / "collected").status == "passed"


def test_progress_says_what_fails_and_since_when(workspace, monkeypatch):
    states = {"kind": "states", "ok": False, "dag_id": "d", "run_state": "success", "expected_run_state": None}
    states |= {"actual": {"a": "failed"}, "expected": {"a": "success"}, "errors": {"a": "KeyError: 'day'"}}
    failing = Verdict(LAB, [ScenarioResult(FIRST, [states])])

    def after(result, time):
        monkeypatch.setattr(module, "now", lambda: time)
        record_check(workspace, result)
        return workspace.read("progress")["labs"][LAB.name]

    after(failing, "09:00")
    assert after(failing, "09:10") == {
        **{"active": "09:10", "failing_since": "09:00", "tries": 2, "failed": [FIRST]},
        "errors": {FIRST: "a: failed ≠ success; a: KeyError: 'day'"},
    }
    assert after(passes(workspace), "09:20") == {
        "active": "09:20",
        "passed": "09:20",
        "tries": 3,
        "failed": [],
        "errors": {},
    }
    assert after(failing, "09:30").items() >= {"passed": "09:20", "failing_since": "09:30"}.items()


def test_an_exercise_counts_as_failing_only_once_it_is_begun(workspace, monkeypatch):
    monkeypatch.setenv("DAGSCHOOL_DIR", str(workspace.root))
    rule = catalogue.find("10-rule")
    crash = Crash(KeyError("day"), None, "")
    for untouched in (True, False):
        result = judging.Verdict(rule, (), crash, limit=None, untouched=untouched)
        monkeypatch.setattr(judging, "judge", lambda *_arguments, result=result: result)
        kernel.exercise(rule.id, "", {})
    progress = workspace.read("progress")["exercises"][rule.id]
    assert (progress["tries"], progress["error"], progress["failing_since"]) == (
        1,
        "KeyError: 'day'",
        progress["active"],
    )


def test_work_that_could_not_be_collected_is_not_checked(workspace, tmp_path, monkeypatch):
    roster = Roster(tmp_path / "roster")
    roster.enrol([Entry("A/B", "007"), Entry("Failed"), Entry("Large"), Entry("Never")], "en")
    passes(workspace)
    empty = packed(Workspace(tmp_path / "none"))
    answers = [(0, packed(workspace), b"\n"), (125, b"", b"no space left"), (0, empty, LAB.name.encode())]
    volumes = "\n".join(roster.volume(f"learner0{number}") for number in (1, 2, 3))

    def docker(command, **_options):
        return subprocess.CompletedProcess(command, *((0, volumes, "") if "ls" in command else answers.pop(0)))

    monkeypatch.setattr(subprocess, "run", docker)
    assert not collect.collect(roster, "image", tmp_path / "collected", print)
    assert [(each.name, each.who.id, each.grades[LAB.name].status) for each in graded(tmp_path / "collected")] == [
        ("A/B", "007", "passed"),
        ("Failed", "", "not_checked"),
        ("Large", "", "broken"),
        ("Never", "", "missing"),
    ]
