"""What a judge is written with: it tries cases, and says in each what it expected."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from dagschool.errors import ModelLimit
from dagschool.exercises.answer import Crash


@dataclass
class Case:
    """`kind` names a sentence of the exercise's, and `values` fill it in."""

    kind: str
    values: dict[str, Any]
    size: float
    wrong: bool = False
    expected: Any = None
    got: Any = None
    crash: Crash | None = None
    printed: str = ""
    picture: Callable[[], Any] | None = None  # Drawn only for the case that is shown.
    judged: bool = False

    def expect(self, expected: Any, got: Any, ok: bool | None = None) -> None:
        """The two must be equal, unless `ok` decides. If this is called again, the first mismatch stays."""
        self.judged = True
        if not self.wrong and not (expected == got if ok is None else ok):
            self.wrong, self.expected, self.got = True, expected, got

    def drop_broken_picture(self) -> None:
        """The code that raised in this case often raises again when the case is drawn."""
        if self.crash and self.picture:
            try:
                with redirect_stdout(io.StringIO()):
                    self.picture()
            except Exception:
                self.picture = None


@dataclass
class Cases:
    tried: list[Case] = field(default_factory=list)

    @contextmanager
    def __call__(self, kind: str, /, size: float = 0, **values: Any) -> Iterator[Case]:
        """Try one case. An exception inside it makes the case wrong, and the next case is still tried.

        A model's limit ends the judging, because a later case may rely on what this one should have done.
        """
        self.tried.append(case := Case(kind, values, size))
        with redirect_stdout(io.StringIO()) as printed:
            try:
                yield case
            except KeyboardInterrupt:
                raise
            except ModelLimit:
                if not case.wrong:
                    self.tried.pop()
                raise
            except BaseException as error:  # Airflow's timeout, and `sys.exit`, are no `Exception`.
                if not case.wrong:
                    case.wrong, case.crash = True, Crash.of(error)
        case.printed = printed.getvalue()
