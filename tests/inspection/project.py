"""Small projects for `explain`, imported in the test's own process, and repaired with the code of a report."""

import ast
import itertools
import textwrap
import warnings

from dagschool.inspection.examine import examine
from dagschool.inspection.facts import read_dag
from dagschool.inspection.importing.attempt import import_dags
from dagschool.inspection.origin import Airflow2, Origin, Place
from dagschool.inspection.project import File, Project
from dagschool.views.findings import as_data

HEAD = """\
import functools, logging, random
from datetime import datetime, timedelta
import pendulum
from airflow.sdk import *
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
def start(tz="UTC", year=2025): return pendulum.datetime(year, 1, 1, tz=tz)
def work(task_id, **more): return BashOperator(task_id=task_id, bash_command="true", **more)
"""
NUMBERS = itertools.count()


def report_on(paths, pools=None, written_for_2=False, lines=None, parallelism=None, **origin):
    """With `written_for_2`, every Dag is taken as one of Airflow 2. `lines` says where some tasks are written."""

    def facts(dag, path):
        old = Airflow2("schedule_interval", Place(str(path), 1), True, dag.schedule, "schedule", dag.catchup, True)
        tasks = {name: Place(str(path), line) for name, line in (lines or {}).items()}
        return read_dag(dag, Origin(tasks=tasks, airflow2=old if written_for_2 else None, **origin))

    with warnings.catch_warnings(action="ignore"):
        files = tuple(File(str(path), "read", tuple(facts(dag, path) for dag in import_dags(path))) for path in paths)
    return examine(Project("dags", files, pools or {}, has_folder=True, parallelism=parallelism))


class Written:
    """One Dag file. Each has a name of its own, since Python caches source by file name."""

    def __init__(self, folder, source, head=HEAD, **options):
        self.folder, self.options = folder, options
        self.source = head + textwrap.dedent(source)
        self.path = folder / f"dag_{next(NUMBERS)}.py"
        self.path.write_text(self.source)
        self.report = report_on([self.path], **options)
        self.kinds = [finding.kind for finding in self.report.findings]
        self.notes = [note.kind for dag in self.report.dag_reports for note in dag.notes]

    @property
    def dags(self):
        return {dag.dag_id: dag for dag in import_dags(self.path)}

    @property
    def finding(self):
        [only] = as_data(self.report)["findings"]
        return only

    def repaired(self):
        """The file after the reader has done what the code of its one finding shows."""
        finding = self.finding
        if finding["kind"] == "bad_choice":
            lines = self.source.splitlines()
            old = lines[finding["line"] - 1]
            lines[finding["line"] - 1] = old.removesuffix(old.lstrip()) + finding["code"]
            return Written(self.folder, "\n".join(lines), "", **self.options)
        tree, repair = ast.parse(self.source), ast.parse(finding["code"].replace("@task", "task"))
        for statement in repair.body:
            match statement:
                case ast.Expr(ast.Call(args=[ast.Constant(value)], keywords=[named, *changes])) if value is ...:
                    call = next(node for node in ast.walk(tree) if _defines(node, named))
                    call.keywords = list({one.arg: one for one in (*call.keywords, *changes)}.values())
                case ast.Import() | ast.ImportFrom() | ast.FunctionDef():
                    tree.body.insert(HEAD.count("\n"), statement)
                case _:
                    tree.body[-1].body.append(statement)
        return Written(self.folder, ast.unparse(tree), "", **self.options)


def _defines(node, named):
    if not isinstance(node, ast.Call) or (ast.unparse(node.func) == "DAG") != (named.arg == "dag_id"):
        return False
    given = [*node.args[:1], *(one.value for one in node.keywords if one.arg == named.arg)]
    return named.value.value in [getattr(one, "value", None) for one in given]
