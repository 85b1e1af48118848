"""Asking a lab to judge some files, and what it answers."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dagschool.errors import CourseError
from dagschool.errors.lab import IN_THEIR_FILES, error_of
from dagschool.errors.workspace import Unreadable
from dagschool.i18n import _, language
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message
from dagschool.lab_files import code_files, lab_files, pack


@dataclass(frozen=True)
class ScenarioResult:
    name: str
    findings: list[Message]
    failures: list[Message] = field(default_factory=list)
    """The tasks that failed during it, each with its `error` and the end of its `log`."""

    @property
    def passed(self) -> bool:
        judged = [finding["ok"] for finding in self.findings if finding["kind"] not in ("note", "may_fail")]
        return bool(judged) and all(judged)


@dataclass(frozen=True, repr=False)
class Verdict:
    lab: Manifest
    scenarios: list[ScenarioResult]
    trouble: Message | None = None
    """A fault in the learner's files that ended the check early."""
    slow: bool = False
    """Whether the machine was busy at some time before that fault."""
    files: dict[str, str] = field(default_factory=dict)
    """What was judged, as `request` packed it."""

    @property
    def passed(self) -> bool:
        return not self.trouble and not self.failed and len(self.scenarios) == len(self.lab.scenarios)

    @property
    def failed(self) -> list[str]:
        return [scenario.name for scenario in self.scenarios if not scenario.passed]

    @property
    def error(self) -> CourseError | None:
        return error_of(self.trouble) if self.trouble else None

    @property
    def notes(self) -> dict[str, Any]:
        """The measurements that the scenarios took."""
        return {f["fact"]: f["actual"] for scenario in self.scenarios for f in scenario.findings if f["kind"] == "note"}

    def as_json(self) -> Message:
        titles = {name: scenario["title"][language()] for name, scenario in self.lab.scenarios.items()}
        scenarios = [{"title": titles[each.name], "passed": each.passed, **asdict(each)} for each in self.scenarios]
        problem = self.trouble and {"kind": self.trouble["kind"], "message": str(self.error)}
        return {"lab": self.lab.name, "passed": self.passed, "scenarios": scenarios, "problem": problem}

    def __repr__(self) -> str:
        return f"Verdict(passed={self.passed}, failed={self.failed}, trouble={self.trouble})"


def request(lab: Manifest, *folders: Path) -> Message:
    """Judge `folders`, each laid over the one before. The checks and their data are always the course's own."""
    try:
        files = {name: path for folder in folders for name, path in code_files(folder).items()}
        packed = pack(files | lab_files(lab.folder, ("checks.py", "data", *lab.given)))
    except OSError as error:
        raise Unreadable(path=error.filename, reason=error.strerror) from error
    return {"lab": asdict(lab), "alone": lab.alone, "files": packed}


def collect(lab: Manifest, events: Iterable[Message], report: Callable[[str], None] = lambda _text: None) -> Verdict:
    scenarios: list[ScenarioResult] = []
    step, said_slow, was_slow = "", False, False
    for event in events:
        match event:
            case {"event": "scenario"}:
                scenarios.append(ScenarioResult(event["name"], event["findings"], event["failures"]))
            case {"event": "trouble", "kind": kind} if kind in IN_THEIR_FILES:
                return Verdict(lab, scenarios, event, was_slow)
            case {"event": "trouble"}:
                raise error_of(event)
            case {"event": "again"}:
                scenarios.clear()
                report(step := _("That try gave no sure result, so the check is starting again…"))
            case {"step": "scenario"}:
                place, title = f"{len(scenarios) + 1}/{len(lab.scenarios)}", lab.scenarios[event["name"]]["title"]
                report(step := _("Scenario `{place}`: {title}", place=place, title=title[language()]))
                said_slow = False
            case {"slow": True} if not said_slow:
                report(" ".join([step, _("(This machine is busy, so the check takes longer.)")]).strip())
                said_slow = was_slow = True
    return Verdict(lab, scenarios)
