"""What `explain` found, as data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dagschool.errors import CourseError
from dagschool.inspection.origin import Place
from dagschool.inspection.project import File
from dagschool.inspection.task_code import TaskCode
from dagschool.models.flow import Flow

if TYPE_CHECKING:
    from dagschool.inspection.facts import DagFacts

Kind = Literal[
    "hidden_failure",
    "order_dependent",
    "skipped_join",
    "unreachable",
    "bad_choice",
    "empty_interval",
    "date_shift",
    "sensor_mismatch",
    "pool_deadlock",
]
NoteKind = Literal[
    "combinations",
    "failures",
    "orders",
    "reachability",
    "sketch",
    "left_out",
    "checks_states",
    "falls_off",
    "no_schedule",
    "runs_anyway",
    "unsure_graph",
    "unsure_schedule",
    "unsure_readers",
    "timetable",
    "sensor_target",
    "sensor_dag",
    "sensor_dates",
    "sensor_runs",
    "sensor_catchup",
    "pool_size",
    "parallelism",
    "accepts_nothing",
]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    dag_id: str
    # The tasks that it is about: those whose failure is hidden, those that read a date, the branch, the sensors.
    tasks: tuple[str, ...]
    # Where to make the repair, such as the tasks that let a failure go no further. Empty if it is made on the Dag.
    at: tuple[str, ...] = ()
    # The branches and short circuits that skip those, whatever their rule.
    overruled_by: tuple[str, ...] = ()
    # The tasks below it that never run either.
    loses: tuple[str, ...] = ()
    # Arguments for `Flow.outcomes` that show it.
    scenario: dict[str, Any] = field(default_factory=dict, repr=False)
    # The tasks whose failure a skipped join hides as well.
    hides: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    # The dates or tasks behind it. Its class is in the module that finds this kind.
    detail: Any = field(default=None, repr=False, compare=False)


class Note(NamedTuple):
    """A remark on the analysis itself, such as a case that was not tried."""

    kind: NoteKind
    names: tuple[str, ...] = ()
    task: str = ""
    place: Place | None = None


class Examined(NamedTuple):
    """How much a Dag gave the checks to work on."""

    tasks: int = 0
    branches: int = 0
    date_readers: int = 0
    sensors: int = 0
    pooled_sensors: int = 0


@dataclass(frozen=True)
class DagReport:
    """The results for one Dag. `cautions` are findings that happen only if some task skips itself."""

    dag_id: str
    flow: Flow
    findings: tuple[Finding, ...]
    cautions: tuple[Finding, ...]
    notes: tuple[Note, ...]
    # The findings that a comment in the Dag file accepts.
    accepted: tuple[Finding, ...] = ()
    examined: Examined = field(default_factory=Examined)
    # The tasks' code as it was tried, and all that was read. A `Flow` has no facts.
    code: dict[str, TaskCode] = field(default_factory=dict, repr=False)
    facts: "DagFacts | None" = field(default=None, repr=False)


@dataclass(frozen=True)
class Report:
    """`unread` holds the Dags that Airflow refuses, or that use something outside the flow model."""

    file: str
    dag_reports: tuple[DagReport, ...]
    unread: dict[str, CourseError] = field(default_factory=dict)
    files: tuple[File, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for dag in self.dag_reports for finding in dag.findings)

    def __repr__(self) -> str:
        return f"Report(file={self.file!r}, findings={self.findings!r})"
