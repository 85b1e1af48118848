"""Each kind of finding: its title, the lesson that explains it, and the function that words it."""

from collections.abc import Callable
from typing import NamedTuple

from dagschool import course
from dagschool.i18n import N_, _, language
from dagschool.inspection.report import DagReport, Finding, Kind
from dagschool.views.findings import choices, dates, pools, sensors, states
from dagschool.views.findings.wording import Told


class About(NamedTuple):
    title: str
    lesson: str
    tell: Callable[[DagReport, Finding], Told]


KINDS: dict[Kind, About] = {
    "date_shift": About(N_("Airflow 3 will give the tasks other dates"), "01-execution-date", dates.tell_shift),
    "empty_interval": About(N_("A task reads a period that is empty"), "01-execution-date", dates.tell_empty),
    "sensor_mismatch": About(N_("A sensor waits for something that will not exist"), "04-waiting", sensors.tell),
    "pool_deadlock": About(N_("Waiting tasks can take the slots that the awaited task needs"), "06-pools", pools.tell),
    "bad_choice": About(N_("A branch can return a wrong id"), "09-branching", choices.tell),
    "unreachable": About(N_("A task can never run"), "10-join-rules", states.tell),
    "skipped_join": About(N_("A join is skipped whichever path is chosen"), "10-join-rules", states.tell),
    "order_dependent": About(N_("The state of the run depends on timing"), "10-join-rules", states.tell),
    "hidden_failure": About(N_("A failure ends in a green run"), "11-run-state", states.tell),
}


def told(dag: DagReport, finding: Finding) -> Told:
    return KINDS[finding.kind].tell(dag, finding)


def title(finding: Finding) -> str:
    return _(KINDS[finding.kind].title)


def lesson_of(finding: Finding) -> course.Lesson:
    is_never_chosen = finding.kind == "unreachable" and finding.overruled_by
    name = KINDS["bad_choice" if is_never_chosen else finding.kind].lesson
    return next(lesson for lesson in course.lessons() if lesson.name == name)


def lesson_line(finding: Finding) -> str:
    lesson = lesson_of(finding)
    return _("Explained in lesson {number}: {title}", number=lesson.number, title=lesson.title[language()])
