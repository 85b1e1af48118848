"""The values that a lab's check compared: what happened beside what should have."""

from typing import Any

from dagschool.i18n import _, language
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message
from dagschool.views.page import Part, code, listing, table
from dagschool.views.recording import recording
from dagschool.views.weekdays import local_weekdays

MOST_LINES = 24


def facts(lab: Manifest, findings: list[Message]) -> list[Part]:
    """Single values share a table. A list has its label above it, since beside an editor it needs the whole width."""
    header, parts, rows = [_("What happened"), _("What should happen")], list[Part](), []
    for finding in findings:
        label, *values = fact(lab, finding)
        if any(finding[side] and isinstance(finding[side], list | dict) for side in ("actual", "expected")):
            parts += [label, table(header, [values])]
        else:
            rows.append([label, *values])
    return [*[table(["", *header], rows)] * bool(rows), *parts]


def fact(lab: Manifest, finding: Message) -> list[Part]:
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
    if value is None:
        return "—"
    if isinstance(value, dict):
        return ", ".join(f"{key}={_line(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_line, value))
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 100 else local_weekdays(str(value)[:300])
