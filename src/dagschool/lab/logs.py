"""A task's log as plain lines, from the records that Airflow keeps."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from dagschool.lab.wire import Message

LAST_BYTES = 200_000
FAILED = "Task failed with exception"
CONSOLE = re.compile(r"^\d{4}-\S+ \[\w+ *\] (.*?) *\[[\w.-]+\].*")
"""A line of Airflow's logging, around its message."""
NOISE = ("::", "DAG bundles loaded", "Filling up the DagBag", "Worker startup parse complete")
FOREIGN = re.compile(r"site-packages|/lib/python|^<")
DAG_FILE = re.compile(r"^.*/(?=dags/)")
LAB_FOLDER = re.compile(r"/[^\s'\"]*/airflow/(?:playground|check)_[0-9a-f]{8}/[^/\s]+/(?=dags/|data/)")
"""Where a running lab keeps its copy of the learner's files."""


def lines(records: Iterable[Message]) -> list[str]:
    """Without Airflow's opening lines and folding marks. A traceback keeps only the frames of the learner's files."""
    found = []
    for record in records:
        if not (event := str(record.get("event", ""))).startswith(NOISE):
            found += _short(f"{event} {record.get('signal_name', '')}").rstrip().splitlines()
        for error in reversed(record.get("error_detail") or ()):
            frames = [frame for frame in error["frames"] if not FOREIGN.search(frame["filename"])]
            found += [
                f'  File "{DAG_FILE.sub("", at["filename"])}", line {at["lineno"]}, in {at["name"]}' for at in frames
            ]
            found += _summary(error).splitlines()
    return found


def from_console(output: Path, start: int, exception: BaseException) -> list[Message]:
    """Records like a task log's, from what `dag.test()` printed after byte `start`, and the task's exception."""
    with output.open("rb") as file:
        file.seek(max(start, output.stat().st_size - LAST_BYTES))
        printed, _found, _traceback = file.read().decode("utf-8", "replace").partition(FAILED)
    records: list[Message] = [{"event": CONSOLE.sub(r"\1", line)} for line in printed.split("\n")[:-1]]
    return [*records, from_exception(FAILED, exception)]


def from_exception(event: str, exception: BaseException) -> Message:
    from structlog.tracebacks import ExceptionDictTransformer

    detail = ExceptionDictTransformer(use_rich=False, show_locals=False)
    return {"event": event, "error_detail": detail((type(exception), exception, exception.__traceback__))}


def files(home: Path, dag_id: str, run_id: str, task_id: str, attempt: int) -> list[Path]:
    """The logs of one try of a task in a check: its own first, then its triggers'."""
    return sorted(home.glob(f"logs/dag_id={dag_id}/run_id={run_id}/task_id={task_id}/**/attempt={attempt}.log*"))


def from_file(log: Path) -> list[Message]:
    """The last records of a task's log."""
    with log.open("rb") as file:
        file.seek(start := max(0, log.stat().st_size - LAST_BYTES))
        whole = file.read().split(b"\n")[bool(start) : -1]  # The first and the last line may be cut.
    return [json.loads(line) for line in whole]


def error(records: Iterable[Message]) -> str:
    """The exception that ended the task, if the log has one."""
    return next((_summary(r["error_detail"][0]) for r in reversed(list(records)) if r.get("error_detail")), "")


def _summary(error: Message) -> str:
    return _short(f"{error['exc_type']}: {error['exc_value']}")


def _short(text: str) -> str:
    return LAB_FOLDER.sub("", text)


def own_frames(traceback: str, folder: str) -> str:
    """Keep the frames whose path holds `folder`. Keep one line of each call, as Pythons differ in the rest."""
    theirs = re.sub(rf'(?m)^  File "(?![^"]*{re.escape(folder)}).*\n(?:    .*\n)*', "", traceback)
    return re.sub(r'(?m)^(  File ".*", line \d+, in .*\n    .*\n)(?:    .*\n)*', r"\1", theirs).strip()
