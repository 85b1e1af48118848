"""The lab's database server, which hands out fresh, already migrated databases.

`python -m dagschool.lab.services.database FOLDER` makes the templates that they are copied from.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dagschool import isolation

PATIENCE = 60


class SQLite:
    name = "sqlite"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def edition(cls) -> str:
        return cls.name

    def create(self) -> None:
        self.folder.mkdir()

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def url(self, database: str) -> str:
        return f"sqlite:///{self.folder / database}.db?timeout={PATIENCE}"

    def clone(self, database: str) -> str:
        shutil.copy(self.folder / "airflow.db", self.folder / f"{database}.db")
        return self.url(database)

    def make_spare(self) -> None:
        pass

    def drop(self, database: str) -> None:
        for file in self.folder.glob(f"{database}.db*"):
            file.unlink()


class PostgreSQL(SQLite):
    """Listens on a socket in its own private folder, and on no port."""

    name = "postgresql"

    @classmethod
    def edition(cls) -> str:
        return f"{cls.name}-{subprocess.check_output(['postgres', '-V'], text=True).split()[2]}"

    def _run(self, *command: str) -> subprocess.Popen[bytes]:
        user: dict[str, Any] = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            user = {"user": "nobody", "group": 65534, "extra_groups": []}
            if self.folder.owner() == "root":
                subprocess.run(["chown", "-R", "nobody", self.folder], check=True)
        # On macOS it refuses to start without a valid locale, and `make start LANG=ko` leaves it none.
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | {"LC_ALL": "C"}, **user)

    def _sql(self, statement: str) -> None:
        import psycopg

        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                connection = psycopg.connect(host=str(self.folder), user="airflow", dbname="postgres", autocommit=True)
                break
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        with connection:
            connection.execute(statement.encode())

    def create(self) -> None:
        super().create()
        options = [
            "--username=airflow",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
            "--wal-segsize=1",
        ]
        self._run("initdb", ".", *options).wait()
        self.start()
        self._sql("CREATE DATABASE airflow")
        for unused in "template0", "template1":  # Each start of a lab would copy their 600 files.
            self._sql(f"ALTER DATABASE {unused} IS_TEMPLATE false")
            self.drop(unused)

    def start(self) -> None:
        # Nothing here outlives the lab, so nothing needs to reach the disk.
        options = ["fsync=off", "full_page_writes=off", "synchronous_commit=off", "shared_buffers=16MB", "jit=off"]
        options += ["max_wal_size=64MB", "min_wal_size=2MB", "max_connections=200", "dynamic_shared_memory_type=mmap"]
        options += ["wal_level=minimal", "max_wal_senders=0", "max_logical_replication_workers=0"]
        options += ["listen_addresses=", f"unix_socket_directories={self.folder}"]
        self.server = self._run("postgres", "-D", ".", *(f"--{option}" for option in options))

    def stop(self) -> None:
        self.server.terminate()
        self.server.wait()

    def url(self, database: str) -> str:
        return f"postgresql+psycopg://airflow@/{database}?host={self.folder}"

    def clone(self, database: str) -> str:
        from psycopg.errors import InvalidCatalogName

        try:
            self._sql(f"ALTER DATABASE spare RENAME TO {database}")
        except InvalidCatalogName:
            self._sql(f"CREATE DATABASE {database} TEMPLATE airflow STRATEGY FILE_COPY")
        return self.url(database)

    def make_spare(self) -> None:
        """Copy the first database now, while Airflow is imported on another core."""
        self.clone("spare")

    def drop(self, database: str) -> None:
        self._sql(f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")


Database = SQLite | PostgreSQL


def prepare_sqlite() -> None:
    """Call it before this process connects to any of a lab's databases."""
    from sqlalchemy import Engine, event

    @event.listens_for(Engine, "connect")
    def skip_the_disk(connection: Any, _record: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous=OFF")

    @event.listens_for(Engine, "savepoint")
    def wait_for_other_writers(connection: Any, _name: object) -> None:
        """SQLite refuses a write at once if another came between it and its transaction's first read.

        Airflow reads and then writes inside a savepoint, as when it makes a backfill's runs. So take the lock first.
        """
        if connection.dialect.name == "sqlite" and not connection.connection.driver_connection.in_transaction:
            connection.exec_driver_sql("BEGIN IMMEDIATE")


def backend() -> type[Database]:
    return PostgreSQL if shutil.which("initdb") and shutil.which("postgres") else SQLite


def template(kind: type[Database], cache: Path) -> Path:
    """The files of a migrated database, made on first use."""
    folder = cache / f"airflow-{version('apache-airflow')}-{kind.edition()}"
    if folder.exists():
        return folder
    from filelock import FileLock

    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "lock"), tempfile.TemporaryDirectory(dir=Path.cwd()) as home:
        if not folder.exists():
            database = kind(Path("template").absolute())  # Here, whoever ends the lab finds this server too.
            database.create()
            address = {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database.url("airflow")}
            try:
                environment = isolation.environment(Path(home)) | address
                subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], env=environment, check=True)
            finally:
                database.stop()
            shutil.rmtree(draft := cache / "draft", ignore_errors=True)
            shutil.copytree(database.folder, draft).rename(folder)
            shutil.rmtree(database.folder)
    return folder


def start(cache: Path, *databases: Database) -> None:
    for database in databases:
        shutil.copytree(template(type(database), cache), database.folder)
        database.folder.chmod(0o700)
        database.start()
        database.make_spare()


if __name__ == "__main__":
    subprocess.run(
        ["chmod", "-R", "a+rX", *(template(kind, Path(sys.argv[1])) for kind in (SQLite, backend()))], check=True
    )
