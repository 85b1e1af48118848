"""A learner's way through the course, from `dagschool start`."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from dagschool import i18n
from dagschool.i18n import _
from tests.browser.jupyterlab import PATIENCE, learners_server, open_notebook, run_all


@pytest.fixture(autouse=True)
def arabic(english):
    with i18n.using("ar"):
        yield


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("learner") / "دورتي 과정"


@pytest.fixture(scope="module")
def server(workspace, tmp_path_factory):
    with learners_server(workspace, "ar", tmp_path_factory.mktemp("jupyter")) as server:
        yield server


def test_the_map_and_the_foot_links_open_other_notebooks(page, server):
    open_notebook(page, server, "notebooks/ar/map.ipynb")
    page.locator(".jp-OutputArea a", has_text="10 ·").click()
    page.wait_for_url("**/notebooks/ar/10-join-rules.ipynb")
    page.locator("li:visible", has_text=_("This lesson's lab")).last.locator("a").click()
    page.wait_for_url("**/labs/ar/10-join-rules.ipynb")


def test_a_prediction_is_answered_and_a_control_redraws_its_figure(page, server):
    open_notebook(page, server, "notebooks/ar/10-join-rules.ipynb")
    run_all(page)
    widgets = page.locator(".jp-OutputArea-output > .widget-vbox")

    prediction = widgets.filter(has=page.get_by_role("radio")).first
    expect(prediction).to_contain_text(_("Pick an answer to see what happens."))
    expect(prediction.locator("img")).to_have_count(0)
    prediction.get_by_role("radio").first.check()
    expect(prediction.locator("img").first).to_be_visible()

    explorer = widgets.filter(has_text=_("Task that fails if it runs")).first
    figure = explorer.locator("img").first
    expect(figure).to_be_visible()
    assert ": failed" not in figure.get_attribute("alt")
    failing = explorer.locator("select").last
    task = failing.locator("option").nth(1).inner_text()
    failing.select_option(index=1)
    expect(explorer.locator(f"img[alt*='{task}'][alt*=': failed']").first).to_be_visible()


def test_a_saved_widget_opens_as_its_still_in_a_later_sitting(page, server):
    open_notebook(page, server, lesson := "notebooks/ar/11-run-state.ipynb")
    run_all(page)
    expect(page.get_by_role("radio").first).to_be_attached()
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    open_notebook(page, server, lesson)
    expect(page.get_by_text(_("Run this cell to move the controls.")).first).to_be_attached()
    assert not page.locator(".jp-OutputArea-output[data-mime-type*=widget]").count()


def test_a_control_whose_label_mixes_the_scripts_reads_from_the_right(page, server):
    open_notebook(page, server, "notebooks/ar/map.ipynb")
    starts_on_the_right = """label => {
        const button = Object.assign(document.createElement('button'), {className: 'jupyter-button', textContent: label});
        const left = at => {
            const range = new Range();
            range.setStart(button.firstChild, at);
            range.setEnd(button.firstChild, at + 1);
            return range.getBoundingClientRect().left;
        };
        document.body.append(button);
        return left(0) > left(label.length - 1);
    }"""
    assert page.evaluate(starts_on_the_right, "أوقف Airflow") and not page.evaluate(starts_on_the_right, "0 2 * * 1")


@pytest.mark.parametrize(("code", "side"), [("dagschool.Lab(99)", "right"), ("raise KeyError('مفتاح')", "left")])
def test_an_arabic_error_of_the_course_starts_at_the_right(page, server, workspace, code, side):
    cells = [nbformat.v4.new_code_cell(each) for each in ("import dagschool; dagschool.use('ar')", code)]
    metadata = {"kernelspec": {"name": "python3", "display_name": ""}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), workspace / f"{side}.ipynb")
    open_notebook(page, server, f"{side}.ipynb")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    error = page.locator(".jp-OutputArea-output pre")
    expect(error).to_contain_text(re.compile("[ء-ي]"), timeout=PATIENCE * 1000)
    gaps = error.evaluate("""node => {
        const range = document.createRange();
        range.selectNodeContents(node);
        const text = range.getBoundingClientRect(), box = node.getBoundingClientRect();
        return {left: text.left - box.left, right: box.right - text.right};
    }""")
    assert min(gaps, key=gaps.get) == side
