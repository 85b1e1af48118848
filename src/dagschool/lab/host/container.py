"""A lab in a container, through Docker's or Podman's command line."""

import csv
import functools
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from dagschool import course
from dagschool.errors.lab import BuildFailed, EngineStopped, StartFailed
from dagschool.i18n import _
from dagschool.lab.host import build_context
from dagschool.lab.wire import Message
from dagschool.storage import save

ENGINES = ("docker", "podman")
INSIDE = (
    "*.py",
    "airflow_internals/*.py",
    "errors/*.py",
    "lab/*.py",
    "lab/checks/*.py",
    "lab/inside/*.py",
    "lab/services/*.py",
)
SECONDS_BETWEEN_LINES = 2
GIGABYTES, MOST_PROCESSES = 3, 1024
# The lab runs as the user who owns the mounted workspace. Where the engine shows that user as root, root keeps only
# what it needs to read the workspace, and to run PostgreSQL as another user and end it.
CONFINED = ["--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable"]
CONFINED += [f"--memory={GIGABYTES}g", f"--memory-swap={GIGABYTES}g", f"--pids-limit={MOST_PROCESSES}"]
CONFINED += [
    f"--cap-add={name}" for name in ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID", "SYS_PTRACE")
]


def fingerprint() -> str:
    """Changes with anything that the lab's image is built from."""
    sources = [course.LABS / "Dockerfile", course.ROOT / "requirements.txt", *_modules()]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def lab_image() -> str:
    return f"localhost/dagschool-lab:{fingerprint()}"


def _modules() -> list[Path]:
    """The part of the package that goes into the image. Nothing else can run inside."""
    return sorted(path for pattern in INSIDE for path in course.PACKAGE.glob(pattern))


@dataclass(frozen=True)
class Engine:
    name: str

    def __call__(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        command, environment = [self.name, *arguments], os.environ | variables
        try:
            return subprocess.run(
                command, env=environment, capture_output=True, encoding="utf-8", errors="replace", timeout=120
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise EngineStopped(engine=self.name, detail=error) from error

    @property
    def installed(self) -> bool:
        return shutil.which(self.name) is not None

    def answers(self) -> bool:
        return self.installed and self("ps", "--quiet").returncode == 0

    def has(self, tag: str) -> bool:
        return self("image", "inspect", tag).returncode == 0

    def image(self, report: Callable[[str], None]) -> str:
        """The lab's image, built if this release of it is not there yet."""
        if not self.has(tag := lab_image()):
            with tempfile.TemporaryDirectory() as context:
                for module in _modules():
                    save(Path(context, "src", "dagschool", module.relative_to(course.PACKAGE)), module.read_bytes())
                shutil.copy(course.ROOT / "requirements.txt", context)
                self.build(tag, "lab", Path(context), _steps(report))
        return tag

    def build(self, tag: str, stage: str, context: Path, show: Callable[[str], object]) -> None:
        """Build one stage of labs/Dockerfile in place of its older versions. `show` is given each line of output."""
        shutil.copy(course.LABS / "Dockerfile", context)
        (context / "host.crt").write_bytes(build_context.certificates())
        # The host's network has the host's VPN and names, and a proxy on its loopback address.
        options = ["--network=host", *build_context.proxy_options(), "--force-rm", f"--target={stage}", f"--tag={tag}"]
        pipe, last = subprocess.PIPE, deque[str](maxlen=15)
        with (
            ThreadPoolExecutor() as sender,
            subprocess.Popen(
                [self.name, "build", *options, "-"], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
            ) as build,
        ):
            assert build.stdin and build.stdout
            sent = sender.submit(build_context.send, context, build.stdin)
            for line in io.TextIOWrapper(build.stdout, "utf-8", "replace"):
                last.append(line.rstrip())
                show(line)
            sent.result()
        if build.returncode:
            raise BuildFailed(detail="\n".join(last))
        self.remove_other_versions(tag)

    def remove_other_versions(self, tag: str) -> None:
        """Of one of our images. The engine keeps any that a container still uses."""
        listed = self("images", "--format={{.Repository}}:{{.Tag}}", tag.rpartition(":")[0]).stdout.split()
        for other in set(listed) - {tag}:
            self("rmi", other)


def installed_engines() -> list[Engine]:
    """In the order of preference."""
    return [engine for engine in map(Engine, ENGINES) if engine.installed]


def candidate_engines() -> list[Engine]:
    """The one that $DAGSCHOOL_RUNTIME names, or else each that is installed."""
    forced = os.environ.get("DAGSCHOOL_RUNTIME", "")
    return [Engine(forced)] if forced in ENGINES else installed_engines()


def answering_engine() -> Engine | None:
    return next((engine for engine in candidate_engines() if engine.answers()), None)


def _steps(report: Callable[[str], None]) -> Callable[[str], None]:
    """Turn a build's output into progress for the learner: each step, and a line now and then."""
    step, quiet_until = "0", 0.0

    def show(line: str) -> None:
        nonlocal step, quiet_until
        if found := re.search(r"(?:Step|STEP|\[base|\[lab) +(\d+/\d+)", line):
            step = found[1]
        shown = line.strip().replace("`", "'")[:60]
        if shown and not shown.startswith(("--", "+")) and (found or time.monotonic() > quiet_until):
            quiet_until = time.monotonic() + SECONDS_BETWEEN_LINES
            report(_("Building the lab's image, once only. Step `{step}`: `{line}`", step=step, line=shown))

    return show


@dataclass(frozen=True)
class Container:
    engine: Engine
    name: str

    def start(self, options: Message, labs: Path, report: Callable[[str], None]) -> None:
        inside = {"host": "0.0.0.0", "home": "/tmp/lab", "labs": "/workspace/labs"}
        ports = [f"--publish=127.0.0.1:{options[port]}:{options[port]}" for port in ("port", "control_port")]
        csv.writer(mount := io.StringIO()).writerow(
            ["type=bind", f"source={labs}", f"target={inside['labs']}", "readonly"]
        )
        run = functools.partial(
            self.engine,
            *["run", "--detach", f"--name={self.name}", f"--mount={mount.getvalue().strip()}", *ports, *CONFINED],
            "--env=DAGSCHOOL_LAB",  # By name, so that no list of processes shows the password.
            DAGSCHOOL_LAB=json.dumps(options | inside),
        )
        if run("--pull=never", lab_image()).returncode:  # The image is not built yet, or an old container has the name.
            image = self.engine.image(report)
            self.stop()
            if (started := run(image)).returncode:
                raise StartFailed(detail=started.stderr)

    def alive(self) -> bool:
        return self._ask("container", "inspect", "--format={{.State.Running}}").strip() == "true"

    def log(self) -> str:
        logs = self.engine("logs", "--tail=15", self.name)
        return logs.stdout + logs.stderr

    def stop(self) -> None:
        self._ask("rm", "--force", "--volumes")

    def _ask(self, *command: str) -> str:
        """A command on this container. That it is gone is no error, but a stopped engine is."""
        answer = self.engine(*command, self.name)
        if answer.returncode and not self.engine.answers():
            raise EngineStopped(engine=self.engine.name, detail=answer.stderr)
        return answer.stdout
