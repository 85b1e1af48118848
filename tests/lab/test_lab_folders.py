"""Every lab's folder is complete, in every language. What its checks do is tested in tests/end_to_end."""

import ast
import re

import pytest

from dagschool import course, i18n
from dagschool.errors.lab import DagImportFailed, LabError, event_of
from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.manifest import Manifest
from dagschool.lab.services import config
from dagschool.views import lab as views
from dagschool.views.verdict import verdict as show_verdict
from tests.end_to_end.variants import caught_by, patches

every_lab = pytest.mark.parametrize("lab", [*map(Manifest.load, course.lab_names())], ids=lambda lab: lab.name)


def code_spans(text):
    return set(re.findall(r"`[^`\n]+`", text))


@every_lab
def test_every_text_has_every_language_and_the_same_code(lab):
    texts = [
        *lab.facts.values(),
        *lab.cases.values(),
        *(text for words in lab.scenarios.values() for text in (words["title"], *words["hints"])),
    ]
    texts.append({language: (lab.solution / f"README.{language}.md").read_text("utf-8") for language in i18n.LANGUAGES})
    for text in texts:
        assert text.keys() == i18n.LANGUAGES.keys(), text
        assert re.search("[؀-ۿ]", text["ar"]) and re.search("[가-힣]", text["ko"]), text
        assert code_spans(text["ar"]) == code_spans(text["ko"]) == code_spans(text["en"]), text["en"]


@every_lab
def test_it_has_scenarios_with_hints_and_wrong_repairs_that_they_catch(lab):
    functions = {node.name for node in ast.parse((lab.folder / "checks.py").read_bytes()).body if hasattr(node, "name")}
    assert len(lab.scenarios) >= 4 and set(lab.scenarios) <= functions
    assert all(len(words["hints"]) >= 2 for words in lab.scenarios.values())
    assert len(wrong := patches(lab, "wrong")) >= 2 and set(map(caught_by, wrong)) <= set(lab.scenarios)


@every_lab
def test_the_solution_shows_its_changes(lab):
    assert re.search(r"(?m)^\+", views.solution(lab, fold=True).text)


def test_no_two_labs_share_a_dag_id():
    ids = [dag for name in course.lab_names() for dag in Manifest.load(name).dags]
    assert len(ids) == len(set(ids))


def test_a_scenario_that_compared_nothing_has_not_passed():
    assert not ScenarioResult("empty", []).passed
    assert not ScenarioResult("notes", [{"kind": "note", "ok": True}]).passed
    assert not ScenarioResult("marks", [{"kind": "may_fail", "ok": True}]).passed
    assert not Verdict(Manifest.load(10), [ScenarioResult("sales_only", [{"kind": "equal", "ok": True}])]).passed


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_html_from_a_learners_dag_stays_text(language):
    html = "<script>alert(1)</script>"
    states = {
        "kind": "states",
        "ok": False,
        "dag_id": html,
        "upstream": {html: []},
        "rules": {},
        "errors": {html: html},
        "waiting": {html: html},
    }
    states |= {
        "actual": {html: "failed"},
        "expected": {html: "success"},
        "run_state": "failed",
        "expected_run_state": None,
    }
    fact = {"kind": "equal", "ok": False, "fact": "reports", "varies": False, "actual": {html: html}, "expected": html}
    findings = [states, fact, {"kind": "error", "ok": False, "detail": html}]
    verdict = Verdict(
        Manifest.load(10),
        [ScenarioResult("sales_only", findings)],
        event_of(DagImportFailed(file=html, detail=html)),
    )
    with i18n.using(language):
        shown = show_verdict(verdict).html
    assert "<script" not in shown and "&lt;script&gt;" in shown


def test_settings_and_pools_saved_on_windows_read_the_same(tmp_path):
    (tmp_path / "airflow.cfg").write_bytes("\ufeff# 설정\r\n[core]\r\nparallelism = 2\r\n".encode())
    (tmp_path / "pools.json").write_bytes('\ufeff{\r\n"مخزن": {"slots": 3}\r\n}'.encode())
    assert config.read_settings(tmp_path) == {"core": {"parallelism": "2"}}
    assert config.read_pools(tmp_path)["مخزن"]["slots"] == 3


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("airflow.cfg", "parallelism = 2", "bad_file"),
        ("airflow.cfg", "[core]\nparallelism = many", "bad_file"),
        ("airflow.cfg", "[core]\nparallelism = 5000", "too_many_workers"),
        ("pools.json", '{"a": {"slots": "some"}}', "bad_file"),
        ("pools.json", "[" * 100_000, "bad_file"),
    ],
    ids=range(5),
)
def test_bad_settings_and_pools_are_refused(tmp_path, name, text, kind):
    (tmp_path / name).write_text(text)
    with pytest.raises(LabError) as refusal:
        config.read_settings(tmp_path), config.read_pools(tmp_path)
    assert event_of(refusal.value)["kind"] == kind
