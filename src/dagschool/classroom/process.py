"""The hub as a process that outlives its terminal: starting it, finding it again, and clearing up after it."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
from filelock import FileLock

from dagschool import course
from dagschool.classroom.site import Site
from dagschool.errors.hub import HubEnded
from dagschool.i18n import language
from dagschool.lab.processes import is_alive, signal_each
from dagschool.storage import lock

TEACHERS_PAGE = "dagschool.classroom.teacher"


@dataclass(frozen=True)
class Hub:
    folder: Path
    """The class's folder, resolved. The hub, its proxy and the teacher's page all run in it."""

    @property
    def log(self) -> Path:
        return self.folder / "hub.log"

    @property
    def lock(self) -> FileLock:
        """Held while the hub is started or cleared up."""
        return lock(self.folder / "hub.lock")

    def running(self) -> psutil.Process | None:
        return next(iter(self._processes("-m", "jupyterhub")), None)

    def start(self, site: Site, image: str) -> psutil.Process:
        site.save(self.folder)
        if self.log.exists():
            self.log.replace(self.folder / "hub.previous.log")
        config = course.ROOT / "classroom" / "jupyterhub_config.py"
        with self.log.open("wb") as log:
            return psutil.Popen(
                [sys.executable, "-m", "jupyterhub", f"--config={config}"],
                cwd=self.folder,
                env=os.environ | {"DAGSCHOOL_IMAGE": image, "DAGSCHOOL_LANG": language()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Closing the terminal does not reach it.
            )

    def answers(self, site: Site, process: psutil.Process) -> bool:
        """Wait for the hub behind its proxy, and for the teacher's page. False if the hub ends first."""
        urls = f"{site.url(site.local_host)}hub/health", site.url(site.local_host, site.teacher_port)
        while is_alive(process):
            with contextlib.suppress(httpx.HTTPError):
                # This is our own port, and the certificate may be for another of the machine's names.
                if not any(httpx.get(url, verify=False, trust_env=False).is_error for url in urls):
                    return True
            time.sleep(0.2)
        return False

    def ask_to_stop(self, process: psutil.Process) -> None:
        """Leave a note, so that every `serve` that watches this hub knows that it did not crash."""
        with contextlib.suppress(OSError):  # A full disk must not keep the hub from stopping.
            (self.folder / "hub.stopped").write_text(str(process.pid))
        signal_each([process], signal.SIGTERM)

    def was_asked_to_stop(self, process: psutil.Process) -> bool:
        return (note := self.folder / "hub.stopped").is_file() and note.read_text() == str(process.pid)

    def failure(self) -> HubEnded:
        with self.log.open(encoding="utf-8", errors="replace") as lines:
            return HubEnded(log=self.log, detail="".join(deque(lines, 15)).rstrip())

    def clear_up(self) -> None:
        """End what a hub that was killed leaves on its ports. Learners' containers stay, for the next hub to adopt."""
        left = self._processes("--error-target", "--api-port") + self._processes("-m", TEACHERS_PAGE)
        signal_each(left, signal.SIGKILL)
        for process in left:
            wait_for_end(process)
        # JupyterHub kills whichever process this file names. After a reboot, that is somebody else's.
        (self.folder / "jupyterhub-proxy.pid").unlink(missing_ok=True)

    def _processes(self, *arguments: str) -> list[psutil.Process]:
        return [
            process
            for process in psutil.process_iter(["cwd", "cmdline"])
            if process.info["cwd"] == str(self.folder) and set(arguments) <= set(process.info["cmdline"] or ())
        ]


def wait_for_end(process: psutil.Process) -> None:
    while is_alive(process):
        time.sleep(0.2)


def systemd_unit(user: str, arguments: Sequence[str]) -> str:
    """A service that runs `dagschool` with these arguments, as this user and with the programs of this shell."""
    command = " ".join(_quoted(word).replace("$", "$$") for word in (sys.executable, "-m", "dagschool", *arguments))
    return f"""\
[Unit]
Description=dagschool classroom
Wants=docker.service network-online.target
After=docker.service network-online.target

[Service]
User={user}
Environment={_quoted("PATH=" + os.environ.get("PATH", os.defpath))}
ExecStart={command}
Restart=on-failure
RestartSec=10
# The hub stops its proxy and the learners' containers itself.
KillMode=mixed
TimeoutStopSec=600

[Install]
WantedBy=multi-user.target"""


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%"))
