"""What a lesson's kernel needs: an Airflow of its own, and the cell magic that judges an exercise."""

from traceback import format_exception_only
from typing import Any

from dagschool.errors import CourseError
from dagschool.isolation import private_airflow


def prepare(shell: Any) -> None:
    private_airflow()
    shell.register_magic_function(lambda line, cell: exercise(line, cell, shell.user_ns), "cell", "exercise")
    shell.display_formatter.mimebundle_formatter.for_type_by_name("dagschool.running.dag_run", "DagResult", _drawn)


def exercise(line: str, code: str, notebook: dict[str, Any]) -> None:
    """Judge the cell and show the verdict. It raises nothing, so that "Run All" goes on."""
    from IPython.display import display

    from dagschool.exercises.catalogue import find
    from dagschool.exercises.judging import judge
    from dagschool.views.exercise import verdict
    from dagschool.views.page import problem
    from dagschool.workspace import Workspace

    try:
        result = judge(find(line.strip()), code, notebook)
        display(verdict(result))
        # "Run All" also judges the cells that the learner has not begun, and that is no attempt.
        if not result.untouched and (workspace := Workspace.find()).private.is_dir():
            with workspace.attempt("exercises", result.exercise.id, result.passed) as progress:
                progress["failed"] = list(dict.fromkeys(case.kind for case in result.wrong))
                cause = result.crash.error if result.crash else result.limit
                progress["error"] = format_exception_only(cause)[-1].strip()[:300] if cause else ""
    except CourseError as error:
        display(problem(error))


def _drawn(result: Any) -> dict[str, str]:
    from dagschool.views.dag_run import dag_run

    return dag_run(result)._repr_mimebundle_()
