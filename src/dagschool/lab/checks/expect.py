"""What a scenario expects. Every call records a finding and goes on, so the learner sees the whole picture.

A `fact` is a key under [facts] in lab.toml. With `varies`, the value differs from run to run and is left out of
stored notebooks.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from dagschool.lab.checks.runs import DagRun
from dagschool.lab.wire import Message


class Expect:
    def __init__(self, looking_for: Callable[[DagRun], dict[str, str]] = lambda _run: {}) -> None:
        self.findings: list[Message] = []
        self._looking_for = looking_for
        self._case: str | None = None

    def case(self, name: str | None) -> None:
        """In a scenario with several runs: what follows is shown under this heading, a key under [cases] in lab.toml."""
        self._case = name

    def may_fail(self, *runs: DagRun) -> None:
        """The scenario has made these runs fail, so their errors are marked as expected. This judges nothing."""
        self.findings.append({"kind": "may_fail", "ok": True, "case": self._case, "failed": _failed(*runs)})

    def states(self, run: DagRun, tasks: Mapping[str, Any], run_state: str | None = None) -> bool:
        """These tasks, and the run, ended so. A tuple allows several states, of which the first is drawn."""
        actual = run.states
        allowed = {task: state if isinstance(state, tuple) else (state,) for task, state in tasks.items()}
        wrong = {task: states[0] for task, states in allowed.items() if actual.get(task) not in states}
        ok = not wrong and run_state in (None, run.state)
        self.findings.append(
            {
                "kind": "states",
                "ok": ok,
                "case": self._case,
                "dag_id": run.dag_id,
                "run_id": run.run_id,
                "upstream": run.upstream,
                "rules": run.rules,
                "actual": actual,
                "expected": {task: actual.get(task) for task in tasks} | wrong,
                "run_state": run.state,
                "expected_run_state": run_state,
                "errors": {task.task_id: task.error for task in run.tasks if task.error and task.task_id in wrong},
                "failed": _failed(run),
                "waiting": {} if ok else self._looking_for(run),
            }
        )
        return ok

    def succeeded(self, runs: Iterable[DagRun], task_id: str) -> bool:
        """Says nothing if all did. Otherwise it shows the first that did not, whose data is not worth comparing."""
        return all(run.state == "success" or self.states(run, {task_id: "success"}, "success") for run in runs)

    def equal(self, fact: str, actual: object, expected: object, *, varies: bool = False) -> bool:
        return self._record("equal", fact, actual == expected, actual, expected, varies)

    def same_list(self, fact: str, actual: Sequence[object], expected: Sequence[object]) -> bool:
        """For long lists, such as a year of runs: only three items are shown, from the first that differs."""
        pairs = enumerate(zip_longest(actual, expected))
        first = next((place for place, (ours, theirs) in pairs if ours != theirs), 0)
        return self.equal(fact, list(actual[first : first + 3]), list(expected[first : first + 3]))

    def at_most(self, fact: str, actual: float, limit: float, *, varies: bool = False) -> bool:
        return self._record("at_most", fact, actual <= limit, actual, limit, varies)

    def at_least(self, fact: str, actual: float, limit: float, *, varies: bool = False) -> bool:
        return self._record("at_least", fact, actual >= limit, actual, limit, varies)

    def that(self, fact: str, holds: object) -> bool:
        return self.equal(fact, bool(holds), True)

    def note(self, fact: str, value: object, *, varies: bool = True) -> None:
        """A measurement that is shown and not judged."""
        self._record("note", fact, True, value, None, varies)

    def _record(self, kind: str, fact: str, ok: bool, actual: object, expected: object, varies: bool) -> bool:
        values = json.loads(json.dumps({"actual": actual, "expected": expected}, default=_plain))
        self.findings.append({"kind": kind, "fact": fact, "ok": ok, "case": self._case, "varies": varies, **values})
        return ok


def _failed(*runs: DagRun) -> list[str]:
    """The ids of their failed task instances. A run id would not do, since a lab may run one date many times."""
    return [str(task.id) for run in runs for task in run.tasks if task.state == "failed"]


def _plain(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)
