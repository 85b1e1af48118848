"""Keeping tasks apart under `dag.test()`, which runs them all in this process.

A real worker gives each task a new process with no database. Code that needs either would pass a check, and fail at work.
"""

import contextlib
import copy
import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from sqlalchemy import event

NO_DATABASE = "Direct database access via the ORM is not allowed in Airflow 3.0"
"""Airflow's own words on a worker."""
THROUGH_THE_API = ("airflow.sdk.", "airflow.secrets.")
"""What these modules read from the database here, they would ask the API server for."""


def refuse_the_database(folder: Path) -> None:
    """Fail any query to Airflow's database that the code in `folder` makes."""
    from airflow import settings

    theirs = str(folder)

    @event.listens_for(settings.engine, "before_cursor_execute")
    def refuse(*_arguments: object) -> None:
        frame = inspect.currentframe()
        while frame and not frame.f_globals.get("__name__", "").startswith(THROUGH_THE_API):
            if frame.f_code.co_filename.startswith(theirs):
                raise RuntimeError(NO_DATABASE)
            frame = frame.f_back


def forget_after_each_task(dags: Iterable[Any], folder: Path) -> None:
    """Put the variables of the code in `folder` back as its import left them."""
    from airflow.listeners import hookimpl
    from airflow.sdk.listener import get_listener_manager

    holders = (each for dag in dags for each in (dag, *dag.tasks))
    names = ("python_callable", "on_success_callback", "on_failure_callback")
    roots = [getattr(holder, name, None) for holder in holders for name in names]
    undo = _remember(roots, str(folder))

    class Listener:
        @hookimpl
        def before_stopping(self, component: Any) -> None:
            for step in undo:
                step()

    get_listener_manager().add_listener(Listener())


def _remember(pending: list[Any], folder: str) -> list[Callable[[], None]]:
    """The steps that restore every variable and plain container which these objects lead to."""
    undo: list[Callable[[], None]] = []
    seen: dict[int, object] = {}
    while pending:
        if id(found := pending.pop()) in seen:
            continue
        seen[id(found)] = found
        if isinstance(found, dict | list | set):
            undo.append(functools.partial(_refill, found, copy.copy(found)))
            pending += [found[key] for key in found if key != "__builtins__"] if isinstance(found, dict) else found
        elif isinstance(found, CellType):
            with contextlib.suppress(ValueError):  # The variable has no value.
                undo.append(functools.partial(setattr, found, "cell_contents", found.cell_contents))
                pending.append(found.cell_contents)
        elif isinstance(found, FunctionType) and found.__code__.co_filename.startswith(folder):
            pending += [found.__globals__, *(found.__closure__ or ()), *(found.__defaults__ or ())]
        elif _holds_their_variables(found, folder):
            pending.append(vars(found))
    return undo


def _holds_their_variables(found: object, folder: str) -> bool:
    if isinstance(found, ModuleType):
        return str(vars(found).get("__file__")).startswith(folder)
    return isinstance(found, SimpleNamespace)


def _refill(container: Any, items: Any) -> None:
    container.clear()
    if isinstance(container, list):
        container.extend(items)
    else:
        container.update(items)
