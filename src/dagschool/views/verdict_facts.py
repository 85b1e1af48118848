"""The values that a lab's check compared: what happened beside what should have."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from dagschool.i18n import _, language
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message
from dagschool.views.page import Part, code, listing, side_by_side, stack, strong, table
from dagschool.views.recording import recording
from dagschool.views.weekdays import local_weekdays

MOST_LINES = 24


def facts(lab: Manifest, findings: list[Message]) -> list[Part]:
    """Single values share a table. Lists stand side by side, or under each other where a line would have to break."""
    header, parts, rows = [_("What happened"), _("What should happen")], list[Part](), []
    for finding in findings:
        label, *values = fact(lab, finding)
        if any(_lines(finding[side]) for side in ("actual", "expected")):
            sides = (stack(strong(title), value) for title, value in zip(header, values, strict=True))
            parts += [label, side_by_side(*sides)]
        else:
            rows.append([label, *values])
    return [*[table(["", *header], rows)] * bool(rows), *parts]


def fact(lab: Manifest, finding: Message) -> list[Part]:
    happened, should = finding["actual"], finding["expected"]
    hidden = finding["varies"] and recording()
    actual = _("varies from run to run") if hidden else _value(happened, should)
    sign = {"at_most": "≤", "at_least": "≥"}.get(finding["kind"])
    expected = code(f"{sign} {should}") if sign else _value(should, None if hidden else happened)
    return [lab.facts[finding["fact"]][language()], actual, expected]


def _value(value: Any, other: Any) -> Part:
    """In a list, the lines that the `other` side lacks are highlighted, unless that side is empty."""
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if value is None or value in ([], {}, ""):
        return _("nothing")
    if not (lines := _lines(value)):
        return code(_line(value))
    shown = lines[:MOST_LINES] + [f"… +{len(lines) - MOST_LINES}"] * (len(lines) > MOST_LINES)
    return listing("\n".join(shown), set(_unmatched(lines[:MOST_LINES], _lines(other))) if other else ())


def _unmatched(lines: list[str], others: list[str]) -> Iterator[int]:
    """A row that is there twice, and should be there once, has its second copy unmatched."""
    left = Counter(others)
    for index, line in enumerate(lines):
        left[line] -= 1
        if left[line] < 0:
            yield index


def _lines(value: Any) -> list[str]:
    """Empty for a single value."""
    if isinstance(value, dict):
        items = [f"{key}: {_line(each)}" for key, each in value.items()]
    else:
        items = [*map(_line, value)] if isinstance(value, list) else []
    return [line for item in items for line in item.split("\n")]


def _line(value: Any) -> str:
    if value is None:
        return "—"
    if isinstance(value, dict):
        return ", ".join(f"{key}={_line(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_line, value))
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 100 else local_weekdays(str(value)[:300])
