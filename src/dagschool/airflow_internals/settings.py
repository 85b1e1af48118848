"""Giving a fork settings of its own, which spares it the seconds and the memory of importing Airflow again.

Airflow reads some options once, as it is imported, so this is done only for those that the labs are about. With
any other, a process starts a new interpreter. tests/end_to_end/test_forks.py finds every import that reads one of these.
"""

import os
from collections.abc import Iterable, Mapping
from functools import partial, partialmethod
from itertools import product

from dagschool.airflow_internals import patch

SECTIONS = ("core", "scheduler", "dag_processor")
OPTIONS = {
    *("parallelism", "use_row_level_locking", "orphaned_tasks_check_interval", "scheduler_health_check_threshold"),
    *("parsing_processes", "min_file_process_interval", "file_parsing_sort_mode", "schedule_after_task_execution"),
    *("refresh_interval", "dag_dir_list_interval", "bundle_refresh_check_interval", "scheduler_idle_sleep_time"),
}


def can_take(layers: Iterable[Mapping[str, Iterable[str]]]) -> bool:
    return all(section in SECTIONS and OPTIONS.issuperset(layer[section]) for layer in layers for section in layer)


def take_settings() -> None:
    """Read this process's airflow.cfg, and do again what Airflow's import did with those options."""
    from airflow.configuration import conf
    from airflow.dag_processing.bundles.base import BaseDagBundle
    from airflow.executors.base_executor import BaseExecutor
    from airflow.sdk.configuration import conf as sdk_conf
    from airflow.utils import sqlalchemy

    for parser in conf, sdk_conf:
        for section, name in product(SECTIONS, OPTIONS):
            parser.remove_option(section, name, remove_default=False)
        parser.read(os.environ["AIRFLOW_CONFIG"])
    conf.validate()
    patch(sqlalchemy, "USE_ROW_LEVEL_LOCKING", lambda _old: conf.getboolean("scheduler", "use_row_level_locking"))
    # These two took their option as a default argument.
    for kind, section, name in (
        (BaseExecutor, "core", "parallelism"),
        (BaseDagBundle, "dag_processor", "refresh_interval"),
    ):
        patch(kind, "__init__", partial(partialmethod, **{name: conf.getint(section, name)}))
