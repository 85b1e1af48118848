"""In the lab's image: run one lab's scenarios on a real `airflow standalone`, and print how many seconds they took.

The request is on stdin, as for a check. Airflow has its defaults, under the solution's own airflow.cfg. The clock
starts when every component is healthy and the Dags are registered, so standalone's own start is not counted.
"""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from dagschool.lab.checks import Airflow, Expect, prepare
from dagschool.lab.manifest import Manifest
from dagschool.lab.processes import is_alive
from dagschool.lab.services import config, database
from dagschool.lab_files import unpack

HOME = Path("/tmp/standalone")


class Standalone(Airflow):
    def passes(self, count):
        """Nothing counts them in a stock scheduler. An idle one takes at least a second."""
        time.sleep(count)

    def component(self, name):
        return next(child for child in self.process.children() if name in " ".join(child.cmdline()))


def healthy():
    with suppress(OSError), urllib.request.urlopen("http://127.0.0.1:8080/api/v2/monitor/health") as answer:
        return all(part["status"] == "healthy" for part in json.load(answer).values() if isinstance(part, dict))
    return False


def start(request):
    lab = Manifest(**request["lab"])
    unpack(request["files"], HOME / "lab")
    os.environ.update(
        AIRFLOW_HOME=str(HOME), AIRFLOW__CORE__DAGS_FOLDER=str(HOME / "lab/dags"), AIRFLOW__CORE__LOAD_EXAMPLES="False"
    )
    for section, options in config.read_settings(HOME / "lab").items():  # Standalone writes the file, with its keys.
        os.environ.update({f"AIRFLOW__{section}__{name}".upper(): value for name, value in options.items()})
    if lab.hurry:
        (HOME / "config").mkdir()
        shutil.copy(Path(__file__).with_name("airflow_local_settings.py"), HOME / "config")
    if lab.postgres:
        database.start(Path(os.environ["DAGSCHOOL_CACHE"]), server := database.PostgreSQL(HOME / "database"))
        os.environ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = server.clone("standalone")
    airflow = Standalone(lab, HOME)
    airflow.process = psutil.Popen(["airflow", "standalone"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    airflow.wait(healthy)
    database.prepare_sqlite()
    config.apply_pools(config.read_pools(airflow.folder))
    prepare.parse(airflow)
    airflow.wait(lambda: all(map(airflow.serialized, airflow.dags)))
    return airflow


def dag_processing(airflow, checks):
    """Lab 07's check moves the processor's clock, so here its scenarios are done by the real one.

    The two minutes in which an untouched file must rest are left out, and so is the first round of parsing.
    """

    def parsed(dag_id):
        return airflow.sql("SELECT last_parsed_time FROM dag WHERE dag_id = :dag_id", dag_id=dag_id)

    def edit_and_add(_airflow, expect):
        before = parsed("price_seoul")
        (airflow.folder / "dags/seoul.py").touch()
        (airflow.folder / "dags/daegu.py").write_text(checks["NEW_SHOP"])
        expect.that("parsed", airflow.wait(lambda: parsed("price_seoul") != before and parsed("price_daegu")))

    return [edit_and_add, checks["fresh_prices"]]


def scenarios(airflow):
    checks = runpy.run_path(str(airflow.folder / "checks.py"))
    if airflow.lab.number == "07":
        return dag_processing(airflow, checks)
    airflow.component("dag-processor").suspend()  # Its next round would undo what `replay` tells the scheduler.
    if "scheduler-2" in airflow.lab.live:  # The scenarios start, stop and kill two schedulers of their own.
        (scheduler := airflow.component("scheduler")).terminate()
        airflow.wait(lambda: not is_alive(scheduler))
    return [checks[name] for name in airflow.lab.scenarios]


if __name__ == "__main__":
    airflow, expect = start(json.load(sys.stdin)), Expect()
    to_run, began = scenarios(airflow), time.perf_counter()
    for scenario in to_run:
        scenario(airflow, expect)
    taken, wrong = time.perf_counter() - began, [finding for finding in expect.findings if not finding["ok"]]
    print(wrong or taken, flush=True)
    os._exit(bool(wrong))  # The container goes with us.
