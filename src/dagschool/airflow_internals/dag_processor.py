"""Looking into a live Dag processor, and running one part of its loop. Call these in its process before it starts."""

from collections.abc import Callable
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any, NamedTuple

from dagschool.airflow_internals import patch


class Turn(NamedTuple):
    """The processor in one turn of its loop, after it has started whatever it can."""

    parsing: int
    all_parsed_once: bool


def watch_turns(watch: Callable[[Turn], float | None]) -> None:
    """`watch` may return the longest that the processor should then wait. Airflow records no end of a round."""
    from airflow.dag_processing.manager import DagFileProcessorManager

    def watching(wait: Any) -> Any:
        def watched(manager: Any, timeout: float) -> None:
            parsed = {file for file, stats in manager._file_stats.items() if stats.run_count}
            longest = watch(Turn(len(manager._processors), parsed >= {*manager._file_queue, *manager._processors}))
            wait(manager, timeout if longest is None else min(timeout, longest))

        return watched

    patch(DagFileProcessorManager, "_service_processor_sockets", watching)


def after_each_file(note: Callable[[str, float], object]) -> None:
    """Call `note` with a parsed file's name, and the `time.monotonic()` at which its parsing began."""
    from airflow.dag_processing.manager import DagFileProcessorManager

    def noting(handle: Any) -> Any:
        def noted(manager: Any, file: Any, child: Any) -> None:
            handle(manager, file, child)
            note(str(file.rel_path), child.start_time)

        return noted

    patch(DagFileProcessorManager, "handle_parsing_result", noting)


def set_calendar(now: Callable[[], datetime]) -> None:
    """Give the processor another calendar clock, so that a check need not wait out its intervals."""
    from airflow.dag_processing import manager

    patch(manager, "timezone", lambda _module: SimpleNamespace(utc=UTC, utcnow=now))


def run_waiting_callbacks() -> None:
    """Be a Dag processor that runs the callbacks which the scheduler has asked for, and stores no Dag."""
    from airflow.dag_processing.manager import DagFileProcessorManager

    manager = DagFileProcessorManager(max_runs=1)
    manager.before_run()
    while requests := manager.fetch_callbacks():
        for request in requests:
            manager._add_callback_to_queue(request)
        while manager._file_queue or manager._processors:
            manager._start_new_processes()
            manager._service_processor_sockets(timeout=0.05)
            manager._collect_results()
