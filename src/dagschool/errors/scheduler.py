"""Workloads that the scheduler model cannot run."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class BadWorkload(CourseError, ValueError):
    pass


class NotSeconds(BadWorkload):
    message = N_("`{name}` must be a number of seconds, {least} or more. It is `{value}`.")


class NotACount(BadWorkload):
    message = N_("`{name}` must be a whole number, {least} or more. It is `{value}`.")


class NotTimes(BadWorkload):
    message = N_("In this model `{name}` is a list of seconds, such as `[0, 60, 120]`. It is `{value}`.")


class Repeated(BadWorkload):
    message = N_("The `{name}` `{value}` appears twice. Each must be different.")


class NoTasks(BadWorkload):
    message = N_("Dag `{dag}` has no tasks. Give it at least one.")


class NoSuchTask(BadWorkload):
    message = N_("`after` names `{task}`, but Dag `{dag}` has no such task.")


class Circle(BadWorkload):
    message = N_("Tasks of Dag `{dag}` wait for each other in a circle: `{tasks}`.")


class NotADag(BadWorkload):
    message = N_(
        "`simulate` takes a Dag or a list of Dags, and got `{given}`. With `@dag`, call the function and pass what it"
        " returns."
    )


class NeedsRealDags(BadWorkload):
    message = N_("`start`, `seconds`, `failures`, `skips`, `mapped` and `actions` work only with real Airflow Dags.")


class NotCovered(BadWorkload, ModelLimit):
    message = N_("The scheduler model does not cover `{what}`, which `{where}` uses.")


class WouldMatter(BadWorkload, ModelLimit):
    message = N_(
        "`{what}` would take effect for `{where}` in this simulation, and the scheduler model does not cover it."
    )


class NotAMoment(BadWorkload):
    message = N_(
        "`{name}` must be a datetime, a timedelta or a number of seconds, within 100 years of the start. It is "
        "`{value}`."
    )


class OutsideTheSimulation(BadWorkload):
    message = N_("`{action}` happens at {at}, outside the simulated time. Change its `at`, or `start` and `until`.")


class EndsBeforeItStarts(BadWorkload):
    message = N_("`until` is before the scheduler starts, at {start}. Give a later `until` or an earlier `start`.")


class NotPools(BadWorkload):
    message = N_(
        "`pools` gives each pool its slots, as in `dict(db=2)` or `dict(db=dict(slots=2, include_deferred=True))`. It"
        " has `{value}`."
    )


class NotSettings(BadWorkload):
    message = N_("`settings` must be a dict of options, such as `dict(parallelism=4)`. It is `{value}`.")


class NotByTask(BadWorkload):
    message = N_("`{name}` must be a dict from task ids to numbers. It is `{value}`.")


class UnknownTask(BadWorkload):
    message = N_("`{name}` names `{key}`, and there is no such task. The tasks include `{tasks}`.")


class AmbiguousTask(BadWorkload):
    message = N_("`{name}` names `{key}`, which fits several tasks: `{tasks}`. Write it as `(dag_id, task_id)`.")


class UnknownDag(BadWorkload):
    message = N_("An action names Dag `{dag}`, which is not simulated. The Dags are `{dags}`.")


class UnknownAsset(BadWorkload):
    message = N_("No simulated Dag is scheduled on an asset named `{asset}`.")


class NotAnAction(BadWorkload):
    message = N_("`actions` takes `Trigger`, `Clear`, `Backfill` and `AssetEvent`. It has `{value}`.")


class NoDuration(BadWorkload, ModelLimit):
    message = N_("The model cannot tell how long `{task}`, a `{kind}`, will wait. Give that time in `seconds`.")


class OtherDagMissing(BadWorkload, ModelLimit):
    message = N_(
        "Sensor `{task}` waits for Dag `{dag}`. Simulate that Dag too, or give the length of the wait in `seconds`."
    )


class NoLength(BadWorkload, ModelLimit):
    message = N_(
        "`{task}` is mapped over a list that exists only at run time. Give its number of task instances in `mapped`."
    )


class LengthNotNeeded(BadWorkload):
    message = N_("Take `{task}` out of `mapped`. The Dag already says how many task instances it has.")


class NoSuchIndex(BadWorkload):
    message = N_("`{task}` has no task instance with map index {index}. Map indexes start at 0.")


class EmptyTaskGiven(BadWorkload):
    message = N_(
        "`{task}` is an empty task, which Airflow marks `success` without running it. Take it out of `{name}`."
    )


class NoSuchRun(BadWorkload):
    message = N_(
        "Dag `{dag}` has no run `{run}` in this simulation. Name a run by its number, from 1, or by its logical date."
        " A later `until` gives more runs."
    )


class NothingToClear(BadWorkload):
    message = N_(
        "Run `{run}` of Dag `{dag}` does not exist when it is to be cleared. Check its number or logical date, and "
        "`at`."
    )


class ClearedWhileActive(BadWorkload, ModelLimit):
    message = N_(
        "`{task}` is `{state}` at the time of the clearing. The model covers clearing only tasks that have ended or "
        "not begun. Give a later `at`."
    )


class DateTaken(BadWorkload):
    message = N_(
        "Dag `{dag}` already has a run with the logical date {date}, so Airflow refuses another. Clear that run "
        "instead."
    )


class DateOfAScheduledRun(BadWorkload, ModelLimit):
    message = N_(
        "The model does not cover a manual run of `{dag}` that takes {date}, the logical date of a scheduled run "
        "still to come."
    )


class FutureDate(BadWorkload, ModelLimit):
    message = N_("The model does not cover a manual run of `{dag}` whose logical date, {date}, is later than its `at`.")


class EmptyBackfill(BadWorkload):
    message = N_(
        "Airflow refuses this backfill: Dag `{dag}` has no run between those dates that is due before `at`. Check the"
        " dates, or give a later `start` or `at`."
    )


class BackfillDependsOnPast(BadWorkload):
    message = N_(
        "Dag `{dag}` uses `depends_on_past`, so Airflow refuses a backfill unless it runs forwards and "
        "`reprocess_behavior` is `failed` or `completed`."
    )


class SecondBackfill(BadWorkload):
    message = N_(
        "Airflow refuses a second backfill of Dag `{dag}` while the first is unfinished. Give it a later `at`."
    )


class BackfillMovesSchedule(BadWorkload, ModelLimit):
    message = N_(
        "This backfill of `{dag}` would change the dates of its scheduled runs, and the model does not cover that. "
        "Start it after the first scheduled run, with an earlier `to_date`."
    )


class TooManyPasses(BadWorkload, ModelLimit):
    message = N_(
        "This simulation needs more than {limit} scheduler passes. Give an earlier `until`, or a longer "
        "`poke_interval`."
    )


class NoSuchInstance(BadWorkload):
    message = N_("This simulation has no task `{task}` in run {run} of Dag `{dag}`. Runs are numbered from 1.")


class NothingToWaitFor(BadWorkload):
    message = N_("Sensor `{sensor}` waits for `{value}`, but no simulated task has that `(dag_id, task_id)`.")


class TooLarge(BadWorkload, ModelLimit):
    message = N_(
        "This simulation has {size} task instances, and the model takes up to {limit}. Simulate fewer runs or fewer "
        "tasks."
    )


class TooLongToShow(BadWorkload):
    message = N_(
        "This simulation is too long to show: it needs {size} task states, and the limit is {limit}. Use fewer tasks "
        "or an earlier `until`, or ask `why` about one task."
    )


class NoSuchPass(BadWorkload):
    message = N_("There is no pass `{number}`. Scheduler passes are numbered from 1, and this simulation has {last}.")


class PokesTooOften(BadWorkload, ModelLimit):
    message = N_(
        "The model does not cover a `reschedule` sensor whose `poke_interval` is shorter than the scheduler's sleep. "
        "Give `{sensor}` one of {sleep} seconds or more."
    )
