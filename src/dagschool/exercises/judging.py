"""Judge one answer."""

import contextlib
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dagschool.errors import ModelLimit
from dagschool.errors.exercises import TooLong
from dagschool.exercises.answer import Answer, Crash
from dagschool.exercises.cases import Case, Cases
from dagschool.exercises.catalogue import Exercise

MOST_CHARACTERS = 50_000


@dataclass(frozen=True)
class Verdict:
    """With a `crash`, the cell itself failed or lacks what the judge needs. With a `limit`, some of it went unjudged."""

    exercise: Exercise
    cases: tuple[Case, ...]
    crash: Crash | None
    limit: ModelLimit | None
    untouched: bool

    @property
    def wrong(self) -> list[Case]:
        """The smallest first. Cases of one size keep the order in which the judge tried them."""
        return sorted((case for case in self.cases if case.wrong), key=lambda case: case.size)

    @property
    def passed(self) -> bool:
        return bool(self.cases) and not self.wrong and not self.crash and not self.limit

    @property
    def undecided(self) -> bool:
        """Nothing is known to be wrong, but the answer uses something that a model does not cover."""
        return bool(self.limit) and not self.wrong and not self.crash


def judge(exercise: Exercise, code: str, notebook: Mapping[str, Any] = {}) -> Verdict:
    """The code runs in an empty folder, so that the files it writes by a relative path are thrown away."""
    cases, crash, limit, its_judge = Cases(), None, None, exercise.judge
    code = code.replace("\r\n", "\n").removeprefix("\ufeff").rstrip()
    # What the solution defines must come from this cell, even if an earlier cell of the lesson used the same name.
    own = compile(exercise.solution, exercise.id, "exec").co_names
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        try:
            if len(code) > MOST_CHARACTERS:
                raise TooLong(limit=MOST_CHARACTERS)
            others = {name: value for name, value in notebook.items() if name not in own}
            answer = Answer(code, others, exercise.variables)
            its_judge(answer, cases)
            if not any(case.wrong for case in cases.tried):
                answer.require_defined_names()
        except KeyboardInterrupt:
            raise
        except ModelLimit as error:
            limit = error
        except BaseException as error:
            crash = Crash.of(error)
        verdict = Verdict(exercise, tuple(cases.tried), crash, limit, untouched=code == exercise.edited(exercise.stub))
        for shown in verdict.wrong[:1]:
            shown.drop_broken_picture()
    return verdict
