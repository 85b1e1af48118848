"""The Airflow that the learner sees, kept in step with their files. Checks never touch it."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from dagschool.errors.lab import BadPattern, LabError, UnusedSettings, event_of
from dagschool.lab.inside import queries
from dagschool.lab.inside.jobs import PARSED, Jobs
from dagschool.lab.inside.mirror import Mirror
from dagschool.lab.manifest import Manifest, Settings
from dagschool.lab.processes import kill_all
from dagschool.lab.services import config, preload
from dagschool.lab.services.components import Components, get, launch
from dagschool.lab.services.environment import Environment, url_prefix
from dagschool.lab.wire import Message
from dagschool.lab_files import settings_in


class Playground:
    """Shows one lab that has settings of its own, or all the labs that have none."""

    def __init__(
        self, environment: Environment, labs: list[Manifest], alone: bool, source: Path, host: str, port: int
    ) -> None:
        self.environment, self.labs, self.alone, self.source = environment, labs, alone, source
        self.host, self.port = host, port
        self.folder = environment.folder("playground")
        self.mirrors = [
            Mirror(source / lab.name, self.folder / lab.name, part) for lab in labs for part in ("dags", "data")
        ]
        self.pools: object = {}
        self.reached: set[str | None] = set()
        """The steps of `ready` that have passed since the last restart."""
        bundles = {lab.name: self.folder / lab.name / "dags" for lab in labs}
        for path in bundles.values():
            path.mkdir(parents=True)
        self.components = Components(
            self.folder, environment.variables(environment.database, self.folder, port, bundles)
        )
        self.jobs = Jobs(self.components, labs[0].settings if alone else {}, labs[0].never_asleep)

    def open(self, link: Message) -> None:
        self.components.environment["DAGSCHOOL_LINK"] = json.dumps(link | {"labs": [lab.number for lab in self.labs]})
        self.mirror()
        self.restart(*sorted(self.labs[0].components, key=lambda name: name != "dag-processor"))  # It takes longest.
        self.apply_pools()

    def close(self) -> None:
        kill_all(self.folder)
        self.environment.database.drop(self.folder.name)
        # Task logs are in Airflow's default place: the API server, being a fork, can look nowhere else.
        for folder in (self.folder, self.folder.with_name("logs")):
            shutil.rmtree(folder, ignore_errors=True)

    def restart(self, *names: str) -> None:
        """Each component reads airflow.cfg as it is now."""
        self.reached.clear()
        for name in names:
            if name == "api-server":
                options = [f"--host={self.host}", f"--port={self.port}", *["--proxy-headers"] * bool(url_prefix())]
                self.components.start(name, *options, prepare=preload.for_ui)
            else:
                self.jobs.start(name, self._their_settings())
        self.jobs.need()

    def kill(self, name: str) -> None:
        self.jobs.need()
        self.components.kill(name)

    def _their_settings(self) -> Settings:
        return config.read_settings(self.source / self.labs[0].name) if self.alone else {}

    def mirror(self) -> None:
        for mirror in self.mirrors:
            if mirror.update():
                self.jobs.sleep.edit()

    def apply_pools(self) -> None:
        if self.alone and (pools := config.read_pools(self.source / self.labs[0].name)) != self.pools:
            launch(self.folder / "pools", self.components.environment, config.apply_pools, pools).join()
            self.pools = pools
            self.jobs.sleep.edit()

    def status(self) -> Message:
        """`outdated` names the components that have not read the latest airflow.cfg."""
        problems = [(mirror.source.name, mirror.problem) for mirror in self.mirrors if mirror.problem]
        problems += [
            (lab.name, UnusedSettings(file=file))
            for lab in (() if self.alone else self.labs)
            for file in settings_in(self.source / lab.name)
        ]
        outdated = []
        try:
            latest = self._their_settings()
            outdated = [name for name, settings in self.jobs.settings.items() if settings != latest]
            if self.alone:
                config.read_pools(self.source / self.labs[0].name)
        except LabError as trouble:
            problems.append((self.labs[0].name, trouble))
        alive = [*self.jobs.asleep, *(name for name, process in self.components.running.items() if process.is_alive())]
        return {
            "labs": sorted(lab.name for lab in self.labs),
            "components": {name: name in alive for name in self.labs[0].components},
            "asleep": self.jobs.asleep,
            "outdated": outdated,
            "problems": [{"lab": lab, **event_of(error)} for lab, error in problems],
        }

    def ready(self, lab: str | None) -> bool:
        """Whether the UI answers, each component has begun its work, and this lab's Dags are listed."""
        self.components.watch()
        steps: dict[str | None, Callable[[], bool]] = {
            "ui": lambda: "api-server" not in self.components.running or get(self.port, "/api/v2/version", 30),
            "jobs": self.jobs.have_begun,
            lab: lambda: all(self._listed(each) for each in self.labs if each.name == lab),
        }
        for step in [step for step in steps if step not in self.reached]:
            self.jobs.need()
            if not steps[step]():
                return False
            self.reached.add(step)
        self.jobs.give_way()
        return True

    def _listed(self, lab: Manifest) -> bool:
        """A Dag that the learner has broken or renamed never appears, so one round of parsing is enough too."""
        if (self.folder / PARSED).exists() or "dag-processor" not in self.components.running:
            return True
        return set(lab.dags) <= {dag_id for (dag_id,) in queries.query(self.jobs.database, "SELECT dag_id FROM dag")}

    def data_files(self, lab: str, pattern: str) -> dict[str, Path]:
        folder = self.folder / lab / "data"
        if Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            raise BadPattern(pattern=pattern)
        paths = sorted(path for path in folder.glob(pattern or "**/*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path for path in paths}
