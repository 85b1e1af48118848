"""Find where waiting tasks can hold every slot that the awaited task could use: in a pool, or in the executor."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from dagschool.inspection.facts import DagFacts
from dagschool.inspection.neighbours import Neighbours
from dagschool.inspection.project import Pool
from dagschool.inspection.report import Finding, Note
from dagschool.inspection.waiters import Waiter
from dagschool.inspection.year import BEYOND_THE_MODEL, FIRST_DAY, first_day
from dagschool.models.flow import Flow
from dagschool.models.schedule.clock import utc
from dagschool.models.scheduler.tasks import DEFAULT_POOL
from dagschool.models.scheduler.workload import DEFAULT_POOL_SLOTS, Settings


class Holder(NamedTuple):
    """A task that keeps its slots while it waits, and the task that needs some of the same slots first."""

    dag: DagFacts
    waiter: Waiter
    upstream: DagFacts
    needed: str
    # None for the executor's slots, of which every task takes one.
    pool: str | None

    @property
    def slots(self) -> int:
        return self.dag.tasks[self.waiter.task_id].pool_slots if self.pool else 1

    @property
    def needed_slots(self) -> int:
        return self.upstream.tasks[self.needed].pool_slots if self.pool else 1


class Deadlock(NamedTuple):
    pool: str | None
    size: int
    # One entry for each waiting task instance, so a sensor is listed once for each of its runs.
    holders: tuple[Holder, ...]
    # Every task that could take their place. All of them need the repair.
    all_holders: tuple[Holder, ...]


def check_pools(
    dags: Sequence[DagFacts], neighbours: Neighbours, pools: dict[str, Pool], parallelism: int | None
) -> Iterator[tuple[DagFacts, Finding | Note]]:
    pools = {DEFAULT_POOL: Pool(DEFAULT_POOL_SLOTS)} | pools
    by_pool: dict[str | None, list[Holder]] = {}
    for holder in (holder for dag in dags for holder in _holders(dag, neighbours, pools)):
        by_pool.setdefault(holder.pool, []).append(holder)
    in_executor = by_pool.pop(None, [])
    for name, holders in by_pool.items():
        if name not in pools:
            yield holders[0].dag, Note("pool_size", (str(name),), holders[0].waiter.task_id)
        elif found := _check(holders, pools[name].slots, pools):
            yield found
            # One cause makes one finding.
            told = {(id(one.dag), one.waiter.task_id) for one in holders}
            in_executor = [one for one in in_executor if (id(one.dag), one.waiter.task_id) not in told]
    if found := _check(in_executor, Settings.parallelism if parallelism is None else parallelism, pools):
        dag, result = found
        if parallelism is None and isinstance(result, Finding):  # Many teams set it outside their repository.
            result = Note("parallelism", (f"parallelism={Settings.parallelism}",), result.tasks[0])
        yield dag, result


def _check(holders: list[Holder], size: int, pools: dict[str, Pool]) -> tuple[DagFacts, Finding | Note] | None:
    try:
        found = _deadlock(holders, size, pools)
    except BEYOND_THE_MODEL:
        return holders[0].dag, Note("sensor_runs", (holders[0].waiter.dag_id,), holders[0].waiter.task_id)
    if not found:
        return None
    first = found[0]
    tasks = tuple(dict.fromkeys(one.waiter.task_id for one in found if one.dag is first.dag))
    detail = Deadlock(first.pool, size, tuple(found), tuple(holders))
    return first.dag, Finding("pool_deadlock", first.dag.dag_id, tasks, tasks, detail=detail)


def _holders(dag: DagFacts, neighbours: Neighbours, pools: dict[str, Pool]) -> Iterator[Holder]:
    for waiter in dag.waiters:
        pool, upstream = dag.tasks[waiter.task_id].pool, neighbours.awaited_by(waiter, dag)
        counts_deferred = pool in pools and pools[pool].include_deferred
        holds = waiter.holds_a_slot == "always" or (waiter.holds_a_slot == "if_deferred_counts" and counts_deferred)
        if not (pool and upstream and holds) or waiter.task_id in dag.origin.unsure_tasks:
            continue
        needed = _awaited(waiter, upstream)
        above = dag.flow.ancestors[waiter.task_id]
        for earlier in dag.waiters:  # What an earlier task has waited for is done by now.
            is_same_run = (earlier.dag_id, earlier.execution_delta) == (waiter.dag_id, waiter.execution_delta)
            if is_same_run and dag.flow.bit[earlier.task_id] & above and not earlier.triggers:
                needed &= ~_awaited(earlier, upstream)
        if upstream is dag:  # It waits for an earlier run of its own Dag, which may still be short of a slot.
            needed &= ~above & ~dag.flow.bit[waiter.task_id] if dag.max_active_runs > 1 else 0
        names = [name for name in upstream.flow.names(needed) if name not in upstream.origin.unsure_tasks]
        work = [name for name in names if not upstream.flow.tasks[name].empty]
        if pooled := [name for name in work if upstream.tasks[name].pool == pool]:
            largest = max(reversed(pooled), key=lambda name: upstream.tasks[name].pool_slots)
            yield Holder(dag, waiter, upstream, largest, pool)
        if work and waiter.holds_a_slot == "always" and pool in pools:  # A pool of unknown size may hold it back.
            yield Holder(dag, waiter, upstream, work[-1], None)


def _awaited(waiter: Waiter, upstream: DagFacts) -> int:
    """The tasks that have to end before the wait does."""
    flow = upstream.flow
    named = upstream.group_members.get(waiter.group_id, ()) if waiter.group_id else waiter.task_ids or flow.tasks
    names = [name for name in named if name in flow.tasks]
    return flow.mask(names) | flow.above(names)


def _deadlock(holders: list[Holder], size: int, pools: dict[str, Pool]) -> list[Holder]:
    """Task instances that can wait at the same time, and leave too few slots for any task that they wait for."""
    for needed in sorted({one.needed_slots for one in holders if one.needed_slots <= size}, reverse=True):
        stuck = [one for one in holders if needed <= one.needed_slots <= size]
        for group in _waiting_together(stuck, size - needed):
            filling: dict[int, list[Holder]] = {0: []}
            for one in _let_in(_instances(group), pools):
                more = {held + one.slots: [*some, one] for held, some in filling.items() if held + one.slots <= size}
                filling = more | filling
                if max(filling) > size - needed:
                    return filling[max(filling)]
    return []


def _let_in(instances: Iterator[Holder], pools: dict[str, Pool]) -> Iterator[Holder]:
    """A task takes one of the executor's slots only if its own pool has room for it."""
    taken = Counter[str]()
    for one in instances:
        task = one.dag.tasks[one.waiter.task_id]
        size = pools[task.pool].slots
        if one.pool or size < 0 or taken[task.pool] + task.pool_slots <= size:
            taken[task.pool] += task.pool_slots
            yield one


