"""What was not examined, and what was stood in for."""

from collections.abc import Iterable

from dagschool.i18n import N_, _
from dagschool.inspection.choices import MAX_COMBINATIONS
from dagschool.inspection.project import File
from dagschool.inspection.report import Note
from dagschool.views.reasons import names

MOST_STAND_INS = 12
NOTES = {
    "combinations": N_(
        "Not tried: the choices of {names} affect each other, and have too many combinations (the limit is "
        "{limit}). Each choice was tried, but not every combination."
    ),
    "failures": N_("Not tried: the failure of {names}. The limit on the work for one Dag was reached."),
    "orders": N_("Not tried: the tasks around {names} can end in too many different orders."),
    "reachability": N_(
        "Not settled: no trial made {names} run, but there were too many possibilities to try them all."
    ),
    "sketch": N_(
        "The tasks here are empty operators, which cannot fail. They were tried as the real work they stand for."
    ),
    "left_out": N_("Not taken into account: {names}."),
    "checks_states": N_(
        "Not settled: whether a failure before {names} fails the run. Its code looks at the states of other tasks, "
        "and may raise."
    ),
    "no_schedule": N_("This Dag gives no schedule. Airflow 2 then runs it every day, and Airflow 3 never."),
    "falls_off": N_(
        "The code of `{task}` can reach its end with no `return`. The branch then skips all its children, and nothing "
        "fails. If you mean that, write `return None`."
    ),
    "runs_anyway": N_(
        "`{task}` can return {names}, which is not its child. That skips its children. {names} still runs, but only "
        "because of its own trigger rule."
    ),
    "unsure_graph": N_(
        "The tasks of this Dag depend on values that were not at hand: {names}. Only one version of the graph was "
        "tried, and nothing is claimed about the part that changes."
    ),
    "unsure_schedule": N_("Dates not checked: the schedule depends on values that were not at hand: {names}."),
    "unsure_readers": N_(
        "Not settled: {names}. The tasks that read the dates depend on values that were not at hand. Give those with "
        "`--variables`."
    ),
    "timetable": N_("Dates not checked: the model does not cover this Dag's {names}."),
    "sensor_target": N_("The sensor `{task}` was not checked: what it waits for is known only when it runs."),
    "sensor_dag": N_(
        "The sensor `{task}` was not checked: it waits for {names}, which is not among the Dags that were read, or is "
        "there twice."
    ),
    "sensor_dates": N_(
        "The dates of the sensor `{task}` were not checked: its `execution_date_fn` needs more than the run's dates, "
        "or raised an error."
    ),
    "sensor_runs": N_(
        "The dates of the sensor `{task}` were not checked: the files do not settle the logical dates of {names}."
    ),
    "sensor_catchup": N_(
        "This Dag catches up and {names} does not. In an old run, `{task}` finds only the runs that {names} really made."
    ),
    "pool_size": N_(
        "`{task}` holds a slot of the pool {names} while it waits for a task of the same pool. To check that, export "
        "the sizes with `airflow pools export pools.json`, and put that file beside the Dags' folder."
    ),
    "parallelism": N_(
        "`{task}` and the tasks that wait beside it can fill the executor at Airflow's default, {names}. What they wait "
        "for could then not start. To check your own value, put your `airflow.cfg` beside the Dags' folder."
    ),
    "accepts_nothing": N_("This comment accepts {names}, but its statement has no such finding."),
}
STAND_INS = {
    "operator": N_("Operators: {names}"),
    "module": N_("Modules: {names}"),
    "variable": N_("Variables: {names}"),
    "default": N_("Values left at their default: {names}"),
    "connection": N_("Connections: {names}"),
    "environment": N_("Environment variables: {names}"),
    "file": N_("Files: {names}"),
    "expression": N_("Expressions: {names}"),
}


def note(note: Note) -> str:
    return _(NOTES[note.kind], names=names(note.names), task=note.task, limit=MAX_COMBINATIONS)


def stand_ins(files: Iterable[File]) -> list[str]:
    """One line for each kind of thing that was not at hand."""
    found: dict[str, dict[str, None]] = {kind: {} for kind in STAND_INS}
    for kind, name in (one for file in files for one in file.stood_in):
        found[kind][name.rpartition(".")[2] if kind == "operator" else name.replace("`", "'")] = None
    lines = []
    for what, every in found.items():
        shown = ", ".join(f"`{name}`" for name in sorted(every)[:MOST_STAND_INS])
        more = f", … ({len(every)})" * (len(every) > MOST_STAND_INS)
        lines += [_(STAND_INS[what], names=shown + more)] * bool(every)
    return lines
