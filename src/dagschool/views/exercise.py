"""The verdict on an exercise, with its hints and its solution folded away."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from dagschool.errors import CourseError
from dagschool.exercises.answer import Crash
from dagschool.exercises.cases import Case
from dagschool.exercises.catalogue import Exercise
from dagschool.exercises.judging import Verdict
from dagschool.i18n import _, language, ngettext
from dagschool.views.advice import advice
from dagschool.views.dag_run import shortened
from dagschool.views.page import (
    Part,
    View,
    card,
    code,
    error_line,
    folded,
    inline,
    listing,
    prose,
    stack,
    strong,
    table,
)
from dagschool.views.states import COLOURS, badge


def verdict(result: Verdict) -> View:
    exercise = result.exercise
    if result.passed:
        headline = ngettext(
            "Correct. Your code passes {count} case.", "Correct. Your code passes all {count} cases.", len(result.cases)
        )
        # The learner's own numbers or method may differ from those that the explanation names.
        why = inline([strong(_("Why our solution works:")), exercise.explanation[language()]])
        return card(strong("✓ " + headline), why, _solution(exercise), tone="good")
    if result.undecided:
        headline = _("This exercise cannot tell whether your code is right.")
        way_out = _("To have your answer checked, write it another way.")
        return card(strong(headline), str(result.limit), way_out, _help(exercise), tone="plain")
    if result.untouched:
        headline = _("Your turn. Edit the code above, then run the cell with Shift+Enter.")
    elif result.crash:
        headline = _("Your code could not be checked yet.")
    else:
        headline = _(
            "Not right yet. Cases that pass: {passed} of the {total} that were tried.",
            passed=len(result.cases) - len(result.wrong),
            total=len(result.cases),
        )
    found = _crash(result.crash) if result.crash else _case(exercise, result.wrong[0])
    return card(strong(headline), *found, _help(exercise), tone="plain" if result.untouched else "bad")


def sentence(exercise: Exercise, case: Case) -> str:
    return exercise.cases[case.kind][language()].format(**{name: _text(value) for name, value in case.values.items()})


def _case(exercise: Exercise, case: Case) -> Iterator[Part]:
    yield _("The simplest case that goes wrong:")
    yield sentence(exercise, case)
    if case.crash:
        yield from _crash(case.crash)
    else:
        alike = _text(case.expected) == _text(case.got)  # Such as a date, and the same date as a string.
        shown = [code(shortened(repr(value))) if alike else _value(value) for value in (case.expected, case.got)]
        yield table([_("Expected"), _("With your code")], [shown])
    if case.printed:
        yield _("Printed:")
        yield listing(shortened(case.printed.rstrip()))
    if case.picture:
        try:
            yield case.picture()
        except CourseError as error:  # An answer can be too odd to draw.
            yield str(error)


def _crash(crash: Crash) -> Iterator[Part]:
    if isinstance(crash.error, CourseError):
        yield str(crash.error)
    elif crash.line:
        yield _("Line {line} of the cell raised an error:", line=crash.line)
        yield listing(f"{crash.code}\n\n{shortened(error_line(crash.error))}")
    else:
        yield _("Running your code gave this error:")
        yield listing(shortened(error_line(crash.error)))
    yield from advice(error_line(crash.error))


def _value(value: Any) -> View:
    if isinstance(value, View):
        return value
    if isinstance(value, bool):
        return prose(_("Yes") if value else _("No"))
    if isinstance(value, dict) and any(isinstance(item, list | tuple | set | dict) for item in value.values()):
        return listing(shortened("\n".join(_text({key: item}) for key, item in value.items())))
    return badge(value) if isinstance(value, str) and value in COLOURS else code(shortened(_text(value)))


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return datetime.isoformat(value, " ", "seconds" if value.second else "minutes")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, timedelta):
        return "-" * (value < timedelta()) + str(timedelta(seconds=abs(value.total_seconds())))
    if isinstance(value, list | tuple | set | frozenset):
        texts = [_text(item) for item in value]
        return _joined(sorted(texts) if isinstance(value, set | frozenset) else texts)
    if isinstance(value, dict):
        return _joined([f"{key}: {_text(item)}" for key, item in value.items()])
    return str(value) if isinstance(value, date) or (isinstance(value, str) and value) else repr(value)


def _joined(texts: list[str]) -> str:
    """Commas would not show where a row of a CSV file ends."""
    return (" | " if any("," in text for text in texts) else ", ").join(texts) or "—"


def _solution(exercise: Exercise, *more: Part) -> View:
    return folded(_("Show the solution"), listing(exercise.solution), *more)


def _help(exercise: Exercise) -> View:
    """Each hint holds the next one, and the last holds the solution."""
    inner = _solution(exercise, exercise.explanation[language()])
    for number, hint in reversed(list(enumerate(exercise.hints, 1))):
        title = _("Hint {number} of {total}", number=number, total=len(exercise.hints))
        inner = folded(title, hint[language()], inner)
    return stack(inner)
