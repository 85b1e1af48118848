"""What a learner is told about a lab, apart from its verdict."""

import difflib
from pathlib import Path

from markupsafe import Markup

from dagschool.errors.lab import error_of
from dagschool.i18n import N_, _, language
from dagschool.lab.host.actions import Hint
from dagschool.lab.host.session import Session
from dagschool.lab.host.verdict import Verdict
from dagschool.lab.manifest import Manifest, numbers
from dagschool.lab.wire import Message
from dagschool.lab_files import lab_files
from dagschool.views.page import (
    Part,
    View,
    card,
    code,
    folded,
    inline,
    listing,
    problem,
    prose,
    side_by_side,
    stack,
    strong,
    table,
)
from dagschool.views.verdict import verdict


def _link(url: str, label: View) -> View:
    style = "color:var(--jp-content-link-color,#1976d2);text-decoration:underline"
    html = Markup('<a href="{}" target="_blank" rel="noopener" style="{}">{}</a>').format(url, style, label.html)
    return View(html, url)


def _where(runtime: str, database: str) -> str:
    if runtime != "local":
        return _("The lab is running in a `{engine}` container, on PostgreSQL.", engine=runtime)
    if database == "sqlite":
        return _("The lab is running as local processes, with no container, on SQLite.")
    return _("The lab is running as local processes, with no container of its own, on PostgreSQL.")


def status(state: Message, lab: Manifest | None = None, session: Session | None = None) -> View:
    """For a terminal or a cell, with the commands that change the state."""
    match state["state"]:
        case "down":
            return card(_("The lab is not running. Start it with `lab.start()` or `dagschool lab up`."))
        case "starting":
            return card(_("The lab is starting. `dagschool lab up` waits until it is ready."))
        case "died":
            return card(
                _("The lab has stopped unexpectedly. Your files are safe. `dagschool lab up` starts a new one."),
                tone="bad",
            )
    where = strong(_where(state["runtime"], state["database"]))
    if state["state"] == "checks_only":
        return card(where, _("It is ready for checks. `dagschool lab up` starts Airflow's UI too."), tone="good")
    link = _link(session.link(lab) if session else state["link"], code(state["url"]))
    rows: list[list[Part]] = [[_("Labs shown"), code(lab.number if lab else numbers(state["labs"]))]]
    rows += [[_("User"), code(state["user"])], [_("Password"), code(state["password"])]]
    troubles = _troubles(state, lab)
    if not all(state["components"].values()):
        troubles.append(prose(_("`dagschool lab up` starts them again.")))
    return card(where, table([_("Airflow's UI"), link], rows), *troubles, tone="warn" if troubles else "good")


def lab_state(state: Message, lab: Manifest, session: Session | None) -> View:
    """The head of a lab's panel: whether Airflow is showing this lab, and a link to each of its Dags."""
    name = strong(_("Lab {number}", number=lab.number))

    def line(text: str) -> View:
        return inline([name, text], " · ", " · ")

    if state["state"] == "died":
        return card(line(_("Airflow has stopped unexpectedly. Your files are safe.")), tone="bad")
    if state.get("labs") and lab.name not in state["labs"]:
        elsewhere = _(
            "Airflow is showing other labs (`{labs}`). Press “Start Airflow” to show this lab, which removes their runs.",
            labs=numbers(state["labs"]),
        )
        return card(line(elsewhere), tone="warn")
    if state["state"] == "starting":
        return card(line(_("Airflow is starting…")))
    if state["state"] != "up" or not session:
        return card(line(_("Airflow's UI is not running.")))
    links = [_dag_links(session, lab, dag_id) for dag_id in lab.dags]
    troubles = _troubles(state, lab)
    ready = line(_("Airflow is running.") if troubles else _("Airflow is ready."))
    parts: list[Part] = [ready, side_by_side(_("Open in Airflow:"), *links)]
    if not all(lab.dags.values()):
        parts.append(
            _("You write this lab's Dag yourself. These links work once you have saved a file that creates it.")
        )
    return card(*parts, *troubles, tone="warn" if troubles else "good")


def _dag_links(session: Session, lab: Manifest, dag_id: str) -> View:
    graph = _link(session.link(lab, dag_id, "graph"), prose(_("(graph)")))
    return inline([_link(session.link(lab, dag_id), code(dag_id)), graph])


def _troubles(state: Message, lab: Manifest | None) -> list[View]:
    """Whatever keeps the running Airflow from following the learner's files."""
    found = []
    if dead := [name for name, alive in state["components"].items() if not alive]:
        found.append(prose(_("These components have stopped: `{names}`.", names=" ".join(dead))))
    if state.get("outdated"):
        found.append(prose(_("`airflow.cfg` has changed. Components read it only when they start.")))
    for trouble in state.get("problems", ()):
        if not lab or trouble["lab"] == lab.name:
            lead = _("Airflow is not following your latest files in lab `{lab}`:", lab=numbers([trouble["lab"]]))
            found.append(stack(lead, problem(error_of(trouble))))
    return found


def panel_still(lab: Manifest, sample: Verdict | None = None) -> View:
    """What a saved notebook shows in the panel's place."""
    text = N_(
        "Run this cell to open the panel of lab `{lab}`. It starts Airflow, opens your files and checks your work."
    )
    title = _("Sample: what the check says about the starter")
    return stack(card(_(text, lab=lab.number)), *([folded(title, verdict(sample, hints=False))] if sample else []))


def stopped(was_running: bool) -> View:
    return card(_("The lab is stopped. Your files stay as they are.") if was_running else _("No lab was running."))


def hint(given: Hint | str, fold: bool) -> View:
    if isinstance(given, str):
        return card(given)
    heading = _("Hint `{number}` for: {title}", number=len(given.steps) or 1, title=given.title)
    message, _newline, detail = given.cause.partition("\n")
    *earlier, latest = [message] * bool(message) + given.steps
    parts: list[Part] = [*earlier, strong(latest), *([listing(detail)] if detail else [])]
    return card(folded(heading, *parts) if fold else stack(heading, *parts), tone="warn")


def solution(lab: Manifest, fold: bool) -> View:
    """The explanation, then what the solution changes in the starter."""
    from dagschool.views.markdown import view

    parts = [view((lab.solution / f"README.{language()}.md").read_text("utf-8"))]
    for name, path in lab_files(lab.solution).items():
        if changes := list(difflib.unified_diff(_lines(lab.folder / name), _lines(path), name, name, n=4)):
            parts.append(listing("".join(changes[1:]).removeprefix("+++ ")))
    return card(folded(strong(_("Show the solution")), *parts) if fold else stack(*parts))


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines(keepends=True) if path.exists() else []
