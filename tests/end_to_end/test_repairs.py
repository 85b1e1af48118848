"""Each lab, held three ways on real Airflow: the starter fails, right answers pass, each wrong repair is caught."""

import re

import pytest

from dagschool import course
from dagschool.lab.host.actions import LabActions
from dagschool.lab.host.runtime import Runtime
from dagschool.lab.manifest import Manifest
from dagschool.views.verdict import verdict
from dagschool.views.verdict_errors import TaskErrors
from dagschool.workspace import Workspace
from tests.end_to_end.variants import caught_by, patched, patches, solved

LABS = [Manifest.load(name) for name in course.lab_names()]
WRITTEN_FOR_AIRFLOW_2 = {"15-your-dags"}


def variants(kind):
    return [pytest.param(lab, patch, id=f"{lab.name}-{patch.stem}") for lab in LABS for patch in patches(lab, kind)]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    runtime = Runtime(Workspace(tmp_path_factory.mktemp("workspace")))

    def judge(lab, *folders, trouble=None):
        result = LabActions(lab, runtime).judge(*folders)
        print(verdict(result, pictures=False).text)
        assert (result.trouble and result.trouble["kind"]) == trouble
        assert verdict(result).html
        return result

    yield judge
    runtime.down()


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.name)
def test_the_starter_fails(judge, lab):
    if lab.name in WRITTEN_FOR_AIRFLOW_2:
        assert "schedule_interval" in str(judge(lab, lab.folder, trouble="import_error").error)
    else:
        assert judge(lab, lab.folder).failed


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.name)
def test_the_solution_passes_and_each_of_its_errors_is_marked_as_on_purpose(judge, lab):
    result = judge(lab, lab.folder, lab.solution)
    assert result.passed
    assert {failure["id"] for each in result.scenarios for failure in each.failures} <= TaskErrors(result).on_purpose
    assert {finding.get("case") for each in result.scenarios for finding in each.findings} - {None} == set(lab.cases)


@pytest.mark.parametrize(("lab", "patch"), variants("other"))
def test_another_right_answer_passes(judge, lab, patch, tmp_path):
    assert judge(lab, patched(lab, patch, tmp_path)).passed


@pytest.mark.parametrize(("lab", "patch"), variants("wrong"))
def test_a_wrong_repair_is_caught_where_it_should_be(judge, lab, patch, tmp_path):
    assert caught_by(patch) in judge(lab, patched(lab, patch, tmp_path)).failed


def test_a_held_task_that_the_branch_does_not_choose_fails_no_run(judge, tmp_path):
    """On Friday, lab 12's starter reads an empty day. Choosing no path then leaves the held task the only one at work."""
    lab, name = Manifest.load(12), "dags/cairo_ingest.py"
    (tmp_path / "dags").mkdir()
    (tmp_path / name).write_text((lab.folder / name).read_text().replace('else "record_empty"', "else None"))
    scenarios = {scenario.name: scenario for scenario in judge(lab, lab.folder, tmp_path).scenarios}
    assert scenarios["cleanup"].passed
    assert "cairo_ingest" not in [finding.get("dag_id") for finding in scenarios["clock_change"].findings]


def test_a_sensor_that_waits_for_the_wrong_run_says_which(judge):
    """On the Friday when Cairo's clocks go forward, lab 12's starter looks for an ingest at the old hour."""
    text = verdict(judge(lab := Manifest.load(12), lab.folder), pictures=False).text
    assert re.search(r"`wait_for_ingest` is still waiting.*\nPoking for .*cairo_ingest.*2025-04-2", text)


def test_a_dags_callback_that_fails_shows_its_error(judge, tmp_path):
    lab = Manifest.load(12)
    dag = patched(lab, lab.solution / "other" / "dag_callbacks.patch", tmp_path) / "dags" / "cairo_ingest.py"
    dag.write_text(dag.read_text().replace('context["run_id"]', 'context["runid"]'))
    result = judge(lab, tmp_path)
    assert result.failed == ["cleanup"] and "callback: KeyError: 'runid'" in verdict(result, pictures=False).text


@pytest.mark.parametrize("owner", ["@dag(", "@dag(default_args=dict("])
def test_a_callback_that_fails_under_dag_test_shows_its_error(judge, tmp_path, owner):
    lab = Manifest.load(11)
    (dag := tmp_path / "dags" / "morning_report.py").parent.mkdir()
    callback = owner + 'on_failure_callback=lambda context: context["day"]' + ")" * ("dict" in owner)
    dag.write_text((lab.folder / "dags" / dag.name).read_text().replace("@dag(", f"{callback}, "))
    if "dict" not in owner:  # The starter's last task keeps every run green.
        dag.write_text(dag.read_text().replace('trigger_rule="all_done"', "").replace('trigger_rule="one_failed"', ""))
    assert "callback: KeyError: 'day'" in verdict(judge(lab, lab.folder, tmp_path), pictures=False).text


def test_variables_still_work_where_the_database_is_refused(judge, tmp_path):
    lab = Manifest.load(11)
    dag = patched(lab, lab.solution / "other" / "dag_callback.patch", tmp_path) / "dags" / "morning_report.py"
    read = "    from airflow.sdk import Variable\n    Variable.get('shop', default=None)\n"
    text, count = re.subn(r"(?m)^def place\(.*\n", lambda line: line[0] + read, dag.read_text())
    dag.write_text(text)
    assert count and judge(lab, tmp_path).passed


@pytest.mark.parametrize("kind", ["SyncCallback", "AsyncCallback"])
def test_a_deadlines_callback_that_fails_shows_its_error(judge, tmp_path, kind):
    lab = Manifest.load(14)
    dag = solved(lab, tmp_path) / "dags" / "shop_report.py"
    # The argument's name is wrong. A triggerer cannot import from the Dag folder, so it is given a function of Python's.
    function = "outside.page" if kind == "SyncCallback" else '"asyncio.sleep"'
    text = dag.read_text().replace("SyncCallback", kind).replace("outside.page", function)
    dag.write_text(text.replace('"message"', '"text"'))
    assert "unexpected keyword argument 'text'" in verdict(judge(lab, tmp_path), pictures=False).text
