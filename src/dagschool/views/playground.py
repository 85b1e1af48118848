"""What the panel shows of the learner's Airflow. Schedules and logs stay left-to-right in every language."""

import re
from collections import Counter
from collections.abc import Iterable

from markupsafe import Markup

from dagschool.i18n import _
from dagschool.lab.host.ui import MOST_RUNS, MOST_TASKS
from dagschool.lab.logs import own_frames
from dagschool.lab.wire import Message
from dagschool.views.advice import advice
from dagschool.views.page import TONES, Part, View, card, code, folded, inline, listing, prose, stack, strong, table
from dagschool.views.states import badge

LONGEST_FILE = 20_000
WEIGHT = View(Markup('<code dir="ltr" style="white-space:normal">priority_<wbr>weight</code>'), "priority_weight")
# The first file splits the window. Each later one becomes a tab beside the file that is already in view.
JOIN_OPEN_FILE = """const file = document.querySelector('.jp-Document:not(.lm-mod-hidden) > .jp-FileEditor');
const options = file ? {mode: 'tab-after', ref: file.parentElement.id} : {mode: 'split-right'};
this.dataset.commandlinkerArgs = JSON.stringify({path: this.value, factory: 'Editor', options});"""
OPEN_BESIDE = Markup(
    '<button dir="ltr" class="jupyter-button" style="width:auto;margin:2px;font-family:monospace" '
    'data-commandlinker-command="docmanager:open" onclick="{}" value="{}">{}</button>'
)


def file_buttons(folder: str, names: Iterable[str]) -> View:
    """Buttons with which JupyterLab opens each file beside the notebook."""
    buttons = (
        View(OPEN_BESIDE.format(JOIN_OPEN_FILE, f"{folder}/{name}", name.removeprefix("dags/")), name) for name in names
    )
    return inline([_("Edit:"), *buttons])


def runs(
    dags: dict[str, Message | None],
    found: list[tuple[Message, list[Message]]],
    errors: list[Message],
    pools: bool = False,
) -> View:
    """`found` holds each run with its task instances. With `pools`, each task's pool and weight are shown too."""
    parts: list[Part] = [
        card(
            _("Airflow cannot import `{file}`:", file=error["filename"]),
            listing(_end(error["stack_trace"])),
            *advice(error["stack_trace"]),
            tone="bad",
        )
        for error in errors
    ]
    parts.append(table(["Dag", _("Schedule"), _("State")], [_dag(*each) for each in dags.items()]))
    parts += [_run(run, tasks, pools) for run, tasks in found]
    counts = Counter(run["dag_id"] for run, _tasks in found)
    if MOST_RUNS in counts.values() or any(len(tasks) == MOST_TASKS for _run, tasks in found):
        limits = _(
            "This tab shows only the latest {runs} runs of a Dag, and {tasks} tasks of a run. Airflow's UI shows them all.",
            runs=MOST_RUNS,
            tasks=MOST_TASKS,
        )
        parts.append(prose(limits))
    return stack(*parts)


def _dag(dag_id: str, dag: Message | None) -> list[Part]:
    if not dag:
        return [code(dag_id), "", _("not listed")]
    return [code(dag_id), code(dag["timetable_summary"]), _("paused") if dag["is_paused"] else _("active")]


def _run(run: Message, tasks: list[Message], pools: bool) -> View:
    due = code(f"{run['run_type']} {run['run_after'][:19].replace('T', ' ')} UTC")
    header: list[Part] = [_("Task"), _("State")]
    rows: list[list[Part]] = [[code(task["task_id"]), badge(task["state"])] for task in tasks]
    if pools:  # In two columns that can wrap. Beside an editor, three would cut the weight's digits off.
        header += [inline([code("pool"), "×", code("pool_slots")]), WEIGHT]
        for row, task in zip(rows, tasks, strict=True):
            row += [inline([code(task["pool"]), "×", code(task["pool_slots"])]), code(task["priority_weight"])]
    return card(inline([strong(code(run["dag_id"])), due, badge(run["state"])]), table(header, rows))


def task_name(task: Message) -> str:
    index = f"[{task['map_index']}]" * (task["map_index"] >= 0)
    return f"{task['dag_id']}.{task['task_id']}{index} · {task['dag_run_id']}"


def task_log(task: Message, error: str, lines: list[str], most: int) -> View:
    tried = [_("Try `{number}`", number=task["try_number"])] if task["try_number"] else []
    state = inline([code(task["task_id"]), badge(task["state"]), *tried])
    parts: list[Part] = [state, *([strong(code(error))] if error else []), *advice(error)]
    if lines[:-most]:
        parts.append(folded(_("Earlier lines"), listing("\n".join(lines[-1000:-most]))))
    parts.append(listing("\n".join(lines[-most:])) if lines else _("This task has no log yet."))
    return card(*parts, tone="bad" if error else "plain")


def _end(traceback: str) -> str:
    return re.sub(r'"/\S*/(?=dags/)', '"', "\n".join(own_frames(traceback, "/dags/").splitlines()[-6:]))


def data_file(text: str) -> View:
    if "\0" in text:
        return prose(_("This file is not text."))
    return listing(text[:LONGEST_FILE] + "…" * (len(text) > LONGEST_FILE)) if text else prose(_("This file is empty."))


def component(name: str, alive: bool) -> View:
    dot = View(Markup('<span style="color:{}">●</span>').format(TONES["good" if alive else "bad"]), "")
    return inline([dot, code(name), _("running") if alive else _("stopped")])
