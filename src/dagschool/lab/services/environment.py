"""What every Airflow of one running lab shares: a private folder, a database server and environment variables."""

import base64
import json
import multiprocessing
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dagschool import isolation
from dagschool.lab.services import config, database
from dagschool.lab.services.database import Database, SQLite


def url_prefix() -> str:
    """On JupyterHub, the address of every API server begins with one."""
    return os.environ.get("AIRFLOW__API__BASE_URL", "").rstrip("/")


@dataclass(frozen=True)
class Environment:
    home: Path
    database: Database
    scratch: Database
    """SQLite, for checks that go through `dag.test()`. With a single process, it is quicker than PostgreSQL."""

    @classmethod
    @contextmanager
    def opening(cls, home: Path, cache: Path) -> Iterator["Environment"]:
        """Take over this process's environment. Import `airflow` first inside the block, while the databases start."""
        (airflow := home / "airflow").mkdir(mode=0o700, parents=True)
        home.chmod(0o711)
        os.chdir(home)
        environment = isolation.environment(airflow)
        os.environ.clear()
        os.environ.update(environment, TZ="UTC", NO_PROXY="*", no_proxy="*", PYDANTIC_DISABLE_PLUGINS="__all__")
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        server, scratch = database.backend()(home / "database"), SQLite(home / "scratch")
        starting = multiprocessing.get_context("fork").Process(target=database.start, args=(cache, server, scratch))
        starting.start()
        config.write_settings(airflow / "airflow.cfg")
        os.environ.update(
            # The template is never connected to: each process is given a copy of it before it starts.
            AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=server.url("none"),
            AIRFLOW__DATABASE__CHECK_MIGRATIONS="False",
            AIRFLOW__DATABASE__SQL_ALCHEMY_POOL_PRE_PING="False",
            AIRFLOW__CORE__EXECUTOR="LocalExecutor",
            AIRFLOW__CORE__MP_START_METHOD="fork",
            AIRFLOW__CORE__HOSTNAME_CALLABLE="socket.gethostname",
            AIRFLOW__CORE__FERNET_KEY=base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
            AIRFLOW__API__SECRET_KEY=secrets.token_hex(32),
            AIRFLOW__API_AUTH__JWT_SECRET=secrets.token_hex(64),
        )
        yield cls(home, server, scratch)
        starting.join()
        if starting.exitcode:
            sys.exit("The database did not start.")  # The reason is in the log, above this line.

    def variables(self, server: Database, folder: Path, port: int, bundles: dict[str, Path]) -> dict[str, str]:
        """The variables of a new, empty Airflow in `folder`. They win over airflow.cfg, so no lab can undo them."""
        kind = "airflow.dag_processing.bundles.local.LocalDagBundle"
        listed = [{"name": name, "classpath": kind, "kwargs": {"path": str(path)}} for name, path in bundles.items()]
        return {
            "AIRFLOW_CONFIG": str(folder / "airflow.cfg"),
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": server.clone(folder.name),
            "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps(listed),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}{url_prefix()}/execution/",
            "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(folder / "logs" / "dag_processor"),
        }

    def folder(self, purpose: str) -> Path:
        (folder := self.home / "airflow" / f"{purpose}_{secrets.token_hex(4)}").mkdir()
        return folder
