"""A report for a program to read: as JSON, and as GitHub's annotations. Sentences are in the current language."""

from collections.abc import Iterator
from typing import Any

from dagschool.i18n import _
from dagschool.inspection.report import DagReport, Finding, Note, Report
from dagschool.views.findings.kinds import lesson_line, lesson_of, title, told
from dagschool.views.findings.notes import note, stand_ins
from dagschool.views.findings.summary import examined, summary

IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_A_PROPERTY = IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_data(found: Report) -> dict[str, Any]:
    dags = found.dag_reports
    return {
        "file": found.file,
        "dags": [dag.dag_id for dag in dags],
        "findings": [_finding(dag, one) for dag in dags for one in dag.findings],
        "cautions": [_finding(dag, one) for dag in dags for one in dag.cautions],
        "accepted": [_finding(dag, one) for dag in dags for one in dag.accepted],
        "notes": [_note(dag, one) for dag in dags for one in dag.notes],
        "unread": [{"dag_id": dag_id, "error": str(error)} for dag_id, error in found.unread.items()],
        "files": [
            {
                "path": file.path,
                "status": file.status,
                "dags": [dag.dag_id for dag in file.dags],
                "error": file.error and str(file.error),
                "stood_in": [one._asdict() for one in file.stood_in],
            }
            for file in found.files
        ],
        "examined": examined(found)._asdict(),
    }


def _finding(dag: DagReport, finding: Finding) -> dict[str, Any]:
    words = told(dag, finding)
    return {name: value for name, value in vars(finding).items() if name != "detail"} | {
        "reason": words.reason,
        "repair": words.advice,
        "code": "\n".join(words.code),
        "lesson": lesson_of(finding).name,
        "details": words.details,
    }


def _note(dag: DagReport, one: Note) -> dict[str, Any]:
    file, line = one.place or (None, None)
    about = {"dag_id": dag.dag_id, "kind": one.kind, "names": one.names, "task": one.task}
    return about | {"file": file, "line": line, "message": note(one)}


def github(found: Report) -> str:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request, and then a summary."""
    return "\n".join([*_annotations(found), summary(found, with_kinds=True).text])


def _annotations(found: Report) -> Iterator[str]:
    for dag in found.dag_reports:
        for level, finding in (*(("error", one) for one in dag.findings), *(("warning", one) for one in dag.cautions)):
            words = told(dag, finding)
            lines = [words.reason, _("Repair: {repair}", repair=words.advice), *words.code, lesson_line(finding)]
            heading = f"{finding.kind}: {title(finding)} ({dag.dag_id})"
            yield _command(level, "\n".join(lines), file=finding.file, line=finding.line, title=heading)
        for one in dag.notes:
            if one.place and one.kind in ("accepts_nothing", "falls_off", "pool_size", "parallelism"):
                yield _command("warning", note(one), file=one.place.file, line=one.place.line, title=one.kind)
    for file in found.files:
        errors = (
            [file.error]
            if file.status == "unread"
            else [*file.unread.values(), *(one.not_covered for one in file.dags)]
        )
        for error in filter(None, errors):
            heading = _("Could not be read.") if file.status == "unread" else _("Not examined.")
            yield _command("error", str(error), file=file.path, line=error.values.get("line"), title=heading)
    if lines := stand_ins(found.files):
        yield _command("notice", "\n".join(lines), title=_("Stand-ins"))


def _command(level: str, message: str, **properties: object) -> str:
    written = (f"{name}={str(value).translate(IN_A_PROPERTY)}" for name, value in properties.items() if value)
    return f"::{level} {','.join(written)}::{message.translate(IN_A_MESSAGE)}"
