"""The learner's cell after it has run: its Dags, functions and values."""

import builtins
import dis
import linecache
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import CodeType
from typing import Any

from dagschool.airflow_internals.dags import registered_during
from dagschool.airflow_internals.task_runner import supervised_by
from dagschool.errors import exercises as errors
from dagschool.running.supervisor import Supervisor

FILE = "<exercise>"


class Answer:
    """Runs the code as Airflow imports a Dag file. It can read the notebook's names, and rebinds none of them."""

    def __init__(self, code: str, notebook: Mapping[str, Any] = {}, variables: Mapping[str, str] = {}) -> None:
        self.code, self._notebook, self._variables = code, notebook, variables
        text = "\n" + code  # The first line of the cell names the exercise.
        linecache.cache[FILE] = (len(text), None, text.splitlines(keepends=True), FILE)
        self._compiled = compile(text, FILE, "exec")
        self.names: dict[str, Any] = {**notebook, "__name__": __name__, "__file__": FILE}
        supervisor = Supervisor(variables)
        with supervised_by(supervisor):
            made = registered_during(lambda: exec(self._compiled, self.names), __name__)
        supervisor.check()
        made += [value for name, value in self.names.items() if _is_dag(value) and value is not notebook.get(name)]
        self.dags = {dag.dag_id: dag for dag in made}
        self.variables_read = supervisor.variables_read  # While the file was imported, so at every parse.
        for dag in made:
            dag.check_cycle()
            dag.validate()

    def again(self, variables: Mapping[str, str] | None = None) -> "Answer":
        """Import the same code once more, as the Dag processor does."""
        return Answer(self.code, self._notebook, self._variables if variables is None else variables)

    def dag(self, dag_id: str, *task_ids: str) -> Any:
        """The Dag with this id, which must have these tasks."""
        if dag_id not in self.dags:
            raise errors.NoDag(dag_id=dag_id)
        for task_id in task_ids:
            if not self.dags[dag_id].has_task(task_id):
                raise errors.NoTask(dag_id=dag_id, task=task_id)
        return self.dags[dag_id]

    def __getitem__(self, name: str) -> Any:
        """A function or a value that the cell defines."""
        if name not in self.names:
            raise errors.NoName(name=name)
        return self.names[name]

    def replace(self, name: str, stand_in: Callable[..., Any]) -> None:
        """Swap a function of the cell, both where a task calls it and where it is itself a task's callable."""
        old = self.names.get(name)
        old = getattr(old, "function", old)  # Under `@task`.
        for task in (task for dag in self.dags.values() for task in dag.tasks):
            if old is not None and getattr(task, "python_callable", None) is old:
                task.python_callable = stand_in
        self.names[name] = stand_in

    def require_defined_names(self) -> None:
        """Where a task ought to fail, a `NameError` would pass for the exception that the learner meant to raise."""
        steps = list(_instructions(self._compiled))
        known = {*self.names, *vars(builtins), *(step.argval for step in steps if step.opname == "STORE_GLOBAL")}
        for step in steps:
            if step.opname == "LOAD_GLOBAL" and step.argval not in known and step.positions:
                raise errors.UndefinedName(name=step.argval, line=step.positions.lineno)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_dag(value: object) -> bool:
    from airflow.sdk import DAG

    return isinstance(value, DAG)


@dataclass(frozen=True)
class Crash:
    """An exception, and the last line of the learner's cell that it passed through."""

    error: BaseException
    line: int | None
    code: str

    @classmethod
    def of(cls, error: BaseException) -> "Crash":
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE]
        if isinstance(error, SyntaxError) and error.filename == FILE and error.lineno:
            lines.append(error.lineno)
        return cls(error, lines[-1], linecache.getline(FILE, lines[-1]).strip()) if lines else cls(error, None, "")
