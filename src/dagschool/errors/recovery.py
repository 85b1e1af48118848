"""What the model of hung, lost and stuck tasks refuses."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class NotADag(CourseError, TypeError):
    message = N_("This needs a Dag, and got `{given}`. With `@dag`, call the function and pass what it returns.")


class NotCovered(ModelLimit):
    message = N_("`{name}` uses `{feature}`, which the model of timeouts and deadlines does not cover.")
