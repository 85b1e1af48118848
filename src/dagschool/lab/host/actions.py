"""One learner's work on one lab, whether they come from a notebook or a terminal."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dagschool.errors.lab import IN_THEIR_FILES, NoBackup, TooLarge, UnknownBackup
from dagschool.errors.workspace import CannotSave
from dagschool.i18n import _, language
from dagschool.lab.host.progress import record_check
from dagschool.lab.host.runtime import Runtime
from dagschool.lab.host.verdict import Verdict, collect, request
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message
from dagschool.lab_files import code_files


class Abandoned(Exception):
    """The check was given up before its end, and recorded nothing."""


@dataclass(frozen=True)
class Hint:
    title: str
    steps: list[str]
    """The hints so far. The last is the new one."""
    cause: str = ""
    """The error that stopped the last check, with any traceback."""


@dataclass(frozen=True)
class LabActions:
    lab: Manifest
    runtime: Runtime

    @property
    def folder(self) -> Path:
        return self.runtime.workspace.lab(self.lab.name)

    def stamp(self) -> object:
        """A value that changes whenever the learner saves, adds or removes a file that a check judges."""
        with contextlib.suppress(OSError, TooLarge):  # A check says what is wrong.
            return {
                name: (path.stat().st_mtime_ns, path.stat().st_size) for name, path in code_files(self.folder).items()
            }
        return None

    def judge(self, *folders: Path, abandon: Callable[[], bool] = bool) -> Verdict:
        """The verdict on `folders`, each laid over the one before. It records nothing, and stops once `abandon()`."""
        session = self.runtime.ready_to_check(self.lab)
        self.runtime.report(_("Reading the Dags…"))
        asked = request(self.lab, *folders)
        with contextlib.closing(session.events("check", **asked)) as events:
            return replace(collect(self.lab, _until(abandon, events), self.runtime.report), files=asked["files"])

    def check(self, solution: bool = False, abandon: Callable[[], bool] = bool) -> Verdict:
        if solution:
            return self.judge(self.lab.folder, self.lab.solution, abandon=abandon)
        verdict = self.judge(self.folder, abandon=abandon)
        try:
            record_check(self.runtime.workspace, verdict)
        except CannotSave as error:
            notice = _(
                "This result could not be saved to your progress: `{reason}`. Put that right, then check again.",
                reason=error.values["reason"],
            )
            self.runtime.notices.append(notice)
        return verdict

    def hint(self) -> Hint | str:
        """Help with what the last check found, one more step each time; or why there is none to give."""
        with self.runtime.workspace.edit("progress") as record:
            progress = record.get("labs", {}).get(self.lab.name, {})
            if progress.get("problem", {}).get("kind") in IN_THEIR_FILES:
                error = IN_THEIR_FILES[progress["problem"]["kind"]](**progress["problem"]["values"])
                return Hint(_("what stopped your last check"), [_(error.hint)] if error.hint else [], str(error))
            if "failed" not in progress:
                return _("Hints follow your results. Check your work first.")
            failed = {name: self.lab.scenarios[name] for name in progress["failed"] if name in self.lab.scenarios}
            if not failed:
                return _("Every scenario passed in your last check, so there is nothing to hint at.")
            taken = progress.setdefault("hints", {})
            name = next(
                (name for name in failed if taken.get(name, 0) < len(failed[name]["hints"])), next(iter(failed))
            )
            taken[name] = min(taken.get(name, 0) + 1, len(failed[name]["hints"]))
        steps = [hint[language()] for hint in failed[name]["hints"][: taken[name]]]
        return Hint(failed[name]["title"][language()], steps)

    def reset(self) -> list[str]:
        """Put the starter back with no runs, and say where the learner's files went. A lab once passed stays passed."""
        workspace = self.runtime.workspace
        self.runtime.report(_("Putting the starter back…"))
        copy = workspace.reset(self.lab.name)
        self._forget_results("failed", "errors", "failing_since", "problem", "hints")
        self.runtime.forget_runs(self.lab)
        if copy:
            return [
                _("The starter is back. If one of its files is open in an editor, close its tab and open it again."),
                self._kept_in(copy),
            ]
        earlier = [
            _("Your latest backup is `{copy}`.", copy=self._shown(copy)) for copy in workspace.backups(self.lab.name)
        ]
        return [_("The starter is in place."), *earlier[:1]]

    def restore(self, name: str | None = None) -> list[str]:
        """Bring a backup's files back, by default the latest's. The present files get a backup of their own first."""
        workspace = self.runtime.workspace
        backups = {path.name: path for path in workspace.backups(self.lab.name)}
        if not backups:
            raise NoBackup(lab=self.lab.number)
        if not (chosen := backups.get(Path(name).name if name else next(iter(backups)))):
            raise UnknownBackup(lab=self.lab.number, name=name, detail="\n".join(backups))
        copy = workspace.restore(self.lab.name, chosen)
        self._forget_results("failed", "errors", "failing_since", "problem")
        done = _(
            "The files of `{copy}` are back. If one is open in an editor, close its tab and open it again.",
            copy=self._shown(chosen),
        )
        return [done, *([self._kept_in(copy)] if copy else [])]

    def _kept_in(self, copy: Path) -> str:
        return _("The files that you had are kept in `{copy}`.", copy=self._shown(copy))

    def _shown(self, path: Path) -> Path:
        return path.relative_to(self.runtime.workspace.root)

    def _forget_results(self, *keys: str) -> None:
        with self.runtime.workspace.edit("progress") as record:
            for key in keys:
                record.get("labs", {}).get(self.lab.name, {}).pop(key, None)


def _until(abandon: Callable[[], bool], events: Iterable[Message]) -> Iterator[Message]:
    for event in events:
        if abandon():
            raise Abandoned
        yield event
