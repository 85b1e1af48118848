from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache, partial
from itertools import combinations, pairwise

from dagschool import Flow, draw, run_dag, show
from dagschool.airflow_internals.dags import changed_task
from dagschool.errors.running import NotCovered
from dagschool.exercises import Answer, Cases
from dagschool.exercises.order import waits_for
from dagschool.inspection.task_code import read_task_code
from dagschool.inspection.watchers import with_watchers


def run_state(answer: Answer, cases: Cases):
    function = answer["run_state"]
    for flow in [
        Flow("load >> clean", rules={"clean": "all_done"}),
        Flow("load >> publish"),
        Flow("load >> [publish, clean]", rules={"clean": "all_done"}),
        Flow("load >> [alert, publish]", rules={"alert": "one_failed"}),
        Flow("extract >> load >> clean", "audit", rules={"clean": "all_done"}),
    ]:
        for day in [{}, *({what: [task]} for task in flow.tasks for what in ("fail", "skip"))]:
            outcome = flow.outcomes(**day)[0]
            downstream = {task: list(flow.children[task]) for task in flow.tasks}
            with cases("run", size=len(downstream), downstream=repr(downstream), states=repr(outcome.states)) as case:
                case.picture = partial(draw, flow, outcome)
                case.expect(outcome.run_state, function(downstream, dict(outcome.states)))


def stand_in(task_id, fails, context):
    if fails:
        raise RuntimeError(f"{task_id} failed")
    return task_id


class Chain:
    """A Dag with the given tasks, and any that the learner added to report their failures."""

    def __init__(self, dag, tasks):
        self.dag, self.flow = dag, with_watchers(dag)
        added = [task for task in dag.tasks if task.task_id not in tasks]
        self.doomed = [task.task_id for task in added if read_task_code(task).always_fails]
        functions = (task for task in added if hasattr(task, "python_callable") and not hasattr(task, "bash_command"))
        self.functions = {task.task_id for task in functions} - {*self.doomed}
        self.errors = cache(self._errors)

    def _errors(self, fail):
        """An added function may look at the other tasks, so only running it tells whether it raises."""
        if not self.functions:
            return {}
        with ExitStack() as stack:
            for task in (task for task in self.dag.tasks if task.task_id not in self.functions):
                work = partial(stand_in, task.task_id, task.task_id in (*fail, *self.doomed))
                stack.enter_context(changed_task(task, execute=work))
            try:
                tasks = run_dag(self.dag, datetime.now(UTC)).tasks
            except NotCovered:  # Such as a teardown, which the flow does cover.
                return {}
        return {name: tasks[name].error for name in sorted(self.functions) if tasks[name].state == "failed"}

    def expect_of_every_ending(self, case, fail, wanted, read):
        errors = self.errors(tuple(fail))
        if errors and not fail:
            raise next(iter(errors.values()))
        fail = [*fail, *errors, *(name for name in self.doomed if not self.flow.tasks[name].always_fails)]
        case.picture = partial(show, self.flow, fail=fail)
        for outcome in self.flow.outcomes(fail=fail):
            case.expect(wanted, read(outcome))


def checked_chain(answer, cases, dag_id, tasks):
    """The Dag's tasks must keep their order, and all succeed on a good day."""
    chain = Chain(answer.dag(dag_id, *tasks), tasks)
    for earlier, task in pairwise(tasks):
        with cases("order", task=task, earlier=earlier) as case:
            case.picture = partial(draw, chain.flow)
            case.expect(True, waits_for(chain.flow, task, earlier))
    with cases("all_well") as case:
        chain.expect_of_every_ending(
            case, [], True, lambda end: {end.run_state, *map(end.states.get, tasks)} == {"success"}
        )
    return chain


def backups(answer: Answer, cases: Cases):
    cities = ["seoul", "riyadh", "cairo"]
    chain = checked_chain(answer, cases, "backups", cities)
    for failing in (list(chosen) for size in (1, 2, 3) for chosen in combinations(cities, size)):
        for city in cities:
            with cases("task", size=len(failing), failing=failing, task=city) as case:
                wanted = "failed" if city in failing else "success"
                chain.expect_of_every_ending(case, failing, wanted, lambda end, city=city: end.states[city])
        with cases("run", size=len(failing), failing=failing) as case:
            chain.expect_of_every_ending(case, failing, "failed", lambda end: end.run_state)


def servers(answer: Answer, cases: Cases):
    tasks = ["start_servers", "forecast", "save", "stop_servers"]
    chain = checked_chain(answer, cases, "sales_forecast", tasks)
    for failing in tasks:
        with cases("task", failing=failing) as case:
            wanted = failing != "start_servers"
            chain.expect_of_every_ending(case, [failing], wanted, lambda end: end.reasons["stop_servers"].kind == "ran")
        with cases("run", failing=failing) as case:
            chain.expect_of_every_ending(case, [failing], "failed", lambda end: end.run_state)
