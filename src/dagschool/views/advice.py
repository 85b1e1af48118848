"""What to do about a beginner's first errors, in an exercise and in a lab alike."""

import re

from dagschool.i18n import N_, _

_DATES = "ds|logical_date|data_interval_start|data_interval_end"

# A beginner's first mistakes, by the error that Python or Airflow gives for each.
ADVICE = {
    r"for (>>|<<): .*'_TaskDecorator'|'_TaskDecorator' object has no attribute 'update_relative'": N_(
        "A function with `@task` becomes a task only when you call it. Write `a() >> b()`, with the brackets."
    ),
    r"for (>>|<<): 'list' and 'list'": N_(
        "`>>` cannot join a list to a list. Put a single task on one side, and use several lines if you need them."
    ),
    r"\bAirflowTimetableInvalid: .*(not acceptable|columns)": N_(
        "The five fields of a cron expression are, from the left: minute, hour, day of the month, month and day of the week."
    ),
    rf"^(TypeError: .* missing .*|KeyError: |UndefinedError: )'({_DATES})'": N_(
        "A run with no logical date has no `ds`, `logical_date` or data interval. Read the date from somewhere else,"
        " such as `partition_key` in a partitioned run. Or give a function's argument a default, as in"
        " `logical_date=None`, and handle that case."
    ),
    rf"^NameError: name '({_DATES}|params|ti|dag_run|run_id|partition_key)' is not defined": N_(
        "A task receives a value from the context only if its function has an argument of that name,"
        " as in `def load(ds):`."
    ),
    r"^AttributeError: 'str' object has no attribute '(add|subtract|in_timezone|strftime|date|to_date_string)'": N_(
        "This value is a string, as `ds` is. To calculate with a date, use `logical_date`, or convert the string"
        " with `pendulum.parse`."
    ),
    r"^TypeError: missing a required argument: ": N_(
        "A task was called without one of its arguments. Airflow fills in only names from the context, such as `ds`"
        " and `params`. Check the spelling, or pass the value in the call."
    ),
    r"^ValueError: Setup tasks must be followed with trigger rule ALL_SUCCESS": N_(
        "A task that comes straight after a setup task must keep the rule `all_success`. Do not wire a watcher,"
        " or any task with another rule, to a setup task."
    ),
    r"^TypeError: Invalid arguments were passed to ": N_(
        "The task does not accept the argument that the error names. Check its spelling, or remove it."
    ),
}


def advice(error: str) -> list[str]:
    """`error` is an exception's line, or a traceback that ends with one."""
    return [_(words) for pattern, words in ADVICE.items() if re.search(pattern, error, re.MULTILINE)]
