"""Copies of the learner's Dags and data, kept up to date. Tasks write to the copies, never to the workspace."""

import os
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

from dagschool.errors import CourseError
from dagschool.errors.lab import TooLarge
from dagschool.errors.workspace import Unreadable
from dagschool.lab_files import lab_files


@dataclass
class Mirror:
    """Follows one part of one lab, such as its `dags`. While that cannot be read, the last copies stay."""

    source: Path
    target: Path
    part: str
    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)
    problem: CourseError | None = None

    def update(self) -> bool:
        """Return whether anything changed."""
        shown, before = f"labs/{self.source.name}/{self.part}", dict(self.stamps)
        try:
            self._copy_changes()
            self.problem = None
        except TooLarge as error:
            self.problem = TooLarge(**error.values | {"folder": shown})
        except FileNotFoundError:
            pass  # An editor is saving a file. The next round finds it again.
        except OSError as error:
            self.problem = Unreadable(path=shown, reason=error.strerror)
        return self.stamps != before

    def _copy_changes(self) -> None:
        files = lab_files(self.source, (self.part,))
        for name, path in files.items():
            status = path.stat()
            if self.stamps.get(name) != (stamp := (status.st_mtime_ns, status.st_size)):
                (self.target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, draft := self.target / "draft")
                # Airflow parses the newest file first. A file system may give several quick copies the same time.
                os.utime(draft, ns=(status.st_atime_ns, time.time_ns()))
                draft.replace(self.target / name)
                self.stamps[name] = stamp
        for name in self.stamps.keys() - files.keys():
            (self.target / name).unlink(missing_ok=True)
            del self.stamps[name]
