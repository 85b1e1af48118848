"""A verdict: for each scenario that failed, what happened beside what should have."""

import json
from typing import Any

from dagschool.i18n import _, language, ngettext
from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message
from dagschool.views.advice import advice
from dagschool.views.page import Part, View, card, code, folded, listing, problem, side_by_side, stack, strong, table
from dagschool.views.recording import recording
from dagschool.views.states import badge, badges
from dagschool.views.weekdays import local_weekdays

MOST_LINES = 24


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
    failures: list[Message] = []
    for scenario in result.scenarios:
        # Logs hold times, and which tasks fail on the way may vary, so a stored notebook leaves them out.
        failures += [] if recording() else scenario.failures
        first = [scenario.name] == result.failed[:1]
        parts.append(_scenario(lab, scenario, failures, pictures, hints and pictures, first))
    if failures and not result.passed:
        title = _("Other tasks that failed in this check. A scenario may expect some of these failures.")
        parts.append((folded if pictures else stack)(title, *_failures(failures)))
    if result.failed and not pictures:
        parts.append(_("For a hint, run `dagschool lab hint {lab}`.", lab=lab.number))
    return stack(*parts)


def _scenario(
    lab: Manifest, scenario: ScenarioResult, failures: list[Message], pictures: bool, hints: bool, first: bool
) -> View:
    """It takes out of `failures` those that it shows."""
    words = lab.scenarios[scenario.name]
    if not scenario.findings:
        return card(f"○ {words['title'][language()]}", _("Not checked yet. Finish the earlier steps first."))
    title = f"{'✔' if scenario.passed else '✘'} {words['title'][language()]}"
    wrong = [finding for finding in scenario.findings if not finding["ok"]]
    shown = [finding for place, finding in enumerate(wrong) if finding not in wrong[:place]]
    parts: list[Part] = []
    for finding, *alike in _grouped([finding for finding in shown if finding["kind"] == "states"]):
        own = [failure for run in (finding, *alike) for failure in _behind(run, scenario, failures)]
        failures[:] = [each for each in failures if each not in own]
        if alike:
            parts.append(ngettext("{count} run ended like this:", "{count} runs ended like this:", 1 + len(alike)))
        parts.append(_states(finding, own))
        if pictures:  # One pair of graphs is a screenful, so only the first failure's are open.
            parts.append(_graphs(finding) if first else folded(_("Show the graph"), _graphs(finding)))
    parts += _facts(lab, [finding for finding in shown if "fact" in finding])
    for finding in shown:
        if finding["kind"] == "error":
            parts += [_("The scenario could not go on with what your Dag did:"), listing(finding["detail"])]
    for note in (finding for finding in scenario.findings if finding["kind"] == "note"):
        parts.append((folded if pictures else side_by_side)(*_fact(lab, note)[:2]))
    if scenario.passed:
        return card(title, *parts, tone="good")
    return card(strong(title), *parts, *_hints([hint[language()] for hint in words["hints"]] * hints), tone="bad")


def _grouped(findings: list[Message]) -> list[list[Message]]:
    """Runs that ended alike belong together, since their tables and graphs would be the same."""
    groups: dict[str, list[Message]] = {}
    for finding in findings:
        groups.setdefault(json.dumps(finding | {"run_id": None}, sort_keys=True), []).append(finding)
    return list(groups.values())


def _behind(finding: Message, scenario: ScenarioResult, failures: list[Message]) -> list[Message]:
    """The failures that left this run as it is. A lab may run one date many times, under the same run id."""
    states = {task: state if isinstance(state, list) else [state] for task, state in finding["actual"].items()}
    same_run = [each for each in failures if all(each[key] == finding[key] for key in ("dag_id", "run_id"))]
    still_failed = [each for each in same_run if "failed" in states.get(each["task_id"], [])]
    return [each for each in still_failed if each in scenario.failures] or still_failed


def _hints(hints: list[str], number: int = 1) -> list[View]:
    """Each is folded inside the one before."""
    return [folded(_("Hint `{number}`", number=number), hints[0], *_hints(hints[1:], number + 1))] if hints else []


def _wrong(finding: Message) -> list[str]:
    return [task for task, state in finding["expected"].items() if state != finding["actual"].get(task)]


def _states(finding: Message, failures: list[Message]) -> View:
    actual, expected, wrong = finding["actual"], finding["expected"], _wrong(finding)
    rows: list[list[Part]] = [[code(task), _badges(actual.get(task)), _badges(expected[task])] for task in wrong]
    if finding["expected_run_state"] not in (None, finding["run_state"]):
        rows.append([_("The run"), badge(finding["run_state"]), badge(finding["expected_run_state"])])
    errors = _failures(failures) or [listing(f"{task}: {error}") for task, error in finding["errors"].items()]
    return stack(table([code(finding["dag_id"]), _("What happened"), _("What should happen")], rows), *errors)


def _failures(failures: list[Message]) -> list[View]:
    """Each task's error and the end of its log. The same error in several runs is shown once."""
    different = {(each["dag_id"], each["task_id"], each["error"]): each["log"] for each in reversed(failures)}
    views = []
    for (_dag_id, task_id, error), log in reversed(different.items()):
        ending: list[Part] = [_("The end of its log:"), listing(log)] if log else []
        views.append(stack(strong(code(f"{task_id}: {error or 'failed'}")), *advice(error or ""), *ending))
    return views


def _graphs(finding: Message) -> View:
    from dagschool.views.graph import graph

    upstream, wrong = finding["upstream"], _wrong(finding)
    graphs = [stack(_("What happened"), graph(upstream, finding["actual"], rules=finding["rules"], marked=wrong))]
    if wrong:
        graphs.append(stack(_("What should happen"), graph(upstream, finding["expected"], marked=wrong)))
    return side_by_side(*graphs)


def _badges(state: Any) -> View:
    return badges(state) if isinstance(state, list) else badge(state)


def _facts(lab: Manifest, findings: list[Message]) -> list[Part]:
    """Single values share a table. A list has its label above it, since beside an editor it needs the whole width."""
    header, parts, rows = [_("What happened"), _("What should happen")], list[Part](), []
    for finding in findings:
        label, *values = _fact(lab, finding)
        if any(finding[side] and isinstance(finding[side], list | dict) for side in ("actual", "expected")):
            parts += [label, table(header, [values])]
        else:
            rows.append([label, *values])
    return [*[table(["", *header], rows)] * bool(rows), *parts]


def _fact(lab: Manifest, finding: Message) -> list[Part]:
    hidden = finding["varies"] and recording()
    actual = _("varies from run to run") if hidden else _value(finding["actual"])
    sign = {"at_most": "≤", "at_least": "≥"}.get(finding["kind"])
    expected = code(f"{sign} {finding['expected']}") if sign else _value(finding["expected"])
    return [lab.facts[finding["fact"]][language()], actual, expected]


def _value(value: Any) -> Part:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if value is None or value in ([], {}, ""):
        return _("nothing")
    if not isinstance(value, list | dict):
        return code(_line(value))
    lines = (
        [f"{key}: {_line(each)}" for key, each in value.items()] if isinstance(value, dict) else [*map(_line, value)]
    )
    return listing("\n".join(lines[:MOST_LINES] + [f"… +{len(lines) - MOST_LINES}"] * (len(lines) > MOST_LINES)))


def _line(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_line(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_line, value))
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 100 else local_weekdays(str(value)[:300])
