"""What each of Airflow's commands does before its work."""

from typing import Any

from dagschool.airflow_internals import patch


def skip_reflection() -> None:
    """Each command asks the database for the columns of `log_template`, in case they are old. A lab's are always current."""
    from airflow.models.tasklog import LogTemplate
    from airflow.utils import db

    def known(reflect: Any) -> Any:
        def reflect_others(tables: Any, *arguments: Any, **options: Any) -> Any:
            return LogTemplate.metadata if tables == [LogTemplate] else reflect(tables, *arguments, **options)

        return reflect_others

    patch(db, "reflect_tables", known)
