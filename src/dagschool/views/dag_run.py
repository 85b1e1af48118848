"""What the tasks of one Dag run did."""

from collections.abc import Iterator

from dagschool.i18n import _, ngettext
from dagschool.running.dag_run import DagResult, TaskResult
from dagschool.views.graph import graph
from dagschool.views.page import Part, View, code, error_line, inline, listing, side_by_side, stack, strong, table
from dagschool.views.states import badge

MOST_CHARACTERS = 600


def dag_run(result: DagResult) -> View:
    state = side_by_side(strong(_("State of the run")), badge(result.state))
    if not result.tasks:
        return stack(
            _(
                "This Dag run has no tasks. Airflow leaves out a task if the logical date is before its `start_date` or after its `end_date`."
            ),
            state,
        )
    tasks = result.flow.tasks.values()
    picture = graph(
        {task.id: task.parents for task in tasks},
        result.states,
        rules={task.id: task.rule for task in tasks},
        kinds={task.id: task.kind for task in tasks},
    )
    rows = ([code(task_id), badge(task.state), stack(*_work(task))] for task_id, task in result.tasks.items())
    return stack(picture, table([_("Task"), _("State"), _("What it did")], rows), state)


def shortened(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + " …"


def _work(task: TaskResult) -> Iterator[Part]:
    if task.tries > 1:
        yield ngettext("Tried {count} time", "Tried {count} times", task.tries)
    if command := task.rendered.get("bash_command"):
        yield inline([_("Ran the command:"), code(shortened(str(command)))])
    if task.printed:
        yield _("Printed:")
        yield listing(shortened(task.printed.rstrip()))
    if task.returned not in (None, ""):
        yield inline([_("Returned:"), code(shortened(repr(task.returned)))])
    elif task.followed:  # Airflow keeps no return value for a branch that skips a task.
        yield inline([_("Went on to:"), code(", ".join(sorted(task.followed)))])
    elif task.followed is not None:
        yield _("Chose no task.")
    if task.error:
        yield inline([_("Failed with:"), code(shortened(error_line(task.error)))])
