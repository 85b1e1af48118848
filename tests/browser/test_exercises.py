"""A lesson in JupyterLab as `dagschool start` opens it: an exercise, the map, and a newer edition."""

import nbformat
import pytest
from playwright.sync_api import expect

from dagschool import course, i18n
from dagschool.exercises.catalogue import find, of_lesson
from dagschool.i18n import _
from dagschool.workspace import Workspace
from tests.browser.jupyterlab import learners_server, new_page, open_notebook, run_all


def answer(page, cell, code):
    cell.locator(".cm-content").fill(f"%%exercise 10-join\n{code}")
    page.keyboard.press("Control+Enter")


@pytest.mark.parametrize("language", ["ar", "ko"])
def test_a_learner_leaves_an_old_lesson_for_the_new_one_and_solves_an_exercise(browser, tmp_path, language):
    workspace, exercise = Workspace(tmp_path / "workspace"), find("10-join")
    saved = workspace.root / "notebooks" / language / "10-join-rules.ipynb"
    saved.parent.mkdir(parents=True)
    cells = [nbformat.v4.new_markdown_cell("My notes"), nbformat.v4.new_code_cell("1 + 1")]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": {"name": "python3", "display_name": ""}}), saved
    )

    with learners_server(workspace.root, language, tmp_path) as server, i18n.using(language):
        page = new_page(browser)
        open_notebook(page, server, saved.relative_to(workspace.root), mode="lab")
        page.evaluate("jupyterapp.commands.execute('docmanager:save').then(() => null)")
        assert [cell.source for cell in nbformat.read(saved, as_version=4).cells] == ["My notes", "1 + 1"]
        page.locator("a[href*='10-join-rules.v2.ipynb']").click()

        # No cell has run, not even the first.
        cell = page.locator(".jp-CodeCell", has_text="%%exercise 10-join")
        expect(cell).to_contain_text(_("Your turn. Edit the code above, then run the cell with Shift+Enter."))
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
        answer(page, cell, exercise.edited(exercise.wrong["hides_a_failure"]))
        expect(cell).to_contain_text(
            _("Not right yet. Cases that pass: {passed} of the {total} that were tried.", passed=12, total=24)
        )
        second = cell.get_by_text(_("Hint {number} of {total}", number=2, total=2))
        expect(second).to_be_hidden()
        cell.get_by_text(_("Hint {number} of {total}", number=1, total=2)).click()
        expect(second).to_be_visible()
        answer(page, cell, exercise.solution)
        expect(cell.locator(".jp-OutputArea")).to_contain_text("✓")

        page.locator(f".jp-NotebookPanel:not(.lm-mod-hidden) a[href*='labs/{language}/10-join-rules']").first.click()
        tab = page.locator(".lm-TabBar-tab[title*='labs/'] .lm-TabBar-tabLabel")
        assert _("Lab") in tab.evaluate("label => getComputedStyle(label, '::before').content")

        open_notebook(page, server, f"notebooks/{language}/map.ipynb")
        run_all(page)
        total = sum(len(of_lesson(lesson)) for lesson in course.lesson_names())
        expect(page.locator("body")).to_contain_text(_("Exercises solved: {done} of {total}", done=1, total=total))
