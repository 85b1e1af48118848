"""A lab's panel in JupyterLab, used as a learner uses it."""

from playwright.sync_api import expect

from dagschool.i18n import _
from tests.browser.jupyterlab import open_notebook

IMAGE_BUILD = 10 * 60 * 1000


def plain(message):
    return message.replace("`", "")


class Panel:
    def __init__(self, page, lab):
        self.page, self.lab = page, lab
        self.node = page.locator(".dagschool-panel:visible")

    @classmethod
    def of_notebook(cls, page, server, lab, language):
        """Open the lab's notebook, and run its cells down to the panel."""
        open_notebook(page, server, f"labs/{language}/{lab.name}.ipynb", mode="lab")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
        for code in "dagschool.use", "lab.panel()":
            cell = page.locator(".jp-CodeCell").filter(has=page.locator(".cm-content", has_text=code))
            cell.locator(".jp-InputPrompt").click()
            page.keyboard.press("Shift+Enter")
        return cls(page, lab)

    def says(self, message):
        expect(self.node).to_contain_text(plain(message), use_inner_text=True, timeout=IMAGE_BUILD)

    def press(self, label):
        self.node.get_by_text(label, exact=True).and_(self.page.locator("button:visible")).first.click()

    def tab(self, title):
        self.node.locator(".lm-TabBar-tab", has_text=title).click()

    def wait_until_ready(self):
        """It starts by itself, unless Airflow is showing another lab."""
        other = plain(
            _(
                "Airflow is showing other labs (`{labs}`). Press “Start Airflow” to show this lab, which removes their runs.",
                labs="|",
            )
        )
        ready, taken = (self.node.get_by_text(text) for text in (_("Airflow is ready."), other.split("|")[1]))
        expect(ready.or_(taken)).to_be_visible(timeout=IMAGE_BUILD)
        if taken.count():
            self.press(_("Start Airflow"))
        self.says(_("Airflow is ready."))

    def open_in_airflow(self, label):
        with self.page.context.expect_page() as opened:
            self.node.get_by_role("link", name=label, exact=True).first.click()
        return opened.value

    def edit(self, name, text):
        """Open a file from its button, replace its text and save it."""
        self.press(name.removeprefix("dags/"))
        self.page.wait_for_function(
            "name => jupyterapp.shell.currentWidget?.context?.path.endsWith(name) && jupyterapp.shell.currentWidget.context.isReady",
            arg=name,
        )
        self.page.evaluate("text => jupyterapp.shell.currentWidget.context.model.sharedModel.setSource(text)", text)
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    def passes(self):
        count = f"{len(self.lab.scenarios)}/{len(self.lab.scenarios)}"
        self.says(_("Lab `{lab}` passed. Scenarios: `{count}`.", lab=self.lab.number, count=count))

    def fails(self):
        self.says(_("Not yet. Scenarios passed: `{count}`.", count="|").split("`|")[0].strip())
