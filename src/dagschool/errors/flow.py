"""What can go wrong in describing a flow or asking for its endings."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class UnknownRule(CourseError, ValueError):
    message = N_("Airflow has no trigger rule `{rule}`. Its rules are: `{rules}`")


class BadWiring(CourseError, ValueError):
    message = N_("Cannot read `{text}`. Wire tasks as in a Dag file: `a >> [b, c] >> d`")


class NotWiring(CourseError, TypeError):
    message = N_(
        "`Flow` takes text such as `a >> b`, but was given a `{given}`. To read a real Dag, use `Flow.from_dag`."
    )


class BadArgument(CourseError, TypeError):
    message = N_("`{argument}` cannot be `{given}`. Write it like this: `{example}`")


class NotADag(CourseError, TypeError):
    message = N_("A Dag is needed here, not a `{given}`. If you have a function with `@dag`, call it to get its Dag.")


class UnknownTask(CourseError, ValueError):
    message = N_("`{argument}` names `{task}`, but the Dag has no such task. The closest id is `{closest}`.")


class Cycle(CourseError, ValueError):
    message = N_("These tasks depend on each other in a cycle, so none of them can start: `{tasks}`")


class RuleAfterSetup(CourseError, ValueError):
    message = N_("`{task}` comes straight after a setup task, where Airflow allows only `all_success`.")


class CannotChoose(CourseError, ValueError):
    message = N_("`choose` names `{task}`, which is neither a branch nor a short circuit.")


class MissingChoice(CourseError, ValueError):
    message = N_("The model needs to know what the branch `{task}` returns. For example: `{example}`")


class NoCondition(CourseError, ValueError):
    message = N_("`conditions` names `{task}`, which has neither `run_if` nor `skip_if`.")


class BadCondition(CourseError, ValueError):
    message = N_(
        "`conditions` gives `{task}` the value `{given}`. Give `True` or `False` for each of its conditions, "
        "from the top decorator down: `{example}`"
    )


class NotMapped(CourseError, ValueError):
    message = N_("`expand` names `{task}`, which is not a mapped task or group.")


class BadCount(CourseError, ValueError):
    message = N_(
        "`{argument}` gives `{task}` a list of length `{given}`. The length must be a whole number from 0 to {limit}."
    )


class MissingCount(ModelLimit, ValueError):
    message = N_("`{task}` is mapped over a list that exists only at run time. Give its length: `{example}`")


class TooManyEndings(ModelLimit):
    message = N_(
        "This run can end in more than {limit} ways, which is the model's limit. "
        "The states of these tasks depend on timing: `{tasks}`"
    )


class TooManyOrders(ModelLimit):
    message = N_(
        "The tasks around `{task}` can finish in too many different orders. "
        "The model stopped at its limit of {limit} steps."
    )


class NotCovered(ModelLimit):
    """Airflow can do this and the model cannot. It says so and does not guess."""


class LoopNotCovered(NotCovered):
    message = N_("`{name}` is a task group that loops. The model does not cover loops.")


class NestedMappingNotCovered(NotCovered):
    message = N_("`{name}` is mapped inside a mapped task group. The model covers one level of mapping.")


class RuleWithFailFast(NotCovered, ValueError):
    message = N_(
        "`{task}` has the trigger rule `{rule}`. With `fail_fast`, Airflow allows only `all_success` and the rule "
        "of a teardown, `all_done_setup_success`."
    )


class SkippingNotCovered(NotCovered):
    message = N_("`{name}` skips other tasks by code of its own. The model covers branches and short circuits.")
