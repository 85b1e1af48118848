"""What running a Dag inside a notebook does not cover."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class NotCovered(ModelLimit):
    message = N_("`{name}` uses `{feature}`, which the quick run in a notebook does not cover. A lab can run it.")


class RequestNotCovered(ModelLimit):
    message = N_(
        "The code sent Airflow the request `{request}`. The quick run in a notebook has no metadata database to answer it. A lab can run it."
    )


class NoSuchTask(CourseError, LookupError):
    message = N_("This Dag run has no task `{task}`. Its tasks are: `{tasks}`.")


class BadParams(CourseError, ValueError):
    message = N_("Airflow refuses this run's `params`: `{reason}`. Change `conf`, or the Dag's `Param`.")
