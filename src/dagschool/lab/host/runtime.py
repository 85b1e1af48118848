"""Bringing a workspace's lab up and down. Every command starts here, so each mends what an earlier one left."""

import contextlib
import hashlib
import os
import secrets
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dagschool import course
from dagschool.errors.lab import EngineStopped, LabDied, NeedsPostgres, StartFailed
from dagschool.i18n import _
from dagschool.lab.host.container import answering_engine, candidate_engines, fingerprint
from dagschool.lab.host.session import Session
from dagschool.lab.manifest import Manifest, numbers
from dagschool.lab.wire import Message, free_port
from dagschool.workspace import Workspace

SECONDS_TO_START = 900


@dataclass
class Runtime:
    workspace: Workspace
    report: Callable[[str], None] = lambda _text: None
    """Told what is going on, while the learner waits."""
    notices: list[str] = field(default_factory=list)
    """What the learner should still know afterwards."""

    def up(self, lab: Manifest | None = None, *, local: bool = False, port: int = 0) -> Session:
        """An Airflow whose UI lists the Dags of `lab`. With none given, it shows the labs that have no settings."""
        with self.workspace.lock("runtime"):
            session = self._running(lab, local, port)
            status = session.ask("status")
            shared = (manifest for manifest in map(Manifest.load, course.lab_names()) if not manifest.alone)
            labs = [lab] if lab and lab.alone else list(shared)
            if status["labs"] != [each.name for each in labs]:
                self._show(session, labs, lab)
                if status["labs"]:
                    lost = _(
                        "Airflow was showing other labs (`{labs}`). Their runs are gone, and your files are kept.",
                        labs=numbers(status["labs"]),
                    )
                    self.notices.append(lost)
            else:
                for name in [name for name, alive in status["components"].items() if not alive]:
                    session.ask("restart", component=name)
            self.wait_until_ready(session, lab)
            return session

    def _show(self, session: Session, labs: list[Manifest], wanted: Manifest | None) -> None:
        """The Dag processor parses the newest file first, so the lab that is `wanted` is sent, and copied, last."""
        self.report(_("Starting Airflow's components…"))
        wrong_lab = _(
            "This link is for another lab. Airflow now shows `{labs}`. Start your lab again from its notebook.",
            labs=numbers(lab.name for lab in labs),
        )
        link = {"key": session.link_key, "wrong_lab": wrong_lab.replace("`", "")}
        in_order = [asdict(lab) for lab in sorted(labs, key=lambda lab: lab == wanted)]
        session.ask("show", labs=in_order, alone=labs[0].alone, link=link)

    def forget_runs(self, lab: Manifest) -> None:
        """If the UI is showing this lab, show it again on an empty database."""
        with self.workspace.lock("runtime"), contextlib.suppress(LabDied):
            session = Session.of(self.workspace)
            if session and lab.name in (shown := session.ask("status")["labs"]):
                session = self._running(lab, local=False, port=0)
                self._show(session, [Manifest.load(name) for name in shown], lab)
                self.wait_until_ready(session, lab)

    def ready_to_check(self, lab: Manifest) -> Session:
        """A check brings its own Airflow, so it leaves the one that the learner sees as it is."""
        with self.workspace.lock("runtime"):
            return self._running(lab, local=False, port=0)

    def down(self) -> bool:
        """Return whether there was anything to stop."""
        if not Session.of(self.workspace):
            return False
        with self.workspace.lock("runtime"):
            self._stop()
        return True

    def status(self, lab: Manifest | None = None) -> Message:
        """It is "up" only once Airflow is ready, and lists the Dags of `lab` if it is showing that lab."""
        if not (session := Session.of(self.workspace)):
            return {"state": "down", "running": False}
        if not (status := session.status()):
            state = "starting" if session.launcher.alive() else "died"
            return {"state": state, "running": False, "runtime": session.runtime}
        login = {"url": session.url, "link": session.link(), "user": "admin", "password": self.workspace.password()}
        state = "up" if status["components"] else "checks_only"
        # With a component stopped, nothing more will happen by itself. A lab of another release cannot be asked.
        if state == "up" and all(status["components"].values()) and session.fingerprint == fingerprint():
            state = "up" if session.ask("ready", lab=lab and lab.name)["ready"] else "starting"
        return {"state": state, "running": True, "runtime": session.runtime, **login, **status}

    def wait_until_ready(self, session: Session, lab: Manifest | None = None) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while not session.ask("ready", lab=lab and lab.name)["ready"]:
            if time.monotonic() > deadline:
                raise StartFailed(detail=session.ask("log", component="api-server", lines=15)["text"])
            time.sleep(0.02)

    def _running(self, lab: Manifest | None, local: bool, port: int) -> Session:
        self.workspace.update()
        session = Session.of(self.workspace)
        # A lab that was started before an upgrade, or before its workspace was moved, is replaced.
        current = session and (session.fingerprint, session.workspace) == (fingerprint(), str(self.workspace.root))
        suits = session and current and port in (0, session.port)
        if session and local and session.runtime != "local":
            with contextlib.suppress(EngineStopped):  # Its container stopped with it.
                session.launcher.stop()
            self._forget()
            session = None
        if not (session and suits and session.status()):
            if session and suits and not session.launcher.alive():
                self.notices.append(
                    _("The last lab had stopped unexpectedly, so a new one was started. Your files are safe.")
                )
            session = self._start(local or bool(session and session.runtime == "local"), port)
        if lab and lab.postgres and session.ask("status")["database"] != "postgresql":
            raise NeedsPostgres(lab=lab.number)
        return session

    def _start(self, local: bool, port: int) -> Session:
        if (old := Session.of(self.workspace)) and old.port == port:
            self._stop()
        port = free_port(port)
        self._stop()
        runtime = self.choose(local)
        if runtime == "local":
            place = str(Path(tempfile.gettempdir(), f"dagschool-{secrets.token_hex(4)}").resolve())
        else:
            place = "dagschool-" + hashlib.sha256(os.fsencode(self.workspace.root)).hexdigest()[:12]
        # On JupyterHub the UI is reached through the learner's own server, behind the hub's login.
        hub = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
        base_path = f"{hub}proxy/absolute/{port}/" if hub else ""
        token = secrets.token_hex(16)
        session = Session(str(self.workspace.root), runtime, place, port, free_port(), token, base_path, fingerprint())
        options = {**asdict(session), "password": self.workspace.password()}
        session.save(self.workspace)  # First, so that whatever happens next, a later command can clean up.
        try:
            session.launcher.start(options, self.workspace.root / "labs", self.report)
            self.report(_("Starting the database and loading Airflow…"))
            self._wait_for_answer(session)
        except BaseException:
            self._stop()
            raise
        return session

    def _wait_for_answer(self, session: Session) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while True:
            for _try in range(50):
                with contextlib.suppress(LabDied):
                    session.ask("status")
                    return
                time.sleep(0.02)
            if not session.launcher.alive() or time.monotonic() > deadline:
                raise StartFailed(detail=session.launcher.log())

    def choose(self, local: bool) -> str:
        """The name of the engine that a new lab would run on, or "local"."""
        forced = os.environ.get("DAGSCHOOL_RUNTIME", "")
        if local or forced == "local":
            return "local"
        if answering := answering_engine():
            return answering.name
        for engine in candidate_engines():
            if engine.name == forced:
                raise EngineStopped(engine=forced)
            notice = _(
                "`{engine}` is installed but not answering. To use a container, start it and run `dagschool lab down`, then start the lab again.",
                engine=engine.name,
            )
            self.notices += [notice] * (notice not in self.notices)
        return "local"

    def _stop(self) -> None:
        if session := Session.of(self.workspace):
            session.launcher.stop()
            self._forget()

    def _forget(self) -> None:
        (self.workspace.private / "lab.json").unlink(missing_ok=True)
