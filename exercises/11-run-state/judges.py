from functools import partial
from itertools import combinations, pairwise

from dagschool import Flow, draw, show
from dagschool.exercises import Answer, Cases
from dagschool.exercises.order import waits_for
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


def expect_of_every_ending(case, flow, fail, wanted, read):
    case.picture = partial(show, flow, fail=fail)
    for outcome in flow.outcomes(fail=fail):
        case.expect(wanted, read(outcome))


def chain(answer, cases, dag_id, tasks):
    """The Dag's flow. Its tasks must keep their order, and all succeed on a good day."""
    flow = with_watchers(answer.dag(dag_id, *tasks))
    for earlier, task in pairwise(tasks):
        with cases("order", task=task, earlier=earlier) as case:
            case.picture = partial(draw, flow)
            case.expect(True, waits_for(flow, task, earlier))
    with cases("all_well") as case:
        expect_of_every_ending(
            case, flow, [], True, lambda end: {end.run_state, *map(end.states.get, tasks)} == {"success"}
        )
    return flow


def backups(answer: Answer, cases: Cases):
    cities = ["seoul", "riyadh", "cairo"]
    flow = chain(answer, cases, "backups", cities)
    for failing in (list(chosen) for size in (1, 2, 3) for chosen in combinations(cities, size)):
        for city in cities:
            with cases("task", size=len(failing), failing=failing, task=city) as case:
                wanted = "failed" if city in failing else "success"
                expect_of_every_ending(case, flow, failing, wanted, lambda end, city=city: end.states[city])
        with cases("run", size=len(failing), failing=failing) as case:
            expect_of_every_ending(case, flow, failing, "failed", lambda end: end.run_state)


def servers(answer: Answer, cases: Cases):
    tasks = ["start_servers", "forecast", "save", "stop_servers"]
    flow = chain(answer, cases, "sales_forecast", tasks)
    for failing in tasks:
        with cases("task", failing=failing) as case:
            wanted = failing != "start_servers"
            expect_of_every_ending(case, flow, [failing], wanted, lambda end: end.reasons["stop_servers"].kind == "ran")
        with cases("run", failing=failing) as case:
            expect_of_every_ending(case, flow, [failing], "failed", lambda end: end.run_state)
