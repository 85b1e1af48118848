"""A lab's lab.toml: what it needs from Airflow, and its own words in each language."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dagschool import course
from dagschool.errors.lab import UnknownLab
from dagschool.lab_files import settings_in

Text = dict[str, str]
Settings = dict[str, dict[str, Any]]


def numbers(names: Iterable[str]) -> str:
    """Of these labs, as in "01 02"."""
    return " ".join(name[:2] for name in names)


@dataclass(frozen=True)
class Manifest:
    name: str
    dags: dict[str, list[str]]
    """The Dags that the checks look for, each with the task ids that they look for."""
    scenarios: dict[str, dict[str, Any]]
    facts: dict[str, Text] = field(default_factory=dict)
    cases: dict[str, Text] = field(default_factory=dict)
    """Headings for the runs of a scenario that has several."""
    given: list[str] = field(default_factory=list)
    """Files among the Dags that stand for the outside world. A check uses the course's own copy of each."""
    live: list[str] = field(default_factory=list)
    """The components that run during a check. With none, scenarios go through `dag.test()`."""
    never_asleep: list[str] = field(default_factory=list)
    """Components whose restart would spoil what the learner observes. The others stop while Airflow is idle."""
    postgres: bool = False
    seconds: int = 20
    """A scenario that takes longer than this is stopped. On a slow or busy machine, each second lasts longer."""
    hurry: bool = True
    """Whether a check shortens retry delays and sensors' pauses."""
    first_workers: int = 0
    """A live check starts this many workers, and more only while all are stuck. With 0, it starts `parallelism`."""
    settings: Settings = field(default_factory=dict)
    check_settings: Settings = field(default_factory=dict)

    @classmethod
    def load(cls, which: str | int) -> "Manifest":
        """Find a lab by its name or its number, in any script's digits."""
        wanted, names = str(which).strip(), course.lab_names()
        for name in names:
            if wanted == name or (wanted.isdecimal() and len(wanted) < 9 and int(wanted) == int(name[:2])):
                return cls(name, **tomllib.loads((course.LABS / name / "lab.toml").read_text("utf-8")))
        raise UnknownLab(which=which, known=numbers(names))

    @property
    def number(self) -> str:
        return self.name[:2]

    @property
    def folder(self) -> Path:
        return course.LABS / self.name

    @property
    def solution(self) -> Path:
        return course.SOLUTIONS / self.name

    @property
    def alone(self) -> bool:
        """A lab with pools or configuration of its own gets an Airflow to itself."""
        return bool(settings_in(self.folder) or self.postgres or self.settings)

    @property
    def components(self) -> list[str]:
        """Those of the Airflow that the learner sees."""
        return ["api-server", "scheduler", "dag-processor", "triggerer", *{"scheduler-2"}.intersection(self.live)]
