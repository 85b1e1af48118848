"""The panel's tabs that look into the running Airflow. Each is redrawn while it is the one in view."""

import functools
import glob
from collections.abc import Callable
from typing import TYPE_CHECKING

import ipywidgets

from dagschool.i18n import _
from dagschool.lab.host.ui import visit
from dagschool.lab.wire import Message
from dagschool.notebook.controls import ActionQueue, Screen, attempt, chooser, offer, row
from dagschool.views import playground as views
from dagschool.views.page import View, card, listing, prose

if TYPE_CHECKING:
    from dagschool.notebook.lab import Lab

TASK_LINES, COMPONENT_LINES = 10, 25


class LiveTab(ipywidgets.VBox):
    def __init__(self, lab: "Lab", wake: Callable[[], object]) -> None:
        super().__init__()
        self.lab, self.screen, self.menu = lab, Screen(), chooser(wake)
        self.above: tuple[ipywidgets.Widget, ...] = ()
        self.below: tuple[ipywidgets.Widget, ...] = ()

    def refresh(self, state: Message) -> None:
        if self.lab.manifest.name in state.get("labs", ()):
            self.screen.show(attempt(lambda: self.draw(state)))
            self.children = (*self.above, self.screen, *self.below)
        else:
            self.screen.show(prose(_("Start Airflow to use this tab.")))
            self.children = (self.screen,)

    def draw(self, state: Message) -> View:
        raise NotImplementedError


class Runs(LiveTab):
    """The lab's Dags, their latest runs, and one task's log."""

    def __init__(self, lab: "Lab", wake: Callable[[], object], queue: ActionQueue) -> None:
        super().__init__(lab, wake)
        self.table, self.dag, self.failed = Screen(), chooser(bool), set[str]()
        offer(self.dag, list(lab.manifest.dags))
        trigger = queue.button(_("Trigger a run"), self._trigger, "play")
        self.above = (row(self.dag, trigger), row(Screen(prose(_("Task log"))), self.menu))
        self.below = (self.table,)

    def _trigger(self) -> View:
        with visit(self.lab.session(), self.lab.workspace.password()) as ui:
            ui.trigger(dag_id := self.dag.value)
        return card(_("`{dag}` is unpaused, and has a new manual run.", dag=dag_id), tone="good")

    def draw(self, _state: Message) -> View:
        manifest = self.lab.manifest
        with visit(self.lab.session(), self.lab.workspace.password(), wakes=False) as ui:
            dags = {dag_id: ui.dag(dag_id) for dag_id in manifest.dags}
            runs = [(run, ui.tasks(run)) for dag_id, dag in dags.items() if dag for run in ui.runs(dag_id)]
            has_pools = (manifest.folder / "pools.json").exists()
            self.table.show(views.runs(dags, runs, ui.import_errors(manifest.name), has_pools))
            named = {views.task_name(task): task for _run, tasks in runs for task in tasks}
            self._offer(named)
            task = named.get(self.menu.value)
            return views.task_log(task, *ui.log(task), TASK_LINES) if task else prose(_("No task has run yet."))

    def _offer(self, named: dict[str, Message]) -> None:
        """A task that has just failed takes the place of the one in view."""
        offer(self.menu, list(named))
        failed = [name for name, task in named.items() if task["state"] == "failed"]
        self.menu.value = next((name for name in failed if name not in self.failed), self.menu.value)
        self.failed = set(failed)


class Data(LiveTab):
    """The lab's data folder, with what the learner's runs wrote there."""

    def __init__(self, lab: "Lab", wake: Callable[[], object]) -> None:
        super().__init__(lab, wake)
        self.above = (row(Screen(prose(_("File"))), self.menu),)

    def draw(self, _state: Message) -> View:
        times = self.lab.session().ask("data_times", lab=self.lab.manifest.name)["times"]
        offer(self.menu, list(times), first_choice=max(times, key=times.get, default=None))
        if not (name := self.menu.value):
            return prose(_("The `data` folder is empty."))
        return views.data_file(self.lab.data(glob.escape(name)).get(name, ""))


class Components(LiveTab):
    """Kill and restart each component, and read its log."""

    def __init__(self, lab: "Lab", wake: Callable[[], object], queue: ActionQueue) -> None:
        super().__init__(lab, wake)
        self.states = {name: Screen() for name in lab.manifest.components}
        cells = []
        for name, state in self.states.items():
            kill = queue.button(_("Kill"), functools.partial(lab.kill, name), "times")
            restart = queue.button(_("Restart"), functools.partial(lab.restart_with, queue.runtime, name), "refresh")
            kill.add_class(f"kill-{name}")
            restart.add_class(f"restart-{name}")
            cells += [state, kill, restart]
        columns = {"grid_template_columns": "repeat(3, max-content)", "align_items": "center", "grid_gap": "0 8px"}
        offer(self.menu, lab.manifest.components, first_choice="scheduler")
        self.search = ipywidgets.Text(placeholder=_("Only lines that hold…"))
        self.search.observe(lambda _change: wake(), "value")
        log = row(Screen(prose(_("Component log"))), self.menu, self.search)
        self.above = (ipywidgets.GridBox(cells, layout=columns), log)

    def draw(self, state: Message) -> View:
        for name, screen in self.states.items():
            screen.show(views.component(name, state["components"][name]))
        asked = {"component": self.menu.value, "lines": COMPONENT_LINES, "holding": self.search.value}
        return listing(self.lab.session().ask("log", **asked)["text"] or "…")