def _waiting_together(holders: list[Holder], spare: int) -> Iterator[list[Holder]]:
    """Those that start together and before the runs that they wait for, and those that one slow Dag keeps waiting.

    A group that cannot hold more than the `spare` slots, however many runs it has, is passed over.
    """

    def groups(key: Callable[[Holder], object]) -> list[list[Holder]]:
        found: dict[object, list[Holder]] = {}
        for one in holders:
            found.setdefault(key(one), []).append(one)
        return [group for group in found.values() if sum(one.slots * one.dag.max_active_runs for one in group) > spare]

    if not groups(lambda _one: True):
        return
    for group in groups(lambda one: _next_due(one.dag, FIRST_DAY) or id(one.dag)):
        yield [one for one in group if one.waiter.triggers or _early_by(one) is not None]
    for group in groups(lambda one: id(one.upstream)):
        for moment in dict.fromkeys(_next_due(one.dag, FIRST_DAY + timedelta(days=40)) for one in group):
            yield [one for one in group if _is_waiting_at(one, moment)]


def _next_due(dag: DagFacts, since: datetime) -> datetime | None:
    schedule = dag.timing.on_3
    run = next(schedule.due_from(max(since, first_day(schedule))), None) if schedule else None
    return utc(run.run_after) if run else None


def _is_waiting_at(holder: Holder, moment: datetime | None) -> bool:
    """A Dag with no schedule can be started at any moment."""
    schedule = holder.dag.timing.on_3
    if not schedule or not moment:
        return not schedule
    run = schedule.latest(moment)
    return bool(run and moment - utc(run.run_after) < holder.waiter.timeout)


def _early_by(holder: Holder) -> timedelta | None:
    """How long before the awaited run the sensor's first run is due. None if it is due after it."""
    waiting, upstream = holder.dag.timing.on_3, holder.upstream.timing.on_3
    if not (waiting and upstream):
        return None
    for run, dates in holder.waiter.looked_for(waiting).items():
        if max(dates) >= (upstream.start or run.run_after):
            awaited = upstream.run_dated(max(dates))
            return utc(awaited.run_after) - run.run_after if awaited and awaited.run_after >= run.run_after else None
    return None


def _runs_at_once(holder: Holder) -> int:
    """With catchup, old runs start together. Otherwise, count the runs that fall due before the awaited one."""
    dag, schedule = holder.dag, holder.dag.timing.on_3
    if not schedule or not schedule.repeats:
        return 1
    if schedule.catchup:
        return dag.max_active_runs
    wait = min(_early_by(holder) or timedelta(), holder.waiter.timeout)
    due = [run.run_after for run in islice(schedule.due_from(first_day(schedule)), dag.max_active_runs if wait else 1)]
    return sum(moment - due[0] <= wait for moment in due)


def _instances(holders: list[Holder]) -> Iterator[Holder]:
    """The task instances that the wiring and the limits of each Dag let wait at the same time."""
    by_dag: dict[int, list[Holder]] = {}
    for one in holders:
        by_dag.setdefault(id(one.dag), []).append(one)
    for group in by_dag.values():
        dag, together = group[0].dag, list[Holder]()
        for one in group:
            name = one.waiter.task_id
            count = sum(other.waiter.task_id == name for other in together)
            has_room = all(count < limit for limit in dag.tasks[name].at_once if limit)
            if has_room and all(_side_by_side(dag.flow, name, other.waiter.task_id) for other in together):
                together.append(one)
        together = together[: dag.max_active_tasks]
        for one in together:
            name = one.waiter.task_id
            count = sum(other.waiter.task_id == name for other in together)
            limit = dag.tasks[name].at_once[0]
            yield from [one] * (min(_runs_at_once(one), limit // count) if limit else _runs_at_once(one))


def _side_by_side(flow: Flow, one: str, other: str) -> bool:
    """Whether neither task waits for the other, and no branch chooses between them."""
    if flow.bit[one] & flow.ancestors[other] or flow.bit[other] & flow.ancestors[one]:
        return False
    branches = (
        name for name in flow.names(flow.ancestors[one] & flow.ancestors[other]) if flow.tasks[name].decides == "branch"
    )
    paths = [flow.ancestors[name] | flow.bit[name] for name in (one, other)]
    return all(paths[0] & paths[1] & flow.child_mask[branch] for branch in branches)
