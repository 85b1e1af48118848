"""What a check leaves in the workspace: its result, and the files that passed."""

import base64
from pathlib import PurePosixPath

from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.wire import Message
from dagschool.lab_files import is_code
from dagschool.storage import save
from dagschool.workspace import Workspace, zipped

LONGEST_ERROR = 300


def record_check(workspace: Workspace, verdict: Verdict) -> None:
    if verdict.passed:
        # The files as they were judged. Those on disk may have changed while the check ran.
        files = {name: base64.b64decode(text) for name, text in verdict.files.items() if is_code(PurePosixPath(name))}
        save(workspace.last_passed(verdict.lab.name), zipped(verdict.lab.name, files))
    with workspace.attempt("labs", verdict.lab.name, verdict.passed) as progress:
        progress.pop("problem", None)
        if verdict.trouble:
            progress["problem"] = {key: verdict.trouble[key] for key in ("kind", "values")}
        else:
            progress["failed"] = verdict.failed
            errors = {scenario.name: _error(scenario) for scenario in verdict.scenarios}
            progress["errors"] = {name: error[:LONGEST_ERROR] for name, error in errors.items() if error}


def _error(scenario: ScenarioResult) -> str:
    """The first thing that went wrong, as `what: actual ≠ expected`. It has no words, so it suits any language."""
    finding = next((each for each in scenario.findings if not each["ok"]), {})
    return ": ".join(filter(None, [finding.get("case"), _difference(finding)]))


def _difference(finding: Message) -> str:
    match finding:
        case {"kind": "error", "detail": detail}:
            return str(detail).strip().rpartition("\n")[2]
        case {"kind": "states", "actual": actual, "expected": expected}:
            wrong = [task for task, state in expected.items() if state != actual.get(task)]
            states = [f"{task}: {actual.get(task)} ≠ {expected[task]}" for task in wrong]
            run = f"{finding['dag_id']}: {finding['run_state']} ≠ {finding['expected_run_state']}"
            return "; ".join([*(states or [run]), *(f"{task}: {error}" for task, error in finding["errors"].items())])
        case {"kind": kind, "fact": fact, "actual": actual, "expected": expected}:
            sign = {"at_most": ">", "at_least": "<"}.get(kind, "≠")
            return f"{fact}: {actual} {sign} {expected}"
    return ""
