"""Read the Dag files under some paths, where they can do no harm to this process or to the user's Airflow."""

import os
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from dagschool.errors import CourseError
from dagschool.errors import inspection as errors
from dagschool.inspection import launching
from dagschool.inspection.beside import Settings, pools_of, settings_of, variables_in
from dagschool.inspection.discovery import discover, might_make_a_dag
from dagschool.inspection.importing.attempt import Failure, only_defines
from dagschool.inspection.importing.forks import EXAMINING_SECONDS, Stopped
from dagschool.inspection.importing.origins import shown
from dagschool.inspection.importing.record import Job
from dagschool.inspection.importing.worlds import Outcome, Request
from dagschool.inspection.project import File, Project

IMPORT_SECONDS = 30  # Airflow's own default for `dagbag_import_timeout`.
MAX_MEGABYTES = 5
MAX_ZIP_MEGABYTES = 100


def load(
    paths: Sequence[Path], timeout: float = IMPORT_SECONDS, python: str | None = None, variables: Path | None = None
) -> Project:
    values = variables_in(variables) if variables else {}
    program = launching.find_python(python) if python else None
    syntax = "regexp" if program and launching.has_airflow_2(program) else "glob"  # Each version's default.
    jobs = list({job.path: job for path in paths for job in discover(path, syntax)}.values())
    settings = {home: settings_of(Path(home)) for home in {job.home for job in jobs}}
    pools = {name: pool for home in sorted(settings) for name, pool in pools_of(Path(home)).items()}
    named = {os.path.abspath(path.expanduser()) for path in paths}  # noqa: PTH100
    files: list[File] = []
    # Airflow reads some options as it is imported, so each set of them needs a process.
    batches: defaultdict[Settings, list[Job]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="dagschool-") as scratch:
        for number, job in enumerate(jobs):
            for each in _screened(job, settings[job.home], job.path in named, Path(scratch, f"zip{number}")):
                (files if isinstance(each, File) else batches[settings[job.home]]).append(each)  # type: ignore[arg-type]
        for number, (its, batch) in enumerate(batches.items()):
            outcomes = launching.run(
                Request(batch, timeout, values), dict(its.options), program, Path(scratch, str(number))
            )
            files += [
                _file(job, outcome, timeout, job.path in named) for job, outcome in zip(batch, outcomes, strict=True)
            ]
    has_folder = any(path.expanduser().is_dir() for path in paths)
    name = ", ".join(Path(path).name for path in sorted(named))
    parallelism = max((each.parallelism for each in settings.values() if each.parallelism is not None), default=None)
    return Project(name, tuple(sorted(files, key=lambda file: file.path)), pools, has_folder, parallelism)


def _screened(job: Job, settings: Settings, is_named: bool, unpack_to: Path) -> Iterator[Job | File]:
    """The job itself, or what can be said of the file without importing it. A zip file gives one for each module."""
    path, name = Path(job.path), shown(job.path, job)
    try:
        if path.suffix.lower() == ".zip":
            for member in _unpacked(path, unpack_to):
                yield from _screened(Job(str(member), str(unpack_to), job.home, job.path), settings, False, unpack_to)
        elif path.stat().st_size > MAX_MEGABYTES * 2**20:
            raise errors.FileTooLarge(file=path.name, limit=MAX_MEGABYTES)
        else:
            yield job if might_make_a_dag(path.read_bytes(), settings) or is_named else File(name, "no_dag")
    except (OSError, zipfile.BadZipFile, RuntimeError) as error:
        yield File(name, "unread", error=errors.CannotOpen(file=path.name, error=str(error).replace("`", "'")))
    except CourseError as error:
        yield File(name, "unread", error=error)


def _unpacked(archive: Path, folder: Path) -> list[Path]:
    with zipfile.ZipFile(archive) as opened:
        if not any(name.endswith(".py") for name in opened.namelist()):
            return []
        if sum(member.file_size for member in opened.infolist()) > MAX_ZIP_MEGABYTES * 2**20:
            raise errors.FileTooLarge(file=archive.name, limit=MAX_ZIP_MEGABYTES)
        opened.extractall(folder)
    return sorted(folder.rglob("*.py"))


def _file(job: Job, outcome: Outcome, timeout: float, is_named: bool) -> File:
    path = shown(job.path, job)
    if isinstance(outcome.failure, Failure) and not is_named and only_defines(job.path):
        return File(path, "no_dag")
    if error := _why_unread(job, outcome, timeout):
        return File(path, "unread", error=error, stood_in=outcome.stood_in)
    if not outcome.dags:
        return File(path, "no_dag")
    dags = tuple(facts for _dag_id, facts in outcome.dags if not isinstance(facts, CourseError))
    unread = {dag_id: facts for dag_id, facts in outcome.dags if isinstance(facts, CourseError)}
    if not dags:
        return File(path, "unread", (), unread, next(iter(unread.values())), outcome.stood_in)
    return File(path, "read", dags, unread, None, outcome.stood_in)


def _why_unread(job: Job, outcome: Outcome, timeout: float) -> CourseError | None:
    name = Path(job.path).name
    match outcome.failure:
        case Failure(error, line) if error.startswith("SyntaxError: f-string") and sys.version_info < (3, 12):
            return errors.NeedsNewerPython(file=name, line=line, error=error)
        case Failure(error, line, place) if place.file != job.path:
            return errors.ImportFailed(file=name, line=line, error=f"{error} ({shown(place.file, job)}:{place.line})")
        case Failure(error, line):
            return errors.ImportFailed(file=name, line=line, error=error)
        case Stopped(None, True):
            return errors.ExaminingTimedOut(file=name, seconds=EXAMINING_SECONDS)
        case Stopped(None):
            return errors.ImportTimedOut(file=name, seconds=f"{timeout:g}")
        case Stopped(code):
            return errors.ImportCrashed(file=name, code=code)
    if outcome.missing_factory:
        return errors.FactoryMissing(file=name, name=outcome.missing_factory.split(" ")[0])
    return None
