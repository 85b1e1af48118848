"""How Airflow starts the process of a task, a trigger or a Dag file."""

import gc
from collections import deque
from typing import Any

from dagschool.airflow_internals import patch

CALLS_UNTIL_STUCK = 8


def always_fork() -> None:
    """Start each as a fork, as Airflow does on Linux by default, so that it inherits this process's hooks.

    On macOS Airflow would start a new interpreter, because a fork can crash in Objective-C or while it looks up the
    system's proxy. A lab is made of forks already, and its environment turns both of those off.
    """
    from airflow.sdk.execution_time import supervisor

    for name in ("_should_use_exec", "_task_process_uses_exec"):
        patch(supervisor, name, lambda _original: lambda: False)


def keep_gc_frozen() -> None:
    """After it has forked its workers, a scheduler lets the garbage collector search, and so copy, all that it shares."""
    from airflow.executors.local_executor import LocalExecutor

    def frozen(spawn: Any) -> Any:
        def spawn_and_freeze(executor: Any, count: int) -> None:
            spawn(executor, count)
            gc.freeze()

        return spawn_and_freeze

    patch(LocalExecutor, "_spawn_workers_with_gc_freeze", frozen)


def fork_workers_on_demand() -> None:
    """A scheduler forks all its workers as it starts. Fork one for each task that waits for a worker, up to the same limit."""
    from airflow.executors.local_executor import LocalExecutor

    def as_needed(spawn: Any) -> Any:
        return lambda executor, most: spawn(executor, min(most, executor._unread_messages.value))

    patch(LocalExecutor, "_spawn_workers_with_gc_freeze", as_needed)


def fork_workers_when_stuck(first: int) -> None:
    """Start with this many workers. Fork one more, up to `parallelism`, when a task waits and no task starts or ends.

    The scheduler calls the patched method in each loop in which a task waits. Those calls are counted, and not seconds,
    because a busy machine slows the scheduler as much as the tasks.
    """
    from airflow.executors.local_executor import LocalExecutor

    seen: deque[dict[int, Any]] = deque(maxlen=CALLS_UNTIL_STUCK)

    def when_stuck(spawn: Any) -> Any:
        def spawn_some(executor: Any, most: int) -> None:
            seen.append(tasks := dict(executor._worker_tasks))
            if stuck := seen.count(tasks) == CALLS_UNTIL_STUCK:
                seen.clear()
            spawn(executor, min(most, max(first - len(executor.workers), int(stuck))))

        return spawn_some

    patch(LocalExecutor, "_spawn_workers_with_gc_freeze", when_stuck)
