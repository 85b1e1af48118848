"""What can be wrong with a sensor, or with what is done to a Dag's runs."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class WaitingError(CourseError, ValueError):
    """Airflow would refuse this, or the model cannot answer for it."""


class DateTaken(WaitingError):
    message = N_(
        "This Dag already has a run with the logical date `{date}`, and two runs cannot share one. To run that "
        "date again, clear the existing run."
    )


class NoSuchRun(WaitingError):
    message = N_("At that moment this Dag has no run with the logical date `{date}`.")


class DateOutOfReach(WaitingError, ModelLimit):
    message = N_(
        "The model does not cover a manual run dated `{date}`: that is in the future, or outside the Dag's start and"
        " end dates, and Airflow would start no task for it now."
    )


class NeedsStart(WaitingError):
    message = N_("Give both Dags a `start_date` (`start` in a `Schedule`), so that the model knows which runs exist.")


class DeltaAndFunction(WaitingError):
    message = N_("A sensor takes `execution_delta` or `execution_date_fn`, not both.")


class NotADelta(WaitingError):
    message = N_("`{text}` is not a length of time. Write `timedelta(hours=6)`, or in a text box `6h` or `1d 6h`.")


class StateTwice(WaitingError):
    message = N_("A state belongs in only one of `allowed_states`, `failed_states` and `skipped_states`.")


class BadDateFunction(WaitingError):
    message = N_(
        "`execution_date_fn` must take the logical date as its first argument, under a name that is not another "
        "context key. It must return a date or a list of one or more dates."
    )


class NothingToPair(WaitingError):
    message = N_(
        "In this period no run of the waiting Dag comes after an upstream run that has a logical date, so there "
        "is no delta to compute."
    )


class ContextNotCovered(BadDateFunction, ModelLimit):
    message = N_(
        "`execution_date_fn` uses `{key}` from the context, and the model cannot supply it. The model has the "
        "run's dates, such as `data_interval_end`, `ds` and `dag_run.run_after`."
    )


class NotInContext(BadDateFunction):
    message = N_(
        "Airflow does not pass `{key}` to `execution_date_fn` in this run, so the sensor would fail. The logical "
        "date is the first argument, and a run with no logical date has no `ds` and no data interval."
    )


class NoSensor(WaitingError):
    message = N_("The Dag `{dag}` has no `ExternalTaskSensor`.")


class WhichSensor(WaitingError):
    message = N_("Give the `task_id` of an `ExternalTaskSensor` in `{dag}`. Choose from `{sensors}`.")


class NotASensor(WaitingError):
    message = N_("`{name}` is not an `ExternalTaskSensor`.")


class SensorNotCovered(WaitingError, ModelLimit):
    message = N_("The sensor `{name}` uses `{feature}`, which the model does not cover.")
