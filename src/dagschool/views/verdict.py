"""A verdict: for each scenario that failed, what happened beside what should have."""

import json
from itertools import groupby
from typing import Any, Literal

from dagschool.i18n import _, language, ngettext
from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message
from dagschool.views.advice import advice
from dagschool.views.page import Part, View, card, code, folded, listing, problem, side_by_side, stack, strong, table
from dagschool.views.recording import recording
from dagschool.views.states import badge, badges
from dagschool.views.verdict_errors import TaskErrors
from dagschool.views.verdict_facts import fact, facts

Graphs = Literal["open", "folded", "none"]
"""One pair of graphs is a screenful, so only the first is open."""


def verdict(result: Verdict, pictures: bool = True, hints: bool = True) -> View:
    """Without `pictures`, for a terminal: tables in place of graphs, and nothing that would have to be folded."""
    lab, count = result.lab, f"{len(result.scenarios) - len(result.failed)}/{len(result.lab.scenarios)}"
    parts: list[Part]
    if result.passed:
        parts = [card(strong(_("Lab `{lab}` passed. Scenarios: `{count}`.", lab=lab.number, count=count)), tone="good")]
    else:
        parts = [card(strong(_("Not yet. Scenarios passed: `{count}`.", count=count)), tone="bad")]
    if recording():
        parts.insert(0, card(_("This is a stored sample, not your result. Run the cell to check for yourself.")))
    if error := result.error:
        parts.append(problem(error, *advice(str(error))))
    errors = TaskErrors(result)
    for scenario in result.scenarios:
        graphs: Graphs = "none" if not pictures else "open" if [scenario.name] == result.failed[:1] else "folded"
        parts.append(_scenario(lab, scenario, errors, graphs, hints and pictures))
    if not result.passed:
        parts += errors.rest(fold=pictures)
    if result.failed and not pictures:
        parts.append(_("For a hint, run `dagschool lab hint {lab}`.", lab=lab.number))
    return stack(*parts)


def _scenario(lab: Manifest, scenario: ScenarioResult, errors: TaskErrors, graphs: Graphs, hints: bool) -> View:
    words = lab.scenarios[scenario.name]
    if not scenario.findings:
        return card(f"○ {words['title'][language()]}", _("Not checked yet. Finish the earlier steps first."))
    title = f"{'✔' if scenario.passed else '✘'} {words['title'][language()]}"
    parts: list[Part] = []
    for case, group in groupby(scenario.findings, lambda finding: finding.get("case")):
        findings = list(group)
        if not all(finding["ok"] for finding in findings):
            shown = _case(lab, findings, errors, graphs)
            parts += [card(strong(lab.cases[case][language()]), *shown)] if case else shown
            graphs = "folded" if graphs == "open" else graphs
    for note in (finding for finding in scenario.findings if finding["kind"] == "note"):
        parts.append((side_by_side if graphs == "none" else folded)(*fact(lab, note)[:2]))
    if scenario.passed:
        return card(title, *parts, tone="good")
    return card(strong(title), *parts, *_hints([hint[language()] for hint in words["hints"]] * hints), tone="bad")


def _case(lab: Manifest, findings: list[Message], errors: TaskErrors, graphs: Graphs) -> list[Part]:
    wrong = [finding for finding in findings if not finding["ok"]]
    shown = [finding for place, finding in enumerate(wrong) if finding not in wrong[:place]]
    parts: list[Part] = []
    for finding, *alike in _grouped([finding for finding in shown if finding["kind"] == "states"]):
        if alike:
            parts.append(ngettext("{count} run ended like this:", "{count} runs ended like this:", 1 + len(alike)))
        parts.append(_states(finding, errors.of([finding, *alike])))
        if graphs != "none":
            parts.append(_graphs(finding) if graphs == "open" else folded(_("Show the graph"), _graphs(finding)))
    parts += facts(lab, [finding for finding in shown if "fact" in finding])
    for finding in shown:
        if finding["kind"] == "error":
            parts += [_("The scenario could not go on with what your Dag did:"), listing(finding["detail"])]
    return [*parts, *errors.of(findings)]  # A run that ended as it should can still hold the cause.


def _grouped(findings: list[Message]) -> list[list[Message]]:
    """Runs that ended alike belong together, since their tables and graphs would be the same."""
    groups: dict[str, list[Message]] = {}
    for finding in findings:
        groups.setdefault(json.dumps(finding | {"run_id": None, "failed": None}, sort_keys=True), []).append(finding)
    return list(groups.values())


def _hints(hints: list[str], number: int = 1) -> list[View]:
    """Each is folded inside the one before."""
    return [folded(_("Hint `{number}`", number=number), hints[0], *_hints(hints[1:], number + 1))] if hints else []


def _wrong(finding: Message) -> list[str]:
    return [task for task, state in finding["expected"].items() if state != finding["actual"].get(task)]


def _states(finding: Message, errors: list[Part]) -> View:
    actual, expected, wrong = finding["actual"], finding["expected"], _wrong(finding)
    rows: list[list[Part]] = [[code(task), _badges(actual.get(task)), _badges(expected[task])] for task in wrong]
    if finding["expected_run_state"] not in (None, finding["run_state"]):
        rows.append([_("The run"), badge(finding["run_state"]), badge(finding["expected_run_state"])])
    errors = errors or [listing(f"{task}: {error}") for task, error in finding["errors"].items()]
    waiting = [
        stack(_("`{task}` is still waiting. Its log says what it looks for:", task=task), listing(look))
        for task, look in finding["waiting"].items()
    ]
    return stack(table([code(finding["dag_id"]), _("What happened"), _("What should happen")], rows), *waiting, *errors)


def _graphs(finding: Message) -> View:
    from dagschool.views.graph import graph

    upstream, wrong = finding["upstream"], _wrong(finding)
    graphs = [stack(_("What happened"), graph(upstream, finding["actual"], rules=finding["rules"], marked=wrong))]
    if wrong:
        graphs.append(stack(_("What should happen"), graph(upstream, finding["expected"], marked=wrong)))
    return side_by_side(*graphs)


def _badges(state: Any) -> View:
    return badges(state) if isinstance(state, list) else badge(state)
