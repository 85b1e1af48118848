"""All that was read from the paths given to `explain`."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dagschool.errors import CourseError
from dagschool.inspection.origin import StandIn


class Pool(NamedTuple):
    """`slots` is -1 for a pool with no limit."""

    slots: int
    include_deferred: bool = False


@dataclass(frozen=True)
class File:
    path: str
    status: Literal["read", "no_dag", "unread"]
    # What `facts.read_dag` returned for each Dag.
    dags: tuple[Any, ...] = ()
    # By id, the Dags that Airflow refuses or the model does not cover.
    unread: dict[str, CourseError] = field(default_factory=dict)
    # Why the file is unread.
    error: CourseError | None = None
    stood_in: tuple[StandIn, ...] = ()


@dataclass(frozen=True)
class Project:
    name: str
    files: tuple[File, ...]
    # From `pools.json`, with `default_pool` if it or `airflow.cfg` sizes that.
    pools: dict[str, Pool] = field(default_factory=dict)
    # Whether a folder was given. If not, the team has Dags that were not read.
    has_folder: bool = False
    # From `airflow.cfg`.
    parallelism: int | None = None
