"""What can go wrong, worded for the learner. Code that raises one of these passes data, never a sentence."""

from collections.abc import Collection

from dagschool.i18n import N_, CourseError

__all__ = ["CourseError", "ModelLimit", "NotAChoice", "require_choice"]


class ModelLimit(CourseError):
    """Airflow may accept this code, but a model cannot say what it does. An exercise does not call such code wrong."""


class NotAChoice(CourseError, ValueError):
    message = N_("`{name}` cannot be `{value}`. Choose from `{choices}`.")


def require_choice(choices: Collection[object], /, **values: object) -> None:
    for name, value in values.items():
        if value not in choices:
            raise NotAChoice(name=name, value=repr(value), choices=", ".join(map(repr, choices)))
