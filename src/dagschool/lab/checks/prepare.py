"""Making a check's Airflow ready for its first scenario."""

import functools
import re
from typing import Any

from dagschool.airflow_internals.api_server import remember_dependencies
from dagschool.airflow_internals.forking import fork_workers_when_stuck
from dagschool.airflow_internals.runs import remember_valid_schemas, skip_idle_passes, skip_parsing_again
from dagschool.errors.lab import DagImportFailed, DuplicateDag, MissingDag, MissingTask
from dagschool.lab import logs
from dagschool.lab.checks import hooks, separation
from dagschool.lab.checks.airflow import Airflow
from dagschool.lab.manifest import Manifest
from dagschool.lab.services import config
from dagschool.lab.services.components import task_api_answers

DUPLICATE = re.compile(r"Ignoring DAG (?P<dag>\S+) from (?P<one>.+) - also found in (?P<other>.+)")


def start(airflow: Airflow, port: int) -> None:
    """Call it, and then `start_live`, before the learner's files are imported. A component inherits nothing from them."""
    lab = airflow.lab
    if lab.live:
        airflow.components.start("api-server", "--apps=execution", "--host=127.0.0.1", f"--port={port}")
    hooks.record_errors(airflow.home / "errors", None if lab.live else airflow.home / "worker" / "log")
    if lab.hurry:
        hooks.shorten_pauses(airflow.home, bool(lab.live), airflow.pauses)
    if not lab.live:
        skip_idle_passes()
        remember_dependencies()
        remember_valid_schemas()
    from airflow.dag_processing.bundles.manager import DagBundlesManager

    DagBundlesManager().sync_bundles_to_db()
    config.apply_pools(config.read_pools(airflow.folder))


def start_live(airflow: Airflow) -> None:
    """A lab's checks.py may have a `start_live` of its own."""
    watch = functools.partial(_prepare_scheduler, airflow.lab, airflow.passes_made)
    for component in airflow.lab.live:
        airflow.components.start(component, prepare=hooks.wait_for_a_trigger if component == "triggerer" else watch)


def _prepare_scheduler(lab: Manifest, passes: Any) -> None:
    hooks.watch_passes(passes, lab.hurry)
    if lab.first_workers:
        fork_workers_when_stuck(lab.first_workers)


def parse(airflow: Airflow) -> Any:
    """Read the learner's files into `airflow.dags`, and return Airflow's bag of them."""
    from airflow.dag_processing.dagbag import BundleDagBag

    dags = airflow.folder / "dags"
    bag = BundleDagBag(dag_folder=dags, bundle_path=dags, bundle_name="dags-folder")
    for file, error in sorted(bag.import_errors.items()):
        if twice := DUPLICATE.search(airflow.describe(error)):
            original, copy = sorted(twice.group("one", "other"), key=lambda name: (len(name), name))
            raise DuplicateDag(dag=twice["dag"], original=original, copy=copy)
        detail = airflow.describe(logs.own_frames(error, str(airflow.folder)))
        raise DagImportFailed(file=airflow.describe(file), detail=detail)
    for dag_id, task_ids in airflow.lab.dags.items():
        if not task_ids:  # The learner writes this Dag from nothing, and the scenarios say what is still missing.
            continue
        if dag_id not in bag.dags:
            raise MissingDag(lab=airflow.lab.number, dag=dag_id, detail="\n".join(sorted(bag.dags)))
        for task_id in sorted(set(task_ids) - set(bag.dags[dag_id].task_ids)):
            raise MissingTask(dag=dag_id, task=task_id, detail="\n".join(bag.dags[dag_id].task_ids))
    airflow.dags = bag.dags
    return bag


def load(airflow: Airflow, port: int) -> None:
    """Parse the learner's Dags and store them. For a live scheduler they are paused until a scenario is ready for them."""
    from airflow.dag_processing.dagbag import sync_bag_to_db

    bag = parse(airflow)
    if airflow.lab.live:
        for dag in bag.dags.values():
            dag.is_paused_upon_creation = True
        airflow.wait(lambda: task_api_answers(port, seconds=60))
    sync_bag_to_db(bag, "dags-folder", None)
    if not airflow.lab.live:
        skip_parsing_again()
        separation.refuse_the_database(airflow.folder / "dags")
        separation.forget_after_each_task(bag.dags.values(), airflow.folder / "dags")
