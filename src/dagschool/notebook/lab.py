"""A lab as a learner meets it in a notebook."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dagschool.errors.lab import BadFile, NoSettings, NotRunning, UnknownComponent
from dagschool.i18n import _, language
from dagschool.lab.host.actions import LabActions
from dagschool.lab.host.runtime import Runtime
from dagschool.lab.host.session import Session
from dagschool.lab.host.verdict import Verdict
from dagschool.lab.manifest import Manifest
from dagschool.lab.services.config import read_pools, read_settings
from dagschool.storage import save
from dagschool.views import lab as views
from dagschool.views.page import View, card, listing, prose, stack
from dagschool.views.recording import recording
from dagschool.views.verdict import verdict
from dagschool.workspace import Workspace

_panels: dict[Path, Any] = {}
"""The live panel of each lab. Running its cell again replaces it."""


class ShownVerdict(Verdict):
    """A verdict that a notebook displays with its pictures."""

    def _repr_mimebundle_(self, **_options: object) -> dict[str, str]:
        return verdict(self)._repr_mimebundle_()


class Lab:
    """`Lab(10).panel()` does everything from buttons. The other methods do the same things from code."""

    def __init__(self, which: str | int, workspace: str | Path | None = None) -> None:
        self.manifest, self.workspace = Manifest.load(which), Workspace.find(workspace)
        if not self.workspace.language:
            self.workspace.choose(language())
        self.workspace.update()
        self.folder = self.workspace.lab(self.manifest.name)

    def actions(self) -> LabActions:
        return LabActions(self.manifest, Runtime(self.workspace))

    def panel(self) -> Any:
        """Everything that the lab needs, in one widget. It starts Airflow."""
        if recording():
            actions = self.actions()
            actions.runtime.up(self.manifest)
            return views.panel_still(self.manifest, sample=actions.judge(self.manifest.folder))
        from dagschool.notebook.panel import Panel

        if old := _panels.get(self.folder):
            old.retire()
        _panels[self.folder] = panel = Panel(self)
        panel.open_up()
        return panel

    def start(self, local: bool = False, port: int = 0) -> View:
        with self._waiting() as actions:
            actions.runtime.up(self.manifest, local=local, port=port)
            return views.status(actions.runtime.status(self.manifest), self.manifest, Session.of(self.workspace))

    def stop(self) -> View:
        return views.stopped(Runtime(self.workspace).down())

    def check(self, solution: bool = False) -> Verdict:
        with self._waiting() as actions:
            return ShownVerdict(**vars(actions.check(solution)))

    def hint(self) -> View:
        return views.hint(self.actions().hint(), fold=True)

    def solution(self) -> View:
        return views.solution(self.manifest, fold=True)

    def reset(self) -> View:
        with self._waiting() as actions:
            return card(*actions.reset(), tone="good")

    def restore(self, backup: str | None = None) -> View:
        """Bring back the files of a backup, by default the latest."""
        return card(*self.actions().restore(backup), tone="good")

    def buttons(self) -> Any:
        """Reset and stop as buttons, so that running every cell does neither."""
        from dagschool.notebook.controls import ActionQueue, row
        from dagschool.views.explorer import Live

        queue = ActionQueue((actions := self.actions()).runtime)
        reset = queue.button(_("Reset the lab (keeps a copy)"), lambda: card(*actions.reset(), tone="good"))
        buttons = row(reset, queue.button(_("Stop Airflow"), self.stop))
        labels = [button.description for button in buttons.children]
        return Live([buttons, queue.line], lambda: stack(_("Run this cell to get the buttons:"), *labels))

    def source(self, name: str) -> View:
        """One of your files as it is now, such as "dags/daily_report.py"."""
        try:
            return listing((self.folder / name).read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise BadFile(file=name, detail=error) from error

    def data(self, pattern: str = "**/*") -> dict[str, str]:
        """The files in the data folder of the Airflow that you see, with what its runs wrote there."""
        files: dict[str, str] = self.session().ask("data", lab=self.manifest.name, pattern=pattern)["files"]
        return files

    def api(self) -> Any:
        """An `httpx.Client`, logged in to the REST API of the Airflow that you see."""
        from dagschool.lab.host.ui import client

        return client(self.session(), self.workspace.password())

    def set_pool(self, name: str, slots: int) -> View:
        """Write a pool into pools.json. A running Airflow follows that file."""
        self._require_settings()
        pools = read_pools(self.folder)
        pools[name] = {"description": "", "include_deferred": False} | pools.get(name, {}) | {"slots": slots}
        save(self.folder / "pools.json", json.dumps(pools, indent=2, ensure_ascii=False).encode() + b"\n")
        if (session := Session.of(self.workspace)) and (session.status() or {}).get("labs") == [self.manifest.name]:
            session.ask("sync")
        return self._edited("pools.json")

    def configure(self, section: str, option: str, value: object) -> View:
        """Write an option into airflow.cfg, or remove it with None. A component reads it when it next starts."""
        from configupdater import ConfigUpdater

        self._require_settings()
        read_settings(self.folder)
        path, updater = self.folder / "airflow.cfg", ConfigUpdater()
        updater.read_string(path.read_text("utf-8-sig").rstrip() + "\n" if path.exists() else "")
        if not updater.has_section(section):
            updater.add_section(section)
        if value is None:
            updater.remove_option(section, option)
        else:
            updater.set(section, option, str(value))
        save(path, str(updater).encode())
        return self._edited("airflow.cfg")

    def restart(self, component: str) -> View:
        with self._waiting() as actions:
            return self.restart_with(actions.runtime, component)

    def restart_with(self, runtime: Runtime, *components: str) -> View:
        """`runtime` reports the progress."""
        runtime.report(_("Starting Airflow's components…"))
        for component in components:
            self.session(component).ask("restart", component=component)
        runtime.wait_until_ready(self.session())
        names = " ".join(components)
        return card(_("`{component}` was restarted with the configuration as it is now.", component=names), tone="good")

    def kill(self, component: str) -> View:
        """End a component and its workers at once, as if its machine were lost."""
        self.session(component).ask("kill", component=component)
        return card(
            _("`{component}` was killed. It stays stopped until you restart it.", component=component), tone="warn"
        )

    def log(self, component: str, lines: int = 30) -> View:
        return listing(self.session(component).ask("log", component=component, lines=lines)["text"])

    def _edited(self, name: str) -> View:
        return stack(
            self.source(name),
            _("If `{file}` is open in an editor, close its tab and open it again before you save there.", file=name),
        )

    def session(self, component: str = "scheduler") -> Session:
        if component not in self.manifest.components:
            raise UnknownComponent(component=component, known=" ".join(self.manifest.components))
        session = Session.of(self.workspace)
        if not session or self.manifest.name not in (session.status() or {}).get("labs", ()):
            raise NotRunning
        return session

    def _require_settings(self) -> None:
        if not self.manifest.alone:
            raise NoSettings(lab=self.manifest.number)

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[LabActions]:
        """Show progress in one line, which the notices replace at the end."""
        from IPython import get_ipython
        from IPython.display import display

        runtime = (actions := self.actions()).runtime
        line = None if recording() or not get_ipython() else display(prose("…"), display_id=True)
        if line:
            runtime.report = lambda text: line.update(card(text))
        try:
            yield actions
        finally:
            if line:
                line.update(card(*runtime.notices, tone="warn") if runtime.notices else prose(""))
