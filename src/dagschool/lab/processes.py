"""Finding and ending a lab's processes.

Airflow's workers leave their process groups and outlive their parents, so neither tells us who they are.
Each does keep the working directory that we gave it, in a private temporary folder. Only root can read a worker's
directory, though, so a worker is also known by its session, which it shares with the component that started it.
"""

import contextlib
import functools
import os
import signal
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

MARK = ".session"


def is_alive(process: psutil.Process) -> bool:
    """A process is called a zombie once its first thread has ended, but it holds its ports until the last has."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def is_stopped(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return bool(process.status() == psutil.STATUS_STOPPED)
    return False


def signal_each(processes: Iterable[psutil.Process], number: int) -> None:
    """Any of them may have ended since it was listed, often because its parent got the signal first."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def mark_session(folder: Path) -> None:
    """Note that this process leads a session whose members all work in `folder`."""
    (folder / f"{MARK}-{os.getpid()}-{psutil.Process().create_time()}").touch()


def _sessions(folder: Path) -> set[int]:
    """Those marked under `folder`, unless another process has since been given the leader's number."""
    sessions = set()
    for _parent, _children, names in os.walk(folder):
        for _mark, pid, began in (name.split("-") for name in names if name.startswith(f"{MARK}-")):
            try:
                ours = abs(psutil.Process(int(pid)).create_time() - float(began)) < 2
            except psutil.NoSuchProcess:
                ours = True
            sessions |= {int(pid)} if ours else set()
    return sessions


def working_in(folder: Path) -> set[psutil.Process]:
    found, folder = set(), folder.resolve()
    sessions = functools.cache(lambda: _sessions(folder))
    for process in psutil.process_iter(["cwd"]):
        with contextlib.suppress(psutil.Error, OSError):
            if cwd := process.info["cwd"]:
                ours = Path(cwd).is_relative_to(folder)
            else:
                alive = process.uids().real == os.getuid() and process.status() != psutil.STATUS_ZOMBIE
                ours = alive and os.getsid(process.pid) in sessions()
            # Ours have no terminal, unlike a shell that someone opened there to look around.
            if ours and process not in found and not process.terminal():
                found |= {process, *process.children(recursive=True)}
    return {process for process in found if process.pid != os.getpid()}


def quit_all(folder: Path) -> None:
    """Ask with SIGQUIT, and wait a moment."""
    signal_each(working_in(folder), signal.SIGQUIT)
    deadline = time.monotonic() + 3
    while working_in(folder) and time.monotonic() < deadline:
        time.sleep(0.02)


def kill_all(folder: Path) -> None:
    """SIGKILL, because a task catches anything gentler. Again, in case one was forking."""
    for _attempt in range(50):
        if not (processes := working_in(folder)):
            return
        signal_each(processes, signal.SIGKILL)
