"""Run work in forks of this process, so that a file which hangs, crashes or changes a module costs only itself."""

from __future__ import annotations

import contextlib
import gc
import inspect
import os
import pickle
import signal
import sys
from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

EXAMINING_SECONDS = 300
LOADABLE = {"builtins", "collections", "copyreg", "datetime", "functools", "pathlib", "re", "zoneinfo"}
LOADABLE |= {"dagschool", "dateutil", "pendulum"}


class Stopped(NamedTuple):
    """The fork gave no answer. `code` is its exit code, or None if its time ran out."""

    code: int | None
    had_imported: bool = False


def for_each(items: Sequence[Any], work: Callable[[Any, Path], Any], folder: Path) -> None:
    """Write each `work(item, scratch file)` to `folder/N.answer`, with one worker for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    caller = os.getppid()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that a worker ends its fork on the way out.
    gc.freeze()  # Or each fork's first collection would copy all of Airflow's memory.

    def take_turns() -> None:
        for number, item in enumerate(items):
            os.kill(caller, 0)  # Raises if nobody is waiting any more.
            with contextlib.suppress(FileExistsError):
                (folder / f"{number}.taken").touch(exist_ok=False)
                _write(folder / f"{number}.answer", work(item, folder / f"{number}.scratch"))

    for worker in [_fork(take_turns) for _ in items[:cores]]:
        os.waitpid(worker, 0)


def isolated(work: Callable[[Callable[[], None]], Any], seconds: float, scratch: Path) -> Any:
    """What `work(imported)` returns, or `Stopped`. It has `seconds` until it calls `imported()`."""
    imported = scratch.with_suffix(".imported")
    late = []

    def run() -> None:
        os.setpgid(0, 0)
        me = os.getpid()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # It may write without end.
        for number in signal.SIGTERM, signal.SIGALRM:
            signal.signal(number, signal.SIG_DFL)
        signal.alarm(int(seconds) + EXAMINING_SECONDS + 10)  # In case the worker is killed.
        answer = work(lambda: imported.touch() if os.getpid() == me else os._exit(0))
        if os.getpid() == me:  # The file may have forked.
            _write(scratch, answer)

    def on_time(*_: object) -> None:
        late.append(True)
        if len(late) == 1 and imported.exists():
            signal.setitimer(signal.ITIMER_REAL, EXAMINING_SECONDS)
        else:
            late.append(True)
            with contextlib.suppress(ProcessLookupError):  # It ended just as its time ran out.
                os.kill(child, signal.SIGKILL)

    for stale in scratch, imported:
        stale.unlink(missing_ok=True)
    child = _fork(run)
    signal.signal(signal.SIGALRM, on_time)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        _child, status = os.waitpid(child, 0)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)  # With whatever the file started.
    if scratch.exists():
        return pickle.loads(scratch.read_bytes())
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return Stopped(None if len(late) > 1 else code, imported.exists())


def _fork(work: Callable[[], None]) -> int:
    child = os.fork()
    if child:
        return child
    try:
        work()
        os._exit(0)  # Without waiting for any thread that the file started.
    finally:
        os._exit(1)


class _Pickler(pickle.Pickler):
    """Writes an object of Airflow's or the team's as text. To load it, the reader would have to import their code."""

    def reducer_override(self, value: Any) -> Any:
        kind = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
        if str(getattr(kind, "__module__", None) or "builtins").partition(".")[0] in LOADABLE:
            return NotImplemented
        return str, (str.__str__(value) if isinstance(value, str) else kind.__name__,)


def _write(path: Path, value: object) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        _Pickler(file, protocol=4).dump(value)
    partial.replace(path)
