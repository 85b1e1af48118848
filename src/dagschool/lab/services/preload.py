"""Import Airflow once, so that every component and every check can be a fork that shares it.

Nothing here may start a thread: a fork of a process with threads can hang.
"""

import functools
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from dagschool.airflow_internals import api_server, commands, forking, metrics, scheduler, unused_imports
from dagschool.lab.services.database import prepare_sqlite
from dagschool.lab.services.immortal import make_all_immortal

# Not the scheduler's or the triggerer's own module: they read options when imported, and a check changes those.
MODULES = [
    "airflow.models.dagrun",
    "airflow.sdk.definitions.dag",
    "airflow.api.common.trigger_dag",
    "airflow.api_fastapi.execution_api.routes",
    "airflow.dag_processing.dagbag",
    "airflow.dag_processing.manager",
    "airflow.executors.local_executor",
    "airflow.providers.standard.decorators.branch_python",
    "airflow.providers.standard.decorators.python",
    "airflow.providers.standard.operators.bash",
    "airflow.providers.standard.operators.empty",
    "airflow.providers.standard.operators.trigger_dagrun",
    "airflow.providers.standard.sensors.external_task",
    "airflow.sdk.definitions.asset.metadata",
    "airflow.sdk.definitions.connection",
    "airflow.sdk.definitions.retry_policy",
    "airflow.sdk.execution_time.supervisor",
    "airflow.sdk.execution_time.task_runner",
    "airflow.sdk.serde",
    "airflow.utils.operator_helpers",
    "jinja2.ext",
    "psycopg",
]
FOR_CHECKS = [
    "airflow.cli.commands.api_server_command",
    "anyio._backends._asyncio",
    "uvicorn.loops.uvloop",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
]


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """Python neither searches nor counts what is imported here. Either would copy those pages in every fork."""
    gc.disable()
    yield
    make_all_immortal()
    gc.freeze()
    gc.enable()


@functools.cache
def shared() -> None:
    with _kept_for_good(), unused_imports.left_out():
        api_server.build_routes_on_first_use()
        api_server.build_models_on_first_use()
        for module in MODULES:
            import_module(module)
        from airflow.cli.cli_parser import get_parser
        from airflow.providers_manager import ProvidersManager
        from airflow.sdk import task
        from sqlalchemy.orm import configure_mappers

        api_server.serve_newest_task_api_only()
        api_server.skip_tracing()
        commands.skip_reflection()
        forking.keep_gc_frozen()
        metrics.skip_legacy_names()
        scheduler.notice_exits_promptly()
        ProvidersManager().initialize_providers_configuration()
        task.branch  # noqa: B018  Discovers the decorators.
        configure_mappers()
        get_parser()
    prepare_sqlite()


@functools.cache
def for_checks() -> None:
    """Build the API that tasks call. It is left until the lab is up, since nobody waits for it yet."""
    shared()
    with _kept_for_good():
        for module in FOR_CHECKS:
            import_module(module)
        api_server.build_task_api_for_forks()


def for_ui() -> None:
    with _kept_for_good():
        import_module("airflow.api_fastapi.main")
