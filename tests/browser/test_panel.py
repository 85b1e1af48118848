"""Labs done from their panels. CI does two; with EVERY_LAB=1, all of them in Arabic and in Korean."""

import os
import re

import pytest
from playwright.sync_api import expect

from dagschool import Lab, course, i18n
from dagschool.i18n import _
from dagschool.lab.manifest import Manifest
from dagschool.lab_files import code_files
from dagschool.workspace import Workspace
from tests.browser.jupyterlab import learners_server
from tests.browser.panel import Panel

EVERY_LAB = [(language, name[:2]) for language in ("ar", "ko") for name in course.lab_names()]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("learner") / "دورتي 과정")
    workspace.choose("ko")
    workspace.update()
    return workspace


@pytest.fixture(scope="module")
def server(workspace, tmp_path_factory):
    with learners_server(workspace.root, "ar", tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture
def panel(page, server, workspace, language, number):
    with i18n.using(language):
        panel = Panel.of_notebook(page, server, Manifest.load(number), language)
        panel.wait_until_ready()
        yield panel
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        workspace.reset(panel.lab.name)


@pytest.mark.parametrize(("language", "number"), EVERY_LAB if os.environ.get("EVERY_LAB") else [("ar", "10")])
def test_a_lab_is_checked_repaired_reset_and_restored(page, panel, workspace, language):
    lab, folder = panel.lab, workspace.lab(panel.lab.name)
    dag_id, task_ids = next(iter(lab.dags.items()))
    if task_ids:  # In the first lab, the learner has yet to write the Dag.
        with panel.open_in_airflow(dag_id) as airflow:
            expect(airflow.get_by_text(task_ids[0].partition(".")[0]).first).to_be_visible()
            assert airflow.url.endswith(f"/dags/{dag_id}")
            expect(airflow.locator("html")).to_have_attribute("lang", language)

    panel.press(_("Check"))
    panel.fails()
    panel.press(_("Hint"))
    first_failed = lab.scenarios[workspace.read("progress")["labs"][lab.name]["failed"][0]]
    panel.says(first_failed["hints"][0][language])

    repairs = {name: path.read_text("utf-8") for name, path in code_files(lab.solution).items()}
    for name, text in repairs.items():
        panel.edit(name, text)
    expect(page.locator("#jp-main-dock-panel .lm-DockPanel-tabBar:visible")).to_have_count(2)
    expect(panel.node).to_be_visible()
    panel.passes()  # With no click: it checks each save.
    assert lab.name in workspace.passed()
    if shots := os.environ.get("SHOTS"):
        page.screenshot(path=f"{shots}/panel-{language}-{lab.number}.png")

    backups = len(workspace.backups(lab.name))
    panel.tab(_("Start over"))
    panel.node.get_by_text(_("Reset the lab (keeps a copy)"), exact=True).dblclick()
    panel.says(_("The starter is back. If one of its files is open in an editor, close its tab and open it again."))
    assert len(workspace.backups(lab.name)) == backups + 1
    assert all((folder / name).read_bytes() == (lab.folder / name).read_bytes() for name in repairs)
    panel.press(_("Restore this backup"))
    panel.says(
        _(
            "The files of `{copy}` are back. If one is open in an editor, close its tab and open it again.",
            copy=f"backups/{workspace.backups(lab.name)[0].name}",
        )
    )
    assert {name: (folder / name).read_text("utf-8") for name in repairs} == repairs


@pytest.mark.parametrize(("language", "number"), [("ko", "11")])
def test_a_failed_task_shows_its_error_and_the_graph_link_opens_the_graph(panel, workspace):
    dag = workspace.lab(panel.lab.name) / "dags" / "morning_report.py"
    panel.node.get_by_label(_("Check on each save")).uncheck()
    panel.edit(
        "dags/morning_report.py", re.sub(r"(def extract\(.*\n)", r"\1        int('<b>x</b>')\n", dag.read_text())
    )
    with panel.open_in_airflow(_("(graph)")) as airflow:
        expect(airflow.locator(".react-flow__node", has_text="extract")).to_be_visible()
    panel.tab(_("Runs and logs"))
    panel.press(_("Trigger a run"))
    panel.says("ValueError: invalid literal for int() with base 10: '<b>x</b>'")
    panel.says('File "dags/morning_report.py", line')


@pytest.mark.parametrize(("language", "number"), [("ko", "08")])
def test_a_scheduler_is_killed_and_restarted_and_settings_are_applied(panel):
    panel.node.get_by_label(_("Check on each save")).uncheck()
    panel.tab(_("Runs and logs"))
    panel.press(_("Trigger a run"))
    panel.says("pay_refunds")
    panel.tab(_("Data"))
    panel.node.locator("select:visible").select_option("ledger.csv")
    panel.says("R-101")

    panel.tab(_("Components"))
    panel.node.locator(".kill-scheduler-2").click()
    panel.says(_("These components have stopped: `{names}`.", names="scheduler-2"))
    panel.node.locator(".restart-scheduler-2").click()
    panel.says(_("Airflow is ready."))

    panel.edit("airflow.cfg", "[scheduler]\norphaned_tasks_check_interval = 10\n")
    panel.press(_("Apply the settings"))
    panel.says(_("Airflow is ready."))
    panel.press(_("Stop Airflow"))
    panel.says(_("Airflow's UI is not running."))


@pytest.mark.parametrize(("language", "number"), [("ar", "11"), ("ko", "11")])
def test_on_a_laptop_the_grid_shows_the_newest_of_ten_runs(panel, workspace, language):
    api = Lab(11, workspace.root).api()
    for number in range(10):
        run = {"dag_run_id": f"{language}_{number}", "logical_date": None}
        api.post("dags/morning_report/dagRuns", json=run).raise_for_status()
    with panel.open_in_airflow("morning_report") as airflow:
        airflow.set_viewport_size({"width": 1280, "height": 800})
        newest = airflow.locator(f'#main-panel a[href*="/runs/{language}_9"]').first
        expect(newest).to_be_attached()
        expect(newest).to_be_in_viewport(ratio=0.9, timeout=20_000)
        if shots := os.environ.get("SHOTS"):
            airflow.screenshot(path=f"{shots}/grid-{language}.png")
