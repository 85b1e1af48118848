"""One busy morning on the live scheduler. Each query lasts until it is let go, so no verdict depends on speed."""

import functools
from datetime import UTC, datetime

from dagschool.lab.checks import Airflow, Expect, TaskInstance

MONTHS = ["month_1", "month_2", "month_3", "month_4"]
QUERIES = [*MONTHS, "export", "publish"]
RUNS = {
    "history": "history",
    "history_2": "history",
    "export_1": "exports",
    "export_2": "exports",
    "export_3": "exports",
    "tills": "tills",
    "report": "report",
    "report_2": "report",
    "report_3": "report",
}
DUE = [*(f"{month}.history" for month in MONTHS), "export.export_1", "export.export_2", "publish.report"]


class Morning:
    """The report arrives while the history fills the warehouse, and twice more when the exports have their turn."""

    def __init__(self, airflow: Airflow) -> None:
        self.airflow, self.most, self.overtakers = airflow, 0, []
        self.running: list[str] = []
        airflow.write("gate/closed", "")
        self.trigger("history", "history_2", "export_1", "export_2", "export_3")
        self.call_off("history_2")
        asked = self.trigger("report", "tills")
        self.tills = airflow.run("tills", "tills")
        self.admit("report", asked)
        while self.running and not (airflow.run("report", "report").ended and self.exporting()):
            self.end_oldest_query()
        self.admit("report_2", self.trigger("report_2"))
        self.trigger("report_3")  # While the second is running, so a report outside the pools is one query too many.
        self.call_off("report_3")
        self.call_off("export_3")
        airflow.write("gate/all", "")
        airflow.settle()

    def queries(self) -> dict[str, TaskInstance]:
        """Those that have been queued, in that order."""
        runs = [run for dag_id in ("history", "exports", "report") for run in self.airflow.runs(dag_id)]
        tasks = {f"{task.task_id}.{run.run_id}": task for run in runs for task in run.tasks if task.task_id in QUERIES}
        return dict(sorted((each for each in tasks.items() if each[1].queued_dttm), key=lambda q: q[1].queued_dttm))

    def exporting(self) -> bool:
        return any(name.startswith("export.") for name in self.running)

    def settle(self) -> None:
        self.airflow.settle(waiting=QUERIES)
        self.running = [name for name, task in self.queries().items() if task.state == "running"]
        self.most = max(self.most, len(self.running))

    def trigger(self, *run_ids: str) -> datetime:
        """The scheduler meets these runs in the same pass. Returns the moment of the request."""
        asked = datetime.now(UTC)
        self.airflow.unpause(*self.airflow.lab.dags, paused=True)
        for run_id in run_ids:  # Different dates leave no tie between equal weights, and the report's is the latest.
            date = datetime(2026, 1, 1 + list(RUNS).index(run_id), tzinfo=UTC)
            self.airflow.trigger(RUNS[run_id], date, run_id=run_id)
        self.airflow.unpause(*self.airflow.lab.dags)
        self.settle()
        return asked

    def call_off(self, run_id: str) -> None:
        """This run has had its chance to get in the way. To save time, skip the tasks that are still waiting."""
        waiting = "run_id = :run_id AND (state IS NULL OR state = 'scheduled')"
        self.airflow.sql(f"UPDATE task_instance SET state = 'skipped' WHERE {waiting}", run_id=run_id)

    def end_oldest_query(self) -> None:
        self.airflow.write(f"gate/{self.running[0]}", "")
        self.airflow.wait(lambda: getattr(self.queries().get(self.running[0]), "state", None) != "running")
        self.settle()

    def admit(self, run_id: str, asked: datetime) -> None:
        """End queries until the report's is queued, and note those that were queued before it."""
        while self.running and f"publish.{run_id}" not in self.queries():
            self.end_oldest_query()
        if publish := (queries := self.queries()).get(f"publish.{run_id}"):
            self.overtakers += [
                name for name, task in queries.items() if asked < task.queued_dttm < publish.queued_dttm
            ]


morning = functools.cache(Morning)


def report_first(airflow: Airflow, expect: Expect) -> None:
    expect.equal("overtaken", len(morning(airflow).overtakers), 0)
    expect.succeeded(airflow.runs("report"), "publish")


def two_queries(airflow: Airflow, expect: Expect) -> None:
    expect.at_most("most", morning(airflow).most, 2)


def others_go_on(airflow: Airflow, expect: Expect) -> None:
    expect.states(morning(airflow).tills, {"ping": "success"})


def nothing_is_left(airflow: Airflow, expect: Expect) -> None:
    morning(airflow)
    states = {run_id: airflow.run(dag_id, run_id).state for run_id, dag_id in RUNS.items()}
    expect.equal("run_states", states, dict.fromkeys(RUNS, "success"))
    expect.equal("unanswered", [name for name in DUE if airflow.read(f"answered/{name}") is None], [])
