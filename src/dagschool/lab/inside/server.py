"""The work of the lab's first process: it loads Airflow, forks the components, and answers the host.

It stays single-threaded so that it can always fork. A check is handed to a fork; everything else is quick.
"""

import contextlib
import hmac
import json
import multiprocessing
import os
import socket
import time
import traceback
from multiprocessing.process import BaseProcess
from pathlib import Path

from dagschool.errors.lab import Internal, LabError, NotRunning, event_of
from dagschool.lab import wire
from dagschool.lab.inside import judge
from dagschool.lab.inside.playground import Playground
from dagschool.lab.manifest import Manifest
from dagschool.lab.services import preload
from dagschool.lab.services.components import log_tail
from dagschool.lab.services.environment import Environment
from dagschool.lab.wire import Message

SECONDS_BETWEEN_LOOKS = 0.4
PLUGINS = """\
from dagschool.lab.inside.link import LinkPlugin
from dagschool.lab.inside.visitors import VisitorsPlugin
"""


class Server:
    def __init__(self, options: Message) -> None:
        self.options = options
        self.listener = socket.create_server((options["host"], options["control_port"]))
        self.listener.settimeout(SECONDS_BETWEEN_LOOKS)
        self.followed = 0.0
        self.playground: Playground | None = None
        self.checks: list[BaseProcess] = []
        self.connection: socket.socket | None = None
        os.register_at_fork(after_in_child=self._let_go)
        with Environment.opening(Path(options["home"]), Path(os.environ["DAGSCHOOL_CACHE"])) as self.environment:
            passwords = self.environment.home / "airflow" / "passwords.json"
            passwords.write_text(json.dumps({"admin": options["password"]}))
            os.environ["AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE"] = str(passwords)
            (plugins := self.environment.home / "airflow" / "plugins").mkdir()
            (plugins / "course.py").write_text(PLUGINS)
            if options["base_path"]:
                os.environ["AIRFLOW__API__BASE_URL"] = options["base_path"]
            preload.shared()

    def _let_go(self) -> None:
        """A fork that kept our sockets open would hide our death from the host."""
        self.listener.close()
        if self.connection:
            os.close(self.connection.detach())
            self.connection = None

    def serve(self) -> None:
        while True:
            if time.monotonic() >= self.followed + SECONDS_BETWEEN_LOOKS:
                self._follow()
            try:
                connection, _address = self.listener.accept()
            except TimeoutError:
                preload.for_checks()
                continue
            with connection, contextlib.suppress(OSError, ValueError, RecursionError):
                connection.settimeout(5)
                if request := self._request(connection):
                    connection.settimeout(None)
                    self._handle(connection, request)
            self.connection = None

    def _request(self, connection: socket.socket) -> Message | None:
        """What follows the right token."""
        with contextlib.closing(wire.receive(connection)) as messages:
            greeting = json.dumps(next(messages, None))
            known = hmac.compare_digest(greeting, json.dumps({"token": self.options["token"]}))
            return next(messages, None) if known else None

    def _follow(self) -> None:
        """Follow the learner's files, and whether their Airflow is needed."""
        self.followed = time.monotonic()
        alive = multiprocessing.active_children()  # This also reaps those that have ended.
        self.checks = [check for check in self.checks if check in alive]
        if self.playground:
            self.playground.mirror()
            with contextlib.suppress(LabError):  # Half-typed JSON; `sync` and a check report it.
                self.playground.apply_pools()
            self.playground.jobs.sleep_or_wake(checking=bool(self.checks))

    def _handle(self, connection: socket.socket, request: Message) -> None:
        action = request.pop("action", "")
        if action == "check":
            preload.for_checks()
            self.checks.append(
                multiprocessing.get_context("fork").Process(target=self._check, args=(connection, request))
            )
            self.checks[-1].start()
            self.followed = 0
            if self.playground:
                self.playground.jobs.sleep.begin_check()
            return
        self.connection = connection
        try:
            wire.send(connection, {"event": "done", **(getattr(self, f"do_{action}")(**request) or {})})
        except LabError as trouble:
            wire.send(connection, event_of(trouble))
        except Exception:
            wire.send(connection, event_of(Internal(detail=traceback.format_exc())))

    def _check(self, connection: socket.socket, request: Message) -> None:
        for event in judge.check(self.environment, request, host=connection):
            wire.send(connection, event)

    @property
    def shown(self) -> Playground:
        if not self.playground:
            raise NotRunning()
        return self.playground

    def do_status(self) -> Message:
        shown = self.playground.status() if self.playground else {"labs": [], "components": {}}
        return {"database": self.environment.database.name, **shown}

    def do_show(self, labs: list[Message], alone: bool, link: Message) -> None:
        if self.playground:
            self.playground.close()
            self.playground = None
        place = Path(self.options["labs"]), self.options["host"], self.options["port"]
        playground = Playground(self.environment, [Manifest(**lab) for lab in labs], alone, *place)
        try:
            playground.open(link)
        except Exception:
            playground.close()
            raise
        self.playground = playground

    def do_ready(self, lab: str | None) -> Message:
        return {"ready": self.shown.ready(lab)}

    def do_sync(self) -> None:
        self.shown.mirror()
        self.shown.apply_pools()

    def do_restart(self, component: str) -> None:
        self.shown.restart(component)

    def do_kill(self, component: str) -> None:
        self.shown.kill(component)

    def do_log(self, component: str, lines: int, holding: str = "") -> Message:
        self.shown.jobs.need()
        return {"text": log_tail(self.shown.folder / component, lines, holding)}

    def do_data(self, lab: str, pattern: str) -> Message:
        files = self.shown.data_files(lab, pattern)
        return {"files": {name: path.read_text("utf-8", "replace") for name, path in files.items()}}

    def do_data_times(self, lab: str) -> Message:
        return {"times": {name: path.stat().st_mtime for name, path in self.shown.data_files(lab, "").items()}}
